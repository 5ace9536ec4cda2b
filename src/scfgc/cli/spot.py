import warnings
from typing import Annotated, Any

from typer import Option

import scfgc

from ..formats.files import PLOT_SUFFIXES, check_output
from ..formats.results import WRITERS
from ..runtime.errors import InputError, counted
from . import options
from .common import give_results, given_input, live_input
from .console import flushing, note, progress
from .positions import Reading, with_option_groups
from .wording import describe_sizes, split_names


@with_option_groups
def spot(
    models: options.Models,
    sources: options.Input = None,
    text: options.Text = None,
    *,
    background: Annotated[
        str | None,
        Option(metavar="MODEL", help="The model of no shape.  [default: other, if there is one]"),
    ] = None,
    min_score: Annotated[float, Option(help="The least log-likelihood ratio to report.")] = 9.0,
    parts: Annotated[
        str | None, Option(metavar="A,B", help="List these parts of each find after it.")
    ] = None,
    live: Annotated[bool, Option("--live", help="Print each find soon after it ends.")] = False,
    idle: options.Idle = None,
    plot: options.Plot = None,
    reading: Reading,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    output: options.MapOutput = None,
) -> None:
    """Find shapes of any size inside long tracks, or patterns inside symbols."""
    from ..workflows.targets import read_targets

    as_map = output if output and output.suffix.lower() == ".geojson" else None
    check_output(output, [*(sources or ())], [*WRITERS, ".geojson"])
    check_output(plot, [*(sources or ())], PLOT_SUFFIXES)
    given, loaded = given_input(sources, text), scfgc.load_models(models)
    how: Any = {"background": background, "min_score": min_score, "parts": split_names(parts)}
    if live:
        if plot or scheduler or output or not sources:
            raise InputError(
                "--live takes no --text, --plot, --scheduler or -o: redirect --json to keep it"
            )
        # Or Python would remember every warning, to show each once.
        warnings.simplefilter("always", scfgc.InputWarning)
        spotter = scfgc.LiveSpotter(loaded, idle=idle, **how)
        settled = spotter.follow(live_input(sources), reading.options)
        rows = (row for find in settled for row in find.records(0))
        give_results(flushing(rows), _describe, as_json, None)
        return
    if idle is not None:
        raise InputError("--idle goes with --live: other input is read whole")
    if scheduler and (plot or as_map):
        raise InputError("--scheduler takes no --plot and writes no GeoJSON")
    if not scheduler:
        given = read_targets(loaded, given, reading.options)
        if plot and given.symbolic:
            raise InputError("--plot draws tracks, and the input is symbols")
        if as_map and (given.symbolic or any(own[0].lonlat is None for own in given.tracks)):
            raise InputError("GeoJSON needs latitude and longitude: write .csv, .jsonl or .parquet")
    how |= {"jobs": jobs, "scheduler": scheduler, "progress": progress}
    finds = scfgc.spot(loaded, given, reading.options, **how)
    if as_map:
        finds.save_geojson(as_map)
    else:
        give_results((row for find in finds for row in find.records(0)), _describe, as_json, output)
    if not finds:
        note("no shape was found")
    if plot:
        scfgc.plot_finds(finds, plot)


def _describe(record: dict[str, Any]) -> str:
    if record["parent"]:
        head = "{id}:   {part} {index} from {start} to {stop}"
    else:
        head = "{id}: {model} from {start} to {stop}, score {score:.1f}"
    counts = [counted(record[f"{noun}s"], noun) for noun in ("lap", "leg") if record[f"{noun}s"]]
    return ", ".join([head.format(**record), *counts, *describe_sizes(record)])
