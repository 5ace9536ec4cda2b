"""Turns the rules into one automaton.

Its top part starts at step 0 and holds the start symbol. Its other part starts from ROOT at any
step, and is a trie of the called names' bodies that pays each rule's weight on the way out. A
called name is a node too: the one that its rules exit to. Inlined names hang between the nodes
of either part, one copy for each state that can follow them.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ...runtime.tables import EDGE_CALL, EDGE_SCAN, EDGE_UNIT, MARK_EMPTY, MARK_STEP
from ..closures import Link
from ..grammar import TooLarge
from .empties import Empties
from .rules import Mark, RuleSet, Symbol

MAX_EDGES = 1_000_000

ROOT, START, FINAL = range(3)
TOP = -1
STEP = ((MARK_STEP, 0),)


class Edge(NamedTuple):
    source: int
    target: int
    kind: int = EDGE_UNIT
    # The scan, or the called name's node.
    label: int = 0
    log_sum: float = 0.0
    log_best: float = 0.0
    # MARK_STEP stands where the label's own marks go.
    marks: tuple[Mark, ...] = ()
    # Marks that belong at the start of the call that this edge is in.
    head: tuple[Mark, ...] = ()

    @property
    def link(self) -> Link[int]:
        return Link(self.source, self.target, self.log_sum, self.log_best)


@dataclass
class Automaton:
    edges: list[Edge] = field(default_factory=list)
    # For each node, the trie node that it leads to for certain, or TOP.
    anchors: list[int] = field(default_factory=lambda: [ROOT, TOP, TOP])
    # For each anchor, the total weight of going on to each called name's exit.
    reach: dict[int, dict[int, float]] = field(default_factory=lambda: defaultdict(dict))
    called: dict[str, int] = field(default_factory=dict)
    # P_L: the weight with which a call begins with another.
    left_corners: list[Link[int]] = field(default_factory=list)

    def is_top(self, node: int) -> bool:
        return self.anchors[node] == TOP


def build_automaton(given: RuleSet, called: set[str], empties: Empties) -> Automaton:
    builder = _Builder(given, empties)
    automaton = builder.automaton
    for name in given.rules:
        if name in called and name not in empties.always:
            node = automaton.called[name] = builder.node()
            automaton.reach[node][node] = 1.0
    builder.connect(START, given.start, FINAL)
    for name in automaton.called:
        builder.add_to_trie(name)
    builder.inline_pending()
    return automaton


@dataclass
class _Builder:
    given: RuleSet
    empties: Empties
    automaton: Automaton = field(default_factory=Automaton)
    trie: dict[tuple[int, Symbol], int] = field(default_factory=dict)
    states: dict[tuple[Symbol, int], int] = field(default_factory=dict)
    pending: list[tuple[int, str, int]] = field(default_factory=list)

    def node(self, anchor: int | None = None) -> int:
        anchors = self.automaton.anchors
        anchors.append(len(anchors) if anchor is None else anchor)
        return len(anchors) - 1

    def add(self, edge: Edge) -> None:
        if len(self.automaton.edges) >= MAX_EDGES:
            raise TooLarge(f"the automaton passes the limit of {MAX_EDGES:,} edges")
        self.automaton.edges.append(edge)

    def connect(self, source: int, symbol: Symbol, target: int) -> None:
        """Add the ways from `source` to `target` that read `symbol`."""
        if isinstance(symbol, int):
            self.add(Edge(source, target, EDGE_SCAN, symbol, marks=STEP))
        elif symbol in self.automaton.called or symbol in self.empties.always:
            if symbol in self.automaton.called:
                self.add(Edge(source, target, EDGE_CALL, self.automaton.called[symbol], marks=STEP))
            if (entry := self.empties.of_name.get(symbol)) is not None:
                logs = self.empties.log_sums[entry], self.empties.log_bests[entry]
                self.add(Edge(source, target, EDGE_UNIT, 0, *logs, ((MARK_EMPTY, entry),)))
        else:
            self.add(Edge(source, self.before(symbol, target)))

    def before(self, symbol: Symbol, target: int) -> int:
        """Return the one state that reads `symbol` and is then in `target`."""
        if (symbol, target) not in self.states:
            state = self.states[symbol, target] = self.node(self.automaton.anchors[target])
            kept_whole = symbol in self.automaton.called or symbol in self.empties.always
            if isinstance(symbol, int) or kept_whole:
                self.connect(state, symbol, target)
            else:
                self.pending.append((state, symbol, target))
        return self.states[symbol, target]

    def inline_pending(self) -> None:
        for state, name, target in self.pending:
            for body, probability, marks in self.given.rules[name]:
                first = target
                for symbol in reversed(body):
                    first = self.before(symbol, first)
                log = math.log(probability)
                self.add(Edge(state, first, EDGE_UNIT, 0, log, log, marks))

    def add_to_trie(self, name: str) -> None:
        finished = self.automaton.called[name]
        for body, probability, marks in self.given.rules[name]:
            node = ROOT
            for symbol in body:
                if (node, symbol) not in self.trie:
                    self.trie[node, symbol] = self.node()
                    self.connect(node, symbol, self.trie[node, symbol])
                node = self.trie[node, symbol]
                reach = self.automaton.reach[node]
                reach[finished] = reach.get(finished, 0.0) + probability
            log = math.log(probability)
            self.add(Edge(node, finished, EDGE_UNIT, 0, log, log, head=marks))
