"""Writes out `shuffle`, with a name for each subset of the parts that may still be to come."""

from fractions import Fraction

from ..draft import Draft
from ..grammar import Body


def expand_shuffles(draft: Draft) -> None:
    for name in draft.names_of("shuffle"):
        parts = draft.operations.pop(name).operands
        # By the bits of the parts that remain. Each subset comes after all that it holds.
        rests: list[Body] = [()]
        for subset in range(1, 1 << len(parts)):
            head = name if subset == (1 << len(parts)) - 1 else draft.add_helper_like(name)
            members = [at for at in range(len(parts)) if subset >> at & 1]
            for at in members:
                body = (parts[at], *rests[subset ^ (1 << at)])
                draft.grammar.add(head, body, Fraction(1, len(members)))
            rests.append((head,))
