"""Decides what a bracket that touches a name is: a call, an operator, or just a group.

That depends on the names in all of a grammar's files, so it waits until they have been read.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from .codes import Code
from .diagnostics import Findings, nearest
from .numbers import read_signed
from .syntax import (
    OPERATORS,
    Both,
    BrokenRule,
    Call,
    Complement,
    Cycle,
    Directive,
    Group,
    Item,
    Number,
    Operator,
    Repeat,
    Rule,
    Statement,
    Symbol,
)

MAX_SHUFFLED = 10

_USAGES = {
    "rotate": "`rotate(X)` or `rotate(X, 90)`",
    "mirror": "`mirror(X)`",
    "shuffle": "`shuffle(A B C)`, with any alternatives in a group of their own",
}


def plain_words(statements: Iterable[Statement]) -> set[str]:
    """Return the words that are declared, or defined without parameters."""
    found = set()
    for each in statements:
        if isinstance(each, Rule) and not each.parameters:
            found.add(each.name.name)
        elif isinstance(each, Directive) and each.name in (
            "terminals",
            "directions",
            "still",
            "missing",
            "measure",
        ):
            found.update(word.name for word in each.words)
    return found


def settle_brackets(statements: list[Statement], whole: bool, findings: Findings) -> list[Symbol]:
    """Rewrite the rules in place. Return the unknown words that touch a plain group."""
    rules = [each for each in statements if isinstance(each, Rule)]
    broken = {each.name.name for each in statements if isinstance(each, BrokenRule)}
    settler = _Settler(plain_words(statements), broken, whole, findings)
    firsts: dict[str, Rule] = {}
    for rule in rules:
        first = firsts.setdefault(rule.name.name, rule)
        if len(first.parameters) != len(rule.parameters):
            message = (
                f"`{rule.name.name}` has {_parameters(len(first.parameters))} at {first.span.place}"
            )
            help = "give all of a name's rules the same number"
            findings.add(Code.BAD_CALL, rule.name.span, message, help)
            broken.add(rule.name.name)
    settler.templates = {name: rule for name, rule in firsts.items() if rule.parameters}
    for rule in rules:
        for alternative in rule.alternatives:
            alternative.items = settler.sequence(alternative.items)
    return settler.strangers


def _parameters(count: int) -> str:
    return f"{count or 'no'} parameter{'s' * (count != 1)}"


@dataclass
class _Settler:
    plain: set[str]
    # Names whose parameters are unknown, through a mistake that has been reported.
    broken: set[str]
    whole: bool
    findings: Findings
    templates: dict[str, Rule] = field(default_factory=dict)
    strangers: list[Symbol] = field(default_factory=list)

    def sequence(self, items: Iterable[Item]) -> list[Item]:
        return [each for item in items for each in self._settled(item)]

    def _settled(self, item: Item) -> list[Item]:
        """A name and a group are two items, and each takes the operators on its own side."""
        match item:
            case Symbol(quoted=False, parameter=None) if item.name in self.templates:
                return [self._call(Call(item, [], item.span))]
            case Group():
                for alternative in item.alternatives:
                    alternative.items = self.sequence(alternative.items)
            case Cycle():
                item.parts = self.sequence(item.parts)
            case Repeat():
                *before, item.item = self._settled(item.item)
                item.span = item.item.span.through(item.span)
                return [*before, item]
            case Complement():
                item.item, *after = self._settled(item.item)
                item.span = item.span.through(item.item.span)
                return [item, *after]
            case Both():
                runs: list[list[Item]] = [[]]
                for first, *others in map(self._settled, item.sides):
                    runs[-1].append(first)
                    runs += ([each] for each in others)
                return [Both(r, r[0].span.through(r[-1].span)) if r[1:] else r[0] for r in runs]
            case Call():
                return self._bracket(item)
        return [item]

    def _bracket(self, call: Call) -> list[Item]:
        name, free = call.name.name, call.name.parameter is None
        is_operator = (
            free
            and name in OPERATORS
            and not any(name in own for own in (self.plain, self.templates, self.broken))
        )
        degrees = self._angle(call) if is_operator and name == "rotate" else None
        self.sequence(call.arguments)
        if is_operator:
            return [self._operator(call, degrees)]
        if free and (name in self.templates or name in self.broken):
            return [self._call(call)]
        if len(call.arguments) == 1:
            if free and name not in self.plain:
                self.strangers.append(call.name)
            return [call.name, call.arguments[0]]
        if self.whole:
            guess = nearest(name, [*self.templates, *OPERATORS]) if name not in self.plain else None
            help = (
                f"did you mean `{guess}`?"
                if guess
                else "if this is a group, separate its items with spaces"
            )
            message = f"`{name}` has no rules with parameters"
            self.findings.add(Code.BAD_CALL, call.name.span, message, help, guess=guess)
        call.broken = True
        return [call]

    def _call(self, call: Call) -> Call:
        name = call.name.name
        if name in self.broken:
            call.broken = True
        elif len(wanted := self.templates[name].parameters) != len(call.arguments):
            message = f"`{name}` has {_parameters(len(wanted))}, and is given {len(call.arguments) or 'none'}"
            usage = f"{name}({', '.join(each.name for each in wanted)})"
            help = f"write it like `{usage}`, with the bracket touching the name"
            self.findings.add(Code.BAD_CALL, call.span, message, help)
            call.broken = True
        return call

    def _angle(self, call: Call) -> Number | None:
        """Take the angle out of the arguments, as it is no symbol."""
        if len(call.arguments) != 2:
            return None
        span = (
            (given := call.arguments.pop())
            .alternatives[0]
            .span.through(given.alternatives[-1].span)
        )
        return Number(read_signed(span.text, span, self.findings), span)

    def _operator(self, call: Call, degrees: Number | None) -> Item:
        name, [first, *others] = call.name.name, call.arguments
        items = first.sequence
        if others or items == [] or (name == "shuffle" and items is None):
            message = f"`{name}` does not have the right form"
            self.findings.add(Code.BAD_CALL, call.span, message, f"write it like {_USAGES[name]}")
        elif name == "shuffle" and len(items or ()) > MAX_SHUFFLED:
            message = f"`shuffle` is limited to {MAX_SHUFFLED} parts"
            self.findings.add(
                Code.TOO_LARGE,
                call.span,
                message,
                "put some of the parts in a group, which keeps their order",
            )
        else:
            return Operator(name, items or [first], degrees, call.span)
        call.broken = True
        return call
