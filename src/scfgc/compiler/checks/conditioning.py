"""`%normalize global`: probabilities that make each tree's proportional to its weight."""

import decimal
import math
from dataclasses import replace
from fractions import Fraction

from ...language.codes import Code
from ...language.diagnostics import Findings, listing
from ..equations import PRECISE, Diverges, Term, least_solution, to_decimal
from ..grammar import Grammar
from ..graphs import reachable
from .settings import Settings


def condition(
    grammar: Grammar, settings: Settings, faulty: set[str], findings: Findings
) -> Grammar:
    """Rescale the weighted names. Those whose total diverges are added to `faulty`."""
    weighted = {
        name: None
        for name in reachable([grammar.start], grammar.children)
        if settings.normalize.get(grammar.spans[name].source) == "global"
    }
    if not weighted:
        return grammar
    # Names from other files are proper already, and count as 1.
    system = {
        name: [
            Term(
                each.probability,
                tuple(p for p in each.body if isinstance(p, str) and p in weighted),
            )
            for each in grammar.productions[name]
        ]
        for name in weighted
    }
    if any(grammar.author_of(name) in faulty for name in weighted):
        faulty.update(weighted)
        return grammar
    try:
        totals = least_solution(system)
    except Diverges as error:
        culprits = grammar.authored(error.names)
        message = f"the total weight of the trees of {listing(culprits)} diverges to infinity"
        help = "lower the weights of the recursive alternatives, or use plain `%normalize`"
        findings.add(Code.DIVERGES, grammar.spans[culprits[0]], message, help)
        faulty.update(weighted)
        return grammar
    productions = dict(grammar.productions)
    with decimal.localcontext(PRECISE):
        for name, total in totals.items():
            masses = [
                math.prod((totals.get(each, 0) for each in factors), start=to_decimal(weight))
                for weight, factors in system[name]
            ]
            productions[name] = [
                replace(each, probability=Fraction(float(mass / total)))
                for each, mass in zip(productions[name], masses, strict=True)
            ]
    return grammar.with_productions(productions)
