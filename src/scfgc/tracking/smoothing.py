"""Smooths positions as far as their own noise calls for, and no further."""

from typing import NamedTuple

import numpy as np

from ..runtime.tables import Flags, Floats, Points
from .fixes import Fixes, quantile

# Noise below this share of a move changes no heading enough to matter.
_NEGLIGIBLE_NOISE = 0.03
# Noise any worse would have been smoothed, so what is left is the target's own wandering.
_MOST_HEADING_ERROR = 0.2
_FEWEST_FIXES = 8
# For white noise of size 1 on each axis.
_MEDIAN_CHANGE_OF_MISS = np.sqrt(5 * 2 * np.log(2))


class Noise(NamedTuple):
    """What is left in the positions: its size on each axis, and the length that it lasts for."""

    size: float = 0.0
    length: float = 0.0

    def of_heading(self, lengths: Floats) -> Floats:
        """Return the error, in radians, in the heading of steps of these lengths."""
        return np.minimum(
            np.sqrt(2) * self.size / np.maximum(lengths, self.length or np.inf), _MOST_HEADING_ERROR
        )


def is_jitter(place: Points) -> bool:
    """Tell whether fixes far apart in time are no further apart than those next to each other."""
    if len(place) < _FEWEST_FIXES:
        return not (place != place[0]).any()
    near, further = (_power(place[lag:] - place[:-lag]) for lag in (1, 2))
    slack = 4 / np.sqrt(len(place))
    return bool(
        2 * _power(place - place.mean()) <= near * (1.2 + slack)
        and further <= near * (1.1 + slack / 2)
    )


def smooth(fixes: Fixes, silent: Flags) -> tuple[Points, Noise]:
    """Return the smoothed positions and the noise that is left in them.

    The kernel doubles in width for as long as that predicts each fix better from the others. A
    clean track or a random walk is best predicted by its two neighbours, and is left alone.
    """
    count = len(fixes.time)
    if count < _FEWEST_FIXES:
        return fixes.place, Noise()
    index = np.arange(count)
    first = np.maximum.accumulate(np.where(np.append(True, silent), index, 0))
    last = np.minimum.accumulate(np.where(np.append(silent, True), index, count)[::-1])[::-1]
    inner = (index > first) & (index < last)
    if not inner.any():
        return fixes.place, Noise()
    elapsed = fixes.time - fixes.time[0]
    time, place, reach = elapsed, fixes.place, 1
    best, least_error, noise = fixes.place, np.inf, 0.0
    negligible = (_NEGLIGIBLE_NOISE * quantile(fixes.moves[0])) ** 2
    while reach <= count / 6 and least_error > negligible:
        before, after = np.maximum(index - reach, first), np.minimum(index + reach, last)
        span = time[after] - time[before]
        velocity = (place[after] - place[before]) / np.where(span > 0, span, 1)
        time = (time[before] + 2 * time + time[after]) / 4
        place = (place[before] + 2 * place + place[after]) / 4
        # Averaging moves a fix in time where sampling is uneven, so carry it back.
        fitted = place + velocity * (elapsed - time)
        misses = (fixes.place - fitted)[inner] / (1 - 0.5 / reach)
        error = _power(misses)
        if reach == 1:
            # Neighbouring misses agree along a curve, and oppose each other in noise.
            noise = quantile(np.abs(np.diff(misses))) / _MEDIAN_CHANGE_OF_MISS
        if error >= least_error:
            break
        best, least_error, reach = fitted if reach > 1 else best, error, 2 * reach
    width = reach // 2 if reach > 2 else 1
    return best, Noise(noise / np.sqrt(width), width * quantile(np.abs(np.diff(best))))


def _power(vectors: Points) -> float:
    return float((vectors.real**2 + vectors.imag**2).sum()) / len(vectors)
