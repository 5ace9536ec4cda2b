"""Chooses the names that the chart calls. All others are inlined into their users' automata."""

from collections import Counter, defaultdict

from .rules import RuleSet

# The most symbols that copying may add, for one group of names and for the whole grammar.
_GROUP_BUDGET = 20_000
_TOTAL_BUDGET = 100_000


def choose_calls(given: RuleSet) -> set[str]:
    """A name is called if it embeds itself, or if inlining would copy it too often.

    An inlined name is copied once for each distinct thing that can follow it. A use at the
    end of a body shares its user's copies, so `contexts` holds them by identity.
    """
    called: set[str] = set()
    contexts: dict[str, dict[object, int]] = defaultdict(dict, {given.start: {None: 1}})
    budget = _TOTAL_BUDGET
    for group in reversed(given.components()):
        own = {key: count for name in group for key, count in contexts.pop(name, {}).items()}
        size = sum(1 + len(rule.body) for name in group for rule in given.rules[name])
        copies = sum(own.values())
        added = size * (copies - 1)
        if added > min(budget, _GROUP_BUDGET) or not given.recurs_only_at(group, -1):
            called.update(group)
            own, copies = {}, 1
        else:
            budget -= added
        inner_uses: Counter[str] = Counter()
        for name in group:
            for rule in given.rules[name]:
                tail = rule.body[-1] if own and rule.body else None
                inner = rule.body[:-1] if own else rule.body
                inner_uses.update(symbol for symbol in inner if isinstance(symbol, str))
                if isinstance(tail, str):
                    contexts[tail].update(own)
        for child, uses in inner_uses.items():
            contexts[child][group[0], child] = uses * copies
    return called
