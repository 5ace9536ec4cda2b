"""The kernel's entry point: a batch of sequences, or a stream's next steps, in each orientation."""

import math

from ..tables import (
    FEWEST_STEPS,
    FINAL_TOP,
    FIRST_FUTURE,
    ROW_COUNT,
    STORED_CALLS,
    STORED_WAITS,
    Floats,
    Integers,
)
from .arithmetic import ZERO, Number, Numbers, add, is_zero, log_add, log_of, mul
from .chart import (
    ENTRIES,
    HAS_ROWS,
    SLOTS,
    STORED,
    Arrays,
    Chart,
    Program,
    chart_at,
    clear,
    clear_lines,
)
from .forward import expect_rows, predict
from .inside import anything_waits, complete, list_calls, open_slot, scan_rows, store_rows
from .jit import at, inline, kernel
from .pruning import cap_width, prune_rows, prune_top
from .top import close_top, read_step, scan_top, start_top, sum_top, top_at, try_top

# The two probabilities of a sequence.
SENTENCE, PREFIX = range(2)
# A job says which of those it wants, has three options, and records how far it has come, so that
# it can go on after the chart has grown.
KEEPS, RESUMES, WIDEST, TASK, STEP, ANY_UNSURE = range(2, 8)
DONE, SOME_UNSURE, NEEDS_SLOTS, NEEDS_STORE, NEEDS_ENTRIES, PAUSED = range(6)
# Once columns are this dear, the kernel returns now and then, so that Python can see Ctrl-C.
_SLOW_SLOTS, _PAUSE_STEPS = 1024, 32
# A long sequence is given up once its prefix probability, seen now and then, is below the floor.
_LONG_STEPS, _WATCH_STEPS = 256, 32
# In place of a total that the number system cannot vouch for.
UNSURE = math.inf


@kernel
def sweep(
    instructions: Arrays,
    charts: Arrays,
    scratch: Arrays,
    batch: Arrays,
    results: Arrays,
    job: Integers,
    beam: Number,
    unit: Number,
    floor: float,
    log_scale: float,
) -> int:
    """Parse `likelihoods[codes[bounds[i]:bounds[i + 1]]]` for each i, or say what is too small.

    A regular grammar's orientations are the lanes of one chart. Another's take turns in one chart,
    or have one each. The chart counts `unit` as 1, and cannot vouch for a log below `floor`.

    `totals[i]` gets the logs for each orientation's part and then for their sum, plus `log_scale`.
    `curves[step]` gets the same or the sum alone, unless it is empty. Unless `by_scan` is empty,
    the step is only tried, and each scan's part of the prefix probability is put there.
    """
    program, (before, likelihood, prefixes) = Program(*instructions), scratch
    (likelihoods, views, codes, bounds), (totals, curves, by_scan) = batch, results
    lanes, turns = (1, len(views)) if HAS_ROWS else (len(views), 1)
    prunes, shift = not is_zero(beam), log_scale - math.log(len(views))
    # The probability that must be above the floor, from this many steps on.
    checked, fewest = (PREFIX, 0) if job[PREFIX] else (SENTENCE, program.sections[FEWEST_STEPS])
    while job[TASK] < (len(bounds) - 1) * turns:
        sequence, turn = job[TASK] // turns, job[TASK] % turns
        chart = chart_at(program, charts, turn if len(charts[0]) > 1 else 0, lanes, job[KEEPS] != 0)
        first, length = bounds[sequence], bounds[sequence + 1] - bounds[sequence]
        watches = length > _LONG_STEPS and turns == 1 and floor > -math.inf
        unsure = False
        # Step 0 reads nothing: it makes the column before the first symbol.
        for step in range(max(job[STEP], job[RESUMES]), length + 1):
            if step == 0:
                _restart(program, chart)
                start_top(program, chart, unit, prefixes)
            if HAS_ROWS:
                lack = _lack(program, chart)
                slow = chart.counters[SLOTS] > _SLOW_SLOTS and step > job[STEP] + _PAUSE_STEPS
                if lack != DONE or slow:
                    job[STEP] = step
                    return PAUSED if lack == DONE else lack
            if step:
                read_step(
                    likelihood, likelihoods[at(codes[at(first + step - 1)])], views, turn, lanes
                )
                looks = watches and step % _WATCH_STEPS == 0
                shown = job[PREFIX] != 0 and (step == length or len(curves) > 0)
                if sums := prunes or looks or shown:
                    clear(prefixes, 0, lanes)
                    if HAS_ROWS:
                        prefixes[0] = expect_rows(program, chart, likelihood, by_scan[turn])
                if by_scan.size:
                    try_top(program, chart, likelihood, by_scan, turn)
                    break
                scan_top(program, chart, likelihood, before)
                if HAS_ROWS:
                    scan_rows(program, chart, likelihood)
                if sums:
                    sum_top(program, chart, prefixes)
                if looks and log_of(_sum_lanes(prefixes, 0, lanes), unit) < floor:
                    unsure = True
                    break
            if HAS_ROWS:
                complete(program, chart)
            close_top(program, chart)
            if step and prunes:
                prune_top(program, chart, prefixes, beam)
            if HAS_ROWS:
                if step and prunes:
                    prune_rows(program, chart, mul(beam, prefixes[0]))
                if job[WIDEST]:
                    cap_width(program, chart, job[WIDEST])
                _finish_column(program, chart, prunes or watches or job[PREFIX] != 0)
            if step and len(curves):
                _record(program, chart, prefixes, job, unit, shift, curves[first + step - 1], turn)
        if not by_scan.size:
            _record(program, chart, prefixes, job, unit, shift, totals[sequence], turn)
            if turn == turns - 1 and length >= fewest:
                unsure |= totals[sequence, -1, checked] - log_scale < floor
                for point in range(
                    first + max(fewest - 1, 0), first + length if len(curves) else 0
                ):
                    unsure |= curves[point, -1, checked] - log_scale < floor
        if unsure:
            totals[sequence, -1, SENTENCE] = UNSURE
            job[ANY_UNSURE] = 1
        job[TASK] += 1
        job[STEP] = 0
    outcome = SOME_UNSURE if job[ANY_UNSURE] else DONE
    job[TASK] = job[ANY_UNSURE] = 0
    return outcome


