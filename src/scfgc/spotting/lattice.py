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
from ..runtime.parser import Parser
from ..runtime.tables import (
    FINAL_TOP,
    LABEL,
    SOURCE,
    START_TOP,
    TARGET,
    TOP_COUNT,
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
# The columns of an op, after SOURCE, TARGET and LABEL.
WEIGHT, IS_FIRST = 3, 4


def as_values(logs: Any) -> Longs:
    scaled = np.rint(np.maximum(np.multiply(logs, _PER_NAT), NEVER >> START_BITS))
    return scaled.astype(np.int64) << START_BITS


def _as_log(value: int) -> float:
    return (value >> START_BITS) / _PER_NAT


class Automaton(NamedTuple):
    """Regular models side by side. Each state has a lane for each orientation."""

    scans: Longs
    units: Longs
    # The states that a find begins in, each with its weight, and those that no scan writes.
    entries: Longs
    unwritten: Longs
    # Each model's last state and number.
    finals: Longs
    # For each scan and lane, its column of a step's values.
    views: Longs
    states: int


def join(parsers: dict[int, Parser], costs: Sequence[float]) -> Automaton:
    lanes = max((len(each.engine.encoder.views) for each in parsers.values()), default=1)
    scans, units, entries, finals, views = [], [], [], [], [np.zeros((0, lanes), np.int64)]
    states = labels = columns = 0
    for number, parser in parsers.items():
        tables, encoder = parser.tables, parser.engine.encoder
        logs = tables.op_logs[:, BEST.log_column]
        ops = np.column_stack([tables.ops[:, :WEIGHT], as_values(logs), np.zeros(len(logs), int)])
        own_scans, own_units = (
            slice(*tables.sections[each : each + 2]) for each in (TOP_SCANS, TOP_UNITS)
        )
        opening = np.full(tables.sections[TOP_COUNT], -np.inf)
        opening[START_TOP] = -np.log(len(encoder.views)) - costs[number]
        for (source, target), log in zip(ops[own_units, :LABEL], logs[own_units], strict=True):
            opening[target] = max(opening[target], opening[source] + log)
        entries += [
            (states + each, as_values(opening[each])) for each in np.flatnonzero(opening > -np.inf)
        ]
        ops[:, :WEIGHT] += [states, states, labels]
        scans += ops[own_scans].tolist()
        units += ops[own_units].tolist()
        finals.append((states + FINAL_TOP, number))
        views.append(encoder.views[np.arange(lanes) % len(encoder.views)].T + columns)
        states, labels = states + len(opening), labels + encoder.views.shape[1]
        columns += encoder.columns.shape[1]

    def table(rows: list[Any], width: int) -> Longs:
        return np.array(rows, np.int64).reshape(-1, width)

    all_scans = table(scans, IS_FIRST + 1)
    written, firsts = np.unique(all_scans[:, TARGET], return_index=True)
    all_scans[firsts, IS_FIRST] = 1
    unwritten = np.setdiff1d(np.arange(states), written)
    return Automaton(
        all_scans,
        table(units, IS_FIRST + 1),
        table(entries, 2),
        unwritten,
        table(finals, 2),
        np.ascontiguousarray(np.concatenate(views)),
        states,
    )


class Lattice:
    """Takes the steps of all the readings in order of their last places, a block at a time.

    `firsts` has each step's first place. `busy` and `fewest` are as in `Search.best`.
    """

    def __init__(
        self, automaton: Automaton, readings: int, firsts: Any, busy: Floats, fewest: int
    ) -> None:
        self._automaton, self._limits = automaton, (firsts.astype(np.int64), busy, fewest)
        self._charts = np.full((2 * readings, automaton.states * automaton.views.shape[1]), NEVER)
        self._scanned = np.empty(automaton.views.size, np.int64)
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
def relax(into: Longs, target: int, values: Longs, source: int, weight: int, lanes: int) -> None:
    for lane in along(lanes):
        cell = at(target + lane)
        into[cell] = np.maximum(into[cell], values[at(source + lane)] + weight)


@inline
def scan(scans: Longs, before: Longs, after: Longs, scanned: Longs, lanes: int) -> None:
    for op in range(len(scans)):
        source, target = scans[op, SOURCE] * lanes, scans[op, TARGET] * lanes
        label, weight = scans[op, LABEL] * lanes, scans[op, WEIGHT]
        if scans[op, IS_FIRST]:
            for lane in along(lanes):
                value = before[at(source + lane)] + scanned[at(label + lane)] + weight
                after[at(target + lane)] = np.maximum(value, NEVER)
        else:
            for lane in along(lanes):
                value = before[at(source + lane)] + scanned[at(label + lane)] + weight
                after[at(target + lane)] = np.maximum(value, after[at(target + lane)])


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
    scans, units, entries, unwritten, finals, views = automaton
    charts, scanned, ends, reached = memory
    lanes, waiting = views.shape[1], 0
    for row in range(len(steps)):
        step = steps[row]
        while reached[0] <= step[LAST]:
            ends[reached[0] + 1, TOTAL] = ends[reached[0], TOTAL]
            reached[0] += 1
        side = step[NUMBER] & 1
        before, after = charts[2 * step[READING] + side], charts[2 * step[READING] + 1 - side]
        if step[OPENS]:
            for cell in along(len(before)):
                before[at(cell)] = NEVER
        for entry in range(len(entries)):
            value = ends[step[FIRST], TOTAL] + step[NUMBER] + entries[entry, 1]
            for lane in along(lanes):
                cell = at(entries[entry, 0] * lanes + lane)
                before[cell] = np.maximum(before[cell], value)
        for label in range(len(views)):
            for lane in along(lanes):
                scanned[at(label * lanes + lane)] = values[row, at(views[label, at(lane)])]
        for state in unwritten:
            for lane in along(lanes):
                after[at(state * lanes + lane)] = NEVER
        scan(scans, before, after, scanned, lanes)
        for op in range(len(units)):
            relax(
                after,
                units[op, TARGET] * lanes,
                after,
                units[op, SOURCE] * lanes,
                units[op, WEIGHT],
                lanes,
            )
        for final in range(len(finals)):
            best = NEVER
            for lane in range(lanes):
                best = max(best, after[finals[final, 0] * lanes + lane])
            offer(ends, limits, step, finals[final, 1], best)
        while waiting < len(given) and given[waiting, 0] == row:
            start = given[waiting, 2]
            value = ends[limits[0][start], TOTAL] + given[waiting, 3] + start
            offer(ends, limits, step, given[waiting, 1], value)
            waiting += 1
    return 0


_ADVANCE = Runner(advance, "finds", {}, compile_seconds=1.5)
