"""One target's parts, with the input's own times, and the part that each of its fixes lies in."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..formats.results import Record
from ..formats.sequences import Id, Target
from ..formats.tracks import Track
from ..runtime.parser import Verdict
from ..runtime.tables import Floats
from ..segmenting.parts import (
    Part,
    Time,
    as_parts,
    clock_of,
    duration_of,
    in_steps,
    nearest_places,
    running_totals,
    size_fields,
    stopped_fitting,
    summable,
)
from ..segmenting.segmenter import Division
from ..tracking.arrays import Indices
from ..tracking.tracklets import Tracklets
from .targets import TrackedTarget

NO_PART = -1
_MOST_EXPECTED = 12


class Timeline:
    """A target's steps against its fixes."""

    def __init__(self, tracklets: Tracklets) -> None:
        self.tracklets, clock = tracklets, tracklets.motion.time
        self.tracks = tracklets.target.tracks
        self.is_timed = self.tracks[0].time is not None
        self._nearest = nearest_places(clock, tracklets.times)
        self._spelt: dict[int, Time] = {}

    def time_at(self, bound: int) -> Time:
        if bound not in self._spelt:
            self._spelt[bound] = self.tracklets.target.time_at(int(self._nearest[bound]))
        return self._spelt[bound]

    def extent(self, start: int, stop: int) -> Record:
        """Return the times and sizes of some steps."""
        clock, nearest = self.tracklets.motion.time, self._nearest
        duration = duration_of(
            clock_of(self.tracks[0]), clock[nearest[start]], clock[nearest[stop]]
        )
        times = {"start": self.time_at(start), "stop": self.time_at(stop), "duration": duration}
        return times | size_fields(self._totals[stop] - self._totals[start])

    def covered(self, start: int, stop: int) -> list[tuple[Track, Indices]]:
        """Return each sensor's fixes from one bound to another."""
        rows = self.tracklets.motion.rows[self._nearest[start] : self._nearest[stop] + 1]
        return [(track, track.places_of(rows)) for track in self.tracks]

    def fixes(self) -> Iterator[tuple[Track, Indices, Indices]]:
        """Yield each sensor's fixes and their steps. Those that were repaired away count too."""
        target, motion = self.tracklets.target, self.tracklets.motion
        for track in target.tracks:
            used = np.isin(motion.rows, track.rows)
            known = track.places_of(motion.rows[used])
            places = np.flatnonzero(~np.isin(track.rows, target.repairs.get("shared_id", ())))
            places = places if target.id == track.id else np.sort(known)
            if len(target.tracks) > 1 and track.time is not None:
                times = track.time[places]
            else:
                order = known.argsort()
                times = np.interp(places, known[order], motion.time[used][order])
            # A fix on a bound, give or take rounding, lies in the step that starts there.
            bounds = self.tracklets.times
            inner = bounds[1:-1] - np.diff(bounds[:-1]) * 1e-4
            yield track, places, inner.searchsorted(times, "right")

    @cached_property
    def _totals(self) -> Floats:
        return running_totals(summable(self.tracklets.sizes))


@dataclass(frozen=True)
class Segmented:
    """`division` is None if there is a `reason`, and `timeline` if the input is symbols."""

    id: Id
    steps: int
    timeline: Timeline | None
    division: Division | None
    reason: str | None = None

    @cached_property
    def parts(self) -> list[Part]:
        if not self.division:
            return [Part(id=self.id, reason=self.reason)]
        occurrences, posteriors = self.division
        totals = {name: running_totals(own) for name, own in posteriors.items()}
        extent = self.timeline.extent if self.timeline else in_steps
        return [*as_parts(self.id, occurrences, lambda name, at: totals[name][at], extent)]

    def innermost(self, names: Collection[str] | None = None) -> Indices:
        """Return each step's place in `parts`, or NO_PART. Only these names count, if given."""
        places = np.full(self.steps, NO_PART)
        for place, each in enumerate(self.division.occurrences if self.division else ()):
            if names is None or each.name in names:
                places[each.start : each.stop] = place
        return places

    def fix_records(self) -> Iterator[Record]:
        if not self.division:
            nothing = dict.fromkeys(("time", "part", "probability"))
            yield {"id": self.id, **nothing, "reason": self.reason}
            return
        (occurrences, posteriors), places = self.division, self.innermost().tolist()

        def record(step: int, time: Time, **more: Any) -> Record:
            name = None if places[step] == NO_PART else occurrences[places[step]].name
            chance = name and min(float(posteriors[name][step]), 1.0)
            return {"id": self.id, **more, "time": time, "part": name, "probability": chance}

        if not self.timeline:
            yield from (record(step, step + 1) for step in range(self.steps))
            return
        for track, fixes, steps in self.timeline.fixes():
            sensor = {"sensor": track.sensor} if track.sensor else {}
            for fix, step in zip(fixes.tolist(), steps.tolist(), strict=True):
                yield record(step, track.time_at(fix), **sensor)


def timeline_of(target: Target) -> Timeline | None:
    return Timeline(target.tracklets) if isinstance(target, TrackedTarget) else None


def misfit(verdict: Verdict, steps: int, timeline: Timeline | None) -> str:
    """Say when a target stopped fitting."""
    when = f"step {verdict.position or steps}"
    if timeline:
        time = timeline.time_at(verdict.position - 1 if verdict.position else steps)
        when = f"{'row ' * (not timeline.is_timed)}{time}"
    found = stopped_fitting(when, not verdict.position)
    expected = " or ".join(verdict.expected[:_MOST_EXPECTED]) or "the end"
    return f"{found}, where the grammar expected {expected}" if verdict.position else found
