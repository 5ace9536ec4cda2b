"""Many targets whose reports are still arriving, as symbols or as positions."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import count
from typing import Generic, TypeVar

import numpy as np

from ..formats.opening import File
from ..formats.sequence_options import SequenceOptions
from ..formats.sequences import Id, Line
from ..formats.streams import follow_sequences, peek
from ..formats.tracks import AS_SAVED, TrackOptions
from ..formats.tracks.track import Clock, Fix
from ..runtime.alphabet import Observations
from ..runtime.errors import InputError, option, warn
from ..runtime.models import ModelSet
from ..runtime.tables import Floats
from ..segmenting.parts import nearest_places
from ..tracking.cutting import Stepping, Steps
from ..tracking.live import Follower
from ..tracking.ring import Ring
from .silences import Silences
from .targets import holds_sequences, options_for

Result = TypeVar("Result")


class Arrivals(ABC, Generic[Result]):
    """It turns reports into steps, and tells when targets end. A subclass parses the steps."""

    def __init__(self, models: ModelSet, stepping: Stepping, idle: float | None) -> None:
        self.models, self._stepping = models, stepping
        self._followers: dict[Id, Follower] = {}
        self._silences = Silences(idle, lambda id: self._followers[id].interval)
        self._rows = count(1)

    @abstractmethod
    def _follow_symbols(self, name: str, lines: Iterator[Line]) -> Iterator[Result]:
        """Read the lines of an input that does not hold positions."""

    @abstractmethod
    def _parse(self, follower: Follower, steps: Steps) -> list[Result]:
        """Read the steps that a target's positions have settled."""

    @abstractmethod
    def _length(self, id: Id) -> int:
        """Return how many steps a target has had."""

    @abstractmethod
    def _conclude(self, id: Id, reason: str | None) -> list[Result]:
        """Release a target. `reason` says why its positions cannot be used, if they cannot."""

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
        altitude: float = math.nan,
        columns: Mapping[str, float | str | None] | None = None,
    ) -> list[Result]:
        """Give `x` and `y`, or `lon` and `lat`. The time is in seconds or frames.

        `altitude`, in metres, and `columns` are for the measures that read them.
        """
        on_globe = abs(lon) <= 360 and abs(lat) <= 90
        if not (on_globe or math.isfinite(x + y)) or not math.isfinite(time or 0):
            warn(f"skipped a fix of {id!r} that has no position, or a time that is no number")
            return []
        place = complex(lon, lat) if on_globe else complex(x, y)
        fix = Fix(id, sensor, time, place, complex(math.nan), next(self._rows), on_globe, altitude)
        measured = (each.column for each in self._ring.measures if each.column)
        return self._add_fix(fix._replace(columns={n: (columns or {}).get(n) for n in measured}))

    def finish(self, id: Id) -> list[Result]:
        """Release a target, and return its last results."""
        results, reason = [], None
        if follower := self._followers.get(id):
            results = self._take(follower, follower.finish())
            if f"{id}#2" in self._followers:
                results = self.finish(f"{id}#2") + results
            reason = follower.doubt or (
                None if self._length(id) else "it does not move by a whole step"
            )
        results += self._conclude(id, reason)
        self._followers.pop(id, None)
        self._silences.forget(str(id))
        return results

    def follow(self, file: File, options: TrackOptions = AS_SAVED) -> Iterator[Result]:
        """Read a file or a pipe of sequences or positions, as it is being written.

        Targets that are given as positions finish when it ends.
        """
        said, alphabet = SequenceOptions.of(options), self.models.alphabet
        head, lines = peek(file, alphabet.index, said)
        if not head.content:
            return
        if holds_sequences(head, self.models, alphabet, said, self._stepping):
            steps = follow_sequences(head, lines, alphabet.index, said)
            yield from self._follow_symbols(head.name, steps)
            return
        from ..formats.tracks.arriving import FixReader
        from ..formats.tracks.delimited import positions_layout

        options = options_for(self.models, options)
        layout = positions_layout(head.content.decode(), head.name, options)
        for fix in FixReader(head.name, layout, options).follow(lines):
            yield from self._add_fix(fix)
        while self._followers:
            yield from self.finish(next(iter(self._followers)))

    @cached_property
    def _ring(self) -> Ring:
        ring, stepping = Ring.of(self.models.values()), self._stepping
        if not (stepping.step or stepping.every or ring.step or ring.every or not ring.directions):
            sizes = f"{option('step')} or {option('every')}"
            raise InputError(f"live input cannot know how large a track will be: give {sizes}")
        return ring

    def _add_fix(self, fix: Fix) -> list[Result]:
        self._stepping.check_clock(fix.time is not None)
        results = self._pass_on(fix)
        for id in self._silences.hear(fix.id, fix.time):
            results += self.finish(id)
        return results

    def _pass_on(self, fix: Fix) -> list[Result]:
        if not (follower := self._followers.get(fix.id)):
            follower = self._followers[fix.id] = Follower(fix.id, self._ring, self._stepping)
        steps = follower.add(fix)
        return [] if steps is None and not follower.strangers else self._take(follower, steps)

    def _take(self, follower: Follower, steps: Steps | None) -> list[Result]:
        """Parse a target's new steps, and pass on the fixes that are a second target's."""
        results = self._parse(follower, steps) if steps and len(steps.unseen) else []
        strangers, follower.strangers = follower.strangers, []
        for fix in strangers:
            results += self._pass_on(fix._replace(id=f"{follower.id}#2"))
        return results

    def _sensors_of(self, follower: Follower, steps: Steps) -> dict[str | None, Floats]:
        tables = self._ring.spread(steps.likelihoods, steps.known, self.models.alphabet)
        return dict(zip(follower.sensors, tables, strict=True))

    def _timing(self, follower: Follower, steps: Steps) -> tuple[Clock | None, Floats]:
        """Return the target's clock, if it has one, and the fixes' times at the steps' bounds."""
        fixes = [fix for window in follower.sensors.values() for fix in window.fixes]
        if fixes[0].time is None:
            return None, steps.times
        times = np.unique(np.array([fix.time for fix in fixes], float))
        clock = fixes[0].like.clock if fixes[0].like else Clock()
        return clock, times[nearest_places(times, steps.times)]


class TargetsByLine(Arrivals[Result]):
    """Lines of symbols append by id, and a line with no id is a target of its own."""

    @abstractmethod
    def add_steps(self, id: Id, steps: Observations, sensor: str | None = None) -> list[Result]:
        """Read a target's next symbols."""

    @abstractmethod
    def _drop(self, id: Id) -> list[Result]:
        """Release a target that has no id, and so can get no more steps."""

    def _follow_symbols(self, name: str, lines: Iterator[Line]) -> Iterator[Result]:
        for line in lines:
            try:
                yield from self.add_steps(line.id, line.steps, line.sensor)
            except InputError as error:
                warn(f"skipped {name}:{line.number}: {error.template}")
            if line.end:
                yield from self.finish(line.id)
            elif line.anonymous:
                yield from self._drop(line.id)
