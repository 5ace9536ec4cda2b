import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

import scfgc

from ..formats.files import PLOT_SUFFIXES, check_output, replacing
from ..formats.results import as_cell, write_frames
from . import options
from .common import give_text

if TYPE_CHECKING:
    import polars as pl


def _print_scene(name: str | None) -> None:
    if name is not None:
        from ..simulation.scenes import scene_text

        give_text(scene_text(name), None)
        raise Exit


def simulate(
    grammar: options.GrammarOrModels,
    count: options.Count = 10,
    scene: Annotated[
        str | None,
        Option(
            "--scene",
            metavar="SCENE",
            help="Use the walls and cameras of a TOML file, or of building_walls, "
            "building_corners, building_shared or hallway.  "
            "[default: one sensor sees everything]",
        ),
    ] = None,
    length: options.Length = None,
    max_length: options.MaxLength = None,
    steering: Annotated[
        float | None,
        Option(
            metavar="SHARE",
            help="Say how sharply targets turn to a new heading, from 0 (never) to 1 (at once).  "
            "[default: the scene's, or 0.7]",
        ),
    ] = None,
    velocities: Annotated[
        bool, Option("--velocities", help="Also write the measured velocities, vx and vy.")
    ] = False,
    plot: options.Plot = None,
    print_scene: Annotated[
        str | None,
        Option(
            metavar="SCENE",
            callback=_print_scene,
            is_eager=True,
            help="Print a scene's file, for you to copy and change, and exit.",
        ),
    ] = None,
    seed: options.Seed = 0,
    output: Annotated[
        Path | None, options.output_option("Write to a .csv or .parquet file.")
    ] = None,
) -> None:
    """Make up noisy tracks that follow grammars.

    Each target moves along a sequence of the grammar's `%directions`. The output has a row for
    each position that a camera sees.

    Example: scfgc simulate shapes/circle -n 3 -o circles.csv
    """
    from ..simulation.simulating import simulate_in_pieces

    check_output(output, [grammar, scene], (".csv", ".parquet"))
    check_output(plot, [grammar, scene], PLOT_SUFFIXES)
    site = scfgc.Scene() if scene is None else scfgc.load_scene(scene)
    if steering is not None:
        site = replace(site, motion=replace(site.motion, steering=steering))
    draws: Any = {"length": length, "max_length": max_length, "seed": seed}
    pieces = simulate_in_pieces(grammar, count, site, velocities, **draws)
    if plot:
        pieces = iter(
            [whole := scfgc.simulate(grammar, count, scene=site, velocities=velocities, **draws)]
        )
        scfgc.plot_scene(whole, plot)
    frames = (piece.frame for piece in pieces)
    if output is None:
        sys.stdout.buffer.writelines(_as_csv(frames))
        return
    with replacing(output) as draft:
        if output.suffix.lower() == ".parquet":
            write_frames(frames, draft)
        else:
            with draft.open("wb") as file:
                file.writelines(_as_csv(frames))


def _as_csv(frames: Iterable["pl.DataFrame"]) -> Iterator[bytes]:
    """Python writes the text, so that a closed pipe or a full disk raises its usual error."""
    import polars as pl

    for number, frame in enumerate(frames):
        inert = (
            pl.col(column).replace({name: as_cell(name) for name in frame[column].unique()})
            for column in ("sensor", "label")
        )
        rounded = frame.with_columns(*inert, pl.col("^v?[xy]$").round(4))
        yield rounded.write_csv(include_header=not number).encode()
