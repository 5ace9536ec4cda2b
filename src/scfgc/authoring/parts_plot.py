"""Each target's parts: on a map, and on each of its measures against time."""

from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import Any, NamedTuple

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import hsv_to_rgb, to_rgba_array
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ..compiler.loading import Location
from ..language.measures import UNITS
from ..runtime.errors import InputError, counted, warn
from ..runtime.tables import Floats, Measure
from ..segmenting.parts import nearest_places
from ..tracking.arrays import Indices
from ..tracking.tracklets import Tracklets
from ..workflows.segmented import NO_PART, Segmented, Timeline
from ..workflows.segmenting import Parts
from .figures import drawing
from .maps import INK, finish_map, write

MOST_TARGETS = 12

_WIDTH, _MAP_INCHES, _PANEL_INCHES, _BAR_INCHES = 11.5, 4.4, 1.3, 0.3
# Neighbours differ in lightness as well as hue, for readers who see few hues.
_COLOURS = ("#0072b2", "#e66100", "#009e73", "#cc33aa", "#e6b800", "#56b4e9", "#7a3b10", "#222222")
_GREY = "0.75"
_WORD_SHARE = 0.08  # of a panel's height
_DAY = 86_400


class _Series(NamedTuple):
    title: str
    times: Floats
    values: Floats
    # The step that each value belongs to.
    steps: Indices
    edges: Sequence[float] = ()
    bands: Sequence[str] = ()


def plot_parts(parts: Parts, path: Location) -> None:
    """Draw a row for each target that has a parse, up to `MOST_TARGETS`."""
    if not (targets := [each for each in parts.targets if each.division and each.steps]):
        raise InputError("there is nothing to plot, as no target has a parse")
    if len(targets) > MOST_TARGETS:
        warn(f"the plot leaves out the last {counted(len(targets) - MOST_TARGETS, 'target')}")
    targets = targets[:MOST_TARGETS]
    present = {part.part for each in targets for part in each.parts}
    names = [name for name in parts.names if name in present]
    series = [
        [*_series(each.timeline, parts.measures)] if each.timeline else [] for each in targets
    ]
    heights = [
        max(_MAP_INCHES * bool(own), _PANEL_INCHES * len(own) + _BAR_INCHES * len(names) + 1.2)
        for own in series
    ]
    with drawing(path, _WIDTH, sum(heights) + 0.4) as figure:
        rows = figure.subfigures(len(targets), squeeze=False, height_ratios=heights)[:, 0]
        for row, target, own in zip(rows, targets, series, strict=True):
            _draw_target(row, target, names, own)


def _palette(count: int) -> Floats:
    """Return a colour for each name, and last that of no part."""
    if count <= len(_COLOURS):
        return to_rgba_array([*_COLOURS[:count], _GREY])
    hues = [
        (at / count, 0.9 - 0.4 * (at % 3 == 2), 0.95 - 0.4 * (at % 3 == 1)) for at in range(count)
    ]
    return to_rgba_array([*map(tuple, hsv_to_rgb(hues)), _GREY])


def _series(timeline: Timeline, measures: Sequence[Measure]) -> Iterator[_Series]:
    """Beside the measures come the heading, if the grammar reads it, and the altitude or speed."""
    tracklets = timeline.tracklets
    middles, steps = (tracklets.times[1:] + tracklets.times[:-1]) / 2, np.arange(len(tracklets))
    for measure, values in zip(measures, tracklets.values, strict=True):
        size = float(UNITS[measure.source][measure.unit]) if measure.unit else 1.0
        title = (measure.column or measure.source) + f" ({measure.unit})" * bool(measure.unit)
        edges = [edge / size for edge in measure.edges]
        yield _Series(title, middles, values / size, steps, edges, measure.bands)
    track, fixes, at = next(timeline.fixes())
    if tracklets.ring.directions:
        yield _Series("heading (deg)", middles, _headings(tracklets, middles), steps)
    shown = any(measure.source == "altitude" for measure in measures)
    if track.altitude is not None and _varies(track.altitude) and not shown:
        times = middles[at] if track.time is None else track.time[fixes]
        yield _Series(
            "altitude" + " (m)" * bool(track.altitude_scale), times, track.altitude[fixes], at
        )
    elif not measures:
        speeds = tracklets.sizes[0] / np.maximum(np.diff(tracklets.times), 1e-9)
        yield _Series("speed" + " (m/s)" * (track.lonlat is not None), middles, speeds, steps)


