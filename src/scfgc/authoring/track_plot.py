"""A track coloured by its parse, beside the posterior over time."""

import warnings
from itertools import compress, islice
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from ..compiler.loading import Location
from ..runtime.errors import InputError, InputWarning
from ..runtime.stream import Next
from ..runtime.tables import Floats, Points
from ..tracking.ring import Ring
from ..workflows.classifying import Classifications, Classifier
from .figures import colour, drawing
from .traces import WORTH_SHOWING, Subject, Trace, contenders, trace

MOST_TARGETS = 6
_MOST_IN_LEGEND = 12
_MOST_LABELLED = 24
_LONGEST_LABEL = 24
_MOST_PREDICTED = 3
# Unseen steps are dotted, as closely as if the whole path had this many dots.
_FEWEST_DOTS = 48
_BESIDE: Any = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}


def plot_classified(results: Classifications, path: Location) -> None:
    """Draw the first six targets that have a best model."""
    chosen = [id for id, result in results.items() if result.best][:MOST_TARGETS]
    if not (chosen and results.targets):
        raise InputError(
            "there is nothing to plot, as no target has a best model, or a cluster has them"
        )
    # The steps are found again, and their warnings have been given.
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        targets = list(islice((each for each in results.targets if each.id in chosen), len(chosen)))
    with drawing(path, 10, 3.6 * len(targets)) as figure:
        rows = figure.subplots(len(targets), 2, squeeze=False)
        for target, (left, right) in zip(targets, rows, strict=True):
            _draw_subject(left, right, results.classifier, Subject(target, results[target.id]))


def _draw_subject(left: Axes, right: Axes, how: Classifier, subject: Subject) -> None:
    models, unfinished, method = how.models, how.unfinished, how.method
    best = subject.result.best or ""
    title = (
        f"{_short(str(subject.target.id))}: {_short(best)} ({subject.result.posterior[best]:.2f})"
    )
    left.set_title(title, loc="left")
    curves = models.posteriors_over_time(subject.target.sensors, unfinished=unfinished, **method)
    _draw_posterior(right, list(models), best, curves, unfinished)
    traced = trace(models, subject, unfinished, **method)
    if traced.corners is None:
        _draw_steps(left, traced)
    else:
        _draw_path(left, traced, traced.corners)
    if (unfinished or how.next) and (ahead := models.next(subject.target.sensors, **method)):
        _draw_next(left, ahead, Ring(models[best].tables.directions), traced.corners)


def _draw_path(axes: Axes, traced: Trace, corners: Points) -> None:
    colours = {name: colour(index) for index, name in enumerate(traced.names)}
    inks, unseen = [colours[part] for part in traced.parts], traced.unseen
    points = np.column_stack([corners.real, corners.imag])
    segments = list(np.stack([points[:-1], points[1:]], axis=1))
    widths = np.where(unseen, 0, 2.5)
    axes.add_collection(LineCollection(segments, colors=inks, linewidths=widths, capstyle="round"))
    dots = max(1, _FEWEST_DOTS // max(1, len(inks)))
    for along in (np.arange(dots) + 0.5) / dots:
        places = (corners[:-1] + along * np.diff(corners))[unseen]
        axes.scatter(places.real, places.imag, s=9, c=list(compress(inks, unseen)))
    keys = [(Line2D([], [], color=own, lw=2.5), name) for name, own in colours.items()]
    extras = [(axes.plot(*points[0], "ko", ms=4)[0], "start")]
    if unseen.any():
        extras.append((Line2D([], [], color="grey", ls=":", lw=2.5), "unseen, inferred"))
    _add_legend(axes, keys, extras)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        if np.abs(points).max() >= 1000:
            axis.set_major_formatter(EngFormatter(sep=""))
    axes.set_aspect("equal", "datalim")
    axes.autoscale()


def _draw_steps(axes: Axes, traced: Trace) -> None:
    """With no ring there is no path, so each name has a row, and each step a block in it."""
    names = list(dict.fromkeys(traced.parts))
    steps, rows = np.arange(1, len(traced.parts) + 1), list(map(names.index, traced.parts))
    inks = [
        (colour(row), 0.3 if unseen else 1) for row, unseen in zip(rows, traced.unseen, strict=True)
    ]
    labelled = len(steps) <= _MOST_LABELLED
    axes.barh(rows, 0.9 if labelled else 1, 0.6, steps - 0.5 + 0.05 * labelled, color=inks)
    every = 1 + len(names) // _MOST_LABELLED
    axes.set_yticks(range(0, len(names), every), map(_short, names[::every]))
    axes.set_ylim(max(len(names), 4) - 0.4, -0.6)
    if labelled:
        labels = map(_short, traced.terminals)
        axes.set_xticks(steps, labels, rotation=45, ha="right", rotation_mode="anchor")
    else:
        axes.set_xlabel("step")


def _draw_next(axes: Axes, ahead: Next, ring: Ring, corners: Points | None) -> None:
    """Neighbouring arrows leave no room for labels, so the chances stand under the plot."""
    chances = sorted([*ahead.terminals.items(), ("(end)", ahead.end)], key=lambda pair: -pair[1])
    likely = [pair for pair in chances[:_MOST_PREDICTED] if pair[1] > WORTH_SHOWING] or chances[:1]
    axes.set_xlabel("next: " + ", ".join(f"{_short(name)} {p:.0%}" for name, p in likely))
    if corners is None:
        return
    start, reach = corners[-1], 0.3 * (np.abs(corners - corners.mean()).max() or 1)
    for name, chance in likely:
        if name in ring.directions:
            tip = start + reach * (0.5 + chance) * ring.headings[ring.directions.index(name)]
            style = {"arrowstyle": "->", "color": str(0.7 * (1 - chance)), "lw": 0.8 + chance}
            axes.annotate("", (tip.real, tip.imag), (start.real, start.imag), arrowprops=style)
            axes.update_datalim([(tip.real, tip.imag)])
    axes.autoscale()


def _draw_posterior(
    axes: Axes, names: list[str], best: str, curves: Floats, unfinished: bool
) -> None:
    keys = []
    for at in sorted(contenders(curves), key=lambda at: -curves[-1, at]):
        [line] = axes.plot(
            np.arange(1, len(curves) + 1),
            curves[:, at],
            color=colour(at),
            lw=2.5 if names[at] == best else 1.2,
            marker="." if len(curves) <= _MOST_LABELLED else "",
        )
        keys.append((line, names[at]))
    _add_legend(axes, keys, [])
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axes.set(
        xlabel="step",
        ylabel="posterior" if unfinished else "posterior, if it ended here",
        ylim=(-0.02, 1.02),
    )


def _add_legend(
    axes: Axes, keys: list[tuple[Line2D, str]], extras: list[tuple[Line2D, str]]
) -> None:
    if (rest := len(keys) - _MOST_IN_LEGEND) > 0:
        keys = [*keys[:_MOST_IN_LEGEND], (Line2D([], [], ls=""), f"and {rest} more")]
    keys = keys + extras
    axes.legend([line for line, _ in keys], [_short(name) for _, name in keys], **_BESIDE)


def _short(name: str) -> str:
    """A long name would squeeze the plot away, and an SVG file cannot hold control characters."""
    shown = name if name.isprintable() else repr(name)
    return shown[:_LONGEST_LABEL] + "…" * (len(shown) > _LONGEST_LABEL)
