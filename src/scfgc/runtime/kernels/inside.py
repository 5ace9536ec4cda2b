"""The rows in one step of the parser: scanning, completion, and saving the states that wait.

The rows of column j start at line `(j & 1) * rows`. They hold inside probabilities by origin.
"""

from ..tables import (
    BAND_WAITS,
    CYCLE_PARTS,
    EXTRA,
    GROUP_COUNT,
    KIND,
    LABEL,
    ROOT_ROW,
    ROW_COUNT,
    ROW_SCANS,
    SOURCE,
    STAGE_BAND,
    STAGE_CALLS,
    STAGE_DENSE,
    STAGE_UNIT,
    STAGES,
    STORED_CALLS,
    STORED_WAITS,
    TARGET,
    TOP_CALLS,
    TOP_WAITS,
)
from .arithmetic import ONE, Numbers, add, is_zero, mul
from .chart import (
    BASE,
    COLUMN,
    ENTRIES,
    HAS_DENSE,
    HIGH,
    LOW,
    NOWHERE,
    OP,
    SLOTS,
    STORED,
    Chart,
    Program,
    add_line,
    add_products,
    add_scaled,
    clear_lines,
    copy_numbers,
    cover,
    dot_lines,
    is_live,
    put,
    run_units,
    section,
    trim,
)
from .dense import call_pairs, dense_at, end_pairs
from .jit import at, inline
from .top import top_at


@inline
def rows_at(program: Program, chart: Chart) -> int:
    return int((chart.counters[COLUMN] & 1) * program.sections[ROW_COUNT])


@inline
def scan_rows(program: Program, chart: Chart, step: Numbers) -> None:
    """Fill the rows of the column that `scan_top` has opened."""
    ops, count, new_rows = program.ops, program.sections[ROW_COUNT], rows_at(program, chart)
    old_rows = count - new_rows
    for op in section(program, ROW_SCANS):
        weight = mul(program.weights[at(op)], step[at(ops[at(op), LABEL])])
        add_line(chart, new_rows + ops[at(op), TARGET], old_rows + ops[at(op), SOURCE], weight)
    clear_lines(chart, old_rows, old_rows + count)


@inline
def complete(program: Program, chart: Chart) -> None:
    """Pass the column's weight through every finished call, and the rows' unit edges."""
    ops, weights = program.ops, program.weights
    rows, top = rows_at(program, chart), top_at(program, chart)
    for op in section(program, STAGES):
        kind, source, target = ops[at(op), KIND], ops[at(op), SOURCE], ops[at(op), TARGET]
        if kind == STAGE_UNIT:
            add_line(chart, rows + target, rows + source, weights[at(op)])
        elif kind == STAGE_BAND:
            _finish_band(program, chart, op, rows)
        elif kind == STAGE_CALLS:
            _finish_group(program, chart, op, rows)
        else:
            _finish_cycle(program, chart, op, rows)
    for row in range(rows, rows + program.sections[ROW_COUNT]):
        trim(chart, row)
    for op in section(program, TOP_CALLS):
        finished = dot_lines(chart, ops[at(op), SOURCE], rows + ops[at(op), LABEL])
        state = at(top + ops[at(op), TARGET])
        chart.top[state] = add(chart.top[state], mul(weights[at(op)], finished))


@inline
def _finish_band(program: Program, chart: Chart, op: int, rows: int) -> None:
    """Finish a call for the states that were a fixed distance from their origins."""
    ops, cells, stride = program.ops, chart.cells, chart.stride
    waiting, called = ops[at(op), SOURCE], rows + ops[at(op), LABEL]
    target, distance = rows + ops[at(op), TARGET], ops[at(op), EXTRA]
    low = max(chart.spans[at(waiting), LOW], chart.spans[at(called), LOW])
    high = min(chart.spans[at(waiting), HIGH], chart.spans[at(called), HIGH])
    if low < high:
        into, left, right = target * stride - distance, waiting * stride, called * stride
        weight = program.weights[at(op)]
        add_products(cells, into + low, cells, left + low, cells, right + low, high - low, weight)
        cover(chart, target, low - distance, high - distance)


@inline
def _finish_at(program: Program, chart: Chart, op: int, rows: int, slot: int) -> int:
    """Finish a group's calls that began at `slot`. Return the lowest origin that this reaches."""
    ops, entries = program.ops, chart.entries
    finished = chart.cells[at((rows + ops[at(op), SOURCE]) * chart.stride + slot)]
    lowest, group = NOWHERE, ops[at(op), TARGET]
    if not is_zero(finished):
        for entry in range(
            chart.directory[at(slot), at(group)], chart.directory[at(slot), at(group + 1)]
        ):
            low = entries[at(entry), LOW]
            high = entries[at(entry), HIGH]
            call = entries[at(entry), OP]
            target, weight = rows + ops[at(call), TARGET], mul(program.weights[at(call)], finished)
            stored = entries[at(entry), BASE] + low
            add_scaled(
                chart.cells, target * chart.stride + low, chart.store, stored, high - low, weight
            )
            cover(chart, target, low, high)
            lowest = min(lowest, low)
    return lowest


