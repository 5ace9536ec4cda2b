"""Where a self-embedding model might be: the best parse under `(skip | model)*`.

`skip` is one more terminal, whose likelihood at each step is the background's.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from ..compiler.checks.settings import Settings
from ..compiler.pipeline import lower
from ..runtime.best_paths import BestPaths
from ..runtime.engine import SENTENCES
from ..runtime.evidence import Evidence
from ..runtime.kernels.arithmetic import BEST
from ..runtime.kernels.sweep import SENTENCE
from ..runtime.tables import Flags, Floats
from ..segmenting.outlines import Outline
from ..segmenting.paths import Outliner
from .sought import Sought

# Windows keep time and memory linear. A find longer than their overlap may come in pieces.
_WINDOW, _OVERLAP = 6_000, 1_500
_WIDEST_CALL = 200
# The chance of a skip, and the most that a find or the end has.
_SKIP, _OTHER = Fraction(1, 2), Fraction(1, 4)
_MOST_COST = 500.0


class NestedFinder(Outliner):
    def __init__(self, sought: Sought, cost: float) -> None:
        self._core = core = sought.parser.engine
        grammar = sought.grammar.with_productions(dict(sought.grammar.productions))
        skip, track = grammar.add_terminal("skip"), grammar.add_helper("Track")
        if grammar.channels:
            grammar.channels, grammar.conjunctions = (), {}
        find = grammar.add_name("Find")
        chance = math.exp(-min(max(cost, 0), _MOST_COST)) / len(core.encoder.views)
        grammar.add(find, (grammar.start,))
        grammar.add(track, (skip, track), _SKIP)
        grammar.add(track, (find, track), min(Fraction(chance), _OTHER))
        grammar.add(track, (), _OTHER)
        grammar.start = track
        # The likelihoods come with the noise in them already, and are turned here.
        super().__init__(wrapper := lower(grammar, Settings()), [find])
        self._paths = BestPaths(wrapper.engine.with_limits(widest=_WIDEST_CALL))
        self._columns = [
            core.alphabet.terminal_index.get(each, -1) for each in wrapper.alphabet.terminals
        ]

    def candidates(self, ratios: Floats, opens: Flags) -> Iterator[tuple[int, int, float]]:
        """Yield the first step, the last and the score of each stretch that may be a find.

        `ratios` has each terminal's likelihood at each step, over the background's.
        """
        # A step that can only be skipped goes before each stretch.
        gaps = np.flatnonzero(opens)
        table, numbers = np.insert(ratios, gaps, 0, 0), np.insert(np.arange(len(opens)), gaps, -1)
        spans = set[tuple[int, int]]()
        for first in range(0, max(len(table) - _OVERLAP, 1), _WINDOW - _OVERLAP):
            for turned in self._core.alphabet.turned:
                for start, stop in self._in_window(table[first : first + _WINDOW, turned]):
                    spans.add((numbers[first + start], numbers[first + stop - 1]))
        for start, last in sorted(spans):
            evidence = Evidence.of_likelihoods(ratios[start : last + 1], None, [last + 1 - start])
            logs = (
                self._core.inside(BEST).score(evidence, SENTENCES, False).totals[0, :-1, SENTENCE]
            )
            yield start, last, float(logs.max())

    def _in_window(self, ratios: Floats) -> list[tuple[int, int]]:
        table = np.column_stack([ratios, np.full(len(ratios), float(1 / _SKIP))])[:, self._columns]
        evidence = Evidence.of_likelihoods(np.ascontiguousarray(table), None, [len(table)])
        outline = Outline(self.choice)
        if found := self._paths.best(evidence):
            outline.read(self._marks(evidence, *found[:2]))
        return [(each.start, each.stop) for each in outline.take()]
