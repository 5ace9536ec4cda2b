"""A Kalman filter and smoother for one model of motion and error.

The state is the target's position, its velocity, and the receiver's drift. The velocity is a random
walk, and the drift fades towards 0 as it is renewed. A fix is the position plus the drift plus
white noise. East and north are the two parts of a complex number, and share one covariance.

The smoother is the Bryson-Frazier form, which inverts no matrix.
"""

import math
from typing import Any

from ..runtime.kernels.jit import inline, kernel
from ..runtime.tables import Flags, Floats, Points

# Three numbers, for the position, the velocity and the drift; and a symmetric matrix by its rows.
Vector = tuple[Any, Any, Any]
Matrix = tuple[Vector, Vector, Vector]

# What is written for each fix: as complex numbers, and as real ones.
POSITION, VELOCITY, _DRIFT, _SURPRISE, _SPEED_SURPRISE, MEANS = range(6)
POSITION_VARIANCE, VELOCITY_VARIANCE, TURNING_VARIANCE = range(3)
_ROWS, _GAINS, _SPEED_GAINS, _FADING, SPREADS = 3, 9, 13, 17, 18

_SEES_PLACE, _SEES_VELOCITY = (1.0, 0.0, 1.0), (0.0, 1.0, 0.0)
# The variance of a velocity that is not yet known, against that of everything else.
_VAGUE = 1e4


@kernel
def run_filter(
    durations: Floats,
    place: Points,
    restarts: Flags,
    velocity: Points,
    model: tuple[float, float, float, float],
    means: Points,
    spreads: Floats,
) -> tuple[float, float, float]:
    """Return the number of surprises, and the sums of their squares and of their variances' logs.

    Variances are in units of the white noise's. `model` has the velocity's gain in variance in unit
    time, the drift's variance, its lifetime, and the variance of a measured velocity. A place or a
    velocity that is unknown is infinite. Unless `means` is empty, the smoother is run too.
    """
    agility, drift, lifetime, velocity_noise = model
    count = squares = logs = 0.0
    product, settled = 1.0, 0
    state: Vector = (0j, 0j, 0j)
    spread: Matrix = (_SEES_PLACE, _SEES_PLACE, _SEES_PLACE)
    for fix in range(len(place)):
        fading, surprise, gains = 0.0, 0j, (0.0, 0.0, 0.0, 0.0)
        if restarts[fix]:
            state, spread, settled = (place[fix], 0j, 0j), _first_spread(agility, drift), 0
            if fix + 1 < len(place) and not restarts[fix + 1] and place[fix + 1].real < math.inf:
                state = (place[fix], (place[fix + 1] - place[fix]) / durations[fix], 0j)
        else:
            ages = durations[fix - 1] / lifetime
            fading = 1 / (1 + ages + ages * ages / 2)
            state = (state[0] + durations[fix - 1] * state[1], state[1], fading * state[2])
            spread = _advanced(spread, durations[fix - 1], fading, agility, drift)
            if place[fix].real < math.inf:
                state, spread, surprise, gains = _observe(
                    state, spread, _SEES_PLACE, place[fix], 1.0
                )
                # The first after a restart only shows the velocity.
                if settled:
                    count += 1
                    squares += (surprise.real**2 + surprise.imag**2) * gains[3]
                    if (product := product * gains[3]) < 1e-200:
                        logs, product = logs - math.log(product), 1.0
                settled = 1
        if len(means):
            means[fix, _SURPRISE], spreads[fix, _FADING] = surprise, fading
            _put(spreads, fix, _GAINS, gains)
            surprise, gains = 0j, (0.0, 0.0, 0.0, 0.0)
            if velocity[fix].real < math.inf:
                seen = _observe(state, spread, _SEES_VELOCITY, velocity[fix], velocity_noise)
                state, spread, surprise, gains = seen
            means[fix, _SPEED_SURPRISE] = surprise
            _put(spreads, fix, _SPEED_GAINS, gains)
            _put(means, fix, POSITION, state)
            _put(spreads, fix, _ROWS, spread[0] + spread[1])
    if len(means):
        _smooth(durations, restarts, agility, means, spreads)
    return count, squares, logs - math.log(product)


