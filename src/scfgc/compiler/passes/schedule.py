"""Orders the automaton's edges into the program that the kernel runs at each step."""

import math
from collections import Counter, defaultdict
from typing import NamedTuple

from ...runtime import tables as t
from ...runtime.kernels.arithmetic import log_add
from ..closures import Link, closure_program
from ..graphs import cheapest_ways, components
from .automaton import FINAL, ROOT, START, Automaton, Edge

# A state at most this far from its origin keeps its history by distance, so that a call is
# one pass along contiguous memory. Other states keep a copy of their row for each slot.
_MAX_BAND = 8
# A cycle is dense if this many states wait in it, and its rules fill this share of their matrix.
_FEWEST_WAITING, _LEAST_FILLED = 4, 0.25
# The grid's lines are never shorter than this.
_SHORTEST_LINE = 8


class Op(NamedTuple):
    source: int
    target: int = 0
    label: int = 0
    kind: int = 0
    extra: int = 0
    call: Edge | None = None
    log_sum: float = 0.0
    log_best: float = 0.0


def _op(source: int, target: int, label: int, weight: Edge | Link[int]) -> Op:
    call = weight if isinstance(weight, Edge) and weight.kind == t.EDGE_CALL else None
    return Op(source, target, label, call=call, log_sum=weight.log_sum, log_best=weight.log_best)


