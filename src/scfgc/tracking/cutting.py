"""Cuts motion into steps, and gives each a likelihood for each direction.

Each move makes some *progress*, in length or in time, and a step ends at every so much of it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..formats.tracks import Track
from ..runtime.errors import InputError, LimitError, option
from ..runtime.tables import Flags, Floats
from .arrays import changes, quantile, running_total
from .gaps import gap_pulls
from .measuring import Gauge, OwnUnits, measure_steps, sizes_of
from .motion import Motion
from .ring import ENOUGH, STEPS_PER_TURN, Ring
from .samples import check_input
from .turning import outline_of

MAX_STEPS = 2_000_000
# Stops take at most this many times the steps of the movement between them.
_MOST_STOPPED = 3
# Neighbouring steps err together, but a parser takes them apart, so each one's error is widened.
_SHARED_ERROR = 2.5
# In radians. Any worse would have been smoothed, so what is left is the target's own wandering.
_MOST_HEADING_ERROR = 0.2
# The chance that a step in a gap was a stop.
_UNSEEN_STOP = 0.2
_TINY = np.finfo(float).tiny

# What is summed over a step: for the target, and then for each sensor.
_PROGRESS, _TIME, _UNSEEN, _GAP_SHIFT, _SWAY, _ERROR, _SENSORS = range(7)
_IN_VIEW, _CHORD, _LENGTH, _STILL, _EACH_SENSOR = range(5)


@dataclass(frozen=True)
class Stepping:
    """A fixed length or period. With neither, the length follows from the track's own turning."""

    step: float | None = None
    every: float | None = None
    # Whether the displacement across a gap tilts the steps inside it.
    bridge_gaps: bool = True

    def __post_init__(self) -> None:
        if self.step is not None and self.every is not None:
            raise InputError(f"give {option('step')} or {option('every')}, not both")
        for name, size in (("step", self.step), ("every", self.every)):
            if size is not None and not 0 < size < np.inf:
                raise InputError(f"{option(name)} is {size}; it must be above 0")

    def for_input(self, tracks: Sequence[Track], ring: Ring) -> "Stepping":
        """Take in the grammars' own step, and refuse an input that they cannot read."""
        stepping, frame = self, OwnUnits.of(tracks[0]).time
        if fixed := ring.step or ring.every:
            name = "step" if ring.step else "every"
            size = fixed.value * (frame if fixed.bare and ring.every else 1)
            given = "step" if self.step else "every"
            if (chosen := self.step or self.every) and (
                given != name or not math.isclose(chosen, size)
            ):
                cause = (
                    f"the grammar's `%{name}` is {size:g}, and {option(given, chosen)} disagrees"
                )
                raise InputError(f"{cause}: leave it out")
            stepping = Stepping(
                size if ring.step else None, size if ring.every else None, self.bridge_gaps
            )
        stepping.check_clock(any(track.time is not None for track in tracks))
        check_input(tracks, ring.measures, needs_seconds=bool(ring.every and not ring.every.bare))
        return stepping

    def check_clock(self, has_times: bool) -> None:
        if self.every and not has_times:
            times = option("columns", time="COLUMN")
            raise InputError(
                f"{option('every')} needs times: give {times}, or use {option('step')}"
            )


class Steps(NamedTuple):
    """Step k runs from `times[k]` to `times[k + 1]`."""

    times: Floats
    # The steps that no sensor saw.
    unseen: Flags
    # Sensors by steps, and then by the ring's symbols.
    known: Flags
    likelihoods: Floats
    # The motion that they were cut from.
    source: Motion
    # Measures by steps, in the units of their edges. NaN where unknown.
    values: Floats

    @property
    def sizes(self) -> Floats:
        return sizes_of(self.source, self.times)


