"""Writes out `mirror`, as a reflected copy of each name that a reflection changes."""

from ..conjunctions import reflection
from ..draft import Copies, Draft
from ..grammar import Part, Terminal
from ..graphs import reachable


def expand_mirrors(draft: Draft) -> None:
    """What remains of each turn is a rotation."""
    if not any(each.mirrored for each in draft.operations.values()):
        return
    reflected = reflection(draft.ring, draft.grammar.opposites)
    sided: list[Part] = [*map(Terminal, reflected)]
    changed = set(reachable(sided, draft.users(draft.grammar.productions).__getitem__))

    def translate(part: Part, mirrored: bool) -> Part:
        if isinstance(part, Terminal):
            return Terminal(reflected.get(part.name, part.name)) if mirrored else part
        if turn := draft.operation(part, "turn"):
            operand = translate(turn.operands[0], mirrored != turn.mirrored)
            return draft.turned(
                operand, -turn.places if mirrored else turn.places, False, like=part
            )
        return copies.of(part, mirrored and part in changed, "m")

    copies = Copies(draft, False, translate)
    copies.rewrite()
