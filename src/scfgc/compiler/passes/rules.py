"""The form that the engine's passes rewrite: rules that carry marks.

A pass may reshape rules freely, so long as each derivation keeps its probability and its marks
keep their order. The marks alone then rebuild the author's tree, and count the author's rules.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..graphs import components

Mark = tuple[int, int]


class ScanTerminal(NamedTuple):
    """One terminal that a step may be, and the production (or -1) that chooses it."""

    terminal: int
    weight: float
    production: int


# A string is a nonterminal's name. An integer is one step of input: an index into `scans`.
Symbol = str | int


class Rule(NamedTuple):
    body: tuple[Symbol, ...]
    probability: float
    # They take effect before the body.
    marks: tuple[Mark, ...]


@dataclass
class RuleSet:
    start: str
    rules: dict[str, list[Rule]]
    scans: list[tuple[ScanTerminal, ...]]

    def children(self, name: str) -> Iterator[str]:
        for rule in self.rules[name]:
            yield from (symbol for symbol in rule.body if isinstance(symbol, str))

    def components(self) -> list[list[str]]:
        """Return the reachable names, grouped by recursion, each group after those it uses."""
        return components([self.start], self.children)

    def is_recursive(self, group: list[str]) -> bool:
        return len(group) > 1 or group[0] in self.children(group[0])

    def recurs_only_at(self, group: list[str], end: int) -> bool:
        """Tell whether the group's names occur in its bodies only first (0) or only last (-1)."""
        inside = set(group)
        rest = slice(1, None) if end == 0 else slice(None, -1)
        return all(
            inside.isdisjoint(rule.body[rest]) for name in group for rule in self.rules[name]
        )
