"""Which names always derive exactly one step, before drops, insertions and repeats."""

from collections import defaultdict
from collections.abc import Container, Iterable

from .grammar import Grammar, Part
from .graphs import reachable

ONE = frozenset([1])
_SEVERAL = 2


def one_step_names(grammar: Grammar) -> set[str]:
    """Return the author's names that always derive one step, in every instance and turn."""
    own = [name for name in grammar.productions if name not in grammar.helpers]
    counts = step_counts(grammar, own)
    others = {grammar.author_of(name) for name in own if counts[name] != ONE}
    return set(map(grammar.author_of, own)) - others


def step_counts(
    grammar: Grammar, names: Iterable[str], single: Container[str] = ()
) -> dict[str, frozenset[int]]:
    """Return how many steps these names and those below can derive: 0, 1, or 2 for any more.

    The names in `single` count as one step.
    """
    below = reachable(names, lambda name: () if name in single else grammar.children(name))
    counts = {name: ONE if name in single else frozenset[int]() for name in below}
    pending = dict.fromkeys(name for name in below if name not in single)
    users = defaultdict(list)
    for name in pending:
        for child in set(grammar.children(name)):
            users[child].append(name)

    def of_body(body: Iterable[Part]) -> set[int]:
        sums = {0}
        for part in body:
            own = counts[part] if isinstance(part, str) else ONE
            sums = {min(before + count, _SEVERAL) for before in sums for count in own}
        return sums

    while pending:
        name, _ = pending.popitem()
        bodies = (each.body for each in grammar.productions[name] if each.probability)
        if (found := frozenset[int]().union(*map(of_body, bodies))) != counts[name]:
            counts[name] = found
            pending.update(dict.fromkeys(users[name]))
    return counts