@inline
def _smooth(
    durations: Floats, restarts: Flags, agility: float, means: Points, spreads: Floats
) -> None:
    """`pull` and `weight` sum up what the later fixes say about the state."""
    zeros = (0.0, 0.0, 0.0)
    pull: Vector = (0j, 0j, 0j)
    weight: Matrix = (zeros, zeros, zeros)
    for fix in range(len(means) - 1, -1, -1):
        for part in (POSITION, VELOCITY):
            row = _get(spreads, fix, _ROWS + 3 * part)
            means[fix, part] += _dot(row, pull)
            spreads[fix, part] = row[part] - _dot(row, _times(weight, row))
        if restarts[fix]:
            pull, weight = (0j, 0j, 0j), (zeros, zeros, zeros)
            continue
        for sees, gains_at, surprise_at in (
            (_SEES_VELOCITY, _SPEED_GAINS, _SPEED_SURPRISE),
            (_SEES_PLACE, _GAINS, _SURPRISE),
        ):
            gain, precision = _get(spreads, fix, gains_at), spreads[fix, gains_at + 3]
            pull = _plus(pull, sees, means[fix, surprise_at] * precision - _dot(gain, pull))
            through = _times(weight, gain)
            half = _plus(through, sees, -(_dot(gain, through) + precision) / 2)
            weight = _less_outer(_less_outer(weight, sees, half), half, sees)
        duration, fading = durations[fix - 1], spreads[fix, _FADING]
        push = (agility * duration**2 / 2, agility * duration, 0.0)
        spreads[fix, TURNING_VARIANCE] = push[1] - _dot(push, _times(weight, push))
        pull = _carried_back(pull, duration, fading)
        first, second = weight[0], _plus(weight[1], weight[0], duration)
        weight = (
            _carried_back(first, duration, fading),
            _carried_back(second, duration, fading),
            _carried_back(_plus(zeros, weight[2], fading), duration, fading),
        )


@inline
def _first_spread(agility: float, drift: float) -> Matrix:
    vague = _VAGUE * (1 + agility + drift)
    return (1 + drift, 0.0, -drift), (0.0, vague, 0.0), (-drift, 0.0, drift)


@inline
def _advanced(
    spread: Matrix, duration: float, fading: float, agility: float, drift: float
) -> Matrix:
    (pp, pv, pd), (_, vv, vd), (_, _, dd) = spread
    gained = agility * duration
    pp += duration * (2 * pv + duration * (vv + gained / 3))
    pv += duration * (vv + gained / 2)
    pd, vd = fading * (pd + duration * vd), fading * vd
    return (pp, pv, pd), (pv, vv + gained, vd), (pd, vd, drift + fading * fading * (dd - drift))


@inline
def _observe(
    state: Vector, spread: Matrix, sees: Vector, value: complex, noise: float
) -> tuple[Vector, Matrix, complex, tuple[float, float, float, float]]:
    """Also return the surprise, and the gains followed by one over the surprise's variance."""
    shared = _times(spread, sees)
    precision = 1 / (max(_dot(sees, shared), 0.0) + noise)
    gain = (shared[0] * precision, shared[1] * precision, shared[2] * precision)
    surprise = value - _dot(sees, state)
    gains = (gain[0], gain[1], gain[2], precision)
    return _plus(state, gain, surprise), _less_outer(spread, gain, shared), surprise, gains


@inline
def _carried_back(vector: Vector, duration: float, fading: float) -> Vector:
    return vector[0], vector[1] + duration * vector[0], fading * vector[2]


@inline
def _dot(left: Vector, right: Vector) -> Any:
    return left[0] * right[0] + left[1] * right[1] + left[2] * right[2]


@inline
def _times(matrix: Matrix, vector: Vector) -> Vector:
    return _dot(matrix[0], vector), _dot(matrix[1], vector), _dot(matrix[2], vector)


@inline
def _plus(vector: Vector, other: Vector, times: Any) -> Vector:
    return vector[0] + other[0] * times, vector[1] + other[1] * times, vector[2] + other[2] * times


@inline
def _less_outer(matrix: Matrix, left: Vector, right: Vector) -> Matrix:
    first, second = _plus(matrix[0], right, -left[0]), _plus(matrix[1], right, -left[1])
    return first, second, _plus(matrix[2], right, -left[2])


@inline
def _put(table: Any, row: int, first: int, values: tuple[Any, ...]) -> None:
    for offset in range(len(values)):
        table[row, first + offset] = values[offset]


@inline
def _get(table: Floats, row: int, first: int) -> Vector:
    return table[row, first], table[row, first + 1], table[row, first + 2]
