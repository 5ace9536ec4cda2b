"""Makes terminals of what `&` joins, without writing out the product of the channels.

A choice within one channel becomes one factor of a terminal. Only a choice between different
channels multiplies the terminals.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from fractions import Fraction
from functools import reduce

from ..checks.settings import Settings
from ..conjunctions import Conjunction, Option, Uses, reflection, rotation
from ..draft import Draft
from ..grammar import CERTAIN, Part, Terminal, TooLarge
from ..graphs import components, reachable

MAX_TERMS = 1_000
# Terminals times true symbols.
MAX_CHANNEL_CELLS = 4_000_000
# The symbols that all the terminals name.
MAX_OPTIONS = 150_000

# The ways in which one step may be, each with its probability.
Terms = dict[Conjunction, Fraction]


def join_channels(draft: Draft, settings: Settings, faulty: set[str]) -> None:
    """Finish the draft's last operations, and leave its grammar plain."""
    grammar = draft.grammar
    if grammar.channels:
        joiner = _Joiner(draft, faulty)
        joiner.join()
    if draft.operations:
        _inline_operations(draft)
    if grammar.channels:
        joiner.choose_terminals(settings)


def _inline_operations(draft: Draft) -> None:
    """An operation that is one part needs no name. What `!` ruled out has no use or numbers."""
    grammar = draft.grammar
    own = {name: grammar.productions[name] for name in draft.operations}
    same: dict[Part, Part] = {
        n: p[0].body[0] for n, p in own.items() if len(p) == len(p[0].body) == 1
    }

    def inlined(part: Part) -> Part:
        return reachable([part], lambda each: [same[each]] if each in same else [])[-1]

    for name in draft.names_of("not"):
        del draft.operations[name]
    draft.sweep()
    for name, productions in grammar.productions.items():
        grammar.productions[name] = [
            each
            if same.keys().isdisjoint(each.body)
            else replace(each, body=tuple(map(inlined, each.body)))
            for each in productions
        ]


class _Joiner:
    def __init__(self, draft: Draft, faulty: set[str]) -> None:
        self.draft, self.grammar, self.faulty = draft, draft.grammar, faulty
        self.channel_of = {s: at for at, own in enumerate(self.grammar.channels) for s in own}
        self.names = {Conjunction.of(symbol): symbol for symbol in self.channel_of}
        self.meanings = {name: conjunction for conjunction, name in self.names.items()}
        self._namesakes: Counter[str] = Counter()

    def join(self) -> None:
        grammar = self.grammar
        joined = self.draft.names_of("both", "anything")
        joined = [name for name in joined if grammar.author_of(name) not in self.faulty]
        terms: dict[Part, Terms] = {Terminal(n): {c: CERTAIN} for n, c in self.meanings.items()}
        for [name] in components(joined, grammar.children):
            found: list[tuple[Conjunction, Fraction]] = []
            for each in (productions := grammar.productions[name]):
                chosen = each.written_as and len(productions) > 1
                first = Conjunction(uses=frozenset([(each.written_as, CERTAIN)] if chosen else []))
                if each.probability:
                    sides = (terms[part] for part in each.body)
                    found += reduce(self._product, sides, {first: each.probability}).items()
            terms[name] = self._merged(found)
        for name in joined:
            grammar.productions[name] = []
            for conjunction, chance in terms[name].items():
                grammar.add(name, (Terminal(self._name(conjunction)),), chance)

    def choose_terminals(self, settings: Settings) -> None:
        """Keep those that the rules reach, in any of the grammar's orientations."""
        grammar, most = self.grammar, MAX_CHANNEL_CELLS // len(self.channel_of)
        parts = grammar.parts_below([grammar.start])
        used = [
            self.meanings[p.name]
            for p in parts
            if isinstance(p, Terminal) and p.name in self.meanings
        ]
        moves = [rotation(settings.directions, 1)] * ("rotation" in settings.invariant)
        moves += [reflection(settings.directions, grammar.opposites)] * (
            "mirror" in settings.invariant
        )
        grammar.conjunctions, options = {}, 0

        def take(conjunction: Conjunction) -> Iterable[Conjunction]:
            nonlocal options
            if (options := options + sum(map(len, conjunction.factors))) > MAX_OPTIONS:
                raise TooLarge(
                    f"in all orientations, the different steps name over {MAX_OPTIONS:,} symbols"
                )
            grammar.conjunctions[self._name(conjunction)] = conjunction
            if len(grammar.conjunctions) > most:
                raise TooLarge(
                    f"with {len(self.channel_of):,} symbols in its channels, the rules pass the "
                    f"limit of {most:,} different steps"
                )
            return map(conjunction.renamed, moves)

        # A spurious step is `.`, which also gives a grammar with no steps one terminal.
        reachable(used + [Conjunction()] * bool(settings.spurious or not used), take)
        grammar.terminals = dict.fromkeys(grammar.conjunctions)

    def _name(self, conjunction: Conjunction) -> str:
        if conjunction not in self.names:
            name = spelling = conjunction.spelling
            while name in self.meanings:
                self._namesakes[spelling] += 1
                name = f"{spelling}^{self._namesakes[spelling]}"
            self.names[conjunction], self.meanings[name] = name, conjunction
        return self.names[conjunction]

    def _channel(self, factor: frozenset[Option]) -> int:
        return self.channel_of[next(iter(factor)).symbol]

    def _product(self, left: Terms, right: Terms) -> Terms:
        _check_terms(len(left) * len(right))
        found: Terms = defaultdict(Fraction)
        for one, chance in left.items():
            for other, share in right.items():
                factors = tuple(sorted(one.factors + other.factors, key=self._channel))
                uses = _weighted_sum([(one.uses, CERTAIN), (other.uses, CERTAIN)])
                found[Conjunction(factors, uses)] += chance * share
        return found

    def _merged(self, terms: list[tuple[Conjunction, Fraction]]) -> Terms:
        """Make one mixture of the terms that speak only of the same channel."""
        found: Terms = defaultdict(Fraction)
        ways: dict[int, dict[str, list[tuple[Uses, Fraction]]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for term, chance in terms:
            if len(term.factors) != 1:
                found[term] += chance
                continue
            for symbol, share, uses in term.factors[0]:
                whole = _weighted_sum([(term.uses, CERTAIN), (uses, CERTAIN)])
                ways[self.channel_of[symbol]][symbol].append((whole, chance * share))
        for by_symbol in ways.values():
            masses = {s: sum((w for _, w in own), Fraction()) for s, own in by_symbol.items()}
            total = sum(masses.values(), Fraction())
            options = (
                Option(s, mass / total, _weighted_sum((u, w / mass) for u, w in by_symbol[s]))
                for s, mass in masses.items()
            )
            found[Conjunction((frozenset(options),))] += total
        _check_terms(len(found))
        return found


def _weighted_sum(parts: Iterable[tuple[Uses, Fraction]]) -> Uses:
    sums: dict[Hashable, Fraction] = defaultdict(Fraction)
    for uses, weight in parts:
        for choice, times in uses:
            sums[choice] += weight * times
    return frozenset(sums.items())


def _check_terms(count: int) -> None:
    if count > MAX_TERMS:
        raise TooLarge(
            f"an `&` of choices between channels passes the limit of {MAX_TERMS:,} combinations"
        )
