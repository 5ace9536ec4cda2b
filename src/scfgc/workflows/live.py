"""Classifies many targets at once, while their reports arrive."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, Unpack

from ..compiler.loading import ModelsLike, load_models
from ..formats.opening import File, display_name, read_bursts
from ..formats.sequences import Id, parse_lines
from ..formats.tracks import AS_SAVED, TrackOptions
from ..formats.tracks.sniffing import starts_table
from ..formats.tracks.track import Fix
from ..runtime.alphabet import Observations
from ..runtime.classification import Classification, FusionOptions, Method
from ..runtime.errors import InputError, option
from ..runtime.live import ModelStream
from ..tracking.ring import Ring
from ..tracking.stepper import Stepper
from ..tracking.tracklets import Stepping
from .classifying import TargetResult

# By default a track has finished after a silence of this many of its own intervals.
_IDLE_INTERVALS = 1_000


class LiveClassifier:
    """Each report returns a result for each step that it completes, and each target that it ends."""

    def __init__(
        self,
        models: ModelsLike,
        *,
        step: float | None = None,
        every: float | None = None,
        idle: float | None = None,
        per_sensor: bool = False,
        **how: Unpack[FusionOptions],
    ) -> None:
        self.models, self._stepping, self._idle = load_models(models), Stepping(step, every), idle
        self._method = Method(**how, per_sensor=per_sensor)
        self._streams: dict[Id, ModelStream] = {}
        # In order of their latest fix, so that the longest silent is first.
        self._steppers: dict[Id, Stepper] = {}

    def add_steps(
        self, id: Id, steps: Observations, sensor: str | None = None
    ) -> list[TargetResult]:
        stream, steps = self._stream(id), self.models.alphabet.steps(steps)
        return [self._result(id, stream.feed(step, sensor), sensor=sensor) for step in steps]  # type: ignore[union-attr]

    def add_fix(self, fix: Fix) -> list[TargetResult]:
        if not (self._stepping.step or self._stepping.every):
            sizes = f"{option('step')} or {option('every')}"
            raise InputError(f"live input cannot know how large a track will be: give {sizes}")
        self._stepping.check_clock(fix.time is not None)
        results = [] if fix.time is None else list(self._finish_idle(fix.time))
        stepper = self._steppers.pop(fix.id, None)
        self._steppers[fix.id] = stepper or Stepper(Ring.of(self.models.values()), self._stepping)
        steps = self._steppers[fix.id].add(fix)
        if steps and steps[-1] is None:
            # Unknown steps only bring a sensor up to date, and get no results of their own.
            self._stream(fix.id).extend(steps, fix.sensor)
            return results
        return results + (self.add_steps(fix.id, steps, fix.sensor) if steps else [])

    def finish(self, id: Id) -> TargetResult:
        """Return a target's finished result, and release it."""
        result = self._result(id, self._stream(id).result(), finished=True)
        del self._streams[id]
        self._steppers.pop(id, None)
        return result

    def follow(self, file: File, options: TrackOptions = AS_SAVED) -> Iterator[TargetResult]:
        """Read a file or a pipe of symbols, JSON Lines or positions, as it is being written."""
        bursts = read_bursts(file)
        first = next(bursts, [])
        stepping = self._stepping
        if first and (
            options.given or stepping.step or stepping.every or starts_table(first[0][1])
        ):
            from ..formats.tracks.arriving import read_arriving

            rows = chain([first[1:]], bursts)
            for fix in read_arriving(first[0][1], rows, display_name(file), options):
                yield from self.add_fix(fix)
            return
        lines = chain(first, chain.from_iterable(bursts))
        for line in parse_lines(lines, file, self.models.alphabet.index):
            yield from self.add_steps(line.id, line.steps, line.sensor)
            if line.end:
                yield self.finish(line.id)
            elif line.anonymous:
                del self._streams[line.id]

    def _finish_idle(self, now: float) -> Iterator[TargetResult]:
        while self._steppers:
            id, oldest = next(iter(self._steppers.items()))
            limit = _IDLE_INTERVALS * oldest.interval if self._idle is None else self._idle
            if now - oldest.latest <= limit:
                return
            del self._steppers[id]
            if id in self._streams:
                yield self.finish(id)

    def _stream(self, id: Id) -> ModelStream:
        if id not in self._streams:
            self._streams[id] = ModelStream(self.models.scoring, self._method)
        return self._streams[id]

    def _result(self, id: Id, found: Classification, **live: Any) -> TargetResult:
        step = self._streams[id].length
        return TargetResult(**vars(found), id=id, beam=self.models.beam, step=step, **live)
