"""Removes the states that only pass weight along, by joining the edges through them.

Parallel edges are never merged, so each edge still stands for one piece of one derivation.
"""

from collections import defaultdict, deque
from dataclasses import replace

from ...runtime.tables import EDGE_CALL, EDGE_UNIT
from ..graphs import reachable
from .automaton import FINAL, ROOT, START, Automaton, Edge

# Joining copies marks, so a long silent chain keeps a state now and then.
_MAX_MARKS = 200


def take_shortcuts(automaton: Automaton) -> Automaton:
    edges = dict(enumerate(_usable(automaton)))
    arriving: dict[int, dict[int, Edge]] = defaultdict(dict)
    leaving: dict[int, dict[int, Edge]] = defaultdict(dict)
    for key, edge in edges.items():
        arriving[edge.target][key] = leaving[edge.source][key] = edge
    next_key = len(edges)
    fixed = {ROOT, START, FINAL, *automaton.called.values()}
    queue = deque(arriving)
    queued = set(queue)
    while queue:
        queued.remove(state := queue.popleft())
        if state in fixed or not _worth_removing(arriving[state], leaving[state]):
            continue
        ins, outs = arriving.pop(state), leaving.pop(state)
        for key, edge in ins.items():
            del edges[key], leaving[edge.source][key]
        for key, edge in outs.items():
            del edges[key], arriving[edge.target][key]
        for first in ins.values():
            for second in outs.values():
                edge = edges[next_key] = _joined(first, second)
                arriving[edge.target][next_key] = leaving[edge.source][next_key] = edge
                next_key += 1
                for neighbour in (edge.source, edge.target):
                    if neighbour not in queued:
                        queued.add(neighbour)
                        queue.append(neighbour)
    return replace(automaton, edges=list(edges.values()))


def _usable(automaton: Automaton) -> list[Edge]:
    """Drop the edges from states that were only ever reached before the first step."""
    targets = defaultdict(list)
    for edge in automaton.edges:
        targets[edge.source].append(edge.target)
    live = set(reachable([ROOT, START], targets.__getitem__))
    return [edge for edge in automaton.edges if edge.source in live]


def _worth_removing(arriving: dict[int, Edge], leaving: dict[int, Edge]) -> bool:
    if len(arriving) * len(leaving) > len(arriving) + len(leaving):
        return False
    for side, other in ((arriving, leaving), (leaving, arriving)):
        if all(edge.kind == EDGE_UNIT for edge in side.values()):
            # A call is by far the dearest edge, so none is ever doubled.
            if len(side) > 1 and any(edge.kind == EDGE_CALL for edge in other.values()):
                return False
            both = (*side.values(), *other.values())
            return all(e.source != e.target and len(e.marks) <= _MAX_MARKS for e in both)
    return False


def _joined(first: Edge, second: Edge) -> Edge:
    reading = second if first.kind == EDGE_UNIT else first
    return Edge(
        first.source,
        second.target,
        reading.kind,
        reading.label,
        first.log_sum + second.log_sum,
        first.log_best + second.log_best,
        first.marks + second.marks,
        second.head + first.head,
    )
