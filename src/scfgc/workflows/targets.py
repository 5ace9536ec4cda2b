"""An input of any kind, as targets: sequences or positions."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, TypedDict, Unpack

from ..compiler.loading import ModelsLike, load_models
from ..formats.caviar import is_caviar
from ..formats.opening import File, display_name, files_in, read_head
from ..formats.results import Record, Results
from ..formats.sequence_files import holds_rows_of_steps, read_sequences, starts_with_steps
from ..formats.sequence_headers import roles_in
from ..formats.sequence_options import SequenceOptions
from ..formats.sequences import Target
from ..formats.tracks import AS_SAVED, Track, TrackOptions, TrackSource, read_tracks
from ..formats.tracks.sniffing import looks_like_tracks
from ..runtime.alphabet import Symbols, column_names
from ..runtime.errors import InputError, option
from ..runtime.models import ModelSet
from ..tracking.cutting import Stepping
from ..tracking.following import by_target
from ..tracking.ring import Ring
from ..tracking.tracklets import Tracklets, estimate_all

Source: TypeAlias = "TrackSource | Target | Targets"

# CAVIAR's files hold actions as well as positions. A grammar with this one wants the actions.
_WALKING = "wa"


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

    def __len__(self) -> int:
        return len(self.symbolic) + len(self.tracks)

    def __iter__(self) -> Iterator[Target]:
        yield from self.symbolic
        for each in self.tracklets() if self.tracks else ():
            steps: Any = each.tables(self.models.alphabet)
            yield TrackedTarget(each.id, steps, each.label, each.reason, tracklets=each)

    def tracklets(self) -> Iterator[Tracklets]:
        return estimate_all(self.tracks, Ring.of(self.models.values()), self.stepping)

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
    if files := files_in(given):
        given = files
        if holds_sequences(files[0], models, symbols, said, stepping):
            for file in files[1:]:
                if not holds_sequences(file, models, symbols, said, stepping):
                    both = f"{display_name(files[0])} holds sequences and {display_name(file)}"
                    raise InputError(f"{both} holds positions. Read them one at a time")
            return Targets(models, stepping, read_sequences(files, symbols.index, said, is_whole))
    elif (names := column_names(given)) and roles_in([*map(str, names)], symbols.index, said):
        from ..formats.sequence_tables import read_table
        from ..formats.tracks.frames import from_memory

        return Targets(models, stepping, read_table(from_memory(given), symbols.index, said, "1"))
    return Targets(models, stepping, tracks=by_target(read_positions(models, given, options)))


def holds_sequences(
    file: File, models: ModelSet, symbols: Symbols, options: SequenceOptions, stepping: Stepping
) -> bool:
    """Tell sequences from positions. If it holds sequences, options for positions are refused."""
    asked = options.given + ["step"] * bool(stepping.step) + ["every"] * bool(stepping.every)
    if holds_rows_of_steps(file, symbols.index, options):
        allowed = [*options.own, "columns", "time_format", "decimal_mark"]
        asked = [name for name in asked if name not in allowed]
    elif options.columns or _holds_positions(file, models, symbols, bool(asked)):
        return False
    if asked:
        raise InputError(
            f"{option(asked[0])} is for positions, and {display_name(file)} reads as symbols. "
            f"If it has positions, give {option('columns', x='COLUMN', y='COLUMN')}"
        )
    return True


def _holds_positions(file: File, models: ModelSet, symbols: Symbols, is_asked: bool) -> bool:
    head = read_head(file)
    can_read = any(each.tables.directions or each.tables.measures for each in models.values())
    if is_caviar(head):
        return is_asked or (can_read and _WALKING not in symbols.index)
    if starts_with_steps(head, symbols.index) or not looks_like_tracks(file, by_name=can_read):
        return False
    if not can_read:
        raise InputError(
            f"{display_name(file)} does not hold symbol text. If it is an event log, give "
            f"{option('activity', 'COLUMN')}. If it holds likelihoods, head each column with its "
            "symbol. To read positions, a grammar needs `%directions` or a `%measure`"
        )
    return True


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
