"""An input of any kind, as targets: sequences or positions."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, Unpack

from ..compiler.loading import ModelsLike, load_models
from ..formats.opening import File, display_name, first_lines, rereadable
from ..formats.results import Record, Results
from ..formats.sequence_files import holds_rows_of_steps, read_sequences
from ..formats.sequence_options import SequenceOptions
from ..formats.sequence_tables import read_table, roles_in
from ..formats.sequences import Target
from ..formats.tracks import AS_SAVED, Track, TrackOptions, TrackSource, read_tracks
from ..formats.tracks.reading import is_file_list
from ..formats.tracks.sniffing import looks_like_tracks
from ..runtime.alphabet import Symbols, column_names, split_symbols
from ..runtime.errors import InputError, option
from ..runtime.models import ModelSet
from ..tracking.cutting import Stepping
from ..tracking.following import by_target
from ..tracking.ring import Ring
from ..tracking.tracklets import Tracklets, estimate_all

Source: TypeAlias = "TrackSource | Target | Targets"


class StepOptions(TypedDict, total=False):
    """A fixed length, or a fixed period, for each step of a track."""

    step: float | None
    every: float | None


@dataclass(slots=True, kw_only=True)
class TrackedTarget(Target):
    tracklets: Tracklets


@dataclass(frozen=True)
class Targets:
    """An input's targets. Positions become steps only as they are read, and anew each time."""

    models: ModelSet
    stepping: Stepping
    symbolic: Sequence[Target] = ()
    tracks: Sequence[Sequence[Track]] = ()
    jobs: int | None = 1

    def __len__(self) -> int:
        return len(self.symbolic) + len(self.tracks)

    def __iter__(self) -> Iterator[Target]:
        yield from self.symbolic
        for each in self.tracklets() if self.tracks else ():
            steps: Any = each.tables(self.models.alphabet)
            yield TrackedTarget(each.id, steps, each.label, each.reason, tracklets=each)

    def tracklets(self) -> Iterator[Tracklets]:
        return estimate_all(self.tracks, Ring.of(self.models.values()), self.stepping, self.jobs)

    @property
    def sensors(self) -> set[str | None]:
        named = {track.sensor for own in self.tracks for track in own}
        return named.union(*(each.sensors for each in self.symbolic))


def is_source(given: object) -> bool:
    """Tell an input that is to be read from sequences that are in memory.

    Strings in a list are sequences, so a list of files holds `Path`s.
    """
    first = given[0] if isinstance(given, list) and given else given
    readable = isinstance(given, str | bytes | os.PathLike | Targets) or isinstance(
        first, Track | os.PathLike
    )
    return readable or hasattr(given, "to_point_gdf") or bool(column_names(given))


def read_targets(
    models: ModelsLike,
    source: Source,
    options: TrackOptions = AS_SAVED,
    stepping: Stepping | None = None,
    symbols: Symbols | None = None,
) -> Targets:
    """Symbol text is split by `symbols`, which are the models' own by default.

    A list of paths is one input.
    """
    if isinstance(source, Targets):
        return source
    models, stepping = load_models(models), stepping or Stepping()
    is_whole, symbols = symbols is None, symbols or models.alphabet
    if isinstance(source, Target):
        sensors = {name: symbols.steps(own) for name, own in source.sensors.items()}
        return Targets(models, stepping, [Target(source.id, sensors, source.label)])
    given: Any = source
    said = SequenceOptions.of(options)
    if files := _files_of(given):
        given = files if files[1:] else files[0]
        first, unusable = (
            files[0],
            ["step"] * bool(stepping.step) + ["every"] * bool(stepping.every),
        )
        in_rows = holds_rows_of_steps(first, symbols.index, said)
        if in_rows or not (options.columns or _holds_positions(first, models, symbols)):
            allowed = [*said.own, "columns", "time_format"] * in_rows
            if unusable := [name for name in options.given if name not in allowed] + unusable:
                raise InputError(
                    f"{option(unusable[0])} is for positions, and {display_name(first)} reads as "
                    f"symbols; if it has positions, give {option('columns')}"
                )
            return Targets(models, stepping, read_sequences(files, symbols.index, said, is_whole))
    elif (names := column_names(given)) and (
        roles := roles_in([*map(str, names)], symbols.index, said)
    ):
        from ..formats.tracks.frames import from_memory

        found = read_table(from_memory(given), roles, said, "1")
        return Targets(models, stepping, found)
    return Targets(models, stepping, tracks=by_target(read_positions(models, given, options)))


def _files_of(source: Any) -> list[File]:
    """Return a path or a list of them, ready to be read twice. Any other source gives none."""
    given = source if isinstance(source, list | tuple) else [source]
    return list(map(rereadable, given)) if is_file_list(given) else []


def read_positions(
    models: ModelsLike, source: TrackSource, options: TrackOptions
) -> Results[Track]:
    return read_tracks(source, options_for(models, options))


def options_for(models: ModelsLike, options: TrackOptions) -> TrackOptions:
    """Keep the columns that the models measure. Models that cannot read positions are refused."""
    if own := SequenceOptions.of(options).own:
        raise InputError(f"{option(own[0])} is for sequences, and positions are wanted here")
    measured = (
        each.column for each in Ring.of(load_models(models).values()).measures if each.column
    )
    return replace(options, keep=tuple(dict.fromkeys([*options.keep, *measured])))


def _holds_positions(file: File, models: ModelSet, symbols: Symbols) -> bool:
    suffix = Path(display_name(file)).suffix.lower()
    if suffix in (".csv", ".tsv"):
        # A spreadsheet of symbols, one sequence a row, has no header.
        [first] = first_lines(file, 1) or ["?"]
        return not all(symbol in symbols.index for symbol in split_symbols(first, symbols.index))
    # Symbols may be numbers, and only a grammar with a ring could take them for positions.
    could_be = suffix not in ("", ".txt") or any(
        each.tables.directions or each.tables.measures for each in models.values()
    )
    return could_be and looks_like_tracks(file)


def tracklets(
    models: ModelsLike,
    source: TrackSource,
    options: TrackOptions = AS_SAVED,
    *,
    bridge_gaps: bool = False,
    **steps: Unpack[StepOptions],
) -> Results[Tracklets]:
    """Return each target's steps on the models' ring."""
    stepping = Stepping(**steps, bridge_gaps=bridge_gaps)
    tracks = read_positions(models := load_models(models), source, options)
    found = read_targets(models, tracks, stepping=stepping).tracklets()
    return Results(found, tracklet_records)


def tracklet_records(found: Tracklets, _: int) -> Iterator[Record]:
    for sensor, track in enumerate(found.target.tracks):
        steps = [
            step and {symbol: float(f"{value:.4g}") for symbol, value in step.items()}
            for step in found.steps(sensor)
        ]
        optional: Record = {"sensor": track.sensor, "label": found.label, "reason": found.reason}
        optional |= {"repairs": found.repairs}
        yield {"id": found.id, **{k: v for k, v in optional.items() if v}, "symbols": steps}
