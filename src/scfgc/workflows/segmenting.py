"""From an input to the parts of each of its targets."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from ..compiler.loading import GrammarLike, Location
from ..formats.features import line_feature, write_features
from ..formats.results import Record, Results, as_it_is, to_frame
from ..formats.sequences import Id, Target
from ..formats.tracks import AS_SAVED, TrackOptions, TrackSource
from ..runtime.errors import InputError, LimitError, option
from ..runtime.parallel import in_order
from ..segmenting.parts import Part
from ..segmenting.segmenter import Segmenter
from ..tracking.cutting import Stepping
from .progress import Progress, quietly
from .segmented import Segmented, misfit, timeline_of
from .targets import Source, StepOptions, options_for, read_targets

if TYPE_CHECKING:
    import polars as pl


class Parts(Results[Part]):
    """Parts, by target and then by start. It keeps the input, for plots and scores."""

    def __init__(
        self, parts: Iterable[Part], segmenter: Segmenter, targets: list[Segmented] | None
    ) -> None:
        super().__init__(parts, Part.records)
        self.names, self.measures = segmenter.names, segmenter.parser.tables.measures
        self._targets = targets

    @property
    def targets(self) -> list[Segmented]:
        if self._targets is None:
            raise InputError(f"the fixes stayed on the cluster: leave out {option('scheduler')}")
        return self._targets

    def to_frame(self) -> "pl.DataFrame":
        """Return a Polars frame, which has its columns even if there is no part."""
        return super().to_frame() if self else to_frame([Part(id="").fields]).clear()

    def fix_records(self) -> Iterator[Record]:
        return (record for target in self.targets for record in target.fix_records())

    def per_fix(self) -> Results[Record]:
        """Return a record for each fix or symbol, with the innermost part that it lies in."""
        return Results(self.fix_records(), as_it_is)

    def save_geojson(self, path: Location) -> None:
        """Write each part as a line. The input must have had latitudes and longitudes."""
        features: list[Record] = []
        for target in self.targets:
            timeline = target.timeline
            if not timeline or timeline.tracks[0].lonlat is None:
                raise InputError("GeoJSON needs latitude and longitude: write a table instead")
            if not target.division:
                features.append(line_feature(target.parts[0].fields, ()))
                continue
            for part, each in zip(target.parts, target.division.occurrences, strict=True):
                features.append(line_feature(part.fields, timeline.covered(each.start, each.stop)))
        write_features(features, Path(path))


def segment(
    grammar: GrammarLike,
    source: Source,
    options: TrackOptions = AS_SAVED,
    *,
    parts: Iterable[str] | None = None,
    unfinished: bool = False,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = quietly,
    **steps: Unpack[StepOptions],
) -> Parts:
    """Return the best parse of each target, as a row for each occurrence of a name."""
    segmenter, stepping = Segmenter.of(grammar, parts, unfinished), Stepping(**steps)
    if scheduler:
        rows = on_cluster(segmenter, source, options, stepping, scheduler, per_fix=False)
        return Parts(rows, segmenter, None)
    targets = list(segment_each(segmenter, source, options, stepping, jobs, progress))
    return Parts((part for each in targets for part in each.parts), segmenter, targets)


def segment_each(
    segmenter: Segmenter,
    source: Source,
    options: TrackOptions,
    stepping: Stepping,
    jobs: int | None = 1,
    progress: Progress = quietly,
) -> Iterable[Segmented]:
    targets = read_targets(segmenter.parser, source, options, stepping)
    found = in_order(partial(segment_target, segmenter), targets, jobs)
    return progress(found, len(targets), "targets")


def segment_target(segmenter: Segmenter, target: Target) -> Segmented:
    timeline, division, reason = timeline_of(target), None, target.reason
    if not reason:
        try:
            steps = segmenter.parser.fuse(target.sensors)
            if not (division := segmenter.divide(steps)):
                reason = misfit(segmenter.parser.verdict(steps), len(steps), timeline)
        except LimitError as error:
            reason = str(error).partition(". ")[0]
    return Segmented(target.id, target.length, timeline, division, reason)


class _Rows(NamedTuple):
    id: Id
    rows: list[Any]


def on_cluster(
    segmenter: Segmenter,
    source: Source,
    options: TrackOptions,
    stepping: Stepping,
    scheduler: str,
    per_fix: bool,
) -> Iterator[Any]:
    """Return the parts, or else each fix's record. The tracks stay on the workers."""
    from .cluster import run_on_cluster

    options = options_for(segmenter.parser, options)
    job = partial(_on_worker, segmenter, stepping, per_fix)
    return (row for each in run_on_cluster(job, source, options, scheduler) for row in each.rows)


def _on_worker(
    segmenter: Segmenter, stepping: Stepping, per_fix: bool, tracks: TrackSource, jobs: int
) -> Iterator[_Rows]:
    for each in segment_each(segmenter, tracks, AS_SAVED, stepping, jobs):
        yield _Rows(each.id, [*each.fix_records()] if per_fix else each.parts)
