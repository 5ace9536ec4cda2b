"""The graph walks that the passes share. None recurses, as grammars can be deep."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def reachable(roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> list[Node]:
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for node in found:
        for successor in successors(node):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found


def cheapest_ways(
    ways: Sequence[tuple[Node, Sequence[Node], float]],
) -> dict[Node, tuple[int, float]]:
    """Return each goal's cheapest way and its whole cost, after those of the goals that it needs.

    A way is a goal, the goals that it needs, and its own cost. Ties go to the earlier way. This is
    Knuth's (1977) form of Dijkstra's algorithm.
    """
    users = defaultdict(list)
    for way, (_, needs, _) in enumerate(ways):
        for needed in needs:
            users[needed].append(way)
    unmet, costs = [len(needs) for _, needs, _ in ways], [cost for _, _, cost in ways]
    ready = sorted((cost, way) for way, cost in enumerate(costs) if not unmet[way])
    best: dict[Node, tuple[int, float]] = {}
    while ready:
        cost, way = heapq.heappop(ready)
        if (goal := ways[way][0]) not in best:
            best[goal] = way, cost
            for user in users[goal]:
                costs[user] += cost
                unmet[user] -= 1
                if not unmet[user]:
                    heapq.heappush(ready, (costs[user], user))
    return best


def components(
    roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]
) -> list[list[Node]]:
    """Return the strongly connected components, each after all that it reaches (Tarjan)."""
    found: list[list[Node]] = []
    pending: list[Node] = []
    lowest: dict[Node, float] = {}
    for root in roots:
        if root in lowest:
            continue
        lowest[root] = 0
        pending.append(root)
        path = [(root, 0, iter(successors(root)))]
        while path:
            node, height, rest = path[-1]
            for successor in rest:
                if successor not in lowest:
                    lowest[successor] = len(pending)
                    path.append((successor, len(pending), iter(successors(successor))))
                    pending.append(successor)
                    break
                lowest[node] = min(lowest[node], lowest[successor])
            else:
                path.pop()
                if lowest[node] == height:
                    found.append(pending[height:])
                    lowest.update(dict.fromkeys(pending[height:], float("inf")))
                    del pending[height:]
                else:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[node])
    return found