@inline
def _finish_group(program: Program, chart: Chart, op: int, rows: int) -> None:
    called = at(rows + program.ops[at(op), SOURCE])
    for slot in range(chart.spans[called, LOW], chart.spans[called, HIGH]):
        _finish_at(program, chart, op, rows, slot)


@inline
def _finish_cycle(program: Program, chart: Chart, op: int, rows: int) -> None:
    """Finish calls that feed themselves. Each origin is whole once the later ones are done."""
    ops, parts = program.ops, program.sections[CYCLE_PARTS]
    members, units = parts + ops[at(op), SOURCE], parts + ops[at(op), TARGET]
    calls, end = parts + ops[at(op), LABEL], parts + ops[at(op), EXTRA]
    low, high = NOWHERE, 0
    for member in range(members, units):
        low = min(low, chart.spans[at(rows + ops[at(member), SOURCE]), LOW])
        high = max(high, chart.spans[at(rows + ops[at(member), SOURCE]), HIGH])
    slot = high - 1
    while slot >= low:
        if HAS_DENSE and ops[at(op), KIND] == STAGE_DENSE:
            end_pairs(program, chart, dense_at(program, chart, end), rows, slot)
        run_units(
            program, units, calls, chart.cells, chart.stride, rows * chart.stride + slot, False
        )
        for call in range(calls, end):
            low = min(low, _finish_at(program, chart, call, rows, slot))
        if HAS_DENSE and ops[at(op), KIND] == STAGE_DENSE:
            low = min(low, call_pairs(program, chart, dense_at(program, chart, end), rows, slot))
        slot -= 1
    for member in range(members, units):
        if ops[at(member), LABEL]:
            cover(chart, rows + ops[at(member), SOURCE], low, high)
            trim(chart, rows + ops[at(member), SOURCE])


@inline
def anything_waits(program: Program, chart: Chart) -> bool:
    ops, rows, top = program.ops, rows_at(program, chart), top_at(program, chart)
    for op in section(program, TOP_WAITS):
        if not is_zero(chart.top[at(top + ops[at(op), SOURCE])]):
            return True
    for op in range(program.sections[BAND_WAITS], program.sections[STORED_WAITS + 1]):
        if is_live(chart, rows + ops[at(op), SOURCE]):
            return True
    return False


@inline
def open_slot(program: Program, chart: Chart) -> None:
    """Let calls begin at this column, and save the narrow states that wait for them."""
    ops, rows, top = program.ops, rows_at(program, chart), top_at(program, chart)
    slot = chart.counters[SLOTS]
    chart.counters[SLOTS] += 1
    chart.directory[at(slot), at(program.sections[GROUP_COUNT] + 1)] = chart.counters[COLUMN]
    put(chart, rows + ROOT_ROW, slot, ONE)
    for op in section(program, TOP_WAITS):
        value = chart.top[at(top + ops[at(op), SOURCE])]
        if not is_zero(value):
            put(chart, ops[at(op), TARGET], slot, value)
    for op in section(program, BAND_WAITS):
        row = rows + ops[at(op), SOURCE]
        for origin in range(chart.spans[at(row), LOW], chart.spans[at(row), HIGH]):
            value = chart.cells[at(row * chart.stride + origin)]
            put(chart, ops[at(op), TARGET] + slot - origin - 1, slot, value)


@inline
def store_rows(program: Program, chart: Chart) -> None:
    """Copy the wide states that wait to the store, or every row if the chart keeps them all."""
    rows, column = rows_at(program, chart), at(chart.counters[COLUMN] & chart.keep)
    first, end = program.sections[STORED_WAITS], program.sections[STORED_WAITS + 1]
    for index in range(program.sections[ROW_COUNT] if chart.keep < 0 else end - first):
        row = index if chart.keep < 0 else program.ops[at(first + index), SOURCE]
        low, high = chart.spans[at(rows + row), LOW], chart.spans[at(rows + row), HIGH]
        base = chart.counters[STORED] - low
        chart.kept[column, at(row), LOW] = low
        chart.kept[column, at(row), HIGH] = high
        chart.kept[column, at(row), BASE] = base
        if low < high:
            line = (rows + row) * chart.stride
            copy_numbers(chart.store, base + low, chart.cells, line + low, high - low)
            chart.counters[STORED] += high - low


@inline
def list_calls(program: Program, chart: Chart) -> None:
    """List the newest slot's stored calls by group, leaving out those whose state is empty."""
    ops, kept = program.ops, chart.kept[at(chart.counters[COLUMN] & chart.keep)]
    starts, entry = chart.directory[at(chart.counters[SLOTS] - 1)], chart.counters[ENTRIES]
    starts[0] = entry
    for op in section(program, STORED_CALLS):
        row = at(ops[at(op), SOURCE])
        if kept[row, LOW] < kept[row, HIGH]:
            for field in (LOW, HIGH, BASE):
                chart.entries[at(entry), field] = kept[row, field]
            chart.entries[at(entry), OP] = op
            entry += 1
        starts[at(ops[at(op), LABEL] + 1)] = entry
    chart.counters[ENTRIES] = entry
