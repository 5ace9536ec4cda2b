"""What every plot shares: its look, and how it is saved."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from ..formats.files import replacing
from ..runtime.errors import InputError

PLOT_SUFFIXES = (".png", ".svg", ".pdf")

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


def check_plot_path(path: Path | None) -> None:
    if path and path.suffix.lower() not in PLOT_SUFFIXES:
        raise InputError(f"cannot tell the format of {path}: end it in {', '.join(PLOT_SUFFIXES)}")


@contextmanager
def drawing(path: str | os.PathLike[str], width: float, height: float) -> Iterator[Figure]:
    """Yield a figure of this size in inches, and then write it whole to `path`."""
    check_plot_path(path := Path(path))
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width, height), dpi=110, layout="constrained")
        yield figure
        with replacing(path) as draft:
            figure.savefig(draft, format=path.suffix[1:].lower())
