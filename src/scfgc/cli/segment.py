from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import scfgc

from ..formats.files import PLOT_SUFFIXES, check_output
from ..formats.results import Record
from ..runtime.errors import InputError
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
from .help import LIVE
from .positions import Positions, with_option_groups
from .wording import describe_part, describe_scores, split_names


@with_option_groups
def segment(
    grammar: options.Grammar,
    sources: options.Input = None,
    text: options.Text = None,
    *,
    parts: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="List only the parts with these names.  [default: every name but the start symbol, "
            "names that start with _ and names of a single step]",
        ),
    ] = None,
    per_fix: Annotated[
        bool, Option("--per-fix", help="Give a row for each position or symbol, with its part.")
    ] = False,
    unfinished: Annotated[
        bool, Option("--unfinished", help="Let the recording end in the middle of a part.")
    ] = False,
    labels: Annotated[
        Path | None,
        Option(metavar="FILE", help="Score against a CSV of true parts: id, part, start, stop."),
    ] = None,
    live: Annotated[
        bool, options.live_option("Follow a pipe, and print each part once it cannot change.")
    ] = False,
    lag: Annotated[
        int | None,
        Option(
            metavar="STEPS",
            help="Settle a step's part after this many more steps, even if it is in doubt.  "
            "[default: 1000]",
            rich_help_panel=LIVE,
        ),
    ] = None,
    idle: options.Idle = None,
    plot: options.Plot = None,
    positions: Positions,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    output: options.MapOutput = None,
) -> None:
    """Divide each track into the parts that a grammar names.

    A part is a stretch that one of the grammar's names covers in the most probable parse, such
    as a thermal in a flight. Each is listed with its times, its size and its probability.

    Example: scfgc segment soaring flight.igc --parts Thermal
    """
    from ..segmenting.segmenter import Segmenter
    from ..workflows.part_scores import has_true_parts
    from ..workflows.segmenting import on_cluster

    as_map = check_map_output(output, grammar, [*(sources or ()), labels])
    check_output(plot, [*(sources or ())], PLOT_SUFFIXES)
    given, reading, names = given_input(sources, text), positions.options, split_names(parts)
    scoring = {"--labels": labels, "--columns part": reading.columns.get("part", "none") != "none"}
    describe = _describe_fix if per_fix else describe_part
    if live:
        others = {"--per-fix": per_fix, "--plot": plot, "--scheduler": scheduler}
        refuse_beside_live(output, others | scoring)
        how: Any = positions.steps | ({} if lag is None else {"lag": lag})
        follower = scfgc.LiveSegmenter(
            grammar, parts=names, unfinished=unfinished, idle=idle, **how
        )
        settled: Iterable[scfgc.Part] = (
            follower.follow(live_input(sources), reading)
            if sources
            else follower.add_steps(1, text or "") + follower.finish(1)
        )
        give_results(flushing(each.fields for each in settled), describe, as_json, None)
        return
    if lag is not None or idle is not None:
        raise InputError("--lag and --idle are only for live input: add --live, or leave them out")
    if per_fix and as_map:
        raise InputError("--per-fix cannot write GeoJSON: write .csv, .jsonl or .parquet")
    if scheduler:
        refuse_beside_scheduler({"--plot": plot, "a .geojson output": as_map, **scoring})
        segmenter = Segmenter.of(grammar, names, unfinished)
        rows = on_cluster(segmenter, given, reading, positions.stepping(), scheduler, per_fix)
        give_results(rows if per_fix else (row.fields for row in rows), describe, as_json, output)
        return
    how = positions.steps | {"jobs": jobs, "progress": progress}
    found = scfgc.segment(grammar, given, reading, parts=names, unfinished=unfinished, **how)
    scored = scfgc.score_parts(found, labels) if labels or has_true_parts(found) else None
    if as_map:
        found.save_geojson(as_map)
    else:
        records = found.fix_records() if per_fix else (part.fields for part in found)
        give_results(records, describe, as_json, output)
    if not found:
        note("no part was found")
    if scored:
        _show_scores(scored)
    if plot:
        scfgc.plot_parts(found, plot)


def _describe_fix(record: Record) -> str:
    if "reason" in record:
        return describe_part(record)
    name = " ".join(str(record[key]) for key in ("id", "sensor") if key in record)
    part = f"{record['part']} {record['probability']:.3f}" if record["part"] else "no part"
    return f"{name}: {record['time']} {part}"


def _show_scores(scores: "scfgc.PartScores") -> None:
    note(f"accuracy: {scores.right} of {scores.total} ({scores.accuracy:.1%})")
    note(describe_scores(scores.parts, "part", "labelled"))
    note(f"edit score: {scores.edit:.1%}")
    note(f"F1 at an overlap of 0.5: {scores.f1:.1%}")
