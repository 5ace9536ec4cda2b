"""The two ways to give up exactness for a bounded chart: a beam, and a cap on a call's width."""

from ..tables import FINAL_TOP, ROW_COUNT, ROW_FUTURES, SOURCE, TARGET, TOP_COUNT
from .arithmetic import ZERO, Number, is_less, mul
from .chart import HIGH, LOW, SLOTS, Chart, Program, section, trim
from .inside import rows_at, top_at
from .jit import at, inline


@inline
def prune(program: Program, chart: Chart, floor: Number) -> None:
    """Drop the items whose forward probability is below `floor`."""
    ops = program.ops
    cells = chart.cells
    rows = rows_at(program, chart)
    top = top_at(program, chart)
    for state in range(program.sections[TOP_COUNT]):
        if state != FINAL_TOP and is_less(chart.top[top + state], floor):
            chart.top[top + state] = ZERO
    for op in section(program, ROW_FUTURES):
        line = rows + ops[op, SOURCE]
        row, future = line * chart.stride, ops[op, TARGET] * chart.stride
        for slot in range(chart.spans[line, LOW], chart.spans[line, HIGH]):
            forward = mul(mul(cells[at(row + slot)], cells[at(future + slot)]), program.weights[op])
            if is_less(forward, floor):
                cells[at(row + slot)] = ZERO
        trim(chart, line)


@inline
def cap_width(program: Program, chart: Chart, slots: int) -> None:
    """Drop the calls that began more than this many slots ago."""
    rows = rows_at(program, chart)
    for line in range(rows, rows + program.sections[ROW_COUNT]):
        for slot in range(
            chart.spans[line, LOW], min(chart.spans[line, HIGH], chart.counters[SLOTS] - slots)
        ):
            chart.cells[at(line * chart.stride + slot)] = ZERO
        trim(chart, line)
