import sys
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

import scfgc

from ..formats.files import PLOT_SUFFIXES, check_output, replacing
from ..formats.results import as_cell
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
            help="A TOML file, building_walls, building_corners, building_shared or hallway.  "
            "[default: one sensor sees everything]",
        ),
    ] = None,
    length: options.Length = None,
    max_length: options.MaxLength = None,
    steering: Annotated[
        float | None,
        Option(
            metavar="SHARE",
            help="Replace the scene's: 0 is the paper's literal model, 1 turns at once.",
        ),
    ] = None,
    velocities: Annotated[bool, Option("--velocities", help="Measure vx and vy too.")] = False,
    plot: options.Plot = None,
    print_scene: Annotated[
        str | None,
        Option(
            metavar="SCENE",
            callback=_print_scene,
            is_eager=True,
            help="Print a scene's TOML, to copy and change, and exit.",
        ),
    ] = None,
    seed: options.Seed = 0,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write to a .csv or .parquet file.")
    ] = None,
) -> None:
    """Move targets by a grammar, and write the tracks that a scene's cameras see."""

    check_output(output, [grammar, scene], (".csv", ".parquet"))
    check_output(plot, [grammar, scene], PLOT_SUFFIXES)
    site = scfgc.Scene() if scene is None else scfgc.load_scene(scene)
    if steering is not None:
        site = replace(site, motion=replace(site.motion, steering=steering))
    result = scfgc.simulate(
        grammar,
        count,
        scene=site,
        velocities=velocities,
        length=length,
        max_length=max_length,
        seed=seed,
    )
    if plot:
        scfgc.plot_scene(result, plot)
    _write(result.frame, output)


def _write(frame: "pl.DataFrame", output: Path | None) -> None:
    import polars as pl

    if output and output.suffix.lower() == ".parquet":
        with replacing(output) as draft, draft.open("wb") as file:
            frame.write_parquet(file)
        return
    inert = (
        pl.col(column).replace({name: as_cell(name) for name in frame[column].unique()})
        for column in ("sensor", "label")
    )
    frame = frame.with_columns(*inert, pl.col("^v?[xy]$").round(4))
    # Python writes the text, so that a closed pipe or a full disk raises its usual error.
    header = frame.clear().write_csv()
    parts = (part.write_csv(include_header=False) for part in frame.iter_slices(100_000))
    pieces = map(str.encode, chain([header], parts))
    if output:
        with replacing(output) as draft, draft.open("wb") as file:
            file.writelines(pieces)
    else:
        sys.stdout.buffer.writelines(pieces)
