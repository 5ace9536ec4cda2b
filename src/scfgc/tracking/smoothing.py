"""Fits the model of `kalman.py` to one sensor's fixes, and estimates the motion under it."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..runtime.kernels.jit import Runner
from ..runtime.tables import Flags, Floats, Points
from . import kalman
from .arrays import changes, quantile, spread
from .fixes import Fixes
from .settings import DRIFT_METRES, DRIFT_SPEED, EVIDENCE, FEWEST_FIXES, SIGMAS, STOP_SPEED

UNKNOWN = complex(math.inf, 0)

_FILTER = Runner(kalman.run_filter, "fixes", {}, compile_seconds=4.0)
_NO_MEANS, _NO_SPREADS = np.empty((0, kalman.MEANS), complex), np.empty((0, kalman.SPREADS))
# The search is over powers of ten. Past this one, the white noise is too small to matter.
_LARGEST = 6.0
# Noise below this share of a move changes no heading.
_NEGLIGIBLE = 0.002
# A model is fitted again once the surprises are this many times what it expects.
_REFIT = 1.2
_DIRECTIONS = ((1, 0, 0), (0, 1, 0), (1, 1, 0), (0, 0, 1))


class Model(NamedTuple):
    """`noise` is the white noise's variance, and the unit of the others. Time is in intervals."""

    noise: float
    agility: float
    drift: float = 0.0
    lifetime: float = 1.0
    # The fixes show no motion apart from their error.
    at_rest: bool = False
    # They are as rough as a random walk, or too few to tell, and so are taken as they are.
    is_rough: bool = False

    @property
    def error(self) -> float:
        """A fix's standard deviation on each axis."""
        return math.sqrt(self.noise * (1 + self.drift))

    @property
    def reach(self) -> float:
        """About how many fixes on either side bear on a position."""
        return ((1 + 2 * self.drift * self.lifetime) / self.agility) ** 0.25


class Estimate(NamedTuple):
    """For each fix, with standard deviations on each axis."""

    place: Points
    velocity: Points
    place_error: Floats
    velocity_error: Floats
    # That of the change in velocity since the fix before.
    turning_error: Floats


