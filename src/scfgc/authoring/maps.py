"""What maps share: equal axes, a scale bar, and words that stay legible over a track."""

import math
from typing import Any

from matplotlib.axes import Axes

INK = "0.15"
_BACKING = {"facecolor": "white", "alpha": 0.6, "linewidth": 0, "pad": 0.5}


def finish_map(axes: Axes, in_metres: bool, on_globe: bool) -> None:
    """Call it once the tracks are drawn."""
    axes.margins(0.12)
    axes.set_aspect("equal", "datalim")
    axes.set_axis_off()
    box = axes.dataLim
    wanted = max(box.width, box.height, 1e-9) / 4
    power = 10 ** math.floor(math.log10(wanted))
    length = max(power * each for each in (1, 2, 5) if power * each <= wanted * (1 + 1e-9))
    metres = f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m"
    x, y = box.x0, box.y0 - wanted / 4
    axes.plot([x, x + length], [y, y], color=INK, linewidth=2, marker="|", markersize=7)
    write(
        axes,
        metres if in_metres else f"{length:g}",
        (x + length / 2, y),
        (0, -13),
        ha="center",
    )
    if on_globe:
        axes.text(0.98, 0.98, "↑\nN", transform=axes.transAxes, ha="center", va="top", fontsize=11)


def write(axes: Axes, text: str, place: Any, offset: tuple[int, int], **style: Any) -> None:
    axes.annotate(text, place, offset, textcoords="offset points", bbox=_BACKING, **style)
