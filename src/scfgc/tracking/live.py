"""The estimator on fixes as they arrive: the same stages, on a window of the latest.

A move is *settled* once enough fixes have come after it. Only settled moves are cut into steps.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..formats.tracks.geometry import project_about
from ..formats.tracks.track import Fix, Track
from ..runtime.errors import LimitError
from ..runtime.tables import Floats, Measure
from .arrays import as_points, changes, quantile
from .cutting import Cutter, Stepping, Steps
from .fixes import ARRAYS, Fixes, grid_of
from .following import UNTRUSTED
from .measuring import OwnUnits
from .motion import Motion, combine
from .repairs import Repairs, warn_of_new_kinds
from .ring import Ring
from .samples import sample
from .settings import FEWEST_FIXES, LAG, REFRESH, SECOND_TARGET, TRUSTED, WINDOW
from .sighting import Sighting, sight, worth_as_a_target


class _Window:
    """One sensor's latest fixes."""

    def __init__(self, measures: Sequence[Measure], fixes: Iterable[Fix] = ()) -> None:
        self._measures, self.fixes = measures, list(fixes)
        self._fresh = len(self.fixes)
        # The fixes that are not fresh, on a plane about `_centre`.
        self._placed: Fixes | None = None
        self._centre, self._until_fit = 0j, 0
        self._sighting: Sighting | None = None
        self._doubted = set[int]()

    def add(self, fix: Fix) -> None:
        self.fixes.append(fix)
        self._fresh += 1

    def sighting(self) -> Sighting:
        if self._sighting and not self._fresh:
            return self._sighting
        self._until_fit -= self._fresh
        if self._sighting and self._placed and self._until_fit > 0:
            fresh, old = self._place(self.fixes[-self._fresh :], self._placed), self._placed
            joined = (
                np.concatenate(each) for each in zip(old[:ARRAYS], fresh[:ARRAYS], strict=True)
            )
            self._placed, fit = Fixes._make((*joined, *old[ARRAYS:])), self._sighting.fit
        else:
            self._centre = next((fix.place for fix in reversed(self.fixes) if fix.place), 0j)
            self._placed, fit = self._place(self.fixes), None
        self._sighting, rest = sight(self._placed, fit)
        if not fit:
            # A model with no noise cannot be surprised, so only a new fit would show it wrong.
            is_sure = self._sighting.fit.model.noise and not len(rest.rows)
            self._until_fit = len(self.fixes) // 2 if is_sure else LAG
        self._fresh, self._doubted = 0, set(rest.rows.tolist())
        return self._sighting

    def release(self, settled: int) -> list[Fix]:
        """Forget the oldest fixes. Also take out and return those up to a row that are not believed."""
        refused: list[Fix] = []
        if self._placed and self._doubted:
            oldest = self.fixes[-WINDOW:][0].row
            gone = {row for row in self._doubted if row <= settled or row < oldest}
            refused = [fix for fix in self.fixes if fix.row in gone]
            self._placed = self._placed.keep([fix.row not in gone for fix in self.fixes])
            self.fixes = [fix for fix in self.fixes if fix.row not in gone]
        if self._placed and len(self.fixes) > WINDOW:
            self.fixes, self._placed = self.fixes[-WINDOW:], self._placed.keep(slice(-WINDOW, None))
        return refused

    def _place(self, fixes: list[Fix], earlier: Fixes | None = None) -> Fixes:
        _, _, times, places, velocities, rows, on_globe, *_ = zip(*fixes, strict=True)
        timed, first = times[0] is not None, earlier.time[-1] + 1 if earlier else 0.0
        time: Floats = (
            np.array(times, float) if timed else np.arange(first, first + len(rows), dtype=float)
        )
        place, velocity = (np.array(each, complex) for each in (places, velocities))
        pairs = place.view(float).reshape(-1, 2)
        if on_globe[0]:
            centre = np.full(len(rows), self._centre.real), np.full(len(rows), self._centre.imag)
            xy, turned = project_about(pairs, velocity.view(float).reshape(-1, 2), *centre)
            place, velocity = as_points(xy), velocity if turned is None else as_points(turned)
        grid = earlier.grid if earlier else grid_of(pairs, pairs if on_globe[0] else None)
        samples = (
            sample(as_track(fixes), self._measures)
            if self._measures
            else np.full((len(rows), 1), np.nan)
        )
        return Fixes(time, place, velocity, np.array(rows), samples, timed, on_globe[0], grid)


