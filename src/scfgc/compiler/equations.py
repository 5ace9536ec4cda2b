"""Least solutions of x = f(x), where f is a sum of products with positive weights.

Termination probabilities, the chance of deriving nothing, and total tree weights are all of
this form. Decimals give the range, and residuals fine enough for a critical system's double root.
"""

import decimal
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from .grammar import TooLarge
from .graphs import cheapest_ways, components

MAX_COMPONENT = 4_000

PRECISE = decimal.Context(prec=50, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])
_SETTLED = Decimal("1e-28")
_MAX_NEWTON_STEPS = 200


class Term(NamedTuple):
    weight: Fraction | float
    factors: tuple[str, ...]


System = Mapping[str, Sequence[Term]]
_Terms = dict[str, list[tuple[Decimal, tuple[str, ...]]]]


class Diverges(TooLarge):
    def __init__(self, names: list[str]) -> None:
        super().__init__(f"the equations of {', '.join(names)} have no finite solution")
        self.names = names


def check_component(size: int) -> None:
    """Guard the dense linear algebra that a cycle needs."""
    if size > MAX_COMPONENT:
        raise TooLarge(f"one cycle joins {size:,} names or states; the limit is {MAX_COMPONENT:,}")


def positive_names(system: System) -> list[str]:
    """Return the names whose solution is above 0, each after those that first make it so."""
    ways = [(name, each.factors, 1.0) for name in system for each in system[name] if each.weight]
    return list(cheapest_ways(ways))


def least_solution(system: System) -> dict[str, Decimal]:
    """Return each name's value, leaving out those that are 0."""
    rank = {name: place for place, name in enumerate(positive_names(system))}
    values = dict.fromkeys(rank, Decimal(0))
    with decimal.localcontext(PRECISE):
        terms = {
            name: [
                (to_decimal(weight), factors)
                for weight, factors in system[name]
                if weight and all(factor in rank for factor in factors)
            ]
            for name in rank
        }
        for names in components(rank, lambda name: (f for _, each in terms[name] for f in each)):
            # Newton's steps are relative, so each value must first be near its own size.
            for _ in range(len(names)):
                before = [values[name] for name in names]
                for name in sorted(names, key=rank.__getitem__):
                    values[name] = sum((_value(*term, values) for term in terms[name]), Decimal(0))
                if all(values[name] <= 1000 * old for name, old in zip(names, before, strict=True)):
                    break
            if len(names) > 1 or any(names[0] in factors for _, factors in terms[names[0]]):
                _newton(names, terms, values)
    return values


def to_decimal(number: Fraction | float) -> Decimal:
    return PRECISE.divide(*number.as_integer_ratio())


def _value(weight: Decimal, factors: tuple[str, ...], values: dict[str, Decimal]) -> Decimal:
    return math.prod((values[factor] for factor in factors), start=weight)


def _newton(names: list[str], terms: _Terms, values: dict[str, Decimal]) -> None:
    """Raise `values` from below to the solution, in steps relative to each value."""
    check_component(len(names))
    place = {name: index for index, name in enumerate(names)}
    for _ in range(_MAX_NEWTON_STEPS):
        slack = np.zeros((len(names), len(names)))
        residuals = []
        for row, name in enumerate(names):
            residual, slopes = Decimal(-1), defaultdict(Decimal, {name: Decimal(-1)})
            for weight, factors in terms[name]:
                share = _value(weight, factors, values) / values[name]
                residual += share
                for factor in factors:
                    if factor in place:
                        slopes[factor] += share
            slack[row, [place[factor] for factor in slopes]] = [-float(s) for s in slopes.values()]
            residuals.append(residual)
        if max(map(abs, residuals)) < _SETTLED:
            return
        # The second column's solution is positive just when the slopes' radius is below 1.
        targets = np.column_stack([np.array(residuals, dtype=float), np.ones(len(names))])
        try:
            steps, growth = np.linalg.solve(slack, targets).T
        except np.linalg.LinAlgError:
            break
        if not (np.isfinite(steps).all() and (growth > 0).all()):
            break
        for name, step in zip(names, steps.tolist(), strict=True):
            values[name] *= 1 + Decimal(step)
    raise Diverges(names)
