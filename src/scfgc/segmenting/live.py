"""One sequence's parts, while its steps arrive.

A step is settled once the best paths to all the states that are still possible agree on it. If
they have not agreed for `lag` steps, the older half of those steps is settled by the best of them.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ..formats.results import Record
from ..formats.sequences import Id
from ..formats.tracks.track import Clock
from ..runtime.alphabet import Likelihoods
from ..runtime.evidence import Evidence
from ..runtime.kernels.arithmetic import Numbers
from ..runtime.kernels.sweep import PREFIX, SENTENCE
from ..runtime.tables import EDGE_SCAN, FINAL_TOP, KIND, Floats
from .blocks import Block, Filled
from .outlines import Occurrence, Outline
from .parts import (
    SIZES,
    Part,
    as_parts,
    duration_of,
    in_steps,
    running_totals,
    size_fields,
    stopped_fitting,
    summable,
)
from .posteriors import likely_orientations
from .segmenter import Segmenter


class _Bound(NamedTuple):
    """What holds between two steps: the time, and the sums over the steps before."""

    time: float
    sizes: Floats
    posteriors: Floats


def can_settle(segmenter: Segmenter) -> bool:
    """Tell whether the grammar is regular. Any other must keep a target's steps to its end."""
    copies = segmenter.posteriors.copies(segmenter.names)
    return segmenter.outliner.is_regular and all(each.is_regular for each in copies)


