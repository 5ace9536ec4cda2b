"""The input of `activities`: streams of symbols or, if the grammar can read them, of positions."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..activity.recogniser import Recogniser
from ..formats.opening import File, display_name, unpacked_path
from ..formats.sequences import Id
from ..formats.streams import Piece, peek, read_live, read_streams
from ..formats.tracks import TrackOptions
from ..formats.tracks.reading import is_file_list
from ..runtime.models import ModelSet
from ..tracking.cutting import Stepping, Steps
from ..tracking.live import Follower
from .arrivals import Arrivals
from .segmented import timeline_of
from .targets import Source, read_targets

# CAVIAR's files hold actions as well as positions. A grammar with this one wants the actions.
_WALKING = "wa"


def read_pieces(
    recogniser: Recogniser, source: Source, options: TrackOptions, stepping: Stepping
) -> list[Piece]:
    """Read each stream whole."""
    files: Any = source if is_file_list(source) else [source]
    if is_file_list(files) and not _may_be_positions(recogniser, files[0], options, stepping):
        return [
            replace(piece, id=f"{unpacked_path(file).stem}/{piece.id}") if files[1:] else piece
            for file in files
            for piece in read_streams(file, recogniser.sensor_model.alphabet.index)
        ]
    pieces = []
    for target in read_targets(_as_set(recogniser), source, options, stepping):
        pieces.append(piece := Piece(target.id, target.sensors, reason=target.reason))
        if (timeline := timeline_of(target)) and not target.reason:
            piece.times = [*map(timeline.time_at, range(target.length))]
            piece.extent = timeline.extent
    return pieces


def follow_pieces(
    recogniser: Recogniser, source: File, options: TrackOptions, stepping: Stepping
) -> Iterator[Piece]:
    """Yield steps as they arrive."""
    if _may_be_positions(recogniser, source, options, stepping):
        return _ArrivingPieces(_as_set(recogniser), stepping).follow(source, options)
    return read_live(source, peek(source, live=True)[1], recogniser.sensor_model.alphabet.index)


def _as_set(recogniser: Recogniser) -> ModelSet:
    return ModelSet({"activities": recogniser.sensor_model})


def _may_be_positions(
    recogniser: Recogniser, source: File, options: TrackOptions, stepping: Stepping
) -> bool:
    tables, name = recogniser.sensor_model.tables, display_name(source).lower()
    has_actions = _WALKING in recogniser.symbols and name.endswith((".xml", ".xml.gz"))
    asked = options.given or stepping.step or stepping.every
    return bool(asked or ((tables.directions or tables.measures) and not has_actions))


class _ArrivingPieces(Arrivals[Piece]):
    def __init__(self, models: ModelSet, stepping: Stepping) -> None:
        super().__init__(models, stepping, idle=None)
        self._lengths = Counter[Id]()

    def _follow_symbols(self, file: File, lines: Iterator[tuple[int, str]]) -> Iterator[Piece]:
        return read_live(file, lines, self.models.alphabet.index)

    def _parse(self, follower: Follower, steps: Steps) -> list[Piece]:
        self._lengths[follower.id] += len(steps.unseen)
        clock, times = self._timing(follower, steps)
        spelt = [*map(clock.spell, times[:-1].tolist())] if clock else None
        return [Piece(follower.id, {**self._sensors_of(follower, steps)}, ends=False, times=spelt)]

    def _length(self, id: Id) -> int:
        return self._lengths[id]

    def _conclude(self, id: Id, reason: str | None) -> list[Piece]:
        del self._lengths[id]
        return [Piece(id, {None: []}, reason=reason)]
