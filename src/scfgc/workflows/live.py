"""Classifies many targets at once, while their reports arrive."""

from itertools import compress
from typing import Any, Unpack

from ..compiler.loading import ModelsLike, load_models
from ..formats.sequences import Id
from ..runtime.alphabet import Observations
from ..runtime.classification import Classification, FusionOptions, Method
from ..runtime.fusion import POOLS
from ..runtime.live import ModelStream
from ..tracking.cutting import Stepping, Steps
from ..tracking.live import Follower
from .arrivals import TargetsByLine
from .classifying import TargetResult


class LiveClassifier(TargetsByLine[TargetResult]):
    """Each report returns a result for each step that it completes, and each target that it ends.

    The last result of `finish` is the target's finished one.
    """

    def __init__(
        self,
        models: ModelsLike,
        *,
        step: float | None = None,
        every: float | None = None,
        idle: float | None = None,
        per_sensor: bool = False,
        **how: Unpack[FusionOptions],
    ) -> None:
        self._method = Method(**how, per_sensor=per_sensor)
        stepping = Stepping(step, every, self._method.fusion not in POOLS)
        super().__init__(load_models(models), stepping, idle)
        self._streams: dict[Id, ModelStream] = {}
        self._beam = self.models.beam

    def add_steps(
        self, id: Id, steps: Observations, sensor: str | None = None
    ) -> list[TargetResult]:
        found = self._stream(id).feed_each(steps, sensor)
        return self._results(id, found, sensor)

    def _length(self, id: Id) -> int:
        return self._stream(id).length

    def _conclude(self, id: Id, reason: str | None) -> list[TargetResult]:
        stream, nothing = self._stream(id), dict.fromkeys(self.models, 0.0)
        found = Classification(None, nothing, reason=reason) if reason else stream.result()
        return self._results(id, [found], finished=True) + self._drop(id)

    def _drop(self, id: Id) -> list[TargetResult]:
        del self._streams[id]
        return []

    def _parse(self, follower: Follower, steps: Steps) -> list[TargetResult]:
        """A step gets a result for each sensor that saw it."""
        stream, results = self._stream(follower.id), list[TargetResult]()
        tables = self._sensors_of(follower, steps).values()
        # Sensors take turns a step at a time, so that each result has them all up to its step.
        stride = len(steps.unseen) if len(tables) == 1 else 1
        for at in range(0, len(steps.unseen), stride):
            before, part = stream.length, slice(at, at + stride)
            for sensor, table, known in zip(follower.sensors, tables, steps.known, strict=True):
                if lacking := before - follower.reported[sensor]:
                    stream.extend([None] * lacking, sensor)
                found = self._results(follower.id, stream.feed_each(table[part], sensor), sensor)
                follower.reported[sensor] = before + stride
                results += compress(found, known[part] & ~steps.unseen[part])
        return results

    def _stream(self, id: Id) -> ModelStream:
        if id not in self._streams:
            self._streams[id] = ModelStream(self.models.scoring, self._method)
        return self._streams[id]

    def _results(
        self, id: Id, found: list[Classification], sensor: str | None = None, finished: bool = False
    ) -> list[TargetResult]:
        """`found` is for the target's latest steps."""
        first, follower = self._streams[id].length - len(found) + 1, self._followers.get(id)
        same: Any = {"id": id, "beam": self._beam, "sensor": sensor, "finished": finished}
        same["repairs"] = dict(follower.repairs if follower else ())
        return [TargetResult(**vars(each), **same, step=at) for at, each in enumerate(found, first)]
