"""What cameras see, and what walls block. A point is a complex number: east + north * 1j."""

import cmath
import math
from itertools import pairwise

import numpy as np

from ..runtime.tables import Flags, Floats, Points
from .scenes import Camera, Scene


def bearing(degrees: float) -> complex:
    """Return the unit vector of a heading, clockwise from north."""
    vector = cmath.rect(1, math.radians(90 - degrees))
    # So that north has no easting at all.
    return complex(round(vector.real, 15), round(vector.imag, 15))


def sees(scene: Scene, camera: Camera, points: Points) -> Flags:
    origin = complex(*camera.position)
    ahead = (points - origin) / bearing(camera.heading)
    seen = abs(ahead) <= camera.range
    seen[seen] = abs(np.angle(ahead[seen], deg=True)) <= camera.field_of_view / 2
    targets = points[seen]
    seen[seen] = ~crosses_walls(scene, np.broadcast_to(origin, targets.shape), targets)
    return seen


def crosses_walls(scene: Scene, starts: Points, ends: Points) -> Flags:
    """Tell which segments pass from one side of a wall to the other."""
    crossing = np.zeros(len(ends), dtype=bool)
    for wall in scene.walls:
        for first, last in pairwise(complex(*point) for point in wall):
            across = np.flatnonzero(_side(first, last, starts) * _side(first, last, ends) < 0)
            start, end = starts[across], ends[across]
            crossing[across] |= _side(start, end, first) * _side(start, end, last) <= 0
    return crossing


def _side(start: Points | complex, end: Points | complex, point: Points | complex) -> Floats:
    """Positive where the point is to the left of the line, and negative to its right."""
    return np.imag(np.conj(end - start) * (point - start))
