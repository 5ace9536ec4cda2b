"""The entry points: from a source of any kind to its reader. Each is imported when needed."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from ...runtime.errors import InputError, option
from ..delimiters import HEAD_CHARACTERS
from ..opening import File, decode, display_name, read_bytes
from ..results import Record, Results
from .options import AS_SAVED, TrackOptions
from .sniffing import IGC_FIX, PARQUET_MAGIC
from .track import Track

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ...runtime.alphabet import Frame
    from .table import Table


class _Trajectories(Protocol):
    def to_point_gdf(self) -> Any: ...


TrackSource: TypeAlias = "File | Frame | _Trajectories | ArrayLike | Track | Sequence[Track]"


def read_tracks(source: TrackSource, options: TrackOptions = AS_SAVED) -> Results[Track]:
    """Return one track for each id and sensor, in order of first appearance.

    The source is a path, `-` for standard input, a file's bytes, a frame of pandas, GeoPandas or
    Polars, an Arrow table, MovingPandas' trajectories, an array of x, y and perhaps time, or tracks.
    """
    from . import assembly, frames

    given: Any = [source] if isinstance(source, Track) else source
    if isinstance(given, list | tuple) and all(isinstance(each, Track) for each in given):
        return Results(_as_read(given, options), _point_records)
    is_file = isinstance(source, str | os.PathLike | bytes)
    read = _from_file if is_file else lambda source, _: frames.from_memory(source)
    # The table gets no name here, so that it is freed as soon as it has been read.
    return Results(assembly.assemble(read(given, options), options), _point_records)


def _as_read(tracks: Sequence[Track], options: TrackOptions) -> Sequence[Track]:
    if options.given:
        raise InputError(
            f"the tracks have been read: give {option(options.given[0])} to read_tracks"
        )
    if len({(track.id, track.sensor) for track in tracks}) < len(tracks):
        raise InputError("two tracks have the same id and sensor: give each its own")
    return tracks


def _point_records(track: Track, _: int) -> list[Record]:
    names = {"id": track.id, "sensor": track.sensor, "label": track.label}
    axes, places = (
        (("x", "y"), track.xy) if track.lonlat is None else (("lon", "lat"), track.lonlat)
    )
    return [
        names | {"time": track.time_at(at)} | dict(zip(axes, place, strict=True))
        for at, place in enumerate(places.tolist())
    ]


def _from_file(file: File, options: TrackOptions) -> Table:
    from . import delimited, frames, geojson, igc, markup

    name = display_name(file)
    if not isinstance(file, bytes) and os.path.isdir(file):  # noqa: PTH112 (Path.is_dir can raise)
        return frames.read_parquet(frames.parquet_parts(Path(file)), name)
    data = read_bytes(file)
    if data.startswith(PARQUET_MAGIC):
        return frames.read_parquet(data, name)
    if re.match(rb"(\xef\xbb\xbf)?\s*<[?!a-z]|\xff\xfe<\0", data):  # XML names its own encoding
        return markup.read_xml(data, name)
    if IGC_FIX.search(data, 0, HEAD_CHARACTERS):
        return igc.read_igc(data, name)
    text = decode(data, name)
    del data  # A large file's bytes need not wait beside its text.
    if not text or text.isspace():
        raise InputError(f"{name}: the file is empty. Give one with positions")
    if re.match(r"\s*\{", text):
        return geojson.read_geojson(text, name)
    return delimited.read_delimited(text, name, options)
