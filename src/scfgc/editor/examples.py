"""An example of what a name derives, found without randomness."""

import math
from collections.abc import Iterator

from ..compiler.grammar import Grammar, Terminal
from ..compiler.graphs import cheapest_ways, reachable

# Of one body's names, how many are tried as the one that must derive something.
_MOST_TRIED = 16

# A name, and whether it must derive something.
_Goal = tuple[str, bool]
_Body = tuple[_Goal | Terminal, ...]


def example(grammar: Grammar, name: str) -> Iterator[str] | None:
    """Return the terminals of the likeliest derivation that has any, if one has.

    None means that the name derives nothing. The terminals are lazy, as they can be countless.
    """
    best = _best_bodies(grammar, name)
    goal = next((each for each in ((name, True), (name, False)) if each in best), None)
    return goal and _terminals(goal, best)


def _terminals(goal: _Goal, best: dict[_Goal, _Body]) -> Iterator[str]:
    pending: list[_Goal | Terminal] = [goal]
    while pending:
        part = pending.pop()
        if isinstance(part, Terminal):
            yield part.name
        else:
            pending += reversed(best[part])


def _best_bodies(grammar: Grammar, name: str) -> dict[_Goal, _Body]:
    """Parts that derive nothing are left out of a body."""
    ways = list(_ways(grammar, name))
    needs = [(goal, [p for p in body if isinstance(p, tuple)], cost) for goal, body, cost in ways]
    best: dict[_Goal, _Body] = {}
    for goal, (way, _) in cheapest_ways(needs).items():
        best[goal] = tuple(
            part for part in ways[way][1] if isinstance(part, Terminal) or best[part]
        )
    return best


def _ways(grammar: Grammar, start: str) -> Iterator[tuple[_Goal, _Body, float]]:
    for name in reachable([start], grammar.children):
        for production in grammar.productions[name]:
            if not float(production.probability):
                continue
            cost = -math.log(production.probability)
            body: _Body = tuple(
                p if isinstance(p, Terminal) else (p, False) for p in production.body
            )
            yield (name, False), body, cost
            if any(isinstance(part, Terminal) for part in body):
                yield (name, True), body, cost
                continue
            for child in list(dict.fromkeys(production.body))[:_MOST_TRIED]:
                at = production.body.index(child)
                yield (name, True), (*body[:at], (str(child), True), *body[at + 1 :]), cost
