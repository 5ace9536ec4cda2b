"""The two ways to give up exactness for a bounded chart: a beam, and a cap on a call's width."""

from ..tables import FINAL_TOP, ROW_COUNT, ROW_FUTURES, SOURCE, TARGET, TOP_COUNT
from .arithmetic import ZERO, Number, Numbers, is_less, mul
from .chart import HIGH, LOW, SLOTS, Chart, Program, section, trim
from .inside import rows_at
from .jit import at, inline
from .top import top_at


@inline
def prune_top(program: Program, chart: Chart, prefixes: Numbers, beam: Number) -> None:
    """Drop the top states that are below the beam's share of their lane's prefix probability."""
    column = top_at(program, chart)
    for state in range(program.sections[TOP_COUNT]):
        for lane in range(0 if state == FINAL_TOP else chart.lanes):
            cell = at(column + state * chart.lanes + lane)
            if is_less(chart.top[cell], mul(beam, prefixes[at(lane)])):
                chart.top[cell] = ZERO


@inline
def prune_rows(program: Program, chart: Chart, floor: Number) -> None:
    """Drop the items whose forward probability is below `floor`."""
    ops, cells, rows = program.ops, chart.cells, rows_at(program, chart)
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
