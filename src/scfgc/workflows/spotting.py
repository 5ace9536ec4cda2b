"""From an input to the shapes that lie inside its tracks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..compiler.loading import Location, ModelsLike, load_models
from ..formats.features import line_feature, write_features
from ..formats.results import Results
from ..formats.tracks import AS_SAVED, Track, TrackOptions, TrackSource
from ..runtime.errors import InputError
from ..tracking.following import by_target
from ..tracking.samples import check_input
from ..tracking.spotting import MIN_SCORE, Find, Spotter
from .progress import Progress, quietly
from .targets import options_for, read_positions


class Finds(Results[Find]):
    """Finds, by target and then by time. It keeps the input, so that it can be plotted."""

    def __init__(self, finds: Iterable[Find], models: list[str], tracks: Sequence[Track]) -> None:
        super().__init__(finds, Find.records)
        self.models, self.tracks = models, tracks

    def save_geojson(self, path: Location) -> None:
        """Write each find as a line. The input must have had latitudes and longitudes."""
        if not self.tracks or self.tracks[0].lonlat is None:
            raise InputError("GeoJSON needs latitude and longitude, and no cluster")
        write_features((line_feature(find.fields, find.parts) for find in self), Path(path))


def spot(
    models: ModelsLike,
    source: TrackSource,
    options: TrackOptions = AS_SAVED,
    *,
    background: str | None = None,
    min_score: float = MIN_SCORE,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = quietly,
) -> Finds:
    """Find each occurrence of a model, at any size."""
    spotter = Spotter(models := load_models(models), background, min_score)
    if scheduler:
        from .cluster import run_on_cluster

        job = partial(_on_worker, partial(spot, models, background=background, min_score=min_score))
        return Finds(
            run_on_cluster(job, source, options_for(models, options), scheduler),
            [*spotter.finders],
            (),
        )
    targets = by_target(tracks := read_positions(models, source, options))
    check_input(tracks, spotter.ring.measures, needs_seconds=False)
    found = progress(spotter.spot_all(targets, jobs), len(targets), "targets")
    return Finds((find for own in found for find in own), [*spotter.finders], tracks)


def _on_worker(spot: partial[Finds], tracks: TrackSource, jobs: int) -> Iterator[Find]:
    """The tracks stay on the worker."""
    return (replace(find, parts=()) for find in spot(tracks, jobs=jobs))
