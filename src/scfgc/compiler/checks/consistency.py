"""Finds whether derivations end, and blames the rules that keep them from it."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...language.codes import Code
from ...language.diagnostics import Findings, listing
from ...language.source import Span
from ..equations import Term, check_component, least_solution, positive_names
from ..grammar import Grammar, Outcome, Production, Terminal
from ..graphs import components, reachable
from .normalise import Shares

# How far from 1 a radius may be, through rounding in floats, and still be 1.
_RADIUS_TOLERANCE = 1e-12
# Below this many expected expansions, the radius is certainly under 1 and need not be found.
_CLEARLY_FINITE = 1e9
_MOST_FOR_EIGENVALUES = 300
_MAX_NODA_STEPS = 100


@dataclass
class _Recursion:
    """Names that derive each other, with the expected number of each in the others' bodies."""

    names: list[str]
    offspring: NDArray[np.float64]
    branches: bool

    @cached_property
    def radius(self) -> float:
        return _radius(self.offspring)

    @cached_property
    def excess(self) -> float:
        """The radius less 1, or any negative number if it is below. The names must end."""
        if not self.branches:
            return -1.0
        expansions = self.totals(np.ones(len(self.names)))
        if ((expansions > 0) & (expansions < _CLEARLY_FINITE)).all():
            return -1.0
        return 0.0 if abs(self.radius - 1) <= _RADIUS_TOLERANCE else self.radius - 1

    def totals(self, direct: NDArray[np.float64]) -> NDArray[np.float64]:
        try:
            return np.linalg.solve(np.eye(len(direct)) - self.offspring, direct).astype(np.float64)
        except np.linalg.LinAlgError:
            return np.full(len(direct), np.inf)


def _radius(matrix: NDArray[np.float64]) -> float:
    """Return the spectral radius of an irreducible matrix with no negative entry."""
    if len(matrix) <= _MOST_FOR_EIGENVALUES:
        return float(np.abs(np.linalg.eigvals(matrix)).max())
    # Noda's iteration: the radius lies between the least and greatest of these ratios.
    vector = np.ones(len(matrix))
    for _ in range(_MAX_NODA_STEPS):
        ratios = matrix @ vector / vector
        if np.ptp(ratios) <= _RADIUS_TOLERANCE / 10 * ratios.max():
            break
        shifted = np.eye(len(matrix)) * ratios.max() * (1 + 1e-14) - matrix
        solved = np.linalg.solve(shifted, vector)
        vector = np.maximum(np.abs(solved) / np.abs(solved).max(), 1e-300)
    return float(ratios.max())


