"""Points of the plane as SVG path data."""

from collections.abc import Hashable, Sequence
from itertools import groupby
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ...runtime.tables import Points

Kind = TypeVar("Kind", bound=Hashable)

# Pictures are squares of this side, in whole units, which keeps their text short.
SIDE = 500
_MARGIN = 35


class Sketch(NamedTuple, Generic[Kind]):
    """Path data for each kind of step, and for the point where the first one starts."""

    strokes: dict[Kind, str]
    start: str


def fitted(*paths: Points) -> list[Points]:
    """Centre each path in the square with north up, all at one scale."""
    extent = max(max(np.ptp(each.real), np.ptp(each.imag)) for each in paths)
    scale = (SIDE - 2 * _MARGIN) / extent if extent > 1e-9 else 0
    middles = (complex(p.real.min() + p.real.max(), p.imag.min() + p.imag.max()) / 2 for p in paths)
    return [
        (path - middle).conj() * scale + SIDE / 2 * (1 + 1j)
        for path, middle in zip(paths, middles, strict=True)
    ]


def sketch(corners: Points, kinds: Sequence[Kind]) -> Sketch[Kind]:
    strokes: dict[Kind, str] = {}
    first = 0
    for kind, run in groupby(kinds):
        last = first + len(list(run))
        strokes[kind] = strokes.get(kind, "") + polyline(corners[first : last + 1])
        first = last
    return Sketch(strokes, polyline(corners[:1]))


def polyline(points: Points) -> str:
    """The closing `h0` makes a lone point a dot."""
    pairs = (f"{point.real:.0f},{point.imag:.0f}" for point in points.tolist())
    return "M" + " ".join(pair for pair, _ in groupby(pairs)) + "h0"
