from pathlib import Path
from typing import Annotated

from typer import Exit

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
    output: Annotated[Path, options.output_option("Write to this .html file.")],
    seed: options.Seed = 0,
    positions: Positions,
) -> None:
    """Write a web page that shows what grammars mean.

    The page shows their rules, samples and lengths, and how they parse any input that you give.

    Example: scfgc report shapes -o shapes.html
    """
    check_output(output, suffixes=(".html", ".htm"))
    has_input = bool(sources) or text is not None
    if not has_input and positions != Positions():
        raise InputError(
            "the options for reading a file need an input: name one, or leave them out"
        )
    page = scfgc.Report(grammar)
    files = (each.name for _, each in page.sources)
    check_output(output, [grammar, *(sources or ()), positions.cameras, *files])
    for diagnostic in page.diagnostics:
        note(f"{diagnostic}\n")
    given = given_input(sources, text) if has_input else None
    write_text(output, page.html(given, positions.options, seed=seed, **positions.steps))
    raise Exit(0 if page.models else 1)
