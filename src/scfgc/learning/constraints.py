"""The E step for tracks whose fixes say which part they lie in.

The grammar is copied with each terminal tagged by the parts around it, and a labelled step rules
out the terminals that lack its part.
"""

import math
from functools import cache

import numpy as np

from ..compiler import loading
from ..compiler.combining import add_contexts
from ..compiler.grammar import Grammar, Terminal
from ..compiler.pipeline import Checked, lower, robust_grammar
from ..language.diagnostics import listing
from ..runtime.alphabet import Likelihoods
from ..runtime.errors import InputError, warn
from ..runtime.parser import Parser
from ..runtime.tables import Floats
from ..workflows.targets import Targets
from .counts import Counts, production_counts, symbol_counts
from .marks import fixes_by_part, name_for, parts_in


class MarkedCorpus:
    """Each target's steps, and for each of those the parts that some fix of it has."""

    def __init__(self, checked: Checked, parser: Parser, targets: Targets) -> None:
        labels = parts_in(track for own in targets.tracks for track in own)
        rules = {name.casefold(): name for name in checked.names.rules}
        found = {e: rules.get(e.casefold()) or rules.get(name_for(e).casefold()) for e in labels}
        names = {label: name for label, name in found.items() if name}
        foreign = listing([label for label in labels if label not in names])
        if not names:
            raise InputError(
                f"no part of the fixes is a name of the grammar: write rules for {foreign}"
            )
        if len(names) < len(labels):
            warn(f"the grammar has no name for {foreign}, so those fixes may lie in any part")
        self._names = list(names.values())
        self._items = [
            (parser.fuse(each.tables(parser.alphabet)), fixes_by_part(each, list(names)) > 0)
            for each in targets.tracklets()
            if not each.reason
        ]
        self.size = len(self._items)

    def count(self, parser: Parser, with_emissions: bool = False, jobs: int | None = 1) -> Counts:
        alphabet, authored = parser.alphabet, robust_grammar(loading.check(parser))
        grammar, meanings = Grammar(), list[tuple[int, list[bool]]]()

        @cache
        def stand_in(terminal: Terminal, around: frozenset[str]) -> Terminal:
            inside = [name in around for name in self._names]
            meanings.append((alphabet.terminal_index[terminal.name], inside))
            return grammar.add_terminal(str(len(meanings)))

        grammar.start = add_contexts(grammar, authored, self._names, stand_in)
        tagged, members = lower(grammar), np.array([inside for _, inside in meanings])
        sources = alphabet.turned[:, [source for source, _ in meanings]]
        logs: list[float] = []
        uses, fills = np.zeros(len(tagged.tables.productions)), list[Floats]()
        sequences = [alphabet.rejoined(steps) for steps, _ in self._items]
        for steps, (_, marks) in zip(sequences, self._items, strict=True):
            weighed = alphabet.weigh(steps)
            allowed = (marks @ members.T) | ~marks.any(axis=1, keepdims=True)
            views = (
                Likelihoods(weighed.table[:, own] * allowed, weighed.log_scales) for own in sources
            )
            found = [tagged.inside_outside.expect(tagged.encode(view)) for view in views]
            total = float(np.logaddexp.reduce([each.log_probs[0] for each in found]))
            logs.append(total - math.log(len(found)))
            fills.append(np.zeros_like(weighed.table))
            for each, own in zip(found, sources, strict=True) if total > -math.inf else ():
                share = math.exp(each.log_probs[0] - total)
                uses += share * production_counts(tagged.tables, *each[1:3])
                np.add.at(fills[-1].T, own, share * each.filled.T)
        return Counts(
            sum(log for log in logs if log > -math.inf),
            logs.count(-math.inf),
            _gathered(uses, grammar, authored),
            *symbol_counts(parser, sequences, np.concatenate(fills), with_emissions),
        )


def _gathered(uses: Floats, copies: Grammar, authored: Grammar) -> Floats:
    """Add each copy's counts to the productions that it is a copy of."""
    totals = {name: np.zeros(len(own)) for name, own in authored.productions.items()}
    bounds = np.cumsum([len(own) for own in copies.productions.values()])[:-1]
    for name, own in zip(copies.productions, np.split(uses, bounds), strict=True):
        totals[copies.helpers[name]] += own
    return np.concatenate(list(totals.values()))
