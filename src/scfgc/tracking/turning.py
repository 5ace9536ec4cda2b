"""How much a path turns, once its wobble is simplified away."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.tables import Flags, Floats, Points
from .fixes import running_total
from .motion import Motion, extent

# Bends within this share of the track's extent, or this many times its noise, are not turns.
_DETAIL = 0.015
_NOISE_MARGIN = 4
_NEARLY_A_LAP = 0.85
# After this many rounds stretches are also halved, as repeated laps would give up one a round.
_PATIENT_ROUNDS = 12


class Outline(NamedTuple):
    """A path's corners, as indices into it, and the sides between them."""

    corners: NDArray[np.intp]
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
    corners = np.flatnonzero(
        simplify(path, max(_DETAIL * extent(path), _NOISE_MARGIN * motion.noise.size))
    )
    return Outline(corners, np.diff(path[corners]))


def simplify(path: Points, tolerance: float) -> Flags:
    """Flag the corners by Douglas and Peucker's method, splitting all stretches in each round."""
    corners = np.zeros(len(path), dtype=bool)
    corners[[0, -1]] = True
    for rounds in range(len(path)):
        places = np.flatnonzero(corners)
        stretch = np.cumsum(corners[:-1]) - 1
        sides = np.diff(path[places])[stretch]
        offsets = path[:-1] - path[places[stretch]]
        along = (offsets * sides.conj()).real / np.maximum(np.abs(sides) ** 2, np.finfo(float).tiny)
        misses = np.abs(offsets - np.clip(along, 0, 1) * sides)
        worst = np.maximum.reduceat(misses, places[:-1])
        if not (split := worst > tolerance).any():
            break
        corners[:-1] |= split[stretch] & (misses == worst[stretch])
        if rounds > _PATIENT_ROUNDS:
            corners[(places[:-1] + places[1:])[split] // 2] = True
    return corners
