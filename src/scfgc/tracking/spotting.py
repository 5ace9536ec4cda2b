"""Finds shapes of unknown size inside a long track.

Each model proposes stretches at each of a ladder of step lengths. Each stretch is then cut into
steps as a track of its own, so its score does not depend on the rung that proposed it. Of those
that overlap, the ones with the highest total score are kept.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..formats.tracks import Track
from ..runtime.alphabet import Likelihoods
from ..runtime.errors import InputError, warn
from ..runtime.models import ModelSet
from ..runtime.parallel import in_order
from ..runtime.tables import Floats
from ..segmenting.parts import Part, Time, clock_of, duration_of, size_fields, summable
from .arrays import Indices, quantile, running_total
from .candidates import Finder
from .cutting import Stepping
from .following import Followed, follow
from .motion import Motion
from .repairs import Tally
from .ring import STEPS_PER_TURN, Ring
from .tracklets import Tracklets, cut_into_steps
from .turning import outline_of

BACKGROUND = "other"
MIN_SCORE = 9.0

_RUNG_RATIO = 1.6
_FEWEST_FIXES = 8
# A best path is less likely than the sum over paths that the background gets, so it is let off.
_HANDICAP = 0.9
# A stretch with fewer full turns than this, or mostly at rest, only fills the room between shapes.
_TURNS_OF_A_SHAPE = 0.25
_RESTING = 0.3
# So that a pattern is not reported as its parts.
_FIND_COST = 8.0


@dataclass(frozen=True, kw_only=True)
class Find(Part):
    """A part that is named by its model. It has no parent and no probability.

    `score` is the log of how much likelier the stretch is under the model than as background.
    """

    KEYS = tuple(dict.fromkeys(("id", "model", "start", "stop", "score", *Part.KEYS)))

    id: str
    model: str
    start: Time
    stop: Time
    score: float
    # Which of the target's fixes it covers, for each of its sensors.
    parts: tuple[tuple[Track, Indices], ...] = field(repr=False, compare=False)


class _Stretch(NamedTuple):
    first: int
    last: int
    model: str
    score: float
    worth: float
    sizes: Floats


class Spotter:
    """The background is the model of that name or, if the set has none, a uniform random walk."""

    def __init__(
        self, models: ModelSet, background: str | None = None, min_score: float = MIN_SCORE
    ) -> None:
        if background is not None and background not in models:
            raise InputError(
                f"there is no model {background!r} to be the background: there are {', '.join(models)}"
            )
        self.models, self.min_score, self.ring = models, min_score, Ring.of(models.values())
        if not self.ring.directions or self.ring.step or self.ring.every:
            raise InputError(
                "`spot` looks for shapes of any size, so its models need `%directions` and no "
                "`%step` or `%every`: use `segment` for this grammar"
            )
        self.background = background or (BACKGROUND if BACKGROUND in models else None)
        if set(models) == {self.background}:
            raise InputError("the set has only its background model: there is nothing to look for")
        self.finders = {
            name: Finder(parser) for name, parser in models.items() if name != self.background
        }

    def spot_all(
        self, targets: Iterable[Sequence[Track]], jobs: int | None = 1
    ) -> Iterator[list[Find]]:
        def finds_in(target: Followed) -> list[Find]:
            chosen = _best_disjoint(self._judge(target, self._propose(target)))
            return [] if target.doubt else [*_as_finds(target, chosen)]

        tally = Tally()
        for found in in_order(
            lambda own: [(t, finds_in(t)) for t in follow(own, self.ring.measures)], targets, jobs
        ):
            for target, _ in found:
                tally.add(target.id, target.repairs)
                if target.doubt:
                    warn(f"left out {target.id!r}: {target.doubt}")
            yield [find for _, finds in found for find in finds]
        tally.warn()

    def _propose(self, target: Followed) -> dict[tuple[int, int], set[str]]:
        """Return stretches of the motion's clock, each with the models that proposed it."""
        proposals: dict[tuple[int, int], set[str]] = {}
        motion = target.motion
        for rung in self._ladder(target):
            steps = self._read(rung)
            background = _HANDICAP * np.exp(np.diff(self._background_logs(steps), prepend=0))
            places = np.rint(
                np.interp(rung.times, motion.time, np.arange(len(motion.time)))
            ).astype(int)
            for name, finder in self.finders.items():
                table = steps[name].table * np.exp(steps[name].log_scales)[:, None]
                for start, stop in finder.stretches(table, background):
                    if places[stop] - places[start] >= _FEWEST_FIXES:
                        proposals.setdefault((int(places[start]), int(places[stop])), set()).add(
                            name
                        )
        return proposals

    def _ladder(self, target: Followed) -> Iterator[Tracklets]:
        motion = target.motion
        lengths = np.abs(motion.shared[~motion.gap])
        step = (
            max(quantile(lengths[lengths > 0], 0.25), lengths.mean() / 2 if len(lengths) else 0)
            / 1.5
        )
        rung = None
        while step and (rung is None or len(rung) > STEPS_PER_TURN):
            yield (rung := cut_into_steps(target, self.ring, Stepping(step)))
            step *= _RUNG_RATIO
        if not step and len(motion.gap):
            yield cut_into_steps(target, self.ring, Stepping())

    def _read(self, tracklets: Tracklets) -> dict[str, Likelihoods]:
        tables, twins = tracklets.tables(self.models.alphabet), self.models.scoring.twins
        read = {twin: self.models.steps_for(twin, tables) for twin in set(twins.values())}
        return {name: read[twin] for name, twin in twins.items()}

    def _background_logs(self, steps: dict[str, Likelihoods]) -> Floats:
        """Return the background's prefix log-probabilities."""
        first = next(iter(steps.values()))
        uniform = np.log(first.table.mean(axis=1)) + first.log_scales
        if self.background:
            logs = self.models[self.background].prefix_log_probs(steps[self.background])
            if np.isfinite(logs).all():
                return logs
        return np.cumsum(uniform)

    def _judge(
        self, target: Followed, proposals: dict[tuple[int, int], set[str]]
    ) -> Iterator[_Stretch]:
        scoring, motion = self.models.scoring, target.motion
        # A model's prior counts only against the other shapes.
        log_priors = dict(zip(scoring.names, scoring.log_priors.tolist(), strict=True))
        highest = max(log_priors[name] for name in self.finders)
        for span in _thinned(proposals):
            first, last = _without_overhangs(motion, *span)
            stretch = target._replace(motion=motion.between(first, last))
            part = cut_into_steps(stretch, self.ring, Stepping())
            if 0 < part.at_rest < _RESTING:
                # Any heading can be seen as a stop, so a shape could hide its missing parts in one.
                part = cut_into_steps(stretch, replace(self.ring, still=None), Stepping())
            if part.reason:
                continue
            steps = self._read(part)
            rival = self._background_log(steps)
            for name in sorted(proposals[span]):
                score = self.finders[name].core.log_prob(steps[name]) - rival
                standing = score + log_priors[name] - highest
                if standing >= self.min_score:
                    worth = _worth(part, standing, motion)
                    yield _Stretch(
                        first, last, name, float(score), worth, summable(part.sizes).sum(axis=0)
                    )

    def _background_log(self, steps: dict[str, Likelihoods]) -> float:
        if (
            self.background
            and (log := self.models[self.background].log_prob(steps[self.background])) > -np.inf
        ):
            return log
        return float(self._background_logs(steps)[-1])