@inline
def _restart(program: Program, chart: Chart) -> None:
    if HAS_ROWS:
        clear_lines(chart, 0, program.sections[FIRST_FUTURE])
    for counter in range(len(chart.counters)):
        chart.counters[counter] = 0


@inline
def _sum_lanes(values: Numbers, first: int, lanes: int) -> Number:
    total = ZERO
    for lane in range(first, first + lanes):
        total = add(total, values[at(lane)])
    return total


@inline
def _record(
    program: Program,
    chart: Chart,
    prefixes: Numbers,
    job: Integers,
    unit: Number,
    shift: float,
    logs: Floats,
    turn: int,
) -> None:
    """Write each lane's logs, if there is room for them, and add them to the sum in the last row."""
    for which in range(2):
        if job[which]:
            values = prefixes if which == PREFIX else chart.top
            first = 0 if which == PREFIX else top_at(program, chart) + FINAL_TOP * chart.lanes
            for lane in range(chart.lanes if len(logs) > 1 else 0):
                logs[turn + lane, which] = log_of(values[at(first + lane)], unit) + shift
            total = log_of(_sum_lanes(values, first, chart.lanes), unit) + shift
            if HAS_ROWS and turn:
                total = log_add(total, logs[-1, which])
            logs[-1, which] = total


@inline
def _finish_column(program: Program, chart: Chart, predicts: bool) -> None:
    waits = anything_waits(program, chart)
    if waits:
        open_slot(program, chart)
    if waits or chart.keep < 0:
        store_rows(program, chart)
    if waits:
        list_calls(program, chart)
        if predicts:
            predict(program, chart)


@inline
def _lack(program: Program, chart: Chart) -> int:
    """Say what could run out during one more column."""
    sections, slots = program.sections, int(chart.counters[SLOTS]) + 1
    waiting = sections[STORED_WAITS + 1] - sections[STORED_WAITS]
    rows = int(sections[ROW_COUNT] if chart.keep < 0 else waiting)
    if slots > chart.stride:
        return NEEDS_SLOTS
    if int(chart.counters[STORED]) + rows * slots > len(chart.store):
        return NEEDS_STORE
    if chart.counters[ENTRIES] + sections[STORED_CALLS + 1] - sections[STORED_CALLS] > len(
        chart.entries
    ):
        return NEEDS_ENTRIES
    return DONE
