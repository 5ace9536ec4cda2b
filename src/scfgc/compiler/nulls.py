"""The chance that a name derives the empty string."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .equations import Term, least_solution
from .graphs import components


class Nulls:
    """Each rule has a `body` and a `probability`. In a body, only the names are strings."""

    def __init__(self, rules: Mapping[str, Sequence[Any]]) -> None:
        def parts(name: str) -> list[object]:
            return [part for rule in rules[name] for part in rule.body]

        # The names that derive nothing else. They get exactly 1, which can be a double root.
        self.always: set[str] = set()
        for group in components(rules, lambda name: (p for p in parts(name) if isinstance(p, str))):
            if {part for name in group for part in parts(name)}.difference(group) <= self.always:
                self.always.update(group)
        system = {
            name: [
                Term(rule.probability, rule.body)
                for rule in own
                if all(isinstance(part, str) for part in rule.body)
            ]
            for name, own in rules.items()
        }
        self.of_name = least_solution(system | {name: [Term(1.0, ())] for name in self.always})

    def of(self, body: Iterable[Any]) -> float:
        return math.prod(float(self.of_name.get(part, 0)) for part in body)
