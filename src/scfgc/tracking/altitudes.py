"""A target's altitude, from sensors that report it now and then and may disagree."""

from collections.abc import Sequence

import numpy as np

from ..runtime.tables import Floats
from .arrays import changes, quantile, running_total
from .fixes import Fixes
from .settings import SILENCE


def altitudes_at(time: Floats, own_time: Floats, heights: Floats) -> Floats:
    """Altitudes may come less often than positions, but a silence in them stays unknown.

    `time` has all of `own_time` in it.
    """
    known = np.isfinite(heights)
    own_time, heights = own_time[known], heights[known]
    if not len(heights):
        return np.full(len(time), np.nan)
    waits, following = changes(own_time), own_time.searchsorted(time)
    silent = np.concatenate([[True], waits > SILENCE * quantile(waits), [True]])[following]
    silent &= own_time.take(following, mode="clip") != time
    return np.where(silent, np.nan, np.interp(time, own_time, heights))


def shared_altitudes(time: Floats, sensors: Sequence[Fixes]) -> Floats:
    """Each sensor's climb is its own, as its moves are. Only the level is the mean of them all."""
    heights = np.array([altitudes_at(time, each.time, each.samples[:, 0]) for each in sensors])
    level = _mean_of_known(heights)
    if (known := np.isfinite(level)).any():
        # Where no one sensor has both ends of a move, there is only the level to go by.
        climbs = _mean_of_known(np.diff(heights[:, known]))
        gained = running_total(np.where(np.isnan(climbs), changes(level[known]), climbs))
        level[known] = gained + (level[known] - gained).mean()
    return level


def _mean_of_known(values: Floats) -> Floats:
    counts = np.isfinite(values).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(counts, counts, np.nan)
