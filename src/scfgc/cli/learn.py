from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import scfgc

from ..runtime.errors import InputError, counted
from .console import note, progress, table
from .positions import Positions, with_option_groups


@with_option_groups
def learn(
    sources: Annotated[
        list[str],
        Argument(metavar="INPUT", help="Tracks or sequences, or - for standard input."),
    ],
    *,
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            metavar="FOLDER|FILE",
            help="A new folder to write in, or a .scfg file if there is one grammar.",
        ),
    ] = Path("learnt"),
    replace: Annotated[
        bool,
        Option("--replace", help="Replace what was learnt there before, and lose any edits to it."),
    ] = False,
    invariant: Annotated[
        list[str] | None,
        Option(
            metavar="rotation mirror",
            help="Let shapes face any way (rotation), turn either way (mirror), or both.",
        ),
    ] = None,
    directions: Annotated[
        str | None,
        Option(
            metavar="N|NAMES",
            help='How many headings to tell apart, or their names clockwise from north, such as "n e s w".  [default: 24 for tracks]',
        ),
    ] = None,
    missing: Annotated[
        str | None, Option(metavar="SYMBOL", help="The symbol for a step that was not seen.")
    ] = None,
    measures: Annotated[
        Path | None,
        Option(metavar="FILE", help="A file of %measure lines for the grammars to use."),
    ] = None,
    positions: Positions,
) -> None:
    """Write grammars from examples: one for each label, or one for the parts of tracks.

    A column named `label` gives a grammar for each label, for `classify`. With `--columns
    part=COLUMN`, which labels each position, it gives one grammar for `segment`. Examples with no
    labels give one grammar of them all.
    """
    from ..learning.folder import check_file, check_folder
    from ..learning.learnt import is_one_file

    # An option takes one word, so the second of `--invariant rotation mirror` arrives as an input.
    words = [each for each in sources if invariant and each in ("rotation", "mirror")]
    if not (files := [each for each in sources if each not in words]):
        raise InputError("give an input file")
    (check_file if is_one_file(output) else check_folder)(output, replace)
    learnt = scfgc.learn(
        [*map(Path, files)] if files[1:] else files[0],
        positions.options,
        **positions.steps,
        directions=directions,
        missing=missing,
        invariant=[*(invariant or ()), *words],
        measures=measures,
        progress=progress,
    )
    stems = learnt.save(output, replace)
    rows: list[list[object]] = [
        ["model", "examples", "forms", "unexplained"],
        *(
            [stems[label], sum(own), len(own) - 1, own[-1]]
            for label, own in learnt.supports.items()
        ),
    ]
    note(table(rows if learnt.kind == "legs" else [row[:2] for row in rows]))
    for kind, figure in learnt.held_out.items():
        note(f"{'chose' if kind == learnt.kind else 'tried'} {kind}: {figure}")
    if not learnt.held_out:
        note(f"chose {learnt.kind}, with too few examples to hold any out")
    note(f"wrote {counted(len(stems), 'grammar')} to {output}")
