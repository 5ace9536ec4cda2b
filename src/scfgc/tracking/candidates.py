"""Where in a long sequence a model might be: the best parse under `(skip | model)*`.

`skip` is one more terminal, whose likelihood at each step is the background's.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from ..compiler.checks.settings import Settings
from ..compiler.grammar import Grammar
from ..compiler.loading import check
from ..compiler.passes.robustness import add_robustness, keep_reachable
from ..compiler.pipeline import lower
from ..runtime.best_paths import BestPaths
from ..runtime.parser import Parser
from ..runtime.tables import Floats
from .arrays import runs

# A model's names for the way in and the way out, which are no part of a find.
APPROACHES = ("Entry", "Exit")

# Windows keep time and memory linear. A find longer than their overlap may come in pieces.
_WINDOW, _OVERLAP = 6_000, 1_500
_WIDEST_CALL = 200
_FIND_CHANCE = Fraction(1, 100)


class Finder:
    """`core` is the model without its approaches."""

    def __init__(self, parser: Parser) -> None:
        checked = check(parser)
        model = checked.require_valid()
        approaches = set(APPROACHES) & model.productions.keys() - {model.start}
        model = model.with_productions(model.productions | {name: [] for name in approaches})
        for name in approaches:
            model.add(name, ())
        model = add_robustness(keep_reachable(model), checked.settings)
        self.core = lower(model, checked.settings)
        # The likelihoods come with the noise in them already.
        ring = Settings(directions=parser.tables.directions, invariant=checked.settings.invariant)
        self._paths = BestPaths(
            lower(_among_skips(model), ring).engine.with_limits(widest=_WIDEST_CALL)
        )

    def stretches(self, likelihoods: Floats, background: Floats) -> Iterator[tuple[int, int]]:
        """Yield the first step and the end of each stretch that the model explains better."""
        table = np.column_stack([likelihoods, background])
        for first in range(0, max(len(table) - _OVERLAP, 1), _WINDOW - _OVERLAP):
            # A find is followed by a skip, so the window ends with a step that is nothing else.
            window = np.vstack(
                [table[first : first + _WINDOW], np.arange(table.shape[1]) == table.shape[1] - 1]
            )
            for start, stop in self._in_window(window):
                yield first + start, first + stop

    def _in_window(self, table: Floats) -> set[tuple[int, int]]:
        skipping = np.log(table[:, -1] * float(1 - 2 * _FIND_CHANCE)).sum()
        found = set[tuple[int, int]]()
        for path in self._paths.terminals_above(table, skipping + math.log(_FIND_CHANCE) + 1e-6):
            starts, stops = runs(path != table.shape[1] - 1)
            found.update(zip(starts.tolist(), stops.tolist(), strict=True))
        return found


def _among_skips(model: Grammar) -> Grammar:
    grammar = model.with_productions(dict(model.productions))
    skip, track = grammar.add_terminal("skip"), grammar.add_helper("Track")
    grammar.add(track, (skip, track), 1 - 2 * _FIND_CHANCE)
    grammar.add(track, (model.start, skip, track), _FIND_CHANCE)
    grammar.add(track, (), _FIND_CHANCE)
    grammar.start = track
    return grammar
