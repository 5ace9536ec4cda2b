"""Turns Lark's tree for one statement into syntax nodes, checking what Lark cannot."""

from dataclasses import dataclass, field
from typing import Any

from lark import Token, Tree

from .codes import Code
from .diagnostics import Findings
from .numbers import read_count, read_number
from .source import Source, Span
from .syntax import (
    EPSILON,
    Alternative,
    Anything,
    Both,
    Call,
    Complement,
    Cycle,
    Directive,
    Group,
    Item,
    Number,
    Repeat,
    Rule,
    Symbol,
)
from .units import has_unit, read_quantity

_OPERATORS: dict[str, tuple[int, int | None]] = {"+": (1, None), "*": (0, None), "?": (0, 1)}


def span_of(source: Source, token: Token) -> Span:
    start = token.start_pos or 0
    return Span(source, start, start + len(token))


@dataclass
class Builder:
    source: Source
    findings: Findings
    # Those of the rule that is being built.
    _parameters: dict[str, int] = field(default_factory=dict)

    def statement(self, tree: Tree[Any]) -> Rule | Directive:
        parts: list[Any] = tree.children
        head, self._parameters = span_of(self.source, parts[0]), {}
        if tree.data == "directive":
            span = head.through(span_of(self.source, parts[-1]))
            return Directive(parts[0][1:].strip(), [self._word(each) for each in parts[1:]], span)
        if parts[0] == EPSILON:
            help = "it stands for the empty string: choose another name"
            self.findings.add(Code.SYNTAX, head, "`ε` cannot have rules", help)
        parameters = [*map(self.symbol, parts[1].children[1::2])] if parts[1] else []
        for place, each in enumerate(parameters):
            if each.name == EPSILON or self._parameters.setdefault(each.name, place) != place:
                message = f"`{each.name}` is already taken, so it cannot name a parameter"
                self.findings.add(
                    Code.BAD_CALL, each.span, message, "give the parameter a name of its own"
                )
        alternatives = self._alternatives(parts[3], parts[2])
        span = head.through(alternatives[-1].span)
        return Rule(self.symbol(parts[0]), alternatives, span, parameters)

    def symbol(self, token: Token) -> Symbol:
        quoted = token.type == "QUOTED"
        return Symbol(token[1:-1] if quoted else str(token), quoted, span_of(self.source, token))

    def _word(self, token: Token) -> Symbol:
        symbol = self.symbol(token)
        if not symbol.quoted:
            symbol.parameter = self._parameters.get(symbol.name)
        if not symbol.name:
            help = (
                "for the empty string, write `ε` or leave the alternative empty: `S -> a | [0.3]`"
            )
            message = "a terminal cannot be empty"
            self.findings.add(Code.EMPTY_TERMINAL, symbol.span, message, help, guess=EPSILON)
        return symbol

    def _alternatives(self, tree: Tree[Any], opener: Token) -> list[Alternative]:
        parts: list[Any] = [opener, *tree.children]
        return [self._alternative(parts[at + 1], parts[at]) for at in range(0, len(parts), 2)]

    def _alternative(self, tree: Tree[Any], opener: Token) -> Alternative:
        parts: list[Any] = tree.children
        items = [self._item(part) for part in parts[:-1]]
        weight = self._number(parts[-1], parts[-1][1:-1]) if parts[-1] else None
        spans = [each.span for each in (*items, weight) if each]
        if spans:
            return Alternative(items, weight, spans[0].through(spans[-1]))
        end = span_of(self.source, opener).end
        return Alternative([], None, Span(self.source, end, end))

    def _item(self, tree: Tree[Any]) -> Item:
        parts: list[Any] = tree.children
        if tree.data == "symbol":
            return self._word(parts[0])
        if tree.data == "group":
            span = span_of(self.source, parts[0]).through(span_of(self.source, parts[2]))
            return Group(self._alternatives(parts[1], parts[0]), span)
        if tree.data == "anything":
            return Anything(span_of(self.source, parts[0]))
        if tree.data == "complement":
            item = self._item(parts[1])
            return Complement(item, span_of(self.source, parts[0]).through(item.span))
        if tree.data == "both":
            sides = [self._item(part) for part in parts[::2]]
            return Both(sides, sides[0].span.through(sides[-1].span))
        if tree.data == "call":
            arguments = [self._argument(*parts[at : at + 3]) for at in range(1, len(parts) - 1, 2)]
            name = self._word(parts[0])
            return Call(name, arguments, name.span.through(arguments[-1].span))
        chance = self._chance(parts[-1]) if parts[-1] else None
        closer = span_of(self.source, parts[-2])
        last = chance.span if chance else closer
        if tree.data == "cycle":
            self._check_chance(chance, endless=True, takes_mean=False)
            span = span_of(self.source, parts[0]).through(last)
            return Cycle([self._item(part) for part in parts[1:-2]], chance, span)
        item = self._item(parts[0])
        least, most = _OPERATORS.get(parts[1]) or read_count(closer, self.findings)
        repeat = Repeat(item, least, most, chance, item.span.through(last), closer)
        if repeat.takes_chance:
            self._check_chance(chance, endless=most is None, takes_mean=most is None)
        elif chance:
            message = f"`{parts[1]}` takes no `@p`: its counts are equally likely"
            lowest = closer.text[1:-1].partition(",")[0].strip()
            help = f"remove `{chance.span.text}`, or leave the count open: {{{lowest},}}"
            self.findings.add(Code.BAD_REPETITION, chance.span, message, help, guess="")
        return repeat

    def _argument(self, opener: Token, given: Any, closer: Token) -> Group:
        span = span_of(self.source, opener).through(span_of(self.source, closer))
        if isinstance(given, Token):
            angle = self.symbol(given)
            return Group([Alternative([angle], None, angle.span)], span)
        return Group(self._alternatives(given, opener), span)

    def _chance(self, token: Token) -> Number:
        if not has_unit(token[1:]):
            return self._number(token, token[1:])
        span = span_of(self.source, token)
        mean = read_quantity(token[1:], span, self.findings)
        return Number(mean.value, span, mean.unit) if mean else Number(None, span)

    def _number(self, token: Token, text: str) -> Number:
        span = span_of(self.source, token)
        return Number(read_number(text, span, self.findings), span)

    def _check_chance(self, chance: Number | None, endless: bool, takes_mean: bool) -> None:
        if chance is None or chance.value is None:
            return
        if chance.unit:
            if not takes_mean:
                message = f"`{chance.span.text}` is a mean, which only `+`, `*` and `{{3,}}` take"
                self.findings.add(Code.BAD_UNIT, chance.span, message, "write a probability")
                chance.value = None
        elif chance.value > 1 or (endless and chance.value == 1):
            fault = "is above 1" if chance.value > 1 else "repeats for ever, so it never ends"
            help = "write a probability below 1; `+@0.9` gives ten on average"
            self.findings.add(Code.BAD_NUMBER, chance.span, f"`{chance.span.text}` {fault}", help)
            chance.value = None
