"""The input of `activities`: streams of symbols or, if the grammar can read them, of positions."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..activity.recogniser import Recogniser
from ..formats.opening import File
from ..formats.results import Record
from ..formats.sequences import Id, Line, Target
from ..formats.tracks import TrackOptions
from ..runtime.errors import InputError, option
from ..runtime.models import ModelSet
from ..tracking.cutting import Stepping, Steps
from ..tracking.live import Follower
from .arrivals import Arrivals
from .segmented import timeline_of
from .targets import Source, read_targets


@dataclass(slots=True)
class Piece(Target):
    """Some steps of one stream."""

    ends: bool = True
    # For positions: each step's start as the input writes times, and the keys of a run of steps.
    times: Sequence[str | int | float] | None = None
    extent: Callable[[int, int], Record] | None = None


def read_pieces(
    recogniser: Recogniser, source: Source, options: TrackOptions, stepping: Stepping
) -> list[Piece]:
    """Read each stream whole."""
    pieces = []
    for target in read_targets(_as_set(recogniser), source, options, stepping):
        pieces.append(piece := Piece(target.id, target.sensors, None, target.reason, target.frames))
        if (timeline := timeline_of(target)) and not target.reason:
            piece.times = [*map(timeline.time_at, range(target.length))]
            piece.extent = timeline.extent
    return pieces


def follow_pieces(
    recogniser: Recogniser, source: File, options: TrackOptions, stepping: Stepping
) -> Iterator[Piece]:
    """Yield steps as they arrive."""
    return _ArrivingPieces(_as_set(recogniser), stepping).follow(source, options)


def _as_set(recogniser: Recogniser) -> ModelSet:
    return ModelSet({"activities": recogniser.sensor_model})


class _ArrivingPieces(Arrivals[Piece]):
    def __init__(self, models: ModelSet, stepping: Stepping) -> None:
        super().__init__(models, stepping, idle=None)
        self._lengths = Counter[Id]()

    def _follow_symbols(self, name: str, lines: Iterator[Line]) -> Iterator[Piece]:
        """Lines append by id, and those without one are one stream."""
        sensors: dict[Id, str | None] = {}
        for line in lines:
            id = 1 if line.anonymous else line.id
            if line.steps and sensors.setdefault(id, line.sensor) != line.sensor:
                raise InputError(
                    f"{name}:{line.number}: id {id!r} has a second sensor, and a live stream "
                    f"takes one: give each its own id, or leave out {option('live')}"
                )
            if line.end:
                sensors.pop(id, None)
            yield Piece(id, {None: line.steps}, ends=line.end)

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
