"""The most probable derivations."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import islice
from numbers import Integral

from .alphabet import Steps
from .best_paths import BestPaths
from .drawing import draw_outline, draw_svg
from .engine import Engine, total_scale
from .errors import InputError, LimitError, option
from .evidence import Evidence
from .kernels.arithmetic import quiet_log
from .kernels.backtrack import CALL_BEGINS
from .ranking import Ranking, marks_of
from .repairs import Repair, find_repairs
from .tables import (
    EDGE_CALL,
    HEAD_FROM,
    KIND,
    LABEL,
    MARK_EMPTY,
    MARK_OPEN,
    MARK_STEP,
    MARKS_TO,
    Floats,
    Integers,
)
from .trees import Node, build_tree

# An empty derivation can be exponentially large. Long inputs are allowed more.
MAX_EMPTY_NODES = 200_000


class Viterbi:
    def __init__(self, engine: Engine) -> None:
        self.engine, self._paths = engine, BestPaths(engine)

    def best_tree(self, steps: Steps) -> "Tree | None":
        evidence = self.engine.encoder.encode([steps])
        if (found := self._paths.best(evidence)) is None:
            return None
        path, orientation, log = found
        marks = partial(self._marks, evidence, path, orientation)
        return Tree(self.engine, copy(steps), marks, orientation, log + total_scale(evidence))

    def best_trees(self, steps: Steps, k: int) -> "list[Tree]":
        check_tree_count(k)
        evidence, steps = self.engine.encoder.encode([steps]), copy(steps)
        scale = total_scale(evidence)
        ranking = Ranking(self._paths, evidence, partial(self._choice_logs, evidence))
        return [
            Tree(self.engine, steps, partial(marks_of, derivation), orientation, log + scale)
            for derivation, orientation, log in islice(ranking, min(k, sys.maxsize))
        ]

    @cached_property
    def _lists(self) -> tuple[list[list[int]], list[list[int]], dict[int, list[list[int]]]]:
        tables = self.engine.tables
        marks = tables.marks.tolist()
        best_ways = {entry: marks[first:end] for entry, first, end in tables.empties[::-1].tolist()}
        return tables.edges.tolist(), marks, best_ways

    def _marks(
        self, evidence: Evidence, path: Integers, orientation: int
    ) -> Iterator[Sequence[int]]:
        """Yield the path's marks in the order of the derivation, with empty parts written out."""
        edges, marks, best_ways = self._lists
        # The path runs backwards, so this is built as a stack.
        pending: list[Sequence[int]] = []
        head: list[list[int]] = []
        callers: list[tuple[list[list[int]], list[list[int]]]] = []
        for number in path.tolist():
            if number == CALL_BEGINS:
                pending += reversed(head)
                before, head = callers.pop()
                pending += reversed(before)
                continue
            edge = edges[number]
            head_from, marks_from, marks_to = edge[HEAD_FROM : MARKS_TO + 1]
            head += marks[head_from:marks_from]
            for place in reversed(range(marks_from, marks_to)):
                if marks[place][0] != MARK_STEP:
                    pending.append(marks[place])
                elif edge[KIND] == EDGE_CALL:
                    callers.append((marks[marks_from:place], head))
                    head = []
                    break
                else:
                    pending.append((MARK_STEP, edge[LABEL]))
        codes = enumerate(evidence.codes.tolist())
        tables, starts = self.engine.tables, self.engine.encoder.choice_starts
        chosen: dict[tuple[int, int], list[int]] = {}
        while pending:
            kind, index = mark = pending.pop()
            if kind == MARK_EMPTY:
                pending += reversed(best_ways[index])
            elif kind == MARK_STEP:
                step, code = next(codes)
                if (index, code) not in chosen:
                    best, end = starts[index : index + 2].tolist()
                    if end - best > 1:
                        best += self._choice_logs(evidence, index, step, orientation).argmax()
                    chosen[index, code] = tables.choices[best].tolist()
                _, terminal, production = chosen[index, code]
                if production >= 0:
                    yield MARK_OPEN, production
                mark = MARK_STEP, terminal
            yield mark

    def _choice_logs(self, evidence: Evidence, scan: int, step: int, orientation: int) -> Floats:
        tables, encoder, code = self.engine.tables, self.engine.encoder, int(evidence.codes[step])
        own = slice(*encoder.choice_starts[scan : scan + 2].tolist())
        terminals = encoder.alphabet.turned[orientation, tables.choices[own, 1]]
        if evidence.logs is not None:
            return evidence.logs[code, terminals] + quiet_log(tables.choice_weights[own])
        soft = evidence.soft
        likelihoods = encoder.symbol_likelihoods(code)[0] if soft is None else soft[code]
        return quiet_log(likelihoods[terminals] * tables.choice_weights[own])


def check_tree_count(k: int) -> None:
    if not isinstance(k, Integral) or k < 1:
        raise InputError(
            f"{option('k', flag='--trees')} is {k!r}; it is a number of trees, from 1 up"
        )


def _within_limit(marks: Iterable[Sequence[int]], steps: int) -> Iterator[Sequence[int]]:
    """Leave out each MARK_EMPTY, which stands before the marks that it was written out as."""
    allowance = MAX_EMPTY_NODES + 100 * steps
    for mark in marks:
        if mark[0] != MARK_EMPTY:
            yield mark
        elif (allowance := allowance - 1) < 0:
            raise LimitError(
                f"the best tree has over {MAX_EMPTY_NODES:,} nodes that derive nothing"
            )


class Tree:
    """A derivation of a sequence. `str()` gives its brackets."""

    def __init__(
        self,
        engine: Engine,
        steps: Steps,
        marks: Callable[[], Iterable[Sequence[int]]],
        orientation: int,
        log_prob: float,
    ) -> None:
        self.log_prob = log_prob
        self.orientation = engine.alphabet.orientations[orientation]
        self._engine, self._steps, self._marks, self._place = engine, steps, marks, orientation

    @cached_property
    def root(self) -> Node:
        return build_tree(_within_limit(self._marks(), len(self._steps)), self._engine.tables)

    @cached_property
    def repairs(self) -> list[Repair]:
        """Each step that it takes as substituted or spurious, and each terminal as dropped."""
        tables, alphabet = self._engine.tables, self._engine.alphabet
        return find_repairs(self.root, self._marks(), self._steps, self._place, tables, alphabet)

    def leaves(self) -> list[str]:
        """Return the terminals as the grammar names them, before any rotation or noise."""
        return [leaf.label for leaf in self.root.leaves()]

    def draw(self) -> str:
        """Return the tree as an outline, with the steps that each branch covers."""
        return draw_outline(self.root)

    def svg(self) -> str:
        """Return the tree as a picture. A notebook shows it by itself."""
        return draw_svg([("", self.root)])

    _repr_svg_ = svg

    def __str__(self) -> str:
        return str(self.root)

    def __repr__(self) -> str:
        return f"<Tree {self.root.label}, log_prob={self.log_prob:.6g}>"
