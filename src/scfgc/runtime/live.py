"""Classifying one target while its sensors report, in any order."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from .alphabet import Observations, Step
from .classification import Classification, Method, Scoring, View
from .engine import NO_CURVES, total_scale
from .errors import InputError
from .evidence import Evidence
from .kernels.sweep import PREFIX
from .shared_rows import SharedScans
from .stream import Stream
from .tables import Floats


@dataclass
class _Progress:
    """One view's streams, a model each, and copies of them from where a late sensor will resume."""

    streams: list[Stream]
    saved: dict[int, list[Stream]] = field(default_factory=dict)


class _Common:
    """What all the streams of one set share: each model's start, and its twins' scans."""

    def __init__(self, scoring: Scoring) -> None:
        self.starts = [parser.stream() for parser in scoring.parsers.values()]
        places: dict[str, list[int]] = {}
        for place, name in enumerate(scoring.names):
            places.setdefault(scoring.twins[name], []).append(place)
        engines = [parser.engine for parser in scoring.parsers.values()]
        self.twins = [
            (twin, own, SharedScans([engines[place] for place in own]))
            for twin, own in places.items()
        ]


_commons: WeakKeyDictionary[Scoring, _Common] = WeakKeyDictionary()


class ModelStream:
    """After each report the posterior is the one that `classify` would give on everything so far.

    Each sensor's steps count from the target's first. Those of named sensors are kept, because a
    sensor that lags or joins late changes steps that have been parsed already.
    """

    def __init__(self, scoring: Scoring, method: Method) -> None:
        self._scoring, self._method = scoring, method
        if scoring not in _commons:
            _commons[scoring] = _Common(scoring)
        self._common = _commons[scoring]
        self._history: dict[Hashable, list[Floats]] = {}
        self._progress: dict[View, _Progress] = {}
        self.length = 0

    def feed(self, step: Step, sensor: Hashable = None) -> Classification:
        """Read one sensor's next step, and return the posterior for an unfinished target."""
        return self.extend([step], sensor)

    def extend(self, steps: Observations, sensor: Hashable = None) -> Classification:
        self._read(self._observe(steps, sensor), sensor)
        return self.result(unfinished=True)

    def feed_each(self, steps: Observations, sensor: Hashable = None) -> list[Classification]:
        """Read several steps, and return what `feed` would have returned for each."""
        observed, method = self._observe(steps, sensor), self._method
        views = method.views([sensor])
        if len(observed) < 2 or len(views) > 1 or self._history.keys() - {sensor}:
            # Another sensor's steps may stand beyond each of these.
            return [self.extend(step[None], sensor) for step in observed]
        poses = (len(parser.alphabet.orientations) for parser in self._scoring.parsers.values())
        curves = [np.empty((len(observed), count + 1, 2)) for count in poses]
        self._read(observed, sensor, curves)
        by_step = zip(*(each[:, None, :, PREFIX] for each in curves), strict=True)
        return [self._scoring.conclude(totals, views, method) for totals in by_step]

    def result(self, unfinished: bool = False) -> Classification:
        """Return the posterior, by default for a target that has now finished."""
        progress = self._progress or {View(False): _Progress(self._fresh())}
        by_view = [[each.totals(unfinished) for each in own.streams] for own in progress.values()]
        totals = (
            by_view[0] if len(by_view) == 1 else [*map(np.concatenate, zip(*by_view, strict=True))]
        )
        return self._scoring.conclude(totals, list(progress), self._method)

    def _observe(self, steps: Observations, sensor: Hashable) -> Floats:
        alphabet = self._scoring.alphabet
        observed = alphabet.observe(alphabet.steps(steps))
        if self._history and (sensor is None) != (None in self._history):
            raise InputError("name the sensor in all of a target's reports, or in none")
        return observed

    def _read(self, observed: Floats, sensor: Hashable, curves: list[Floats] | None = None) -> None:
        """`curves` are for a target with one sensor and one view. See `_advance`."""
        if sensor not in self._history:
            self._history[sensor] = []
            self._progress = {
                view: self._progress.get(view) or _Progress(self._fresh())
                for view in self._method.views(list(self._history))
            }
        history = self._history[sensor]
        changed = len(history)
        if sensor is not None:
            history += list(observed.copy())
        if len(self._history) == 1:
            self.length += len(observed)
            for view, progress in self._progress.items():
                self._advance(view, progress.streams, observed[None], curves)
            return
        self.length = max(self.length, len(history))
        for view, progress in self._progress.items():
            if view.fused or view.sensor == sensor:
                self._take_back(progress, changed)
            self._catch_up(view, progress)

    def _fresh(self) -> list[Stream]:
        return [start.copy() for start in self._common.starts]

    def _take_back(self, progress: _Progress, length: int) -> None:
        if length < progress.streams[0].length:
            progress.saved = {at: streams for at, streams in progress.saved.items() if at <= length}
            latest = progress.saved[max(progress.saved)] if progress.saved else self._fresh()
            progress.streams = [stream.copy() for stream in latest]

    def _catch_up(self, view: View, progress: _Progress) -> None:
        own = self._history.values() if view.fused else [self._history[view.sensor]]
        behind = sorted({len(steps) for steps in own} - {self.length})
        for length in behind:
            if length >= progress.streams[0].length and length not in progress.saved:
                self._replay(view, progress.streams, length)
                progress.saved[length] = [stream.copy() for stream in progress.streams]
        self._replay(view, progress.streams, self.length)
        useful = {
            max((at for at in progress.saved if at <= length), default=-1) for length in behind
        }
        progress.saved = {at: streams for at, streams in progress.saved.items() if at in useful}

    def _replay(self, view: View, streams: list[Stream], end: int) -> None:
        first, symbols = streams[0].length, len(self._scoring.alphabet.symbols)
        observed = np.ones((len(self._history), end - first, symbols))
        for table, history in zip(observed, self._history.values(), strict=True):
            if steps := history[first:end]:
                table[: len(steps)] = steps
        self._advance(view, streams, observed)

    def _advance(
        self,
        view: View,
        streams: list[Stream],
        observed: Floats,
        curves: list[Floats] | None = None,
    ) -> None:
        """Read a table for each sensor. Each model's curves get its logs after each step."""
        if not observed.shape[1]:
            return
        sensors = list(self._history)
        for twin, places, scans in self._common.twins:
            found = self._scoring.likelihoods(twin, observed, sensors, view, self._method)
            evidence = Evidence.of_parts([found])
            log_scale, rows = total_scale(evidence), scans.rows(evidence)
            for place in places:
                streams[place].advance(
                    evidence, log_scale, rows, curves[place] if curves else NO_CURVES
                )
            if curves:
                early = (np.cumsum(found.log_scales) - log_scale)[:, None, None]
                for place in places:
                    curves[place] += early
