"""Headings as likelihoods on a grammar's ring of directions."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..runtime.alphabet import Symbols
from ..runtime.errors import InputError
from ..runtime.parser import Parser
from ..runtime.tables import Flags, Floats, Points

# By default a track is cut into this many steps, or as many for each full turn that it makes.
STEPS_PER_TURN = 48
# A clean heading is blurred by this share of the angle between two directions.
_BLUR = 0.4
# No reading rules a direction out, so one bad step cannot veto a grammar that has no noise.
_FLOOR = 1e-4


@dataclass(frozen=True)
class Ring:
    directions: tuple[str, ...]
    still: str | None = None

    @staticmethod
    def of(parsers: Iterable[Parser]) -> "Ring":
        declared = [(each.tables.directions, each.tables.still) for each in parsers]
        rings, stills = {ring for ring, _ in declared}, {still for _, still in declared} - {None}
        if len(rings) > 1 or len(stills) > 1:
            raise InputError(
                "to read positions, the models must share one `%directions` line and one `%still` "
                "symbol: put them in a file that each includes"
            )
        if not (directions := next(iter(rings))):
            raise InputError(
                "to read positions, a grammar needs `%directions`, such as `%directions n e s w`"
            )
        return Ring(directions, next(iter(stills), None))

    @property
    def symbols(self) -> tuple[str, ...]:
        return self.directions + ((self.still,) if self.still else ())

    @cached_property
    def headings(self) -> Points:
        """Each direction's unit vector."""
        return 1j * np.exp(-2j * np.pi * np.arange(len(self.directions)) / len(self.directions))

    @property
    def blur(self) -> float:
        return _BLUR * 2 * np.pi / len(self.directions)

    def likelihoods(self, pulls: Points, still_shares: Floats) -> Floats:
        """Return von Mises likelihoods that peak at 1. A pull's size is its concentration."""
        logs = (pulls[..., None] * self.headings.conj()).real
        table = np.exp(logs - logs.max(axis=-1, keepdims=True))
        if self.still:
            stills = still_shares[..., None]
            table = np.concatenate([table * (1 - stills), stills], axis=-1) / np.maximum(
                stills, 1 - stills
            )
        return np.maximum(table, _FLOOR)

    def spread(self, likelihoods: Floats, known: Flags, alphabet: Symbols) -> Floats:
        """Return steps as an array over a parser's or a model set's symbols."""
        table = np.zeros((*known.shape, len(alphabet.symbols)))
        table[..., [alphabet.index[symbol] for symbol in self.symbols]] = likelihoods
        table[~known] = 1
        return table
