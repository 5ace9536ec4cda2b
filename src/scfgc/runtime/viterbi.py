"""The most probable derivation."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from .best_paths import BestPaths
from .drawing import draw_outline, draw_svg
from .engine import Engine
from .errors import LimitError
from .evidence import Evidence
from .kernels.backtrack import CALL_BEGINS
from .tables import (
    EDGE_CALL,
    HEAD_FROM,
    KIND,
    LABEL,
    MARK_EMPTY,
    MARK_OPEN,
    MARK_STEP,
    MARKS_TO,
    Integers,
)
from .trees import Node, build_tree

# An empty derivation can be exponentially large. Long inputs are allowed more.
MAX_EMPTY_NODES = 200_000


class Viterbi:
    def __init__(self, engine: Engine) -> None:
        self.engine, self._paths = engine, BestPaths(engine)

    def best_tree(self, evidence: Evidence) -> "Tree | None":
        if (found := self._paths.best(evidence)) is None:
            return None
        path, orientation, log = found
        scale = 0.0 if evidence.log_scales is None else float(evidence.log_scales.sum())
        return Tree(self, evidence, path, orientation, log + scale)

    @cached_property
    def _lists(self) -> tuple[list[list[int]], list[list[int]], dict[int, list[list[int]]]]:
        tables = self.engine.tables
        marks = tables.marks.tolist()
        best_ways = {entry: marks[first:end] for entry, first, end in tables.empties[::-1].tolist()}
        return tables.edges.tolist(), marks, best_ways

    def marks(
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
        codes = iter(evidence.codes.tolist())
        chosen: dict[tuple[int, int], list[int]] = {}
        allowance = MAX_EMPTY_NODES + 100 * len(evidence.codes)
        while pending:
            kind, index = mark = pending.pop()
            if kind == MARK_EMPTY:
                if (allowance := allowance - 1) < 0:
                    raise LimitError(
                        f"the best tree has over {MAX_EMPTY_NODES:,} nodes that derive nothing"
                    )
                pending += reversed(best_ways[index])
            elif kind == MARK_STEP:
                if (key := (index, next(codes))) not in chosen:
                    chosen[key] = self._best_choice(*key, evidence, orientation)
                _, terminal, production = chosen[key]
                if production >= 0:
                    yield MARK_OPEN, production
                yield MARK_STEP, terminal
            else:
                yield mark

    def _best_choice(self, scan: int, code: int, evidence: Evidence, orientation: int) -> list[int]:
        tables, encoder = self.engine.tables, self.engine.encoder
        best, end = encoder.choice_starts[scan : scan + 2].tolist()
        if end - best > 1:
            soft = evidence.soft
            likelihoods = encoder.symbol_likelihoods(code)[0] if soft is None else soft[code]
            terminals = encoder.alphabet.turned[orientation, tables.choices[best:end, 1]]
            best += np.argmax(likelihoods[terminals] * tables.choice_weights[best:end])
        return list(tables.choices[best].tolist())


class Tree:
    """The most probable derivation of a sequence. `str()` gives its brackets."""

    def __init__(
        self,
        viterbi: Viterbi,
        evidence: Evidence,
        path: Integers,
        orientation: int,
        log_prob: float,
    ) -> None:
        self.log_prob = log_prob
        self.orientation = viterbi.engine.alphabet.orientations[orientation]
        self._viterbi, self._derivation = viterbi, (evidence, path, orientation)

    @cached_property
    def root(self) -> Node:
        return build_tree(self._viterbi.marks(*self._derivation), self._viterbi.engine.tables)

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
