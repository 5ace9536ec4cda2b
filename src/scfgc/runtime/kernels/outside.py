"""The outside pass: the inside pass run backwards, over a chart that has kept every column.

An item's outside weight is the derivative of the total by its inside weight. It is seeded with
one over the total, so inside times weight times outside is an edge's expected count.
"""

from typing import NamedTuple

from ..tables import (
    CYCLE_PARTS,
    EDGE,
    EDGE_CALL,
    EDGE_SCAN,
    EXTRA,
    FINAL_TOP,
    FIRST_FUTURE,
    FUTURE_UNITS,
    KIND,
    LABEL,
    ROW_COUNT,
    ROW_EXPECTS,
    ROW_SEEDS,
    SOURCE,
    STAGE_BAND,
    STAGE_CALLS,
    STAGE_DENSE,
    STAGE_UNIT,
    STAGES,
    TARGET,
    TOP_CALLS,
    TOP_COUNT,
    TOP_SCANS,
    TOP_SEEDS,
    TOP_UNITS,
    Floats,
    Integers,
)
from .arithmetic import ZERO, Number, Numbers, add, dot, float_of, is_zero, mul
from .chart import (
    BASE,
    HAS_DENSE,
    HAS_ROWS,
    HIGH,
    LOW,
    NOWHERE,
    OP,
    SLOTS,
    STORED,
    Arrays,
    Chart,
    Program,
    add_scaled,
    chart_at,
    clear,
    copy_numbers,
    run_units,
    section,
)
from .dense import count_pairs, dense_at, undo_call_pairs, undo_end_pairs
from .jit import at, inline, kernel


class Outer(NamedTuple):
    """Outside weights, laid out as the chart's. The column in hand has its rows in `cells`."""

    cells: Numbers
    top: Numbers
    store: Numbers
    edges: Integers
    edge_weights: Numbers
    counts: Floats


@kernel
def outside(
    instructions: Arrays,
    charts: Arrays,
    outer_arrays: Arrays,
    likelihoods: Numbers,
    view: Integers,
    codes: Integers,
    seed: Number,
    of_prefix: bool,
    by_step: Floats,
) -> int:
    """Add each edge's expected count to `Outer.counts`, and each scan's posterior to `by_step`.

    The total is the sentence probability, or else the prefix probability, for which the counts
    leave out the rules that have not ended.
    """
    program, outer = Program(*instructions), Outer(*outer_arrays)
    chart, sections = chart_at(program, charts, 0, 1, True), program.sections
    last, slot = len(codes), chart.counters[SLOTS] - 1
    clear(outer.top, 0, (last + 1) * sections[TOP_COUNT])
    clear(outer.store, 0, chart.counters[STORED])
    if of_prefix:
        last -= 1
        _undo_expect(
            program, chart, outer, last, likelihoods[codes[last]], view, seed, by_step[last]
        )
    else:
        outer.top[last * sections[TOP_COUNT] + FINAL_TOP] = seed
    for column in range(last, -1, -1):
        if HAS_ROWS:
            while slot >= 0 and chart.directory[slot, -1] > column:
                slot -= 1
            if of_prefix and slot >= 0 and chart.directory[slot, -1] == column:
                _undo_predict(program, chart, outer, column, slot)
            _load_rows(chart, outer, column)
        first, end = sections[TOP_UNITS], sections[TOP_UNITS + 1]
        run_units(program, first, end, outer.top, 1, column * sections[TOP_COUNT], True)
        if HAS_ROWS:
            _undo_complete(program, chart, outer, column)
        _count_units(program, chart, outer, column)
        if column:
            _undo_scan(
                program,
                chart,
                outer,
                column,
                likelihoods[codes[column - 1]],
                view,
                by_step[column - 1],
            )
    return 0


@inline
def _accumulate(values: Numbers, index: int, amount: Number) -> None:
    values[at(index)] = add(values[at(index)], amount)


@inline
def _load_rows(chart: Chart, outer: Outer, column: int) -> None:
    kept, low, high = chart.kept[column], NOWHERE, 0
    for row in range(len(kept)):
        low, high = min(low, kept[row, LOW]), max(high, kept[row, HIGH])
    for row in range(len(kept)):
        line, first, end = row * chart.stride, kept[row, LOW], kept[row, HIGH]
        if low < high:
            clear(outer.cells, line + low, line + high)
        if first < end:
            copy_numbers(
                outer.cells, line + first, outer.store, kept[row, BASE] + first, end - first
            )


@kernel
def _undo_row(
    inside: Numbers,
    outside: Numbers,
    row_at: int,
    other: Numbers,
    other_at: int,
    count: int,
    weight: Number,
) -> Number:
    """Add `weight * other` to a stored row's outside, and return `other` times its inside."""
    add_scaled(outside, row_at, other, other_at, count, weight)
    return dot(inside, row_at, other, other_at, count)


