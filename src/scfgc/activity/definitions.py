"""What counts as an activity, and its prior."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from ..compiler.closures import Link, spread
from ..compiler.grammar import Grammar, Part, Terminal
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
