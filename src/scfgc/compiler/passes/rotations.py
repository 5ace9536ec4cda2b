"""Writes out `rotate`, as a turned copy of each name that a turn changes."""

from fractions import Fraction

from ..draft import Copies, Draft
from ..grammar import Part, Terminal
from ..graphs import reachable


def expand_rotations(draft: Draft) -> None:
    if not draft.names_of("turn", "any turn"):
        return
    grammar, ring = draft.grammar, draft.ring
    place = {direction: at for at, direction in enumerate(ring)}
    # What is turned to every place is the same however it is turned again, and needs no copies.
    free = dict.fromkeys(draft.names_of("any turn"))
    users = draft.users(name for name in grammar.productions if name not in free)
    directions: list[Part] = [*map(Terminal, ring)]
    changed = set(reachable(directions, users.__getitem__))
    for name in free:
        body = draft.operations.pop(name).operands
        for places in range(len(ring)):
            turned = tuple(draft.turned(part, places, False, like=name) for part in body)
            grammar.add(name, turned, Fraction(1, len(ring)))

    def translate(part: Part, places: int) -> Part:
        if turn := draft.operation(part, "turn"):
            return translate(turn.operands[0], (places + turn.places) % len(ring))
        if part not in changed:
            return part if isinstance(part, Terminal) else copies.of(part, 0)
        if isinstance(part, Terminal):
            return Terminal(ring[(place[part.name] + places) % len(ring)])
        return copies.of(part, places, str(round(360 * places / len(ring))))

    copies = Copies(draft, 0, translate)
    copies.rewrite()
