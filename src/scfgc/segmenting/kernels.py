"""The ways back through a block of a regular grammar's columns, from any state and to any state.

States are numbered as in `Tables.edges`, where the one row comes before the top states.
"""

import math

from ..runtime.kernels.arithmetic import ZERO, Numbers, add, float_of, mul
from ..runtime.kernels.backtrack import TIE
from ..runtime.kernels.chart import Arrays, Program, run_units, section
from ..runtime.kernels.jit import along, at, kernel
from ..runtime.tables import (
    EDGE_SCAN,
    IN_CYCLE,
    KIND,
    LABEL,
    SOURCE,
    TARGET,
    TOP_SCANS,
    TOP_UNITS,
    Floats,
    Integers,
)

FIRST_TOP = 1
NO_STATE = -1


@kernel
def retreat(
    instructions: Arrays,
    columns: Numbers,
    likelihoods: Numbers,
    codes: Integers,
    outer: Numbers,
    later: Numbers,
    ends: bool,
    by_step: Floats,
) -> int:
    """Move the outside weights in `outer` from the last column to the first, using `later` as room.

    They are those of the states just scanned, unless the input `ends` here. `by_step` gets each
    scan's posterior.
    """
    program = Program(*instructions)
    ops, first, end = program.ops, program.sections[TOP_UNITS], program.sections[TOP_UNITS + 1]
    if ends:
        run_units(program, first, end, outer, 1, 0, True)
    for step in range(len(codes) - 1, -1, -1):
        seen, inner, shares = likelihoods[at(codes[step])], columns[at(step)], by_step[at(step)]
        for state in along(len(outer)):
            later[at(state)] = outer[at(state)]
            outer[at(state)] = ZERO
        for op in section(program, TOP_SCANS):
            source, scan = at(ops[at(op), SOURCE]), at(ops[at(op), LABEL])
            onward = mul(mul(program.weights[at(op)], seen[scan]), later[at(ops[at(op), TARGET])])
            outer[source] = add(outer[source], onward)
            shares[scan] += float_of(mul(inner[source], onward))
        run_units(program, first, end, outer, 1, 0, True)
    return 0


@kernel
def trace(automaton: Arrays, block: Arrays, state: int, home: int, path: Integers) -> int:
    """Write the best path to a state of the last column, from its last edge to its first.

    It starts at the state `home`, or else with the first step. Return its length, or -1 if full.
    """
    edges, column, length = automaton[0], len(block[2]), 0
    while column or (home != NO_STATE and state != home):
        if length == len(path):
            return -1
        edge = path[length] = _best_arrival(automaton, block, state, column)
        state, length = edges[edge, SOURCE], length + 1
        if edges[edge, KIND] == EDGE_SCAN:
            column -= 1
    return length


@kernel
def meet(automaton: Arrays, block: Arrays, states: Integers, seen_at: Integers) -> int:
    """Return the last column that the best paths to all of `states` leave from one state, or 0.

    It writes over `states`. `seen_at` is room, with a 0 for each state.
    """
    edges, count = automaton[0], len(states)
    for column in range(len(block[2]), 1, -1):
        before, count = count, 0
        for place in range(before):
            edge = _best_arrival(automaton, block, states[place], column)
            while edges[edge, KIND] != EDGE_SCAN:
                edge = _best_arrival(automaton, block, edges[edge, SOURCE], column)
            source = edges[edge, SOURCE]
            if seen_at[source] != column:
                seen_at[source], states[count] = column, source
                count += 1
        if count == 1:
            return column - 1
    return 0


@kernel
def _best_arrival(automaton: Arrays, block: Arrays, state: int, column: int) -> int:
    """Ties are broken as `backtrack` breaks them."""
    (edges, logs, arrivals), (columns, likelihoods, codes) = automaton, block
    goal = columns[column, state - FIRST_TOP]
    goal -= TIE * (1 + abs(goal))
    best, best_edge = -math.inf, 0
    for edge in range(arrivals[state], arrivals[state + 1]):
        source, score = edges[edge, SOURCE] - FIRST_TOP, -math.inf
        if edges[edge, KIND] != EDGE_SCAN:
            score = columns[column, source]
        elif column:
            score = columns[column - 1, source] + likelihoods[codes[column - 1], edges[edge, LABEL]]
        if score + logs[edge] > best:
            best, best_edge = score + logs[edge], edge
            if best >= goal and not edges[edge, IN_CYCLE]:
                break
    return best_edge
