"""Segments many targets at once, while their reports arrive."""

from collections.abc import Iterable, Iterator

from ..compiler.loading import GrammarLike, load_models
from ..formats.opening import File
from ..formats.sequences import Id
from ..formats.tracks import AS_SAVED, TrackOptions
from ..formats.tracks.track import Clock
from ..runtime.alphabet import Observations
from ..runtime.errors import InputError, option, warn
from ..segmenting.live import LiveDivision, can_settle
from ..segmenting.parts import Part
from ..segmenting.segmenter import Segmenter
from ..tracking.cutting import Stepping, Steps
from ..tracking.live import Follower
from .arrivals import TargetsByLine

DEFAULT_LAG = 1000


class LiveSegmenter(TargetsByLine[Part]):
    """Each report returns the parts that it settles. No step waits for more than `lag` others."""

    def __init__(
        self,
        grammar: GrammarLike,
        *,
        parts: Iterable[str] | None = None,
        unfinished: bool = False,
        lag: int = DEFAULT_LAG,
        step: float | None = None,
        every: float | None = None,
        idle: float | None = None,
    ) -> None:
        if lag < 2:
            raise InputError(f"{option('lag')} is {lag}; it is a number of steps, from 2 up")
        self._at_end = Segmenter.of(grammar, parts, unfinished)
        self._segmenter = self._at_end.for_finished()
        super().__init__(load_models(self._segmenter.parser), Stepping(step, every), idle)
        self._lag = lag if can_settle(self._segmenter) else None
        if not self._lag:
            warn(
                "the grammar is not regular, so each target's steps are kept, "
                "and its parts come when it finishes"
            )
        self._divisions: dict[Id, LiveDivision] = {}
        self._sensors: dict[Id, str | None] = {}

    def add_steps(self, id: Id, steps: Observations, sensor: str | None = None) -> list[Part]:
        alphabet = self._segmenter.parser.alphabet
        weighed = alphabet.weigh(alphabet.steps(steps))
        if len(weighed) and self._sensors.setdefault(id, sensor) != sensor:
            raise InputError(
                f"id {id!r} has a second sensor, and live symbols take one for each id"
            )
        return self._division(id).extend(weighed)

    def follow(self, file: File, options: TrackOptions = AS_SAVED) -> Iterator[Part]:
        """Read a file or a pipe as it is being written. Every target finishes when it ends."""
        yield from super().follow(file, options)
        while self._divisions:
            yield from self.finish(next(iter(self._divisions)))

    def _parse(self, follower: Follower, steps: Steps) -> list[Part]:
        parser, (clock, times) = self._segmenter.parser, self._timing(follower, steps)
        fused = parser.alphabet.weigh(parser.fuse(self._sensors_of(follower, steps)))
        return self._division(follower.id, clock).extend(fused, steps.sizes, times)

    def _length(self, id: Id) -> int:
        return self._divisions[id].length if id in self._divisions else 0

    def _conclude(self, id: Id, reason: str | None) -> list[Part]:
        division = self._division(id)
        del self._divisions[id]
        self._sensors.pop(id, None)
        return [Part(id=id, reason=reason)] if reason else division.finish(self._at_end)

    def _drop(self, id: Id) -> list[Part]:
        return self.finish(id)

    def _division(self, id: Id, clock: Clock | None = None) -> LiveDivision:
        if id not in self._divisions:
            self._divisions[id] = LiveDivision(id, self._segmenter, self._lag, clock)
        return self._divisions[id]
