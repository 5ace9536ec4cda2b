"""Where the chosen names lie in a derivation, read from its marks with no tree built.

The marks mean what they do in `runtime/trees.py`. Here a production that is its parent's last child
shares the parent's frame, so a loop of any length takes constant room.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ..runtime.tables import MARK_BEGIN, MARK_END, MARK_OPEN, MARK_STEP, MARK_WRAP, NAMED, Tables


@dataclass(slots=True, eq=False)
class Occurrence:
    """A name, over the steps from `start` up to `stop`."""

    name: str
    start: int
    stop: int
    parent: str | None = None


@dataclass(slots=True)
class _Frame:
    unfilled: float
    # What ends when it is full, outermost first.
    ending: list[Occurrence] = field(default_factory=list)


@dataclass(slots=True)
class _LeftRecursion:
    start: int
    # How many occurrences had ended before it.
    earlier: int
    # The widest occurrence of each name that has wrapped what came before, outermost last.
    wraps: dict[str, Occurrence] = field(default_factory=dict)


class Choice:
    """The chosen names, as a grammar's productions have them."""

    def __init__(self, tables: Tables, names: Collection[str]) -> None:
        # Each production's name, if that is chosen, and its length.
        self.productions = [
            (tables.names[label] if kind == NAMED and tables.names[label] in names else None, size)
            for kind, label, size in tables.productions.tolist()
        ]
        wraps = tables.marks[tables.marks[:, 0] == MARK_WRAP, 1].tolist()
        self.wraps = any(self.productions[each][0] for each in wraps)


class Outline:
    """One derivation in progress. `changes` counts the marks that began or ended an occurrence."""

    def __init__(self, choice: Choice) -> None:
        self.step = self.changes = 0
        self._choice, self._frames = choice, [_Frame(math.inf)]
        self._open: dict[str, Occurrence] = {}
        self._ended: list[Occurrence] = []
        self._recursions: list[_LeftRecursion] = []

    def read(self, marks: Iterable[Sequence[int]]) -> None:
        frames, productions = self._frames, self._choice.productions
        for kind, index in marks:
            frame = frames[-1]
            if kind == MARK_STEP:
                self.step += 1
                frame.unfilled -= 1
            elif kind in (MARK_OPEN, MARK_WRAP):
                name, size = productions[index]
                frame.unfilled -= 1
                if frame.unfilled:
                    frames.append(frame := _Frame(0))
                frame.unfilled = size - (kind == MARK_WRAP)
                if name and name not in self._open:
                    frame.ending.append(self._begin(name, kind == MARK_WRAP))
            elif kind == MARK_BEGIN:
                frame.unfilled -= 1
                frames.append(_Frame(math.inf))
                self._recursions.append(_LeftRecursion(self.step, len(self._ended)))
            elif kind == MARK_END:
                frames.pop()
                self._end_recursion()
            while not frames[-1].unfilled:
                self._end(frames.pop())

    def cut_off(self) -> None:
        """End whatever is under way."""
        while len(self._frames) > 1:
            if (frame := self._frames.pop()).unfilled == math.inf:
                self._end_recursion()
            self._end(frame)

    def take(self) -> list[Occurrence]:
        """Return the occurrences that are settled, each after those inside it."""
        held = self._choice.wraps and self._recursions
        settled = self._recursions[0].earlier if held else len(self._ended)
        taken, self._ended = self._ended[:settled], self._ended[settled:]
        for each in self._recursions:
            each.earlier = max(each.earlier - settled, 0)
        return taken

    def bounds(self) -> Iterator[int]:
        """Yield the steps, so far, at which an occurrence that is yet to be taken may start or stop."""
        wraps = (each for own in self._recursions for each in own.wraps.values())
        for each in (*self._open.values(), *self._ended, *wraps):
            yield from (each.start, each.stop)
        yield from (each.start for each in self._recursions)

    def _begin(self, name: str, wraps: bool) -> Occurrence:
        self.changes += 1
        found = Occurrence(name, self.step, self.step, next(reversed(self._open), None))
        if wraps:
            recursion = self._recursions[-1]
            recursion.wraps.pop(name, None)
            recursion.wraps[name], found.start = found, recursion.start
        else:
            self._open[name] = found
        return found

    def _end(self, frame: _Frame) -> None:
        for each in reversed(frame.ending):
            self.changes += 1
            each.stop = self.step
            if self._open.get(each.name) is each:
                del self._open[each.name]
                self._ended += [each] * (each.start < each.stop)

    def _end_recursion(self) -> None:
        """Only now is it known what the occurrences since its start lie inside."""
        recursion, outside = self._recursions.pop(), next(reversed(self._open), None)
        if not (wraps := [each for each in recursion.wraps.values() if each.start < each.stop]):
            return
        self.changes += 1
        kept: list[Occurrence] = []
        around: list[Occurrence] = []
        for each in reversed(self._ended[recursion.earlier :] + wraps):
            # The wraps come first, so one that is too short for this may hold an earlier one.
            holders = [o for o in around if o.start <= each.start and each.stop <= o.stop]
            if all(other.name != each.name for other in holders):
                each.parent = holders[-1].name if holders else outside
                around = [other for other in around if other.start < each.stop] + [each]
                kept.append(each)
        kept.reverse()
        self._ended[recursion.earlier :] = sorted(kept, key=lambda each: each.stop)


def outer_first(occurrences: list[Occurrence]) -> list[Occurrence]:
    """Put what `take` gave in order of start."""
    return sorted(occurrences, key=lambda each: (-each.start, each.stop))[::-1]
