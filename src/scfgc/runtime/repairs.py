"""Where a derivation and its input disagree."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from .alphabet import CHANNEL_JOINT, Alphabet, Likelihoods, Steps
from .tables import MARK_OPEN, MARK_STEP, Floats, Tables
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
    insertions, spurious, inserts = set(tables.spurious.tolist()), [], False
    for kind, index in marks:
        if kind == MARK_STEP:
            spurious.append(inserts)
        inserts = kind == MARK_OPEN and index in insertions
    sightings, repairs = _Sightings(alphabet, steps), []
    for leaf in root.leaves():
        terminal = int(alphabet.turned[orientation, alphabet.terminal_index[leaf.label]])
        expected = alphabet.terminals[terminal]
        for step in range(leaf.start, leaf.stop):
            if spurious[step]:
                repairs.append(Repair("spurious", step + 1, None, sightings.name(step)))
            elif sightings.contradicts(step, terminal):
                repairs.append(Repair("substituted", step + 1, expected, sightings.name(step)))
        if all(spurious[leaf.start : leaf.stop]):
            repairs.append(Repair("dropped", leaf.stop + 1, expected, None))
    return repairs


class _Sightings:
    def __init__(self, alphabet: Alphabet, steps: Steps) -> None:
        self._alphabet = alphabet
        if isinstance(steps, Likelihoods):
            self._table: Floats = alphabet.true_likelihoods(steps)
        else:
            self._table = alphabet.observe(steps)
        width = self._table.shape[1]
        self._channels = [np.array([c for c in own if c < width]) for own in alphabet.channels]

    def name(self, step: int) -> str | None:
        symbols = (self._alphabet.symbols[own[0]] for own in self._likeliest(step))
        return CHANNEL_JOINT.join(symbols) or None

    def contradicts(self, step: int, terminal: int) -> bool:
        conjunctions, true = self._alphabet.conjunctions, len(self._alphabet.true_symbols)
        allowed = set(
            np.flatnonzero(conjunctions.chances[terminal]).tolist() if conjunctions else [terminal]
        )
        # The missing symbol comes after the true ones, and contradicts nothing.
        return any(own[-1] < true and allowed.isdisjoint(own) for own in self._likeliest(step))

    def _likeliest(self, step: int) -> list[list[int]]:
        """Return the likeliest columns of each channel in which the step favours any."""
        found = []
        for columns in self._channels:
            row = self._table[step, columns]
            if len(best := columns[row == row.max()]) < len(columns) or len(columns) == 1:
                found.append(best.tolist())
        return found
