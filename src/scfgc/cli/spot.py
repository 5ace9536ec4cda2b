from typing import Annotated, Any

from typer import Option

import scfgc

from ..formats.files import PLOT_SUFFIXES, check_output
from ..formats.results import WRITERS
from ..formats.tracks import AS_SAVED
from ..runtime.errors import InputError
from . import options
from .common import give_results, given_input
from .console import note, progress
from .positions import Reading, with_option_groups


@with_option_groups
def spot(
    models: options.Models,
    sources: options.Tracks,
    *,
    background: Annotated[
        str | None,
        Option(metavar="MODEL", help="The model of no shape.  [default: other, if there is one]"),
    ] = None,
    min_score: Annotated[float, Option(help="The least log-likelihood ratio to report.")] = 9.0,
    plot: options.Plot = None,
    reading: Reading,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    output: options.MapOutput = None,
) -> None:
    """Find shapes of any size inside long tracks."""
    from ..workflows.targets import read_positions

    as_map = output if output and output.suffix.lower() == ".geojson" else None
    check_output(output, [*sources], [*WRITERS, ".geojson"])
    check_output(plot, [*sources], PLOT_SUFFIXES)
    if scheduler and (plot or as_map):
        raise InputError("--scheduler takes no --plot and writes no GeoJSON")
    loaded, how = scfgc.load_models(models), reading.options
    tracks = None if scheduler else read_positions(loaded, sources, how)
    if as_map and tracks and tracks[0].lonlat is None:
        raise InputError("GeoJSON needs latitude and longitude: write .csv, .jsonl or .parquet")
    finds = scfgc.spot(
        loaded,
        tracks or given_input(sources),
        AS_SAVED if tracks else how,
        background=background,
        min_score=min_score,
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
    )
    if as_map:
        finds.save_geojson(as_map)
    else:
        give_results((find.fields for find in finds), _describe, as_json, output)
    if not finds:
        note("no shape was found")
    if plot:
        scfgc.plot_finds(finds, plot)


def _describe(record: dict[str, Any]) -> str:
    return "{id}: {model} from {start} to {stop}, score {score:.1f}".format(**record)
