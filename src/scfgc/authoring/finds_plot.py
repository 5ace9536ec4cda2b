"""Long tracks, with their finds picked out."""

import math
from collections import defaultdict

from matplotlib.lines import Line2D

from ..compiler.loading import Location
from ..runtime.errors import InputError
from ..tracking.following import by_target
from ..tracking.spotting import Find
from ..workflows.spotting import Finds
from .figures import colour, drawing

MOST_TARGETS = 30


def plot_finds(finds: Finds, path: Location) -> None:
    """Draw a panel for each target. If there are too many, those with the most kinds of find."""
    if not (targets := by_target(finds.tracks)):
        raise InputError("there are no tracks to plot, as a cluster has them")
    models, by_id = finds.models, defaultdict[str, list[Find]](list)
    for find in finds:
        by_id[find.id].append(find)
    richest = sorted(
        range(len(targets)), key=lambda at: -len({f.model for f in by_id[targets[at][0].id]})
    )
    shown = [targets[at] for at in sorted(richest[:MOST_TARGETS])]
    across = math.ceil(math.sqrt(len(shown)))
    down, size = math.ceil(len(shown) / across), max(3.0, 8 / across)
    with drawing(path, size * across, size * down + 0.4) as figure:
        for place, tracks in enumerate(shown, 1):
            axes = figure.add_subplot(down, across, place)
            for track in tracks:
                axes.plot(*track.xy.T, color="0.75", lw=0.6)
            for find in by_id[tracks[0].id]:
                for track, rows in find.parts:
                    axes.plot(*track.xy[rows].T, color=colour(models.index(find.model)), lw=1.3)
            axes.set(title=tracks[0].id, xticks=[], yticks=[])
            axes.set_aspect("equal", "datalim")
        present = [name for name in models if any(find.model == name for find in finds)]
        handles = [Line2D([], [], color=colour(models.index(name)), lw=2) for name in present]
        figure.legend(handles, present, loc="outside lower center", ncols=8)
