"""Lowers groups, repetition and cycles to plain productions."""

from dataclasses import dataclass
from fractions import Fraction

from ...language.codes import Code
from ...language.diagnostics import Findings
from ...language.reader import tokenize
from ...language.source import Span
from ...language.syntax import EPSILON, Alternative, Cycle, Group, Item, Repeat, Rule, Symbol, quote
from ..grammar import Body, Grammar, Outcome, Terminal
from .names import Names
from .normalise import Shares

MAX_SYMBOLS = 500_000
DEFAULT_CHANCE = Fraction(1, 2)


def lower_sugar(names: Names, shares: Shares, findings: Findings) -> Grammar:
    grammar = Grammar(names.start, dict.fromkeys(names.terminals), limit=MAX_SYMBOLS)
    grammar.productions = {name: [] for name in names.rules}
    lowering = _Lowering(grammar, names, shares, findings)
    for name, rules in names.rules.items():
        grammar.spans[name] = rules[0].name.span
        lowering.owner = name
        lowering.choose(
            name, [each for rule in rules if isinstance(rule, Rule) for each in rule.alternatives]
        )
    return grammar


def chance_of(item: Repeat | Cycle) -> Fraction:
    return DEFAULT_CHANCE if item.chance is None or item.chance.value is None else item.chance.value


@dataclass
class _Lowering:
    grammar: Grammar
    names: Names
    shares: Shares
    findings: Findings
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
            body = tuple(part for item in first.items for part in self._lower(item))
            self.grammar.add(name, body, share, (first, *repeats))

    def _spelling(self, alternative: Alternative) -> tuple[str, ...]:
        """Return the same for alternatives that differ only in spaces, quotes or `ε`."""
        words: list[str] = []
        for item in alternative.items:
            if not isinstance(item, Symbol):
                words += (token for token in tokenize(item.span.text) if token.strip())
            elif self.names.is_nonterminal(item):
                words.append(item.name)
            elif item.span.text != EPSILON:
                words.append(quote(item.name))
        return tuple(words)

    def _lower(self, item: Item) -> Body:
        match item:
            case Symbol() if self.names.is_nonterminal(item):
                return (item.name,)
            case Symbol():
                return (Terminal(item.name),) if item.quoted or item.name != EPSILON else ()
            case Group():
                self.choose(name := self._helper(item.span), item.alternatives)
                return (name,)
            case Repeat():
                return self._repeat(item, self._lower(item.item))
            case Cycle():
                return self._cycle(item, [self._lower(part) for part in item.parts])

    def _repeat(self, item: Repeat, once: Body) -> Body:
        self.grammar.reserve(item.least)
        tail: Body = ()
        if item.takes_chance:
            name = self._helper(item.span)
            self._either(name, once if item.most else (*once, name), item)
            tail = (name,)
        elif item.most is not None:
            # With k more allowed, k of the k + 1 counts that remain need another.
            for allowed in range(1, item.most - item.least + 1):
                name = self._helper(item.span)
                self.grammar.add(name, once + tail, Fraction(allowed, allowed + 1))
                self.grammar.add(name, (), Fraction(1, allowed + 1))
                tail = (name,)
        return once * item.least + tail

    def _cycle(self, item: Cycle, parts: list[Body]) -> Body:
        name = self._helper(item.span)
        onward = [self._helper(item.span) for _ in parts]
        for first, part in enumerate(parts):
            lap = tuple(each for body in parts[first:] + parts[:first] for each in body)
            self.grammar.add(name, (*lap, onward[first]), Fraction(1, len(parts)))
            self._either(onward[first], (*part, onward[(first + 1) % len(parts)]), item)
        return (name,)

    def _either(self, name: str, again: Body, item: Repeat | Cycle) -> None:
        self.grammar.add(name, again, chance_of(item), Outcome(item, again=True))
        self.grammar.add(name, (), 1 - chance_of(item), Outcome(item, again=False))

    def _helper(self, span: Span) -> str:
        self.grammar.spans[name := self.grammar.add_helper(self.owner)] = span
        return name
