"""What the compiler hands to the runtime: plain arrays, and the meaning of their columns.

A chart item is a state of the automaton, an origin and an end. The top states have one origin,
the start of the input, so each holds one number per step. Every other state holds a row of
numbers, one for each step at which a call began; such a step is given a *slot*.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int32]
Flags = NDArray[np.bool_]
# A position or a displacement: east plus i times north.
Points = NDArray[np.complex128]

# Raise this with any change to the tables. Modules that hold another layout recompile.
LAYOUT = 4

# Row state 0 opens every call. Top states are numbered after the rows, with these two first.
ROOT_ROW, START_TOP, FINAL_TOP = 0, 0, 1

# The columns of `edges` and `ops`, and those that only one of them has.
SOURCE, TARGET, LABEL, KIND = range(4)
# IN_CYCLE is the number of the cycle of unit edges, from 1, or 0.
HEAD_FROM, MARKS_FROM, MARKS_TO, IN_CYCLE = range(4, 8)
EXTRA, EDGE = 4, 5

# An edge moves within one span, reads one step, or reads a whole call.
EDGE_UNIT, EDGE_SCAN, EDGE_CALL = range(3)

# Marks rebuild the author's tree. See `trees.py`.
MARK_OPEN, MARK_WRAP, MARK_BEGIN, MARK_END, MARK_EMPTY, MARK_STEP = range(6)
SPLICED, NAMED, LEAF = range(3)

# The sections of `ops`, each with its SOURCE, TARGET and LABEL. A line is a row of the grid.
(
    TOP_SCANS,  # state, state, scan; by target, with a KIND as below
    TOP_SAVES,  # state, which some scan reads after another has written it
    TOP_CLEARS,  # state, which no scan writes
    TOP_CALLS,  # history line, state, called row
    TOP_UNITS,  # state, state
    TOP_WAITS,  # state, history line
    ROW_SCANS,  # row, row, scan
    STAGES,  # by KIND, below
    CYCLE_PARTS,  # each cycle's members, units and calls
    BAND_WAITS,  # row, first history line
    STORED_WAITS,  # row
    STORED_CALLS,  # row, row, group
    ROW_EXPECTS,  # row, future line, scan
    TOP_SEEDS,  # state, future line
    ROW_SEEDS,  # row, future line, the target's future line
    FUTURE_UNITS,  # future line, future line
    ROW_FUTURES,  # row, future line
    SECTION_COUNT,
) = range(18)

# The top scans can run within one column. The first for each target SETS it, or SCALES it if it is
# a loop, and the others add to it. One that READS_SAVED takes its source from TOP_SAVES' copy.
SETS, SCALES, READS_SAVED = 1, 2, 4

(
    STAGE_UNIT,  # row, row
    STAGE_BAND,  # history line, row, called row; EXTRA is the distance from the origin
    STAGE_CALLS,  # called row, group
    STAGE_CYCLE,  # where its members, units and calls start; EXTRA is where they end
    STAGE_DENSE,  # a cycle whose parts go on after its calls: see `kernels/dense.py`
) = range(5)

# `sections` holds each section's start, the end of the last, and then these sizes.
ROW_COUNT, TOP_COUNT, FIRST_FUTURE, LINE_COUNT, GROUP_COUNT, FEWEST_STEPS = range(
    SECTION_COUNT + 1, SECTION_COUNT + 7
)


class Orientation(NamedTuple):
    """The grammar reflected about north if `mirrored`, then turned clockwise by `rotation` degrees."""

    rotation: float
    mirrored: bool


class Amount(NamedTuple):
    """Seconds or metres, unless it is `bare`: written with no unit, and so in the input's own."""

    value: float
    bare: bool


class Measure(NamedTuple):
    """A quantity, cut into named bands."""

    # speed, turn, altitude, climb, distance or column.
    source: str
    # As written. With none, the edges are in the input's own units.
    unit: str | None
    over: Amount | None
    bands: tuple[str, ...]
    # Rising, in m, m/s, deg/s, deg/m or deg. A text column has none.
    edges: tuple[float, ...]
    column: str | None
    # What a distance is measured to, as WKT or GeoJSON.
    geometry: str | None

    @property
    def is_text(self) -> bool:
        return not self.edges


@dataclass(frozen=True, eq=False)
class Tables:
    # The text of each file, main first, by its path from the main file's folder.
    sources: Mapping[str, str]
    # What the scans read: the true symbols or, with several channels, conjunctions of them.
    terminals: tuple[str, ...]
    # Each channel's true symbols, the main channel first. Empty unless there are several.
    channels: tuple[tuple[str, ...], ...]
    measures: tuple[Measure, ...]
    step: Amount | None
    every: Amount | None
    missing: str | None
    directions: tuple[str, ...]
    still: str | None
    rotates: bool
    mirrors: bool
    prior: float
    names: tuple[str, ...]
    # For each terminal, what it becomes when turned one place, and when reflected.
    turns: Integers
    # Terminal, true symbol; and its probability there. A channel that is not listed is free.
    factors: Integers
    factor_weights: Floats
    # True symbol, symbol; and the probability of seeing the one as the other.
    emissions: Integers
    emission_weights: Floats
    # Scan, terminal, production or -1; and the terminal's probability in that scan.
    choices: Integers
    choice_weights: Floats
    # SPLICED, NAMED or LEAF; an index into `names`; the length of the body.
    productions: Integers
    # The productions that insert a spurious step.
    spurious: Integers
    # Kind, index.
    marks: Integers
    # Entry, first mark, end of marks; and that way's share of the entry. The best way is first.
    empties: Integers
    empty_shares: Floats
    # The log of each way's best derivation, and each entry's cycle from 1, or 0 if it is in none.
    empty_logs: Floats
    empty_cycles: Integers
    # The automaton, sorted by target; and the logs of each edge's total and best weights.
    edges: Integers
    edge_logs: Floats
    # The same automaton as a program for one step; and the same two logs.
    ops: Integers
    op_logs: Floats
    sections: Integers
