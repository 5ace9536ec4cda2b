import warnings
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from typer import Option

import scfgc

from ..formats.files import PLOT_SUFFIXES, check_output
from ..formats.results import WRITERS
from ..runtime.errors import InputError
from . import options
from .common import give_results, given_input, live_input
from .console import flushing, note, progress, table
from .positions import Positions, read_pairs, with_option_groups
from .wording import describe_classification


@with_option_groups
def classify(
    models: options.Models,
    sources: options.Input = None,
    text: options.Text = None,
    *,
    fusion: Annotated[
        Literal["joint", "exact", "log", "linear"],
        Option(help="How to combine a target's sensors."),
    ] = "joint",
    weights: Annotated[
        str | None, Option(metavar="SENSOR=N,...", help="Sensors' weights, such as cam1=2,cam2=1.")
    ] = None,
    unfinished: Annotated[
        bool, Option("--unfinished", help="The targets are still under way.")
    ] = False,
    per_sensor: Annotated[
        bool, Option("--per-sensor", help="Give each sensor's posterior too.")
    ] = False,
    next_step: options.Next = False,
    fill: options.Fill = False,
    live: options.Live = False,
    idle: Annotated[
        float | None,
        Option(
            min=0, metavar="PERIOD", help="Under --live, finish a track that is silent this long."
        ),
    ] = None,
    plot: options.Plot = None,
    positions: Positions,
    beam: options.Beam = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Give the posterior over a set of models for each track or sequence."""
    from ..workflows.accuracy import Accuracy
    from ..workflows.classifying import Classifications, Classifier

    check_output(output, [models, *(sources or ())], WRITERS)
    check_output(plot, [*(sources or ())], PLOT_SUFFIXES)
    loaded, given = scfgc.load_models(models).with_beam(beam), given_input(sources, text)
    how: Any = positions.steps | {"fusion": fusion}
    how["weights"] = read_pairs(
        weights or "", "--weights", "SENSOR=N, as in cam1=2,cam2=1", float, str
    )
    if live:
        if plot or fill or next_step or output or scheduler:
            raise InputError(
                "--live takes no --plot, --fill, --next, --scheduler or -o: redirect --json to keep it"
            )
        # Or Python would remember every warning, to show each once.
        warnings.simplefilter("always", scfgc.InputWarning)
        follower = scfgc.LiveClassifier(loaded, idle=idle, per_sensor=per_sensor, **how)
        updates = (
            follower.follow(live_input(sources), positions.options)
            if sources
            else follower.add_steps(1, text or "")
        )
        give_results(
            flushing(each.record for each in updates), describe_classification, as_json, None
        )
        return
    if scheduler and plot:
        raise InputError("--scheduler takes no --plot")
    how |= {"unfinished": unfinished, "per_sensor": per_sensor, "next": next_step, "fill": fill}
    classifier = Classifier(models=loaded, jobs=jobs, scheduler=scheduler, **how)
    targets, results = classifier.run(given, positions.options)
    if targets and (unknown := how["weights"].keys() - targets.sensors):
        known = ", ".join(sorted(filter(None, targets.sensors))) or "none"
        raise InputError(f"--weights names {min(unknown)!r}, but the input's sensors are {known}")
    accuracy, plotted = Accuracy(), Classifications(classifier, targets, ())

    def records() -> Iterator[dict[str, Any]]:
        for result in progress(results, (targets and len(targets)) or None, "targets"):
            accuracy.add(result.label, result.best)
            if plot:
                plotted[result.id] = result
            yield result.record

    give_results(records(), describe_classification, as_json, output)
    if confusion := accuracy.confusion():
        note(f"accuracy: {accuracy.right} of {accuracy.total()} ({accuracy.share:.1%})")
        rows = ([label, *(n or "." for n in own.values())] for label, own in confusion.items())
        note(table([["label \\ best", *next(iter(confusion.values()))], *rows]))
    if plot:
        scfgc.plot_classified(plotted, plot)
