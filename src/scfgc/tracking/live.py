"""The estimator on fixes as they arrive: the same stages, on a window of the latest.

A move is *settled* once enough fixes have come after it. Only settled moves are cut into steps.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from ..formats.tracks.geometry import project_about
from ..formats.tracks.track import Fix
from .arrays import as_points, changes, quantile
from .cutting import Cutter, Stepping, Steps
from .fixes import Fixes, grid_of
from .following import UNTRUSTED
from .motion import Motion, combine
from .repairs import Repairs, Tally
from .ring import Ring
from .settings import FEWEST_FIXES, LAG, REFRESH, SECOND_TARGET, TRUSTED, WINDOW
from .sighting import Sighting, sight, worth_as_a_target


class _Window:
    """One sensor's latest fixes."""

    def __init__(self, fixes: Iterable[Fix] = ()) -> None:
        self.fixes = list(fixes)
        self.fresh = self._since_fit = len(self.fixes)
        self._sighting: Sighting | None = None
        self._doubted = set[int]()

    def add(self, fix: Fix) -> None:
        self.fixes.append(fix)
        self.fresh += 1

    def sighting(self) -> Sighting:
        if self._sighting and not self.fresh:
            return self._sighting
        self._since_fit, self.fresh = self._since_fit + self.fresh, 0
        # The model is fitted again before any fix that it has not met is settled.
        last = self._sighting if self._since_fit < LAG else None
        self._since_fit *= last is not None
        self._sighting, rest = sight(self._as_arrays(last), last and last.fit)
        self._doubted = set(rest.rows.tolist())
        return self._sighting

    def release(self, settled: int) -> list[Fix]:
        """Forget the oldest fixes. Also take out and return those up to a row that are not believed."""
        refused: list[Fix] = []
        if self._doubted:
            oldest = self.fixes[-WINDOW:][0].row
            gone = {row for row in self._doubted if row <= settled or row < oldest}
            refused = [fix for fix in self.fixes if fix.row in gone]
            self.fixes = [fix for fix in self.fixes if fix.row not in gone]
        del self.fixes[:-WINDOW]
        return refused

    def _as_arrays(self, last: Sighting | None) -> Fixes:
        _, _, times, places, velocities, rows, on_globe = zip(*self.fixes, strict=True)
        timed = times[0] is not None
        time = np.array(times, float) if timed else np.arange(len(rows), dtype=float)
        given, velocity = (np.array(each, complex) for each in (places, velocities))
        pairs = given.view(float).reshape(-1, 2)
        place, lonlat = given, pairs if on_globe[0] else None
        if lonlat is not None:
            centre = np.full(len(rows), next(filter(None, reversed(places)), 0j))
            xy, turned = project_about(
                lonlat, velocity.view(float).reshape(-1, 2), centre.real, centre.imag
            )
            place, velocity = as_points(xy), velocity if turned is None else as_points(turned)
        grid = last.fixes.grid if last else grid_of(pairs, lonlat)
        return Fixes(time, place, velocity, np.array(rows), timed, on_globe[0], grid)


class Follower:
    """One target. It holds at most a window of fixes for each sensor."""

    def __init__(self, id: str, ring: Ring, stepping: Stepping) -> None:
        self.id, self._cutter = id, Cutter(ring, stepping)
        self.sensors: dict[str | None, _Window] = {}
        self.repairs = Counter[str]()
        # How many steps the caller has taken from each sensor.
        self.reported = Counter[str | None]()
        # The fixes that are found to be a second target's, for the caller to take.
        self.strangers: list[Fix] = []
        self._refused, self._is_shared = _Window(), False
        self._count, self._settled = 0, -1

    @property
    def doubt(self) -> str | None:
        return UNTRUSTED if self.repairs["outliers"] > (1 - TRUSTED) * self._count else None

    @property
    def interval(self) -> float | None:
        """The usual time between its fixes, once there are enough to tell."""
        times = np.array([fix.time for fix in next(iter(self.sensors.values())).fixes[-LAG:]])
        return (quantile(np.abs(changes(times))) or None) if len(times) > 2 else None

    def add(self, fix: Fix) -> Steps | None:
        """Return the steps that this fix settles."""
        if fix.sensor not in self.sensors:
            self.sensors[fix.sensor] = _Window()
        self.sensors[fix.sensor].add(fix)
        self._count += 1
        is_due = self._count >= 2 * FEWEST_FIXES and not self._count % REFRESH
        return self._settle(ends=False) if is_due else None

    def finish(self) -> Steps | None:
        return self._settle(ends=True)

    def _settle(self, ends: bool) -> Steps | None:
        sightings = [window.sighting() for window in self.sensors.values()]
        motion = combine(sightings)
        first, last = self._frontier(motion), len(motion.time) - 1
        last -= 0 if ends else max(map(_lag, sightings))
        earlier, steps = self._settled, None
        if last > first or ends:
            steps = self._cutter.cut(motion.between(first, max(first, last)), ends)
            self._settled = int(motion.rows[last])
        self._account(sightings, earlier, np.iinfo(int).max if ends else self._settled)
        return steps

    def _frontier(self, motion: Motion) -> int:
        """Return the place on the motion's clock up to which it has been cut."""
        for cut in (motion.rows == self._settled, motion.rows < self._settled):
            if len(places := cut.nonzero()[0]):
                return int(places[-1])
        return 0

    def _account(self, sightings: list[Sighting], earlier: int, settled: int) -> None:
        """Count the repairs to the rows that are now settled, and warn of the first of each kind."""
        repairs = Repairs()
        for sighting, window in zip(sightings, self.sensors.values(), strict=True):
            for kind, rows in sighting.repairs.items():
                repairs.add(kind, rows[(rows > earlier) & (rows <= settled)])
            if refused := window.release(settled):
                self._look_for_strangers(refused, sighting)
                kind = "shared_id" if self._is_shared else "outliers"
                repairs.add(kind, np.array([fix.row for fix in refused]))
        if repairs:
            tally = Tally()
            tally.add(
                self.id, {kind: repairs[kind] for kind in repairs.keys() - self.repairs.keys()}
            )
            tally.warn()
            self.repairs.update(repairs.counts)

    def _look_for_strangers(self, refused: list[Fix], first: Sighting) -> None:
        if self._is_shared:
            self.strangers += refused
            return
        oldest, enough = first.fixes.rows.min(), SECOND_TARGET * WINDOW
        self._refused = _Window(fix for fix in self._refused.fixes + refused if fix.row >= oldest)
        waiting = self._refused.fixes
        if len(waiting) >= enough and worth_as_a_target(self._refused.sighting(), first) >= enough:
            self._is_shared, self.strangers = True, waiting
            self.repairs -= Counter(outliers=len(waiting) - len(refused))


def _lag(sighting: Sighting) -> int:
    """Two fixes must follow even a clean one, to show that it is no outlier."""
    model = sighting.fit.model
    if model.at_rest or model.is_rough:
        return LAG
    return min(2 + int(2 * model.reach), LAG)
