"""Tells whether two parts of derivations would show as the same brackets, wherever they stood.

A part is a run of marks, which need not nest. Its *form* is what `build_tree` would hold after
them, with all that the brackets hide left out: a stack of frames, each with its finished children.
"""

import math
from collections.abc import Hashable
from typing import NamedTuple

from .tables import LEAF, MARK_BEGIN, MARK_END, MARK_OPEN, MARK_STEP, NAMED, SPLICED, Tables

NO_MARKS = -1
# Two more kinds of frame: left recursion's, and a mark for one that began before this part.
_BEGUN, _WAITING_MARK = -1, -2

# A list of children is its polynomial hash and the power that appending it multiplies by.
# Two lists collide with a chance of about 1e-38 times their length.
_Children = tuple[int, int]
_NO_CHILDREN, _MODULUS, _RADIX = (0, 1), 2**127 - 1, 3**79


class _Open(NamedTuple):
    kind: int
    label: Hashable
    unfilled: float
    children: _Children = _NO_CHILDREN


class Forms:
    """A form is a number, and equal forms have the same one."""

    def __init__(self, tables: Tables) -> None:
        self._productions, self._names = tables.productions.tolist(), tables.names
        self._terminals = tables.terminals
        self._stacks: list[tuple[int, _Open]] = []
        self._forms: dict[tuple[int, _Open], int] = {}
        self._nodes: dict[Hashable, int] = {}

    def marked(self, form: int, kind: int, index: int) -> int:
        """Return the form with one more mark, as `build_tree` takes them."""
        if kind == MARK_STEP:
            return self._pushed(form, _Open(LEAF, self._terminals[index], 0))
        if kind == MARK_BEGIN:
            return self._pushed(form, _Open(_BEGUN, None, math.inf))
        if kind == MARK_OPEN:
            return self._pushed(form, self._opened(index))
        if form == NO_MARKS or self._stacks[form][1].kind != _BEGUN:
            return self._pushed(form, _Open(_WAITING_MARK, (kind, index), 0))
        below, begun = self._stacks[form]
        if kind == MARK_END:
            return self._pushed(below, _Open(SPLICED, None, 0, begun.children))
        wrap = self._opened(index)
        emptied = self._pushed(below, begun._replace(children=_NO_CHILDREN))
        return self._pushed(
            emptied, wrap._replace(unfilled=wrap.unfilled - 1, children=begun.children)
        )

    def joined(self, form: int, then: int) -> int:
        if form == NO_MARKS:
            return then
        frames = []
        while then != NO_MARKS:
            then, frame = self._stacks[then]
            frames.append(frame)
        for frame in reversed(frames):
            if frame.kind == _WAITING_MARK:
                form = self.marked(form, *frame.label)  # type: ignore[misc]
            else:
                form = self._pushed(form, frame)
        return form

    def _opened(self, production: int) -> _Open:
        kind, label, length = self._productions[production]
        return _Open(kind, None if kind == SPLICED else self._names[label], length)

    def _pushed(self, form: int, frame: _Open) -> int:
        while True:
            if frame.kind in (NAMED, LEAF) and not frame.unfilled:
                node = self._nodes.setdefault(frame, len(self._nodes) + 1)
                frame = _Open(SPLICED, None, 0, (node, _RADIX))
            if frame.kind != SPLICED or form == NO_MARKS or not self._stacks[form][1].unfilled:
                break
            form, parent = self._stacks[form]
            children = (
                _NO_CHILDREN if parent.kind == LEAF else _both(parent.children, frame.children)
            )
            frame = _Open(parent.kind, parent.label, parent.unfilled - 1 + frame.unfilled, children)
        if (stack := (form, frame)) not in self._forms:
            self._forms[stack] = len(self._stacks)
            self._stacks.append(stack)
        return self._forms[stack]


def _both(first: _Children, second: _Children) -> _Children:
    return (first[0] * second[1] + second[0]) % _MODULUS, first[1] * second[1] % _MODULUS
