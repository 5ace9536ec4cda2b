"""A grammar as the network needs it: by length of span, with two children at a time.

An *item* is a run of parts. A long one splits into its first part and the rest. Empty parts and
chains of single names are summed out, so that each span has one symbol and one production.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..compiler.closures import Link, closure_program
from ..compiler.grammar import Body, Grammar, Terminal
from ..compiler.graphs import reachable
from ..compiler.lengths import NOTHING, BinaryGrammar, Lengths
from ..compiler.nulls import Nulls
from ..runtime.tables import Floats

Item = Body


class Split(NamedTuple):
    """An item that gives its first `left` steps to its first part. A terminal has none to give."""

    item: int
    left: int


class Spans:
    def __init__(self, grammar: Grammar, roots: Iterable[Item], longest: int) -> None:
        def below(item: Item) -> list[Item]:
            if len(item) > 1:
                return [item[:1], item[1:]]
            own = grammar.productions[item[0]] if isinstance(item[0], str) else []
            return [each.body for each in own if each.body]

        items = reachable(roots := list(roots), below)
        steps = dict.fromkeys(i for i in items if len(i) == 1 and isinstance(i[0], Terminal))
        # Numbered as a binary grammar's symbols are.
        self.items = [(), *steps, *(item for item in items if item not in steps)]
        place = {item: index for index, item in enumerate(self.items)}
        self.roots = [place[item] for item in roots]
        self._pairs = np.flatnonzero([len(item) > 1 for item in self.items])
        self.heads, self.tails = np.zeros((2, len(self.items)), np.intp)
        for pair in self._pairs:
            self.heads[pair], self.tails[pair] = map(place.__getitem__, below(self.items[pair]))
        links = [
            Link.of(place[a], place[b], math.log(w)) for a, b, w in _chains(grammar, self.items)
        ]
        program = closure_program(links)
        self._closure = [(a, b, math.exp(log)) for a, b, log, _ in program]
        self._terminals = np.array([item in steps for item in self.items])
        rules = [(pair, self.heads[pair], self.tails[pair], 0.0) for pair in self._pairs.tolist()]
        rules += ((upper, lower, NOTHING, log) for upper, lower, log, _ in reversed(program))
        # The probability that each item derives some string of each length.
        binary = BinaryGrammar(len(self.items), len(steps), rules)
        self.inside = np.exp(Lengths(binary, longest).logs.T)

    def splits(self, symbols: Iterable[int], length: int) -> list[Split]:
        """Return every way in which one of these items can cover this many steps."""
        weights = np.zeros(len(self.items))
        weights[list(symbols)] = 1
        lefts, items = np.nonzero(self._split_weights(length) * self._descend(weights))
        return sorted(map(Split, items.tolist(), lefts.tolist()))

    def chances(self, symbols: list[int], length: int, splits: list[Split]) -> Floats:
        """Return the probability of each split, given each item and that it has this length."""
        weights = np.zeros((len(self.items), len(symbols)))
        weights[symbols, np.arange(len(symbols))] = 1
        items, lefts = np.array(splits).T
        joint = self._descend(weights)[items].T * self._split_weights(length)[lefts, items]
        totals = joint.sum(axis=1, keepdims=True)
        return joint / np.where(totals > 0, totals, 1)

    def _descend(self, weights: Floats) -> Floats:
        for upper, lower, weight in self._closure:
            weights[lower] += weight * weights[upper]
        return weights

    def _split_weights(self, length: int) -> Floats:
        weights = np.zeros((length, len(self.items)))
        weights[0] = self._terminals * (length == 1)
        heads, tails = self.heads[self._pairs], self.tails[self._pairs]
        weights[1:, self._pairs] = (
            self.inside[1:length, heads] * self.inside[length - 1 : 0 : -1, tails]
        )
        return weights


def _chains(grammar: Grammar, items: list[Item]) -> Iterator[tuple[Item, Item, float]]:
    """Yield each way in which one item is just another, with its weight."""
    nulls = Nulls(grammar.productions)
    for item in items[1:]:
        if len(item) > 1:
            ways = [(item[:1], nulls.of(item[1:])), (item[1:], nulls.of(item[:1]))]
        else:
            own = grammar.productions[item[0]] if isinstance(item[0], str) else []
            ways = [(each.body, float(each.probability)) for each in own]
        # What derives nothing else covers no span, and its own cycle may not converge.
        yield from ((item, to, w) for to, w in ways if w and not nulls.always.issuperset(to))
