"""Prediction, which gives prefix probabilities.

A state's forward probability is its inside probability times its future: the weight with which
the names that it can finish were predicted at its origin. A top state's future is 1.
"""

from ..tables import (
    FIRST_FUTURE,
    FUTURE_UNITS,
    LABEL,
    LINE_COUNT,
    ROW_EXPECTS,
    ROW_SEEDS,
    SOURCE,
    TARGET,
    TOP_SEEDS,
)
from .arithmetic import ZERO, Number, Numbers, add, is_zero, mul
from .chart import SLOTS, Chart, Program, dot_lines, is_live, run_units, section
from .inside import rows_at
from .jit import at, inline
from .top import top_at


@inline
def predict(program: Program, chart: Chart) -> None:
    """Fill in the futures of the newest slot: what the waiting states call, through R_L."""
    ops, weights, cells, stride = program.ops, program.weights, chart.cells, chart.stride
    rows, top, slot = rows_at(program, chart), top_at(program, chart), chart.counters[SLOTS] - 1
    for line in range(program.sections[FIRST_FUTURE], program.sections[LINE_COUNT]):
        cells[at(line * stride + slot)] = ZERO
    for op in section(program, TOP_SEEDS):
        cell = at(ops[at(op), TARGET] * stride + slot)
        cells[cell] = add(
            cells[cell], mul(weights[at(op)], chart.top[at(top + ops[at(op), SOURCE])])
        )
    for op in section(program, ROW_SEEDS):
        if is_live(chart, rows + ops[at(op), SOURCE]):
            forward = dot_lines(chart, rows + ops[at(op), SOURCE], ops[at(op), LABEL])
            cell = at(ops[at(op), TARGET] * stride + slot)
            cells[cell] = add(cells[cell], mul(weights[at(op)], forward))
    first, end = program.sections[FUTURE_UNITS], program.sections[FUTURE_UNITS + 1]
    run_units(program, first, end, cells, stride, slot, False)


@inline
def expect_rows(program: Program, chart: Chart, step: Numbers, by_scan: Numbers) -> Number:
    """Return the rows' part of the prefix probability that this next step would give.

    Each scan's part is added to `by_scan`, unless that is empty.
    """
    ops, rows, total = program.ops, rows_at(program, chart), ZERO
    for op in section(program, ROW_EXPECTS):
        label, row = at(ops[at(op), LABEL]), rows + ops[at(op), SOURCE]
        weight = mul(program.weights[at(op)], step[label])
        if is_live(chart, row) and not is_zero(weight):
            part = mul(weight, dot_lines(chart, row, ops[at(op), TARGET]))
            total = add(total, part)
            if len(by_scan):
                by_scan[label] = add(by_scan[label], part)
    return total
