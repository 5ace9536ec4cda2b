"""Tracklets from fixes as they arrive. With no future to look at, the step's size must be given."""

import math
from collections import deque
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from ..formats.tracks.track import Fix
from ..runtime.alphabet import Step
from ..runtime.errors import warn
from .fixes import JUMP, SILENCE
from .ring import Ring
from .tracklets import Stepping

_EARTH_METRES_PER_DEGREE = 111_195
_MOST_STEPS_AT_ONCE = 1_000
# With no step for this many times the usual wait, the target has stopped.
_STOPPED_WAITS = 5


@dataclass
class _Sensor:
    last: Fix
    time: float
    # When its latest step ended, and how far it has seen the target go since.
    stepped: float
    pending: complex = 0j
    steps: int = 0
    suspect: Fix | None = None


@dataclass
class Stepper:
    """One target. A sensor that joins, or comes back, is first padded with unknown steps."""

    ring: Ring
    stepping: Stepping
    latest: float = -math.inf
    _began: float = math.inf
    _sensors: dict[str | None, _Sensor] = field(default_factory=dict)
    _intervals: deque[float] = field(default_factory=lambda: deque(maxlen=15))
    _speeds: deque[float] = field(default_factory=lambda: deque(maxlen=15))

    @property
    def interval(self) -> float:
        return median(self._intervals) if len(self._intervals) > 2 else math.inf

    def add(self, fix: Fix) -> list[Step]:
        """Return the steps that this fix completes for its sensor."""
        sensor = self._sensors.get(fix.sensor)
        time = fix.time if fix.time is not None else sensor.time + 1 if sensor else 0.0
        self._began = min(self._began, time)
        if sensor is None:
            sensor = self._sensors[fix.sensor] = _Sensor(fix, time, time)
            return self._resume(sensor, fix, time, 0.0)
        if time <= sensor.time:
            if time < sensor.time:
                warn(f"left out a fix of {fix.id!r} that came too late")
            return []
        move, duration = _displacement(sensor.last, fix), time - sensor.time
        speed = median(self._speeds) if len(self._speeds) > 2 else math.inf
        if abs(move) > max(JUMP * speed * duration, JUMP * (self.stepping.step or 0)):
            if not sensor.suspect:
                sensor.suspect = fix
                return []
            return self._resume(sensor, fix, time, 0.0)
        if sensor.suspect:
            warn(f"left out 1 outlier, where {fix.id!r} jumped away and back")
        elif duration > SILENCE * self.interval and abs(move) > 2 * min(
            speed * self.interval, self.stepping.step or math.inf
        ):
            return self._resume(sensor, fix, time, abs(move))
        self._intervals.append(duration)
        if move:
            self._speeds.append(abs(move) / duration)
        sensor.last, sensor.time, sensor.suspect, self.latest = (
            fix,
            time,
            None,
            max(self.latest, time),
        )
        sensor.pending += move
        steps = (
            self._by_clock(sensor, speed)
            if self.stepping.every
            else self._by_distance(sensor, speed)
        )
        sensor.steps += len(steps)
        return steps

    def _resume(self, sensor: _Sensor, fix: Fix, time: float, distance: float) -> list[Step]:
        if self.stepping.every:
            due = (time - self._began) / self.stepping.every
        else:
            unseen = median(self._speeds) * max(time - self.latest, 0) if self._speeds else 0.0
            furthest = max(each.steps for each in self._sensors.values())
            step = self.stepping.step or 1.0
            due = max(furthest + unseen / step, sensor.steps + distance / step)
        missed = max(0, int(min(due - sensor.steps, max(_MOST_STEPS_AT_ONCE, self._lag(sensor)))))
        self._sensors[fix.sensor] = _Sensor(fix, time, time, steps=sensor.steps + missed)
        self.latest = max(self.latest, time)
        return [None] * missed

    def _lag(self, sensor: _Sensor) -> int:
        return max(each.steps for each in self._sensors.values()) - sensor.steps

    def _by_distance(self, sensor: _Sensor, speed: float) -> list[Step]:
        step, pending = self.stepping.step or 1.0, sensor.pending
        if count := int(min(abs(pending) / step + 1e-9, _MOST_STEPS_AT_ONCE)):
            sensor.pending, sensor.stepped = (
                pending * (1 - count * step / abs(pending)),
                sensor.time,
            )
            return [self._reading(pending)] * count
        usual_wait = max(min(step / speed, 4 * self.interval), self.interval)
        if (
            self.ring.still
            and sensor.time - sensor.stepped > _STOPPED_WAITS * usual_wait
            and abs(pending) < step / 2
        ):
            sensor.stepped += usual_wait
            return [self._reading(0j)]
        return []

    def _by_clock(self, sensor: _Sensor, speed: float) -> list[Step]:
        due = (sensor.time - self._began) / (self.stepping.every or 1.0)
        count = int(min(due + 1e-9 - sensor.steps, _MOST_STEPS_AT_ONCE))
        if count < 1:
            return []
        slow = (
            abs(sensor.pending) * _STOPPED_WAITS < speed * (sensor.time - sensor.stepped) < math.inf
        )
        reading = self._reading(0j if slow else sensor.pending)
        sensor.pending, sensor.stepped = 0j, sensor.time
        return [reading] * count

    def _reading(self, chord: complex) -> Step:
        if not chord and not self.ring.still:
            return None
        pull = chord and chord / abs(chord) / self.ring.blur**2
        [row] = self.ring.likelihoods(np.array([pull]), np.array([float(not chord)])).tolist()
        return dict(zip(self.ring.symbols, row, strict=True))


def _displacement(first: Fix, second: Fix) -> complex:
    move = second.place - first.place
    if not first.geographic:
        return move
    shrinkage = math.cos(math.radians(first.place.imag + move.imag / 2))
    return (
        complex(((move.real + 180) % 360 - 180) * shrinkage, move.imag) * _EARTH_METRES_PER_DEGREE
    )