def _varies(values: Floats) -> bool:
    return len(np.unique(values[np.isfinite(values)])) > 1


def _headings(tracklets: Tracklets, times: Floats) -> Floats:
    """The line breaks at rest, and where it passes north."""
    velocity = np.interp(times, tracklets.motion.time, tracklets.motion.estimate.velocity)
    degrees = np.degrees(np.arctan2(velocity.real, velocity.imag)) % 360
    wraps = np.abs(np.diff(degrees, prepend=degrees[0])) > 180
    return np.where(wraps | (tracklets.sizes[0] == 0), np.nan, degrees)


def _is_in_metres(timeline: Timeline) -> bool:
    """x and y count as metres once a grammar gives a unit of length or speed."""
    ring = timeline.tracklets.ring
    by_measure = any(m.unit and m.source in ("speed", "distance") for m in ring.measures)
    return (
        timeline.tracks[0].lonlat is not None
        or by_measure
        or bool(ring.step and not ring.step.bare)
    )


def _draw_target(
    row: SubFigure, target: Segmented, names: list[str], series: list[_Series]
) -> None:
    palette, timeline = _palette(len(names)), target.timeline
    codes = [names.index(each.part or "") for each in target.parts]
    colours = palette[np.array([*codes, NO_PART])[target.innermost()]]
    ratios = [_BAR_INCHES * max(len(names), 1), *[_PANEL_INCHES * 1.5] * len(series)]
    grid = row.add_gridspec(len(ratios), 2, height_ratios=ratios, width_ratios=[2, 3])
    panels = [row.add_subplot(grid[0, 1] if timeline else grid[0, :])]
    panels += [row.add_subplot(grid[at, 1], sharex=panels[0]) for at in range(1, len(ratios))]
    scale = _time_axis(panels[-1], timeline)
    bounds = (
        timeline.tracklets.times * scale
        if timeline
        else np.arange(0.5, target.steps + 1, dtype=np.float64)
    )
    panels[0].set_xlim(bounds[0], bounds[-1])
    _draw_bars(panels[0], target, names, palette, bounds)
    for axes, own in zip(panels[1:], series, strict=True):
        _draw_series(axes, own, scale, colours)
    for axes in panels[:-1]:
        axes.tick_params(labelbottom=False)
    row.suptitle(str(target.id)[:80], fontweight="bold", x=0.01, ha="left")
    if timeline:
        axes = row.add_subplot(grid[:, 0])
        _draw_map(axes, timeline, colours)
        _mark_times(axes, timeline, panels[-1], scale)
        handles = [Line2D([], [], color=colour, lw=3) for colour in palette[: len(names)]]
        axes.legend(handles, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=5)


def _time_axis(axes: Axes, timeline: Timeline | None) -> float:
    """Label the axis, and return what a time is multiplied by on it."""
    if not (timeline and timeline.is_timed):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlabel("fix" if timeline else "step")
        return 1.0
    if (clock := timeline.tracks[0].clock).kind == "number":
        axes.set_xlabel("frame" if clock.counts_frames else "time")
        return clock.ticks_per_second
    first, last = timeline.tracklets.times[[0, -1]]
    pattern = "%d %b %H:%M" if last - first > _DAY else "%H:%M" + ":%S" * int(last - first < 300)
    calendar: Any = dates
    axes.xaxis.set_major_locator(calendar.AutoDateLocator(UTC, minticks=4, maxticks=9))
    axes.xaxis.set_major_formatter(calendar.DateFormatter(pattern, UTC))
    day = "" if clock.kind == "day" else f", from {str(clock.spell(first))[:10]}"
    axes.set_xlabel(f"time{' (UTC)' * (clock.kind == 'utc')}{day}")
    return 1 / _DAY


def _draw_bars(
    axes: Axes, target: Segmented, names: list[str], palette: Floats, bounds: Floats
) -> None:
    """Each name has a line, so that nested parts all show."""
    occurrences = target.division.occurrences if target.division else []
    least = (bounds[-1] - bounds[0]) / 600
    for place, name in enumerate(names):
        own = ((bounds[e.start], bounds[e.stop]) for e in occurrences if e.name == name)
        bars = [(start, max(stop - start - least / 2, least)) for start, stop in own]
        axes.broken_barh(bars, (place - 0.4, 0.8), color=palette[place], linewidth=0)
    axes.set_yticks(range(len(names)), [name[:24] for name in names])
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines.left.set_visible(False)