class Schedule:
    def __init__(self, automaton: Automaton) -> None:
        self.automaton = automaton
        used = [ROOT, START, FINAL, *automaton.called.values()]
        used += (node for edge in automaton.edges for node in (edge.source, edge.target))
        nodes = dict.fromkeys(used)
        self.row = {n: at for at, n in enumerate(n for n in nodes if not automaton.is_top(n))}
        self.top = {n: at for at, n in enumerate(n for n in nodes if automaton.is_top(n))}
        self.sections: list[list[Op]] = [[] for _ in range(t.SECTION_COUNT)]
        # The grid starts with two lines for each row: this step's and the last one's.
        self.line_count = 2 * len(self.row)
        self.group_count = 0
        self.history: dict[int, int] = {}
        top_edges = [edge for edge in automaton.edges if edge.source in self.top]
        row_edges = [edge for edge in automaton.edges if edge.source in self.row]
        self.widths = _widths(row_edges, list(automaton.called.values()))
        self._arrivals = Counter(edge.target for edge in row_edges)
        self._schedule_top(top_edges)
        self._schedule_rows(row_edges)
        self.first_future = self.line_count
        self._schedule_prediction(top_edges, row_edges)

    @property
    def sizes(self) -> list[int]:
        lines = self.first_future, self.line_count
        return [
            len(self.row),
            len(self.top),
            *lines,
            self.group_count,
            _fewest_steps(self.automaton),
        ]

    def _new_lines(self, count: int = 1) -> int:
        self.line_count += count
        return self.line_count - count

    def _history(self, state: int, section: int, lines: int) -> int:
        if state not in self.history:
            self.history[state] = self._new_lines(lines)
            place = self.top[state] if state in self.top else self.row[state]
            self.sections[section].append(Op(place, self.history[state]))
        return self.history[state]

    def _schedule_top(self, edges: list[Edge]) -> None:
        top = self.top
        scans = (edge for edge in edges if edge.kind == t.EDGE_SCAN)
        self._schedule_top_scans([_op(top[e.source], top[e.target], e.label, e) for e in scans])
        for edge in edges:
            if edge.kind == t.EDGE_CALL:
                line = self._history(edge.source, t.TOP_WAITS, 1)
                op = _op(line, top[edge.target], self.row[edge.label], edge)
                self.sections[t.TOP_CALLS].append(op)
        self.sections[t.TOP_UNITS] = _unit_ops(edges, top)

    def _schedule_top_scans(self, scans: list[Op]) -> None:
        """Write each state after those that read it, as far as cycles allow."""
        arriving: dict[int, list[Op]] = defaultdict(list)
        targets: dict[int, list[int]] = defaultdict(list)
        for op in scans:
            arriving[op.target].append(op)
            targets[op.source].append(op.target)
        written, saved = set[int](), set[int]()
        for group in components(self.top.values(), targets.__getitem__):
            for state in reversed(group):
                for op in sorted(arriving[state], key=lambda op: op.source != op.target):
                    kind = 0 if state in written else t.SCALES if op.source == state else t.SETS
                    if op.source in written:
                        saved.add(op.source)
                        kind |= t.READS_SAVED
                    written.add(state)
                    self.sections[t.TOP_SCANS].append(op._replace(kind=kind))
        self.sections[t.TOP_SAVES] = list(map(Op, sorted(saved)))
        self.sections[t.TOP_CLEARS] = [
            Op(each) for each in self.top.values() if each not in written
        ]

    def _schedule_rows(self, edges: list[Edge]) -> None:
        # Within a step, a unit edge waits for its source, and a call for the name that it calls.
        after: dict[int, list[Edge]] = defaultdict(list)
        for edge in edges:
            if edge.kind == t.EDGE_SCAN:
                op = _op(self.row[edge.source], self.row[edge.target], edge.label, edge)
                self.sections[t.ROW_SCANS].append(op)
            else:
                after[edge.label if edge.kind == t.EDGE_CALL else edge.source].append(edge)
        for nodes in reversed(components(list(after), lambda n: (e.target for e in after[n]))):
            inside = set(nodes)
            inner = [edge for node in nodes for edge in after[node] if edge.target in inside]
            outer = [edge for node in nodes for edge in after[node] if edge.target not in inside]
            if any(edge.kind == t.EDGE_CALL for edge in inner):
                self._schedule_cycle(nodes, inner)
            elif inner:
                self.sections[t.STAGES] += _unit_ops(inner, self.row)
            self._schedule_onward(outer)
        stored = dict.fromkeys(op.source for op in self.sections[t.STORED_CALLS])
        self.sections[t.STORED_WAITS] = [Op(row) for row in stored]

    def _schedule_onward(self, edges: list[Edge]) -> None:
        row, stages = self.row, self.sections[t.STAGES]
        wide_calls = []
        for edge in edges:
            if edge.kind == t.EDGE_UNIT:
                stages.append(_op(row[edge.source], row[edge.target], 0, edge))
            elif (width := self.widths[edge.source]) > _MAX_BAND:
                wide_calls.append(edge)
            else:
                first = self._history(edge.source, t.BAND_WAITS, width)
                for distance in range(1, width + 1):
                    op = _op(first + distance - 1, row[edge.target], row[edge.label], edge)
                    stages.append(op._replace(kind=t.STAGE_BAND, extra=distance))
        stages += self._call_groups(wide_calls)

    def _schedule_cycle(self, nodes: list[int], edges: list[Edge]) -> None:
        """A call that feeds itself needs its origins one at a time, from the latest down."""
        parts = self.sections[t.CYCLE_PARTS]
        pairs, endings = self._dense_part(edges)
        dense = {*pairs, *endings}
        edges = [edge for edge in edges if edge not in dense]
        units = _unit_ops(edges, self.row)
        written = {op.target for op in units} | {self.row[edge.target] for edge in dense}
        members_at = len(parts)
        parts += (Op(self.row[node], label=self.row[node] in written) for node in nodes)
        units_at = len(parts)
        parts += units
        calls_at = len(parts)
        parts += self._call_groups([edge for edge in edges if edge.kind == t.EDGE_CALL])
        kind = t.STAGE_DENSE if pairs else t.STAGE_CYCLE
        self.sections[t.STAGES].append(Op(members_at, units_at, calls_at, kind, len(parts)))
        if pairs:
            parts += self._dense_ops(pairs, endings)

    def _dense_part(self, edges: list[Edge]) -> tuple[list[Edge], list[Edge]]:
        """Return the calls that each have a state to themselves, and those states' unit edges."""
        pairs = {
            (edge.source, edge.label): edge
            for edge in edges
            if edge.kind == t.EDGE_CALL
            and self._arrivals[edge.target] == 1
            and edge.log_sum == edge.log_best == 0
        }
        states = {edge.target for edge in pairs.values()}
        endings = [edge for edge in edges if edge.kind == t.EDGE_UNIT and edge.source in states]
        waiting, called = ({pair[side] for pair in pairs} for side in (0, 1))
        cells = len(waiting) * len(called) * len({edge.target for edge in endings})
        if len(waiting) >= _FEWEST_WAITING and len(endings) >= _LEAST_FILLED * cells > 0:
            return list(pairs.values()), endings
        return [], []

    def _dense_ops(self, pairs: list[Edge], endings: list[Edge]) -> list[Op]:
        """Return what `dense_at` reads: a header, the called names, the pairs and the matrix."""
        row, waiting = self.row, {edge.source: edge for edge in pairs}
        called = dict.fromkeys(edge.label for edge in pairs)
        ends = dict.fromkeys(edge.target for edge in endings)
        # These groups are not run, but a beam frees slots by what each stored call is worth.
        self._call_groups(pairs)
        self.sections[t.STORED_CALLS] += (
            _op(row[edge.source], row[edge.target], self.group_count, edge)._replace(extra=place)
            for place, edge in enumerate(waiting.values())
        )
        self.group_count += 1
        by_pair = {(edge.source, edge.label): edge for edge in pairs}
        in_order = [by_pair.get((state, name)) for name in called for state in waiting]
        logs: dict[tuple[int, int], tuple[float, float]] = defaultdict(
            lambda: (-math.inf, -math.inf)
        )
        for edge in endings:
            log_sum, log_best = logs[edge.source, edge.target]
            logs[edge.source, edge.target] = (
                log_add(log_sum, edge.log_sum),
                max(log_best, edge.log_best),
            )
        lines = len(waiting) * (len(called) + 2) + math.ceil(len(in_order) / _SHORTEST_LINE)
        return [
            Op(len(waiting), len(called), len(ends), self.group_count - 1, self._new_lines(lines)),
            *(Op(row[name]) for name in called),
            *(Op(0, row[edge.target] if edge else -1, call=edge) for edge in in_order),
            *(
                Op(0, row[end], 0, 0, 0, None, *logs[edge.target if edge else -1, end])
                for end in ends
                for edge in in_order
            ),
        ]

    def _call_groups(self, calls: list[Edge]) -> list[Op]:
        """Store these calls in a group for each called name, and return the ops that run them."""
        groups: dict[int, list[Edge]] = defaultdict(list)
        for edge in calls:
            groups[edge.label].append(edge)
        ops = []
        for group, (name, edges) in enumerate(groups.items(), self.group_count):
            ops.append(Op(self.row[name], group, kind=t.STAGE_CALLS))
            self.sections[t.STORED_CALLS] += (
                _op(self.row[edge.source], self.row[edge.target], group, edge) for edge in edges
            )
        self.group_count += len(groups)
        return ops

    def _schedule_prediction(self, top_edges: list[Edge], row_edges: list[Edge]) -> None:
        """A state's future is the predicted weight of the names that it can finish."""
        automaton, sections = self.automaton, self.sections
        lines = {name: self._new_lines() for name in automaton.called.values()}
        sections[t.FUTURE_UNITS] = [
            _op(lines[link.source], lines[link.target], 0, link)
            for link in closure_program(automaton.left_corners)
        ]

        def future(state: int, log: float) -> tuple[int, float]:
            """Return the state's future line, and `log` times the scale to take it at."""
            anchor = automaton.anchors[state]
            reach = automaton.reach[anchor]
            if len(reach) == 1:
                [(name, weight)] = reach.items()
                return lines[name], log + math.log(weight)
            if anchor not in lines:
                lines[anchor] = self._new_lines()
                sections[t.FUTURE_UNITS] += (
                    Op(lines[name], lines[anchor], log_sum=math.log(weight))
                    for name, weight in reach.items()
                )
            return lines[anchor], log

        for edge in top_edges:
            if edge.kind == t.EDGE_CALL:
                sections[t.TOP_SEEDS].append(_op(self.top[edge.source], lines[edge.label], 0, edge))
        for edge in row_edges:
            if edge.kind != t.EDGE_UNIT:
                source, (line, log) = self.row[edge.source], future(edge.target, edge.log_sum)
                if edge.kind == t.EDGE_SCAN:
                    sections[t.ROW_EXPECTS].append(Op(source, line, edge.label, log_sum=log))
                else:
                    sections[t.ROW_SEEDS].append(Op(source, lines[edge.label], line, log_sum=log))
        for state, row in self.row.items():
            if state != ROOT:
                line, log = future(state, 0.0)
                sections[t.ROW_FUTURES].append(Op(row, line, log_sum=log))


