"""Where a derivation and its input disagree."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from .alphabet import CHANNEL_JOINT, Alphabet, Likelihoods, Steps
from .tables import MARK_OPEN, MARK_STEP, Flags, Integers, Tables
from .trees import Node


class Repair(NamedTuple):
    """`position` is the step's, from 1. For a dropped terminal it is where that would have stood.

    `expected` is the terminal, turned to the tree's orientation, and a spurious step has none.
    `seen` is the step's likeliest symbol, and None if it was dropped or is unknown.
    """

    kind: Literal["substituted", "dropped", "spurious"]
    position: int
    expected: str | None
    seen: str | None


def find_repairs(
    root: Node,
    marks: Iterable[Sequence[int]],
    steps: Steps,
    orientation: int,
    tables: Tables,
    alphabet: Alphabet,
) -> list[Repair]:
    """A step is substituted if its terminal is none of its likeliest symbols, in some channel."""
    insertions, spurious, read, inserts = set(tables.spurious.tolist()), [], [], False
    for kind, index in marks:
        if kind == MARK_STEP:
            spurious.append(inserts)
            read.append(index)
        inserts = kind == MARK_OPEN and index in insertions
    turned, sightings, repairs = alphabet.turned[orientation], _Sightings(alphabet, steps), []
    substituted = sightings.contradict(turned[read]).tolist()

    def expected(leaf: Node) -> str:
        return alphabet.terminals[turned[alphabet.terminal_index[leaf.label]]]

    for leaf in root.leaves():
        for step in range(leaf.start, leaf.stop):
            if spurious[step]:
                repairs.append(Repair("spurious", step + 1, None, sightings.name(step)))
            elif substituted[step]:
                repairs.append(
                    Repair("substituted", step + 1, expected(leaf), sightings.name(step))
                )
        if all(spurious[leaf.start : leaf.stop]):
            repairs.append(Repair("dropped", leaf.stop + 1, expected(leaf), None))
    return repairs


class _Sightings:
    """Each step's likeliest symbols in each channel."""

    def __init__(self, alphabet: Alphabet, steps: Steps) -> None:
        if isinstance(steps, Likelihoods):
            table = alphabet.true_likelihoods(steps)
        else:
            table = alphabet.observe(steps)
        self._alphabet, self._channels = alphabet, []
        for own in alphabet.channels:
            columns = np.array([each for each in own if each < table.shape[1]], np.intp)
            likeliest = table[:, columns] == table[:, columns].max(axis=1, keepdims=True, initial=0)
            self._channels.append((columns, likeliest))

    def name(self, step: int) -> str | None:
        """A channel in which the step favours no symbol is left out."""
        names = (
            self._alphabet.symbols[columns[likeliest[step].argmax()]]
            for columns, likeliest in self._channels
            if len(columns) == 1 or not likeliest[step].all()
        )
        return CHANNEL_JOINT.join(names) or None

    def contradict(self, terminals: Integers) -> Flags:
        """Tell which steps' terminals are unlike them. The missing symbol is like any."""
        conjunctions, true = self._alphabet.conjunctions, len(self._alphabet.true_symbols)
        found = np.zeros(len(terminals), np.bool_)
        for columns, likeliest in self._channels:
            if conjunctions:
                like = (conjunctions.chances > 0)[np.ix_(terminals, np.minimum(columns, true - 1))]
            else:
                like = terminals[:, None] == columns
            found |= ~(likeliest & (like | (columns >= true))).any(axis=1)
        return found
