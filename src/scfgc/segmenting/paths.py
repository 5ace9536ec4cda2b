"""The best parse of a sequence, as the occurrences of the chosen names."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

import numpy as np

from ..runtime.evidence import Evidence
from ..runtime.kernels.arithmetic import BEST
from ..runtime.kernels.backtrack import TIE
from ..runtime.kernels.jit import Runner
from ..runtime.kernels.sweep import SENTENCE
from ..runtime.memory import is_regular
from ..runtime.parser import Parser
from ..runtime.tables import EDGE_SCAN, FINAL_TOP, KIND, SOURCE, START_TOP, TARGET, Integers
from ..runtime.viterbi import Viterbi, _within_limit
from .blocks import Blocks, Filled, Sweeper, orientation_logs
from .kernels import FIRST_TOP, NO_STATE, meet, trace
from .outlines import Choice, Occurrence, Outline, outer_first

_TRACE, _MEET = (Runner(each, BEST.name, {}, compile_seconds=0.5) for each in (trace, meet))
# Interpreted, to find the best way to one state.
_ARRIVAL_SECONDS = 1e-5


class Outliner(Viterbi):
    """Reads the best derivation's marks into an outline, where a parser would build a tree."""

    def __init__(self, parser: Parser, names: Collection[str]) -> None:
        super().__init__(parser.engine)
        self.parser, self.choice = parser, Choice(parser.tables, names)
        self.is_regular, edges = is_regular(parser.tables), parser.tables.edges
        self.sweeper = Sweeper(parser, BEST, parser.alphabet.turned)
        self._loops = (
            (edges[:, SOURCE] == edges[:, TARGET]) & (edges[:, KIND] == EDGE_SCAN)
        ).tolist()
        self._marks_of = cache(self._edge_marks)

    def occurrences(self, blocks: Blocks) -> list[Occurrence] | None:
        """Return them in order of start, outer first, or None if there is no parse."""
        outline = Outline(self.choice)
        if self.is_regular and len(blocks):
            if (path := self._best_path(blocks)) is None:
                return None
            self.follow(path, outline)
        else:
            evidence = self.engine.encoder.encode([blocks.steps])
            if (found := self._paths.best(evidence)) is None:
                return None
            outline.read(_within_limit(self._marks(evidence, *found[:2]), len(blocks.steps)))
        return outer_first(outline.take())

    def follow(self, path: Integers, outline: Outline) -> None:
        """Read a regular grammar's edges. A loop that changed nothing will not, until another has."""
        firsts = np.flatnonzero(np.diff(path, prepend=-1))
        quiet = set[int]()
        for edge, turns in zip(
            path[firsts].tolist(), np.diff(firsts, append=len(path)).tolist(), strict=True
        ):
            while turns and edge not in quiet:
                before, turns = outline.changes, turns - 1
                outline.read(self._marks_of(edge))
                if self._loops[edge] and outline.changes == before:
                    quiet.add(edge)
                else:
                    quiet.clear()
            outline.step += turns

    def path_to(self, state: int, filled: Filled, from_start: bool) -> Integers:
        """Return the edges of the best path through a block to a top state of its last column."""
        steps, path, length = len(filled.codes), np.empty(16, np.int32), -1
        ends = (state + FIRST_TOP, START_TOP + FIRST_TOP if from_start else NO_STATE)
        while length < 0:
            path = np.empty(2 * (len(path) + steps), np.int32)
            arguments = (self._paths.automaton, filled[:3], *ends, path)
            length = _TRACE(lambda: steps * _ARRIVAL_SECONDS, arguments)
        return path[:length][::-1]

    def settled_steps(self, filled: Filled) -> int:
        """Return how many of a block's steps no later step can change."""
        states = (np.flatnonzero(filled.columns[-1] > -np.inf) + FIRST_TOP).astype(np.int32)
        seen_at = np.zeros(self.sweeper.states + FIRST_TOP, np.int32)
        arguments = (self._paths.automaton, filled[:3], states, seen_at)
        return _MEET(lambda: len(states) * len(filled.codes) * _ARRIVAL_SECONDS, arguments)

    def source_of(self, edge: Any) -> int:
        return int(self.parser.tables.edges[edge, SOURCE]) - FIRST_TOP

    def _best_path(self, blocks: Blocks) -> Integers | None:
        logs = orientation_logs(self.parser, blocks, BEST)
        orientation = int(np.argmax(logs >= logs.max() - TIE * (1 + abs(logs.max()))))
        state, pieces = FINAL_TOP, list[Integers]()
        for number, filled in self.sweeper.backwards(blocks, orientation):
            if not pieces and filled.logs[SENTENCE] == -np.inf:
                return None
            pieces.append(self.path_to(state, filled, from_start=not number))
            state = self.source_of(pieces[-1][0])
        return np.concatenate(pieces[::-1])

    def _edge_marks(self, edge: int) -> list[Sequence[int]]:
        # Whichever terminal a scan chooses, the same name chooses it.
        unknown: Evidence = self.engine.encoder.encode([[None]])
        return list(_within_limit(self._marks(unknown, np.array([edge], np.int32), 0), 1))
