"""What a step of a track is read as: a ring of directions, and any measures beside it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..runtime.agreement import common_measures, common_step
from ..runtime.alphabet import Symbols
from ..runtime.errors import InputError
from ..runtime.parser import Parser
from ..runtime.tables import Amount, Flags, Floats, Measure, Points

# By default a track is cut into this many steps, or as many for each full turn that it makes.
STEPS_PER_TURN = 48
# A step has been seen if this much of it was.
ENOUGH = 0.35
# A clean heading is blurred by this share of the angle between two directions.
_BLUR = 0.4
# No reading rules a direction out, so one bad step cannot veto a grammar that has no noise.
FLOOR = 1e-4


@dataclass(frozen=True)
class Ring:
    directions: tuple[str, ...]
    still: str | None = None
    measures: tuple[Measure, ...] = ()
    # What the grammars' `%step` and `%every` say.
    step: Amount | None = None
    every: Amount | None = None

    @staticmethod
    def of(parsers: Iterable[Parser]) -> "Ring":
        named = {str(number): parser for number, parser in enumerate(parsers, 1)}
        measures = common_measures(named)
        declared = [(each.tables.directions, each.tables.still) for each in named.values()]
        # A model with only measures leaves the headings free.
        declared = [each for each in declared if each[0] or not measures] or [((), None)]
        rings, stills = {ring for ring, _ in declared}, {still for _, still in declared} - {None}
        if len(rings) > 1 or len(stills) > 1:
            raise InputError(
                "to read positions, the models must share one `%directions` line and one `%still` "
                "symbol: put them in a file that each includes"
            )
        if not ((directions := next(iter(rings))) or measures):
            raise InputError(
                "to read positions, a grammar needs `%directions`, such as `%directions n e s w`, or a `%measure`"
            )
        return Ring(directions, next(iter(stills), None), measures, *common_step(named))

    @property
    def channels(self) -> list[tuple[str, ...]]:
        main = (*self.directions, *filter(None, [self.still]))
        return [*filter(None, [main]), *(measure.bands for measure in self.measures)]

    @property
    def symbols(self) -> tuple[str, ...]:
        return tuple(symbol for channel in self.channels for symbol in channel)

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
        return np.maximum(table, FLOOR)

    def spread(self, likelihoods: Floats, known: Flags, alphabet: Symbols) -> Floats:
        """Return steps as an array over a parser's or a model set's symbols."""
        table = np.full((*known.shape, len(alphabet.symbols)), float(not self.directions))
        table[..., [alphabet.index[symbol] for symbol in self.symbols]] = likelihoods
        table[~known] = 1
        return table
