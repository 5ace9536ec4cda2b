"""The kernel's entry point: a batch of sequences, or a stream's next steps, in each orientation."""

import math

from ..tables import FINAL_TOP, ROW_COUNT, STORED_CALLS, STORED_WAITS, Floats, Integers
from .arithmetic import LOG_FLOOR, MOST_STEPS, ONE, Number, Numbers, is_zero, log_add, log_of, mul
from .chart import ENTRIES, SLOTS, STORED, Arrays, Chart, Program, chart_at
from .forward import expect, predict
from .inside import (
    anything_waits,
    complete,
    list_calls,
    open_slot,
    restart,
    scan,
    store_rows,
    top_at,
)
from .jit import at, inline, kernel
from .pruning import cap_width, prune

# The two probabilities of a sequence.
SENTENCE, PREFIX = range(2)
# A job says which of those it wants, has three options, and records how far it has come, so that
# it can go on after the chart has grown.
KEEPS, RESUMES, WIDEST, TASK, STEP, UNSURE_COUNT = range(2, 8)
DONE, NEEDS_SLOTS, NEEDS_STORE, NEEDS_ENTRIES, PAUSED = range(5)
# Once columns are this dear, the kernel returns now and then, so that Python can see Ctrl-C.
_SLOW_SLOTS, _PAUSE_STEPS = 1024, 32
# In place of a total that the number system cannot vouch for.
UNSURE = math.inf


@kernel
def sweep(
    instructions: Arrays,
    charts: Arrays,
    likelihoods: Numbers,
    views: Integers,
    codes: Integers,
    bounds: Integers,
    totals: Floats,
    curves: Floats,
    by_scan: Numbers,
    job: Integers,
    beam: Number,
) -> int:
    """Parse `likelihoods[codes[bounds[i]:bounds[i + 1]]]` for each i, or say what is too small.

    The chart's arrays come for one chart, which each task reuses, or for one per orientation.
    `totals[i]` gets the logs for each orientation's part and then for their sum. So does
    `curves[step]`, unless it is empty. Unless `by_scan` is empty, the step is only tried, and
    each scan's part of the prefix probability is put there.
    """
    program = Program(*instructions)
    predicts = job[PREFIX] != 0 or not is_zero(beam)
    log_share = -math.log(len(views))
    while job[TASK] < (len(bounds) - 1) * len(views):
        sequence, orientation = job[TASK] // len(views), job[TASK] % len(views)
        chart = chart_at(program, charts, orientation if len(charts[0]) > 1 else 0, job[KEEPS] != 0)
        first, end = bounds[sequence], bounds[sequence + 1]
        view, tried, prefix = views[orientation], end - first <= MOST_STEPS, ONE
        # Step 0 reads nothing: it makes the column before the first symbol.
        for step in range(max(job[STEP], job[RESUMES]), end - first + 1 if tried else 0):
            if step == 0:
                restart(program, chart)
            lack = _lack(program, chart)
            slow = chart.counters[SLOTS] > _SLOW_SLOTS and step > job[STEP] + _PAUSE_STEPS
            if lack != DONE or slow:
                job[STEP] = step
                return PAUSED if lack == DONE else lack
            if step:
                likelihood = likelihoods[at(codes[at(first + step - 1)])]
                if predicts:
                    prefix = expect(program, chart, likelihood, view, by_scan[orientation])
                if by_scan.size:
                    break
                scan(program, chart, likelihood, view)
            complete(program, chart)
            if step and not is_zero(beam):
                prune(program, chart, mul(beam, prefix))
            if job[WIDEST]:
                cap_width(program, chart, job[WIDEST])
            _finish_column(program, chart, predicts)
            if step and len(curves):
                _record(
                    program, chart, prefix, log_share, job, curves[first + step - 1], orientation
                )
        if tried:
            _record(program, chart, prefix, log_share, job, totals[sequence, orientation], 0)
            _record(program, chart, prefix, log_share, job, totals[sequence, -1], orientation)
        if orientation == len(views) - 1 and (
            not tried or too_small(job, totals[sequence, -1:]) or too_small(job, curves[first:end])
        ):
            totals[sequence, -1, SENTENCE] = UNSURE
            job[UNSURE_COUNT] += 1
        job[TASK] += 1
        job[STEP] = 0
    return DONE


@inline
def _record(
    program: Program,
    chart: Chart,
    prefix: Number,
    log_share: float,
    job: Integers,
    logs: Floats,
    adds: int,
) -> None:
    for which in range(2):
        if job[which]:
            value = prefix if which == PREFIX else chart.top[top_at(program, chart) + FINAL_TOP]
            logs[which] = log_add(logs[which] if adds else -math.inf, log_of(value) + log_share)


@inline
def too_small(job: Integers, logs: Floats) -> bool:
    found = False
    for row in range(len(logs)):
        for which in range(2):
            found |= job[which] != 0 and logs[row, which] < LOG_FLOOR
    return found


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