def _unit_ops(edges: list[Edge], place: dict[int, int]) -> list[Op]:
    program = closure_program(edge.link for edge in edges if edge.kind == t.EDGE_UNIT)
    return [_op(place[link.source], place[link.target], 0, link) for link in program]


def _fewest_steps(automaton: Automaton) -> int:
    """Return the length of the shortest sentence. Below it, a probability of zero is no underflow."""
    ways: list[tuple[int, tuple[int, ...], float]] = [(ROOT, (), 0.0), (START, (), 0.0)]
    for edge in automaton.edges:
        needs = (edge.source, edge.label) if edge.kind == t.EDGE_CALL else (edge.source,)
        ways.append((edge.target, needs, float(edge.kind == t.EDGE_SCAN)))
    return int(min(cheapest_ways(ways).get(FINAL, (0, 0))[1], 2**31 - 1))


def _widths(edges: list[Edge], called: list[int]) -> dict[int, int]:
    """Return the most steps that each state can be from its origin, up to just past the band."""
    wide = _MAX_BAND + 1
    steps = {t.EDGE_UNIT: 0, t.EDGE_SCAN: 1, t.EDGE_CALL: wide}
    leaving = defaultdict(list)
    for edge in edges:
        leaving[edge.source].append(edge)
    widths = {ROOT: 0, **dict.fromkeys(called, wide)}
    pending = list(widths)
    for state in pending:
        for edge in leaving[state]:
            width = min(wide, widths[state] + steps[edge.kind])
            if width > widths.get(edge.target, -1):
                widths[edge.target] = width
                pending.append(edge.target)
    return widths
