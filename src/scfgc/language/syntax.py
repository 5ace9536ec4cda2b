"""The syntax tree: what the author wrote, and where."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from .source import Source, Span
from .units import Quantity

EPSILON = "ε"
OPERATORS = ("rotate", "mirror", "shuffle")


@dataclass(slots=True, eq=False)
class Number:
    """`value` is None if the text is no number, which the reader has then reported."""

    value: Fraction | None
    span: Span
    # A mean such as `@3min` has one. Its value is then in seconds or metres.
    unit: str | None = None


@dataclass(slots=True, eq=False)
class Symbol:
    name: str
    quoted: bool
    span: Span
    # Which of its rule's parameters it is, if any.
    parameter: int | None = None


@dataclass(slots=True, eq=False)
class Group:
    alternatives: "list[Alternative]"
    span: Span

    @property
    def sequence(self) -> "list[Item] | None":
        """Its items, if it offers no choice and has no number."""
        first, *others = self.alternatives
        return None if others or first.weight else first.items


@dataclass(slots=True, eq=False)
class Repeat:
    """`least` to `most` times, or without bound. `?`, `*` and `+` are counts like any other.

    A count with a unit becomes a number of steps once the grammar's step is known.
    """

    item: "Item"
    least: int | Quantity
    most: int | Quantity | None
    chance: Number | None
    span: Span
    # Where `+`, `*`, `?` or the count stands.
    operator: Span

    @property
    def takes_chance(self) -> bool:
        return self.most is None or self.operator.text == "?"


@dataclass(slots=True, eq=False)
class Cycle:
    parts: "list[Item]"
    chance: Number | None
    span: Span


@dataclass(slots=True, eq=False)
class Anything:
    """`.`"""

    span: Span


@dataclass(slots=True, eq=False)
class Complement:
    """`!item`"""

    item: "Item"
    span: Span


@dataclass(slots=True, eq=False)
class Both:
    """Two or more sides, joined by `&`."""

    sides: "list[Item]"
    span: Span


@dataclass(slots=True, eq=False)
class Call:
    """At first, any name that touches a bracket. `brackets.py` leaves the templates' calls."""

    name: Symbol
    arguments: list[Group]
    span: Span
    # It has a mistake, which has been reported.
    broken: bool = False


@dataclass(slots=True, eq=False)
class Operator:
    """One of OPERATORS. Only `rotate` may have `degrees`."""

    name: str
    items: "list[Item]"
    degrees: Number | None
    span: Span


Item = Symbol | Group | Repeat | Cycle | Anything | Complement | Both | Call | Operator


@dataclass(slots=True, eq=False)
class Alternative:
    """`span` covers the items and the weight. An empty one sits after its `->`, `|` or `(`."""

    items: list[Item]
    weight: Number | None
    span: Span


@dataclass(slots=True, eq=False)
class Rule:
    name: Symbol
    alternatives: list[Alternative]
    span: Span
    parameters: list[Symbol] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class BrokenRule:
    """What can be saved of a rule with a syntax error, so that no other error follows from it."""

    name: Symbol
    mentions: list[str]
    span: Span


@dataclass(slots=True, eq=False)
class Directive:
    """`words` holds every argument, with `->` and `|` as unquoted symbols."""

    name: str
    words: list[Symbol]
    span: Span


Statement = Rule | BrokenRule | Directive


@dataclass(eq=False)
class File:
    source: Source
    statements: list[Statement] = field(default_factory=list)
    comments: list[Span] = field(default_factory=list)
    # False if a directive has a syntax error, and so is not among the statements.
    whole: bool = True

    @property
    def directives(self) -> list[Directive]:
        return [each for each in self.statements if isinstance(each, Directive)]

    @property
    def rules(self) -> list[Rule | BrokenRule]:
        return [each for each in self.statements if not isinstance(each, Directive)]


def walk(items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items and all that they contain, in the order written."""
    for item in items:
        yield item
        match item:
            case Symbol() | Anything():
                pass
            case Group():
                for alternative in item.alternatives:
                    yield from walk(alternative.items)
            case Repeat() | Complement():
                yield from walk([item.item])
            case Cycle():
                yield from walk(item.parts)
            case Both():
                yield from walk(item.sides)
            case Call():
                yield from walk(item.arguments if item.broken else [item.name, *item.arguments])
            case Operator():
                yield from walk(item.items)


def items_in(rule: Rule) -> Iterator[Item]:
    return walk(item for alternative in rule.alternatives for item in alternative.items)


def symbols_in(rule: Rule) -> Iterator[Symbol]:
    """Yield the names and terminals that a rule uses. Its parameters are neither."""
    for item in items_in(rule):
        if (
            isinstance(item, Symbol)
            and item.parameter is None
            and (item.quoted or item.name != EPSILON)
        ):
            yield item


def quote(terminal: str) -> str:
    return f'"{terminal}"' if "'" in terminal else f"'{terminal}'"


def can_be_quoted(text: str) -> bool:
    return bool(text) and not {"'", '"'} <= set(text) and set(text).isdisjoint("\0\r\n")
