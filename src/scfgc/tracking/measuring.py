"""The value of each measure in each step, and its likelihood for each band."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..formats.tracks import Track
from ..runtime.tables import Floats, Measure
from .altitudes import altitudes_at
from .arrays import changes, quantile, running_total
from .motion import Motion
from .ring import ENOUGH, FLOOR
from .samples import widths

# The median size of the second difference of noise of size 1.
_MEDIAN_BEND = 1.652
# The logistic curve of this slope is within 0.01 of the normal distribution's.
_LOGISTIC_SLOPE = 1.702


class OwnUnits(NamedTuple):
    """The input's units of time and altitude, in seconds and metres, for edges that name none."""

    time: float = 1.0
    altitude: float = 1.0

    @staticmethod
    def of(track: Track) -> "OwnUnits":
        frame = 1 / track.clock.ticks_per_second if track.clock.counts_frames else 1.0
        return OwnUnits(frame, track.altitude_scale or 1.0)


class Gauge:
    """Totals of a motion's quantities between any two times."""

    def __init__(self, motion: Motion, starts: Floats, stops: Floats) -> None:
        self._motion, self._ends = motion, np.array([starts, stops])

    def across(self, width: float) -> "Gauge":
        """Return windows about the same middles. One that passes an end of the track slides in."""
        first, last = self._motion.time[[0, -1]]
        starts = np.maximum(np.minimum(self._ends.mean(axis=0) - width / 2, last - width), first)
        return Gauge(self._motion, starts, starts + width)

    def total(self, by_move: np.ndarray) -> np.ndarray:
        """Moves whose amount is NaN add nothing."""
        totals = running_total(np.where(np.isnan(by_move), 0, by_move))
        return changes(np.interp(self._ends, self._motion.time, totals))[0]

    def rate(self, by_move: np.ndarray, per: Floats | None = None) -> np.ndarray:
        """Return the total for each unit of time, or of `per`. NaN if too little of it is known."""
        per = self._motion.durations if per is None else per
        known = self.total(per * ~np.isnan(by_move))
        enough = (known > 0) & (known >= ENOUGH * self.total(per))
        return np.where(enough, self.total(by_move) / np.where(enough, known, 1), np.nan)

    def mean(self, by_fix: Floats) -> Floats:
        """Between two fixes it goes evenly from one to the other, or has the one that is known."""
        middles = (np.fmin(by_fix[1:], by_fix[:-1]) + np.fmax(by_fix[1:], by_fix[:-1])) / 2
        return self.rate(self.seen(middles * self._motion.durations))

    def seen(self, by_move: np.ndarray) -> np.ndarray:
        return np.where(self._motion.gap, np.nan, by_move)

    @cached_property
    def shifts(self) -> np.ndarray:
        """Each move, those of a stop included. Where sensors meet, it is the mean of theirs."""
        motion = self._motion
        crawl = (
            (motion.estimate.velocity[1:] + motion.estimate.velocity[:-1]) / 2 * motion.durations
        )
        own = changes(motion.estimate.place) if len(motion.seen) == 1 else crawl
        return self.seen(np.where(motion.stopped, own, motion.shared))

    @cached_property
    def turns(self) -> Floats:
        return np.degrees(self._motion.turn_rate * changes(self._motion.time))

    @cached_property
    def climbs(self) -> Floats:
        """Altitudes go evenly from each that is known to the next, however far apart they are."""
        time, heights = self._motion.time, self._motion.samples[:, 0]
        if not (known := np.isfinite(heights)).any():
            return heights[1:]
        return changes(np.interp(time, time[known], heights[known], np.nan, np.nan))

    @cached_property
    def heights(self) -> Floats:
        time, heights = self._motion.time, self._motion.samples[:, 0]
        return altitudes_at(time, time, heights)

    def sizes(self) -> Floats:
        """Return each step's length, the degrees that it turned, and the height that it gained."""
        motion = self._motion
        lengths = self.total(np.abs(np.where(motion.gap, motion.shared, self.shifts)))
        climbed = (
            np.full(len(lengths), np.nan)
            if np.isnan(self.climbs).all()
            else self.total(self.climbs)
        )
        return np.array([lengths, self.total(self.turns), climbed])

    def read(self, measure: Measure, samples: Floats) -> tuple[Floats, Floats | float]:
        """Return a measure's values in seconds and metres, and their standard deviations."""
        motion, estimate = self._motion, self._motion.estimate
        if measure.source == "speed":
            speeds = (
                np.abs(self.rate(self.shifts)) if measure.over else self.rate(np.abs(self.shifts))
            )
            of_ends = np.sqrt(2) * self.mean(estimate.place_error) / changes(self._ends)[0]
            return speeds, np.minimum(self.mean(estimate.velocity_error), of_ends)
        if measure.source == "turn":
            return self._turning(measure.unit)
        if measure.source == "distance":
            return self.mean(samples), self.mean(estimate.place_error)
        if measure.source == "column":
            return self.mean(samples), 0.0
        heights = motion.samples[:, 0]
        noise = quantile(np.abs(changes(changes(heights[np.isfinite(heights)])))) / _MEDIAN_BEND
        if measure.source == "altitude":
            return self.mean(self.heights), noise
        span = np.maximum(changes(self._ends)[0], quantile(motion.durations))
        return self.rate(self.seen(changes(self.heights))), np.sqrt(2) * noise / span

    def _turning(self, unit: str | None) -> tuple[Floats, Floats]:
        motion, durations = self._motion, self._motion.durations
        per = np.abs(motion.shared) if unit == "deg/m" else durations

        def rate_of_angle(radians: Floats) -> Floats:
            degrees = np.minimum(np.degrees(radians), 180)
            return self.rate(np.where(np.isnan(self.turns), np.nan, degrees), per)

        # Errors in turning cancel, so a long window's are those of the headings at its ends.
        headings = motion.estimate.velocity_error / np.maximum(motion.speed, 1e-150)
        moves = np.maximum(self.total(np.ones(len(durations))), 1)
        errors = np.minimum(
            rate_of_angle(motion.turn_rate_error * durations),
            np.sqrt(2) * rate_of_angle(headings[1:]) / moves,
        )
        scale = self.total(durations) if unit == "deg" else 1
        return self.rate(self.turns, per) * scale, errors * scale


