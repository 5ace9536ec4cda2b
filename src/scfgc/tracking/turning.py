"""How much a path turns, once its wobble is simplified away."""

from typing import NamedTuple

import numpy as np

from ..runtime.kernels.jit import Runner, kernel
from ..runtime.tables import Flags, Floats, Points
from .arrays import Indices, extent, running_total
from .motion import Motion

# Bends within this share of the track's extent, or this many times its noise, are not turns.
_DETAIL = 0.015
_NOISE_MARGIN = 4
_NEARLY_A_LAP = 0.85
# Stretches this deep are also halved, as repeated laps would otherwise give up one at a time.
_PATIENT_DEPTH = 12


class Outline(NamedTuple):
    """A path's corners, as indices into it, and the sides between them."""

    corners: Indices
    sides: Points

    @property
    def full_turns(self) -> float:
        return float(self._turns.sum())

    def full_turns_in_view(self, gap: Flags) -> float:
        """Leave out the corners at the edges of gaps, which stand for turns made out of sight."""
        inner = self.corners[1:-1]
        return float(self._turns[~gap[inner - 1] & ~gap[inner]].sum())

    @property
    def _turns(self) -> Floats:
        return np.abs(np.angle(self.sides[1:] * self.sides[:-1].conj())) / (2 * np.pi)

    def overhangs(self, share: float = 1.0) -> Floats:
        """How far the first and last sides outrun the pattern: the ways in and out.

        A lap's measure is `share` of its longest inner side. Less than a lap has only its two
        ends to go by.
        """
        lengths = np.abs(self.sides)
        if len(lengths) < 3:
            return np.zeros(2)
        ends, usual = lengths[[0, -1]], lengths[1:-1].max()
        return np.maximum(
            ends - (share * usual if self.is_lap else max(usual, 1.25 * ends.min())), 0
        )

    @property
    def is_lap(self) -> bool:
        return self.full_turns > _NEARLY_A_LAP


def outline_of(motion: Motion) -> Outline:
    path = running_total(motion.shared)
    error = float(motion.estimate.place_error.mean())
    tolerance = max(_DETAIL * extent(path), _NOISE_MARGIN * error)
    depths = np.zeros(len(path), np.intp)
    _SIMPLIFY(lambda: len(path) * 1e-5, (path, tolerance, depths, np.empty(len(path), np.intp)))
    corners = np.flatnonzero(depths)
    return Outline(corners, np.diff(path[corners]))


@kernel
def simplify(path: Points, tolerance: float, depths: Indices, ends: Indices) -> int:
    """Find the corners by Douglas and Peucker's method, and give each its depth, from 1."""
    first, top = 0, 0
    ends[0] = len(path) - 1
    depths[0] = depths[ends[0]] = 1
    while top >= 0:
        last, corner, worst = ends[top], 0, tolerance**2
        side = path[last] - path[first]
        scale = 1 / max(side.real**2 + side.imag**2, 1e-300)
        for point in range(first + 1, last):
            offset = path[point] - path[first]
            miss = offset - min(max((offset * side.conjugate()).real * scale, 0.0), 1.0) * side
            if miss.real**2 + miss.imag**2 > worst:
                corner, worst = point, miss.real**2 + miss.imag**2
        if not corner:
            first, top = last, top - 1
            continue
        depth, middle = max(depths[first], depths[last]) + 1, (first + last) // 2
        if depth > _PATIENT_DEPTH + 2 and middle != corner:
            top += 1
            ends[top], corner = max(corner, middle), min(corner, middle)
            depths[ends[top]] = depth
        top += 1
        ends[top], depths[corner] = corner, depth
    return 0


_SIMPLIFY = Runner(simplify, "fixes", {})