def _coloured_line(axes: Axes, points: Floats, colours: Floats, width: float) -> None:
    """Each point has a colour. A run of one colour is one line, which reaches the next run."""
    starts = np.flatnonzero(np.diff(colours, axis=0, prepend=np.nan).any(axis=1))
    lines = [points[a : b + 1] for a, b in zip(starts, [*starts[1:], len(points)], strict=True)]
    # The smallest are drawn last, or a part that stays in one place is hidden by those that pass it.
    order = np.argsort([-np.ptp(np.nan_to_num(line), axis=0).max() for line in lines])
    shown = LineCollection([lines[at] for at in order], colors=colours[starts[order]])
    shown.set(linewidth=width, capstyle="round")
    axes.add_collection(shown)
    axes.autoscale_view()


def _draw_series(axes: Axes, series: _Series, scale: float, colours: Floats) -> None:
    points = np.column_stack([series.times * scale, series.values])
    _coloured_line(axes, points, colours[series.steps], 0.8 if series.edges else 1.5)
    axes.set_ylabel(series.title)
    if series.bands and not series.edges:
        axes.set_yticks(range(len(series.bands)), series.bands)
    if not series.edges:
        return
    # A few wild values must not flatten the rest.
    known = series.values[np.isfinite(series.values)]
    shown = [*series.edges, *(np.quantile(known, [0.002, 0.998]) if len(known) else ())]
    margin = (max(shown) - min(shown)) * 0.12 or 1.0
    limits = [min(shown) - margin, *series.edges, max(shown) + margin]
    axes.set_ylim(limits[0], limits[-1])
    for edge in series.edges:
        axes.axhline(edge, color=INK, linewidth=0.6, linestyle=":")
    _name_bands(axes, limits, series.bands)


def _name_bands(axes: Axes, limits: Sequence[float], bands: Sequence[str]) -> None:
    """Where names would overlap, the wider band keeps its name."""
    middles, room = np.convolve(limits, [0.5, 0.5], "valid"), (limits[-1] - limits[0]) * _WORD_SHARE
    named: list[int] = []
    for band in np.argsort(-np.diff(limits)):
        if (np.abs(middles[named] - middles[band]) >= room).all():
            named.append(band)
    side = axes.secondary_yaxis("right")
    side.set_yticks(middles[named], [bands[band] for band in named])
    side.tick_params(length=0)
    side.spines.right.set_visible(False)


def _draw_map(axes: Axes, timeline: Timeline, colours: Floats) -> None:
    repairs = timeline.tracklets.target.repairs
    for track, fixes, steps in timeline.fixes():
        kept = ~np.isin(track.rows[fixes], repairs.get("outliers", ()))
        if kept.any():
            _coloured_line(axes, track.xy[fixes[kept]], colours[steps[kept]], 1.4)
    finish_map(axes, _is_in_metres(timeline), on_globe=timeline.tracks[0].lonlat is not None)


def _mark_times(axes: Axes, timeline: Timeline, clock_axes: Axes, scale: float) -> None:
    """Mark the start, the end and the times of the time axis's ticks, where their words have room."""
    track, fixes, _ = next(timeline.fixes())
    places, (first, last) = track.xy[fixes], clock_axes.get_xlim()
    clock = np.arange(len(fixes), dtype=float) if track.time is None else track.time[fixes]
    ticks = [tick for tick in clock_axes.get_xticks() if first < tick < last]
    words = clock_axes.xaxis.get_major_formatter().format_ticks(ticks)
    spots = places[nearest_places(clock, np.array(ticks) / scale)]
    marks = [(places[0], "start", "^"), (places[-1], "end", "s")]
    marks += [(spot, word, "o") for spot, word in zip(spots, words, strict=True)]
    room, taken = np.ptp(places, axis=0).max() * np.array([0.14, 0.05]), list[Floats]()
    for spot, word, marker in marks:
        crowded = any((np.abs(spot - other) < room).all() for other in taken)
        if not crowded or word == "end":
            axes.plot(*spot, marker=marker, color="white", markeredgecolor=INK, markersize=5)
            write(axes, word, tuple(spot), (5, -11 if crowded else 4))
            taken.append(spot)
