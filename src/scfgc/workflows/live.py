"""Classifies many targets at once, while their reports arrive."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import compress, count
from typing import Any, Unpack

from ..compiler.loading import ModelsLike, load_models
from ..formats.opening import File, display_name
from ..formats.sequences import Id, parse_lines
from ..formats.streams import peek
from ..formats.tracks import AS_SAVED, TrackOptions
from ..formats.tracks.sniffing import starts_table
from ..formats.tracks.track import Fix
from ..runtime.alphabet import Observations
from ..runtime.classification import Classification, FusionOptions, Method
from ..runtime.errors import InputError, option, warn
from ..runtime.fusion import POOLS
from ..runtime.live import ModelStream
from ..tracking.cutting import Stepping, Steps
from ..tracking.live import Follower
from ..tracking.ring import Ring
from .classifying import TargetResult
from .silences import Silences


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
        self.models, self._method = load_models(models), Method(**how, per_sensor=per_sensor)
        self._stepping = Stepping(step, every, self._method.fusion not in POOLS)
        self._streams: dict[Id, ModelStream] = {}
        self._followers: dict[Id, Follower] = {}
        self._silences = Silences(idle, lambda id: self._followers[id].interval)
        self._rows, self._beam = count(1), self.models.beam

    def add_steps(
        self, id: Id, steps: Observations, sensor: str | None = None
    ) -> list[TargetResult]:
        found = self._stream(id).feed_each(steps, sensor)
        return self._results(id, found, sensor)

    def add_position(
        self,
        id: str,
        *,
        time: float | None = None,
        x: float = math.nan,
        y: float = math.nan,
        lon: float = math.nan,
        lat: float = math.nan,
        sensor: str | None = None,
    ) -> list[TargetResult]:
        """Give `x` and `y`, or `lon` and `lat`. The time is in seconds or frames."""
        on_globe = abs(lon) <= 360 and abs(lat) <= 90
        if not (on_globe or math.isfinite(x + y)) or not math.isfinite(time or 0):
            warn(f"skipped a fix of {id!r} that has no position, or a time that is no number")
            return []
        place = complex(lon, lat) if on_globe else complex(x, y)
        return self._add_fix(
            Fix(id, sensor, time, place, complex(math.nan), next(self._rows), on_globe)
        )

    def finish(self, id: Id) -> list[TargetResult]:
        """Release a target. Return its last steps' results, and then its finished one."""
        results, found = [], None
        if follower := self._followers.get(id):
            results = self._take(follower, follower.finish())
            if f"{id}#2" in self._followers:
                results = self.finish(f"{id}#2") + results
            has_steps = id in self._streams and self._streams[id].length
            if reason := follower.doubt or (
                None if has_steps else "it does not move by a whole step"
            ):
                found = Classification(None, dict.fromkeys(self.models, 0.0), reason=reason)
        stream = self._stream(id)
        results += self._results(id, [found or stream.result()], finished=True)
        del self._streams[id]
        self._followers.pop(id, None)
        self._silences.forget(str(id))
        return results

    def follow(self, file: File, options: TrackOptions = AS_SAVED) -> Iterator[TargetResult]:
        """Read a file or a pipe of symbols, JSON Lines or positions, as it is being written.

        Targets that are given as positions finish when it ends.
        """
        first, lines = peek(file, live=True)
        if first and (
            options.given or self._stepping.step or self._stepping.every or starts_table(first)
        ):
            from ..formats.tracks.arriving import read_arriving

            for fix in read_arriving(next(lines)[1], lines, display_name(file), options):
                yield from self._add_fix(fix)
            while self._followers:
                yield from self.finish(next(iter(self._followers)))
            return
        for line in parse_lines(lines, file, self.models.alphabet.index, live=True):
            try:
                yield from self.add_steps(line.id, line.steps, line.sensor)
            except InputError as error:
                warn(f"skipped {display_name(file)}:{line.number}: {error.template}")
            if line.end:
                yield from self.finish(line.id)
            elif line.anonymous:
                del self._streams[line.id]

    @cached_property
    def _ring(self) -> Ring:
        if not (self._stepping.step or self._stepping.every):
            sizes = f"{option('step')} or {option('every')}"
            raise InputError(f"live input cannot know how large a track will be: give {sizes}")
        return Ring.of(self.models.values())

    def _add_fix(self, fix: Fix) -> list[TargetResult]:
        self._stepping.check_clock(fix.time is not None)
        results = self._pass_on(fix)
        for id in self._silences.hear(fix.id, fix.time):
            results += self.finish(id)
        return results

    def _pass_on(self, fix: Fix) -> list[TargetResult]:
        if not (follower := self._followers.get(fix.id)):
            follower = self._followers[fix.id] = Follower(fix.id, self._ring, self._stepping)
        steps = follower.add(fix)
        return [] if steps is None and not follower.strangers else self._take(follower, steps)

    def _take(self, follower: Follower, steps: Steps | None) -> list[TargetResult]:
        """Parse a target's new steps, and pass on the fixes that are a second target's."""
        results = self._parse(follower, steps) if steps and len(steps.unseen) else []
        strangers, follower.strangers = follower.strangers, []
        for fix in strangers:
            results += self._pass_on(fix._replace(id=f"{follower.id}#2"))
        return results

    def _parse(self, follower: Follower, steps: Steps) -> list[TargetResult]:
        """A step gets a result for each sensor that saw it."""
        stream, results = self._stream(follower.id), []
        tables = self._ring.spread(steps.likelihoods, steps.known, self.models.alphabet)
        # Sensors take turns a step at a time, so that each result has them all up to its step.
        stride = len(steps.unseen) if len(tables) == 1 else 1
        for at in range(0, len(steps.unseen), stride):
            before, part = stream.length, slice(at, at + stride)
            for sensor, table, known in zip(follower.sensors, tables, steps.known, strict=True):
                if lacking := before - follower.reported[sensor]:
                    stream.extend([None] * lacking, sensor)
                found = self._results(follower.id, stream.feed_each(table[part], sensor), sensor)
                follower.reported[sensor] = before + stride
                results += compress(found, known[part] & ~steps.unseen[part])
        return results

    def _stream(self, id: Id) -> ModelStream:
        if id not in self._streams:
            self._streams[id] = ModelStream(self.models.scoring, self._method)
        return self._streams[id]

    def _results(
        self, id: Id, found: list[Classification], sensor: str | None = None, finished: bool = False
    ) -> list[TargetResult]:
        """`found` is for the target's latest steps."""
        first, follower = self._streams[id].length - len(found) + 1, self._followers.get(id)
        same: Any = {"id": id, "beam": self._beam, "sensor": sensor, "finished": finished}
        same["repairs"] = dict(follower.repairs if follower else ())
        return [TargetResult(**vars(each), **same, step=at) for at, each in enumerate(found, first)]
