"""Long tracks with their finds picked out, and the small finds enlarged."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..compiler.loading import Location
from ..formats.tracks import Track
from ..runtime.errors import InputError, counted, warn
from ..runtime.tables import Floats
from ..spotting.finds import Find
from ..tracking.following import by_target
from ..workflows.spotting import Finds
from .figures import colour, drawing
from .maps import INK, finish_map, write

MOST_TARGETS, MOST_ENLARGED = 30, 48
# A find is too small to see if it spans less than this many inches of its map.
_SMALL_INCHES = 0.4
_DETAIL_INCHES = 1.9


def plot_finds(finds: Finds, path: Location) -> None:
    """Draw a panel for each target. If there are too many, those with the most kinds of find."""
    if not (targets := by_target(finds.tracks)):
        raise InputError("there are no tracks to plot: the input was symbols, or is on a cluster")
    models, by_id = finds.models, defaultdict[str, list[Find]](list)
    for find in finds:
        by_id[find.fixes[0][0].id].append(find)
    richest = sorted(
        range(len(targets)), key=lambda at: -len({f.model for f in by_id[targets[at][0].id]})
    )
    shown = [targets[at] for at in sorted(richest[:MOST_TARGETS])]
    across = math.ceil(math.sqrt(len(shown)))
    down, size = math.ceil(len(shown) / across), max(3.0, 8 / across)
    small = _too_small([(own, by_id[own[0].id]) for own in shown], size)
    numbers = {id(find): number for number, find in enumerate(small, 1)}
    width = max(size * across, _DETAIL_INCHES * min(len(small), 6))
    columns = int(width / _DETAIL_INCHES + 1e-9)
    rows = math.ceil(len(small) / columns)
    heights = [size * down + 0.4, rows * _DETAIL_INCHES or 1e-3]
    with drawing(path, width, sum(heights)) as figure:
        maps, details = figure.subfigures(2, squeeze=False, height_ratios=heights)[:, 0]
        for place, tracks in enumerate(shown, 1):
            axes = maps.add_subplot(down, across, place, title=tracks[0].id)
            _draw_target(axes, tracks, by_id[tracks[0].id], models, numbers)
        for number, find in enumerate(small, 1):
            axes = details.add_subplot(rows, columns, number)
            axes.set_title(f"{number}. {find.model}\n{find.start}\nto {find.stop}", fontsize=7)
            _draw_find(axes, find, models)
            _finish(axes, find.fixes[0][0], compass=False)
        present = [name for name in models if any(find.model == name for find in finds)]
        handles = [Line2D([], [], color=colour(models.index(name)), lw=2) for name in present]
        maps.legend(handles, present, loc="outside lower center", ncols=8)


def _too_small(shown: list[tuple[list[Track], list[Find]]], inches: float) -> list[Find]:
    """If there are too many, those with the highest scores. Lines and rests come last."""
    small = []
    for tracks, finds in shown:
        least = _span(np.concatenate([each.xy for each in tracks])) * _SMALL_INCHES / inches
        small += [find for find in finds if _span(_places(find)) < least]
    if len(small) > MOST_ENLARGED:
        warn(f"the plot does not enlarge {counted(len(small) - MOST_ENLARGED, 'small find')}")
    ranked = sorted(small, key=lambda find: (not (find.laps or (find.legs or 0) > 1), -find.score))
    kept = set(map(id, ranked[:MOST_ENLARGED]))
    return [find for find in small if id(find) in kept]


def _draw_target(
    axes: Axes,
    tracks: Sequence[Track],
    finds: list[Find],
    models: list[str],
    numbers: dict[int, int],
) -> None:
    for track in tracks:
        axes.plot(*track.xy.T, color="0.75", lw=0.6)
    for find in finds:
        _draw_find(axes, find, models)
        if id(find) in numbers:
            write(axes, str(numbers[id(find)]), tuple(_places(find).mean(axis=0)), (3, 3), size=7)
    track = tracks[0]
    for at, marker, offset in ((0, "^", (5, -11)), (len(track) - 1, "s", (5, 6))):
        axes.plot(*track.xy[at], marker=marker, color="white", markeredgecolor=INK, markersize=5)
        when = f"{'row ' * (track.time is None)}{track.time_at(at)}"
        write(axes, when, tuple(track.xy[at]), offset, size=7)
    _finish(axes, track, compass=True)


def _draw_find(axes: Axes, find: Find, models: list[str]) -> None:
    for track, rows in find.fixes:
        axes.plot(*track.xy[rows].T, color=colour(models.index(find.model)), lw=1.3)


def _finish(axes: Axes, track: Track, compass: bool) -> None:
    on_globe = track.lonlat is not None
    finish_map(axes, in_metres=on_globe, on_globe=on_globe and compass)


def _places(find: Find) -> Floats:
    return np.concatenate([track.xy[rows] for track, rows in find.fixes])


def _span(places: Floats) -> float:
    return float(np.ptp(places, axis=0).max())
