from typing import Annotated, Literal

from typer import Option

from ..formats.files import check_output
from ..runtime.errors import InputError
from . import options
from .activities import ActivityNames
from .common import give_text
from .wording import split_names


def compile(
    grammar: options.GrammarOrModels,
    output: options.TextOutput = None,
    standalone: Annotated[
        bool, Option("--standalone", help="Embed the runtime, so that the module needs only NumPy.")
    ] = False,
    emit: Annotated[
        Literal["module", "rules", "closures", "hbn"],
        Option(help="A module, the plain grammar, R_L and R_U, or a Bayesian network in XMLBIF."),
    ] = "module",
    window: Annotated[
        int | None, Option(min=1, metavar="N", help="For hbn: the longest string.  [default: 3]")
    ] = None,
    activities: ActivityNames = None,
) -> None:
    """Write a grammar or a set of models as a Python module, or show the compiler's work."""
    from ..compiler.exports.listings import list_closures, list_rules
    from ..compiler.exports.module import write_module
    from ..compiler.loading import is_set, valid_models

    if emit != "hbn" and (window or activities):
        raise InputError("--window and --activities describe a network: add --emit hbn")
    models = valid_models(grammar)
    files = [
        file.source.name for checked in models.values() for file in checked.unit.files.values()
    ]
    check_output(output, [grammar, *files])
    if emit == "module":
        text = write_module(models, as_set=is_set(grammar), standalone=standalone)
    elif len(models) > 1:
        raise InputError(f"--emit {emit} takes one grammar, and {grammar} is a set")
    elif emit == "hbn":
        from ..activity.interpolation import DEFAULT_WINDOW
        from ..activity.network import write_network

        [checked] = models.values()
        text = write_network(checked, window or DEFAULT_WINDOW, split_names(activities))
    else:
        [checked] = models.values()
        text = list_rules(checked) if emit == "rules" else list_closures(checked)
    give_text(text, output)
