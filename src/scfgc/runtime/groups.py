"""Which group of terminals comes next, at a few microseconds a step."""

from copy import copy

import numpy as np

from .alphabet import SparseMap
from .engine import NO_CURVES, PREFIXES, SENTENCES
from .evidence import Evidence
from .kernels.arithmetic import WIDE, Numbers
from .memory import Memory
from .parser import Parser
from .tables import LABEL, SOURCE, TOP_SCANS, Floats, Integers

NO_GROUP = -1
_NO_STEP = Evidence.of_symbols(np.zeros(0, np.int32), [0])
_ONE_STEP = Evidence.of_symbols(np.zeros(1, np.int32), [1])


class Groups:
    """A parser whose terminals each have one of `count` groups, and one of the input's `width` columns.

    The terminals that one name chooses between must share their group.
    """

    def __init__(
        self, parser: Parser, groups: Integers, count: int, columns: Integers, width: int
    ) -> None:
        self.tables, self.inside = parser.tables, parser.engine.inside(WIDE)
        self.count = count
        scans, terminals, _ = self.tables.choices.T
        self.of_scan = groups[terminals[parser.engine.encoder.choice_starts[:-1]]]
        shape = (width, len(self.of_scan))
        self._to_scans = SparseMap(scans, columns[terminals], self.tables.choice_weights, shape)

    def rows(self, likelihoods: Floats) -> Numbers:
        """Return steps in the form that streams and windows read."""
        return np.ascontiguousarray(WIDE.from_floats(self._to_scans.apply(likelihoods)))


class GroupStream:
    """Each `row` is a table of one step."""

    def __init__(self, groups: Groups, unknown_row: Numbers) -> None:
        self._groups, self._nothing = groups, np.full_like(unknown_row, WIDE.zero)
        self._memory = Memory(groups.tables, WIDE, 1)
        groups.inside.run(self._memory, _NO_STEP, PREFIXES, rows=unknown_row)
        self._job = groups.inside.new_job(PREFIXES, keeps=False, resumes=True)

    def copy(self) -> "GroupStream":
        twin = copy(self)
        twin._memory, twin._job = self._memory.copy(), self._job.copy()
        return twin

    def feed(self, row: Numbers) -> list[float] | None:
        """Return each group's part in the step, in proportion. An impossible step is not read."""
        groups, by_scan = self._groups, self._nothing.copy()
        self._run(row, by_scan)
        parts = np.bincount(groups.of_scan, _in_proportion(by_scan[0]), groups.count).tolist()
        if not any(parts):
            return None
        self._run(row, groups.inside.no_scans)
        return parts

    def _run(self, row: Numbers, by_scan: Numbers) -> None:
        inside, results = self._groups.inside, (np.empty((1, 1, 2)), NO_CURVES, by_scan)
        inside.advance(self._memory, _ONE_STEP, row, inside.encoder.views, results, self._job)


class GroupWindow:
    """The latest steps, each taken in turn as the first of a string.

    There is a chart for each number of steps seen, which reads those and then unknown steps. The
    start symbol's own rules must be the only ones whose terminals have a group.
    """

    def __init__(self, groups: Groups, width: int) -> None:
        tables, scans, places = groups.tables, len(groups.of_scan), np.arange(width)
        self._inside, self._width = groups.inside, width
        self._memory = Memory(tables, WIDE, width, width + 2, width + 1)
        ops = np.arange(*tables.sections[TOP_SCANS : TOP_SCANS + 2])
        ops = ops[groups.of_scan[tables.ops[ops, LABEL]] != NO_GROUP]
        owners = groups.of_scan[tables.ops[ops, LABEL]]
        self._to_groups = np.eye(groups.count)[owners] * np.exp(tables.op_logs[ops, :1])
        self._waiting = self._memory.top_places()[:, 1:, tables.ops[ops, SOURCE]]
        # The charts run as the kernel's orientations, each with its own part of a step's row.
        self._parts = np.arange(width * scans, dtype=np.int32).reshape(width, scans)
        self._steps_read = np.minimum(width - 1 - places + places[:, None], width)
        self._evidence = Evidence.of_symbols(places.astype(np.int32), [width])

    def next_groups(self, rows: Numbers) -> Floats:
        """Return the posterior of the group that comes next, by steps seen and then by length.

        `rows` has the window's steps and then an unknown one.
        """
        table = rows.take(self._steps_read, axis=0).reshape(self._width, -1)
        self._inside.run(self._memory, self._evidence, SENTENCES, views=self._parts, rows=table)
        parts = _in_proportion(self._memory.top.take(self._waiting)).dot(self._to_groups)
        return parts / np.add.reduce(parts, axis=2, keepdims=True, initial=np.finfo(float).tiny)


def _in_proportion(values: Numbers) -> Floats:
    """Return wide numbers as doubles, in proportion along the last axis."""
    exponents = values.imag
    highest = np.maximum.reduce(exponents, axis=-1, keepdims=True, initial=WIDE.zero.imag / 100)
    return values.real * np.exp2(exponents - highest)
