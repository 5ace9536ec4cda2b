"""Lowers groups, repetition and cycles to plain productions, and the rest to operations."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from ...language.codes import Code
from ...language.diagnostics import Findings
from ...language.source import Span
from ...language.syntax import (
    EPSILON,
    Alternative,
    Anything,
    Both,
    Call,
    Complement,
    Cycle,
    Group,
    Item,
    Operator,
    Repeat,
    Rule,
    Symbol,
    quote,
    walk,
)
from ...language.tokens import tokenize
from ..draft import Draft, Kind, Operation
from ..grammar import Body, Grammar, Outcome, Part, Terminal
from .durations import chance_of, duration_of, has_units
from .measures import check_reflection
from .names import Names
from .normalise import Shares
from .settings import Settings

MAX_SYMBOLS = 500_000

# Stands for something with a mistake, which has been reported.
_UNKNOWN = Terminal("")


def lower_sugar(names: Names, shares: Shares, settings: Settings, findings: Findings) -> Draft:
    grammar = Grammar(names.start, dict.fromkeys(names.terminals), limit=MAX_SYMBOLS)
    grammar.productions = {name: [] for name in names.rules}
    bands = set(settings.bands)
    main = tuple(each for each in names.terminals if each not in bands)
    channels = tuple(filter(None, [main, *(each.measure.bands for each in settings.measures)]))
    grammar.channels, grammar.opposites = channels * (len(channels) > 1), settings.opposites
    draft = Draft(grammar, settings.directions)
    templates = {name: count for name in names.rules if (count := names.parameter_count(name))}
    lowering = _Lowering(draft, grammar, names, shares, settings, findings, templates)
    for name, rules in names.rules.items():
        span = grammar.spans[name] = rules[0].name.span
        lowering.owner = name
        if name in templates:
            draft.parameters[name] = tuple(
                draft.add_helper(name, span) for _ in range(templates[name])
            )
        lowering.choose(
            name, [each for rule in rules if isinstance(rule, Rule) for each in rule.alternatives]
        )
    return draft


@dataclass
class _Lowering:
    draft: Draft
    grammar: Grammar
    names: Names
    shares: Shares
    settings: Settings
    findings: Findings
    templates: dict[str, int]
    owner: str = ""

    def choose(self, name: str, alternatives: list[Alternative]) -> None:
        alike: dict[tuple[str, ...], list[Alternative]] = {}
        for alternative in alternatives:
            alike.setdefault(self._spelling(alternative), []).append(alternative)
        for first, *repeats in alike.values():
            share = self.shares.of.get(first, Fraction(1))
            for again in repeats:
                message = f"`{self.owner}` has this alternative already, at {first.span.place}"
                help = "their probabilities add: write it once, with the sum"
                self.findings.add(Code.DUPLICATE, again.span, message, help)
                share += self.shares.of.get(again, 0)
            self.grammar.add(name, self._sequence(first.items), share, (first, *repeats))

    def _spelling(self, alternative: Alternative) -> tuple[str, ...]:
        """Return the same for alternatives that differ only in spaces, quotes or `ε`."""
        words: list[str] = []
        for item in alternative.items:
            if not isinstance(item, Symbol):
                words += (token for token in tokenize(item.span.text) if token.strip())
                # Two rules of a template may give one word to different parameters.
                inner = (each for each in walk([item]) if isinstance(each, Symbol))
                words += (f"#{e.parameter}" for e in inner if e.parameter is not None)
            elif item.parameter is not None:
                words.append(f"#{item.parameter}")
            elif self.names.is_nonterminal(item):
                words.append(item.name)
            elif item.span.text != EPSILON:
                words.append(quote(item.name))
        return tuple(words)

    def _lower(self, item: Item) -> Body:
        match item:
            case Symbol() if item.parameter is not None:
                return (self.draft.parameters[self.owner][item.parameter],)
            case Symbol() if self.names.is_nonterminal(item):
                return (_UNKNOWN if item.name in self.templates else item.name,)
            case Symbol():
                return (Terminal(item.name),) if item.quoted or item.name != EPSILON else ()
            case Group():
                self.choose(name := self._helper(item.span), item.alternatives)
                return (name,)
            case Repeat():
                timed = has_units(item)
                once = (
                    self._operate("timed", [item.item], item.span)
                    if timed
                    else self._lower(item.item)
                )
                return self._repeat(item, once)
            case Cycle():
                return self._cycle(item, [self._lower(part) for part in item.parts])
            case Anything():
                return self._operate("anything", [], item.span)
            case Complement():
                return self._operate("not", [item.item], item.span)
            case Both():
                return self._operate("both", item.sides, item.span)
            case Call(broken=True):
                return (_UNKNOWN,)
            case Call():
                return self._operate("call", item.arguments, item.span, item.name.name)
            case Operator("shuffle"):
                return self._operate("shuffle", item.items, item.span)
            case Operator():
                return self._turn(item, self._sequence(item.items))

    def _sequence(self, items: list[Item]) -> Body:
        return tuple(part for item in items for part in self._lower(item))

    def _one_part(self, item: Item) -> Part:
        items = item.sequence if isinstance(item, Group) else None
        body = self._lower(item) if items is None else self._sequence(items)
        if len(body) == 1:
            return body[0]
        self.grammar.add(name := self._helper(item.span), body)
        return name

    def _operate(self, kind: Kind, items: Iterable[Item], span: Span, template: str = "") -> Body:
        operation = Operation(kind, tuple(map(self._one_part, items)), template)
        return (self.draft.add(operation, self._helper(span)),)

    def _turn(self, item: Operator, body: Body) -> Body:
        ring, mirrored = self.settings.directions, item.name == "mirror"
        if not ring and not (mirrored and self.settings.opposites):
            if self.settings.whole:
                message = (
                    f"`{item.name}` needs `%directions`" + " or a measure of `turn`" * mirrored
                )
                help = "list the headings clockwise from north: `%directions n e s w`"
                self.findings.add(Code.BAD_TURN, item.span, message, help)
            return body
        if mirrored:
            check_reflection(self.settings, item.span, self.findings)
        elif item.degrees is None:
            return (self.draft.add(Operation("any turn", body), self._helper(item.span)),)
        places = Fraction((item.degrees and item.degrees.value) or 0) * len(ring) / 360
        if item.degrees and places.denominator != 1:
            apart = Fraction(360, len(ring))
            exact = Fraction(f"{float(apart):g}") == apart
            message = (
                f"{item.degrees.span.text} degrees falls between two of the {len(ring)} directions"
            )
            help = f"write a multiple of {format(float(apart), 'g') if exact else apart}"
            self.findings.add(Code.BAD_TURN, item.degrees.span, message, help)
        return tuple(self.draft.turned(p, int(places), mirrored, like=self.owner) for p in body)

    def _repeat(self, item: Repeat, once: Body) -> Body:
        least, most, chance = duration_of(item, self.settings, self.findings)
        self.grammar.reserve(least)
        tail: Body = ()
        if item.takes_chance:
            name = self._helper(item.span)
            self._either(name, once if most else (*once, name), item, chance)
            tail = (name,)
        elif most is not None:
            # With k more allowed, k of the k + 1 counts that remain need another.
            for allowed in range(1, most - least + 1):
                name = self._helper(item.span)
                self.grammar.add(name, once + tail, Fraction(allowed, allowed + 1))
                self.grammar.add(name, (), Fraction(1, allowed + 1))
                tail = (name,)
        return once * least + tail

    def _cycle(self, item: Cycle, parts: list[Body]) -> Body:
        name = self._helper(item.span)
        onward = [self._helper(item.span) for _ in parts]
        for first, part in enumerate(parts):
            lap = tuple(each for body in parts[first:] + parts[:first] for each in body)
            self.grammar.add(name, (*lap, onward[first]), Fraction(1, len(parts)))
            again = (*part, onward[(first + 1) % len(parts)])
            self._either(onward[first], again, item, chance_of(item, self.settings))
        return (name,)

    def _either(self, name: str, again: Body, item: Repeat | Cycle, chance: Fraction) -> None:
        self.grammar.add(name, again, chance, Outcome(item, again=True))
        self.grammar.add(name, (), 1 - chance, Outcome(item, again=False))

    def _helper(self, span: Span) -> str:
        return self.draft.add_helper(self.owner, span)
