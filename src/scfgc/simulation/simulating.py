"""Tracks drawn from grammars, as a scene's cameras measure them."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..compiler.loading import Location, ModelsLike, load_models
from ..formats.tracks import Track, read_tracks
from ..language.diagnostics import listing
from ..runtime.errors import InputError, warn
from ..runtime.parser import Parser
from ..runtime.tables import Floats, Points
from .cameras import bearing, sees
from .motion import LEAST_PERIODS, Ints, Runs, Walk, check_positions, gaussian, walk
from .sampling import Sample, draw_samples
from .scenes import Scene, load_scene

LONE_SENSOR = "sensor"
_STEPS_IN_A_PIECE = 20_000


class Truth(NamedTuple):
    """What one target really did. Its arrays have a row for each period, seen or not."""

    id: str
    label: str | None
    modes: list[str]
    # Each row's place in `modes`.
    steps: Ints
    time: Floats
    xy: Floats
    velocity: Floats


@dataclass(frozen=True, eq=False)
class Simulation:
    scene: Scene
    truths: list[Truth]
    # The tracks file: id, time, x, y, perhaps vx and vy, sensor, label.
    frame: pl.DataFrame

    def tracks(self) -> list[Track]:
        """Return a track for each target and camera that saw it."""
        return read_tracks(self.frame) if len(self.frame) else []


def simulate(
    source: ModelsLike,
    count: int = 1,
    *,
    scene: Scene | Location | None = None,
    velocities: bool = False,
    length: int | None = None,
    max_length: int | None = None,
    seed: int = 0,
) -> Simulation:
    """Draw each target's modes as `sample` draws true terminals, then move it and measure it."""
    pieces, positions = [], 0
    draws = {"length": length, "max_length": max_length, "seed": seed}
    for piece in simulate_in_pieces(source, count, scene, velocities, **draws):
        pieces.append(piece)
        check_positions(positions := positions + sum(len(each.steps) for each in piece.truths))
    truths = [truth for piece in pieces for truth in piece.truths]
    return Simulation(pieces[0].scene, truths, pl.concat(piece.frame for piece in pieces))


def simulate_in_pieces(
    source: ModelsLike, count: int, scene: Scene | Location | None, velocities: bool, **draws: Any
) -> Iterator[Simulation]:
    """Yield a few hundred targets at a time, so that any number of them can be written."""
    if not isinstance(scene, Scene):
        scene = Scene() if scene is None else load_scene(scene)
    if not isinstance(source, Parser):
        source = load_models(source)
    parsers = [(None, source)] if isinstance(source, Parser) else source.items()
    vectors = {label: _unit_vectors(parser, label or "the grammar") for label, parser in parsers}
    samples = draw_samples(source, count, **draws)
    generator, done, blocked, seen = None, 0, 0, 0
    for drawn in _in_pieces(samples):
        generator = generator or np.random.default_rng(draws["seed"])
        headings = [[vectors[each.label][mode] for mode in each.terminals] for each in drawn]
        walks, stuck = walk(scene, headings, generator)
        runs = Runs(np.array([len(each.steps) for each in walks]))
        times = np.round(np.arange(runs.sizes.max()) * scene.motion.period, 9)
        truths = [
            Truth(str(number), label, modes, steps, times[: len(steps)], _xy(at), _xy(moving))
            for number, ((_, modes, label), (at, moving, steps)) in enumerate(
                zip(drawn, walks, strict=True), done + 1
            )
        ]
        states = Walk(*map(np.concatenate, zip(*walks, strict=True)))
        frame = _measure(scene, runs, states, times, generator)
        labels = pl.Series("label", [each.label for each in drawn], pl.String)
        frame = frame.with_columns(labels.gather(frame["id"] - 1), pl.col("id") + done)
        done, blocked, seen = done + len(drawn), blocked + stuck, seen + frame["id"].n_unique()
        yield Simulation(scene, truths, frame if velocities else frame.drop("vx", "vy"))
    if not done:
        raise InputError("count is 0; ask for at least one track")
    if blocked:
        message = f"{blocked:,} of {count:,} targets pass through walls"
        warn(f"{message}: the scene has no room for their shapes")
    if seen < count:
        warn(f"no camera saw {count - seen:,} of {count:,} targets: they have no rows")


def _in_pieces(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    piece, steps = list[Sample](), 0
    for sample in samples:
        piece.append(sample)
        check_positions(LEAST_PERIODS * len(sample.terminals))
        if (steps := steps + 1 + len(sample.terminals)) >= _STEPS_IN_A_PIECE:
            yield piece
            piece, steps = [], 0
    if piece:
        yield piece


def _unit_vectors(parser: Parser, name: str) -> dict[str, complex]:
    ring, still = parser.tables.directions, parser.tables.still
    if parser.tables.measures:
        raise InputError(
            f"{name} has measures, and a simulation moves by headings alone: use `sample` to draw its steps"
        )
    if not ring:
        raise InputError(f"{name} has no headings to move along: add `%directions n e s w`")
    if others := [each for each in parser.terminals if each not in (*ring, still)]:
        help = "every terminal must be in `%directions`, or be the `%still` symbol"
        raise InputError(f"{name} has no heading for {listing(others)}: {help}")
    vectors = {mode: bearing(360 * place / len(ring)) for place, mode in enumerate(ring)}
    return vectors | {still: 0j} if still else vectors


def _measure(
    scene: Scene, runs: Runs, states: Walk, times: Floats, generator: np.random.Generator
) -> pl.DataFrame:
    errors, apparent = scene.errors, states.positions
    if errors.shared:
        # A Gauss-Markov process, already in its steady state.
        decay = (
            math.exp(-scene.motion.period / errors.shared_seconds) if errors.shared_seconds else 0
        )
        fresh = np.where(runs.places > 0, math.sqrt(1 - decay**2), 1.0)
        # From its own stream, so that adding this error changes nothing else.
        pushes = errors.shared * fresh * gaussian(generator.spawn(1)[0], len(fresh))
        apparent = apparent + runs.fading_sums(pushes, decay)
    views = [
        (camera.name, camera.noise, np.flatnonzero(sees(scene, camera, states.positions)))
        for camera in scene.cameras
    ]
    parts = []
    for name, noise, rows in views or [(LONE_SENSOR, None, np.arange(len(apparent)))]:
        spread = errors.position if noise is None else noise
        at = apparent[rows] + spread * gaussian(generator, len(rows))
        moving = states.velocities[rows] + errors.velocity * gaussian(generator, len(rows))
        columns = {"row": rows, "id": runs.owners[rows] + 1, "time": times[runs.places[rows]]}
        columns |= {"x": at.real, "y": at.imag, "vx": moving.real, "vy": moving.imag}
        parts.append(pl.DataFrame(columns).with_columns(sensor=pl.lit(name)))
    return pl.concat(parts).sort("row", maintain_order=True).drop("row")


def _xy(points: Points) -> Floats:
    return points.view(np.float64).reshape(-1, 2)