def sizes_of(motion: Motion, times: Floats) -> Floats:
    """Return the sizes, as `Gauge.sizes` gives them, of the steps between these times."""
    return Gauge(motion, times[:-1], times[1:]).sizes()


def measure_steps(
    gauge: Gauge, samples: Floats, measures: Sequence[Measure], units: OwnUnits
) -> tuple[list[Floats], list[Floats]]:
    """Return each measure's values, and its steps-by-bands likelihoods, which are 1 if unknown."""
    values, tables = [], []
    for measure, first in zip(measures, accumulate(widths(measures), initial=1), strict=False):
        over = measure.over
        own = gauge.across(over.value * (units.time if over.bare else 1)) if over else gauge
        if measure.is_text:
            bands = samples[:, first : first + len(measure.bands)].T
            table = np.column_stack([own.mean(each) for each in bands])
            value = np.where(np.isnan(table[:, 0]), np.nan, table.argmax(axis=1))
        else:
            scale = 1.0 if measure.unit else _own_unit(measure.source, units)
            value, error = own.read(measure, samples[:, min(first, samples.shape[1] - 1)])
            value = value / scale
            table = _shared_out(value, error / scale, measure.edges)
        table = np.maximum(table / table.max(axis=1, keepdims=True), FLOOR)
        values.append(value)
        tables.append(np.where(np.isnan(table), 1.0, table))
    return values, tables


def _own_unit(source: str, units: OwnUnits) -> float:
    size = units.altitude if source in ("altitude", "climb") else 1.0
    return size / units.time if source in ("speed", "turn", "climb") else size


def _shared_out(values: Floats, errors: Floats | float, edges: Sequence[float]) -> Floats:
    """Return the chance that the true value lies in each band."""
    scores = (np.array(edges)[:, None] - values) / np.maximum(errors, 1e-12)
    below = (1 + np.tanh(_LOGISTIC_SLOPE / 2 * scores)) / 2
    return np.diff(below, axis=0, prepend=0, append=1).T
