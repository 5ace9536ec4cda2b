from collections.abc import Iterator
from typing import Annotated, Any, Literal

from typer import Option

import scfgc

from ..formats.files import PLOT_SUFFIXES, check_output
from ..formats.results import WRITERS
from ..runtime.errors import InputError
from . import options
from .common import (
    give_results,
    given_input,
    live_input,
    refuse_beside_live,
    refuse_beside_scheduler,
)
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
        Option(
            metavar="METHOD",
            help="Combine a target's sensors step by step, with `joint` if their errors may be "
            "shared or `exact` if they are not. Or combine their answers, with `log` or `linear`.",
        ),
    ] = "joint",
    weights: Annotated[
        str | None,
        Option(metavar="SENSOR=N,...", help="Trust some sensors more, as in cam1=2,cam2=1."),
    ] = None,
    unfinished: Annotated[
        bool, Option("--unfinished", help="Take each track to be the start of a longer one.")
    ] = False,
    per_sensor: Annotated[
        bool, Option("--per-sensor", help="Also give the answer from each sensor alone.")
    ] = False,
    next_step: options.Next = False,
    fill: options.Fill = False,
    live: options.Live = False,
    idle: options.Idle = None,
    plot: options.Plot = None,
    positions: Positions,
    beam: options.Beam = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Say which of several grammars best explains each track.

    Each grammar is called a model. For each track or sequence, this gives the best model and
    the probability of every model. If the input has labels, it also gives the accuracy.

    Example: scfgc classify shapes flights.csv
    """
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
        others = {"--plot": plot, "--fill": fill, "--next": next_step, "--scheduler": scheduler}
        refuse_beside_live(output, others)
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
    if scheduler:
        refuse_beside_scheduler({"--plot": plot})
    how |= {"unfinished": unfinished, "per_sensor": per_sensor, "next": next_step, "fill": fill}
    classifier = Classifier(models=loaded, jobs=jobs, scheduler=scheduler, **how)
    targets, results = classifier.run(given, positions.options)
    if targets and (unknown := how["weights"].keys() - targets.sensors):
        known = ", ".join(sorted(filter(None, targets.sensors))) or "not named"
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
