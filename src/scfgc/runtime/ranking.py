"""Derivations in order of probability, found lazily (Huang and Chiang, 2005, algorithm 3).

A *goal* is a chart item, a step's choice of terminal, or an empty derivation. Each keeps only the
best derivation of each form, so the work follows the number of trees, and not the far greater
number of ways in which repeats, drops and sugar can give one tree. A derivation's *loss* is how far
its log is below its goal's best.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from .best_paths import BestPaths
from .brackets import NO_MARKS, Forms
from .errors import LimitError, option
from .evidence import Evidence
from .kernels.arithmetic import BEST
from .kernels.backtrack import TIE, KeptChart, item_log
from .kernels.chart import HIGH, LOW
from .tables import (
    EDGE_CALL,
    EDGE_SCAN,
    FINAL_TOP,
    IN_CYCLE,
    MARK_EMPTY,
    MARK_OPEN,
    MARK_STEP,
    ROOT_ROW,
    ROW_COUNT,
    START_TOP,
    TARGET,
    Floats,
)

MAX_DERIVATIONS = 2_000_000

_WHOLE, _ITEM, _CHOICE, _EMPTY = range(4)
# One of those kinds, and then: nothing; an orientation, a state, an origin and a column; an
# orientation, a scan and a step; an entry.
_Goal = tuple[int, ...]
_Mark = list[int]


class _Way(NamedTuple):
    goal: _Goal
    loss: float
    # In the order of the derivation.
    pieces: list[_Mark | _Goal]
    parts: list[_Goal]


class Derivation(NamedTuple):
    loss: float
    form: int
    way: _Way
    parts: list["Derivation"]


@dataclass
class _Agenda:
    """The candidates of one goal, or of all those in one cycle, which must be ranked together."""

    heap: list[tuple[float, int, _Way, tuple[int, ...]]] = field(default_factory=list)
    unscored: list[tuple[_Way, tuple[int, ...]]] = field(default_factory=list)
    # By the goal of the cycle whose next derivation they need.
    waiting: dict[_Goal, list[tuple[_Way, tuple[int, ...]]]] = field(default_factory=dict)


class Ranking:
    """`choice_logs` takes a scan, a step and an orientation, and gives each choice's log."""

    def __init__(
        self,
        paths: BestPaths,
        evidence: Evidence,
        choice_logs: Callable[[int, int, int], Floats],
    ) -> None:
        self._paths, self._evidence, self._choice_logs = paths, evidence, choice_logs
        tables = self._tables = paths.engine.tables
        self._rows = paths.engine.encoder.rows(evidence, BEST)
        self._chart: Callable[[int], KeptChart] = cache(
            lambda orientation: paths.kept_chart(evidence, self._rows, orientation)
        )
        self._row_count, self._marks = int(tables.sections[ROW_COUNT]), tables.marks.tolist()
        self._views = paths.engine.encoder.views.tolist()
        cycles = np.zeros(len(paths.automaton[2]), np.int32)
        np.maximum.at(cycles, tables.edges[:, TARGET], tables.edges[:, IN_CYCLE])
        self._state_cycles: list[int] = cycles.tolist()
        self._logs = paths.by_orientation(evidence)
        self._forms, self._order = Forms(tables), count()
        self._found: dict[_Goal, list[Derivation]] = defaultdict(list)
        self._seen: set[tuple[_Goal, int]] = set()
        self._agendas: dict[_Goal, _Agenda] = {}
        self._allowance = MAX_DERIVATIONS

    def __iter__(self) -> Iterator[tuple[Derivation, int, float]]:
        """Yield each tree's best derivation, with its orientation and its log before the scales."""
        found = self._found[_WHOLE,]
        for rank in count():
            # A stack of generators stands in for recursion, which a long input would overflow.
            stack = [self._find((_WHOLE,), rank)]
            while stack:
                if needed := next(stack[-1], None):
                    stack.append(self._find(*needed))
                else:
                    stack.pop()
            if rank == len(found):
                return
            yield (
                found[rank],
                found[rank].way.parts[0][1],
                float(self._logs.max()) - found[rank].loss,
            )

    def _find(self, goal: _Goal, rank: int) -> Iterator[tuple[_Goal, int]]:
        """Find a goal's derivations up to this rank, and yield those of others that it needs first."""
        found, (name, agenda) = self._found, self._agenda_of(goal)
        while len(found[goal]) <= rank:
            for way, ranks in agenda.unscored:
                loss = way.loss
                for part, own in zip(way.parts, ranks, strict=True):
                    if own >= len(found[part]) and self._agenda_name(part) == name:
                        agenda.waiting.setdefault(part, []).append((way, ranks))
                        break
                    if own:
                        yield part, own
                        if own >= len(found[part]):
                            break
                        loss += found[part][own].loss
                else:
                    heapq.heappush(agenda.heap, (loss, next(self._order), way, ranks))
            agenda.unscored = []
            if not agenda.heap:
                return
            loss, _, way, ranks = heapq.heappop(agenda.heap)
            yield from ((part, 0) for part in way.parts if not found[part])
            self._accept(agenda, loss, way, ranks)

    def _accept(self, agenda: _Agenda, loss: float, way: _Way, ranks: tuple[int, ...]) -> None:
        self._allowance -= 1
        if self._allowance < 0:
            raise LimitError(
                f"ranking the trees takes over {MAX_DERIVATIONS:,} parts of derivations: "
                f"ask for fewer with {option('k', flag='--trees')}, or cut the input shorter"
            )
        parts = [self._found[part][own] for part, own in zip(way.parts, ranks, strict=True)]
        form, in_turn = NO_MARKS, iter(parts)
        for piece in way.pieces:
            if isinstance(piece, list):
                form = self._forms.marked(form, *piece)
            else:
                form = self._forms.joined(form, next(in_turn).form)
        if (way.goal, form) not in self._seen:
            self._seen.add((way.goal, form))
            self._found[way.goal].append(Derivation(loss, form, way, parts))
            agenda.unscored += agenda.waiting.pop(way.goal, ())
        # No part is worsened after a later one has been, so each set of ranks is reached once.
        for place in reversed(range(len(ranks))):
            agenda.unscored.append((way, (*ranks[:place], ranks[place] + 1, *ranks[place + 1 :])))
            if ranks[place]:
                break

    def _agenda_name(self, goal: _Goal) -> _Goal:
        """A cycle's goals share a name, with the cycle's number negated in place of their own."""
        if goal[0] == _ITEM and (cycle := self._state_cycles[goal[2]]):
            return (*goal[:2], -cycle, *goal[3:])
        if goal[0] == _EMPTY and (cycle := int(self._tables.empty_cycles[goal[1]])):
            return (_EMPTY, -cycle)
        return goal

    def _agenda_of(self, goal: _Goal) -> tuple[_Goal, _Agenda]:
        if (name := self._agenda_name(goal)) not in self._agendas:
            agenda = self._agendas[name] = _Agenda()
            members, known = [goal], {goal}
            for member in members:
                for way in self._ways(member):
                    agenda.unscored.append((way, (0,) * len(way.parts)))
                    for part in way.parts:
                        if part not in known and self._agenda_name(part) == name:
                            known.add(part)
                            members.append(part)
        return name, self._agendas[name]

    def _ways(self, goal: _Goal) -> Iterator[_Way]:
        kind, *place = goal
        options = (self._orientations, self._edges, self._choices, self._empties)[kind](*place)
        possible = [(log, pieces) for log, pieces in options if log > -math.inf]
        best = max((log for log, _ in possible), default=0.0)
        for log, pieces in possible:
            loss = best - log if best - log > TIE * (1 + abs(best)) else 0.0
            yield _Way(goal, loss, pieces, [each for each in pieces if isinstance(each, tuple)])

    def _orientations(self) -> Iterator[tuple[float, list[Any]]]:
        final = (self._row_count + FINAL_TOP, 0, len(self._evidence.codes))
        for orientation, log in enumerate(self._logs.tolist()):
            yield log, [(_ITEM, orientation, *final)]

    def _edges(
        self, orientation: int, state: int, origin: int, column: int
    ) -> Iterator[tuple[float, list[Any]]]:
        if state in (ROOT_ROW, self._row_count + START_TOP):
            yield 0.0, []
            return
        chart, view = self._chart(orientation), self._views[orientation]
        edges, logs, arrivals = self._paths.automaton
        own = slice(*arrivals[state : state + 2])
        for edge, weight in zip(edges[own].tolist(), logs[own].tolist(), strict=True):
            source, _, label, kind, head_from, marks_from, marks_to, _ = edge
            # Where the source ends, and the log and the goal of what the edge reads.
            splits: list[tuple[int, float, _Goal]] = [(column, 0.0, ())]
            if kind == EDGE_SCAN:
                if not column:
                    continue
                log = self._rows[self._evidence.codes[column - 1], view[label]]
                splits = [(column - 1, float(log), (_CHOICE, orientation, label, column - 1))]
            elif kind == EDGE_CALL:
                called = chart.kept[column, label]
                first = max(called[LOW], 0 if state >= self._row_count else origin + 1)
                splits = [
                    (
                        int(chart.column_of[slot]),
                        item_log(chart, label, slot, column),
                        (_ITEM, orientation, label, slot, column),
                    )
                    for slot in range(first, called[HIGH])
                ]
            for end, log, read in splits:
                if (total := weight + log + item_log(chart, source, origin, end)) > -math.inf:
                    before = (_ITEM, orientation, source, origin, end)
                    head, body = (
                        self._pieces(head_from, marks_from),
                        self._pieces(marks_from, marks_to, read),
                    )
                    yield total, [*head, before, *body]

    def _choices(self, orientation: int, scan: int, step: int) -> Iterator[tuple[float, list[Any]]]:
        first = int(self._paths.engine.encoder.choice_starts[scan])
        logs = self._choice_logs(scan, step, orientation)
        for choice in np.flatnonzero(logs > -np.inf).tolist():
            _, terminal, production = self._tables.choices[first + choice].tolist()
            opening = [[MARK_OPEN, production]] * (production >= 0)
            yield float(logs[choice]), [*opening, [MARK_STEP, terminal]]

    def _empties(self, entry: int) -> Iterator[tuple[float, list[Any]]]:
        empties = self._tables.empties
        for way in range(*np.searchsorted(empties[:, 0], [entry, entry + 1])):
            yield float(self._tables.empty_logs[way]), self._pieces(*empties[way, 1:].tolist())

    def _pieces(self, first: int, end: int, read: _Goal = ()) -> list[_Mark | _Goal]:
        return [
            read if mark[0] == MARK_STEP else (_EMPTY, mark[1]) if mark[0] == MARK_EMPTY else mark
            for mark in self._marks[first:end]
        ]


def marks_of(derivation: Derivation) -> Iterator[Sequence[int]]:
    """Yield the marks in order, with a MARK_EMPTY before each empty part's own."""
    pending: list[Derivation | _Mark] = [derivation]
    while pending:
        if isinstance(piece := pending.pop(), list):
            yield piece
            continue
        if piece.way.goal[0] == _EMPTY:
            yield MARK_EMPTY, piece.way.goal[1]
        parts = reversed(piece.parts)
        pending += (
            each if isinstance(each, list) else next(parts) for each in reversed(piece.way.pieces)
        )
