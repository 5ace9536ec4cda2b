from typing import Annotated, Any

from typer import Option

import scfgc

from ..formats.files import PLOT_SUFFIXES, check_output
from ..runtime.errors import InputError, counted
from . import options
from .common import (
    check_map_output,
    give_results,
    given_input,
    live_input,
    refuse_beside_live,
    refuse_beside_scheduler,
)
from .console import flushing, note, progress
from .positions import Sequences, with_option_groups
from .wording import describe_sizes, split_names


@with_option_groups
def spot(
    models: options.Models,
    sources: options.Input = None,
    text: options.Text = None,
    *,
    background: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="Compare with this model, which describes the stretches of no interest.  "
            "[default: other, if there is one]",
        ),
    ] = None,
    min_score: Annotated[
        float,
        Option(
            metavar="SCORE", help="Report only finds that score this much. Lower it to find more."
        ),
    ] = 9.0,
    parts: Annotated[
        str | None, Option(metavar="A,B", help="After each find, list its parts with these names.")
    ] = None,
    live: Annotated[
        bool, options.live_option("Follow a pipe, and print each find soon after it ends.")
    ] = False,
    idle: options.Idle = None,
    plot: options.Plot = None,
    reading: Sequences,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    output: options.MapOutput = None,
) -> None:
    """Find shapes or patterns inside long tracks or sequences.

    A find is a stretch, of any size, that one of the grammars explains. Its score is the log of
    how much likelier it is under that grammar than under the background.

    Example: scfgc spot shapes day.csv --plot finds.png
    """
    from ..workflows.targets import read_targets

    as_map = check_map_output(output, models, [*(sources or ())])
    check_output(plot, [*(sources or ())], PLOT_SUFFIXES)
    given, loaded = given_input(sources, text), scfgc.load_models(models)
    how: Any = {"background": background, "min_score": min_score, "parts": split_names(parts)}
    if live:
        refuse_beside_live(
            output, {"--text": not sources, "--plot": plot, "--scheduler": scheduler}
        )
        spotter = scfgc.LiveSpotter(loaded, idle=idle, **how)
        settled = spotter.follow(live_input(sources or []), reading.options)
        rows = (row for find in settled for row in find.records(0))
        give_results(flushing(rows), _describe, as_json, None)
        return
    if idle is not None:
        raise InputError("--idle is only for live input: add --live, or leave it out")
    if scheduler:
        refuse_beside_scheduler({"--plot": plot, "a .geojson output": as_map})
    else:
        given = read_targets(loaded, given, reading.options)
        if plot and given.symbolic:
            raise InputError("--plot needs positions to draw, but the input holds symbols")
        if as_map and (given.symbolic or any(own[0].lonlat is None for own in given.tracks)):
            raise InputError("GeoJSON needs latitude and longitude: write .csv, .jsonl or .parquet")
    how |= {"jobs": jobs, "scheduler": scheduler, "progress": progress}
    finds = scfgc.spot(loaded, given, reading.options, **how)
    if as_map:
        finds.save_geojson(as_map)
    else:
        give_results((row for find in finds for row in find.records(0)), _describe, as_json, output)
    if not finds:
        note("nothing was found: a lower --min-score lets weaker finds through")
    if plot:
        scfgc.plot_finds(finds, plot)


def _describe(record: dict[str, Any]) -> str:
    if record["parent"]:
        head = "{id}:   {part} {index} from {start} to {stop}"
    else:
        head = "{id}: {model} from {start} to {stop}, score {score:.1f}"
    counts = [counted(record[f"{noun}s"], noun) for noun in ("lap", "leg") if record[f"{noun}s"]]
    return ", ".join([head.format(**record), *counts, *describe_sizes(record)])
