from collections.abc import Iterator
from typing import Annotated, Any

from typer import Option

import scfgc

from ..formats.files import check_output
from ..formats.results import WRITERS
from ..runtime.errors import InputError, counted
from . import options
from .common import give_results
from .console import note, progress


def sample(
    grammar: options.GrammarOrModels,
    count: options.Count = 10,
    length: options.Length = None,
    max_length: options.MaxLength = None,
    clean: Annotated[
        bool, Option("--clean", help="Give the true steps, with no noise and none missing.")
    ] = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Draw random sequences of symbols from grammars.

    From a folder of grammars, each draw first picks one of them by its `%prior`.

    Example: scfgc sample intent/arc -n 3
    """
    from ..compiler.loading import is_set
    from ..simulation.sampling import draw_samples, sample_records

    check_output(output, [grammar], WRITERS)
    source = scfgc.load_models(grammar) if is_set(grammar) else scfgc.load(grammar)
    plain = not (as_json or output)
    for symbol in source.symbols if plain else ():
        if symbol.split() != [symbol]:
            raise InputError(
                f"the symbol {symbol!r} has a space, so it would be read back as two: give --json"
            )
    drawn = draw_samples(source, count, length=length, max_length=max_length, seed=seed)
    empty = 0

    def records() -> Iterator[dict[str, Any]]:
        nonlocal empty
        for number, each in enumerate(progress(drawn, count, "sequences"), 1):
            empty += not each.symbols
            yield from sample_records(
                each._replace(symbols=each.terminals) if clean else each, number
            )

    give_results(records(), lambda record: " ".join(record["symbols"]), as_json, output)
    if empty and plain:
        blank = counted(empty, "blank line")
        note(f"warning: empty sequences left {blank}, which `parse` skips: --json keeps them")
