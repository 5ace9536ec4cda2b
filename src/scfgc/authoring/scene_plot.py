"""A simulation from above: the walls, what each camera can see, and some tracks."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..compiler.loading import Location
from ..runtime.tables import Floats
from ..simulation.cameras import sees
from ..simulation.scenes import Scene
from ..simulation.simulating import Simulation, Truth
from .figures import colour, drawing

_MOST_TRACKS = 8
_GRID = 400
_NAME_STYLE: Any = {
    "textcoords": "offset points",
    "fontsize": 8,
    "bbox": {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1},
}


def plot_scene(simulation: Simulation, path: Location) -> None:
    scene, truths = simulation.scene, _varied(simulation.truths)
    fixed = [point for line in (*scene.walls, *scene.placement.routes) for point in line]
    fixed += (camera.position for camera in scene.cameras)
    # Routes say where the interest is. A long last leg may leave the picture.
    paths = [] if scene.placement.routes else [truth.xy for truth in truths]
    points = np.vstack([*fixed, *paths])
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    reach = 0.6 * np.ptp(points, axis=0).max() + 2 * scene.placement.spread + 1
    (left, bottom), (right, top) = middle - reach, middle + reach
    with drawing(path, 6.2, 4.8) as figure:
        figure.set_layout_engine("compressed")
        axes = figure.subplots()
        axes.set(aspect=1, xlim=(left, right), ylim=(bottom, top))
        axes.set(xlabel="east (m)", ylabel="north (m)")
        _draw_site(axes, scene, np.linspace(left, right, _GRID), np.linspace(bottom, top, _GRID))
        keys = []
        for index, truth in enumerate(truths):
            seen = simulation.frame.filter(pl.col("id") == int(truth.id))
            name = f"{truth.id} {truth.label or ''}"
            keys += axes.plot(*truth.xy.T, color=colour(index), linewidth=0.7, label=name)
            axes.plot(*truth.xy[0], "o", color=colour(index), fillstyle="none")
            axes.plot(seen["x"], seen["y"], ".", color=colour(index), markersize=2.5)
        keys.append(Line2D([], [], color="0.3", ls="", marker="o", fillstyle="none", label="start"))
        keys.append(Line2D([], [], color="0.3", ls="", marker=".", label="measured"))
        figure.legend(handles=keys, loc="outside right upper")


def _varied(truths: list[Truth]) -> list[Truth]:
    """Take the first track of each label, then the second, and so on."""
    counts: Counter[str | None] = Counter()

    def rank(truth: Truth) -> int:
        counts[truth.label] += 1
        return counts[truth.label]

    return sorted(truths, key=rank)[:_MOST_TRACKS]


def _draw_site(axes: Axes, scene: Scene, east: Floats, north: Floats) -> None:
    grid = (east + 1j * north[:, None]).ravel()
    for camera in scene.cameras:
        view = sees(scene, camera, grid).reshape(len(north), len(east))
        axes.contourf(east, north, view, [0.5, 1.5], colors=["steelblue"], alpha=0.15)
        axes.plot(*camera.position, "ks", markersize=4, zorder=4)
        axes.annotate(camera.name, camera.position, (5, 5), **_NAME_STYLE)
    for wall in scene.walls:
        axes.plot(*np.transpose(wall), color="0.25", linewidth=1.5)
