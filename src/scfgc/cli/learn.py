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
        Argument(metavar="INPUT", help="Labelled tracks or JSON Lines, or - for standard input."),
    ],
    *,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FOLDER", help="A new folder for the grammars.")
    ] = Path("learnt"),
    replace: Annotated[
        bool, Option("--replace", help="Replace a folder that was learnt before, edits and all.")
    ] = False,
    invariant: Annotated[
        list[str] | None,
        Option(
            metavar="rotation mirror",
            help="Either word or both: shapes may face any way, or turn either way.",
        ),
    ] = None,
    directions: Annotated[
        str | None,
        Option(
            metavar="N|NAMES",
            help='The ring: a size, or names clockwise from north, such as "n e s w".  [default: 24 for tracks]',
        ),
    ] = None,
    missing: Annotated[
        str | None, Option(metavar="SYMBOL", help="The symbol for a step that was not seen.")
    ] = None,
    positions: Positions,
) -> None:
    """Write a grammar for each label of some examples, ready for classify."""
    from ..learning.folder import check_folder

    # An option takes one word, so the second of `--invariant rotation mirror` arrives as an input.
    words = [each for each in sources if invariant and each in ("rotation", "mirror")]
    if len(sources) - len(words) != 1:
        raise InputError("give one input file, with all the labels in it")
    [source] = set(sources).difference(words)
    check_folder(output, replace)
    learnt = scfgc.learn(
        source,
        positions.options,
        **positions.steps,
        directions=directions,
        missing=missing,
        invariant=[*(invariant or ()), *words],
        progress=progress,
    )
    stems = learnt.save(output, replace)
    rows = (
        [stems[label], sum(own), len(own) - 1, own[-1]] for label, own in learnt.supports.items()
    )
    note(table([["model", "examples", "forms", "unexplained"], *rows]))
    note(f"wrote {counted(len(stems), 'grammar')} to {output}")
