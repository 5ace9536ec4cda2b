"""A grammar whose calls and operators are still to be written out, and the copying that does so."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Generic, Literal, NamedTuple, TypeVar

from ..language.source import Span
from .grammar import Body, Grammar, Part, Production
from .graphs import reachable

Key = TypeVar("Key", bound=Hashable)

# A "turn" reflects its operand if `mirrored`, and then turns it by `places`. An "any turn" is to
# any place. "Timed" is just its operand, which must be one step as it is counted in units.
Kind = Literal["call", "turn", "any turn", "shuffle", "both", "not", "anything", "timed"]


class Operation(NamedTuple):
    kind: Kind
    operands: Body = ()
    template: str = ""
    places: int = 0
    mirrored: bool = False


@dataclass
class Draft:
    """Each of `operations` is a helper of the grammar, which gets its productions from a pass."""

    grammar: Grammar
    ring: tuple[str, ...]
    operations: dict[str, Operation] = field(default_factory=dict)
    # For each template, the helpers that stand for its parameters.
    parameters: dict[str, tuple[str, ...]] = field(default_factory=dict)
    _turns: dict[Operation, str] = field(default_factory=dict)

    def add_helper(self, owner: str, span: Span) -> str:
        self.grammar.spans[name := self.grammar.add_helper(owner)] = span
        return name

    def add_helper_like(self, other: str) -> str:
        return self.add_helper(self.grammar.author_of(other), self.grammar.spans[other])

    def add(self, operation: Operation, name: str) -> str:
        self.grammar.reserve(1 + len(operation.operands))
        self.operations[name] = operation
        return name

    def operation(self, part: Part, kind: Kind) -> Operation | None:
        found = self.operations.get(part) if isinstance(part, str) else None
        return found if found and found.kind == kind else None

    def names_of(self, *kinds: Kind) -> list[str]:
        return [name for name, each in self.operations.items() if each.kind in kinds]

    def turned(self, part: Part, places: int, mirrored: bool, like: str) -> Part:
        """Turns of turns are one, so that a recursion through them comes back to its start."""
        if inner := self.operation(part, "turn"):
            places += -inner.places if mirrored else inner.places
            part, mirrored = inner.operands[0], mirrored != inner.mirrored
        turn = Operation("turn", (part,), places=places % max(len(self.ring), 1), mirrored=mirrored)
        if not (turn.places or mirrored):
            return part
        if turn not in self._turns:
            self._turns[turn] = self.add(turn, self.add_helper_like(like))
        return self._turns[turn]

    def parts_of(self, name: Part) -> Iterator[Part]:
        if isinstance(name, str):
            yield from (part for each in self.grammar.productions[name] for part in each.body)
            yield from self.operations[name].operands if name in self.operations else ()

    def users(self, names: Iterable[str]) -> dict[Part, list[Part]]:
        """Return, for each part, those of these names that hold it."""
        found = defaultdict[Part, list[Part]](list)
        for name in names:
            for part in dict.fromkeys(self.parts_of(name)):
                found[part].append(name)
        return found

    def authored(self) -> list[str]:
        grammar = self.grammar
        plain = (name for name in grammar.productions if name not in self.parameters)
        return [name for name in plain if grammar.author_of(name) == name]

    def sweep(self) -> None:
        """Forget the helpers and copies that none of the author's names leads to."""
        roots: list[Part] = [*self.authored()]
        grammar, used = self.grammar, set(reachable(roots, self.parts_of))
        for name in [each for each in grammar.productions if each not in used]:
            if name not in self.parameters:
                del grammar.spans[name]
            for table in (grammar.productions, grammar.helpers, grammar.shown_as, self.operations):
                table.pop(name, None)
        self._turns.clear()


class Copies(Generic[Key]):
    """Rewrites a draft, making a copy of a name for each key that it is asked for with.

    `translate` gives what a part becomes under a key. Under the `plain` key a name stays itself.
    """

    def __init__(self, draft: Draft, plain: Key, translate: Callable[[Part, Key], Part]) -> None:
        self._draft, self._plain, self._translate = draft, plain, translate
        self._made: dict[tuple[str, Key], str] = {}
        self._pending: list[tuple[str, Key, str]] = []

    def __contains__(self, copy: tuple[str, Key]) -> bool:
        return copy in self._made

    def of(self, name: str, key: Key, tag: str = "") -> str:
        """`tag` tells the copies of an author's name apart in listings."""
        if (name, key) not in self._made:
            grammar = self._draft.grammar
            if key == self._plain:
                copy = name
            elif name in grammar.helpers:
                copy = self._draft.add_helper_like(name)
            else:
                copy = grammar.add_name(f"{name}<{tag}>")
                grammar.shown_as[copy], grammar.spans[copy] = (
                    grammar.author_of(name),
                    grammar.spans[name],
                )
            self._made[name, key] = copy
            self._pending.append((name, key, copy))
        return self._made[name, key]

    def rewrite(self) -> None:
        draft, grammar = self._draft, self._draft.grammar
        productions: dict[str, list[Production]] = {}
        operations: dict[str, Operation] = {}
        for name in draft.authored():
            self.of(name, self._plain)
        for name, key, copy in self._pending:
            own = grammar.productions[name]
            if copy != name:
                grammar.reserve(1 + sum(1 + len(each.body) for each in own))
            productions[copy] = [replace(each, body=self._body(each.body, key)) for each in own]
            if operation := draft.operations.get(name):
                operations[copy] = operation._replace(operands=self._body(operation.operands, key))
        grammar.productions.update(productions)
        draft.operations.update(operations)
        draft.sweep()

    def _body(self, body: Body, key: Key) -> Body:
        return tuple(self._translate(part, key) for part in body)
