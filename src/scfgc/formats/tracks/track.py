"""What the readers return."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from ...runtime.tables import Floats

# In seconds since 1970. A smaller time counts from its file's own start.
EARLIEST_DATE = 1e8


@dataclass(frozen=True)
class Clock:
    """How the input writes times: as numbers, dates with or without a zone, or times of day."""

    kind: Literal["number", "utc", "local", "day"] = "number"
    ticks_per_second: float = 1
    counts_frames: bool = False
    # False for frames, until their rate is given.
    has_seconds: bool = True
    # What the first of the dates was read by.
    pattern: str | None = field(default=None, compare=False)

    def spell(self, seconds: float) -> str | int | float:
        """A time in the input's kind: a number in its unit, or ISO 8601 text."""
        if self.kind == "number":
            ticks = float(seconds) * self.ticks_per_second
            if self.ticks_per_second != 1:  # undo the rounding error of the division into seconds
                ticks = round(ticks, 3 if self.ticks_per_second <= 1000 else 0)
            return int(ticks) if ticks.is_integer() else ticks
        moment = datetime(1970, 1, 1) + timedelta(seconds=seconds)
        if self.kind == "day":
            return moment.time().isoformat()
        return moment.isoformat() + ("Z" if self.kind == "utc" else "")


class Fix(NamedTuple):
    """`place` is x + iy or, if `on_globe`, longitude + i latitude."""

    id: str
    sensor: str | None
    time: float | None
    place: complex
    # NaN if it is unknown.
    velocity: complex
    row: int
    on_globe: bool
    altitude: float = math.nan
    columns: Mapping[str, float | str | None] = {}
    # A track of the same input, for its clock and its units.
    like: Track | None = None


@dataclass(frozen=True, eq=False)
class Track:
    """One target as one sensor saw it, in order of time."""

    id: str
    sensor: str | None
    label: str | None
    xy: Floats
    """n x 2, east and north. Metres if the input had latitudes and longitudes."""
    time: Floats | None
    """Seconds (since 1970 for dates) or frame numbers."""
    velocity: Floats | None
    """n x 2 on the axes of `xy`, in the input's own unit of speed. NaN where it is unknown."""
    lonlat: Floats | None
    rows: NDArray[np.int64]
    """Each point's data row, from 1. Headers and blank rows do not count."""
    clock: Clock = Clock()
    altitude: Floats | None = None
    """Metres or, if `altitude_scale` is None, the input's own unit. NaN where it is unknown."""
    altitude_scale: float | None = None
    """The metres in the input's unit of altitude, if that is known."""
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """The other columns that were asked for, as numbers or as text."""
    y_down: bool = False
    """Whether the input's y is the negative of the track's."""
    parts: list[str | None] | None = None
    """Each point's true part, if a column was named for that."""
    skipped: int = 0
    """How many of its rows had no position or no time."""

    def __len__(self) -> int:
        return len(self.xy)

    def places_of(self, rows: NDArray[np.int64]) -> NDArray[np.intp]:
        """Where these rows of the input are in the track, leaving out those that are not."""
        order = self._by_row
        places = order[self.rows.searchsorted(rows, sorter=order).clip(max=len(order) - 1)]
        return places[self.rows[places] == rows]

    @cached_property
    def _by_row(self) -> NDArray[np.intp]:
        return self.rows.argsort()

    def time_at(self, index: int) -> str | int | float:
        """A point's time in the input's kind, or its row number if there are no times."""
        if self.time is None:
            return int(self.rows[index])
        return self.clock.spell(self.time[index])
