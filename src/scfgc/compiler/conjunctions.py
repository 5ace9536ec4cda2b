"""What a terminal says of a step that has several channels, and how a terminal turns."""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..runtime.alphabet import CHANNEL_JOINT

ANY_STEP = "."

# The author's choices that led somewhere, each with the number of times that it is expected to have.
Uses = frozenset[tuple[Hashable, Fraction]]


class Option(NamedTuple):
    """One symbol that a channel may have."""

    symbol: str
    chance: Fraction = Fraction(1)
    uses: Uses = frozenset()


class Conjunction(NamedTuple):
    """A distribution for each of some channels, in their order. The others are free."""

    factors: tuple[frozenset[Option], ...] = ()
    uses: Uses = frozenset()

    @staticmethod
    def of(symbol: str) -> "Conjunction":
        return Conjunction((frozenset([Option(symbol)]),))

    @property
    def spelling(self) -> str:
        likeliest_first = (sorted(own, key=lambda o: (-o.chance, o.symbol)) for own in self.factors)
        factors = ("/".join(each.symbol for each in own) for own in likeliest_first)
        return CHANNEL_JOINT.join(factors) or ANY_STEP

    @property
    def choices(self) -> set[Hashable]:
        inner = (option.uses for factor in self.factors for option in factor)
        return {choice for uses in (self.uses, *inner) for choice, _ in uses}

    def renamed(self, symbols: Mapping[str, str]) -> "Conjunction":
        factors = (
            frozenset(each._replace(symbol=symbols.get(each.symbol, each.symbol)) for each in own)
            for own in self.factors
        )
        return self._replace(factors=tuple(factors))


def rotation(ring: Sequence[str], places: int) -> dict[str, str]:
    return {each: ring[(at + places) % len(ring)] for at, each in enumerate(ring)}


def reflection(ring: Sequence[str], opposites: Mapping[str, str]) -> dict[str, str]:
    return {each: ring[-at] for at, each in enumerate(ring)} | dict(opposites)
