"""Draws from each model, and the gallery that shows them clean and noisy."""

import random
import warnings
from typing import NamedTuple

import numpy as np

from ...runtime.alphabet import CHANNEL_JOINT
from ...runtime.errors import LimitError
from ...runtime.parser import Parser
from ...simulation.sampling import Sample, sample
from ...tracking.ring import Ring
from .capped import Capped, capped
from .paths import Sketch, fitted, sketch

DRAWS = 200
MAX_SAMPLE_STEPS = 1_000
MAX_SAMPLE_SYMBOLS = 40


class Exhibit(NamedTuple):
    """One draw: its steps as true and seen symbols, and its clean and noisy paths if it has a ring."""

    steps: Capped[tuple[str, str]]
    paths: list[Sketch[str]]


class Gallery(NamedTuple):
    exhibits: list[Exhibit]
    noisy: bool


def draw_from(parser: Parser, seed: str) -> list[Sample]:
    """Return no draws if nearly all would be too long."""
    number = random.Random(seed.encode(errors="backslashreplace")).getrandbits(64)
    try:
        # The page states the cap.
        with warnings.catch_warnings(action="ignore"):
            return sample(parser, DRAWS, max_length=MAX_SAMPLE_STEPS, seed=number)
    except LimitError:
        return []


def has_noise(parser: Parser) -> bool:
    true, seen = parser.tables.emissions.T
    return bool((true != seen).any())


def gallery(parser: Parser, draws: list[Sample], count: int) -> Gallery:
    noisy, directions = has_noise(parser), parser.tables.directions
    headings = dict(zip(directions, Ring(directions).headings, strict=True)) if directions else {}

    def exhibit(drawn: Sample) -> Exhibit:
        steps = capped(list(zip(drawn.terminals, drawn.symbols, strict=True)), MAX_SAMPLE_SYMBOLS)
        if not headings:
            return Exhibit(steps, [])
        views = [drawn.terminals, drawn.symbols][: 1 + noisy]
        if parser.tables.channels:
            # The main channel comes first.
            views = [[step.partition(CHANNEL_JOINT)[0] for step in own] for own in views]
        missing = parser.tables.missing
        # A missing step has no heading of its own, so it is drawn along the true one.
        moves = (
            [headings.get(t if s == missing else s, 0j) for t, s in zip(views[0], own, strict=True)]
            for own in views
        )
        paths = fitted(*(np.cumsum([0j, *own]) for own in moves))
        kinds = (
            ["moving" if s in headings else "unseen" if s == missing else "still" for s in own]
            for own in views
        )
        return Exhibit(steps, list(map(sketch, paths, kinds)))

    shown = sorted(draws[:count], key=lambda each: len(each.symbols))
    return Gallery(list(map(exhibit, shown)), noisy)
