"""Activity probabilities over time: a panel for each stream, and a band for each activity."""

import os
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..activity.history import History
from ..formats.intervals import Interval
from ..runtime.errors import InputError, LimitError, option
from .figures import colour, drawing

MAX_BANDS = 400

_WIDTH, _BAND_INCHES, _PANEL_INCHES = 9.0, 0.27, 0.9
# In bands: the height of probability 1, and the places of the two strips under it.
_FULL, _LABEL_AT, _TRUTH_AT, _STRIP = 0.68, -0.11, -0.22, 0.08
# A longer stream is drawn as the means of this many runs of steps.
_MOST_COLUMNS = 1500
_SYMBOLS_ACROSS = 110
_INK, _TRUTH = "0.15", "#d0002c"


def plot_timeline(
    histories: Sequence[History], path: str | os.PathLike[str], labelled: Sequence[Interval] = ()
) -> None:
    if not (histories := [each for each in histories if each.labels]):
        raise InputError("there are no steps to plot")
    if (bands := sum(len(each.names) for each in histories)) > MAX_BANDS:
        raise LimitError(
            f"the plot would have {bands:,} bands, one for each id and activity; "
            f"the limit is {MAX_BANDS}: choose some with {option('ids', flag='--id')} or {option('activities')}"
        )
    height = bands * _BAND_INCHES + len(histories) * _PANEL_INCHES + 0.3
    with drawing(path, _WIDTH, height) as figure:
        panels = figure.subplots(len(histories), squeeze=False)[:, 0]
        anticipates = [
            _draw(axes, history, [each for each in labelled if each.id == history.id])
            for axes, history in zip(panels, histories, strict=True)
        ]
        keys = [
            (Patch(color="0.7", linewidth=0, label="current"), True),
            (Line2D([], [], color=_INK, linewidth=0.8, label="anticipated"), any(anticipates)),
            (Line2D([], [], color=_INK, linewidth=2.5, label="label"), True),
            (Line2D([], [], color=_TRUTH, linewidth=2.5, label="labelled interval"), labelled),
        ]
        figure.legend(
            handles=[key for key, used in keys if used], loc="outside upper right", ncols=4
        )


def _draw(axes: Axes, history: History, labelled: list[Interval]) -> bool:
    """Draw one stream, and tell whether anything in it is anticipated."""
    steps, count = len(history.labels), len(history.names)
    firsts = np.unique(np.linspace(0, steps, _MOST_COLUMNS, endpoint=False).astype(int))
    sizes = np.diff(firsts, append=steps)
    edges = np.append(np.asarray(history.starts)[firsts], history.stops[-1] + 1) - 0.5
    chances = np.asarray(history.chances).reshape(steps, 2, count)
    current, anticipated = (np.add.reduceat(chances, firsts).T / sizes).swapaxes(0, 1) * _FULL
    labels = np.array(history.labels, object)
    # An event of one frame, such as putting a bag down, must still be seen.
    least = (edges[-1] - edges[0]) / max(200, 4 * len(firsts))
    room = least * np.arange(len(edges))
    edges = np.maximum.accumulate(edges - room) + room
    for index, name in enumerate(history.names):
        base = count - 1 - index
        axes.axhspan(base, base + _FULL, color="0.96", linewidth=0, zorder=0)
        axes.stairs(
            base + current[index], edges, baseline=base, fill=True, color=colour(index), alpha=0.8
        )
        if anticipated.any():
            axes.stairs(base + anticipated[index], edges, baseline=None, color=_INK, linewidth=0.6)
        chosen = np.add.reduceat(labels == name, firsts, dtype=int) * 2 > sizes
        runs = edges[np.flatnonzero(np.diff(chosen, prepend=False, append=False))].reshape(-1, 2)
        truths = [(each.start - 0.5, each.stop + 0.5) for each in labelled if each.activity == name]
        for spans, height, ink in ((runs, _LABEL_AT, _INK), (truths, _TRUTH_AT, _TRUTH)):
            bars = [(start, max(stop - start, least)) for start, stop in spans]
            axes.broken_barh(bars, (base + height, _STRIP), color=ink, linewidth=0)
    axes.set(xlim=(edges[0], edges[-1]), ylim=(-0.35, count - 0.2), xlabel=history.unit)
    axes.set_yticks(np.arange(count)[::-1] + _FULL / 2, [name[:30] for name in history.names])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.tick_params(axis="y", length=0)
    axes.spines.left.set_visible(False)
    if history.id is not None:
        axes.set_title(f"id {history.id[:60]}", loc="left", fontweight="bold", fontsize=9)
    if steps < _SYMBOLS_ACROSS:
        _name_steps(axes, history.symbols, edges.tolist())
    return bool(anticipated.any())


def _name_steps(axes: Axes, symbols: list[str], edges: list[float]) -> None:
    """Write each symbol where it starts. Those that would overlap are joined."""
    letter = (edges[-1] - edges[0]) / _SYMBOLS_ACROSS
    places: list[float] = []
    texts: list[str] = []
    for symbol, edge in zip(symbols, edges, strict=False):
        if places and edge < places[-1] + letter * (len(texts[-1]) * 0.7 + 0.3):
            texts[-1] += f" {symbol}"
        else:
            places.append(edge)
            texts.append(symbol)
    if max(map(len, texts)) <= _SYMBOLS_ACROSS / 4:
        top = axes.secondary_xaxis("top")
        top.set_xticks(places, texts, fontsize=7, ha="left")
        top.spines.top.set_visible(False)
