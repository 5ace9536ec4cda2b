"""Small operations on the arrays of one track."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..runtime.tables import Flags, Floats, Points

Indices = NDArray[np.intp]


def as_points(pairs: Floats) -> Points:
    return np.ascontiguousarray(pairs, np.float64).view(np.complex128)[:, 0]


def changes(values: NDArray[Any]) -> NDArray[Any]:
    """`np.diff`, at a fifth of its cost on short arrays."""
    return values[1:] - values[:-1]


def running_total(values: NDArray[Any]) -> NDArray[Any]:
    """Return the total before each value and after the last: from moves, the path."""
    totals = np.zeros((len(values) + 1, *values.shape[1:]), np.result_type(values, np.intp))
    np.add.accumulate(values, out=totals[1:])
    return totals


def quantile(values: NDArray[Any], share: float = 0.5) -> float:
    """Return a quantile, or 0 of nothing. On short arrays this is ten times as fast as NumPy's."""
    if not len(values):
        return 0.0
    place = int(share * (len(values) - 1))
    return float(np.partition(values, place)[place])


def weighted_median(values: Floats, weights: Floats) -> float:
    order = values.argsort()
    totals = weights[order].cumsum()
    return float(values[order[totals.searchsorted(totals[-1] / 2)]])


def median_nearby(values: Floats, places: Indices) -> Floats:
    """Return the median of the three values on either side of each place."""
    nearby = np.abs(places[:, None] + [-3, -2, -1, 1, 2, 3])
    last = len(values) - 1
    return np.sort(values[np.clip(last - np.abs(last - nearby), 0, last)])[:, 2:4].mean(axis=1)


def runs(flags: Flags) -> tuple[Indices, Indices]:
    """Return where each run of true flags starts, and where it stops."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]


def spread(points: Points) -> float:
    """`np.std`, at a third of its cost."""
    offsets = points - points.sum() / len(points)
    return math.sqrt(np.vdot(offsets, offsets).real / len(points))


def extent(path: Points) -> float:
    """Return about the diameter, in a way that turning the path does not change."""
    return float(np.abs(path - path[np.abs(path - path[0]).argmax()]).max())
