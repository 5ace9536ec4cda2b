"""Frees the slots that no call can return to, so that memory follows the depth of nesting."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .kernels.arithmetic import Arithmetic, Numbers
from .kernels.chart import BASE, ENTRIES, HIGH, LOW, NOWHERE, OP, SLOTS, STORED
from .tables import (
    EDGE,
    EXTRA,
    FIRST_FUTURE,
    KIND,
    LABEL,
    ROW_COUNT,
    ROW_FUTURES,
    SOURCE,
    STAGE_BAND,
    STAGES,
    TARGET,
    Integers,
    Tables,
)

Indices = NDArray[Any]


class _Waiting(NamedTuple):
    """Saved items: each one's call op, the slot where it waits, its origin and its value."""

    ops: Indices
    slots: Indices
    origins: Indices
    values: Numbers


class Compaction:
    """Works on one chart's share of `Memory.arrays`, in place."""

    def __init__(
        self, tables: Tables, arithmetic: Arithmetic, chart: tuple[NDArray[Any], ...]
    ) -> None:
        self.tables, self.arithmetic = tables, arithmetic
        cells, self.spans, _, _, self.store, entries, directory, self.counters = chart
        self.grid, self.slots = cells.reshape(len(self.spans), -1), int(self.counters[SLOTS])
        self.entries, self.directory = entries[: self.counters[ENTRIES]], directory[: self.slots]
        stages = np.arange(tables.sections[STAGES], tables.sections[STAGES + 1])
        self.bands = stages[tables.ops[stages, KIND] == STAGE_BAND].tolist()

    def run(self, beam: float | None) -> None:
        in_use = min(self.slots, int(self.spans[: 2 * self.tables.sections[ROW_COUNT], LOW].min()))
        gone = self._first_likely(in_use, math.log(beam)) if beam else self._first_needed(in_use)
        if gone:
            self._drop_entries(gone)
            self._drop_cells(gone)

    def _banded(self) -> Iterator[_Waiting]:
        for op in self.bands:
            line = self.grid[self.tables.ops[op, SOURCE], : self.slots]
            slots = np.flatnonzero(line != self.arithmetic.zero)
            yield _Waiting(
                np.full(len(slots), op), slots, slots - self.tables.ops[op, EXTRA], line[slots]
            )

    def _entry_slots(self) -> Indices:
        return np.repeat(np.arange(self.slots), self.directory[:, -2] - self.directory[:, 0])

    def _first_needed(self, in_use: int) -> int:
        """Return the highest slot such that neither the rows nor any later slot refer below it."""
        lowest = np.append(np.arange(self.slots), in_use)
        for waiting in self._banded():
            lowest[waiting.slots] = np.minimum(lowest[waiting.slots], waiting.origins)
        np.minimum.at(lowest, self._entry_slots(), self.entries[:, LOW])
        closed = np.minimum.accumulate(lowest[::-1])[::-1] >= np.arange(self.slots + 1)
        return int(np.flatnonzero(closed)[-1])

    def _first_likely(self, in_use: int, log_beam: float) -> int:
        """Return the lowest slot that a chain of returns reaches with a chance inside the beam."""
        counts = np.maximum(self.entries[:, HIGH] - self.entries[:, LOW], 0)
        entries = np.repeat(self.entries, counts, axis=0)
        origins = (
            entries[:, LOW]
            + np.arange(len(entries))
            - np.repeat(np.cumsum(counts) - counts, counts)
        )
        stored = _Waiting(
            entries[:, OP],
            np.repeat(self._entry_slots(), counts),
            origins,
            self.store[entries[:, BASE] + origins],
        )
        waiting = _Waiting(*map(np.concatenate, zip(stored, *self._banded(), strict=True)))
        order = np.argsort(-waiting.slots)
        returns = (waiting.slots[order], waiting.origins[order], self._log_shares(waiting)[order])
        logs = [-math.inf] * in_use + [0.0] * (self.slots + 1 - in_use)
        for slot, origin, share in zip(*(each.tolist() for each in returns), strict=True):
            logs[origin] = max(logs[origin], logs[slot] + share)
        return int(np.argmax(np.array(logs) >= log_beam))

    def _log_shares(self, waiting: _Waiting) -> NDArray[np.float64]:
        """Return each item's part in the prediction of the name that it waits for."""
        tables, to_logs = self.tables, self.arithmetic.to_logs
        # ROOT, which is row 0, has no future of its own.
        futures = tables.sections[ROW_FUTURES] - 1

        def log_future(rows: Integers, slots: Indices) -> NDArray[np.float64]:
            return (
                to_logs(self.grid[tables.ops[futures + rows, TARGET], slots])
                + tables.op_logs[futures + rows, 0]
            )

        calls = tables.ops[waiting.ops]
        forward = (
            to_logs(waiting.values)
            + tables.op_logs[waiting.ops, 0]
            + log_future(calls[:, TARGET], waiting.origins)
        )
        predicted = log_future(tables.edges[calls[:, EDGE], LABEL], waiting.slots)
        return np.minimum(forward - np.where(predicted > -np.inf, predicted, 0), 0)

    def _drop_entries(self, gone: int) -> None:
        first_entry = int(self.directory[gone, 0]) if gone < self.slots else len(self.entries)
        live, stored = self.entries[first_entry:].copy(), int(self.counters[STORED])
        filled = live[live[:, LOW] < live[:, HIGH]]
        first_stored = int((filled[:, BASE] + filled[:, LOW]).min(initial=stored))
        _shift(live, gone)
        live[:, BASE] += gone - first_stored
        self.entries[: len(live)] = live
        self.store[: stored - first_stored] = self.store[first_stored:stored]
        self.directory[: self.slots - gone] = self.directory[gone:]
        self.directory[: self.slots - gone, :-1] -= first_entry
        self.counters[[SLOTS, STORED, ENTRIES]] -= gone, first_stored, first_entry

    def _drop_cells(self, gone: int) -> None:
        left, zero = self.slots - gone, self.arithmetic.zero
        self.grid[:, :left] = self.grid[:, gone : self.slots]
        self.grid[: self.tables.sections[FIRST_FUTURE], left : self.slots] = zero
        for line, distance in self.tables.ops[self.bands][:, [SOURCE, EXTRA]].tolist():
            self.grid[line, :distance] = zero
            self.spans[line, LOW] = max(self.spans[line, LOW], gone + distance)
        _shift(self.spans, gone)


def _shift(spans: NDArray[Any], gone: int) -> None:
    spans[:, [LOW, HIGH]] = np.maximum(spans[:, [LOW, HIGH]] - gone, 0)
    spans[spans[:, LOW] >= spans[:, HIGH], LOW : HIGH + 1] = NOWHERE, 0