class Follower:
    """One target. It holds at most a window of fixes for each sensor."""

    def __init__(self, id: str, ring: Ring, stepping: Stepping) -> None:
        self.id, self._ring, self._stepping = id, ring, stepping
        self.sensors: dict[str | None, _Window] = {}
        self.repairs = Counter[str]()
        # How many steps the caller has taken from each sensor.
        self.reported = Counter[str | None]()
        # The fixes that are found to be a second target's, for the caller to take.
        self.strangers: list[Fix] = []
        self._refused, self._is_shared = _Window(ring.measures), False
        self._refusal: str | None = None
        self._count, self._due, self._settled = 0, 2 * FEWEST_FIXES, -1

    @property
    def doubt(self) -> str | None:
        return (
            UNTRUSTED if self.repairs["outliers"] > (1 - TRUSTED) * self._count else self._refusal
        )

    @property
    def interval(self) -> float | None:
        """The usual time between its fixes, once there are enough to tell."""
        times = np.array([fix.time for fix in next(iter(self.sensors.values())).fixes[-LAG:]])
        return (quantile(np.abs(changes(times))) or None) if len(times) > 2 else None

    def add(self, fix: Fix) -> Steps | None:
        """Return the steps that this fix settles."""
        if not self._count:
            track = as_track([fix])
            stepping = self._stepping.for_input([track], self._ring)
            self._cutter = Cutter(self._ring, stepping, OwnUnits.of(track))
        if fix.sensor not in self.sensors:
            self.sensors[fix.sensor] = _Window(self._ring.measures)
        self.sensors[fix.sensor].add(fix)
        self._count += 1
        return self._settle(ends=False) if self._count >= self._due else None

    def finish(self) -> Steps | None:
        return self._settle(ends=True)

    def _settle(self, ends: bool) -> Steps | None:
        sightings = [window.sighting() for window in self.sensors.values()]
        motion = combine(sightings)
        first, last = self._frontier(motion), len(motion.time) - 1
        last -= 0 if ends else max(map(_lag, sightings))
        earlier, steps, wait = self._settled, None, 0.0
        if last > first or ends:
            try:
                steps = self._cutter.cut(motion.between(first, max(first, last)), ends, motion)
            except LimitError as error:
                self._refusal = str(error).partition(":")[0]
            self._settled = int(motion.rows[last])
            wait = self._cutter.moves_to_go() if steps else 0
        self._due = self._count + math.ceil(min(max(wait, REFRESH), LAG))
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
            warn_of_new_kinds(self.id, repairs, self.repairs)
            self.repairs.update(repairs.counts)

    def _look_for_strangers(self, refused: list[Fix], first: Sighting) -> None:
        if self._is_shared:
            self.strangers += refused
            return
        oldest, enough = first.fixes.rows.min(), SECOND_TARGET * WINDOW
        self._refused = _Window(
            self._ring.measures, (f for f in self._refused.fixes + refused if f.row >= oldest)
        )
        waiting = self._refused.fixes
        if len(waiting) >= enough and worth_as_a_target(self._refused.sighting(), first) >= enough:
            self._is_shared, self.strangers = True, waiting
            self.repairs -= Counter(outliers=len(waiting) - len(refused))


def as_track(fixes: Sequence[Fix]) -> Track:
    """Return what the measures read of these fixes."""
    first, places = fixes[0], np.array([(fix.place.real, fix.place.imag) for fix in fixes])
    like = first.like or Track(
        first.id, None, None, places, None, None, None, np.ones(1, int), altitude_scale=1.0
    )
    cells = {name: [fix.columns[name] for fix in fixes] for name in first.columns}
    return replace(
        like,
        xy=places,
        lonlat=places if first.on_globe else None,
        time=None if first.time is None else np.array([fix.time for fix in fixes]),
        altitude=np.array([fix.altitude for fix in fixes]),
        columns={
            name: np.array(own, object if str in map(type, own) else float)
            for name, own in cells.items()
        },
    )


def _lag(sighting: Sighting) -> int:
    """Two fixes must follow even a clean one, to show that it is no outlier."""
    model = sighting.fit.model
    if model.at_rest or model.is_rough:
        return LAG
    return min(2 + int(2 * model.reach), LAG)
