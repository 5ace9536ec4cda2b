"""The three number systems that the kernels run in.

Kernels are written against the plain system's names: `add`, `mul`, `ZERO` and so on.
`jit.py` binds those names to another system's, to get that system's kernels.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..tables import Floats
from .jit import at, inline, kernel

Number = Any
Numbers = NDArray[Any]

LOG_2 = math.log(2)

# Plain: doubles. Every value is a probability, so an underflow loses at most 1e-308 of the
# result. A result above this floor is therefore exact, and one below it is found again in wide.
LOG_FLOOR = math.log(1e-260)
# Longer sequences seldom stay above the floor, so they go straight to wide.
MOST_STEPS = 400
# A pass with one origin can start from this in place of 1, which doubles its range.
HEADROOM: Number = 2.0**900
ZERO: Number = 0.0
ONE: Number = 1.0


@inline
def add(first: Number, second: Number) -> Number:
    return first + second


@inline
def mul(first: Number, second: Number) -> Number:
    return first * second


@inline
def is_zero(value: Number) -> Any:
    return value == ZERO


@inline
def is_less(first: Number, second: Number) -> Any:
    return first < second


@inline
def float_of(value: Number) -> float:
    return value


@inline
def log_of(value: Number) -> float:
    return math.log(value) if value > 0 else -math.inf


@inline
def dot(left: Numbers, left_at: int, right: Numbers, right_at: int, count: int) -> Number:
    total = ZERO
    for index in range(count):
        total = add(total, mul(left[at(left_at + index)], right[at(right_at + index)]))
    return total


# Wide: a mantissa and a power of two, held as a complex number's two doubles. Zero is just a
# number too small to matter, so that the loops have no branches and vectorise.
WIDE_ZERO = complex(1, -1e18)
WIDE_ZERO_BELOW = -1e17
_FRACTION_BITS = 52
_FRACTION_MASK = (1 << _FRACTION_BITS) - 1
_EXPONENT_BIAS = 1023


@inline
def _power_of_two(exponent: float) -> Any:
    """Return 2 ** exponent, for a whole exponent up to 1023, or 0 if that is too small."""
    biased = np.int32(max(exponent + _EXPONENT_BIAS, 0.0))
    return np.int64(np.int64(biased) << _FRACTION_BITS).view(np.float64)


@inline
def _normalised(mantissa: float, exponent: float) -> complex:
    bits = np.float64(mantissa).view(np.int64)
    in_range = np.int64((bits & _FRACTION_MASK) | (_EXPONENT_BIAS << _FRACTION_BITS))
    shift = np.int32((bits >> _FRACTION_BITS) - _EXPONENT_BIAS)
    return complex(in_range.view(np.float64), exponent + shift)


@inline
def _wide_add(first: complex, second: complex) -> complex:
    gap = first.imag - second.imag
    larger = first.real if gap > 0 else second.real
    smaller = second.real if gap > 0 else first.real
    return _normalised(larger + smaller * _power_of_two(-abs(gap)), max(first.imag, second.imag))


@inline
def _wide_mul(first: complex, second: complex) -> complex:
    return complex(first.real * second.real, first.imag + second.imag)


@inline
def _wide_is_zero(value: complex) -> bool:
    return value.imag < WIDE_ZERO_BELOW


@inline
def _wide_is_less(first: complex, second: complex) -> bool:
    gap = first.imag - second.imag
    return first.real * _power_of_two(min(gap, 0.0)) < second.real * _power_of_two(min(-gap, 0.0))


@inline
def _wide_float_of(value: complex) -> float:
    return value.real * _power_of_two(value.imag)


@inline
def _wide_log_of(value: complex) -> float:
    return -math.inf if _wide_is_zero(value) else math.log(value.real) + value.imag * LOG_2


@kernel
def _wide_dot(left: Numbers, left_at: int, right: Numbers, right_at: int, count: int) -> complex:
    # Two passes, because a running wide sum would not vectorise.
    highest = WIDE_ZERO.imag
    for index in range(count):
        highest = max(highest, left[at(left_at + index)].imag + right[at(right_at + index)].imag)
    total = 0.0
    for index in range(count):
        term = _wide_mul(left[at(left_at + index)], right[at(right_at + index)])
        total += term.real * _power_of_two(term.imag - highest)
    return _normalised(total, highest) if total else WIDE_ZERO


def _wide_from_floats(values: Floats) -> Numbers:
    mantissas, exponents = np.frexp(values)
    return np.where(values > 0, 2 * mantissas + 1j * (exponents - 1), WIDE_ZERO)


def _wide_from_logs(logs: Floats) -> Numbers:
    exponents = np.floor(np.maximum(logs, WIDE_ZERO.imag) / LOG_2)
    return np.where(logs > -np.inf, np.exp(logs - exponents * LOG_2) + 1j * exponents, WIDE_ZERO)


def _wide_to_logs(values: Numbers) -> Floats:
    return np.where(
        values.imag < WIDE_ZERO_BELOW, -np.inf, np.log(values.real) + values.imag * LOG_2
    )


# Best: logs, where a sum keeps its largest term. This is Viterbi's algorithm.
@inline
def _larger(first: float, second: float) -> float:
    return max(first, second)


@inline
def _log_product(first: float, second: float) -> float:
    return first + second


@inline
def _unchanged(value: Number) -> Number:
    return value


@inline
def log_add(first: float, second: float) -> float:
    low, high = min(first, second), max(first, second)
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


def quiet_log(values: Floats) -> Floats:
    return np.log(values, out=np.full_like(values, -np.inf), where=values > 0)


@dataclass(frozen=True, eq=False)
class Arithmetic:
    name: str
    dtype: type
    zero: Number
    bindings: dict[str, Any]
    from_floats: Callable[[Floats], Numbers]
    from_logs: Callable[[Floats], Numbers]
    to_logs: Callable[[Numbers], Floats]
    # How the terminals of one scan combine, and which column of the tables' logs applies.
    combine: np.ufunc = np.add
    log_column: int = 0
    # Interpreted seconds for one multiplication and addition.
    cost: float = 0.6e-6


_ANY_RANGE = {"LOG_FLOOR": -math.inf, "MOST_STEPS": 1 << 31}

PLAIN = Arithmetic("plain", np.float64, ZERO, {}, np.ascontiguousarray, np.exp, quiet_log)
WIDE = Arithmetic(
    "wide",
    np.complex128,
    WIDE_ZERO,
    {
        "ZERO": WIDE_ZERO,
        "ONE": complex(1, 0),
        "HEADROOM": complex(1, 0),
        "add": _wide_add,
        "mul": _wide_mul,
        "is_zero": _wide_is_zero,
        "log_of": _wide_log_of,
        "is_less": _wide_is_less,
        "float_of": _wide_float_of,
        "dot": _wide_dot,
        **_ANY_RANGE,
    },
    _wide_from_floats,
    _wide_from_logs,
    _wide_to_logs,
    cost=6e-6,
)
BEST = Arithmetic(
    "best",
    np.float64,
    -math.inf,
    {
        "ZERO": -math.inf,
        "ONE": 0.0,
        "HEADROOM": 0.0,
        "add": _larger,
        "mul": _log_product,
        "log_of": _unchanged,
        **_ANY_RANGE,
    },
    quiet_log,
    np.ascontiguousarray,
    np.ascontiguousarray,
    combine=np.maximum,
    log_column=1,
)
