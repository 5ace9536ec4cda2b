"""Decides which fixes to believe: the best chain that one moving target could have made.

A chain gains for each of its fixes, and pays for each link that is longer than the target's speed
and the sensor's noise explain. The best one is found by dynamic programming.
"""

import math
from typing import NamedTuple

import numpy as np

from ..runtime.kernels.jit import Runner, inline, kernel
from ..runtime.tables import Flags, Floats, Points
from .arrays import Indices, changes, quantile
from .fixes import Fixes
from .settings import (
    FEWEST_FIXES,
    IMPOSSIBLE_SPEED,
    JUMP_COST,
    ORDINARY_SPEED,
    REPEAT_WORTH,
    SECOND_TARGET,
    SIGMAS,
    SPEED_SLACK,
)

# A fix may follow any of this many before it, or the end of one of as many older chains.
_LOOKBACK = 8
# The median size of the second difference of noise that is 1 on each axis.
_MEDIAN_BEND = math.sqrt(12 * math.log(2))
# What is kept for each fix, about the best chain that ends there.
_WORTH, _COST, _SPEED, _SINCE, _CONTINUED = range(5)


class Pace(NamedTuple):
    """What is usual for a track, found in a way that its wrong fixes do not sway."""

    interval: float
    move: float
    speed: float
    noise: float

    @staticmethod
    def of(fixes: Fixes) -> "Pace":
        interval = quantile(changes(fixes.time)) or 1.0
        fresh = np.append(True, changes(fixes.place) != 0)
        time, place = fixes.time[fresh], fixes.place[fresh]
        # The nearest of the next few is the same target's, whatever lies between.
        nearest, speeds = np.full((2, len(place) - 1), np.inf)
        for lag in range(1, min(_LOOKBACK // 2 + 1, len(place))):
            lengths, count = np.abs(place[lag:] - place[:-lag]), len(place) - lag
            lengths[lengths == 0] = np.inf
            np.minimum(nearest[:count], lengths, out=nearest[:count])
            np.minimum(speeds[:count], lengths / (time[lag:] - time[:-lag]), out=speeds[:count])
        share = 0.75 if len(place) >= FEWEST_FIXES else 0.5
        # Where over a quarter are wild, the tamest quarter sets a bound.
        move, speed = (
            min(quantile(x, share), 2 * SIGMAS * quantile(x, 0.25)) for x in (nearest, speeds)
        )
        move = max(move, fixes.grid)
        noise = min(quantile(np.abs(changes(changes(place)))) / _MEDIAN_BEND, move)
        spread = quantile(
            np.abs(place - complex(quantile(place.real), quantile(place.imag))), share
        )
        if not fixes.timed:
            # Without a clock, a long move may be only a long straight leg.
            speed = max(speed, 2 * spread)
        # A target that mostly stands must still be let cover the ground that it did.
        noise = max(noise, SPEED_SLACK * spread / max(len(place), FEWEST_FIXES**2))
        return Pace(interval, move, speed, max(noise, fixes.grid / 3))


class Chain(NamedTuple):
    # The places of its fixes among those given, and which of its links are jumps.
    members: Indices
    jumps: Flags
    worth: float


def best_chain(fixes: Fixes, pace: Pace) -> Chain:
    count = len(fixes.time)
    notes, previous = np.zeros((count, 5)), np.full(count + _LOOKBACK, -1)
    limits = (ORDINARY_SPEED, IMPOSSIBLE_SPEED) if fixes.in_metres else (0.0, math.inf)
    members = np.empty(count, np.intp)
    first = _LINK(
        lambda: count * 8e-6, (fixes.time, fixes.place, (*pace, *limits), notes, previous, members)
    )
    members = members[first:]
    return Chain(members, notes[members[1:], _COST] >= SIGMAS, notes[members[-1], _WORTH])


@kernel
def link_fixes(
    time: Floats,
    place: Points,
    usual: tuple[float, ...],
    notes: Floats,
    previous: Indices,
    members: Indices,
) -> int:
    """Write the best chain at the end of `members`, and return where it starts.

    The ends of older chains are kept after the end of `previous`.
    """
    count, best = len(time), 0
    for fix in range(count):
        notes[fix, _WORTH], notes[fix, _SINCE] = 1.0, time[fix]
        for rank in range(2 * _LOOKBACK):
            last = fix - 1 - rank if rank < _LOOKBACK else previous[count + rank - _LOOKBACK]
            if last >= 0 and notes[last, _WORTH] + 1 > notes[fix, _WORTH]:
                _try_link(time, place, usual, notes, previous, last, fix)
        if previous[fix] >= 0 and not notes[fix, _COST]:
            notes[previous[fix], _CONTINUED] = 1.0
        if fix >= _LOOKBACK and not notes[fix - _LOOKBACK, _CONTINUED]:
            _keep_end(notes, previous, fix - _LOOKBACK)
        if notes[fix, _WORTH] > notes[best, _WORTH]:
            best = fix
    while best >= 0:
        count -= 1
        members[count], best = best, previous[best]
    return count


@inline
def _try_link(
    time: Floats,
    place: Points,
    usual: tuple[float, ...],
    notes: Floats,
    previous: Indices,
    last: int,
    fix: int,
) -> None:
    interval, move, speed, noise, ordinary_speed, impossible_speed = usual
    shift, duration = place[fix] - place[last], time[fix] - notes[last, _SINCE]
    length = math.sqrt(shift.real**2 + shift.imag**2)
    reach = SPEED_SLACK * max(speed, notes[last, _SPEED]) * duration + SIGMAS * noise
    cost = 0.0
    if length > reach and not _goes_on(time, place, fix, shift / duration):
        excess = (length - reach) / max(move, reach / (2 * SPEED_SLACK), length * 1e-9)
        most = FEWEST_FIXES if length < ordinary_speed * duration else JUMP_COST * len(time)
        cost = min(excess**2, SIGMAS + JUMP_COST * excess, max(most, SIGMAS))
        if length > impossible_speed * duration + reach * SIGMAS:
            return
    worth = notes[last, _WORTH] + (1.0 if length else REPEAT_WORTH) - cost
    silence = time[fix] - time[last]
    if silence > max(len(time) * interval, (time[-1] - time[0]) / 3) and length > SIGMAS * move:
        # A few fixes somewhere else, beyond a silence that dwarfs the log, are seldom part of it.
        worth -= SECOND_TARGET / 2 * len(time)
    if worth > notes[fix, _WORTH]:
        previous[fix], notes[fix, _WORTH], notes[fix, _COST] = last, worth, cost
        own_speed = max(length - SIGMAS * noise, 0.0) / duration
        notes[fix, _SPEED] = notes[last, _SPEED] if cost or not length else own_speed
        # A receiver that froze has the whole wait to catch up in, once the target has been moving.
        frozen = not length and worth > 2 + REPEAT_WORTH * fix
        notes[fix, _SINCE] = notes[last, _SINCE] if frozen else time[fix]


@inline
def _goes_on(time: Floats, place: Points, fix: int, velocity: complex) -> bool:
    """Tell whether the next two moves bear out a sudden speed."""
    if fix + 2 >= len(time):
        return False
    for later in range(fix + 1, fix + 3):
        onward = (place[later] - place[later - 1]) / (time[later] - time[later - 1])
        along = (onward * velocity.conjugate()).real
        if along < abs(velocity) * max(abs(velocity), abs(onward)) / 2:
            return False
    return True


@inline
def _keep_end(notes: Floats, previous: Indices, end: int) -> None:
    """Put it in the place of the least worthy of the older chains' ends."""
    for slot in range(len(notes), len(previous)):
        if end >= 0 and (previous[slot] < 0 or notes[previous[slot], _WORTH] < notes[end, _WORTH]):
            previous[slot], end = end, previous[slot]


_LINK = Runner(link_fixes, "fixes", {}, compile_seconds=1.5)
