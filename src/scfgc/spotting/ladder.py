"""Reads one target's motion at a ladder of step lengths, leaving out what each is too fine for."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..runtime.tables import Flags, Floats, Points
from ..tracking.arrays import changes, quantile, running_total, runs
from ..tracking.motion import Motion
from ..tracking.ring import STEPS_PER_TURN
from .settings import (
    CORNER,
    FEWEST_FIXES,
    FEWEST_STEPS,
    FILLERS,
    IN_LINE,
    LAPS,
    LONGEST_PAUSE,
    LOOP,
    RUNG_RATIO,
    SHAPES,
    STEPS_A_FIX,
    STRAIGHT,
    UNSTEADY,
    Grain,
)

_TINY = 1e-300
_ROUNDING = 1e-6


class Rung(NamedTuple):
    """Steps of one size. Where some are left out, the next one `opens` a stretch."""

    # Places on the motion's clock, with fractions.
    starts: Floats
    stops: Floats
    opens: Flags
    # Each step's chord, as a share of its length.
    chords: Points
    # The shares of each step that are at rest, that no sensor saw, and that the fixes do not bear out.
    still: Floats
    unseen: Floats
    invented: Floats


class Ladder:
    """Between fixes the heading turns evenly, so that a lap of a few fixes is still round."""

    def __init__(self, motion: Motion) -> None:
        self._gap, self._resting = motion.gap, (motion.shared == 0) & ~motion.gap
        moves, durations = motion.shared * ~motion.gap, motion.durations
        self._lengths, moving = np.abs(moves), moves != 0
        speed = self._lengths.sum() / durations[moving].sum() if moving.any() else 1.0
        self._by_length = self._lengths + motion.unseen
        self._by_time = durations * moving * speed + motion.unseen
        # A rest is as long as the ground that the target would have covered meanwhile.
        self._waits = durations * self._resting * speed
        turns = _turns(moves)
        self._places, self._path = _curve(moves, turns)
        self._doubts = _unsteadiness(self._lengths / durations, turns)

    def for_shapes(self, with_rests: bool) -> Iterator[Rung]:
        """Without rests, a pause takes no steps."""
        nowhere = np.zeros(len(self._gap), bool)
        for step in self._sizes():
            yield from self._rung(step, nowhere, SHAPES, with_rests, by_time=False)
            # These lie halfway between the others, as over many laps a small misfit adds up.
            yield from self._rung(step / RUNG_RATIO**0.5, nowhere, SHAPES, with_rests, by_time=True)

    def for_fillers(self, taken: Flags, with_rests: bool) -> Iterator[Rung]:
        """`taken` marks the moves to leave out."""
        for step in self._sizes():
            yield from self._rung(step, taken, FILLERS, with_rests, by_time=False)

    def _sizes(self) -> list[float]:
        """They are powers of one ratio, so more of the same track adds rungs and moves none."""
        amounts = self._by_length + self._waits
        if not 0 < (whole := amounts.sum()) < np.inf:
            return []
        short = quantile(self._lengths[self._lengths > 0], 0.25) or whole / FEWEST_STEPS
        ends = (whole / FEWEST_STEPS, short / SHAPES.most_a_move)
        highest, lowest = (math.floor(math.log(each, RUNG_RATIO)) for each in ends)
        return [RUNG_RATIO**power for power in range(highest, lowest, -1)]

    def _rung(
        self, step: float, taken: Flags, grain: Grain, with_rests: bool, by_time: bool
    ) -> Iterator[Rung]:
        amounts = self._by_time if by_time else self._by_length
        progress, barred = self._progress(amounts / step, step, taken, grain, with_rests)
        covered, clock = running_total(progress), np.arange(len(progress) + 1)
        if (count := round(covered[-1])) < FEWEST_STEPS:
            return
        # A pause may fall just on a bound. It then lies between two steps, however the sum rounds.
        bounds, whole = np.arange(count + 1), np.rint(covered)
        covered = np.where(np.abs(covered - whole) < _ROUNDING, whole, covered)
        cuts = np.interp(bounds, covered, clock)
        stops = np.interp(-bounds[1:], -covered[::-1], clock[::-1])
        spans = stops - cuts[:-1]

        def in_steps(by_move: Floats) -> Floats:
            return changes(np.interp(cuts, clock, running_total(by_move)))

        lengths = in_steps(self._lengths)
        chords = changes(np.interp(cuts, self._places, self._path)) / np.maximum(lengths, _TINY)
        chords *= lengths > step * 1e-6
        turns = _turns(chords)
        barriers = in_steps(progress * barred) > 0.5
        kept = ~barriers & ~_deep_in_straights(chords, barriers, grain)
        kept &= (spans * grain.most_outside_loops >= 1) | _looping(turns, *LOOP) | (lengths == 0)
        if by_time:
            kept &= _looping(turns, *LAPS)
        firsts, ends = runs(kept)
        enough = (ends - firsts >= FEWEST_STEPS) & (
            stops[ends - 1] - cuts[firsts] > FEWEST_FIXES - 2
        )
        if not enough.any():
            return
        kept[kept] = np.repeat(enough, ends - firsts)
        opens = np.zeros(count, bool)
        opens[firsts] = True
        still, unseen = (in_steps(progress * each) for each in (self._resting, self._gap))
        repeats = np.abs(turns[:-1]) < grain.same_heading
        doubts = np.interp(cuts[:-1], clock, self._doubts)
        invented = np.maximum(repeats * (1 - STEPS_A_FIX * spans), doubts * (1 - spans)).clip(0)
        columns = (cuts[:-1], stops, opens, chords, still, unseen, invented)
        yield Rung._make(each[kept] for each in columns)

    def _progress(
        self, progress: Floats, step: float, taken: Flags, grain: Grain, with_rests: bool
    ) -> tuple[Floats, Flags]:
        """Return how many steps each move makes, and the moves that no find may cross."""
        resting = self._resting
        firsts, ends = runs(resting)
        totals = running_total(self._waits)
        waits = np.repeat(totals[ends] - totals[firsts], ends - firsts) / step
        barred = taken | (progress > np.where(self._gap, grain.longest, grain.most_a_move))
        kinds = np.zeros(len(progress), np.int8)
        if with_rests:
            # A rest of too few fixes to be a find takes hardly any steps.
            moves = np.repeat(ends - firsts, ends - firsts)
            counts = np.minimum(waits, np.where(moves < FEWEST_FIXES - 1, moves / 2, grain.longest))
            progress[resting] = self._waits[resting] / step * counts / waits
            kinds[resting] = counts >= FEWEST_STEPS
        else:
            barred[resting] |= waits > LONGEST_PAUSE
        # A barrier is one step. What lies between, and each long rest, is a whole number of them.
        kinds[barred], progress[barred] = 2, 1
        starts = np.flatnonzero(np.diff(kinds, prepend=-1))
        sums = np.add.reduceat(progress, starts)
        scales = np.where(barred[starts], 1, np.rint(sums)) / np.maximum(sums, _TINY)
        return progress * np.repeat(scales, np.diff(starts, append=len(kinds))), barred


def _turns(moves: Points) -> Floats:
    """Return the angle before each move and after the last. It is 0 beside a rest or a gap."""
    turns, products = np.zeros(len(moves) + 1), moves[1:] * moves[:-1].conj()
    turns[1:-1] = np.angle(products) * (products != 0)
    return turns


def _curve(moves: Points, turns: Floats) -> tuple[Floats, Points]:
    """Return places on the clock, and the path at each. Each move bends towards its neighbours."""
    before, after = turns[:-1], turns[1:]
    sharpest = np.maximum(np.abs(before), np.abs(after))
    pieces = 1 + (sharpest * STEPS_PER_TURN / (2 * np.pi)).astype(np.intp)
    owners = np.repeat(np.arange(len(moves)), pieces)
    shares = 1 / pieces[owners]
    places = (np.arange(len(owners)) - running_total(pieces)[owners]) * shares
    middles = places + shares / 2 - 0.5
    bends = middles * np.where(middles < 0, before[owners], after[owners])
    path = running_total(moves[owners] * shares * np.exp(1j * bends))
    return np.append(owners + places, len(moves)), path


def _unsteadiness(speeds: Floats, turns: Floats) -> Floats:
    """Return, at each fix, how far the turning looks like jitter and not like a curve: 0 to 1."""
    jolts = np.abs(changes(speeds)) / np.maximum(speeds[1:] + speeds[:-1], _TINY)
    jolts = np.pad(jolts, 1) * np.minimum(np.abs(turns) / (np.pi / 2), 1)
    totals, at, worst = running_total(jolts), np.arange(len(jolts)), np.ones(len(jolts))
    for moves, share in UNSTEADY.items():
        firsts, ends = np.maximum(at - moves // 2, 0), np.minimum(at + moves // 2 + 1, len(at))
        worst = np.maximum(worst, (totals[ends] - totals[firsts]) / (ends - firsts) / share)
    return np.minimum(worst - 1, 1)


def _deep_in_straights(chords: Points, barriers: Flags, grain: Grain) -> Flags:
    """Tell which steps lie along a long straight, and are not near its ends."""
    longest, reach = grain.longest, grain.straight_end
    if len(chords) < longest:
        return np.zeros(len(chords), bool)
    path, at = running_total(chords), np.arange(len(chords))
    means = (path[longest:] - path[:-longest]) / longest
    crossed = running_total(barriers)
    is_straight = (np.abs(means) > STRAIGHT) & (crossed[longest:] == crossed[:-longest])
    begins = np.pad(is_straight, (0, longest - 1))
    latest = np.maximum.accumulate(np.where(begins, at, -longest))
    in_line = (chords * means[np.maximum(latest, 0)].conj()).real > IN_LINE
    others = running_total((at - latest >= longest) | ~in_line)
    return others.take(at + reach + 1, mode="clip") == others.take(at - reach, mode="clip")


def _looping(turns: Floats, full_turns: float, within: int) -> Flags:
    """Tell which steps lie in a run of `within` that makes so many full turns one way."""
    headings, at = (turns * (np.abs(turns) < CORNER))[:-1].cumsum(), np.arange(len(turns) - 1)
    turned = np.abs(headings.take(at + within, mode="clip") - headings)
    begins = np.where(turned > full_turns * 2 * np.pi, at, -within - 1)
    return at - np.maximum.accumulate(begins) <= within
