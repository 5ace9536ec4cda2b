"""The time that nobody observed, and what its two sides say about it."""

import numpy as np

from ..runtime.tables import Flags, Floats, Points
from .arrays import changes, median_nearby, quantile, running_total, weighted_median
from .fixes import Fixes
from .ring import STEPS_PER_TURN
from .settings import MOST_UNSEEN, PAUSE_PROGRESS, SIGMAS, SILENCE, SPEED_SLACK

# The length of a gap is a guess, so its displacement never makes a heading certain.
_STRONGEST_PULL = 2.0


def find_silences(fixes: Fixes, path: Points, interval: float) -> Flags:
    """Flag the intervals that are far longer than those beside them, and than is usual.

    What is usual is judged by the ground covered, so the waits of a log in bursts are no silences.
    """
    durations = changes(fixes.time)
    silent = durations > SILENCE * interval
    if silent.any():
        lengths = np.abs(changes(path))
        usual = weighted_median(durations, np.minimum(lengths, lengths.sum() / STEPS_PER_TURN))
        long = np.flatnonzero(silent)
        silent[long] = durations[long] > SILENCE * np.maximum(usual, median_nearby(durations, long))
    return silent


def find_pauses(moves: Points, gap: Flags, error: float) -> Flags:
    """Flag the gaps that end where they began, give or take an ordinary move."""
    lengths = np.abs(moves)
    return gap & (lengths <= 2 * SPEED_SLACK * quantile(lengths[~gap]) + SIGMAS * error)


def unseen_ground(
    moves: Points, durations: Floats, gap: Flags, moving: Flags
) -> tuple[Floats, Flags]:
    """Return how far the target went unseen in each move, and which gaps were pauses.

    It is taken to have gone on at its mean speed over as long again on either side. But it paused
    if it got hardly any of that way, and carries on as it was going.
    """
    lengths, gaps = np.abs(moves), np.flatnonzero(gap)
    unseen, paused = np.zeros(len(gap)), np.zeros(len(gap), bool)
    if not (in_view := lengths[moving].sum()):
        return lengths * gap, gap
    clock, along, path = (running_total(each * moving) for each in (durations, lengths, moves))
    window = np.clip(clock[gaps] + np.outer([-1, 1], durations[gaps]), 0, clock[-1])
    [spans] = np.maximum(np.diff(window, axis=0), np.finfo(float).tiny)
    [speeds] = np.diff(np.interp(window, clock, along), axis=0) / spans
    expected, usual = speeds * durations[gaps], quantile(lengths[moving])
    before, after = (
        np.interp(along[gaps] + side * SILENCE * usual, along, path) for side in (-1, 1)
    )
    sides = np.array([path[gaps] - before, after - path[gaps]])
    in_line = (np.abs(np.angle(sides * moves[gaps].conj())) < np.pi / 4).all(axis=0)
    endless = expected > MOST_UNSEEN * np.maximum(in_view, lengths[gaps] / 2)
    paused[gaps] = endless | (in_line & (lengths[gaps] < PAUSE_PROGRESS * expected))
    # A jump that no speed explains is a fault in the positions, and no ground at all.
    unseen[gaps] = np.clip(lengths[gaps], expected, 2 * expected)
    unseen[paused] = lengths[paused]
    unseen[gaps[endless]] = np.minimum(lengths[gaps[endless]], in_view / MOST_UNSEEN)
    return unseen * min(1.0, MOST_UNSEEN * in_view / (unseen.sum() or 1)), paused


def gap_pulls(displacements: Points, lengths: Floats) -> Points:
    """Return the pull under which free headings would, on average, add up to the displacement.

    Of all ways to bring that about, a von Mises tilt on each step assumes the least.
    """
    share = displacements / np.maximum(
        np.maximum(lengths, np.abs(displacements)), np.finfo(float).tiny
    )
    straightness = np.abs(share) ** 2
    concentration = (2 - straightness) / np.maximum(1 - straightness, 1e-9)
    return share * np.minimum(concentration, _STRONGEST_PULL / np.maximum(np.abs(share), 1e-9))