class Consistency:
    """The figures that `check` reports. The costly ones are found only when asked for."""

    def __init__(self, grammar: Grammar, faulty: set[str]) -> None:
        self.grammar = grammar
        # A name with an error of its own is taken to end, so that no second error follows.
        self.system = {
            name: [Term(1.0, ())]
            if grammar.author_of(name) in faulty or name in faulty
            else _terms(grammar.productions[name])
            for name in reachable([grammar.start], grammar.children)
        }
        self.groups = components(self.system, self._children)
        self.recursions = {
            names[0]: self._recursion(names)
            for names in self.groups
            if len(names) > 1 or names[0] in self._children(names[0])
        }
        self.endless = self.system.keys() - positive_names(self.system)
        self.ending = [
            each for each in self.recursions.values() if self.endless.isdisjoint(each.names)
        ]
        self.consistent = not self.endless and all(each.excess <= 0 for each in self.ending)

    def _children(self, name: str) -> list[str]:
        return [factor for _, factors in self.system[name] for factor in factors]

    def _recursion(self, names: list[str]) -> _Recursion:
        check_component(len(names))
        place = {name: index for index, name in enumerate(names)}
        recursion = _Recursion(names, np.zeros((len(names), len(names))), branches=False)
        for name, row in place.items():
            counts: dict[int, float] = defaultdict(float)
            for weight, factors in self.system[name]:
                inner = [place[factor] for factor in factors if factor in place]
                recursion.branches |= len(inner) > 1
                for column in inner:
                    counts[column] += float(weight)
            recursion.offspring[row, list(counts)] = list(counts.values())
        return recursion

    @cached_property
    def termination_probability(self) -> float:
        if self.consistent:
            return 1.0
        return min(1.0, float(least_solution(self.system).get(self.grammar.start, 0)))

    @cached_property
    def spectral_radius(self) -> float:
        return max((each.radius for each in self.recursions.values()), default=0.0)

    @cached_property
    def expected_lengths(self) -> dict[str, float]:
        """The mean number of terminals that each reachable name derives."""
        lengths: dict[str, float] = {}
        for names in self.groups:
            direct = [
                sum(
                    float(production.probability)
                    * sum(
                        1 if isinstance(p, Terminal) else lengths.get(p, 0) for p in production.body
                    )
                    for production in self.grammar.productions[name]
                    if production.probability
                )
                for name in names
            ]
            recursion = self.recursions.get(names[0])
            if not self.endless.isdisjoint(names) or math.inf in direct:
                direct = [math.inf] * len(names)
            elif recursion and any(direct):
                finite = recursion.excess < 0
                direct = (
                    recursion.totals(np.array(direct)).tolist()
                    if finite
                    else [math.inf] * len(names)
                )
            lengths.update(zip(names, direct, strict=True))
        return lengths

    def report(self, shares: Shares, findings: Findings) -> None:
        def outcome() -> str:
            figure = f"{self.termination_probability:.6g}"
            if figure == "1":
                figure = repr(self.termination_probability)
            return "" if shares.faulty else f": the termination probability is {figure}"

        def endless_children(name: str) -> list[str]:
            return [child for child in self._children(name) if child in self.endless]

        for names in components((n for n in self.system if n in self.endless), endless_children):
            inside = set(names)
            if all(inside.issuperset(endless_children(name)) for name in names):
                culprits = self.grammar.authored(names)
                message = f"{listing(culprits)} never {'ends' if len(culprits) == 1 else 'end'}"
                help = f"add an alternative that does not lead back to `{culprits[0]}`"
                span = self.grammar.spans[culprits[0]]
                findings.add(Code.NEVER_ENDS, span, message + outcome(), help)
        for recursion in self.ending:
            if recursion.excess < 0:
                continue
            span, rules = self._blame(recursion)
            subject = listing(self.grammar.authored(recursion.names))
            help = f"lower the probability of {listing(rules, 4)}"
            if recursion.excess == 0:
                message = (
                    f"the recursion of {subject} is critical: it only just ends, "
                    "so the expected length is infinite"
                )
                findings.add(Code.CRITICAL, span, message, help)
            else:
                message = (
                    f"the grammar is proper but inconsistent, as {subject} can expand for ever{outcome()}; "
                    f"the recursion has spectral radius {recursion.radius:.12g}, which is above 1"
                    + self._rescaling(recursion, shares)
                )
                help += ", or add `%normalize global` to count only the derivations that end"
                findings.add(Code.INCONSISTENT, span, message, help)

    def _blame(self, recursion: _Recursion) -> tuple[Span, list[str]]:
        """Return the productions that add the most names to the cycle, and the worst one's place."""
        inside = set(recursion.names)
        growth = {
            (name, production): production.probability * (count - 1)
            for name in recursion.names
            for production in self.grammar.productions[name]
            if (count := sum(part in inside for part in production.body)) > 1
        }
        spans, rules = [], []
        for name, production in sorted(growth, key=growth.__getitem__, reverse=True):
            written = production.written_as
            plain = () if isinstance(written, Outcome) else written
            spans.append(plain[0].span if plain else self.grammar.spans[name])
            rules.append(f"{self.grammar.author_of(name)} -> {spans[-1].text}")
        return spans[0], rules

    def _rescaling(self, recursion: _Recursion, shares: Shares) -> str:
        sums = np.array([float(shares.rescaled.get(name, 1)) for name in recursion.names])
        if _radius(recursion.offspring * sums[:, None]) > 1 + _RADIUS_TOLERANCE:
            return ""
        rescaled = [name for name in recursion.names if name in shares.rescaled]
        return f" only because of rescaling {listing(rescaled)} to sum to 1"


def _terms(productions: list[Production]) -> list[Term]:
    return [
        Term(each.probability, tuple(part for part in each.body if isinstance(part, str)))
        for each in productions
        if each.probability
    ]
