from typing import Annotated, Any

from typer import Option

import scfgc

from ..formats.files import check_output
from ..formats.results import WRITERS, tabulate
from . import options
from .common import give_results
from .console import progress
from .positions import Positions, with_option_groups


@with_option_groups
def tracklets(
    source: options.Tracks,
    *,
    models: Annotated[
        str, Option("--models", metavar="MODELS", help="Whose ring of directions to use.")
    ] = "shapes",
    bridge_gaps: Annotated[
        bool,
        Option("--bridge-gaps", help="Tilt a gap's steps toward its far side, as classify does."),
    ] = False,
    positions: Positions,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Turn positions into soft direction symbols. --json gives input for parse and classify."""
    from ..workflows.targets import read_targets, tracklet_records

    check_output(output, [source], WRITERS)
    loaded, tracks = scfgc.load_models(models), scfgc.read_tracks(source, positions.options)
    targets = read_targets(loaded, tracks, stepping=positions.stepping(bridge_gaps))
    found = progress(targets.tracklets(), len(targets), "targets")
    give_results(tabulate(found, tracklet_records), _describe, as_json, output)


def _describe(record: dict[str, Any]) -> str:
    name = " ".join(filter(None, (record["id"], record.get("sensor"))))
    likeliest = (max(step, key=step.get) if step else "?" for step in record["symbols"])
    return f"{name}: {record.get('reason') or ' '.join(likeliest)}"
