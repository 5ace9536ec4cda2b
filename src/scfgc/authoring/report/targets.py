"""An input's targets, each with its path, its posterior and its best tree."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...runtime.alphabet import brief
from ...runtime.errors import LimitError
from ...runtime.models import ModelSet
from ..traces import Subject, Trace, contenders, trace
from .capped import Capped
from .paths import SIDE, Sketch, fitted, polyline, sketch

MAX_TARGETS = 30
MAX_TARGET_STEPS = 5_000
MAX_TARGET_SYMBOLS = 200

_MOST_CURVE_POINTS = 250


@dataclass
class Card:
    subject: Subject
    length: int
    # Each sensor's steps as words, if they were given as symbols.
    words: dict[Any, Capped[str]]
    # Why something is not shown.
    reason: str | None = None
    log_prob: float | None = None
    traced: Trace | None = None
    # A stroke's kind is its part, and whether it is unseen.
    path: Sketch[tuple[str, bool]] | None = None
    # Path data for the posterior over time, by each model's place in the set.
    curves: dict[int, str] = field(default_factory=dict)


def target_card(models: ModelSet, subject: Subject) -> Card:
    words = {
        sensor: Capped([brief(step) for step in steps[:MAX_TARGET_SYMBOLS]], len(steps))
        for sensor, steps in subject.target.sensors.items()
        if isinstance(steps, list)
    }
    card = Card(subject, subject.target.length, words, subject.result.reason)
    if card.length > MAX_TARGET_STEPS:
        card.reason = card.reason or f"past {MAX_TARGET_STEPS:,} steps, a target is not drawn"
    elif subject.result.best:
        try:
            _draw(card, models, subject.result.best)
        except LimitError as error:
            card.reason = str(error)
    elif len(models) == 1 and words:
        [parser] = models.values()
        card.reason = parser.verdict(parser.fuse(subject.target.sensors)).reason
    return card


def _draw(card: Card, models: ModelSet, best: str) -> None:
    sensors = card.subject.target.sensors
    card.log_prob = models[best].log_prob(models.steps_for(best, sensors))
    card.traced = traced = trace(models, card.subject)
    if traced.corners is not None:
        kinds = list(zip(traced.parts, traced.unseen.tolist(), strict=True))
        card.path = sketch(fitted(traced.corners)[0], kinds)
    if len(models) > 1 and card.length > 1:
        curves = models.posteriors_over_time(sensors)
        steps = np.unique(np.linspace(0, card.length - 1, _MOST_CURVE_POINTS).round().astype(int))
        across = steps / (card.length - 1) * SIDE
        card.curves = {
            at: polyline(across + 1j * SIDE * (1 - curves[steps, at])) for at in contenders(curves)
        }
