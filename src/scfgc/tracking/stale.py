"""Tells a frozen receiver from a target that has stopped."""

import numpy as np

from ..runtime.tables import Flags
from .arrays import changes, median_nearby
from .fixes import Fixes


def find_stale(fixes: Fixes) -> tuple[Flags, Flags]:
    """Flag the repeated positions that are stale, and those of them that hide a detour.

    They are stale, and no stop, if the next move makes up the lost ground. A move that makes up
    all of it left no time for a detour.
    """
    repeated = np.append(False, changes(fixes.place) == 0)
    if not repeated.any() or len(fresh := np.flatnonzero(~repeated)) < 3:
        return (nothing := np.zeros(len(repeated), bool)), nothing
    lengths, waits = fixes.keep(fresh).moves
    frozen = np.flatnonzero(changes(fresh) > 1)
    speeds = median_nearby(lengths / waits, frozen)
    last_interval = changes(fixes.time)[fresh[frozen + 1] - 1]
    stale, bent = np.zeros((2, len(fresh)), bool)
    stale[frozen] = lengths[frozen] > speeds * np.sqrt(waits[frozen] * last_interval)
    bent[frozen] = lengths[frozen] < 0.9 * speeds * waits[frozen]
    owners = np.cumsum(~repeated) - 1
    repeated &= stale[owners]
    return repeated, repeated & bent[owners]
