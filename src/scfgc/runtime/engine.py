"""Drives the kernels over one grammar's tables: picks the number system, and finds the memory."""

import math
import threading
from collections.abc import Callable
from copy import copy
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .alphabet import FAINTEST, LOG_FAINTEST, Alphabet
from .errors import InputError
from .evidence import Encoder, Evidence
from .kernels.arithmetic import HEADROOM, LOG_FLOOR, PLAIN, WIDE, Arithmetic, Numbers, quiet_log
from .kernels.chart import Arrays
from .kernels.jit import WORTH_ARRAYS, Runner
from .kernels.sweep import PAUSED, SENTENCE, SOME_UNSURE, STEP, TASK, UNSURE, sweep
from .memory import Memory, aligned, is_regular
from .tables import (
    CYCLE_PARTS,
    KIND,
    ROW_COUNT,
    ROW_SCANS,
    STAGE_DENSE,
    STAGES,
    STORED_CALLS,
    TOP_COUNT,
    TOP_WAITS,
    Floats,
    Integers,
    Tables,
)

# Which of the SENTENCE and PREFIX probabilities to find. The other is left unset.
Wanted = tuple[bool, bool]
SENTENCES, PREFIXES, BOTH = (True, False), (False, True), (True, True)

# A chart up to this size is kept for the next call.
_SPARE_BYTES = 64 << 20
_MOST_FIRST_SLOTS = 4200
NO_CURVES = np.zeros((0, 1, 2))
# Headroom is no help to a weight and a likelihood whose product underflows before it meets the
# chart. That cannot happen if the grammar's weights are all above this.
_LEAST_SAFE_LOG = math.log(1e-307) - LOG_FAINTEST
# Weights that could raise a value by more than this might make it overflow.
_MOST_SAFE_LOG = math.log(1e30)
# By the parts that a grammar's kernels have.
_COMPILE_SECONDS = {"regular": 2.7, "rows": 4.8, "dense": 5.8}


@cache
def runner(entry: Any, arithmetic: Arithmetic, parts: str) -> Runner:
    bindings = arithmetic.bindings | {"HAS_ROWS": parts != "regular", "HAS_DENSE": parts == "dense"}
    return Runner(entry, f"{arithmetic.name}-{parts}", bindings, _COMPILE_SECONDS[parts])


