from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import scfgc

from ..formats.files import check_output, write_text
from ..runtime.errors import InputError
from . import options
from .common import given_input
from .console import note
from .positions import Positions, with_option_groups


@with_option_groups
def report(
    grammar: options.GrammarOrModels,
    sources: options.Input = None,
    text: options.Text = None,
    *,
    output: Annotated[Path, Option("--output", "-o", help="The .html file to write.")],
    seed: options.Seed = 0,
    positions: Positions,
) -> None:
    """Write one HTML page on a grammar or a set of models, and on how it parses an input."""

    check_output(output, suffixes=(".html", ".htm"))
    has_input = bool(sources) or text is not None
    if not has_input and positions != Positions():
        raise InputError("the options for positions need an input: name a file of tracks")
    page = scfgc.Report(grammar)
    files = (each.name for _, each in page.sources)
    check_output(output, [grammar, *(sources or ()), positions.cameras, *files])
    for diagnostic in page.diagnostics:
        note(f"{diagnostic}\n")
    given = given_input(sources, text) if has_input else None
    write_text(output, page.html(given, positions.options, seed=seed, **positions.steps))
    raise Exit(0 if page.models else 1)
