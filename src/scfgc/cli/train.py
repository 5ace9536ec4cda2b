from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import scfgc

from ..formats.files import check_output
from ..runtime.errors import counted
from . import options
from .common import give_text
from .console import note, progress
from .positions import Positions, with_option_groups


@with_option_groups
def train(
    grammar: options.Grammar,
    sources: Annotated[
        list[str],
        Argument(
            metavar="INPUT...", help="Files of positions or symbols, or - for standard input."
        ),
    ],
    *,
    output: options.TextOutput = None,
    iterations: Annotated[int, Option(min=0, metavar="N", help="The most rounds to run.")] = 100,
    tolerance: Annotated[
        float,
        Option(
            min=0,
            metavar="SHARE",
            help="Stop when a round improves the fit by less than this share.",
        ),
    ] = 1e-7,
    pseudocount: Annotated[
        float,
        Option(
            min=0,
            metavar="COUNT",
            help="Add this to every alternative's count, so that an unseen one stays possible.",
        ),
    ] = 0.01,
    noise: Annotated[
        bool,
        Option(
            "--fit-noise", help="Also fit the rates of %noise, %missing, %dropped and the like."
        ),
    ] = False,
    positions: Positions,
    jobs: options.Jobs = None,
) -> None:
    """Fit a grammar's probabilities to data, keeping its comments and layout.

    Only the numbers change. With `--columns part=COLUMN`, each position that has a label must lie
    in the rule of that name.
    """
    from ..compiler.loading import load, locate
    from ..learning.saving import save

    parser, original = load(grammar), locate(grammar)
    check_output(
        output, [*sources, original, *(original.parent / name for name in parser.tables.sources)]
    )
    done = scfgc.train(
        parser,
        [*map(Path, sources)] if sources[1:] else sources[0],
        positions.options,
        **positions.steps,
        iterations=iterations,
        tolerance=tolerance,
        pseudocount=pseudocount,
        noise=noise,
        jobs=jobs,
        progress=progress,
    )
    if output:
        save(done, original, output)
    else:
        give_text(done.text, None)
    rounds = counted(len(done.objectives) - 1, "round")
    note(
        f"converged after {rounds}"
        if done.converged
        else f"warning: not converged after {rounds}: raise --iterations"
    )
    note(f"objective: {done.objectives[0]:.6f} to {done.objectives[-1]:.6f}")
    note(f"log-likelihood: {done.log_likelihood:.6f} on {counted(done.sequences, 'sequence')}")
