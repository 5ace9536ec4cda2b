"""Closures such as R_L and R_U, as straight-line programs of `x[target] += weight * x[source]`.

Running a program on b leaves b(I - P)^-1. Outside cycles it is just the links in order. Inside
one it is Gaussian elimination, which keeps a sparse cycle sparse and needs no kernel of its own.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ..runtime.kernels.arithmetic import log_add
from .equations import check_component
from .grammar import TooLarge
from .graphs import components

Node = TypeVar("Node", bound=Hashable)


class Link(NamedTuple, Generic[Node]):
    """A weight has two logs: of the sum over derivations, and of the best one."""

    source: Node
    target: Node
    log_sum: float
    log_best: float

    @staticmethod
    def of(source: Node, target: Node, log_weight: float) -> "Link[Node]":
        return Link(source, target, log_weight, log_weight)


def closure_program(links: Iterable[Link[Node]]) -> list[Link[Node]]:
    leaving: dict[Node, list[Link[Node]]] = defaultdict(list)
    for link in links:
        leaving[link.source].append(link)
    program: list[Link[Node]] = []
    for nodes in reversed(components(list(leaving), lambda n: (x.target for x in leaving[n]))):
        inside = set(nodes)
        own = [link for node in nodes for link in leaving[node]]
        if cyclic := [link for link in own if link.target in inside]:
            program += _eliminate(nodes, cyclic)
        program += (link for link in own if link.target not in inside)
    return program


def spread(links: Iterable[Link[Node]], source: Node) -> dict[Node, float]:
    """Return one row of the closure: the log of the total weight from `source` to each node."""
    return run_program(closure_program(links), source)


def run_program(program: list[Link[Node]], source: Node) -> dict[Node, float]:
    logs = {source: 0.0}
    for link in program:
        if link.source in logs:
            arriving = logs[link.source] + link.log_sum
            logs[link.target] = log_add(logs.get(link.target, -math.inf), arriving)
    return logs


def _eliminate(nodes: list[Node], links: list[Link[Node]]) -> list[Link[Node]]:
    check_component(len(nodes))
    place = {node: index for index, node in enumerate(nodes)}
    sums, bests = np.full((2, len(nodes), len(nodes)), -np.inf)
    for source, target, log_sum, log_best in links:
        cell = place[source], place[target]
        sums[cell], bests[cell] = log_add(sums[cell], log_sum), max(bests[cell], log_best)
    linked = np.isfinite(sums)
    fan_in, fan_out = linked.sum(axis=0).astype(float), linked.sum(axis=1).astype(float)
    forward: list[Link[Node]] = []
    backward: list[Link[Node]] = []
    for _ in nodes:
        # The pivot that makes the fewest new links.
        pivot = int(np.argmin(fan_in * fan_out))
        node, loop = nodes[pivot], float(sums[pivot, pivot])
        if loop >= 0:
            raise TooLarge("a cycle of rules has a probability too close to 1 to compute with")
        star = -math.log(-math.expm1(loop))
        linked[pivot, pivot] = False
        sources, targets = np.flatnonzero(linked[:, pivot]), np.flatnonzero(linked[pivot])
        if loop > -math.inf:
            # Going round a loop never improves the best derivation.
            forward.append(Link(node, node, loop + star, -math.inf))
        sums[sources, pivot] += star
        forward += (Link(node, nodes[t], sums[pivot, t], bests[pivot, t]) for t in targets)
        backward += (Link(nodes[s], node, sums[s, pivot], bests[s, pivot]) for s in sources)
        block = np.ix_(sources, targets)
        sums[block] = np.logaddexp(sums[block], sums[sources, pivot, None] + sums[pivot, targets])
        bests[block] = np.maximum(bests[block], bests[sources, pivot, None] + bests[pivot, targets])
        fresh = ~linked[block]
        linked[block] = True
        linked[pivot] = linked[:, pivot] = False
        fan_out[sources] += fresh.sum(axis=1) - 1
        fan_in[targets] += fresh.sum(axis=0) - 1
        fan_in[pivot] = fan_out[pivot] = np.inf
    return forward + backward[::-1]
