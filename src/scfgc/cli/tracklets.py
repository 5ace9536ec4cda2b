from functools import partial
from typing import Annotated, Any

from typer import Option

import scfgc

from ..formats.files import check_output
from ..formats.results import WRITERS, tabulate
from . import options
from .common import give_results
from .console import progress
from .positions import Tracks, with_option_groups


@with_option_groups
def tracklets(
    sources: options.Tracks,
    *,
    models: Annotated[
        str,
        Option(
            "--models", metavar="MODELS", help="Use the directions and measures of these grammars."
        ),
    ] = "shapes",
    bridge_gaps: Annotated[
        bool,
        Option(
            "--bridge-gaps",
            help="Guess the steps in a gap from where the target came back, as `classify` does.",
        ),
    ] = False,
    positions: Tracks,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Show the steps that each track is cut into.

    A step holds a likelihood for each direction, and this prints the likeliest. --json prints
    them all, in a form that the other commands read.

    Example: scfgc tracklets flights.csv
    """
    from ..tracking.ring import Ring
    from ..workflows.targets import read_positions, read_targets, tracklet_records

    check_output(output, [*sources], WRITERS)
    loaded = scfgc.load_models(models)
    tracks = read_positions(loaded, sources, positions.options)
    targets = read_targets(loaded, tracks, stepping=positions.stepping(bridge_gaps))
    found = progress(targets.tracklets(), len(targets), "targets")
    describe = partial(_describe, Ring.of(loaded.values()).channels)
    give_results(tabulate(found, tracklet_records), describe, as_json, output)


def _describe(channels: list[tuple[str, ...]], record: dict[str, Any]) -> str:
    name = " ".join(filter(None, (record["id"], record.get("sensor"))))
    likeliest = (
        "&".join(max(own, key=step.get) for own in channels) if step else "?"
        for step in record["symbols"]
    )
    return f"{name}: {record.get('reason') or ' '.join(likeliest)}"
