"""What counts as an activity, and its prior."""

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from ..compiler.closures import Link, spread
from ..compiler.grammar import Body, Grammar, Part, Terminal
from ..compiler.graphs import cheapest_ways, reachable
from ..compiler.pipeline import Checked, robust_grammar
from ..language.diagnostics import nearest
from ..runtime.errors import InputError

# A critical grammar uses its names infinitely often. Just short of that, the ratios are finite.
_JUST_BELOW_ONE = 1 - 1e-9


class Activity(NamedTuple):
    name: str
    body: tuple[Part, ...]
    prior: Fraction


class Activities(NamedTuple):
    # The author's, with its robustness written out.
    grammar: Grammar
    each: list[Activity]


def find_activities(checked: Checked, names: Iterable[str] | None = None) -> Activities:
    grammar = robust_grammar(checked)
    if names is None:
        found = [
            Activity(" ".join(each.text.split()), each.body, each.probability)
            for each in grammar.productions[grammar.start]
            if each.body
        ]
    else:
        unique = dict.fromkeys([names] if isinstance(names, str) else names)
        found = [_named(checked, grammar, name) for name in unique]
    if not any(
        isinstance(part, Terminal) for each in found for part in grammar.parts_below(each.body)
    ):
        raise InputError("every activity is empty: choose names whose rules produce a symbol")
    total = sum(each.prior for each in found)
    return Activities(grammar, [each._replace(prior=each.prior / total) for each in found])


def can_be_rejoined(activities: Activities) -> list[bool]:
    """Tell for each activity whether every symbol in it can also begin it, with none dropped."""
    grammar = activities.grammar
    rules = {
        name: [each.body for each in own]
        for name, own in grammar.productions.items()
        if name not in grammar.leaves
    }
    ways: list[tuple[Part, Body, float]] = [(n, body, 0) for n in rules for body in rules[n]]
    empty = cheapest_ways(ways)

    def openings(body: Body) -> Iterator[Part]:
        for part in body:
            yield part
            if part not in empty:
                return

    def symbols(body: Body, chosen: Callable[[Body], Iterable[Part]]) -> set[str]:
        def inner(part: Part) -> list[Part]:
            bodies = rules.get(part, []) if isinstance(part, str) else []
            return [each for own in bodies for each in chosen(own)]

        found = (each for each in reachable(chosen(body), inner) if each not in rules)
        return {grammar.leaves[each] if isinstance(each, str) else each.name for each in found}

    return [symbols(each.body, openings) == symbols(each.body, iter) for each in activities.each]


def _named(checked: Checked, grammar: Grammar, name: str) -> Activity:
    """Its prior is how often a derivation is expected to use the name, other than inside itself.

    A name with instances, turns or reflections is their mixture, which is added to the grammar.
    """
    if name not in checked.names.rules:
        guess = nearest(name, checked.names.rules)
        help = f"did you mean {guess}?" if guess else "an activity is a name that has rules"
        raise InputError(f"the grammar has no nonterminal {name!r}; {help}")
    copies = dict.fromkeys(n for n in grammar.productions if grammar.shown_as.get(n, n) == name)
    if not copies:
        where = "use it in a rule" + " and not only beside `&` or `!`" * bool(grammar.channels)
        raise InputError(
            f"the start symbol {grammar.start} never leads to {name}: {where}, or leave it out"
        )
    damping = 1.0 if checked.summary()["expected_length"] is not None else _JUST_BELOW_ONE
    links = [
        Link.of(user, part, math.log(each.probability * damping))
        for user, productions in grammar.productions.items()
        if user not in copies
        for each in productions
        for part in each.body
        if isinstance(part, str)
    ]
    logs = spread(links, grammar.start)
    uses = {copy: Fraction(math.exp(logs[copy])) for copy in copies if copy in logs}
    total = sum(uses.values(), Fraction())
    if len(uses) == 1:
        return Activity(name, (*uses,), total)
    mixture = grammar.add_helper(name)
    for copy, share in uses.items():
        grammar.add(mixture, (copy,), share / total)
    return Activity(name, (mixture,), total)
