from typing import Annotated, Literal

from typer import Option

from ..formats.files import check_output
from ..runtime.errors import InputError
from . import options
from .activities import ActivityNames
from .common import files_of, give_text
from .wording import split_names


def compile(
    grammar: options.GrammarOrModels,
    output: options.TextOutput = None,
    standalone: Annotated[
        bool, Option("--standalone", help="Write a module that needs only NumPy, and not scfgc.")
    ] = False,
    emit: Annotated[
        Literal["module", "rules", "closures", "hbn"],
        Option(
            metavar="KIND",
            help="Write a Python `module`, the same grammar as plain `rules`, the left-corner "
            "and unit `closures` of its names, or `hbn`, a hierarchical Bayesian network in XMLBIF.",
        ),
    ] = "module",
    window: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="With --emit hbn, cover sequences of up to this many steps.  [default: 3]",
        ),
    ] = None,
    activities: ActivityNames = None,
) -> None:
    """Write grammars as a Python module, or in another form.

    The module has a `parser`, or `models` for a folder of grammars. The other commands read
    grammar files directly, so you need this only to put a grammar in a program of your own.

    Example: scfgc compile shapes -o shapes_models.py
    """
    from ..compiler.exports.listings import list_closures, list_rules
    from ..compiler.exports.module import write_module
    from ..compiler.loading import is_set, valid_models

    if emit != "hbn" and (window or activities):
        raise InputError(
            "--window and --activities are only for a Bayesian network: add --emit hbn"
        )
    models = valid_models(grammar)
    check_output(output, [grammar, *files_of(models)])
    if emit == "module":
        text = write_module(models, as_set=is_set(grammar), standalone=standalone)
    elif len(models) > 1:
        raise InputError(
            f"--emit {emit} takes one grammar, but {grammar} is a set: name one of its grammars"
        )
    elif emit == "hbn":
        from ..activity.interpolation import DEFAULT_WINDOW
        from ..activity.network import write_network

        [checked] = models.values()
        text = write_network(checked, window or DEFAULT_WINDOW, split_names(activities))
    else:
        [checked] = models.values()
        text = list_rules(checked) if emit == "rules" else list_closures(checked)
    give_text(text, output)
