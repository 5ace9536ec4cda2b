"""One sensor's fixes, as the stages of the estimator pass them on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..formats.tracks import Track
from ..runtime.tables import Floats, Measure, Points
from .arrays import Indices, as_points, changes
from .samples import sample

# So many of the fields have a value for each fix.
ARRAYS = 5


class Fixes(NamedTuple):
    time: Floats
    place: Points
    # In the input's own unit, and NaN where it is unknown.
    velocity: Points
    # Each fix's row in the input.
    rows: Indices
    # What `samples.py` makes of each fix.
    samples: Floats
    # Without a clock, `time` only counts the fixes.
    timed: bool = True
    in_metres: bool = False
    # The spacing of the grid that the positions were rounded to, or 0.
    grid: float = 0.0

    @staticmethod
    def of(track: Track, measures: Sequence[Measure] = ()) -> "Fixes":
        time = np.arange(len(track), dtype=np.float64) if track.time is None else track.time
        unknown = np.full(len(track), np.nan + 0j)
        velocity = unknown if track.velocity is None else as_points(track.velocity)
        about = track.time is not None, track.lonlat is not None, grid_of(track.xy, track.lonlat)
        return Fixes(
            time, as_points(track.xy), velocity, track.rows, sample(track, measures), *about
        )

    def keep(self, chosen: Any) -> "Fixes":
        return Fixes._make((*(each[chosen] for each in self[:ARRAYS]), *self[ARRAYS:]))  # type: ignore[index]

    @property
    def moves(self) -> tuple[Floats, Floats]:
        """The length and the duration of each move from one fix to the next."""
        return np.abs(changes(self.place)), changes(self.time)


_METRES_PER_DEGREE = 111_195
# Rounding makes at least this share of the changes differ from the one before.
_FLICKER = 0.1


def grid_of(xy: Floats, lonlat: Floats | None) -> float:
    """Rounding shows as changes that are all multiples of the least, on a track many cells wide.

    So does a straight at a steady pace, but its changes hardly ever vary.
    """
    moves = changes(xy if lonlat is None else lonlat)
    shifts = np.abs(moves).ravel()
    if not len(shifts := shifts[shifts > 0]):
        return 0.0
    cells = shifts / (least := float(shifts.min()))
    if np.abs(cells - np.rint(cells))[cells < 100].max() > 0.01:
        return 0.0
    if np.count_nonzero(np.abs(changes(moves)) > least / 2) < _FLICKER * len(shifts):
        return 0.0
    if lonlat is not None:
        return least * _METRES_PER_DEGREE
    return least if np.ptp(xy, axis=0).max() > 8 * least else 0.0
