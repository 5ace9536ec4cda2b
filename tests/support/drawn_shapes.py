"""Tracks of each shape, drawn from geometry with seeded proportions, poses, sampling and noise."""

import numpy as np
import polars as pl

SHAPES = ("line", "u_turn", "rectangle", "circle", "racetrack", "lawnmower", "zigzag")
LAPS = ("rectangle", "circle", "racetrack")


def drive(*pieces):
    """Each piece is a length and the angle turned along it. Returns points as complex numbers."""
    moves, heading = [], 0.0
    total = sum(length for length, _ in pieces)
    for length, turn in pieces:
        count = max(1, round(4000 * length / total))
        moves.append(
            length / count * np.exp(1j * (heading + turn * (np.arange(count) + 0.5) / count))
        )
        heading += turn
    return np.concatenate([[0], np.cumsum(np.concatenate(moves))])


def reversal(width, side, style):
    """A half turn between legs `width` apart: round, square, or a bulb that first swings out."""
    if style == "round":
        return [(np.pi * width / 2, side * np.pi)]
    if style == "square":
        return [(0, side * np.pi / 2), (width, 0), (0, side * np.pi / 2)]
    swing = np.arccos(0.5)
    return [(width * swing, -side * swing), (width * (np.pi + swing), side * (np.pi + swing))]


def outline(shape, random, laps=1):
    style = random.choice(["round", "square", "bulb"])
    match shape:
        case "line":
            return drive((1, random.uniform(-0.1, 0.1)))
        case "u_turn":
            width = random.uniform(0.02, 0.15 if style == "bulb" else 0.8)
            return drive((1, 0), *reversal(width, 1, style), (random.uniform(0.7, 1.3), 0))
        case "lawnmower":
            width, legs = (
                random.uniform(0.04, 0.12 if style == "bulb" else 0.3),
                random.integers(4, 10),
            )
            rows = [[(1, 0), *reversal(width, (-1) ** leg, style)] for leg in range(legs - 1)]
            return drive(*(piece for row in rows for piece in row), (1, 0))
        case "zigzag":
            turn, corner = np.radians(random.uniform(45, 135)), random.choice([0, 0.15])
            legs = range(random.integers(5, 12))
            pieces = [
                p
                for k in legs
                for p in ((random.uniform(0.85, 1.15), 0), (corner, (-1) ** k * turn))
            ]
            return drive(*pieces[:-1])
        case "circle":
            lap = drive((1, 2 * np.pi))
            lap = lap.real + 1j * lap.imag * random.uniform(0.85, 1)
        case "figure_eight":
            # Two circles, and the tangents that cross between them at this angle to their axis.
            slant = random.uniform(0.35, np.pi / 2)
            cross, arc = (2 / np.tan(slant), 0), np.pi + 2 * slant
            lap = drive(cross, (arc, arc), cross, (arc, -arc))
            lap = lap.real + 1j * lap.imag * random.uniform(0.85, 1)
        case "racetrack":
            lap = drive(*[(random.uniform(0.8, 4), 0), (np.pi / 2, np.pi)] * 2)
        case "rectangle":
            corner = (random.choice([0, 0.1, 0.25]), np.pi / 2)
            lap = drive(*[(random.uniform(1, 3), 0), corner, (1, 0), corner] * 2)
    lap = np.roll(lap[:-1], random.choice([0, random.integers(len(lap))]))
    return np.append(np.tile(lap, laps), lap[0])


def nameless(random):
    """A deliberate path that is none of the shapes."""
    side = random.uniform(0.6, 1.6, 3)
    return [
        drive((1, 0), (0.1, np.pi / 2), (side[0], 0)),
        drive((1, np.pi), (side[0], -np.pi)),
        drive(*[(1, 0), (0, 2 * np.pi / 3)] * 3),
        drive((1, random.uniform(1.5, 2.5))),
    ][random.integers(4)]


def errand(random):
    """Straight legs of any length, with turns of any angle between them."""
    turns = random.uniform(0.4, 2.4, random.integers(3, 7))
    turns *= random.choice([-1, 1], len(turns))
    return drive(
        *(p for turn in turns for p in ((random.exponential() + 0.1, 0), (abs(turn) * 0.1, turn))),
        (1, 0),
    )


def wobbly(path, random, radians):
    """Let the heading stray slowly, as wind or a pilot would."""
    moves = np.diff(path)
    knots = random.normal(0, radians, 30)
    stray = np.interp(np.linspace(0, len(knots) - 1, len(moves)), np.arange(len(knots)), knots)
    return np.concatenate([[0], np.cumsum(moves * np.exp(1j * stray))])


def with_legs(path, random, length):
    """Add a straight way in and a way out, each tangent to the path or from anywhere."""
    size = length * np.abs(np.diff(path)).sum()
    along = np.linspace(0, 1, 200)[1:] * size

    def heading(move):
        return np.exp(1j * (np.angle(move) + random.choice([0, random.uniform(-2, 2)])))

    before = path[0] - along[::-1] * heading(path[2] - path[0])
    return np.concatenate([before, path, path[-1] + along * heading(path[-1] - path[-3])])


def observe(path, random, points=100, noise=0.0):
    """Return x, y and time at an even pace, posed at random. Noise is a share of the path's size."""
    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(path)))])
    place = np.interp(np.linspace(0, along[-1], points), along, path)
    place += (
        noise * np.abs(place - place.mean()).max() * (random.normal(size=(points, 2)) @ [1, 1j])
    )
    place = place.conj() if random.random() < 0.5 else place
    place *= 10 ** random.uniform(-1, 4) * np.exp(2j * np.pi * random.random())
    return as_array(place)


def as_array(place):
    return np.column_stack([place.real, place.imag, np.arange(len(place))])


def brownian_walk(random, points=100):
    return as_array(np.cumsum(random.normal(size=(points, 2)) @ [1, 1j]))


def drifting_walk(random, points=100):
    headings = random.uniform(0, 2 * np.pi) + np.cumsum(random.normal(0, 0.3, points))
    return as_array(np.cumsum(np.exp(1j * headings)))


def as_frame(tracks):
    """Return arrays of x, y and time as one table, numbered from 0."""
    frame = pl.DataFrame(np.concatenate(tracks), schema=["x", "y", "time"], orient="row")
    return frame.with_columns(id=np.repeat(np.arange(len(tracks)), list(map(len, tracks))))