@inline
def _undo_into(
    chart: Chart, outer: Outer, source: Integers, column: int, target: int, weight: Number
) -> Number:
    """Undo `target += weight * source`, for a stored row and a row of the column in hand."""
    low = max(source[LOW], chart.kept[at(column), at(target), LOW])
    count = min(source[HIGH], chart.kept[at(column), at(target), HIGH]) - low
    if count <= 0:
        return ZERO
    return _undo_row(
        chart.store,
        outer.store,
        source[BASE] + low,
        outer.cells,
        target * chart.stride + low,
        count,
        weight,
    )


@inline
def _undo_call(
    program: Program,
    chart: Chart,
    outer: Outer,
    op: int,
    slot: int,
    finished: Number,
    through: Number,
) -> None:
    """`through` is the waiting state's inside times the target's outside."""
    edge = program.ops[at(op), EDGE]
    amount = mul(program.weights[at(op)], through)
    _accumulate(outer.cells, outer.edges[at(edge), LABEL] * chart.stride + slot, amount)
    outer.counts[at(edge)] += float_of(mul(amount, finished))


@inline
def _undo_complete(program: Program, chart: Chart, outer: Outer, column: int) -> None:
    ops, sections, kept = program.ops, program.sections, chart.kept[column]
    tops, stride = sections[TOP_COUNT], chart.stride
    for op in section(program, TOP_CALLS):
        called, beyond = kept[ops[op, LABEL]], outer.top[column * tops + ops[op, TARGET]]
        state = outer.edges[ops[op, EDGE], SOURCE] - sections[ROW_COUNT]
        for slot in range(called[LOW], called[HIGH]):
            waiting = chart.directory[slot, -1] * tops + state
            finished = chart.store[called[BASE] + slot]
            _accumulate(outer.top, waiting, mul(mul(program.weights[op], finished), beyond))
            _undo_call(program, chart, outer, op, slot, finished, mul(chart.top[waiting], beyond))
    for op in range(sections[STAGES + 1] - 1, sections[STAGES] - 1, -1):
        kind = ops[op, KIND]
        if kind == STAGE_UNIT:
            low, high = kept[ops[op, SOURCE], LOW], kept[ops[op, SOURCE], HIGH]
            source, target = ops[op, SOURCE] * stride + low, ops[op, TARGET] * stride + low
            add_scaled(outer.cells, source, outer.cells, target, high - low, program.weights[op])
        elif kind == STAGE_BAND:
            _undo_band(program, chart, outer, op, column)
        else:
            _undo_stored_calls(program, chart, outer, op, column)


@inline
def _undo_band(program: Program, chart: Chart, outer: Outer, op: int, column: int) -> None:
    ops = program.ops
    called, target = chart.kept[column, ops[op, LABEL]], chart.kept[column, ops[op, TARGET]]
    state, distance = outer.edges[ops[op, EDGE], SOURCE], ops[op, EXTRA]
    for slot in range(
        max(called[LOW], target[LOW] + distance), min(called[HIGH], target[HIGH] + distance)
    ):
        waiting, origin = chart.kept[at(chart.directory[at(slot), -1]), at(state)], slot - distance
        if waiting[LOW] <= origin < waiting[HIGH]:
            finished = chart.store[at(called[BASE] + slot)]
            beyond = outer.cells[at(ops[op, TARGET] * chart.stride + origin)]
            _accumulate(
                outer.store, waiting[BASE] + origin, mul(mul(program.weights[op], finished), beyond)
            )
            through = mul(chart.store[at(waiting[BASE] + origin)], beyond)
            _undo_call(program, chart, outer, op, slot, finished, through)


@inline
def _undo_stored_calls(program: Program, chart: Chart, outer: Outer, op: int, column: int) -> None:
    """Undo one group of calls, or a cycle. A group is a cycle of one call and no units."""
    ops, parts, kept = program.ops, program.sections[CYCLE_PARTS], chart.kept[column]
    members, members_end, units, calls, end = op, op + 1, op, op, op + 1
    if ops[op, KIND] != STAGE_CALLS:
        members, units = parts + ops[op, SOURCE], parts + ops[op, TARGET]
        members_end, calls, end = units, parts + ops[op, LABEL], parts + ops[op, EXTRA]
    low, high = NOWHERE, 0
    for member in range(members, members_end):
        low = min(low, kept[ops[member, SOURCE], LOW])
        high = max(high, kept[ops[member, SOURCE], HIGH])
    for slot in range(low, high):
        if HAS_DENSE and ops[op, KIND] == STAGE_DENSE:
            dense = dense_at(program, chart, end)
            undo_call_pairs(program, chart, dense, outer.cells, outer.store, kept, low, slot)
        for call in range(calls, end):
            called, starts = kept[ops[call, SOURCE]], chart.directory[slot, ops[call, TARGET] :]
            if called[LOW] <= slot < called[HIGH]:
                finished = chart.store[called[BASE] + slot]
                for entry in range(starts[0], starts[1]):
                    stored = chart.entries[at(entry)]
                    weight = mul(program.weights[at(stored[OP])], finished)
                    through = _undo_into(
                        chart, outer, stored, column, ops[at(stored[OP]), TARGET], weight
                    )
                    _undo_call(program, chart, outer, stored[OP], slot, finished, through)
        run_units(program, units, calls, outer.cells, chart.stride, slot, True)
        if HAS_DENSE and ops[op, KIND] == STAGE_DENSE:
            undo_end_pairs(program, dense_at(program, chart, end), outer.cells, chart.stride, slot)
    if HAS_DENSE and ops[op, KIND] == STAGE_DENSE:
        count_pairs(program, chart, dense_at(program, chart, end), outer.cells, kept, outer.counts)


