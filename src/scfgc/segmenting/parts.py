"""A row of the table of parts, and how an occurrence gets its times and sizes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..formats.results import Record
from ..formats.sequences import Id
from ..formats.tracks.track import Clock, Track
from ..runtime.tables import Floats
from .outlines import Occurrence

Time = str | int | float
SIZES = ("length", "turned", "climbed")


@dataclass(frozen=True, kw_only=True)
class Part:
    """One occurrence of a name. A target with no parse has one row, with only a `reason`.

    `start` and `stop` are the input's times, or else row numbers. For symbols they are steps from 1,
    and both are included.
    """

    KEYS: ClassVar[tuple[str, ...]] = (
        *("id", "part", "index", "parent", "start", "stop", "duration"),
        *(*SIZES, "probability"),
    )

    id: Id
    part: str | None = None
    index: int | None = None
    parent: str | None = None
    start: Time | None = None
    stop: Time | None = None
    duration: float | None = None
    length: float | None = None
    turned: float | None = None
    climbed: float | None = None
    probability: float | None = None
    reason: str | None = None

    @property
    def fields(self) -> Record:
        """The keys that the command prints."""
        found = {key: getattr(self, key) for key in self.KEYS}
        return found | {"reason": self.reason} if self.reason else found

    def records(self, _: int) -> list[Record]:
        return [self.fields]


def running_totals(table: Floats) -> Floats:
    """Return, for each step and after the last, the sum of each column over the steps before."""
    totals = np.zeros((len(table) + 1, *table.shape[1:]))
    np.cumsum(table, axis=0, out=totals[1:])
    return totals


def summable(sizes: Floats) -> Floats:
    """Return, by step, each of the `SIZES` with 0 for unknown, and then whether each is known."""
    known = ~np.isnan(sizes)
    return np.concatenate([np.where(known, sizes, 0), known]).T


def size_fields(sums: Floats) -> Record:
    """Name some steps' sum of `summable`. A size is None if none of the steps has it."""
    values = sums.tolist()
    return {key: values[at] if values[at + len(SIZES)] else None for at, key in enumerate(SIZES)}


def nearest_places(clock: Floats, times: Floats) -> NDArray[np.intp]:
    """A bound between steps takes the time of the nearest fix."""
    return np.searchsorted((clock[1:] + clock[:-1]) / 2, times)


def clock_of(track: Track) -> Clock | None:
    return None if track.time is None else track.clock


def duration_of(clock: Clock | None, start: float, stop: float) -> float | None:
    """Return the seconds between two times on a clock, if there is one and it counts seconds."""
    return round(float(stop - start), 6) if clock and clock.has_seconds else None


def in_steps(start: int, stop: int) -> Record:
    return {"start": start + 1, "stop": stop}


def stopped_fitting(when: str, ends_early: bool) -> str:
    if ends_early:
        return f"it ends at {when}, before the grammar can, so it fits only as unfinished"
    return f"it stopped fitting at {when}"


def as_parts(
    id: Id,
    occurrences: Iterable[Occurrence],
    total_at: Callable[[str, int], Any],
    extent: Callable[[int, int], Record] = in_steps,
    counts: Counter[str] | None = None,
) -> Iterator[Part]:
    """`total_at` sums a name's posterior up to a step, and `counts` has the parts so far."""
    counts = Counter() if counts is None else counts
    for each in occurrences:
        name, start, stop = each.name, each.start, each.stop
        counts[name] += 1
        mean = float(total_at(name, stop) - total_at(name, start)) / (stop - start)
        yield Part(
            id=id,
            part=name,
            index=counts[name],
            parent=each.parent,
            probability=min(mean, 1.0),
            **extent(start, stop),
        )
