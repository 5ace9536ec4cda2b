"""What a grammar of phases could read of tracks: its step, and its measures with their edges."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from ..runtime.tables import Floats
from ..tracking.following import Followed
from ..tracking.tracklets import Tracklets
from .batches import Example, Layout
from .gauges import MOST_EDGES, Gauges, Scales, best_edges
from .search import Move, spread
from .spelling import Names

HEADING = "heading"
PHASES = (1, 2, 4, 6)
USUAL_PHASES = 4
_SURVEYED_TARGETS = 300


class Design(NamedTuple):
    # A directive, or nothing for the natural step.
    step: str
    # The channels, by the stems of their bands' names.
    stems: frozenset[str]
    phases: int
    contrasts: bool = True


@dataclass(frozen=True)
class Task:
    targets: Sequence[Followed]
    # A target's steps by the labels: how much of each one's truth lies there.
    truth: Callable[[Tracklets], Floats]
    changes: bool
    # The user's own `%measure` lines, which are always used.
    given: Sequence[str]
    # The `%directions` line, whether rules may name headings, and whether turns may be mirrored.
    ring: str = ""
    headings: bool = False
    mirror: bool = False


class Survey:
    """All that could be measured at one step. A target is cut once, for every design."""

    def __init__(self, task: Task, scales: Scales, step: str) -> None:
        self._task, self._step = task, step
        base = [*filter(None, [step, task.ring]), *task.given]
        probe = Gauges([*base, "%measure turn in deg: _less < 0 < _more"]).ring
        own = probe.measures[:-1]
        taken = [each for key in probe.channels for each in key]
        quantities, names = list(scales.quantities(probe)), Names(taken)
        unbanded = Gauges([*base, *(each.line([1], names) for each in quantities)])
        cut = list(map(unbanded.cutter(task.targets), spread(task.targets, _SURVEYED_TARGETS)))
        truth = np.vstack([task.truth(each) for each in cut])
        values = np.hstack([each.values for each in cut])[len(own) :]
        self._lines, gains, names = dict[str, str](), dict[str, float](), Names(taken)
        for quantity, column in zip(quantities, values, strict=True):
            sizes, most = (
                (np.abs(column), 3)
                if quantity.is_turn
                else (column, max(MOST_EDGES, truth.shape[1] * task.changes))
            )
            edges, gains[quantity.stem] = best_edges(sizes, truth, most)
            self._lines[quantity.stem] = quantity.line(edges or [1], names)
        self._all = Gauges([*base, *self._lines.values()])
        bands = [each.bands for each in self._all.ring.measures]
        self._given = bands[: len(own)]
        self._channels = dict(zip(gains, bands[len(own) :], strict=True))
        self._mirrored = frozenset(
            self._channels[each.stem] for each in quantities if each.is_turn and task.mirror
        )
        # The stems, with those that say most about the label first.
        self.ranked = sorted(gains, key=lambda stem: -gains[stem])
        if task.headings:
            self._channels[HEADING] = self._all.ring.directions
            self.ranked.insert(0, HEADING)
        cutter = self._all.cutter(task.targets)
        self._cut = cache(lambda at: cutter(task.targets[at]))
        self.example, self.gauges = cache(self._example), cache(self._gauges)

    def _example(self, target: int) -> Example:
        return Example(self._all.channels(steps := self._cut(target)), self._task.truth(steps))

    def _gauges(self, stems: frozenset[str]) -> Gauges:
        ring = self._task.ring * (HEADING in stems or not self._step)
        measures = [self._lines[each] for each in self.ranked if each in stems - {HEADING}]
        return Gauges([*filter(None, [self._step, ring]), *self._task.given, *measures])

    def layout(self, design: Design) -> Layout:
        chosen = (self._channels[each] for each in self.ranked if each in design.stems)
        channels, changes = (*self._given, *chosen), self._task.changes
        return Layout(channels, design.phases, changes, design.contrasts, self._mirrored)

    def tables(self, design: Design, target: int) -> dict[Any, Floats]:
        """Return each sensor's steps, as the design's grammars read them."""
        gauges, steps = self.gauges(design.stems), self._cut(target)
        columns = [steps.ring.symbols.index(each) for each in gauges.ring.symbols]
        narrowed = replace(steps, ring=gauges.ring, likelihoods=steps.likelihoods[..., columns])
        return narrowed.tables(gauges.parser.alphabet)


def changes_to(
    steps: Sequence[str], stems: Sequence[str], may_have_none: bool
) -> list[Move[Design]]:
    """Change one thing at a time: the step, each channel, the way to fit, and the number of phases."""

    def other_step(design: Design) -> Iterator[Design]:
        return (design._replace(step=step) for step in steps)

    def toggled(stem: str, design: Design) -> Iterator[Design]:
        if (left := design.stems ^ {stem}) or may_have_none:
            yield design._replace(stems=left)

    def other_phases(design: Design) -> Iterator[Design]:
        at = PHASES.index(design.phases)
        return (design._replace(phases=count) for count in PHASES[max(at - 1, 0) : at + 2])

    def other_fit(design: Design) -> Iterator[Design]:
        yield design._replace(contrasts=not design.contrasts)

    return [other_step, *(partial(toggled, stem) for stem in stems), other_fit, other_phases]
