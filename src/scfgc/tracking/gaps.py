"""What a gap's two sides say about the steps inside it."""

import numpy as np

from ..runtime.tables import Floats, Points
from .fixes import running_total
from .motion import Motion

# Unseen ground counts for at most this many times what was seen, however long the silence.
_MOST_UNSEEN = 6
# The length of a gap is a guess, so its displacement never makes a heading certain.
_STRONGEST_PULL = 2.0


def gap_lengths(motion: Motion) -> Floats:
    """Return, for each move, how far the target went unseen.

    Its speed is taken to be its mean over as long again on either side of the gap.
    """
    unseen = np.zeros(len(motion.gap))
    if not motion.gap.any():
        return unseen
    durations, lengths = np.diff(motion.time), np.abs(motion.shared)
    moving, gaps = ~motion.gap & ~motion.stopped, np.flatnonzero(motion.gap)
    if not (in_view := lengths[moving].sum()):
        return lengths * motion.gap
    clock, along = (running_total(each * moving) for each in (durations, lengths))
    window = np.clip(clock[gaps] + np.outer([-1, 1], durations[gaps]), 0, clock[-1])
    [speeds] = np.diff(np.interp(window, clock, along), axis=0) / np.diff(window, axis=0)
    expected = speeds * durations[gaps]
    # A jump that no speed explains is a fault in the positions, and no ground at all.
    unseen[gaps] = np.clip(lengths[gaps], expected, 2 * expected)
    return unseen * min(1.0, _MOST_UNSEEN * in_view / unseen.sum())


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