class Cutter:
    """Takes one target's motion, whole or in pieces. Part of a step waits for the next piece."""

    def __init__(self, ring: Ring, stepping: Stepping, units: OwnUnits) -> None:
        self._ring, self._stepping, self._units = ring, stepping, units
        self._left_over = np.zeros(0, complex)
        self._moved = self._moving_time = self._waited = self._rate = 0.0

    def cut(self, motion: Motion, ends: bool = True, around: Motion | None = None) -> Steps:
        """`around` is a longer motion that holds this one, for the measures to look at."""
        if not (self._ring.directions or self._stepping.step or self._stepping.every):
            # With no headings to follow, a step lasts as long as the usual interval.
            self._stepping = replace(self._stepping, every=quantile(motion.durations) or 1.0)
        size = self._stepping.step or self._stepping.every
        amounts = self._amounts(motion)
        totals = running_total(amounts)
        covered = totals[:, _PROGRESS].real.copy()
        length = size or _natural_step(motion) or covered[-1] / STEPS_PER_TURN
        count = covered[-1] / length if length else 0
        if count > MAX_STEPS:
            sizes = f"{option('step')} or {option('every')}"
            raise LimitError(f"it would have over {MAX_STEPS:,} steps: give a larger {sizes}")
        numbers = np.arange((round(count) if ends else int(count + 1e-9)) + 1)
        marks = numbers * (size or covered[-1] / max(numbers[-1], 1))
        cuts = np.interp(marks, covered, np.arange(len(covered)))
        moves = np.minimum(cuts.astype(np.intp), len(amounts) - 1)
        # These tables are the largest that a long track needs, so only two live at once.
        del amounts
        at_cuts = totals[moves]
        for column, own in zip(totals.T, at_cuts.T, strict=True):
            own += (column[moves + 1] - own) * (cuts - moves)
        self._rate = (covered[-1] - covered[1]) / max(len(covered) - 2, 1)
        self._left_over = totals[-1] - at_cuts[-1]
        times = motion.time[-1] - (totals[-1, _TIME] - at_cuts[:, _TIME]).real
        del totals, column, own
        unseen, known, table = self._read(changes(at_cuts))
        del at_cuts
        gauge, values = Gauge(around or motion, times[:-1], times[1:]), list[Floats]()
        if self._ring.measures:
            values, bands = measure_steps(
                gauge, (around or motion).samples, self._ring.measures, self._units
            )
            table, known = _beside(table, known, np.hstack(bands))
        return Steps(
            times,
            unseen,
            known,
            table,
            around or motion,
            np.reshape(values, (len(values), len(unseen))),
        )

    def moves_to_go(self) -> float:
        """Return how many more moves, like those of the last piece, would finish the next step."""
        size = self._stepping.step or self._stepping.every or 0.0
        return (size - self._left_over[_PROGRESS].real) / self._rate if self._rate else np.inf

    def _amounts(self, motion: Motion) -> np.ndarray:
        """Return a row for what was left over, and one for each move."""
        progress, estimate = self._progress(motion), motion.estimate
        table = np.zeros((len(progress) + 1, _SENSORS + _EACH_SENSOR * len(motion.seen)), complex)
        table[0, : len(self._left_over)] = self._left_over
        moves = table[1:].T
        moves[_PROGRESS], moves[_TIME], moves[_UNSEEN] = (
            progress,
            changes(motion.time),
            motion.unseen,
        )
        moves[_GAP_SHIFT] = motion.shared * motion.gap
        moves[_SWAY] = (
            estimate.velocity_error[1:] * motion.durations * ~(motion.gap | motion.stopped)
        )
        moves[_ERROR] = estimate.place_error[1:] * progress
        own = moves[_SENSORS:]
        own[_IN_VIEW::_EACH_SENSOR] = in_view = progress * motion.seen
        own[_CHORD::_EACH_SENSOR], own[_LENGTH::_EACH_SENSOR] = motion.moves, np.abs(motion.moves)
        own[_STILL::_EACH_SENSOR] = in_view * motion.stopped
        return table

    def _progress(self, motion: Motion) -> Floats:
        """A stop is as long as the ground that the target would have covered meanwhile."""
        if self._stepping.every:
            return motion.durations
        moved, waits = np.abs(motion.shared) * ~motion.gap, motion.durations * motion.stopped
        self._moved += moved.sum()
        self._moving_time += motion.durations.dot(moved > 0)
        if not (self._ring.still and (waited := waits.sum())):
            return moved + motion.unseen
        if self._moved:
            room = _MOST_STOPPED * self._moved - self._waited
            length = min(waited * self._moved / self._moving_time, room)
        else:
            length = (self._stepping.step or 1.0) * (not self._waited)
        self._waited += length
        return moved + motion.unseen + waits * (max(length, 0) / waited)

    def _read(self, sums: np.ndarray) -> tuple[Flags, Flags, Floats]:
        ring, sizes, own = self._ring, sums.T.real, sums.T[_SENSORS:]
        whole = np.maximum(sizes[_PROGRESS], _TINY)
        in_view, chord = own[_IN_VIEW::_EACH_SENSOR].real, own[_CHORD::_EACH_SENSOR]
        length = np.maximum(own[_LENGTH::_EACH_SENSOR].real, _TINY)
        still = own[_STILL::_EACH_SENSOR].real / np.maximum(in_view, whole * ENOUGH)
        # The chord's error is that of its two ends, or if less, that of the velocity along it.
        error = _SHARED_ERROR * np.minimum(sizes[_SWAY], np.sqrt(2) * sizes[_ERROR] / whole)
        error = np.minimum(error, _MOST_HEADING_ERROR * length) / length
        if not ring.directions:
            known = in_view >= whole * ENOUGH
            return ~known.any(axis=0), known, np.ones((*known.shape, 0))
        # A step that doubles back is less sure of its heading.
        pulls = chord / length
        pulls *= np.minimum(np.abs(pulls), 1) / (ring.blur**2 + error**2)
        known = in_view >= whole * ENOUGH
        if not ring.still:
            known &= chord != 0
        blind = ~known.any(axis=0)
        if self._stepping.bridge_gaps and blind.any():
            steps = np.flatnonzero(blind & (sizes[_UNSEEN] > 0))
            # The sensor that saw it last reports it.
            last_seen = np.maximum.accumulate(np.where(blind, 0, np.arange(len(whole))))
            cells = known.argmax(axis=0)[last_seen[steps]], steps
            pulls[cells] = gap_pulls(sums[steps, _GAP_SHIFT], sizes[_UNSEEN, steps])
            still[cells], known[cells] = _UNSEEN_STOP, True
        return blind, known, ring.likelihoods(pulls, np.minimum(still, 1))


def _beside(headings: Floats, known: Flags, bands: Floats) -> tuple[Floats, Flags]:
    """The measures are the target's, so one sensor reports them: the first that saw the step."""
    reports = np.arange(len(known))[:, None] == known.argmax(axis=0)
    parts = np.where(known[..., None], headings, 1), np.where(reports[..., None], bands, 1)
    return np.concatenate(parts, axis=2), known | (reports & (bands < 1).any(axis=1))


def _natural_step(motion: Motion) -> float:
    """Return the length that gives `STEPS_PER_TURN` steps to the track, or to each full turn of it."""
    in_view = float(np.abs(motion.shared)[~motion.gap].sum())
    if not in_view:
        return 0.0
    outline = outline_of(motion)
    whole, approach = in_view + float(motion.unseen.sum()), float(outline.overhangs().sum())
    # The gaps turned at least enough to join their two sides, and else at the rate that was seen.
    turns = max(outline.full_turns, outline.full_turns_in_view(motion.gap) * whole / in_view)
    # A lap gets its steps, however long the ways in and out.
    pattern = max(whole - approach, whole / 4) if outline.is_lap else whole
    return min(whole, pattern / turns if turns else whole) / STEPS_PER_TURN
