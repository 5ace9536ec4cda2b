from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import scfgc

from ..formats.files import check_output, write_text
from ..formats.results import WRITERS
from ..runtime.errors import counted
from . import options
from .common import give_results, given_input
from .console import note, progress
from .positions import Positions, with_option_groups
from .wording import describe_orientation, describe_predictions

MAX_PICTURED = 50
_REPAIR_WORDINGS = {
    "substituted": "{expected} seen as {seen} at step {position}",
    "dropped": "{expected} dropped before step {position}",
    "spurious": "spurious {seen} at step {position}",
}


@with_option_groups
def parse(
    grammar: options.Grammar,
    sources: options.Input = None,
    text: options.Text = None,
    *,
    prefix: Annotated[
        bool,
        Option(
            "--prefix",
            help="After each step, give the log-probability of the steps so far, and the step's "
            "surprisal, which is how far it lowered that.",
        ),
    ] = False,
    tree: Annotated[
        bool,
        Option(
            "--tree", help="Give the most probable tree, and the steps that it takes for errors."
        ),
    ] = False,
    trees: Annotated[
        int | None, Option(metavar="K", help="Give the K most probable trees.")
    ] = None,
    draw: Annotated[bool, Option("--draw", help="Draw the tree as text.")] = False,
    svg: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the trees in an SVG file.")
    ] = None,
    next_step: options.Next = False,
    fill: options.Fill = False,
    positions: Positions,
    beam: options.Beam = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Give each sequence's probability and tree under one grammar.

    Probabilities are given as natural logs. If the grammar cannot produce a sequence, this says
    at which step it stopped fitting, and what was expected there.

    Example: scfgc parse intent/arc --text "a a b c c" --draw
    """
    from ..workflows.parsing import ParseOptions, parse_each
    from ..workflows.targets import read_targets

    check_output(output, [grammar, *(sources or ())], WRITERS)
    check_output(svg, [grammar, *(sources or ())], [".svg"])
    parser = scfgc.load(grammar).with_beam(beam)
    read = read_targets(parser, given_input(sources, text), positions.options, positions.stepping())
    targets = iter(read)
    if svg:
        pictured = list(islice(targets, MAX_PICTURED + 1))
        _write_picture(parser, pictured, trees, svg)
        targets = chain(pictured, targets)
    how = ParseOptions(
        prefix=prefix, tree=tree, trees=trees, draw=draw, next=next_step, fill=fill, jobs=jobs
    )
    records = progress(parse_each(parser, targets, how), len(read), "sequences")
    give_results(records, _describe, as_json, output)


def _write_picture(
    parser: "scfgc.Parser", targets: Sequence[Any], count: int | None, path: Path
) -> None:
    from ..runtime.drawing import draw_svg

    panels: list[tuple[str, scfgc.Node | None]] = []
    for target in targets[:MAX_PICTURED]:
        steps = parser.fuse(target.sensors)
        if count is None:
            titled = {"best tree": best} if (best := parser.best_tree(steps)) else {}
        else:
            titled = {
                f"tree {at}": each for at, each in enumerate(parser.best_trees(steps, count), 1)
            }
        for title, tree in titled.items():
            turns = len(parser.alphabet.orientations) > 1
            pose = describe_orientation(tree.orientation._asdict() if turns else None)
            caption = f"{title}, log-probability {tree.log_prob:.6g}{pose}"
            panels.append((f"{target.id}: {caption}", tree.root))
        if not titled:
            panels.append((f"{target.id}: {parser.with_beam(None).verdict(steps).reason}", None))
    write_text(path, draw_svg(panels))
    if len(targets) > MAX_PICTURED:
        note(f"warning: {path} shows only the first {MAX_PICTURED} sequences")


def _describe(record: dict[str, Any]) -> str:
    outcome = record.get("reason") or f"complete, log-probability {record['log_prob']:.10f}"
    within = f" (within a beam of {record['beam']:g})" if "beam" in record else ""
    lines = [f"{record['id']}: {counted(record['length'], 'step')}, {outcome}{within}"]
    if "prefix_log_probs" in record:
        lines.append("  prefixes: " + " ".join(f"{log:.6f}" for log in record["prefix_log_probs"]))
        surprisals = (each for each in record["surprisals"] if each is not None)
        lines.append("  surprisals: " + " ".join(f"{each:.6f}" for each in surprisals))
        if record["status"] == "complete" and record["length"]:
            lines.append(f"  log-probability per step: {record['log_prob_per_step']:.6f}")
    if record.get("tree"):
        lines += _describe_tree("best tree", record)
    for rank, tree in enumerate(record.get("trees", ()), 1):
        lines += _describe_tree(f"tree {rank}", tree)
    return "\n".join([*lines, *describe_predictions(record)])


def _describe_tree(title: str, record: dict[str, Any]) -> Iterator[str]:
    pose = describe_orientation(record.get("orientation"))
    yield f"  {title}, log-probability {record['tree_log_prob']:.10f}{pose}:"
    yield from (f"  {line}" for line in record.get("drawing", record["tree"]).split("\n"))
    if record["repairs"]:
        wordings = (
            _REPAIR_WORDINGS[each["kind"]].format_map(each | {"seen": each["seen"] or "?"})
            for each in record["repairs"]
        )
        yield "  repairs: " + "; ".join(wordings)
