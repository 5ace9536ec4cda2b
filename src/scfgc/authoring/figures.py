"""What every plot shares: its look, and how it is saved."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from ..formats.files import PLOT_SUFFIXES, check_output, replacing

_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    # Users' names are text, even with dollar signs in them.
    "text.parse_math": False,
    "svg.hashsalt": "scfgc",
}
_PALETTE = matplotlib.colormaps["tab20"]


def colour(index: int) -> Any:
    """Ten strong colours, then their pale twins."""
    return _PALETTE((2 * index + index // 10) % 20)


@contextmanager
def drawing(path: str | os.PathLike[str], width: float, height: float) -> Iterator[Figure]:
    """Yield a figure of this size in inches, and then write it whole to `path`."""
    check_output(path := Path(path), suffixes=PLOT_SUFFIXES)
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width, height), dpi=110, layout="constrained")
        yield figure
        with replacing(path) as draft:
            figure.savefig(draft, format=path.suffix[1:].lower())
