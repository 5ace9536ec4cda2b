"""From an input to the occurrences of models that lie inside its targets."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..compiler.loading import Location, ModelsLike, load_models
from ..formats.features import line_feature, write_features
from ..formats.results import Results, to_frame
from ..formats.sequences import Target
from ..formats.tracks import AS_SAVED, Track, TrackOptions, TrackSource
from ..runtime.errors import InputError, option, warn
from ..runtime.parallel import in_order
from ..spotting.finds import Find
from ..spotting.settings import MIN_SCORE
from ..spotting.spotter import Spotter
from ..tracking.cutting import Stepping
from ..tracking.following import Followed, follow
from ..tracking.repairs import Tally
from .progress import Progress, quietly
from .targets import Source, options_for, read_targets

if TYPE_CHECKING:
    import polars as pl


class Finds(Results[Find]):
    """Finds, by target and then by time. It keeps the input, so that it can be plotted."""

    def __init__(self, finds: Iterable[Find], models: list[str], tracks: Sequence[Track]) -> None:
        super().__init__(finds, Find.records)
        self.models, self.tracks = models, tracks

    def to_frame(self) -> "pl.DataFrame":
        """Return a Polars frame, which has its columns even if there is no find."""
        return super().to_frame() if self else to_frame([dict.fromkeys(Find.KEYS)]).clear()

    def save_geojson(self, path: Location) -> None:
        """Write each find as a line. The input must have had latitudes and longitudes."""
        if not self.tracks or self.tracks[0].lonlat is None:
            raise InputError("GeoJSON needs latitude and longitude, and no cluster")
        write_features((line_feature(find.fields, find.fixes) for find in self), Path(path))


def spot(
    models: ModelsLike,
    source: Source,
    options: TrackOptions = AS_SAVED,
    *,
    background: str | None = None,
    min_score: float = MIN_SCORE,
    parts: Iterable[str] | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = quietly,
) -> Finds:
    """Find each occurrence of a model in tracks or symbols. `parts` names its own parts to list."""
    spotter = Spotter(models := load_models(models), background, min_score, parts)
    if scheduler:
        from .cluster import run_on_cluster

        job = partial(spot, models, background=background, min_score=min_score, parts=spotter.parts)
        options = options_for(models, options)
        finds = run_on_cluster(partial(_on_worker, job), source, options, scheduler)
        return Finds(finds, spotter.names, ())
    targets = read_targets(models, source, options)
    found: Iterable[list[Find]]
    if tracks := [track for own in targets.tracks for track in own]:
        stepping = Stepping().for_input(tracks, spotter.ring)
        found = _in_tracks(spotter, targets.tracks, stepping, jobs)
    else:
        found = in_order(partial(_in_symbols, spotter), targets.symbolic, jobs)
    found = progress(found, len(targets), "targets")
    return Finds((find for own in found for find in own), spotter.names, tracks)


def _in_symbols(spotter: Spotter, target: Target) -> list[Find]:
    return [*spotter.symbol_finds(target.id, spotter.in_symbols(target.sensors))]


def _in_tracks(
    spotter: Spotter, targets: Sequence[Sequence[Track]], stepping: Stepping, jobs: int | None
) -> Iterator[list[Find]]:
    def search(target: Followed) -> tuple[Followed, list[Find]]:
        if len(target.tracks) > 1 and any(each.time is None for each in target.tracks):
            times = option("columns", time="COLUMN")
            return target._replace(doubt=f"its sensors need a clock to be fused: give {times}"), []
        try:
            chosen = [] if target.doubt else spotter.in_motion(target, stepping)
        except InputError as error:
            return target._replace(doubt=error.template), []
        return target, [*spotter.track_finds(target, chosen)]

    tally, measures = Tally(), spotter.ring.measures
    for found in in_order(lambda own: [*map(search, follow(own, measures))], targets, jobs):
        for target, _ in found:
            tally.add(target.id, target.repairs)
            if target.doubt:
                warn(f"left out {target.id!r}: {target.doubt}")
        yield [find for _, finds in found for find in finds]
    tally.warn()


def _on_worker(spot: partial[Finds], tracks: TrackSource, jobs: int) -> Iterator[Find]:
    """The tracks stay on the worker."""
    return (replace(find, fixes=()) for find in spot(tracks, jobs=jobs))
