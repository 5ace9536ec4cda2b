"""A cycle of calls in which nearly every waiting state calls nearly every name.

Each such *pair* has a row of its own, and updating those one by one is mostly overhead. Here the
pairs of one name share a *block*, with the waiting states side by side at each origin, so that a
call is one long update. The pairs' unit edges are then a matrix, with a dot product for each row.
"""

from typing import NamedTuple

from ..tables import EDGE, EXTRA, KIND, LABEL, SOURCE, TARGET, Floats, Integers
from .arithmetic import ZERO, Numbers, add, dot, float_of, is_zero
from .chart import BASE, HIGH, LOW, NOWHERE, OP, Chart, Program, add_scaled, clear
from .jit import along, at, inline


class Dense(NamedTuple):
    # How many states wait, how many names they call, and how many rows their pairs lead to.
    waiting: int
    called: int
    ends: int
    # The group of stored calls that has each waiting state once.
    group: int
    # Where the ops start for each called name, each pair, and each cell of the matrix.
    names: int
    pairs: int
    matrix: int
    # In the grid: the blocks, one of a slot's stored rows, one for their outside, and a slot's pairs.
    blocks: int
    stored: int
    beyond: int
    gathered: int


@inline
def dense_at(program: Program, chart: Chart, header: int) -> Dense:
    own = program.ops[at(header)]
    waiting, called, blocks = own[SOURCE], own[TARGET], own[EXTRA] * chart.stride
    pairs, size = header + 1 + called, waiting * chart.stride
    stored = blocks + called * size
    ops = (header + 1, pairs, pairs + waiting * called)
    cells = (blocks, stored, stored + size, stored + 2 * size)
    return Dense(waiting, called, own[LABEL], own[KIND], *ops, *cells)


@inline
def _entries(chart: Chart, dense: Dense, slot: int) -> range:
    starts = chart.directory[at(slot)]
    return range(starts[at(dense.group)], starts[at(dense.group + 1)])


@inline
def _interleave(program: Program, chart: Chart, dense: Dense, cells: Numbers, slot: int) -> int:
    """Lay out the rows that wait at a slot as a block. Return their lowest origin."""
    entries, lowest = chart.entries, slot
    for entry in _entries(chart, dense, slot):
        lowest = min(lowest, entries[at(entry), LOW])
    clear(cells, dense.stored + lowest * dense.waiting, dense.stored + slot * dense.waiting)
    for entry in _entries(chart, dense, slot):
        low, high = min(entries[at(entry), LOW], slot), entries[at(entry), HIGH]
        into = dense.stored + low * dense.waiting + program.ops[at(entries[at(entry), OP]), EXTRA]
        stored = entries[at(entry), BASE] + low
        for index in along(high - low):
            cells[at(into + index * dense.waiting)] = chart.store[at(stored + index)]
    return lowest


@inline
def end_pairs(program: Program, chart: Chart, dense: Dense, rows: int, slot: int) -> None:
    """Move a slot's pairs from the blocks to their rows, and pass them through the matrix."""
    ops, cells, stride, pairs = program.ops, chart.cells, chart.stride, dense.waiting * dense.called
    for name in range(dense.called):
        block = dense.blocks + (name * stride + slot) * dense.waiting
        for state in range(dense.waiting):
            pair, value = name * dense.waiting + state, cells[at(block + state)]
            cells[at(dense.gathered + pair)] = value
            cells[at(block + state)] = ZERO
            row = ops[at(dense.pairs + pair), TARGET]
            if row >= 0:
                cells[at((rows + row) * stride + slot)] = value
    for op in range(dense.matrix, dense.matrix + dense.ends * pairs, pairs):
        cell = at((rows + ops[at(op), TARGET]) * stride + slot)
        cells[cell] = add(cells[cell], dot(program.weights, op, cells, dense.gathered, pairs))


