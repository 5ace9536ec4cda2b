"""The best set of finds: one Viterbi pass over every reading, model and orientation at once.

A *place* is a fix or a symbol. The total at place p is the best sum of scores, less costs, of finds that end
before it. A model may begin at any step, from the total there. Each value is one integer, with
a score in its high bits and the step at which its find began in the low, so `max` carries both.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.kernels.arithmetic import BEST
from ..runtime.kernels.jit import Runner, along, at, inline, kernel
from ..runtime.memory import aligned
from ..runtime.parser import Parser
from ..runtime.tables import (
    FINAL_TOP,
    KIND,
    LABEL,
    READS_SAVED,
    SCALES,
    SETS,
    SOURCE,
    START_TOP,
    TARGET,
    TOP_CLEARS,
    TOP_COUNT,
    TOP_SAVES,
    TOP_SCANS,
    TOP_UNITS,
    Floats,
)

Longs = NDArray[np.int64]

START_BITS = 25
START_MASK = (1 << START_BITS) - 1
_PER_NAT = 1 << 13
NEVER = -(1 << 61)
# Interpreted, for one op on all its lanes.
_OP_SECONDS = 8e-6

# The columns of `steps`, which has a row for each step of each reading, in order of LAST.
READING, NUMBER, FIRST, LAST, OPENS = range(5)
# The columns of `ends`, which says for each place how its total was reached.
TOTAL, MODEL, START, STOP = range(4)
NO_MODEL = -1
# The last column of an op.
WEIGHT = KIND + 1


def as_values(logs: Any) -> Longs:
    scaled = np.rint(np.maximum(np.multiply(logs, _PER_NAT), NEVER >> START_BITS))
    return scaled.astype(np.int64) << START_BITS


def _as_log(value: int) -> float:
    return (value >> START_BITS) / _PER_NAT


class Automaton(NamedTuple):
    """Regular models side by side. Each state has a lane for each orientation."""

    # The sections of the models' ops that a step runs, in order.
    saves: Longs
    scans: Longs
    clears: Longs
    units: Longs
    # The states that a find begins in, each with its weight.
    entries: Longs
    # Each model's last state and number.
    finals: Longs
    # For each scan and lane, its column of a step's values.
    views: Longs
    states: int


def join(parsers: dict[int, Parser], costs: Sequence[float]) -> Automaton:
    lanes = max((len(each.engine.encoder.views) for each in parsers.values()), default=1)
    sections: dict[int, list[Any]] = {TOP_SAVES: [], TOP_SCANS: [], TOP_CLEARS: [], TOP_UNITS: []}
    entries: list[Any] = []
    finals, views = list[Any](), list[Any]()
    states = columns = 0
    for number, parser in parsers.items():
        tables, encoder = parser.tables, parser.engine.encoder
        logs = tables.op_logs[:, BEST.log_column]
        opening = np.full(tables.sections[TOP_COUNT], -np.inf)
        opening[START_TOP] = -np.log(len(encoder.views)) - costs[number]
        for op in range(*tables.sections[TOP_UNITS : TOP_UNITS + 2]):
            source, target = tables.ops[op, :LABEL]
            opening[target] = max(opening[target], opening[source] + logs[op])
        begun = np.flatnonzero(opening > -np.inf)
        entries += zip(states + begun, as_values(opening[begun]), strict=True)
        ops = np.column_stack([tables.ops[:, :WEIGHT], as_values(logs)])
        ops[:, :KIND] += [states, states, len(views)]
        for section, rows in sections.items():
            rows += ops[slice(*tables.sections[section : section + 2])].tolist()
        finals.append((states + FINAL_TOP, number))
        views += (encoder.views[np.arange(lanes) % len(encoder.views)].T + columns).tolist()
        states, columns = states + len(opening), columns + encoder.columns.shape[1]
    lists = [*((rows, WEIGHT + 1) for rows in sections.values()), (entries, 2), (finals, 2)]
    arrays = (np.array(rows, np.int64).reshape(-1, n) for rows, n in [*lists, (views, lanes)])
    return Automaton._make([*arrays, states])


class Lattice:
    """Takes the steps of all the readings in order of their last places, a block at a time.

    `firsts` has each step's first place. `busy` and `fewest` are as in `Search.best`.
    """

    def __init__(
        self, automaton: Automaton, readings: int, firsts: Any, busy: Floats, fewest: int
    ) -> None:
        self._automaton, self._limits = automaton, (firsts.astype(np.int64), busy, fewest)
        lanes = automaton.views.shape[1]
        # A chart for each reading, and one for the states that a step saves.
        self._charts = aligned((readings + 1, automaton.states * lanes), np.int64)
        self._scanned = aligned((automaton.views.size,), np.int64)
        self._ends = np.zeros((len(busy) + 1, STOP + 1), np.int64)
        self._ends[:, MODEL] = NO_MODEL
        self._reached = np.zeros(1, np.int64)

    def advance(self, steps: Longs, values: Longs, given: Longs) -> None:
        """`given` has ready-made finds: the row of the last step, the model, the first step, the value."""
        automaton = self._automaton
        ops = len(automaton.scans) + len(automaton.units) + len(automaton.views) + 10
        memory = (self._charts, self._scanned, self._ends, self._reached)
        arguments = (automaton[:-1], memory, self._limits, steps, values, given)
        _ADVANCE(lambda: len(steps) * ops * _OP_SECONDS, arguments)

    def finds(self) -> list[tuple[int, int, int, float]]:
        """Return each find's model, its first and last steps, and its score less its cost."""
        found, place, firsts = [], int(self._reached[0]), self._limits[0]
        while place:
            total, model, start, stop = self._ends[place].tolist()
            place = place - 1 if model == NO_MODEL else int(firsts[start])
            if model != NO_MODEL:
                found.append((model, start, stop, _as_log(total - int(self._ends[place, TOTAL]))))
        return found[::-1]