def _without_overhangs(motion: Motion, first: int, last: int) -> tuple[int, int]:
    """A grammar's first and last legs run on for as long as the track goes straight."""
    part = motion.between(first, last)
    outline = outline_of(part)
    # One lap may begin anywhere on the leg that it comes in and goes out by.
    before, after = outline.overhangs(0.7 if outline.full_turns < 1.3 else 1.0)
    along = running_total(np.abs(part.shared))
    start, stop = along.searchsorted(before), along.searchsorted(along[-1] - after, "right") - 1
    return (first + int(start), first + int(stop)) if stop > start else (first, last)


def _worth(part: Tracklets, score: float, whole: Motion) -> float:
    """A shape is worth its score, at a fixed number of steps for each turn that it explains.

    Any length of line or of rest scores alike, so those are worth their length.
    """
    turns = outline_of(part.motion).full_turns
    at_rest = part.at_rest
    if at_rest < _RESTING and turns > _TURNS_OF_A_SHAPE:
        return max(score * STEPS_PER_TURN * turns / len(part) - _FIND_COST, 0.1)
    purity = at_rest if at_rest >= _RESTING else 1 - at_rest
    return 0.01 * (len(part.motion.gap) / len(whole.gap)) ** 1.2 * purity**4


def _thinned(proposals: dict[tuple[int, int], set[str]]) -> list[tuple[int, int]]:
    """Keep one of each bunch of stretches whose ends differ by a small share of their length."""
    bunches: dict[tuple[object, ...], tuple[int, int]] = {}
    for first, last in sorted(proposals):
        grain = 2 ** max(0, (last - first).bit_length() - 4)
        kept = bunches.setdefault((grain, first // grain, last // grain), (first, last))
        proposals[kept] |= proposals[first, last]
    return list(bunches.values())


def _best_disjoint(judged: Iterable[_Stretch]) -> list[_Stretch]:
    """Weighted interval scheduling. Finds share no fix."""
    stretches = sorted(judged, key=lambda each: each.last)
    lasts = [each.last for each in stretches]
    totals, earlier = [0.0], []
    for stretch in stretches:
        earlier.append(bisect_right(lasts, stretch.first - 1))
        totals.append(max(totals[-1], totals[earlier[-1]] + stretch.worth))
    chosen, count = [], len(stretches)
    while count:
        if totals[count] > totals[count - 1]:
            chosen.append(stretches[count - 1])
            count = earlier[count - 1]
        else:
            count -= 1
    return chosen[::-1]


def _as_finds(target: Followed, stretches: list[_Stretch]) -> Iterator[Find]:
    counts, motion = Counter[str](), target.motion
    for first, last, model, score, _, sizes in stretches:
        counts[model] += 1
        rows = motion.rows[first : last + 1]
        yield Find(
            id=target.id,
            part=model,
            model=model,
            index=counts[model],
            start=target.time_at(first),
            stop=target.time_at(last),
            duration=duration_of(clock_of(target.tracks[0]), motion.time[first], motion.time[last]),
            score=score,
            parts=tuple((track, track.places_of(rows)) for track in target.tracks),
            **size_fields(sizes),
        )
