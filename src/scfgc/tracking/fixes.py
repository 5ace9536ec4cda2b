"""One sensor's fixes, with the faults of real logs taken out: outliers, stale fixes and silences.

Nothing here knows a unit. Every threshold is a ratio to the track's own usual speed or interval.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..formats.tracks import Track
from ..runtime.tables import Flags, Floats, Points

# This many times the usual speed is a jump.
JUMP = 6
# This many times the usual interval is a silence.
SILENCE = 5
_LONGEST_EXCURSION = 5


@dataclass(frozen=True)
class Fixes:
    """Times rise strictly."""

    time: Floats
    place: Points
    velocity: Points | None
    outliers: int = 0

    def keep(self, chosen: Flags) -> "Fixes":
        velocity = None if self.velocity is None else self.velocity[chosen]
        return Fixes(self.time[chosen], self.place[chosen], velocity, self.outliers)

    @property
    def moves(self) -> tuple[Floats, Floats]:
        """The length and the duration of each move from one fix to the next."""
        return np.abs(self.place[1:] - self.place[:-1]), self.time[1:] - self.time[:-1]


def as_points(pairs: Floats) -> Points:
    return pairs[:, 0] + 1j * pairs[:, 1]


def running_total(values: NDArray[Any]) -> NDArray[Any]:
    """Return the total before each value and after the last: from moves, the path."""
    return np.concatenate([[0], np.cumsum(values)])


def quantile(values: NDArray[Any], share: float = 0.5) -> float:
    """Return a quantile, or 0 of nothing. On short arrays this is ten times as fast as NumPy's."""
    if not len(values):
        return 0.0
    place = int(share * (len(values) - 1))
    return float(np.partition(values, place)[place])


def clean(track: Track) -> Fixes:
    time = np.arange(len(track), dtype=np.float64) if track.time is None else track.time
    velocity = None if track.velocity is None else as_points(track.velocity)
    fixes = _spread_ties(Fixes(time, as_points(track.xy), velocity))
    return _drop_outliers(_mend_stale(fixes)) if len(fixes.time) > 3 else fixes


def _spread_ties(fixes: Fixes) -> Fixes:
    """Drop rows given twice, and spread other fixes that share a time over the clock's tick."""
    lengths, durations = fixes.moves
    if durations.all():
        return fixes
    fixes = fixes.keep(np.append(True, (durations > 0) | (lengths > 0)))
    ticks, firsts, counts = np.unique(fixes.time, return_index=True, return_counts=True)
    intervals = np.diff(ticks)
    room = np.minimum(np.append(intervals, np.inf), quantile(intervals) or 1.0)
    rank = np.arange(len(fixes.time)) - np.repeat(firsts, counts)
    time = fixes.time + rank * np.repeat(room / counts, counts)
    return Fixes(time, fixes.place, fixes.velocity).keep(np.append(True, np.diff(time) > 0))


def runs(flags: Flags) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return where each run of true flags starts, and where it stops."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]


def _mend_stale(fixes: Fixes) -> Fixes:
    """A repeated position is stale, and no stop, if the next move makes up the lost ground."""
    lengths, durations = fixes.moves
    if lengths.all():
        return fixes
    firsts, stops = runs(lengths == 0)
    firsts, stops = firsts[stops < len(lengths)], stops[stops < len(lengths)]
    ordinary = np.flatnonzero((lengths > 0) & np.append(True, lengths[:-1] > 0))
    if len(ordinary) < len(stops) / 2:
        # Nearly every fix is repeated: the log is faster than the sensor, if it is so evenly.
        waits = stops - firsts
        stale = (waits <= 2 * quantile(waits)) & (len(stops) > 5)
        straight = stale
    else:
        nearby = np.clip(
            np.searchsorted(ordinary, firsts)[:, None] + np.arange(-3, 3), 0, len(ordinary) - 1
        )
        speeds = np.median((lengths / durations)[ordinary[nearby]], axis=1)
        frozen = fixes.time[stops + 1] - fixes.time[firsts]
        stale = lengths[stops] > speeds * np.sqrt(frozen * durations[stops])
        straight = lengths[stops] > 0.9 * speeds * frozen
    if fixes.velocity is not None:
        stale &= (fixes.velocity[firsts] != 0) & (fixes.velocity[firsts + 1] != 0)

    def repeats(chosen: Flags) -> Flags:
        changes = np.zeros(len(fixes.time), dtype=np.intp)
        changes[firsts[chosen] + 1] += 1
        changes[stops[chosen] + 1] -= 1
        return np.cumsum(changes) > 0

    # A full catch-up leaves no time for a detour. Anything less went unseen.
    fresh = fixes.keep(~repeats(stale))
    mended = Fixes(fixes.time, np.interp(fixes.time, fresh.time, fresh.place), fixes.velocity)
    return mended.keep(~repeats(stale & ~straight))


def _drop_outliers(fixes: Fixes) -> Fixes:
    """An outlier is a few fixes between a jump out and a jump back, or one at either end."""
    lengths, durations = fixes.moves
    speeds = lengths / durations
    typical = quantile(speeds[speeds > 0])
    usual = min(max(typical, quantile(speeds, 0.75)), JUMP * typical)
    jumps = np.flatnonzero((speeds > JUMP * usual) & (lengths > JUMP * quantile(lengths))).tolist()
    if not jumps:
        return fixes
    good, beside = np.ones(len(fixes.time), dtype=bool), np.concatenate([[0], lengths, [0]])
    for out, back in pairwise(jumps):
        size = min(lengths[out], lengths[back])
        isolated = max(beside[out], beside[back + 2]) < size / 3
        returns = abs(fixes.place[back + 1] - fixes.place[out]) < size / 2
        if back - out <= _LONGEST_EXCURSION and isolated and returns:
            good[out + 1 : back + 1] = False
    for end, inner in ((0, 1), (-1, -2)):
        if end % len(lengths) in jumps and good[inner] and lengths[end] > lengths.sum() / 3:
            good[end] = False
    kept = fixes.keep(good)
    return Fixes(kept.time, kept.place, kept.velocity, len(good) - len(kept.time))


def find_silences(fixes: Fixes) -> Flags:
    """Flag the moves that the sensor did not see: long intervals, and jumps that never return."""
    lengths, durations = fixes.moves
    long = durations > max(SILENCE * quantile(durations), 4 * quantile(durations, 0.75))
    # Loggers sleep while parked, so a silence that ends where it began is a stop.
    silent = long & (lengths > 2 * quantile(lengths))
    speeds = lengths / durations
    around = np.maximum(np.append(speeds[1:], 0), np.append(0, speeds[:-1]))
    usual = quantile(speeds, 0.75)
    return silent | (
        (speeds > JUMP * np.maximum(around, usual))
        & (lengths > 3 * JUMP * quantile(lengths))
        & (usual > 0)
    )
