"""Spots many targets at once, while their reports arrive.

Each target's latest fixes or symbols are held, and searched again as they grow. A find is reported
once the target has gone on far enough for nothing larger to be taking shape around it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..compiler.loading import ModelsLike, load_models
from ..formats.opening import File
from ..formats.sequences import Id
from ..formats.tracks import AS_SAVED, Track, TrackOptions
from ..formats.tracks.geometry import project_about
from ..formats.tracks.track import Fix
from ..runtime.alphabet import Observations
from ..runtime.errors import InputError, warn
from ..spotting.finds import Find
from ..spotting.search import Chosen
from ..spotting.settings import (
    CONTEXT,
    MIN_SCORE,
    MOST_HELD,
    PATIENCE,
    REFRESH_PLACES,
    REFRESH_SHARE,
)
from ..spotting.spotter import Spotter
from ..tracking.arrays import changes, quantile
from ..tracking.cutting import Stepping, Steps
from ..tracking.following import Followed, follow
from ..tracking.live import Follower, as_track
from ..tracking.repairs import Repairs, warn_of_new_kinds
from ..tracking.ring import Ring
from ..tracking.settings import LAG
from .arrivals import TargetsByLine
from .silences import Silences


@dataclass
class _Held:
    # Fixes, or else each symbol's row of likelihoods.
    items: list[Any] = field(default_factory=list)
    # How many have been let go, and how many there must be for the next search.
    before: int = 0
    due: float = REFRESH_PLACES
    counts: Counter[str] = field(default_factory=Counter)
    sensor: str | None = None
    context: list[Fix] = field(default_factory=list)
    # The kinds of repair that have been warned of.
    told: set[str] = field(default_factory=set)


class LiveSpotter(TargetsByLine[Find]):
    """Each report returns the finds that it settles, and `finish` returns a target's last ones."""

    def __init__(
        self,
        models: ModelsLike,
        *,
        background: str | None = None,
        min_score: float = MIN_SCORE,
        parts: Iterable[str] | None = None,
        idle: float | None = None,
    ) -> None:
        super().__init__(load_models(models), Stepping(), idle)
        self._spotter = Spotter(self.models, background, min_score, parts)
        self._held: dict[Id, _Held] = {}
        self._silences = Silences(idle, self._interval)

    def add_steps(self, id: Id, steps: Observations, sensor: str | None = None) -> list[Find]:
        [rows] = self.models.alphabet.observe_together([steps])
        if self._held.setdefault(id, _Held(sensor=sensor)).sensor != sensor:
            raise InputError(
                f"id {id!r} has a second sensor, and live symbols take one for each id"
            )
        return [find for row in rows for find in self._hold(id, row)]

    def follow(self, file: File, options: TrackOptions = AS_SAVED) -> Iterator[Find]:
        """Read a file or a pipe as it is being written. Every target finishes when it ends."""
        yield from super().follow(file, options)
        while self._held:
            yield from self.finish(next(iter(self._held)))

    @cached_property
    def _ring(self) -> Ring:
        return self._spotter.ring

    def _pass_on(self, fix: Fix) -> list[Find]:
        if fix.id not in self._held:
            self._stepping = self._stepping.for_input([as_track([fix])], self._ring)
            self._held[fix.id] = _Held()
        return self._hold(fix.id, fix)

    def _parse(self, follower: Follower, steps: Steps) -> list[Find]:
        raise AssertionError("fixes are held whole, so no follower cuts them into steps")

    def _length(self, id: Id) -> int:
        return self._held[id].before + len(self._held[id].items)

    def _conclude(self, id: Id, reason: str | None) -> list[Find]:
        finds = self._search(id, ends=True) if id in self._held else []
        self._held.pop(id, None)
        return finds + (self.finish(f"{id}#2") if f"{id}#2" in self._held else [])

    def _drop(self, id: Id) -> list[Find]:
        return self.finish(id)

    def _interval(self, id: str) -> float | None:
        times = np.array([fix.time for fix in self._held[id].items[-LAG:]], float)
        return (quantile(np.abs(changes(times))) or None) if len(times) > 2 else None

    def _hold(self, id: Id, item: Any) -> list[Find]:
        (held := self._held[id]).items.append(item)
        return self._search(id, ends=False) if len(held.items) >= held.due else []

    def _search(self, id: Id, ends: bool) -> list[Find]:
        held, spotter = self._held[id], self._spotter
        items, is_full = held.items, len(held.items) >= MOST_HELD
        if not items:
            return []
        if isinstance(items[0], Fix):
            target = follow(_tracks(held.context + items), self._ring.measures)[0]
            end = len(target.motion.time) - 1
            first = int(np.argmax(np.append(target.motion.rows[:-1] >= items[0].row, True)))
            target = target._replace(motion=target.motion.between(first, end))
            if target.doubt and (ends or is_full):
                warn(f"left out some fixes of {id!r}: {target.doubt}")
            rows = target.motion.rows
            chosen = [] if target.doubt else spotter.in_motion(target, self._stepping)
            chosen, used = _settled(chosen, len(rows), ends, is_full)
            finds = [*spotter.track_finds(target, chosen, held.counts)]
            last = rows[used - 1] if used else 0
            if is_full:
                last = max(last, items[len(items) // 4].row)
            strangers = _account(target, held, items[-1].row if ends else last)
            own = [fix for fix in items if fix.row not in strangers]
            held.context = (held.context + [fix for fix in own if fix.row <= last])[-CONTEXT:]
            held.items = [fix for fix in own if fix.row > last]
            for fix in items:
                if fix.row in strangers:
                    finds += self._pass_on(fix._replace(id=f"{id}#2"))
        else:
            chosen = spotter.in_symbols({None: np.array(items)})
            chosen, used = _settled(chosen, len(items), ends, is_full)
            finds = [*spotter.symbol_finds(id, chosen, held.counts, held.before)]
            held.items = items[used:]
        count = len(held.items)
        held.before += len(items) - count
        held.due = min(count + max(REFRESH_PLACES, REFRESH_SHARE * count), MOST_HELD)
        return finds


def _account(target: Followed, held: _Held, last: int) -> set[int]:
    """Warn of the repairs up to a row. Return the rows that belong to a second target."""
    repairs, first = Repairs(), held.items[0].row
    is_shared = "shared_id" in {*held.told, *target.repairs}
    for kind, rows in target.repairs.items():
        if is_shared and kind in ("shared_id", "outliers"):
            # The latest fixes may yet be believed, and a second target needs its own in order.
            settled = max(last, held.items[-LAG:][0].row)
            repairs.add("shared_id", rows[(rows >= first) & (rows <= settled)])
        else:
            repairs.add(kind, rows[(rows >= first) & (rows <= last)])
    warn_of_new_kinds(target.id, repairs, held.told)
    held.told.update(repairs)
    return set(map(int, repairs.get("shared_id", ())))


def _settled(
    chosen: list[Chosen], places: int, ends: bool, is_full: bool
) -> tuple[list[Chosen], int]:
    """Return the finds to report, and how many places to let go."""
    count = 0
    for number, each in enumerate(chosen, 1):
        wait = PATIENCE * (each.last + 1 - each.first) / (each.stop - each.start)
        # A short line may be one leg of a shape that is far from finished.
        is_sure = not each.sought.is_filler or each.readings.chords is None
        waited = places - each.last > max(wait, REFRESH_PLACES)
        if ends or (is_sure and waited) or (is_full and each.first < places // 2):
            count = number
    used = chosen[count - 1].last + 1 if count else 0
    return chosen[:count], max(used, places // 2 * is_full)


def _tracks(fixes: Sequence[Fix]) -> list[Track]:
    """Return a track for each sensor. On the globe, they are in metres about the middle fix."""
    centre, tracks = fixes[len(fixes) // 2].place, []
    for sensor in dict.fromkeys(fix.sensor for fix in fixes):
        own = sorted((fix for fix in fixes if fix.sensor == sensor), key=lambda fix: fix.time or 0)
        track = as_track(own)
        xy, velocity = track.xy, np.array([(f.velocity.real, f.velocity.imag) for f in own])
        known = velocity if np.isfinite(velocity).any() else None
        if track.lonlat is not None:
            about = (np.full(len(own), each) for each in (centre.real, centre.imag))
            xy, known = project_about(track.lonlat, known, *about)
        rows = np.array([fix.row for fix in own])
        tracks.append(replace(track, id=own[0].id, sensor=sensor, xy=xy, velocity=known, rows=rows))
    return tracks
