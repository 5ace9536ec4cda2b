"""Drives the kernels over one grammar's tables: picks the number system, and finds the memory."""

from collections.abc import Callable
from copy import copy
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .alphabet import Alphabet
from .errors import InputError
from .evidence import Encoder, Evidence
from .kernels.arithmetic import MOST_STEPS, PLAIN, WIDE, Arithmetic, Numbers
from .kernels.jit import Runner
from .kernels.lanes import sweep_lanes
from .kernels.sweep import PAUSED, SENTENCE, STEP, TASK, UNSURE, UNSURE_COUNT, sweep
from .memory import Memory
from .tables import ROW_COUNT, STORED_CALLS, TOP_COUNT, Floats, Integers, Tables

# Which of the SENTENCE and PREFIX probabilities to find. The other is left unset.
Wanted = tuple[bool, bool]
SENTENCES, PREFIXES, BOTH = (True, False), (False, True), (True, True)

# A chart up to this size is kept for the next call.
_SPARE_BYTES = 64 << 20
_MOST_FIRST_SLOTS = 4200
_FEWEST_LANES = 4
_NO_CURVES = np.zeros((0, 2))


@cache
def runner(entry: Any, arithmetic: Arithmetic) -> Runner:
    return Runner(entry, arithmetic.name, arithmetic.bindings)


class Scores(NamedTuple):
    """Logs, with the SENTENCE and PREFIX probabilities on the last axis."""

    # For each sequence, each orientation's part and then their sum.
    totals: Floats
    # After each step, if asked for.
    curves: Floats
    unsure: int


