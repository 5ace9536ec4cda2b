"""A find as a row of the table of parts: its times, its sizes and its counts."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..formats.results import Record
from ..formats.tracks import Track
from ..runtime.tables import Points
from ..segmenting.parts import Part, Time, clock_of, duration_of, size_fields, summable
from ..tracking.arrays import Indices, runs
from ..tracking.following import Followed
from ..tracking.measuring import Gauge
from .search import Chosen

# A leg is at least this many steps, each within this many radians of the one before.
_LEG_STEPS, _LEG_BEND = 4, 0.2
# Two such runs in a row that differ by less than this many radians are one leg.
_SAME_LEG = 0.5


@dataclass(frozen=True, kw_only=True)
class Find(Part):
    """A part that is named by its model. It has no parent and no probability.

    `score` is the log of how much likelier the stretch is under the model than as background.
    """

    KEYS = tuple(
        dict.fromkeys(("id", "model", "start", "stop", "score", *Part.KEYS, "laps", "legs"))
    )

    model: str
    start: Time
    stop: Time
    score: float
    laps: int | None = None
    legs: int | None = None
    # Its own parts, if they were asked for.
    parts: tuple[Part, ...] = field(default=(), repr=False)
    # Which of the target's fixes it covers, for each of its sensors.
    fixes: tuple[tuple[Track, Indices], ...] = field(default=(), repr=False, compare=False)

    def records(self, _: int) -> list[Record]:
        """Its own parts follow it, with its model, and with no score or counts."""
        blank = dict.fromkeys(self.KEYS) | {"model": self.model}
        return [self.fields, *(blank | each.fields for each in self.parts)]


# Gives the times and sizes of each span, from its first place to its last.
Extents = Callable[[list[tuple[int, int]]], list[Record]]


def symbol_extents(before: int) -> Extents:
    """`before` is how many of the target's symbols are no longer held."""
    return lambda spans: [{"start": before + a + 1, "stop": before + b + 1} for a, b in spans]


def track_extents(target: Followed) -> Extents:
    time, clock = target.motion.time, clock_of(target.tracks[0])

    def extents(spans: list[tuple[int, int]]) -> list[Record]:
        sizes = summable(Gauge(target.motion, *time[np.array(spans).T]).sizes())
        return [
            {"start": target.time_at(first), "stop": target.time_at(last)}
            | {"duration": duration_of(clock, time[first], time[last])}
            | {key: size and _steady(size) for key, size in size_fields(own).items()}
            for (first, last), own in zip(spans, sizes, strict=True)
        ]

    return extents


def _steady(size: float) -> float:
    """The last digits depend on where the arrays lay in memory, and so differ between workers."""
    return float(f"{round(size, 9):.9g}")


def counts_of(chosen: Chosen) -> Record:
    """A model with a `cycle` has laps, if it turns mostly one way. Any other has legs."""
    if chosen.readings.chords is None or chosen.sought.names_still:
        return {}
    chords = chosen.readings.chords[chosen.start : chosen.stop]
    chords = chords[chords != 0]
    turns = np.angle(chords[1:] * chords[:-1].conj())
    if not chosen.sought.has_laps:
        return {"legs": _legs(chords, np.abs(turns) < _LEG_BEND) or None}
    net = abs(turns.sum())
    return {"laps": max(round(net / (2 * np.pi)), 1)} if 2 * net > np.abs(turns).sum() else {}


def _legs(chords: Points, goes_on: np.ndarray) -> int:
    spans = zip(*runs(goes_on), strict=True)
    sides = np.array(
        [chords[a : b + 1].sum() for a, b in spans if b + 1 - a >= _LEG_STEPS], complex
    )
    bends = np.abs(np.angle(sides[1:] * sides[:-1].conj()))
    return int((bends > _SAME_LEG).sum()) + bool(len(sides))
