"""The grammar-modulated state-space model of Krishnamurthy and Fanaswala (2011), with steering.

All targets move at once: their rows lie end to end, and each recurrence is a few whole passes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.errors import LimitError
from ..runtime.tables import Flags, Floats, Points
from .cameras import crosses_walls
from .scenes import Scene

MAX_POSITIONS = 20_000_000
LEAST_PERIODS = 3

# A target that meets a wall is drawn again, and from the fifth try its route may grow and
# shift by these shares of its size.
_SLACKS = (0, 0, 0, 0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1, 1.2, 1.5, 2, 3)

Ints = NDArray[np.int64]


class Walk(NamedTuple):
    """A target's state at each period, and the mode step (from 0) that led to it."""

    positions: Points
    velocities: Points
    steps: Ints


class Runs:
    """Where each target's rows lie. Every target has at least one."""

    def __init__(self, sizes: Ints) -> None:
        self.sizes, self.firsts = sizes, np.cumsum(sizes) - sizes
        self.owners = np.repeat(np.arange(len(sizes)), sizes)
        self.places = np.arange(len(self.owners)) - self.firsts[self.owners]

    def sums(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return each target's running sums."""
        totals = np.cumsum(values)
        return totals - (totals - values)[self.firsts][self.owners]

    def fading_sums(self, values: Points, decay: float) -> Points:
        """Solve `y[k] = decay * y[k - 1] + values[k]` for each target, by doubling."""
        sums, lag = values.copy(), 1
        while lag < self.sizes.max() and decay**lag > 1e-16:
            sums[lag:] += (self.places[lag:] >= lag) * decay**lag * sums[:-lag]
            lag *= 2
        return sums

    def extent(self, values: Floats, among: Flags | bool = True) -> Floats:
        """Return each target's least and greatest values, along the last axis."""
        least = np.minimum.reduceat(np.where(among, values, np.inf), self.firsts, axis=-1)
        most = np.maximum.reduceat(np.where(among, values, -np.inf), self.firsts, axis=-1)
        return np.array([least, most])


def gaussian(generator: np.random.Generator, count: int) -> Points:
    """Return noise with unit variance on each axis."""
    return generator.standard_normal(2 * count).view(np.complex128)


def check_positions(count: float) -> None:
    if count > MAX_POSITIONS:
        raise LimitError(
            f"the tracks would pass the limit of {MAX_POSITIONS:,} positions: "
            "ask for fewer or shorter ones, or give the scene a longer `period`"
        )


def walk(
    scene: Scene, headings: list[list[complex]], generator: np.random.Generator
) -> tuple[list[Walk], int]:
    """Move a target along each list of unit vectors, where 0 is a stop.

    Also return how many found no way round the walls. Those keep their first attempt.
    """
    walks: dict[int, Walk] = {}
    pending = list(range(len(headings)))
    for slack in _SLACKS:
        runs, rows = _attempt(scene, [headings[target] for target in pending], slack, generator)
        hits = crosses_walls(scene, rows.positions[:-1], rows.positions[1:]) & (runs.places[1:] > 0)
        blocked = np.bincount(runs.owners[1:][hits], minlength=len(pending))
        for target, first, size, hit in zip(pending, runs.firsts, runs.sizes, blocked, strict=True):
            if not hit or target not in walks:
                walks[target] = Walk._make(column[first : first + size] for column in rows)
        if not (pending := [pending[place] for place in np.flatnonzero(blocked)]):
            break
    return list(walks.values()), len(pending)


def _attempt(
    scene: Scene, headings: list[list[complex]], slack: float, generator: np.random.Generator
) -> tuple[Runs, Walk]:
    motion, period = scene.motion, scene.motion.period
    # Each target begins with a step of no length, which becomes its first state.
    steps = Runs(np.array([1 + len(own) for own in headings]))
    modes = np.array([mode for own in headings for mode in (own[0] if own else 0j, *own)])
    starts, lengths = _place(scene, steps, modes, slack, generator)
    exact = np.maximum(lengths / (motion.speed * period), LEAST_PERIODS)
    exact[steps.firsts] = 0
    check_positions(exact.sum())
    # Rounding the ends of steps, not their lengths, keeps errors from adding up.
    periods = np.diff(np.floor(np.cumsum(exact) + 0.5), prepend=0).astype(np.int64)
    periods[steps.firsts] = 1

    runs = Runs(np.add.reduceat(periods, steps.firsts))
    modes, noise = np.repeat(modes, periods), gaussian(generator, len(runs.owners))
    stretched = motion.along * noise.real + 1j * motion.across * noise.imag
    pushes = modes * (motion.steering * motion.speed + period * stretched)
    pushes[runs.firsts] = motion.speed * modes[runs.firsts]
    velocities = runs.fading_sums(pushes, 1 - motion.steering)
    # F and G together: a constant acceleration over the period.
    moves = period * (velocities + np.roll(velocities, 1)) / 2
    moves[runs.firsts] = 0
    positions = starts[runs.owners] + runs.sums(moves)
    return runs, Walk(positions, velocities, np.repeat(np.maximum(steps.places - 1, 0), periods))


def _place(
    scene: Scene, steps: Runs, modes: Points, slack: float, generator: np.random.Generator
) -> tuple[Points, Floats]:
    """Return where each target starts, and the length of each step."""
    placement, count = scene.placement, len(steps.sizes)
    if not placement.routes:
        return np.full(count, complex(*placement.start)), np.full(len(modes), placement.step)
    # From here on, the first axis is east and north.
    boxes = np.array([(np.min(each, axis=0), np.max(each, axis=0)) for each in placement.routes])
    low, high = boxes[generator.integers(len(boxes), size=count)].transpose(1, 2, 0)
    leeway = slack * (high - low)
    margins = (placement.spread + leeway / 2) * generator.random((2, 2, count))
    shifts = leeway * generator.uniform(-1, 1, (2, count))
    low, high = low - margins[0] + shifts, high + margins[1] + shifts

    slants = np.logical_or.reduceat(modes.real * modes.imag != 0, steps.firsts)
    least, most, leaning = _outline(steps, modes, slants)
    # A target that mostly stands is not blown up to the route's size: it waits at a corner.
    stands = np.add.reduceat(modes == 0, steps.firsts) > steps.sizes / 2
    flat = (most - least < 1e-6) | stands
    scales = np.where(flat, 0.0, (high - low) / np.where(flat, 1.0, most - least))
    # Stretching one axis would bend a slanting leg.
    scales = np.where(slants | flat, scales.max(axis=0), scales)
    scales[:, flat.all(axis=0)] = placement.step
    scales = np.maximum(scales, LEAST_PERIODS * scene.motion.speed * scene.motion.period)
    # With no width on an axis, the outline lies along one side, and its ends point inwards.
    upper = np.where(abs(leaning) < 1e-6, generator.random((2, count)) < 0.5, leaning < 0)
    middles = np.where(flat, np.where(upper, high, low), (low + high) / 2)
    east, north = middles - scales * (least + most) / 2
    across, up = scales[:, steps.owners]
    return east + 1j * north, np.where(modes.imag == 0, across, up)


def _outline(steps: Runs, modes: Points, slants: Flags) -> tuple[Floats, Floats, Floats]:
    """Return the box of each shape's corners in unit steps, and which way the rest lies from it.

    So an open end, such as a rectangle's last side, may run on past the route.
    """
    points = steps.sums(np.where(steps.places > 0, modes, 0))
    turns = (modes != np.roll(modes, -1)) & (np.roll(steps.places, -1) > 0)
    axes = np.array([points.real, points.imag])
    corners, whole = steps.extent(axes, turns), steps.extent(axes)
    wide = corners[1] - corners[0] > 1e-6
    # A slanting shape takes its size from one axis if it can. Others fill both.
    box = np.where(wide | (slants & wide.any(axis=0)), corners, whole)
    return box[0], box[1], (whole - box).sum(axis=0)
