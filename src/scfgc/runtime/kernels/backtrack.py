"""Finds the best derivation's edges in a kept Viterbi chart, by working out each choice again."""

import math
from typing import NamedTuple

from ..tables import (
    EDGE_CALL,
    EDGE_SCAN,
    FINAL_TOP,
    IN_CYCLE,
    KIND,
    LABEL,
    ROOT_ROW,
    SOURCE,
    START_TOP,
    Floats,
    Integers,
)
from .chart import BASE, HIGH, LOW, Arrays
from .jit import at, inline, kernel

# In the path, where the innermost call began.
CALL_BEGINS = -1
# Scores this close, relative to their size, differ only by rounding.
TIE = 1e-13


class KeptChart(NamedTuple):
    """A Viterbi chart in one orientation, with every column, and the column of each slot."""

    top: Floats
    kept: Integers
    store: Floats
    column_of: Integers


@kernel
def backtrack(
    automaton: Arrays, arrays: Arrays, steps: Arrays, path: Integers, callers: Integers
) -> int:
    """Write the edges into `path` from last to first. Return their number, or -1 if it is full."""
    (edges, logs, arrivals), (likelihoods, view, codes) = automaton, steps
    chart = KeptChart(*arrays)
    kept, rows = chart.kept, chart.kept.shape[1]
    state, origin, column = rows + FINAL_TOP, 0, len(codes)
    length = depth = 0
    while state != rows + START_TOP:
        if length == len(path):
            return -1
        if state == ROOT_ROW:
            depth -= 1
            state, origin = callers[depth, 0], callers[depth, 1]
            path[length] = CALL_BEGINS
            length += 1
            continue
        goal = item_log(chart, state, origin, column)
        goal -= TIE * (1 + abs(goal))
        best, best_edge, best_slot = -math.inf, 0, 0
        for edge in range(arrivals[state], arrivals[state + 1]):
            source, label, kind = edges[edge, SOURCE], edges[edge, LABEL], edges[edge, KIND]
            score, slot = -math.inf, 0
            if kind == EDGE_CALL:
                first = max(kept[column, label, LOW], 0 if state >= rows else origin + 1)
                for split in range(first, kept[column, label, HIGH]):
                    joined = item_log(chart, source, origin, chart.column_of[split])
                    joined += item_log(chart, label, split, column)
                    if joined > score:
                        score, slot = joined, split
                        if score + logs[edge] >= goal:
                            break
            elif kind != EDGE_SCAN:
                score = item_log(chart, source, origin, column)
            elif column:
                score = item_log(chart, source, origin, column - 1)
                score += likelihoods[codes[column - 1], view[label]]
            if score + logs[edge] > best:
                best, best_edge, best_slot = score + logs[edge], edge, slot
                # A near tie inside a cycle could lead round it for ever.
                if best >= goal and not edges[edge, IN_CYCLE]:
                    break
        path[length] = best_edge
        length += 1
        state = edges[best_edge, SOURCE]
        if edges[best_edge, KIND] == EDGE_SCAN:
            column -= 1
        elif edges[best_edge, KIND] == EDGE_CALL:
            callers[depth, 0], callers[depth, 1] = state, origin
            depth += 1
            state, origin = edges[best_edge, LABEL], best_slot
    return length


@inline
def item_log(chart: KeptChart, state: int, origin: int, column: int) -> float:
    if state >= chart.kept.shape[1]:
        return float(chart.top[at(column), at(state - chart.kept.shape[1])])
    place = chart.kept[at(column), at(state)]
    if place[LOW] <= origin < place[HIGH]:
        return float(chart.store[at(place[BASE] + origin)])
    return -math.inf
