"""New grammars from old ones. Each function adds rules to a grammar that is being built."""

from collections import defaultdict
from collections.abc import Callable, Container

from ..runtime.alphabet import Alphabet
from .grammar import CERTAIN, Body, Grammar, Part, Terminal
from .graphs import reachable


def add_orientations(
    grammar: Grammar,
    other: Grammar,
    bodies: list[Body],
    alphabet: Alphabet,
    stand_in: Callable[[int], Part],
) -> list[list[Body]]:
    """Copy what these bodies of `other` derive, as helpers, once for each of its orientations.

    `stand_in` gives the part for the alphabet's nth terminal. Return the bodies' copies.
    """
    used = dict.fromkeys(other.parts_below(part for body in bodies for part in body))
    copies = []
    for pose, turned in zip(alphabet.orientations, alphabet.turned, strict=True):
        tag = f"<{'m' * pose.mirrored}{round(pose.rotation)}>" * (len(alphabet.turned) > 1)
        names = {name: grammar.add_name(name + tag) for name in other.productions if name in used}
        renamed = {
            part: names[part]
            if isinstance(part, str)
            else stand_in(turned[alphabet.terminal_index[part.name]])
            for part in used
        }
        for name, copy in names.items():
            grammar.helpers[copy] = name
            for each in other.productions[name]:
                grammar.add(copy, tuple(renamed[part] for part in each.body), each.probability)
            if name in other.leaves:
                leaf = stand_in(turned[alphabet.terminal_index[other.leaves[name]]])
                grammar.leaves[copy] = leaf if isinstance(leaf, str) else leaf.name
        copies.append([tuple(renamed[part] for part in body) for body in bodies])
    return copies


def add_contexts(
    grammar: Grammar,
    other: Grammar,
    names: Container[str],
    stand_in: Callable[[Terminal, frozenset[str]], Part],
) -> str:
    """Copy `other`, as helpers, once for each set of these author's names that a rule can lie in.

    `stand_in` gives the part for a terminal that lies in such a set. Return the start's copy.
    """
    copies: dict[tuple[str, frozenset[str]], str] = {}
    pending: list[tuple[str, frozenset[str]]] = []

    def copy_of(name: str, around: frozenset[str]) -> str:
        if name not in other.helpers and (author := other.author_of(name)) in names:
            around |= {author}
        if (name, around) not in copies:
            copies[name, around] = copy = grammar.add_name(f"{name}<{len(copies)}>")
            grammar.helpers[copy] = name
            pending.append((name, around))
        return copies[name, around]

    start = copy_of(other.start, frozenset())
    for name, around in pending:
        for each in other.productions[name]:
            body = (
                copy_of(part, around) if isinstance(part, str) else stand_in(part, around)
                for part in each.body
            )
            grammar.add(copies[name, around], tuple(body), each.probability)
    return start


def add_prefixes(grammar: Grammar) -> dict[str, str]:
    """Return, for each name, a new one that derives what it does up to some step.

    What would have followed that step has probability 1.
    """
    whole, users = dict(grammar.productions), defaultdict[Part, list[Part]](list)
    for name, productions in whole.items():
        for part in (part for each in productions for part in each.body):
            users[part].append(name)
    # A cut falls just after a step, so never in a name that derives nothing.
    steps: list[Part] = [*map(Terminal, grammar.terminals)]
    stepping = set(reachable(steps, users.__getitem__))
    cut = {name: grammar.add_name(f"{name}<cut>") for name in whole if name in stepping}
    for kinds in (grammar.helpers, grammar.leaves, grammar.shown_as):
        kinds.update({cut[name]: kinds[name] for name in cut if name in kinds})
    for name in cut:
        for each in whole[name]:
            user, weight, passed = cut[name], each.probability, 0
            for place, part in enumerate(each.body):
                if part in stepping:
                    onward = grammar.add_helper(cut[name])
                    grammar.add(user, (*each.body[passed:place], onward), weight)
                    grammar.add(onward, (cut[part] if isinstance(part, str) else part,))
                    user, weight, passed = onward, CERTAIN, place
    return cut