class Smoother:
    """The filter starts afresh at each of `restarts`. Places that are `hidden` are not used."""

    def __init__(self, fixes: Fixes, interval: float, restarts: Flags, hidden: Flags) -> None:
        self.fixes, self.interval = fixes, interval
        self._seen = ~hidden | restarts
        place = np.where(self._seen, fixes.place - fixes.place[0], UNKNOWN)
        self._given = (changes(fixes.time) / interval, place, restarts)
        self._no_velocity = np.full(len(place), UNKNOWN)
        self._estimates: dict[tuple[float, ...], Estimate] = {}

    def fit(self) -> Model:
        """Return the likeliest model. Each term must earn its place."""
        fixes, span = self.fixes, max(float(self._given[0].sum()), 1.0)
        as_they_are = Model(0.0, 10**_LARGEST, is_rough=True)
        if self._seen.sum() - 2 * self._given[2].sum() + 2 < FEWEST_FIXES:
            return self._judged(as_they_are)
        if self._is_exact():
            return self._judged(Model(0.0, 10**_LARGEST))
        least = -4 * math.log10(span)
        starts = [(power, -math.inf, 0.0) for power in np.linspace(least, _LARGEST, 7).tolist()]
        log, best, model = self._search(starts, _DIRECTIONS[:1], least, span)
        if self._within_drift and (resting := self._judged(model)).at_rest:
            return resting
        # Roughness that a random walk explains may be the target's own, and is not taken for drift.
        walk = -math.inf if self._within_drift else self._random_walk()
        if drifting := self._with_drift(best, least, span, max(log, walk)):
            model = drifting
        elif walk > log + EVIDENCE:
            return as_they_are
        elif self._takes_laps_for_noise(model):
            model = self._score(_LARGEST, -math.inf, 0.0)[1]
        rounding = fixes.grid**2 / 12
        if model.error**2 < rounding:
            model = Model(rounding, model.agility * model.noise / rounding)
        return self._judged(model)

    def still_fits(self, model: Model) -> bool:
        """Tell whether these fixes surprise a model that was fitted to earlier ones no more."""
        return not model.noise or self._filter(*model[1:4])[1].noise < model.noise * _REFIT

    def smooth(self, model: Model, velocity: Points | None = None, noise: float = 0.0) -> Estimate:
        """`velocity` is a further measurement, whose variance is `noise`."""
        if velocity is not None:
            return self._smooth(model, velocity, noise)
        # Fitting asks several questions of one estimate. Only the latest is kept.
        if (numbers := model[:4]) not in self._estimates:
            self._estimates = {numbers: self._smooth(model, None, 0.0)}
        return self._estimates[numbers]

    def _smooth(self, model: Model, velocity: Points | None, noise: float) -> Estimate:
        count, interval = len(self._seen), self.interval
        means, spreads = np.empty((count, kalman.MEANS), complex), np.zeros((count, kalman.SPREADS))
        measured = self._no_velocity
        if velocity is not None and model.noise:
            measured, noise = velocity.copy(), noise * interval**2 / model.noise
            measured.real *= interval
            measured.imag *= interval
        numbers = (model.agility, model.drift, model.lifetime, noise)
        _FILTER(lambda: count * 6e-5, (*self._given, measured, numbers, means, spreads))
        errors = np.sqrt(np.maximum(spreads[:, :3].T, 0) * model.noise)
        place = means[:, kalman.POSITION] + self.fixes.place[0]
        return Estimate(
            place,
            means[:, kalman.VELOCITY] * (1 / interval + 0j),
            errors[0],
            *errors[1:] / interval,
        )

    def _is_exact(self) -> bool:
        """Tell whether most fixes lie just where their neighbours put them, as drawn ones do."""
        lengths, durations = self.fixes.moves
        if (self.fixes.in_metres and self.fixes.grid) or not lengths.any():
            return not lengths.any()
        velocities = (changes(self.fixes.place) / durations)[lengths > 0]
        return quantile(np.abs(changes(velocities)), 0.75) < _NEGLIGIBLE * quantile(
            np.abs(velocities)
        )

    def _with_drift(
        self, without: tuple[float, ...], least: float, span: float, to_beat: float
    ) -> Model | None:
        lifetimes = np.linspace(0.5, max(math.log10(span) - 1, 0.5), 3).tolist()
        starts = [(min(without[0], 0) - less, 0.0, each) for each in lifetimes for less in (0, 3)]
        log, _, model = self._search(starts, _DIRECTIONS, least, span)
        return model if log > to_beat + EVIDENCE and self._looks_like_drift(model) else None

    def _search(
        self,
        starts: list[tuple[float, float, float]],
        directions: tuple[tuple[int, int, int], ...],
        least: float,
        span: float,
    ) -> tuple[float, tuple[float, ...], Model]:
        """A compass search over the logs of the agility, the drift's rate and its lifetime."""
        longest = max(math.log10(span) - 1, 0.5)
        tried: dict[tuple[float, ...], tuple[float, Model]] = {
            each: self._score(*each) for each in starts
        }
        best = max(tried, key=lambda point: tried[point][0])
        for stride in (1.0, 0.5):
            moves = [[sign * stride * x for x in each] for each in directions for sign in (1, -1)]
            failures = 0
            while failures < len(moves):
                agility, rate, lifetime = (x + dx for x, dx in zip(best, moves[0], strict=True))
                point = (
                    min(max(agility, least), _LARGEST),
                    min(rate, _LARGEST / 2),
                    min(max(lifetime, 0.0), longest),
                )
                if point not in tried:
                    tried[point] = self._score(*point)
                if tried[point][0] > tried[best][0] + 0.25:
                    best, failures = point, 0
                else:
                    moves, failures = [*moves[1:], moves[0]], failures + 1
        return tried[best][0], best, tried[best][1]

    def _score(self, agility: float, rate: float, lifetime: float) -> tuple[float, Model]:
        """Return the log-likelihood under the best white noise for these ratios to it."""
        return self._filter(10.0**agility, 10.0 ** (rate + lifetime) / 2, 10.0**lifetime)

    def _filter(self, agility: float, drift: float, lifetime: float) -> tuple[float, Model]:
        numbers = (agility, drift, lifetime, 0.0)
        arguments = (*self._given, self._no_velocity, numbers, _NO_MEANS, _NO_SPREADS)
        count, squares, logs = _FILTER(lambda: len(self._seen) * 1e-5, arguments)
        noise = squares / (2 * count or 1)
        return -count * math.log(max(noise, 1e-300)) - logs, Model(noise, *numbers[:3])

    def _looks_like_drift(self, model: Model) -> bool:
        """A receiver drifts along the track as much as across it. A zigzag goes only across."""
        estimate = self.smooth(model)
        misses = (self.fixes.place - estimate.place) * np.exp(-1j * np.angle(estimate.velocity))
        along, across = (each[1:].dot(each[:-1]) for each in (misses.real, misses.imag))
        return bool(SIGMAS * along > across) and not self._circles(estimate)

    def _takes_laps_for_noise(self, model: Model) -> bool:
        """Real metres may show that it is too wide for noise. Else most of it must circle."""
        if not self.fixes.in_metres:
            return self._circles(self.smooth(model), share=0.5)
        return model.error > DRIFT_METRES and self._circles(self.smooth(model))

    def _circles(self, estimate: Estimate, share: float = 0.0) -> bool:
        """Error turns to neither side. If `share` of what was taken for it does, that is laps."""
        wander = changes(self.fixes.place - estimate.place)
        turns = (wander[1:] * wander[:-1].conj()).imag
        alike = turns[2:] * turns[:-2]
        by_chance = math.sqrt(2 * EVIDENCE * alike.dot(alike))
        return bool(alike.sum() > max(by_chance, share * turns.dot(turns)))

    def _random_walk(self) -> float:
        """Return the log-likelihood of the same surprises, if each move is independent."""
        fixes, restarts = self.fixes.keep(self._seen), self._given[2][self._seen]
        lengths, durations = (each[1:][~restarts[2:] & ~restarts[1:-1]] for each in fixes.moves)
        durations = durations / self.interval
        variance = max(float(np.mean(lengths**2 / durations)) / 2, 1e-300)
        # The filter pays for not knowing the first velocity, so this pays a part of that.
        return (
            -len(lengths) * math.log(variance)
            - float(np.log(durations).sum())
            - math.log(len(lengths)) / 2
        )

    @cached_property
    def _within_drift(self) -> bool:
        """Tell whether, in real metres, the fixes stay as close together as a parked receiver's."""
        fixes = self.fixes
        return fixes.in_metres and spread(fixes.place) < max(DRIFT_METRES, fixes.grid)

    def _judged(self, model: Model) -> Model:
        """A target is at rest if its path stays within the error, or is as slow and unsteady as drift."""
        estimate = self.smooth(model)
        at_rest = spread(estimate.place) <= model.error * 1.5
        if self._within_drift and len(speeds := np.divide(*self.fixes.moves)):
            steady = speeds.std() < speeds.mean() / 3
            at_rest |= np.abs(estimate.velocity).mean() < DRIFT_SPEED * (
                STOP_SPEED**2 if steady else 1
            )
        return model._replace(at_rest=bool(at_rest or not changes(self.fixes.place).any()))
