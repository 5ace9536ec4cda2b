"""Folds what a call can do before its first step into the edges that take that step.

Afterwards ROOT has only scans, and a call that opens with a call is a unit edge from the inner
name's node. No chart item then has an empty span.
"""

import math
from collections import defaultdict
from dataclasses import replace

from ...runtime.tables import EDGE_CALL, EDGE_SCAN, EDGE_UNIT, MARK_EMPTY
from ..closures import Link, spread
from ..graphs import reachable
from .automaton import ROOT, Automaton, Edge
from .empties import Empties, Way


def fold_first_steps(automaton: Automaton, empties: Empties) -> Automaton:
    """This adds an entry to `empties` for each state that ROOT reaches without a step."""
    exits = set(automaton.called.values())
    silent: dict[int, list[Edge]] = defaultdict(list)
    for edge in automaton.edges:
        if edge.kind == EDGE_UNIT and edge.target not in exits:
            silent[edge.source].append(edge)
    states = reachable([ROOT], lambda state: (edge.target for edge in silent[state]))
    leading = [edge for state in states for edge in silent[state]]
    entries = empties.reserve(spread((edge.link for edge in leading), ROOT))
    empties.ways[entries[ROOT]].append(Way((), 0.0, 0.0, ()))
    for edge in leading:
        marks = ((MARK_EMPTY, entries[edge.source]), *edge.marks)
        way = Way((entries[edge.source],), edge.log_sum, edge.log_best, marks)
        empties.ways[entries[edge.target]].append(way)
    empties.settle(list(entries.values()))

    edges = []
    left_corners: list[Link[int]] = []
    for edge in automaton.edges:
        if edge.source != ROOT:
            edges.append(edge)
        if edge.kind == EDGE_UNIT or edge.source not in entries:
            continue
        entry = entries[edge.source]
        lead = () if edge.source == ROOT else ((MARK_EMPTY, entry),)
        logs = empties.log_sums[entry], empties.log_bests[entry]
        if edge.kind == EDGE_SCAN:
            edges.append(Edge(ROOT, edge.target, EDGE_SCAN, edge.label, *logs, lead + edge.marks))
        elif edge.kind == EDGE_CALL:
            edges.append(Edge(edge.label, edge.target, EDGE_UNIT, 0, *logs, head=lead))
            left_corners += (
                Link.of(caller, edge.label, logs[0] + math.log(weight))
                for caller, weight in automaton.reach[automaton.anchors[edge.target]].items()
            )
    return replace(automaton, edges=edges, left_corners=left_corners)
