"""Lowers `%dropped`, `%spurious` and `%repeat` to productions."""

from dataclasses import replace

from ..checks.settings import Settings
from ..conjunctions import Conjunction
from ..grammar import Body, Grammar, Outcome, Part, Terminal
from ..graphs import reachable


def keep_reachable(grammar: Grammar) -> Grammar:
    """Drop the names and productions that no derivation uses."""
    used = set(reachable([grammar.start], grammar.children))
    return grammar.with_productions(
        {
            name: [each for each in productions if each.probability]
            for name, productions in grammar.productions.items()
            if name in used
        }
    )


def add_robustness(plain: Grammar, settings: Settings) -> Grammar:
    """Replace each terminal by a name that derives the steps it may leave."""
    if not (settings.dropped or settings.spurious or settings.repeat):
        return plain
    grammar = plain.with_productions(dict(plain.productions))

    def either(name: str, directive: str, usual: Body, *faults: Body) -> Body:
        chance = getattr(settings, directive)
        grammar.add(name, usual, 1 - chance, Outcome(directive, False))
        for body in faults:
            grammar.add(name, body, chance / len(faults), Outcome(directive, True))
        return (name,)

    extra: Body = ()
    if settings.spurious and plain.terminals:
        free = [name for name, each in plain.conjunctions.items() if each == Conjunction()]
        inserted = ((Terminal(each),) for each in free or plain.terminals)
        extra = either(grammar.add_helper("Spurious"), "spurious", (), *inserted)

    def leaf(terminal: Terminal) -> str:
        steps: Body = (terminal,)
        if settings.repeat:
            steps = (terminal, more := grammar.add_helper("Repeat"))
            either(more, "repeat", (), steps)
        if settings.dropped:
            steps = either(grammar.add_helper("Kept"), "dropped", steps, ())
        grammar.add(name := grammar.add_helper("Steps"), extra + steps)
        grammar.leaves[name] = terminal.name
        return name

    bodies = (each.body for productions in plain.productions.values() for each in productions)
    used = dict.fromkeys(part for body in bodies for part in body if isinstance(part, Terminal))
    leaves: dict[Part, Part] = {terminal: leaf(terminal) for terminal in used}
    for name, productions in plain.productions.items():
        grammar.productions[name] = [
            replace(each, body=tuple(leaves.get(part, part) for part in each.body))
            for each in productions
        ]
    return keep_reachable(grammar)
