"""A regular grammar in all its orientations at once.

With no calls there is one origin, so a state's row is free to hold the orientations instead, and
each op becomes one pass along contiguous memory.
"""

import math

from ..tables import (
    FINAL_TOP,
    LABEL,
    SOURCE,
    START_TOP,
    TARGET,
    TOP_COUNT,
    TOP_SCANS,
    TOP_UNITS,
    Floats,
    Integers,
)
from .arithmetic import HEADROOM, MOST_STEPS, ONE, ZERO, Numbers, log_add, log_of
from .chart import Program, add_products, add_scaled, section
from .jit import at, kernel
from .sweep import PREFIX, SENTENCE, UNSURE, too_small


@kernel
def sweep_lanes(
    ops: Integers,
    weights: Numbers,
    sections: Integers,
    grid: Numbers,
    likelihoods: Numbers,
    views: Integers,
    codes: Integers,
    bounds: Integers,
    totals: Floats,
    job: Integers,
) -> int:
    """Fill in `totals` as `sweep` does, and return how many are UNSURE.

    `grid` has room for a row for each scan, two for each state, and one more.
    """
    program, (lanes, scans) = Program(ops, weights, sections), views.shape
    column = sections[TOP_COUNT] * lanes
    prefix, unsure = scans * lanes + 2 * column, 0
    for sequence in range(len(bounds) - 1):
        first, end = bounds[sequence], bounds[sequence + 1]
        old, new = scans * lanes, scans * lanes + column
        for step in range(end - first + 1 if end - first <= MOST_STEPS else 0):
            old, new = new, old
            for cell in range(new, new + column):
                grid[at(cell)] = ZERO
            if step:
                likelihood = likelihoods[at(codes[at(first + step - 1)])]
                for lane in range(lanes):
                    for scan in range(scans):
                        grid[at(scan * lanes + lane)] = likelihood[at(views[at(lane), at(scan)])]
                for op in section(program, TOP_SCANS):
                    target = new + ops[at(op), TARGET] * lanes
                    source = old + ops[at(op), SOURCE] * lanes
                    add_products(
                        grid, target, source, ops[at(op), LABEL] * lanes, lanes, weights[at(op)]
                    )
            else:
                for lane in range(lanes):
                    grid[new + START_TOP * lanes + lane] = HEADROOM
            if step == end - first:
                for lane in range(lanes):
                    grid[prefix + lane] = ZERO
                for state in range(new, new + column, lanes):
                    add_scaled(grid, prefix, grid, state, lanes, ONE)
            for op in section(program, TOP_UNITS):
                target = new + ops[at(op), TARGET] * lanes
                source = new + ops[at(op), SOURCE] * lanes
                add_scaled(grid, target, grid, source, lanes, weights[at(op)])
        for which, row in ((SENTENCE, new + FINAL_TOP * lanes), (PREFIX, prefix)):
            total = -math.inf
            for lane in range(lanes if end - first <= MOST_STEPS else 0):
                totals[sequence, lane, which] = log_of(grid[row + lane]) - math.log(lanes)
                total = log_add(total, totals[sequence, lane, which])
            totals[sequence, lanes, which] = total
        if too_small(job, totals[sequence, -1:]):
            totals[sequence, lanes, SENTENCE] = UNSURE
            unsure += 1
        for lane in range(lanes + 1):
            for which in range(2):
                totals[sequence, lane, which] -= log_of(HEADROOM)
    return unsure
