"""Derivations of the empty string: their total weight, the best one, and their marks.

The chart holds only spans with something in them. An edge that passes over an empty
derivation takes its weight, and a MARK_EMPTY that refers to this table.
"""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from ...runtime.tables import MARK_EMPTY
from ..equations import PRECISE
from ..graphs import cheapest_ways
from ..nulls import Nulls
from .rules import Mark, RuleSet

Key = TypeVar("Key", bound=Hashable)


class Way(NamedTuple):
    """One way to derive nothing. Its logs leave out the entries that it `needs`."""

    needs: tuple[int, ...]
    log_sum: float
    log_best: float
    marks: tuple[Mark, ...]


@dataclass
class Empties:
    log_sums: list[float] = field(default_factory=list)
    log_bests: list[float] = field(default_factory=list)
    # The best way to each entry comes first.
    ways: list[list[Way]] = field(default_factory=list)
    of_name: dict[str, int] = field(default_factory=dict)
    # Names that derive nothing else, so are never called.
    always: set[str] = field(default_factory=set)

    def reserve(self, log_sums: Mapping[Key, float]) -> dict[Key, int]:
        entries = {key: len(self.log_sums) + offset for offset, key in enumerate(log_sums)}
        self.log_sums += log_sums.values()
        self.log_bests += [-math.inf] * len(entries)
        self.ways += ([] for _ in entries)
        return entries

    def settle(self, entries: list[int]) -> None:
        """Find the best way to each of these entries, and put it first."""
        places = [(entry, index) for entry in entries for index in range(len(self.ways[entry]))]
        ways = [(entry, way.needs, -way.log_best) for entry in entries for way in self.ways[entry]]
        for entry, (best, cost) in cheapest_ways(ways).items():
            self.log_bests[entry] = -cost
            self.ways[entry].insert(0, self.ways[entry].pop(places[best][1]))

    def share(self, entry: int, way: Way) -> float:
        """Return the part of an entry's total weight that goes this way."""
        log = way.log_sum + sum(self.log_sums[each] for each in way.needs)
        return math.exp(log - self.log_sums[entry])


def find_empties(given: RuleSet) -> Empties:
    nulls = Nulls({name: given.rules[name] for group in given.components() for name in group})
    empties = Empties(always=nulls.always)
    logs = {name: float(value.ln(PRECISE)) for name, value in nulls.of_name.items()}
    entries = empties.of_name = empties.reserve(logs)
    for name, entry in entries.items():
        for body, probability, marks in given.rules[name]:
            if all(symbol in entries for symbol in body):
                needs = tuple(entries[str(symbol)] for symbol in body)
                inner = tuple((MARK_EMPTY, each) for each in needs)
                log = math.log(probability)
                empties.ways[entry].append(Way(needs, log, log, marks + inner))
    empties.settle(list(entries.values()))
    return empties