@inline
def _count_units(program: Program, chart: Chart, outer: Outer, column: int) -> None:
    rows, edges = program.sections[ROW_COUNT], outer.edges
    top = column * program.sections[TOP_COUNT] - rows
    for edge in range(len(edges)):
        source, target = edges[edge, SOURCE], edges[edge, TARGET]
        if edges[edge, KIND] == EDGE_SCAN or edges[edge, KIND] == EDGE_CALL:
            continue
        if not HAS_ROWS or source >= rows:
            through = mul(chart.top[at(top + source)], outer.top[at(top + target)])
        else:
            row = chart.kept[at(column), at(source)]
            beyond = target * chart.stride + row[LOW]
            through = dot(
                chart.store, row[BASE] + row[LOW], outer.cells, beyond, row[HIGH] - row[LOW]
            )
        outer.counts[edge] += float_of(mul(outer.edge_weights[edge], through))


@inline
def _undo_scan(
    program: Program,
    chart: Chart,
    outer: Outer,
    column: int,
    step: Numbers,
    view: Integers,
    by_scan: Floats,
) -> None:
    rows, tops, edges = program.sections[ROW_COUNT], program.sections[TOP_COUNT], outer.edges
    top = column * tops - rows
    for edge in range(len(edges)):
        source, target, label = edges[edge, SOURCE], edges[edge, TARGET], at(edges[edge, LABEL])
        if edges[edge, KIND] != EDGE_SCAN or is_zero(step[at(view[label])]):
            continue
        weight = mul(outer.edge_weights[edge], step[at(view[label])])
        if not HAS_ROWS or source >= rows:
            _accumulate(outer.top, top - tops + source, mul(weight, outer.top[at(top + target)]))
            through = mul(chart.top[at(top - tops + source)], outer.top[at(top + target)])
        else:
            through = _undo_into(
                chart, outer, chart.kept[at(column - 1), at(source)], column, target, weight
            )
        count = float_of(mul(weight, through))
        outer.counts[edge] += count
        by_scan[label] += count


@inline
def _undo_forward(chart: Chart, outer: Outer, row: Integers, line: int, weight: Number) -> Number:
    """Undo `weight` times a row's forward probability, and return that product."""
    count = row[HIGH] - row[LOW]
    stored = row[BASE] + row[LOW]
    future = line * chart.stride + row[LOW]
    if count <= 0:
        return ZERO
    _undo_row(chart.cells, outer.cells, future, chart.store, stored, count, weight)
    return mul(
        weight, _undo_row(chart.store, outer.store, stored, chart.cells, future, count, weight)
    )


@inline
def _undo_expect(
    program: Program,
    chart: Chart,
    outer: Outer,
    column: int,
    step: Numbers,
    view: Integers,
    seed: Number,
    by_scan: Floats,
) -> None:
    ops, top = program.ops, column * program.sections[TOP_COUNT]
    for op in section(program, TOP_SCANS):
        weight = mul(seed, mul(program.weights[op], step[view[ops[op, LABEL]]]))
        _accumulate(outer.top, top + ops[op, SOURCE], weight)
        by_scan[ops[op, LABEL]] += float_of(mul(weight, chart.top[top + ops[op, SOURCE]]))
    if not HAS_ROWS:
        return
    clear(outer.cells, program.sections[FIRST_FUTURE] * chart.stride, len(outer.cells))
    for op in section(program, ROW_EXPECTS):
        weight = mul(seed, mul(program.weights[op], step[view[ops[op, LABEL]]]))
        row = chart.kept[column, ops[op, SOURCE]]
        by_scan[ops[op, LABEL]] += float_of(
            _undo_forward(chart, outer, row, ops[op, TARGET], weight)
        )


@inline
def _undo_predict(program: Program, chart: Chart, outer: Outer, column: int, slot: int) -> None:
    ops, sections = program.ops, program.sections
    run_units(
        program,
        sections[FUTURE_UNITS],
        sections[FUTURE_UNITS + 1],
        outer.cells,
        chart.stride,
        slot,
        True,
    )
    for op in range(sections[TOP_SEEDS], sections[ROW_SEEDS + 1]):
        weight = mul(program.weights[op], outer.cells[ops[op, TARGET] * chart.stride + slot])
        if op < sections[ROW_SEEDS]:
            _accumulate(outer.top, column * sections[TOP_COUNT] + ops[op, SOURCE], weight)
        else:
            _undo_forward(chart, outer, chart.kept[column, ops[op, SOURCE]], ops[op, LABEL], weight)