@inline
def call_pairs(program: Program, chart: Chart, dense: Dense, rows: int, slot: int) -> int:
    """Finish the calls that began at `slot`. Return the lowest origin that this reaches."""
    cells, stride, reached = chart.cells, chart.stride, NOWHERE
    for name in range(dense.called):
        finished = cells[at((rows + program.ops[at(dense.names + name), SOURCE]) * stride + slot)]
        if not is_zero(finished):
            if reached == NOWHERE:
                reached = _interleave(program, chart, dense, cells, slot)
            first, count = reached * dense.waiting, (slot - reached) * dense.waiting
            block = dense.blocks + name * stride * dense.waiting
            add_scaled(cells, block + first, cells, dense.stored + first, count, finished)
    return reached


@inline
def undo_call_pairs(
    program: Program,
    chart: Chart,
    dense: Dense,
    cells: Numbers,
    store: Numbers,
    kept: Integers,
    low: int,
    slot: int,
) -> None:
    """`cells` and `store` hold outside weights, and the blocks have them from origin `low` on."""
    ops, entries, stride = program.ops, chart.entries, chart.stride
    low = max(low, _interleave(program, chart, dense, cells, slot))
    first, count = low * dense.waiting, (slot - low) * dense.waiting
    clear(cells, dense.beyond + first, dense.beyond + first + count)
    for name in range(dense.called):
        row, block = (
            ops[at(dense.names + name), SOURCE],
            dense.blocks + name * stride * dense.waiting,
        )
        if kept[at(row), LOW] <= slot < kept[at(row), HIGH]:
            finished, cell = chart.store[at(kept[at(row), BASE] + slot)], at(row * stride + slot)
            add_scaled(cells, dense.beyond + first, cells, block + first, count, finished)
            through = dot(cells, dense.stored + first, cells, block + first, count)
            cells[cell] = add(cells[cell], through)
    for entry in _entries(chart, dense, slot):
        origin = max(low, entries[at(entry), LOW])
        beyond = dense.beyond + origin * dense.waiting + ops[at(entries[at(entry), OP]), EXTRA]
        stored = entries[at(entry), BASE] + origin
        for index in along(entries[at(entry), HIGH] - origin):
            cell = at(stored + index)
            store[cell] = add(store[cell], cells[at(beyond + index * dense.waiting)])


@inline
def undo_end_pairs(program: Program, dense: Dense, cells: Numbers, stride: int, slot: int) -> None:
    """Give a slot's pairs their outside weights, both in their rows and in the blocks."""
    ops, pairs = program.ops, dense.waiting * dense.called
    clear(cells, dense.gathered, dense.gathered + pairs)
    for op in range(dense.matrix, dense.matrix + dense.ends * pairs, pairs):
        beyond = cells[at(ops[at(op), TARGET] * stride + slot)]
        add_scaled(cells, dense.gathered, program.weights, op, pairs, beyond)
    for name in range(dense.called):
        block = dense.blocks + (name * stride + slot) * dense.waiting
        for state in range(dense.waiting):
            pair = name * dense.waiting + state
            value = cells[at(dense.gathered + pair)]
            row = ops[at(dense.pairs + pair), TARGET]
            if row >= 0:
                value = add(value, cells[at(row * stride + slot)])
                cells[at(row * stride + slot)] = value
            cells[at(block + state)] = value


@inline
def count_pairs(
    program: Program, chart: Chart, dense: Dense, cells: Numbers, kept: Integers, counts: Floats
) -> None:
    """A pair's call is the only way to its row, so the row's inside times outside counts it."""
    for op in range(dense.pairs, dense.matrix):
        row = program.ops[at(op), TARGET]
        if row >= 0:
            low, high, base = kept[at(row), LOW], kept[at(row), HIGH], kept[at(row), BASE]
            through = dot(chart.store, base + low, cells, row * chart.stride + low, high - low)
            counts[at(program.ops[at(op), EDGE])] += float_of(through)
