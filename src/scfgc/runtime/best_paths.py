"""The best derivation as a path of edges: a kept Viterbi pass, and the walk back through it."""

from collections.abc import Iterator

import numpy as np

from .engine import SENTENCES, Engine
from .evidence import Evidence
from .kernels.arithmetic import BEST, Numbers
from .kernels.backtrack import TIE, KeptChart, backtrack
from .kernels.jit import Runner
from .kernels.sweep import SENTENCE
from .memory import Memory
from .tables import EDGE_SCAN, KIND, LABEL, ROW_COUNT, TARGET, TOP_COUNT, Floats, Integers

_BACKTRACK = Runner(backtrack, BEST.name, {}, compile_seconds=0.5)
# Interpreted, to weigh the edges that lead to one step of a path.
_BACKTRACK_SECONDS = 1e-5


class BestPaths:
    """Each method takes one sequence. Logs include the orientation's share, but not the scales."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self._inside = engine, engine.inside(BEST)
        tables = engine.tables
        states = tables.sections[ROW_COUNT] + tables.sections[TOP_COUNT]
        arrivals = np.searchsorted(tables.edges[:, TARGET], np.arange(states + 1)).astype(np.int32)
        self.automaton = (tables.edges, tables.edge_logs[:, BEST.log_column].copy(), arrivals)
        self._log_share = -float(np.log(len(engine.encoder.views)))

    def best(self, evidence: Evidence) -> tuple[Integers, int, float] | None:
        """Return the path from its last edge to its first, its orientation and its log."""
        orientation = 0
        if self._log_share:
            logs = self.by_orientation(evidence)
            orientation = int(np.argmax(logs >= logs.max() - TIE * (1 - logs.max())))
        path, log = self._walk(evidence, self.engine.encoder.rows(evidence, BEST), orientation)
        return (path, orientation, log + self._log_share) if log > -np.inf else None

    def terminals_above(self, likelihoods: Floats, floor: float) -> Iterator[Integers]:
        """Yield each step's terminal in the best path of each orientation that beats `floor`.

        Of the terminals that one name chooses between, it is always the first.
        """
        encoder, tables = self.engine.encoder, self.engine.tables
        evidence = Evidence.of_likelihoods(likelihoods, None, [len(likelihoods)])
        rows = encoder.rows(evidence, BEST)
        for orientation in np.flatnonzero(self.by_orientation(evidence) - self._log_share > floor):
            path, _ = self._walk(evidence, rows, int(orientation))
            taken = tables.edges[path[path >= 0][::-1]]
            yield tables.choices[
                encoder.choice_starts[taken[taken[:, KIND] == EDGE_SCAN, LABEL]], 1
            ]

    def by_orientation(self, evidence: Evidence) -> Floats:
        return self._inside.score(evidence, SENTENCES, curves=False).totals[0, :-1, SENTENCE]

    def kept_chart(self, evidence: Evidence, rows: Numbers, orientation: int) -> KeptChart:
        memory = self._inside.borrow(len(evidence.codes), keep=True)
        return self._fill(memory, evidence, rows, orientation)[0]

    def _fill(
        self, memory: Memory, evidence: Evidence, rows: Numbers, orientation: int
    ) -> tuple[KeptChart, float]:
        view = self.engine.encoder.views[orientation : orientation + 1]
        totals = self._inside.run(memory, evidence, SENTENCES, views=view, rows=rows).totals
        top, column_of = memory.top.reshape(memory.kept_columns, -1), memory.directory[0, :, -1]
        chart = KeptChart(top, memory.kept[0], memory.store[0], column_of.copy())
        return chart, totals.item(0, 0, SENTENCE)

    def _walk(self, evidence: Evidence, rows: Numbers, orientation: int) -> tuple[Integers, float]:
        inside, steps = self._inside, len(evidence.codes)
        memory, view = inside.borrow(steps, keep=True), self.engine.encoder.views[orientation]
        chart, log = self._fill(memory, evidence, rows, orientation)
        path, length = np.empty(16, np.int32), -1 if log > -np.inf else 0
        while length < 0:
            path = np.empty(4 * (len(path) + steps), np.int32)
            callers = np.empty((steps + 1, 2), np.int32)
            length = _BACKTRACK(
                lambda: steps * _BACKTRACK_SECONDS,
                (self.automaton, tuple(chart), (rows, view, evidence.codes), path, callers),
            )
        inside.give_back(memory)
        return path[:length], log
