"""What the search reads: one or more ways to cut a target into steps, laid end to end."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..runtime.alphabet import Symbols
from ..runtime.tables import Flags, Floats, Points
from ..segmenting.parts import nearest_places
from ..tracking.arrays import Indices
from ..tracking.measuring import Gauge, OwnUnits, measure_steps
from ..tracking.motion import Motion
from ..tracking.ring import ENOUGH, Ring
from ..tracking.tracklets import Tracklets
from .ladder import Rung
from .settings import OPENING, SLIP


class Readings(NamedTuple):
    """Each array has an entry for each step. A *place* is a fix or a symbol."""

    # Which reading the step belongs to, and whether it begins a stretch, which no find runs into.
    reading: Indices
    opens: Flags
    # The first and last places of a find that begins or ends with it.
    firsts: Indices
    lasts: Indices
    # How far the step is no evidence, from 0 to 1. The background is taken to have foreseen that.
    foreseen: Floats
    # Gives some of the steps as a table of sensors, by steps, by the models' symbols.
    observe: Callable[[Any], Floats]
    # Each step's direction, if it has one.
    chords: Points | None = None
    # Whether a find's last fix is also its last step's end, as in a track.
    ends_on_place: bool = False


def of_symbols(sensors: Mapping[Hashable, Any], alphabet: Symbols) -> Readings:
    observed = alphabet.observe_together(sensors.values())
    places = np.arange(observed.shape[1])
    unknown = (observed == observed[:1, :, :1]).all(axis=(0, 2)) & (observed.shape[2] > 1)
    return Readings(
        np.zeros_like(places),
        places == 0,
        places,
        places,
        np.where(unknown, 1.0, 0.0),
        lambda at: observed[:, at],
    )


def of_tracklets(tracklets: Tracklets, alphabet: Symbols) -> Readings:
    """A find ends one place before its last step does, so that the next may begin there."""
    observed = tracklets.ring.spread(tracklets.likelihoods, tracklets.known, alphabet)
    bounds = nearest_places(tracklets.motion.time, tracklets.times)
    return Readings(
        np.zeros(len(tracklets), np.intp),
        np.arange(len(tracklets)) == 0,
        bounds[:-1],
        np.maximum(bounds[1:] - 1, bounds[:-1]),
        tracklets.unseen.astype(float),
        lambda at: observed[:, at],
        ends_on_place=True,
    )


def of_rungs(
    rungs: Iterable[Rung], motion: Motion, units: OwnUnits, ring: Ring, alphabet: Symbols
) -> Readings | None:
    if not (rungs := list(rungs)):
        return None
    steps = Rung._make(map(np.concatenate, zip(*rungs, strict=True)))
    seen, still = steps.unseen <= 1 - ENOUGH, np.clip(steps.still, 0, 1)
    # A step that doubles back is less sure of its heading, and one that gets nowhere is no evidence.
    straightness = np.minimum(np.abs(steps.chords), 1)
    pulls = steps.chords * straightness**2 / ring.blur**2
    bands = []
    if ring.measures:
        clock = np.arange(len(motion.time))
        times = (np.interp(each, clock, motion.time) for each in (steps.starts, steps.stops))
        bands = measure_steps(Gauge(motion, *times), motion.samples, ring.measures, units)[1]

    def observe(at: Any) -> Floats:
        table = ring.likelihoods(pulls[at], still[at])
        table = (1 - SLIP) * table + SLIP * table.mean(axis=1, keepdims=True)
        table = np.hstack([table, *(each[at] for each in bands)])
        return ring.spread(table, seen[at], alphabet)[None]

    foreseen = np.maximum(steps.invented, 1 - straightness) * (1 - still)
    return Readings(
        np.repeat(np.arange(len(rungs)), [len(each.opens) for each in rungs]),
        steps.opens,
        np.rint(steps.starts).astype(np.intp),
        np.rint(steps.stops).astype(np.intp),
        np.where(seen, np.maximum(foreseen, OPENING * steps.opens), 1),
        observe,
        steps.chords,
    )