@inline
def fill(chart: Longs, state: int, value: int, lanes: int) -> None:
    for lane in along(lanes):
        chart[at(state * lanes + lane)] = value


@inline
def scan(scans: Longs, chart: Longs, saved: Longs, scanned: Longs, lanes: int) -> None:
    """It works in place, as `runtime/kernels/top.py` does. The charts are too many for the cache."""
    for op in range(len(scans)):
        source, target = scans[op, SOURCE] * lanes, scans[op, TARGET] * lanes
        label, kind, weight = scans[op, LABEL] * lanes, scans[op, KIND], scans[op, WEIGHT]
        values = saved if kind & READS_SAVED else chart
        if kind & SETS:
            for lane in along(lanes):
                value = values[at(source + lane)] + scanned[at(label + lane)] + weight
                chart[at(target + lane)] = np.maximum(value, NEVER)
        elif kind & SCALES:
            for lane in along(lanes):
                value = chart[at(target + lane)] + scanned[at(label + lane)] + weight
                chart[at(target + lane)] = np.maximum(value, NEVER)
        else:
            for lane in along(lanes):
                value = values[at(source + lane)] + scanned[at(label + lane)] + weight
                chart[at(target + lane)] = np.maximum(value, chart[at(target + lane)])


@inline
def offer(ends: Longs, limits: Any, step: Longs, model: int, value: int) -> None:
    """Take a find that ends with this step, if nothing better ends there."""
    firsts, busy, fewest = limits
    start, end = value & START_MASK, step[LAST] + 1
    if value - start <= ends[end, TOTAL]:
        return
    if end - firsts[start] >= fewest and busy[end - 1] >= busy[firsts[start]]:
        ends[end, TOTAL], ends[end, MODEL] = value - start, model
        ends[end, START], ends[end, STOP] = start, step[NUMBER]


@kernel
def advance(
    automaton: Any, memory: Any, limits: Any, steps: Longs, values: Longs, given: Longs
) -> int:
    saves, scans, clears, units, entries, finals, views = automaton
    charts, scanned, ends, reached = memory
    saved, lanes, waiting = charts[len(charts) - 1], views.shape[1], 0
    for row in range(len(steps)):
        step = steps[row]
        chart = charts[step[READING]]
        while reached[0] <= step[LAST]:
            ends[reached[0] + 1, TOTAL] = ends[reached[0], TOTAL]
            reached[0] += 1
        if step[OPENS]:
            for cell in along(len(chart)):
                chart[at(cell)] = NEVER
        for entry in range(len(entries)):
            value = ends[step[FIRST], TOTAL] + step[NUMBER] + entries[entry, 1]
            for lane in along(lanes):
                cell = at(entries[entry, 0] * lanes + lane)
                chart[cell] = np.maximum(chart[cell], value)
        for label in range(len(views)):
            for lane in along(lanes):
                scanned[at(label * lanes + lane)] = values[row, at(views[label, at(lane)])]
        for op in range(len(saves)):
            for lane in along(lanes):
                cell = at(saves[op, SOURCE] * lanes + lane)
                saved[cell] = chart[cell]
        scan(scans, chart, saved, scanned, lanes)
        for op in range(len(clears)):
            fill(chart, clears[op, SOURCE], NEVER, lanes)
        for op in range(len(units)):
            source, target = units[op, SOURCE] * lanes, units[op, TARGET] * lanes
            for lane in along(lanes):
                value = chart[at(source + lane)] + units[op, WEIGHT]
                chart[at(target + lane)] = np.maximum(chart[at(target + lane)], value)
        for final in range(len(finals)):
            best = NEVER
            for lane in range(lanes):
                best = max(best, chart[finals[final, 0] * lanes + lane])
            offer(ends, limits, step, finals[final, 1], best)
        while waiting < len(given) and given[waiting, 0] == row:
            start = given[waiting, 2]
            value = ends[limits[0][start], TOTAL] + given[waiting, 3] + start
            offer(ends, limits, step, given[waiting, 1], value)
            waiting += 1
    return 0


_ADVANCE = Runner(advance, "finds", {}, compile_seconds=1.5)
