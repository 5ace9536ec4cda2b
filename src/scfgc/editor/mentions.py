"""Where a symbol is written, and the edits that rename it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..language.diagnostics import Edit
from ..language.includes import Unit
from ..language.measures import band_words
from ..language.reader import is_name
from ..language.source import Span
from ..language.syntax import (
    BrokenRule,
    Directive,
    Operator,
    Rule,
    Symbol,
    can_be_quoted,
    items_in,
    quote,
    symbols_in,
)
from ..runtime.errors import InputError
from .project import path_of

_DECLARATIONS = ("terminals", "directions", "still", "missing")


class Mention(NamedTuple):
    symbol: Symbol
    nonterminal: bool
    defines: bool

    @property
    def identity(self) -> tuple[str, bool]:
        """Within one grammar, mentions of one symbol have the same."""
        return self.symbol.name, self.nonterminal


def mentions_in(unit: Unit) -> Iterator[Mention]:
    ruled = {rule.name.name for file in unit.files.values() for rule in file.rules}
    for statement in unit.statements:
        if not isinstance(statement, Directive):
            yield Mention(statement.name, True, True)
            for symbol in symbols_in(statement) if isinstance(statement, Rule) else ():
                yield Mention(symbol, not symbol.quoted and symbol.name in ruled, False)
        elif statement.name == "measure":
            yield from (Mention(word, False, True) for word in band_words(statement))
        elif statement.name in (*_DECLARATIONS, "start", "confuse"):
            for word in statement.words[: 1 if statement.name in ("still", "missing") else None]:
                if word.quoted or is_name(word.name):
                    yield Mention(word, statement.name == "start", statement.name in _DECLARATIONS)


def mention_at(unit: Unit, offset: int) -> Mention | None:
    """Return the symbol that the cursor is in, or at the end of, in the main file."""
    touched = [each for each in mentions_in(unit) if touches(each.symbol.span, unit, offset)]
    return touched[-1] if touched else None


def touches(span: Span, unit: Unit, offset: int) -> bool:
    return span.start <= offset <= span.end and span.source is unit.main.source


def definitions(mention: Mention, unit: Unit) -> list[Span]:
    """A run of rules for one name counts once, so that an editor jumps without asking."""
    found, previous = [], None
    for each in mentions_in(unit):
        if each.defines:
            if each.identity == mention.identity != previous:
                found.append(each.symbol.span)
            previous = each.identity
    return found


class Uses:
    """Every mention of one symbol, in each grammar that shares one through an include."""

    def __init__(self, mention: Mention, units: Iterable[Unit]) -> None:
        self.mention = mention
        self.units: list[Unit] = []
        self._by_place = {_place(mention): mention}
        groups: dict[tuple[int, bool], tuple[Unit, dict[tuple[Path, int], Mention]]] = {}
        for unit in units:
            for each in mentions_in(unit):
                if each.symbol.name == mention.symbol.name:
                    _, places = groups.setdefault((id(unit), each.nonterminal), (unit, {}))
                    places[_place(each)] = each
        while joined := [key for key in groups if groups[key][1].keys() & self._by_place.keys()]:
            for unit, places in map(groups.pop, joined):
                self.units.append(unit)
                self._by_place |= places

    @property
    def mentions(self) -> list[Mention]:
        return [self._by_place[place] for place in sorted(self._by_place)]

    def renamed(self, new: str) -> list[Edit]:
        """Return the edits, or raise InputError if they would change what a grammar means."""
        if len(new) > 2 and new[0] == new[-1] in "'\"":
            new = new[1:-1]
        symbols = [each.symbol for each in self.mentions]
        bare = not all(symbol.quoted for symbol in symbols)
        if bare and not is_name(new):
            raise InputError(f"`{new}` is not a name: use letters, digits, `_` and `/ ^ < > -`")
        if not can_be_quoted(new):
            raise InputError("a terminal is one line of text, with at most one kind of quote")
        # With no rule or declaration, the first letter says what a bare name is.
        by_case = bare and not any(each.defines for each in self.mentions)
        if by_case and self.mention.symbol.name[:1].islower() and not new[0].islower():
            raise InputError("a terminal that is not declared starts with a lower-case letter")
        for unit in self.units if new != self.mention.symbol.name else ():
            if not unit.whole or any(isinstance(each, BrokenRule) for each in unit.statements):
                raise InputError(f"{unit.main.source.name} has a syntax or include error: mend it")
            parameters = (p for s in unit.statements if isinstance(s, Rule) for p in s.parameters)
            for symbol in (*(each.symbol for each in mentions_in(unit)), *parameters):
                if symbol.name == new:
                    raise InputError(f"`{new}` is already used, at {symbol.span.place}")
            _check_new_name(unit, self.mention, new)
        return [Edit(symbol.span, quote(new) if symbol.quoted else new) for symbol in symbols]


def _check_new_name(unit: Unit, mention: Mention, new: str) -> None:
    """Refuse a name that would hide an operator, or that a measure would read as an edge."""
    items = (item for each in unit.statements if isinstance(each, Rule) for item in items_in(each))
    if any(isinstance(item, Operator) and item.name == new for item in items):
        raise InputError(f"the grammar uses `{new}` as an operator")
    measures = (
        each for each in unit.statements if isinstance(each, Directive) and each.name == "measure"
    )
    bands = (word.name for each in measures for word in band_words(each))
    if not mention.nonterminal and not set(new).isdisjoint("<&") and mention.symbol.name in bands:
        raise InputError("a band's name cannot hold `<` or `&`")


def _place(mention: Mention) -> tuple[Path, int]:
    return path_of(mention.symbol.span.source), mention.symbol.span.start
