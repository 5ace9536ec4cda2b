"""The chart as the kernels see it, and the operations on its rows."""

from typing import Any, NamedTuple

from ..tables import LINE_COUNT, SOURCE, TARGET, Integers
from .arithmetic import ZERO, Number, Numbers, add, dot, is_zero, mul, settled
from .jit import along, at, inline

# A span is the slots from LOW up to HIGH. An empty one has LOW above HIGH, so it needs no care.
LOW, HIGH, BASE = range(3)
NOWHERE = 1 << 30

# A chart's counters.
COLUMN, SLOTS, STORED, ENTRIES, COUNTER_COUNT = range(5)

# A stored call is a span and a BASE, as a kept row is, and then the op that it came from.
OP = 3

# `engine.py` binds these for each grammar, so that its kernels hold only the parts that it has.
HAS_ROWS = HAS_DENSE = True


class Program(NamedTuple):
    ops: Integers
    weights: Numbers
    sections: Integers


class Chart(NamedTuple):
    # The grid: lines of `stride` slots, each zero outside its span.
    cells: Numbers
    stride: int
    spans: Integers
    # For each `column & keep`: the top states' values, each a number for each of the `lanes`
    # orientations that run side by side, and the places of the stored rows.
    top: Numbers
    lanes: int
    kept: Integers
    keep: int
    # A stored row's slot i is at `store[BASE + i]`.
    store: Numbers
    entries: Integers
    # For each slot, where each group's entries start, where the last ends, and the slot's column.
    directory: Integers
    counters: Integers


# A program and some charts reach a kernel as plain tuples, which numba is quick to take in.
Arrays = tuple[Any, ...]


@inline
def chart_at(program: Program, charts: Arrays, index: int, lanes: int, keeps: bool) -> Chart:
    cells, spans, top, kept, store, entries, directory, counters = charts
    stride, keep = cells.shape[1] // program.sections[LINE_COUNT], -1 if keeps else 0
    grid = (cells[index], stride, spans[index], top[index], lanes, kept[index], keep)
    return Chart(*grid, store[index], entries[index], directory[index], counters[index])


@inline
def section(program: Program, which: int) -> range:
    return range(program.sections[which], program.sections[which + 1])


@inline
def is_live(chart: Chart, line: int) -> bool:
    return bool(chart.spans[at(line), LOW] < chart.spans[at(line), HIGH])


@inline
def cover(chart: Chart, line: int, low: int, high: int) -> None:
    chart.spans[at(line), LOW] = min(chart.spans[at(line), LOW], low)
    chart.spans[at(line), HIGH] = max(chart.spans[at(line), HIGH], high)


@inline
def put(chart: Chart, line: int, slot: int, value: Number) -> None:
    chart.cells[at(line * chart.stride + slot)] = value
    cover(chart, line, slot, slot + 1)


@inline
def add_scaled(
    into: Numbers, into_at: int, values: Numbers, values_at: int, count: int, weight: Number
) -> None:
    for index in along(count):
        cell = at(into_at + index)
        into[cell] = add(into[cell], mul(weight, values[at(values_at + index)]))


@inline
def add_products(
    into: Numbers,
    into_at: int,
    left: Numbers,
    left_at: int,
    right: Numbers,
    right_at: int,
    count: int,
    weight: Number,
) -> None:
    for index in along(count):
        cell = at(into_at + index)
        product = mul(left[at(left_at + index)], right[at(right_at + index)])
        into[cell] = add(into[cell], mul(weight, product))


@inline
def copy_numbers(into: Numbers, into_at: int, values: Numbers, values_at: int, count: int) -> None:
    for index in along(count):
        into[at(into_at + index)] = values[at(values_at + index)]


@inline
def clear(values: Numbers, first: int, end: int) -> None:
    for index in along(end - first):
        values[at(first + index)] = ZERO


@inline
def add_line(chart: Chart, target: int, source: int, weight: Number) -> None:
    low, high = chart.spans[at(source), LOW], chart.spans[at(source), HIGH]
    if low < high and not is_zero(weight):
        cells, stride = chart.cells, chart.stride
        into, values = target * stride + low, source * stride + low
        if is_live(chart, target):
            add_scaled(cells, into, cells, values, high - low, weight)
        else:
            for index in along(high - low):
                cells[at(into + index)] = settled(mul(weight, cells[at(values + index)]))
        cover(chart, target, low, high)


@inline
def dot_lines(chart: Chart, line: int, other: int) -> Number:
    """Return the inner product of two lines, over the first one's span."""
    low, high = chart.spans[at(line), LOW], chart.spans[at(line), HIGH]
    cells, stride = chart.cells, chart.stride
    return dot(cells, line * stride + low, cells, other * stride + low, high - low)


@inline
def run_units(
    program: Program,
    first: int,
    end: int,
    values: Numbers,
    stride: int,
    offset: int,
    backwards: bool,
) -> None:
    """Run a closure's ops on one number of each state, or their transposes in reverse."""
    source, target = (TARGET, SOURCE) if backwards else (SOURCE, TARGET)
    for index in range(first, end):
        op = at(first + end - 1 - index if backwards else index)
        value = values[at(program.ops[op, at(source)] * stride + offset)]
        cell = at(program.ops[op, at(target)] * stride + offset)
        values[cell] = add(values[cell], mul(program.weights[op], value))


@inline
def trim(chart: Chart, line: int) -> None:
    """Narrow a line's span past the zeros at its ends."""
    low, high = chart.spans[at(line), LOW], chart.spans[at(line), HIGH]
    while low < high and is_zero(chart.cells[at(line * chart.stride + low)]):
        low += 1
    while low < high and is_zero(chart.cells[at(line * chart.stride + high - 1)]):
        high -= 1
    chart.spans[at(line), LOW] = low if low < high else NOWHERE
    chart.spans[at(line), HIGH] = high if low < high else 0


@inline
def clear_lines(chart: Chart, first: int, end: int) -> None:
    for line in range(first, end):
        low, high = chart.spans[at(line), LOW], chart.spans[at(line), HIGH]
        if low < high:
            clear(chart.cells, line * chart.stride + low, line * chart.stride + high)
        chart.spans[at(line), LOW] = NOWHERE
        chart.spans[at(line), HIGH] = 0
