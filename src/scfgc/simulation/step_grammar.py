"""The tables' automaton, read back as a grammar to draw from.

Its symbols are numbers. Each is NOTHING, a scan, a pair of symbols, or a weighted choice of one.
Empty derivations and unit cycles are summed out, so a derivation's size follows its length.
"""

import math
from collections import defaultdict

from ..compiler.closures import Link, closure_program, run_program, spread
from ..compiler.lengths import NOTHING, BinaryGrammar
from ..runtime import tables as t
from ..runtime.kernels.arithmetic import log_add


class StepGrammar(BinaryGrammar):
    """Symbol `1 + scan` is a scan."""

    def __init__(self, tables: t.Tables) -> None:
        self.tables, self.rules = tables, []
        self.last_scan = int(tables.choices[:, 0].max(initial=-1)) + 1
        self.pairs: dict[int, tuple[int, int]] = {}
        self.choices: dict[int, list[tuple[int, float]]] = defaultdict(list)
        self._rows = int(tables.sections[t.ROW_COUNT])
        states = range(self._rows + int(tables.sections[t.TOP_COUNT]))
        self._symbols = [self.last_scan + 1 + state for state in states]
        self._symbols[t.ROOT_ROW] = NOTHING
        self.size = self.last_scan + 1 + len(states)
        logs = tables.edge_logs[:, 0].tolist()
        self._edges = list(zip(*tables.edges[:, : t.KIND + 1].T.tolist(), logs, strict=True))
        # A row derives the steps that lead up to it, and a top state those that follow it.
        self._add_part(top=False)
        self._choose(self._symbols[self._rows + t.FINAL_TOP], NOTHING, 0.0)
        self._add_part(top=True)
        self.start = self._symbols[self._rows + t.START_TOP]

    def log_totals(self) -> list[float]:
        """Return each symbol's weight, summed over all lengths."""
        rows = self._row_totals()
        known = dict.fromkeys(range(self.last_scan + 1), 0.0)
        for state, symbol in enumerate(self._symbols):
            known[symbol] = rows.get(state, -math.inf) if state < self._rows else 0.0
        totals = [known.get(symbol, -math.inf) for symbol in range(self.size)]
        for head, left, right, log in self.rules:
            if head not in known:
                totals[head] = log_add(totals[head], log + totals[left] + totals[right])
        return totals

    def _add_part(self, top: bool) -> None:
        symbols, firsts = self._symbols, list(self._symbols)
        edges = [
            (source, target, *rest) if top else (target, source, *rest)
            for source, target, *rest in self._edges
            if (source >= self._rows) == top
        ]
        # A state gets a new symbol whenever the closure adds to one that it has already read.
        closing, read = [], set()
        units = (
            Link.of(rest, own, log) for own, rest, _, kind, log in edges if kind == t.EDGE_UNIT
        )
        for source, target, log, _ in closure_program(units):
            read.add(used := symbols[source])
            if (earlier := symbols[target]) in read:
                symbols[target] = self._new_symbol()
                closing.append((symbols[target], earlier, 0.0))
            closing.append((symbols[target], used, log))
        paired: dict[tuple[int, int], int] = {}
        for own, rest, label, kind, log in edges:
            if kind != t.EDGE_UNIT:
                step = 1 + label if kind == t.EDGE_SCAN else symbols[label]
                pair = (step, symbols[rest]) if top else (symbols[rest], step)
                if pair not in paired:
                    paired[pair] = step if NOTHING in pair else self._new_pair(*pair)
                self._choose(firsts[own], paired[pair], log)
        for choice in closing:
            self._choose(*choice)

    def _new_symbol(self) -> int:
        self.size += 1
        return self.size - 1

    def _new_pair(self, left: int, right: int) -> int:
        self.pairs[symbol := self._new_symbol()] = left, right
        self.rules.append((symbol, left, right, 0.0))
        return symbol

    def _choose(self, head: int, symbol: int, log: float) -> None:
        self.choices[head].append((symbol, log))
        self.rules.append((head, symbol, NOTHING, log))

    def _row_totals(self) -> dict[int, float]:
        """Once the called names' totals are known, the others' are a linear system."""
        firsts = self._log_first_steps()
        called = {
            label: firsts[label] for _, _, label, kind, _ in self._edges if kind == t.EDGE_CALL
        }
        links = [Link.of(t.ROOT_ROW, row, log) for row, log in called.items()]
        links += (
            Link.of(source, target, log + (called[label] if kind == t.EDGE_CALL else 0.0))
            for source, target, label, kind, log in self._edges
            if source < self._rows and target not in called
        )
        return spread(links, t.ROOT_ROW)

    def _log_first_steps(self) -> dict[int, float]:
        """A call's total is its chance of taking a first step: the prediction, run backwards."""
        tables = self.tables

        def section(name: int) -> list[tuple[int, int, float]]:
            own = slice(*tables.sections[name : name + 2])
            ends = tables.ops[own, t.SOURCE].tolist(), tables.ops[own, t.TARGET].tolist()
            return list(zip(*ends, tables.op_logs[own, 0].tolist(), strict=True))

        program = [Link.of(*op) for op in section(t.ROW_EXPECTS) if op[0] == t.ROOT_ROW]
        program += (Link.of(to, of, log) for of, to, log in reversed(section(t.FUTURE_UNITS)))
        logs = run_program(program, t.ROOT_ROW)
        return {row: logs.get(line, -math.inf) for row, line, _ in section(t.ROW_FUTURES)}
