"""From an input to a posterior over models for each of its targets."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import tee
from typing import TYPE_CHECKING, Any, Unpack

from ..compiler.loading import ModelsLike, load_models
from ..formats.results import Record, filled_fields, next_fields, to_frame
from ..formats.sequences import Id, Target
from ..formats.tracks import AS_SAVED, TrackOptions, TrackSource
from ..runtime.classification import Classification, Method, MethodOptions
from ..runtime.fusion import POOLS
from ..runtime.models import ModelSet
from ..tracking.cutting import Stepping
from .targets import (
    Source,
    StepOptions,
    Targets,
    TrackedTarget,
    options_for,
    read_positions,
    read_targets,
)

if TYPE_CHECKING:
    import polars as pl


class ClassifyOptions(StepOptions, MethodOptions, total=False):
    next: bool
    fill: bool
    jobs: int | None
    scheduler: str | None


@dataclass(frozen=True, kw_only=True)
class TargetResult(Classification):
    """One target's classification. `step`, `sensor` and `finished` are for live input."""

    id: Id
    label: str | None = None
    # How many rows each kind of repair touched.
    repairs: dict[str, int] = field(default_factory=dict)
    beam: float | None = None
    step: int | None = None
    sensor: str | None = None
    finished: bool = False
    # `next`, `end` and `filled`, if they were asked for.
    predictions: Record = field(default_factory=dict)

    @property
    def record(self) -> Record:
        """The keys that the command prints."""
        live = {"step": self.step, "sensor": self.sensor, "finished": self.finished or None}
        optional = {
            "label": self.label,
            "orientation": self.orientation and self.orientation._asdict(),
            "sensors": self.sensors and {name or "": own for name, own in self.sensors.items()},
            "reason": self.reason,
            "repairs": self.repairs or None,
            "beam": self.beam,
        }
        answer = {"best": self.best, "posterior": self.posterior}
        return {"id": self.id} | _given(live) | answer | _given(optional) | self.predictions


def _given(fields: Record) -> Record:
    return {key: value for key, value in fields.items() if value is not None}


@dataclass(frozen=True)
class Classifier(Method):
    """Models, and how to use them."""

    models: ModelSet = field(kw_only=True)
    step: float | None = None
    every: float | None = None
    next: bool = False
    fill: bool = False
    jobs: int | None = 1
    scheduler: str | None = None

    @property
    def method(self) -> dict[str, Any]:
        return {"fusion": self.fusion, "weights": self.weights}

    def run(
        self, source: Source, options: TrackOptions = AS_SAVED
    ) -> tuple[Targets | None, Iterator[TargetResult]]:
        """Return the targets, unless a cluster has them, and their results as they are found."""
        if self.scheduler:
            from .cluster import run_on_cluster

            options = options_for(self.models, options)
            return None, iter(run_on_cluster(self._on_worker, source, options, self.scheduler))
        targets = self.read(source, options)
        return targets, (result for _, result in self.classify(targets))

    def classify(self, targets: Iterable[Target]) -> Iterator[tuple[Target, TargetResult]]:
        ahead, behind = tee(targets)
        how: Any = self.method | {"unfinished": self.unfinished, "per_sensor": self.per_sensor}
        for found in self.models.classify_many((t.sensors for t in ahead), jobs=self.jobs, **how):
            if (target := next(behind)).reason:
                found = Classification(None, dict.fromkeys(self.models, 0.0), reason=target.reason)
            more: Record = {"label": target.label, "predictions": self._predict(target, found)}
            if isinstance(target, TrackedTarget):
                more["repairs"] = target.tracklets.repairs
            yield target, TargetResult(**vars(found) | more, id=target.id, beam=self.models.beam)

    def read(self, source: Source, options: TrackOptions = AS_SAVED) -> Targets:
        # A pool's sensors work alone, so none knows where another took over.
        stepping = Stepping(self.step, self.every, bridge_gaps=self.fusion not in POOLS)
        return read_targets(self.models, source, options, stepping)

    def _on_worker(self, tracks: TrackSource, jobs: int) -> list[TargetResult]:
        return [result for _, result in replace(self, jobs=jobs).classify(self.read(tracks))]

    def _predict(self, target: Target, found: Classification) -> Record:
        models, steps, fields = self.models, target.sensors, Record()
        if self.next:
            fields |= next_fields(models.next(steps, **self.method) if found.best else None)
        if self.fill:
            fill = partial(models.fill, steps, unfinished=self.unfinished, **self.method)
            fields |= filled_fields(fill() if found.best else None, models.terminals)
        return fields


class Classifications(dict[Id, TargetResult]):
    """Each target's result, by its id. It keeps the input, so that it can be plotted."""

    def __init__(
        self, classifier: Classifier, targets: Targets | None, results: Iterable[TargetResult]
    ) -> None:
        super().__init__((result.id, result) for result in results)
        self.classifier, self.targets = classifier, targets

    def to_frame(self) -> "pl.DataFrame":
        """Return a Polars frame, with the columns that the command's `-o` writes."""
        return to_frame(result.record for result in self.values())


def classify(
    models: ModelsLike,
    source: Source,
    options: TrackOptions = AS_SAVED,
    **how: Unpack[ClassifyOptions],
) -> Classifications:
    """Classify each target of an input that holds positions, symbol text or JSON Lines."""
    classifier = Classifier(models=load_models(models), **how)
    return Classifications(classifier, *classifier.run(source, options))


def classify_tracks(
    models: ModelsLike,
    source: TrackSource,
    options: TrackOptions = AS_SAVED,
    **how: Unpack[ClassifyOptions],
) -> Classifications:
    """Classify each target of an input that is known to hold positions."""
    if how.get("scheduler"):
        return classify(models, source, options, **how)
    return classify(models := load_models(models), read_positions(models, source, options), **how)
