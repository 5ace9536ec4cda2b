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
from .jit import along, at, compiled_as, inline, kernel

Number = Any
Numbers = NDArray[Any]

LOG_2 = math.log(2)


@inline
def _larger_double(first: float, second: float) -> float:
    return first if first > second else second


@inline
def _unchanged(value: Number) -> Number:
    return value


# The next four take arrays too, for the loops that `along` runs in one turn.
@compiled_as(_larger_double)
def _larger(first: Any, second: Any) -> Any:
    if isinstance(first, float) and isinstance(second, float):
        return first if first > second else second
    return np.maximum(first, second)


@compiled_as(_unchanged)
def _sum_of(terms: Any) -> Any:
    return terms if isinstance(terms, float) else terms.sum()


@compiled_as(_unchanged)
def _largest_of(terms: Any) -> Any:
    return terms if isinstance(terms, float) else terms.max()


@compiled_as(complex)
def _paired(real: Any, imaginary: Any) -> Any:
    return complex(real, imaginary) if isinstance(real, float) else real + 1j * imaginary


# Plain: doubles. Every value is a probability, so an underflow loses at most 1e-308 of the
# result. A result above this floor is therefore exact, and one below it is found again in wide.
LOG_FLOOR = math.log(1e-260)
# A chart with one origin can count this as 1, which doubles its range.
HEADROOM = 2.0**900
ZERO: Number = 0.0
ONE: Number = 1.0


@inline
def add(first: Number, second: Number) -> Number:
    return first + second


@inline
def mul(first: Number, second: Number) -> Number:
    return first * second


@inline
def settled(product: Number) -> Number:
    """Make a product fit to be stored without being added to anything."""
    return product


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
def log_of(value: Number, unit: Number) -> float:
    """Return the log of a value in a chart that counts `unit` as 1."""
    if value > 1:
        return math.log(value / unit)
    return math.log(value) - math.log(unit) if value > 0 else -math.inf


@inline
def dot(left: Numbers, left_at: int, right: Numbers, right_at: int, count: int) -> Number:
    total = ZERO
    for index in along(count):
        total = add(total, _sum_of(mul(left[at(left_at + index)], right[at(right_at + index)])))
    return total


# Wide: a mantissa and a power of two, held as a complex number's two doubles. Zero is just a
# number too small to matter, so that the loops have no branches and vectorise.
WIDE_ZERO = complex(1, -1e14)
WIDE_ZERO_BELOW = -1e13
_FRACTION_BITS = 52
_FRACTION_MASK = (1 << _FRACTION_BITS) - 1
_EXPONENT_BIAS = 1023
# A whole number added to 2 ** 52 stands in the sum's last bits. Only AVX-512 has instructions
# that turn several doubles into integers at once, so exponents go to and fro in this way.
_CARRIER = 2.0**_FRACTION_BITS
_CARRIER_BITS = (_EXPONENT_BIAS + _FRACTION_BITS) << _FRACTION_BITS


@inline
def _power_of_two(exponent: float) -> Any:
    """Return 2 ** exponent, for a whole exponent up to 1023, or 0 if that is too small."""
    carried = np.float64(_larger(exponent + (_CARRIER + _EXPONENT_BIAS), _CARRIER))
    return np.int64(carried.view(np.int64) << _FRACTION_BITS).view(np.float64)


@inline
def _normalised(mantissa: float, exponent: float) -> complex:
    bits = np.float64(mantissa).view(np.int64)
    in_range = np.int64((bits & _FRACTION_MASK) | (_EXPONENT_BIAS << _FRACTION_BITS))
    # The mask makes the shift one that needs no sign, which again only AVX-512 has.
    carried = np.int64((bits >> _FRACTION_BITS) & 0xFFF | _CARRIER_BITS).view(np.float64)
    return _paired(in_range.view(np.float64), exponent + (carried - (_CARRIER + _EXPONENT_BIAS)))


@inline
def _wide_add(first: complex, second: complex) -> complex:
    highest = _larger(first.imag, second.imag)
    total = first.real * _power_of_two(first.imag - highest)
    return _normalised(total + second.real * _power_of_two(second.imag - highest), highest)


@inline
def _wide_mul(first: complex, second: complex) -> complex:
    return _paired(first.real * second.real, first.imag + second.imag)


@inline
def _wide_settled(product: complex) -> complex:
    return _normalised(product.real, _larger(product.imag, WIDE_ZERO.imag))


@inline
def _wide_is_zero(value: complex) -> bool:
    return value.imag < WIDE_ZERO_BELOW


@inline
def _wide_is_less(first: complex, second: complex) -> bool:
    highest = _larger(first.imag, second.imag)
    scaled = first.real * _power_of_two(first.imag - highest)
    return scaled < second.real * _power_of_two(second.imag - highest)


@inline
def _wide_float_of(value: complex) -> float:
    return value.real * _power_of_two(value.imag)


@inline
def _wide_log_of(value: complex, unit: complex) -> float:
    return -math.inf if _wide_is_zero(value) else math.log(value.real) + value.imag * LOG_2


@kernel
def _wide_dot(left: Numbers, left_at: int, right: Numbers, right_at: int, count: int) -> complex:
    # Two passes, because a running wide sum would not vectorise.
    highest = WIDE_ZERO.imag
    for index in along(count):
        exponent = left[at(left_at + index)].imag + right[at(right_at + index)].imag
        highest = _larger(highest, _largest_of(exponent))
    total = 0.0
    for index in along(count):
        term = _wide_mul(left[at(left_at + index)], right[at(right_at + index)])
        total += _sum_of(term.real * _power_of_two(term.imag - highest))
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
def _log_product(first: float, second: float) -> float:
    return first + second


@inline
def _best_log_of(value: float, unit: float) -> float:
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
    one: Number
    bindings: dict[str, Any]
    from_floats: Callable[[Floats], Numbers]
    from_logs: Callable[[Floats], Numbers]
    to_logs: Callable[[Numbers], Floats]
    # How the terminals of one scan combine, and which column of the tables' logs applies.
    combine: np.ufunc = np.add
    log_column: int = 0
    # Interpreted seconds for one multiplication and addition.
    cost: float = 0.6e-6


PLAIN = Arithmetic("plain", np.float64, ZERO, ONE, {}, np.ascontiguousarray, np.exp, quiet_log)
WIDE = Arithmetic(
    "wide",
    np.complex128,
    WIDE_ZERO,
    complex(1, 0),
    {
        "ZERO": WIDE_ZERO,
        "ONE": complex(1, 0),
        "add": _wide_add,
        "mul": _wide_mul,
        "settled": _wide_settled,
        "is_zero": _wide_is_zero,
        "log_of": _wide_log_of,
        "is_less": _wide_is_less,
        "float_of": _wide_float_of,
        "dot": _wide_dot,
    },
    _wide_from_floats,
    _wide_from_logs,
    _wide_to_logs,
    cost=2.5e-6,
)
BEST = Arithmetic(
    "best",
    np.float64,
    -math.inf,
    0.0,
    {
        "ZERO": -math.inf,
        "ONE": 0.0,
        "add": _larger,
        "mul": _log_product,
        "log_of": _best_log_of,
        "_sum_of": _largest_of,
    },
    quiet_log,
    np.ascontiguousarray,
    np.ascontiguousarray,
    combine=np.maximum,
    log_column=1,
    cost=0.8e-6,
)