class InsidePass:
    """The inside pass over a grammar's tables, in one number system."""

    def __init__(self, engine: "Engine", arithmetic: Arithmetic) -> None:
        tables, encoder = engine.tables, engine.encoder
        self.tables = tables
        self.encoder = encoder
        self.arithmetic = arithmetic
        self.widest = engine.widest
        self._beam_ratio = engine.beam
        self.beam = arithmetic.from_floats(np.array([engine.beam or 0.0]))[0].item()
        weights = arithmetic.from_logs(tables.op_logs[:, arithmetic.log_column])
        self.program = (tables.ops, weights, tables.sections)
        self._no_scans: Numbers = np.empty((len(encoder.views), 0), arithmetic.dtype)
        self._sweep = runner(sweep, arithmetic)
        regular = tables.sections[ROW_COUNT] == 1
        self._in_lanes = regular and len(encoder.views) >= _FEWEST_LANES and not engine.beam
        self._spare: dict[bool, Memory] = {}

    def borrow(self, steps: int, keep: bool = False) -> Memory:
        """Return one chart with room for this many steps. `give_back` lets it be used again."""
        memory = self._spare.pop(keep, None)
        if memory is None or (keep and memory.kept_columns <= steps):
            columns = keep * (steps + 1 + min(steps, 64))
            memory = Memory(
                self.tables, self.arithmetic, 1, min(steps + 2, _MOST_FIRST_SLOTS), columns
            )
        return memory

    def give_back(self, memory: Memory) -> None:
        if memory.bytes <= _SPARE_BYTES:
            self._spare[memory.kept_columns > 0] = memory

    def run(
        self,
        memory: Memory,
        evidence: Evidence,
        wanted: Wanted,
        curves: bool = False,
        resumes: bool = False,
        views: Integers | None = None,
        by_scan: Numbers | None = None,
        rows: Numbers | None = None,
    ) -> Scores:
        """Return the kernel's logs, which leave out the evidence's scales."""
        views = self.encoder.views if views is None else views
        totals = np.zeros((len(evidence.lengths), len(views) + 1, 2))
        points = np.zeros((len(evidence.codes), 2)) if curves else _NO_CURVES
        job = np.array((*wanted, memory.kept_columns, resumes, self.widest, 0, 0, 0), np.int32)
        rows = self.encoder.rows(evidence, self.arithmetic) if rows is None else rows
        tried = self._no_scans if by_scan is None else by_scan
        given = (rows, views, evidence.codes, evidence.bounds)
        while lack := self._sweep(
            lambda: self.seconds(evidence) * len(views),
            (self.program, memory.arrays, *given, totals, points, tried, job, self.beam),
        ):
            if lack != PAUSED:
                length = evidence.lengths[job[TASK] // len(views)]
                memory.make_room(lack, int(job[STEP]), int(length - job[STEP]), self._beam_ratio)
        return Scores(totals, points, job[UNSURE_COUNT])

    def score(self, evidence: Evidence, wanted: Wanted, curves: bool) -> Scores:
        if self._in_lanes and not curves:
            return self._score_lanes(evidence, wanted)
        memory = self.borrow(max(evidence.lengths, default=0))
        scores = self.run(memory, evidence, wanted, curves)
        self.give_back(memory)
        return scores

    def _score_lanes(self, evidence: Evidence, wanted: Wanted) -> Scores:
        views, rows = self.encoder.views, self.encoder.rows(evidence, self.arithmetic)
        lines = views.shape[1] + 2 * self.tables.sections[TOP_COUNT] + 1
        grid: Numbers = np.empty(lines * len(views), self.arithmetic.dtype)
        totals = np.zeros((len(evidence.lengths), len(views) + 1, 2))
        batch = (rows, views, evidence.codes, evidence.bounds, totals, np.array(wanted, np.int32))
        unsure = runner(sweep_lanes, self.arithmetic)(
            lambda: self.seconds(evidence) * len(views), (*self.program, grid, *batch)
        )
        return Scores(totals, _NO_CURVES, unsure)

    def seconds(self, evidence: Evidence) -> float:
        """Estimate how long one orientation takes, interpreted."""
        sections, steps = self.tables.sections, np.add(evidence.lengths, 1.0)
        calls = sections[STORED_CALLS + 1] - sections[STORED_CALLS]
        per_step = (
            20 + len(self.tables.ops) + steps * (sections[ROW_COUNT] - 1 + steps * calls / 20)
        )
        return float(steps @ per_step) * self.arithmetic.cost


class Engine:
    """A `beam` prunes by forward probability. `widest` drops calls older than that many slots."""

    def __init__(self, tables: Tables, beam: float | None = None) -> None:
        if beam is not None and not 0 < beam < 1:
            raise InputError(f"the beam is {beam}; it is a ratio between 0 and 1, such as 1e-12")
        self.tables, self.beam, self.widest = tables, beam, 0
        self.alphabet = Alphabet(tables)
        self.encoder = Encoder(tables, self.alphabet)
        # About what a step costs, in ops or in cells of soft input, for sizing batches.
        self.step_cost = (
            len(self.alphabet.symbols) + len(tables.ops) * len(self.encoder.views) // 16
        )
        self._passes: dict[Arithmetic, InsidePass] = {}

    def with_limits(self, beam: float | None = None, widest: int = 0) -> "Engine":
        """Return an engine that reads this one's evidence."""
        twin = copy(self)
        twin.beam, twin.widest, twin._passes = beam, widest, {}
        return twin

    def inside(self, arithmetic: Arithmetic) -> InsidePass:
        if arithmetic not in self._passes:
            self._passes[arithmetic] = InsidePass(self, arithmetic)
        return self._passes[arithmetic]

    def exactly(
        self, evidence: Evidence, attempt: Callable[[InsidePass, Evidence], Scores]
    ) -> Scores:
        """Attempt a batch in plain numbers, and again in wide ones where those were unsure."""
        # If most of the steps need wide numbers anyway, one kernel is quicker to load than two.
        short = sum(length for length in evidence.lengths if length <= MOST_STEPS)
        scores = attempt(self.inside(PLAIN if 4 * short >= len(evidence.codes) else WIDE), evidence)
        if scores.unsure:
            unsure = scores.totals[:, -1, SENTENCE] == UNSURE
            again = attempt(self.inside(WIDE), evidence.select(unsure))
            scores.totals[unsure] = again.totals
            if len(scores.curves):
                scores.curves[np.repeat(unsure, evidence.lengths)] = again.curves
        return scores

    def score(self, evidence: Evidence, wanted: Wanted = SENTENCES, curves: bool = False) -> Scores:
        scores = self.exactly(evidence, lambda inside, part: inside.score(part, wanted, curves))
        if evidence.log_scales is not None:
            _restore_scales(scores, evidence, evidence.log_scales)
        return scores


def _restore_scales(scores: Scores, evidence: Evidence, log_scales: Floats) -> None:
    scores.totals[:] += evidence.sequence_scales()[:, None, None]
    if len(scores.curves):
        for first, end in pairwise(evidence.bounds):
            scores.curves[first:end] += np.cumsum(log_scales[first:end])[:, None]
