"""Chooses the step, the measures and the number of phases, by how held-out steps are labelled."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from ..runtime.tables import Floats
from ..tracking.following import Followed
from ..tracking.tracklets import Tracklets
from ..workflows.progress import Progress
from .choosing import FOLDS
from .forms import spread
from .gauges import MOST_EDGES, Gauges, Scales, best_edges
from .phases import Batch, Example, Layout, Network
from .spelling import Names

PHASES = (1, 2, 3, 4, 6)
_FIRST_PHASES = 2
ROUNDS = 6
# What a richer design must add to the score.
_LEAST_GAIN = 0.001
# The search sees about this many steps. What it chooses is then fitted to all of them.
SEARCHED_STEPS = 12_000
_SEARCHED_TARGETS = 300

Channel = tuple[str, ...]


@dataclass(frozen=True)
class Task:
    targets: Sequence[Followed]
    # A target's steps by the labels: how much of each one's truth lies there.
    truth: Callable[[Tracklets], Floats]
    # The examples to validate on, each with its fold.
    folds: Callable[[list[Example]], list[tuple[Example, int]]]
    changes: bool
    # The user's own `%measure` lines, which are always used.
    given: Sequence[str]
    # The `%directions` line, whether rules may name headings, and whether turns may be mirrored.
    ring: str = ""
    headings: bool = False
    mirror: bool = False

    def examples(self, gauges: Gauges, cut: Sequence[Tracklets]) -> list[Example]:
        return [Example(gauges.channels(each), self.truth(each)) for each in cut]


class Design(NamedTuple):
    gauges: Gauges
    layout: Layout


class _Pool:
    """All that could be measured at one step. A channel goes by its place in the list of them."""

    def __init__(self, task: Task, scales: Scales, step: str) -> None:
        self._task, self._step = task, step
        targets = spread(task.targets, _SEARCHED_TARGETS)
        base = [*filter(None, [step, task.ring]), *task.given]
        probe = Gauges([*base, "%measure turn in deg: _less < 0 < _more"]).ring
        own = probe.measures[:-1]
        taken = [each for key in probe.channels for each in key]
        quantities, names = list(scales.quantities(probe)), Names(taken)
        cut = Gauges([*base, *(each.line([1], names) for each in quantities)]).cut(targets)
        truth = np.vstack([task.truth(each) for each in cut])
        values = np.hstack([each.values for each in cut])[len(own) :]
        self.lines, gains, names = dict[str, str](), dict[str, float](), Names(taken)
        for quantity, column in zip(quantities, values, strict=True):
            sizes, most = (np.abs(column), 3) if quantity.is_turn else (column, MOST_EDGES)
            edges, gains[quantity.stem] = best_edges(sizes, truth, most)
            self.lines[quantity.stem] = quantity.line(edges or [1], names)
        gauges = Gauges([*base, *self.lines.values()])
        bands = [each.bands for each in gauges.ring.measures]
        self._given, self._channels = (
            bands[: len(own)],
            dict(zip(gains, bands[len(own) :], strict=True)),
        )
        self._mirrored = frozenset(
            self._channels[each.stem] for each in quantities if each.is_turn and task.mirror
        )
        self.ranked = sorted(gains, key=lambda stem: -gains[stem])
        if task.headings:
            self._channels["heading"] = gauges.ring.directions
            self.ranked.insert(0, "heading")
        moving = [each for each in gauges.cut(targets) if len(each)]
        folded = task.folds(task.examples(gauges, moving))
        steps = sum(len(each.truth) for each, _ in folded)
        self._folded = spread(folded, max(len(folded) * SEARCHED_STEPS // (steps + 1), 4 * FOLDS))

    def layout(self, stems: Sequence[str], phases: int) -> Layout:
        channels = (*self._given, *(self._channels[each] for each in stems))
        return Layout(channels, phases, self._task.changes, self._mirrored)

    def design(self, stems: Sequence[str], phases: int) -> Design:
        ring = self._task.ring * ("heading" in stems or not self._step)
        measures = [self.lines[each] for each in stems if each in self.lines]
        lines = [*filter(None, [self._step, ring]), *self._task.given, *measures]
        return Design(Gauges(lines), self.layout(stems, phases))

    def scores(self, stems: Sequence[str], phases: int) -> Floats:
        """Return each held-out example's Brier score, turned so that higher is better.

        It is steadier than accuracy, and no one confident mistake can outweigh the rest.
        """
        layout, found = self.layout(stems, phases), np.zeros(len(self._folded))
        folds = np.array([fold for _, fold in self._folded])
        for fold in range(FOLDS * bool(layout.channels)):
            held = [each for each, own in self._folded if own == fold]
            rest = [each for each, own in self._folded if own != fold]
            if held and rest:
                network = Network.fitted(Batch(rest, layout), layout, ROUNDS if phases > 1 else 1)
                batch = Batch(held, layout)
                chances = network.posterior(batch)
                scores = chances + (1 - (chances**2).sum(axis=1, keepdims=True)) / 2
                totals = (scores * batch.truth).sum(axis=1).cumsum()[batch.parts == batch.between]
                found[folds == fold] = np.diff(totals, prepend=0)
        return found / (sum(each.truth.sum() for each, _ in self._folded) or 1)


class _Choice(NamedTuple):
    step: str
    stems: tuple[str, ...]
    phases: int


def find_design(task: Task, scales: Scales, steps: Sequence[str], progress: Progress) -> Design:
    """Change one thing at a time. `steps` are directives, and an empty one is the natural step."""
    pool = cache(lambda step: _Pool(task, scales, step))
    scores = cache(lambda choice: pool(choice.step).scores(*choice[1:]))
    ranked = pool(steps[0]).ranked
    best = _Choice(steps[0], tuple(ranked[: not task.given]), _FIRST_PHASES)

    def toggles() -> Iterator[_Choice]:
        for stem in ranked:
            stems = (each for each in ranked if (each in best.stems) != (each == stem))
            yield best._replace(stems=tuple(stems))

    def trials() -> Iterator[_Choice]:
        yield from (best._replace(step=step) for step in steps)
        yield from toggles()
        yield from (best._replace(step=step) for step in steps)
        # `segment` gives the best parse, which this score is no guide to once phases overlap.
        yield from (best._replace(phases=count) for count in PHASES * (not task.changes))
        yield from toggles()

    for trial in progress(trials(), None, "designs"):
        gain = scores(trial).sum() - scores(best).sum()
        if len(trial.stems) < len(best.stems) or trial.phases < best.phases:
            least = -1e-9
        elif task.changes:  # Parts come in a few long tracks, too few to show a standard error.
            least = _LEAST_GAIN
        else:
            # Among so many trials some gain by luck, so a gain must exceed its standard error.
            alike = len(scores(trial)) == len(scores(best))
            paired = scores(trial) - (scores(best) if alike else 0)
            least = max(_LEAST_GAIN, float(paired.std()) * len(paired) ** 0.5)
        if gain > least:
            best = trial
    return pool(best.step).design(*best[1:])
