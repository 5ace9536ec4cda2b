"""The top states, which all begin at step 0. A regular grammar has no others.

Each holds one number for each lane, and a lane is an orientation. A chart with rows has one lane.
"""

from ..tables import (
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
    Integers,
)
from .arithmetic import ONE, ZERO, Number, Numbers, add, mul, settled
from .chart import (
    COLUMN,
    Chart,
    Program,
    add_products,
    add_scaled,
    clear,
    copy_numbers,
    run_units,
    section,
)
from .jit import along, at, inline


@inline
def top_at(program: Program, chart: Chart) -> int:
    return int((chart.counters[COLUMN] & chart.keep) * program.sections[TOP_COUNT] * chart.lanes)


@inline
def start_top(program: Program, chart: Chart, unit: Number, prefixes: Numbers) -> None:
    clear(chart.top, 0, program.sections[TOP_COUNT] * chart.lanes)
    for lane in range(chart.lanes):
        chart.top[START_TOP * chart.lanes + lane] = prefixes[lane] = unit


@inline
def read_step(step: Numbers, likelihoods: Numbers, views: Integers, first: int, lanes: int) -> None:
    """Give each scan its likelihood in each lane, from orientation `first` on."""
    for lane in range(lanes):
        for scan in along(views.shape[1]):
            step[at(scan * lanes + lane)] = likelihoods[at(views[at(first + lane), at(scan)])]


@inline
def scan_top(program: Program, chart: Chart, step: Numbers, before: Numbers) -> None:
    """Open the next column. It takes the last one's place, unless the chart keeps them all."""
    ops, weights, top, lanes = program.ops, program.weights, chart.top, chart.lanes
    size, last = program.sections[TOP_COUNT] * lanes, top_at(program, chart)
    chart.counters[COLUMN] += 1
    column = top_at(program, chart)
    if lanes == 1:
        # With one number to a state, the tests and loops below would cost more than the sums.
        for state in along(size):
            before[at(state)] = top[at(last + state)]
            top[at(column + state)] = ZERO
        for op in section(program, TOP_SCANS):
            value = mul(before[at(ops[at(op), SOURCE])], step[at(ops[at(op), LABEL])])
            cell = at(column + ops[at(op), TARGET])
            top[cell] = add(top[cell], mul(weights[at(op)], value))
        return
    if column != last:
        copy_numbers(top, column, top, last, size)
    for op in section(program, TOP_SAVES):
        state = ops[at(op), SOURCE] * lanes
        copy_numbers(before, state, top, column + state, lanes)
    for op in section(program, TOP_SCANS):
        kind, weight, scan = ops[at(op), KIND], weights[at(op)], ops[at(op), LABEL] * lanes
        source, target = ops[at(op), SOURCE] * lanes, column + ops[at(op), TARGET] * lanes
        values, source = (before, source) if kind & READS_SAVED else (top, column + source)
        if kind & SETS:
            for lane in along(lanes):
                value = mul(values[at(source + lane)], step[at(scan + lane)])
                top[at(target + lane)] = settled(mul(weight, value))
        elif kind & SCALES:
            # Apart, because a loop whose source may be its target is not vectorised.
            for lane in along(lanes):
                value = mul(top[at(target + lane)], step[at(scan + lane)])
                top[at(target + lane)] = settled(mul(weight, value))
        else:
            add_products(top, target, values, source, step, scan, lanes, weight)
    for op in section(program, TOP_CLEARS):
        state = column + ops[at(op), SOURCE] * lanes
        clear(top, state, state + lanes)


@inline
def sum_top(program: Program, chart: Chart, prefixes: Numbers) -> None:
    """Add the states just scanned to each lane's prefix probability, as their futures are 1."""
    column, lanes = top_at(program, chart), chart.lanes
    for state in range(program.sections[TOP_COUNT]):
        add_scaled(prefixes, 0, chart.top, column + state * lanes, lanes, ONE)


@inline
def close_top(program: Program, chart: Chart) -> None:
    ops, top, column, lanes = program.ops, chart.top, top_at(program, chart), chart.lanes
    first, end = program.sections[TOP_UNITS], program.sections[TOP_UNITS + 1]
    if lanes == 1:
        run_units(program, first, end, top, 1, column, False)
    else:
        for op in range(first, end):
            source, target = ops[at(op), SOURCE] * lanes, ops[at(op), TARGET] * lanes
            add_scaled(top, column + target, top, column + source, lanes, program.weights[at(op)])


@inline
def try_top(program: Program, chart: Chart, step: Numbers, by_scan: Numbers, first: int) -> None:
    """Add each scan's part of the prefix probability that this step would give."""
    ops, column, lanes = program.ops, top_at(program, chart), chart.lanes
    for op in section(program, TOP_SCANS):
        source, scan = column + ops[at(op), SOURCE] * lanes, ops[at(op), LABEL]
        for lane in along(lanes):
            value = mul(chart.top[at(source + lane)], step[at(scan * lanes + lane)])
            part = mul(program.weights[at(op)], value)
            by_scan[at(first + lane), at(scan)] = add(by_scan[at(first + lane), at(scan)], part)
