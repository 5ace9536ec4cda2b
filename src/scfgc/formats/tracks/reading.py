"""The entry points: from a source of any kind to its reader. Each is imported when needed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from ...runtime.errors import InputError, option
from ..opening import File, Held, decode, display_name, files_in, read_bytes, read_head
from ..results import Record, Results
from .options import AS_SAVED, TrackOptions
from .sniffing import is_igc, is_parquet
from .track import Track

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ...runtime.alphabet import Frame
    from .table import Table


class _Trajectories(Protocol):
    def to_point_gdf(self) -> Any: ...


TrackSource: TypeAlias = (
    "File | Sequence[File] | Frame | _Trajectories | ArrayLike | Track | Sequence[Track]"
)


def read_tracks(source: TrackSource, options: TrackOptions = AS_SAVED) -> Results[Track]:
    """Return one track for each id and sensor, in order of first appearance.

    The source is a path or a list of them, `-` for standard input, a file's bytes, a frame of
    pandas, GeoPandas or Polars, an Arrow table, MovingPandas' trajectories, an array of x, y and
    perhaps time, or tracks.
    """
    from . import assembly, frames

    given: Any = [source] if isinstance(source, Track) else source
    if isinstance(given, list | tuple) and all(isinstance(each, Track) for each in given):
        return Results(_as_read(given, options), _point_records)
    files = files_in(given)
    tables = (_from_file(each, options) for each in files) if files else [frames.from_memory(given)]
    return Results(assembly.assemble(tables, options), _point_records)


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
    if is_parquet(file):
        return frames.from_parquet(file)
    data = read_bytes(file)
    if re.match(r"\s*<[?!a-z]", head := read_head(Held(name, data))):  # XML names its own encoding.
        return markup.read_xml(data, name, options)
    text = decode(data, name)
    del data  # A large file's bytes need not wait beside its text.
    if not text or text.isspace():
        raise InputError(f"{name}: the file is empty. Give one with positions")
    if is_igc(head):
        return igc.read_igc(text, name)
    if re.match(r"\s*(\[\s*)?\{", text):
        return geojson.read_geojson(text, name)
    return delimited.read_delimited(text, name, options)