class Scores(NamedTuple):
    """Logs, with the SENTENCE and PREFIX probabilities on the last axis."""

    # For each sequence, each orientation's part and then their sum.
    totals: Floats
    # After each step, if asked for.
    curves: Floats
    unsure: bool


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
        regular = is_regular(tables)
        stages = tables.ops[tables.sections[STAGES] : tables.sections[STAGES + 1]]
        self.parts = "regular" if regular else "dense" if STAGE_DENSE in stages[:, KIND] else "rows"
        # How many orientations a batch's chart runs side by side.
        self.lanes = len(encoder.views) if regular else 1
        self.no_scans: Numbers = np.empty((len(encoder.views), 0), arithmetic.dtype)
        self._sweep = runner(sweep, arithmetic, self.parts)
        self._spare: dict[bool, Memory] = {}
        self._threads = threading.local()
        # What a chart counts as 1, and the least log that it vouches for: by whether it keeps.
        exact = (arithmetic.one, LOG_FLOOR if arithmetic is PLAIN else -math.inf)
        roomy = (HEADROOM, LOG_FLOOR - math.log(HEADROOM))
        has_room = arithmetic is PLAIN and _can_use_headroom(tables)
        self._ranges = {False: roomy if has_room else exact, True: exact}
        self.floor = self._ranges[False][1]

    def borrow(self, steps: int, keep: bool = False) -> Memory:
        """Return a chart for this many steps, for `give_back`. One that keeps has one lane."""
        memory = self._spare.pop(keep, None)
        if memory is None or (keep and memory.kept_columns <= steps):
            columns = keep * (steps + 1 + min(steps, 64))
            slots = min(steps + 2, _MOST_FIRST_SLOTS)
            memory = Memory(self.tables, self.arithmetic, 1 if keep else self.lanes, slots, columns)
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
        times: int = 1,
    ) -> Scores:
        """Return the kernel's logs, which leave out the evidence's scales.

        The caller expects to make such a call so many `times`, which may repay compiling.
        """
        views = self.encoder.views if views is None else views
        totals = np.zeros((len(evidence.lengths), len(views) + 1, 2))
        points = np.zeros((len(evidence.codes), 1, 2)) if curves else NO_CURVES
        rows = self.encoder.rows(evidence, self.arithmetic) if rows is None else rows
        results = (totals, points, self.no_scans if by_scan is None else by_scan)
        job = self.new_job(wanted, memory.kept_columns > 0, resumes)
        unsure = self.advance(memory, evidence, rows, views, results, job, times=times)
        return Scores(totals, points[:, 0], unsure)

    def new_job(self, wanted: Wanted, keeps: bool, resumes: bool) -> Integers:
        return np.array((*wanted, keeps, resumes, self.widest, 0, 0, 0), np.int32)

    def advance(
        self,
        memory: Memory,
        evidence: Evidence,
        rows: Numbers,
        views: Integers,
        results: Arrays,
        job: Integers,
        log_scale: float = 0.0,
        times: int = 1,
    ) -> bool:
        """Run the kernel to the end of a job, which is then as new. Tell whether any total is unsure."""
        try:
            scratch = self._threads.scratch[memory.lanes]
        except (AttributeError, KeyError):
            scratch = self._new_scratch(memory.lanes)
        batch = (rows, views, evidence.codes, evidence.bounds)
        given = (scratch, batch, results, job, self.beam, *self._ranges[memory.kept_columns > 0])

        def seconds_ahead() -> float:
            # A job that goes on was weighed when it began.
            return 0.0 if job[TASK] or job[STEP] else times * self.seconds(evidence, len(views))

        while True:
            outcome = self._sweep(seconds_ahead, (self.program, memory.arrays, *given, log_scale))
            if outcome <= SOME_UNSURE:
                return outcome == SOME_UNSURE
            if outcome != PAUSED:
                length = evidence.lengths[job[TASK] // len(views)]
                memory.make_room(outcome, int(job[STEP]), int(length - job[STEP]), self._beam_ratio)

    def _new_scratch(self, lanes: int) -> Arrays:
        """Each thread has room for the column before, a step's likelihoods and the prefixes."""
        sizes = (int(self.tables.sections[TOP_COUNT]), self.encoder.views.shape[1], 1)
        scratch = tuple(aligned((size * lanes,), self.arithmetic.dtype) for size in sizes)
        vars(self._threads).setdefault("scratch", {})[lanes] = scratch
        return scratch

    def score(self, evidence: Evidence, wanted: Wanted, curves: bool) -> Scores:
        memory = self.borrow(max(evidence.lengths, default=0))
        scores = self.run(memory, evidence, wanted, curves)
        self.give_back(memory)
        return scores

    def seconds(self, evidence: Evidence, orientations: int) -> float:
        """Estimate how long the inside pass takes, interpreted."""
        work = count_work(self.tables, evidence.lengths, orientations, _on_arrays)
        return work * self.arithmetic.cost


def count_work(
    tables: Tables, lengths: list[int], orientations: int, loop: Callable[[Any], Any] = np.abs
) -> float:
    """Estimate the inside pass's multiplications. `loop` gives what a loop of so many counts as."""
    steps, counts = np.add(lengths, 1.0), np.diff(tables.sections[: STORED_CALLS + 2])
    tops = counts[:TOP_WAITS].sum()
    if is_regular(tables):
        return float(steps.sum() * (20 + 2 * orientations + tops * loop(orientations)))
    rows = counts[ROW_SCANS:CYCLE_PARTS].sum() + tables.sections[ROW_COUNT]
    nested = steps / 2 * (counts[CYCLE_PARTS] + counts[STORED_CALLS] * loop(steps / 3))
    return float(steps @ (20 + tops + rows * (2 + loop(steps / 2)) + nested)) * orientations


def _on_arrays(turns: Any) -> Any:
    return np.minimum(turns, WORTH_ARRAYS + turns / 500)


def _can_use_headroom(tables: Tables) -> bool:
    if not is_regular(tables) or tables.emission_weights.min(initial=1) < FAINTEST:
        return False
    logs = tables.op_logs[:, 0]
    least = logs.min(initial=0, where=logs > -np.inf) + quiet_log(tables.choice_weights).min(
        initial=0
    )
    # Only the closure of a cycle weighs more than 1.
    return bool(least > _LEAST_SAFE_LOG and logs[logs > 0].sum() < _MOST_SAFE_LOG)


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
        scores = attempt(self.inside(PLAIN), evidence)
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


def total_scale(evidence: Evidence) -> float:
    return 0.0 if evidence.log_scales is None else math.fsum(evidence.log_scales.tolist())


def _restore_scales(scores: Scores, evidence: Evidence, log_scales: Floats) -> None:
    scores.totals[:] += evidence.sequence_scales()[:, None, None]
    if len(scores.curves):
        for first, end in pairwise(evidence.bounds):
            scores.curves[first:end] += np.cumsum(log_scales[first:end])[:, None]
