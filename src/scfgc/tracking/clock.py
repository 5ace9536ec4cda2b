"""Puts fixes in the order in which they were made, on a clock that always runs forwards.

The times and the file's own order are two witnesses. Where they disagree, the order that makes the
shorter path is believed.
"""

import numpy as np

from ..runtime.tables import Points
from .arrays import changes, median_nearby, quantile, running_total
from .fixes import Fixes
from .repairs import Repairs
from .settings import SIGMAS, SILENCE


def put_in_order(fixes: Fixes, repairs: Repairs) -> Fixes:
    if (changes(fixes.time) > 0).all() and (changes(fixes.rows) > 0).all():
        return fixes
    as_written = fixes.keep(fixes.rows.argsort())
    if np.sign(changes(as_written.time)).sum() < 0:
        as_written = as_written.keep(slice(None, None, -1))
    by_time = as_written.keep(as_written.time.argsort(kind="stable"))
    if (changes(as_written.time) < 0).any():
        lengths = as_written.moves[0]
        usual = quantile(lengths[lengths > 0]) or 1.0
        if _length(as_written.place, usual) + 1 < _length(by_time.place, usual):
            mended = _mend_times(as_written, usual, repairs)
            by_time = mended.keep(mended.time.argsort(kind="stable"))
    return _spread_ties(by_time)


def _length(path: Points, usual: float) -> float:
    """In logs, so that a few wild positions do not decide."""
    return float(np.log1p(np.abs(changes(path)) / usual).sum())


def _mend_times(fixes: Fixes, usual_move: float, repairs: Repairs) -> Fixes:
    """Where the clock leaps and the target does not, the usual interval is put in."""
    lengths, durations = fixes.moves
    interval = quantile(durations[durations > 0]) or 1.0
    back = durations < -SILENCE * interval
    # A wrong date leaps forwards as far as it leaps back.
    leaps = np.flatnonzero(back | (durations > -0.9 * durations[back].max(initial=-np.inf)))
    # A wild position beside the leap must not hide it, so the fixes a little further off count too.
    sides = np.clip(leaps[:, None] + np.arange(-2, 4), 0, len(lengths))
    across = np.abs(fixes.place[sides[:, :3, None]] - fixes.place[sides[:, None, 3:]])
    reach = SIGMAS * np.maximum(median_nearby(lengths, leaps), usual_move)
    leaps = leaps[across.min(axis=(1, 2), initial=np.inf) <= reach]
    repairs.add("clock", fixes.rows[leaps + 1])
    durations[leaps] = interval
    time = running_total(durations)
    return fixes._replace(time=time + quantile(fixes.time - time))


def _spread_ties(fixes: Fixes) -> Fixes:
    """Drop rows given twice, and spread other fixes that share a time over the clock's tick."""
    lengths, durations = fixes.moves
    if durations.all():
        return fixes
    fixes = fixes.keep(np.append(True, (durations > 0) | (lengths > 0)))
    ticks, firsts, counts = np.unique(fixes.time, return_index=True, return_counts=True)
    intervals = changes(ticks)
    room = np.minimum(np.append(intervals, np.inf), quantile(intervals) or 1.0)
    rank = np.arange(len(fixes.time)) - np.repeat(firsts, counts)
    time = fixes.time + rank * np.repeat(room / counts, counts)
    return fixes._replace(time=time).keep(np.append(True, changes(time) > 0))
