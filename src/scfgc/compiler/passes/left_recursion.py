"""Turns pure left recursion into right recursion, which the automaton makes a loop.

For an entry A, the name `A after Y` derives what is left of A once a Y stands at its left edge.
"""

import math
from collections import Counter

from ...runtime.tables import MARK_BEGIN, MARK_END, MARK_WRAP
from ..closures import Link, spread
from .rules import Rule, RuleSet

# Each entry to a group copies its rules. Past this, the group is left for the chart to call.
_MAX_COPIED_RULES = 20_000


def turn_left_recursion(given: RuleSet) -> RuleSet:
    rules = dict(given.rules)
    groups = given.components()
    uses = Counter(child for group in groups for name in group for child in given.children(name))
    uses[given.start] += 1
    for group in groups:
        if given.recurs_only_at(group, -1) or not given.recurs_only_at(group, 0):
            continue
        inner_uses = Counter(child for name in group for child in given.children(name))
        entries = [name for name in group if uses[name] > inner_uses[name]]
        if (len(entries) - 1) * sum(len(given.rules[name]) for name in group) <= _MAX_COPIED_RULES:
            for entry in entries:
                rules.update(_turned(entry, {name: given.rules[name] for name in group}))
    return RuleSet(given.start, rules, given.scans)


def _turned(entry: str, group: dict[str, list[Rule]]) -> dict[str, list[Rule]]:
    corners = [
        Link.of(name, rule.body[0], math.log(rule.probability))
        for name, rules in group.items()
        for rule in rules
        if rule.body and rule.body[0] in group
    ]
    # How often each name is a left corner of the entry. Dividing by it keeps the rules proper.
    log_mass = spread(corners, entry)
    after = {name: f"{entry} after {name}" for name in group}
    turned: dict[str, list[Rule]] = {name: [] for name in (entry, *after.values())}
    for name, rules in group.items():
        for body, probability, marks in rules:
            if body and isinstance(corner := body[0], str) and corner in group:
                weight = math.exp(math.log(probability) + log_mass[name] - log_mass[corner])
                wraps = tuple((MARK_WRAP, production) for _, production in marks)
                turned[after[corner]].append(Rule((*body[1:], after[name]), weight, wraps))
            else:
                weight = math.exp(math.log(probability) + log_mass[name])
                turned[entry].append(Rule((*body, after[name]), weight, ((MARK_BEGIN, 0), *marks)))
    turned[after[entry]].append(Rule((), math.exp(-log_mass[entry]), ((MARK_END, 0),)))
    return turned
