"""A plain grammar, with no sugar. The checks build one from text, and other code can too."""

from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from ..language.reader import on_one_line
from ..language.source import Span
from ..language.syntax import EPSILON, Alternative, Cycle, Repeat
from ..runtime.errors import LimitError
from .conjunctions import Conjunction
from .graphs import reachable

MAX_SYMBOLS = 1_000_000
CERTAIN = Fraction(1)


class TooLarge(LimitError):
    """A pass has met one of the limits. The message says which."""


@dataclass(frozen=True, slots=True)
class Terminal:
    name: str


# A string is a nonterminal's name.
Part = str | Terminal
Body = tuple[Part, ...]


class Outcome(NamedTuple):
    """One side of an `@p`, or of a directive's probability: it happens (again), or it does not."""

    owner: Repeat | Cycle | str
    again: bool


@dataclass(slots=True, eq=False)
class Production:
    body: Body
    probability: Fraction
    written_as: tuple[Alternative, ...] | Outcome = ()

    @property
    def text(self) -> str:
        """An alternative as its author wrote it, on one line."""
        assert not isinstance(self.written_as, Outcome)
        texts = (item.span.text for item in self.written_as[0].items)
        return " ".join(map(on_one_line, texts)) or EPSILON


@dataclass
class Grammar:
    """The methods that add a symbol return its name, which they make unique."""

    start: str = ""
    terminals: dict[str, None] = field(default_factory=dict)
    productions: dict[str, list[Production]] = field(default_factory=dict)
    # Where each name was written, if it was.
    spans: dict[str, Span] = field(default_factory=dict)
    # The names that trees leave out, each with the name that it serves.
    helpers: dict[str, str] = field(default_factory=dict)
    # The helpers that stand for one terminal with its drops, insertions and repeats.
    leaves: dict[str, str] = field(default_factory=dict)
    # The instances, turns and reflections of the author's names, each with the name that it shows.
    shown_as: dict[str, str] = field(default_factory=dict)
    # With several channels: the true symbols of each, and what each terminal says of them.
    channels: tuple[tuple[str, ...], ...] = ()
    conjunctions: dict[str, Conjunction] = field(default_factory=dict)
    # The bands that a reflection swaps.
    opposites: dict[str, str] = field(default_factory=dict)
    # How many symbols have been added, and may be.
    size: int = 0
    limit: int = MAX_SYMBOLS
    _serials: Counter[str] = field(default_factory=Counter)

    def add(
        self,
        name: str,
        body: Body,
        probability: Fraction = CERTAIN,
        written_as: tuple[Alternative, ...] | Outcome = (),
    ) -> None:
        self.reserve(1 + len(body))
        self.productions[name].append(Production(body, probability, written_as))

    def reserve(self, symbols: int) -> None:
        self.size += symbols
        if self.size > self.limit:
            raise TooLarge(f"written out, the rules pass the limit of {self.limit:,} symbols")

    def add_name(self, name: str) -> str:
        while name in self.productions:
            name += "^"
        self.productions[name] = []
        return name

    def add_helper(self, owner: str) -> str:
        while (name := f"{owner}^{self._serials[owner] + 1}") in self.productions:
            self._serials[owner] += 1
        self.helpers[self.add_name(name)] = owner
        return name

    def add_terminal(self, name: str) -> Terminal:
        while name in self.terminals:
            name += "^"
        self.terminals[name] = None
        return Terminal(name)

    @property
    def true_symbols(self) -> tuple[str, ...]:
        return sum(self.channels, ()) or tuple(self.terminals)

    def author_of(self, name: str) -> str:
        """Return the author's name that this one is, copies or serves."""
        return self.helpers.get(name) or self.shown_as.get(name, name)

    def parts_below(self, body: Iterable[Part]) -> list[Part]:
        def inner(part: Part) -> Iterable[Part]:
            productions = self.productions[part] if isinstance(part, str) else []
            return (each for production in productions for each in production.body)

        return reachable(body, inner)

    def children(self, name: str) -> Iterator[str]:
        for production in self.productions[name]:
            if production.probability:
                yield from (part for part in production.body if isinstance(part, str))

    def authored(self, names: Iterable[str]) -> list[str]:
        """Return the author's names for these, in the order written."""
        owners = set(map(self.author_of, names))
        return [name for name in self.spans if name in owners]

    def with_productions(self, productions: dict[str, list[Production]]) -> "Grammar":
        """Return a copy to build on, with these productions in place of its own."""
        others = {name: copy(value) for name, value in vars(self).items()}
        return replace(Grammar(**others), productions=productions, size=0, limit=MAX_SYMBOLS)