class LiveDivision:
    """`segmenter` must be for finished input. After a row with a `reason`, steps are ignored."""

    def __init__(self, id: Id, segmenter: Segmenter, lag: int | None, clock: Clock | None) -> None:
        """With no `lag`, nothing is settled before the end."""
        self.id, self.length = id, 0
        self._segmenter, self._lag, self._clock = segmenter, lag, clock
        self._outliner, self._outline = segmenter.outliner, Outline(segmenter.outliner.choice)
        self._orientations = [*range(len(segmenter.parser.alphabet.orientations))]
        # The steps that are not settled, with their sizes, and the times before and after them.
        self._waiting: list[Likelihoods] = []
        self._sizes: list[Floats] = []
        self._times: list[float] = []
        # The columns before those steps: the best path's, and each copy's in each orientation.
        self._seed: Numbers | None = None
        self._columns: dict[tuple[tuple[str, ...], int], Numbers] = {}
        self._bounds: dict[int, _Bound] = {}
        self._counts = Counter[str]()
        self._has_failed = self._was_forced = False

    def extend(
        self, steps: Likelihoods, sizes: Floats | None = None, times: Floats | None = None
    ) -> list[Part]:
        """`sizes` and `times` are as a track's steps have them. Return the parts that are settled."""
        sums = summable(np.full((len(SIZES), len(steps)), np.nan) if sizes is None else sizes)
        bounds = [0.0] * (len(steps) + 1) if times is None else times.tolist()
        self._times = self._times or bounds[:1]
        parts, first = list[Part](), 0
        while first < len(steps) and not self._has_failed:
            room = self._lag - (self.length - self._outline.step) if self._lag else len(steps)
            piece = slice(first, first := min(first + room, len(steps)))
            self._waiting.append(steps[piece])
            self._sizes.append(sums[piece])
            self._times += bounds[piece.start + 1 : first + 1]
            self.length += piece.stop - piece.start
            parts += self._settle(self._lag) if self._lag else ()
        return parts

    def finish(self, whole: Segmenter) -> list[Part]:
        """`whole` is the same segmenter, or its twin for unfinished input."""
        if self._has_failed:
            return []
        if not self._outline.step:
            return self._all_at_once(whole)
        [filled] = self._fill(block := self._block()).values()
        if not (ends := not whole.unfinished):
            state = int(filled.columns[-1].argmax())
        elif filled.columns[-1, state := FINAL_TOP] == -np.inf:
            return self._fail(self.length, ends_early=True)
        self._outliner.follow(self._outliner.path_to(state, filled, False), self._outline)
        self._outline.cut_off()
        return self._parts(self._outline.take(), self._posteriors(block, len(block.codes), ends))

    def _all_at_once(self, whole: Segmenter) -> list[Part]:
        steps = self._block().likelihoods if self._waiting else whole.parser.alphabet.weigh([])
        if not (division := whole.divide(steps)):
            position = whole.parser.verdict(steps).position
            return self._fail(position or self.length, ends_early=not position)
        if not division.occurrences:
            return []
        absent = np.zeros(len(steps))
        table = np.column_stack([division.posteriors.get(name, absent) for name in whole.names])
        return self._parts(division.occurrences, table)

    def _settle(self, lag: int) -> list[Part]:
        charts = self._fill(block := self._block())
        alive = {at: own for at, own in charts.items() if own.logs[PREFIX] > -np.inf}
        if not alive:
            possible = max(
                int((own.columns.max(axis=1) > -np.inf).sum()) for own in charts.values()
            )
            self.length = self._outline.step + possible - 1
            self._waiting = [block.likelihoods[: possible - 1]]
            earlier = self._settle(lag) if possible > 1 else []
            return earlier + self._fail(self.length + 1, ends_early=False)
        self._orientations, steps = [*alive], len(block.codes)
        orientation, filled = max(alive.items(), key=lambda each: each[1].logs[PREFIX])
        count = self._outliner.settled_steps(filled) if len(alive) == 1 else 0
        if steps - count >= lag:
            count, self._was_forced = steps - lag // 2, True
        if not count:
            return []
        best = int(filled.columns[-1].argmax())
        path = self._outliner.path_to(best, filled, from_start=self._seed is None)
        scans = np.flatnonzero(self._segmenter.parser.tables.edges[path, KIND] == EDGE_SCAN)
        self._outliner.follow(path[: scans[count]], self._outline)
        self._orientations, self._seed = [orientation], np.full(filled.columns.shape[1], -np.inf)
        self._seed[self._outliner.source_of(path[scans[count]])] = 0
        return self._parts(self._outline.take(), self._posteriors(block, count, ends=False))

    def _block(self) -> Block:
        joined = Evidence.of_parts(self._waiting)
        assert joined.soft is not None and joined.log_scales is not None
        self._waiting = [Likelihoods(joined.soft, joined.log_scales, joined.logs)]
        return Block(joined.codes, self._waiting[0])

    def _fill(self, block: Block) -> dict[int, Filled]:
        return {at: self._outliner.sweeper.fill(block, at, self._seed) for at in self._orientations}

    def _posteriors(self, block: Block, count: int, ends: bool) -> Floats:
        """Return those of the first steps, given all the steps so far, and move on past them."""
        names, poses = self._segmenter.names, len(self._segmenter.parser.alphabet.orientations)
        table = np.zeros((count, len(names)))
        for copy in self._segmenter.posteriors.copies(names):
            keys = [(copy.names, at) for at in range(poses)]
            charts = [copy.sweeper.fill(block, key[1], self._columns.get(key)) for key in keys]
            self._columns |= zip(keys, (each.columns[count].copy() for each in charts), strict=True)
            logs = np.array([each.logs[SENTENCE if ends else PREFIX] for each in charts])
            own = [*map(names.index, copy.names)]
            for at, share in likely_orientations(logs):
                table[:, own] += share * copy.go_back(charts[at], None, ends)[0][:count]
        return table

    def _parts(self, occurrences: list[Occurrence], posteriors: Floats) -> list[Part]:
        """Settle the steps that these posteriors are for."""
        count, first, sizes = (
            len(posteriors),
            max(self._bounds, default=0),
            np.concatenate(self._sizes),
        )
        sums, totals = running_totals(sizes[:count]), running_totals(posteriors)
        if before := self._bounds.get(first):
            sums, totals = sums + before.sizes, totals + before.posteriors

        def bound(step: int) -> _Bound:
            if (at := step - first) < 0:
                return self._bounds[step]
            return _Bound(self._times[at], sums[at].copy(), totals[at].copy())

        def extent(start: int, stop: int) -> Record:
            (began, earlier, _), (ended, later, _) = bound(start), bound(stop)
            found = in_steps(start, stop) | size_fields(later - earlier)
            if clock := self._clock:
                found |= {"start": clock.spell(began), "stop": clock.spell(ended)}
                found["duration"] = duration_of(clock, began, ended)
            return found

        def total_at(name: str, step: int) -> float:
            return bound(step).posteriors[self._segmenter.names.index(name)]

        parts = [*as_parts(self.id, occurrences, total_at, extent, self._counts)]
        self._bounds = {step: bound(step) for step in (*self._outline.bounds(), first + count)}
        self._waiting, self._sizes = [self._waiting[0][count:]], [sizes[count:]]
        del self._times[:count]
        return parts

    def _fail(self, step: int, ends_early: bool) -> list[Part]:
        self._has_failed, when = True, f"step {step}"
        if self._clock:
            when = str(self._clock.spell(self._times[step - self._outline.step - (not ends_early)]))
        self._waiting, self._sizes = [], []
        doubt = "; a longer lag may let it fit" * self._was_forced
        return [Part(id=self.id, reason=stopped_fitting(when, ends_early) + doubt)]
