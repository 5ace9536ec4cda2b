"""Folds each name's one-terminal productions into a single scan.

Hand-written noise rules and lexicons then cost a column of likelihoods, and no chart items.
"""

from ...runtime.tables import MARK_OPEN
from ..grammar import Grammar, Terminal
from .rules import Rule, RuleSet, ScanTerminal, Symbol


def fold_preterminals(grammar: Grammar) -> RuleSet:
    """Productions are numbered in the grammar's order, and marks refer to those numbers."""
    place = {terminal: index for index, terminal in enumerate(grammar.terminals)}
    scans: dict[tuple[ScanTerminal, ...], int] = {}

    def scan(*choices: ScanTerminal) -> int:
        return scans.setdefault(choices, len(scans))

    numbers = iter(range(sum(map(len, grammar.productions.values()))))
    rules: dict[str, list[Rule]] = {}
    preterminals: dict[Symbol, Symbol] = {}
    for name, productions in grammar.productions.items():
        numbered = [(next(numbers), each.body, float(each.probability)) for each in productions]
        lexical = {
            number: ScanTerminal(place[body[0].name], weight, number)
            for number, body, weight in numbered
            if len(body) == 1 and isinstance(body[0], Terminal)
        }
        if len(lexical) == len(numbered):
            preterminals[name] = scan(*lexical.values())
        elif len(lexical) == 1:
            lexical.clear()
        total = sum(choice.weight for choice in lexical.values())
        rules[name] = []
        for number, body, weight in numbered:
            if number not in lexical:
                symbols = tuple(
                    scan(ScanTerminal(place[part.name], 1.0, -1))
                    if isinstance(part, Terminal)
                    else part
                    for part in body
                )
                rules[name].append(Rule(symbols, weight, ((MARK_OPEN, number),)))
            elif number == next(iter(lexical)):
                folded = preterminals.get(name)
                if folded is None:
                    folded = scan(*(ScanTerminal(t, w / total, p) for t, w, p in lexical.values()))
                rules[name].append(Rule((folded,), total, ()))
    for own in rules.values():
        own[:] = [
            rule._replace(body=tuple(preterminals.get(symbol, symbol) for symbol in rule.body))
            for rule in own
        ]
    return RuleSet(grammar.start, rules, list(scans))
