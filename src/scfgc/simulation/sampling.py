"""Draws sequences from a grammar or a set of models."""

import math
import random
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from ..compiler.grammar import TooLarge
from ..compiler.lengths import NOTHING, Lengths
from ..compiler.loading import ModelsLike, is_set, load_models
from ..formats.results import Record, Results
from ..runtime.alphabet import CHANNEL_JOINT
from ..runtime.errors import InputError, LimitError, option, warn
from ..runtime.kernels.arithmetic import quiet_log
from ..runtime.parser import Parser
from ..runtime.tables import Floats, Integers
from .step_grammar import StepGrammar

DEFAULT_MAX_LENGTH = 10_000
# The cap may refuse this many draws for each that it accepts.
MAX_REFUSALS = 1_000

Item = TypeVar("Item")
Uniform = Callable[[], float]


class Sample(NamedTuple):
    """What was seen, and each step's true terminal. `label` is the model's name in a set.

    With several channels, each step is their symbols joined by `&`.
    """

    symbols: list[str]
    terminals: list[str]
    label: str | None


def sample(
    source: ModelsLike,
    count: int = 1,
    *,
    length: int | None = None,
    max_length: int | None = None,
    seed: int = 0,
) -> Results[Sample]:
    """Draw sequences of exactly `length` steps, or else of at most `max_length` (10,000).

    A set's models are drawn by their priors. A warning counts the draws that the cap refused.
    """
    drawn = draw_samples(source, count, length=length, max_length=max_length, seed=seed)
    return Results(drawn, sample_records)


def sample_records(drawn: Sample, number: int) -> list[Record]:
    return [
        {"id": number, "symbols": drawn.symbols} | ({"label": drawn.label} if drawn.label else {})
    ]


def draw_samples(
    source: ModelsLike, count: int, *, length: int | None, max_length: int | None, seed: int
) -> Iterator[Sample]:
    numbers = {"count": count, "length": length, "max_length": max_length, "seed": seed}
    for name, number in numbers.items():
        if number is not None and not (isinstance(number, int | np.integer) and number >= 0):
            raise InputError(f"{name} is {number!r}; it must be a whole number from 0 up")
    if length is not None and max_length is not None and length > max_length:
        raise InputError(
            f"{option('length', length)} is above {option('max_length', max_length)}: give only one"
        )
    cap = DEFAULT_MAX_LENGTH if max_length is None else max_length
    named, parsers = is_set(source), load_models(source)
    models = [_Model(name if named else None, parsers[name], length, cap) for name in parsers]
    if length is not None:
        models = _able(models, length)
    by_prior = _Lottery((model, math.log(model.prior)) for model in models)
    uniform = random.Random(int(seed)).random
    for _ in range(count):
        yield by_prior.draw(uniform).draw(uniform)
    if refused := sum(m.deriver.refused for m in models if isinstance(m.deriver, _Capped)):
        message = f"the cap of {cap:,} steps refused {refused:,} of {count + refused:,} draws"
        warn(f"{message}; {option('max_length')} changes it")


class _Lottery(Generic[Item]):
    """Items with the logs of their weights."""

    def __init__(self, options: Iterable[tuple[Item, float]]) -> None:
        possible = [option for option in options if option[1] > -math.inf]
        peak = max((log for _, log in possible), default=0.0)
        sums = list(accumulate(math.exp(log - peak) for _, log in possible))
        self.items = [item for item, _ in possible]
        self.bounds = [each / sums[-1] for each in sums[:-1]]

    def draw(self, uniform: Uniform) -> Item:
        return self.items[bisect(self.bounds, uniform()) if self.bounds else 0]


class _Capped:
    """Derives scans top down, and starts again whenever they are sure to pass the cap."""

    def __init__(self, grammar: StepGrammar, cap: int, name: str) -> None:
        self.grammar, self.cap, self.name = grammar, cap, name
        self.accepted = self.refused = 0
        try:
            totals = grammar.log_totals()
        except TooLarge as error:
            raise LimitError(
                f"cannot draw from {name}: {error}. Give {option('length')}"
            ) from error

        def pushed(symbol: int) -> tuple[int, ...]:
            return () if symbol == NOTHING else grammar.pairs.get(symbol, (symbol,))[::-1]

        self.bodies = {
            head: _Lottery((pushed(symbol), log + totals[symbol]) for symbol, log in options)
            for head, options in grammar.choices.items()
        }

    def derive(self, uniform: Uniform) -> list[int]:
        while (scans := self._attempt(uniform)) is None:
            self.refused += 1
            if self.refused >= MAX_REFUSALS * (self.accepted + 1):
                raise LimitError(
                    f"the cap of {self.cap:,} steps refused {self.refused:,} of "
                    f"{self.refused + self.accepted:,} draws from {self.name}: "
                    f"raise {option('max_length')}, or give {option('length')}"
                )
        self.accepted += 1
        return scans

    def _attempt(self, uniform: Uniform) -> list[int] | None:
        bodies, last_scan, room = self.bodies, self.grammar.last_scan, self.cap
        scans, stack = [], [self.grammar.start]
        # Each symbol on the stack, except the one at the bottom, is at least one more step.
        while 0 < len(stack) <= room + 1:
            if (symbol := stack.pop()) <= last_scan:
                scans.append(symbol - 1)
                room -= 1
            else:
                stack += bodies[symbol].draw(uniform)
        return None if stack or room < 0 else scans


class _Exact:
    """Derives exactly `length` scans, weighing each choice by its chance of that many."""

    def __init__(self, grammar: StepGrammar, length: int) -> None:
        self.grammar, self.length, self.lengths = grammar, length, Lengths(grammar, length)
        self._log = self.lengths.logs.item
        self._options = lru_cache(1 << 16)(self._weigh)

    @property
    def possible_lengths(self) -> list[int]:
        return np.flatnonzero(self.lengths.logs[self.grammar.start] > -np.inf).tolist()

    def derive(self, uniform: Uniform) -> list[int]:
        grammar = self.grammar
        scans, stack = [], [(grammar.start, self.length)]
        while stack:
            symbol, length = stack.pop()
            while length and symbol in grammar.choices:
                symbol = self._options(symbol, length).draw(uniform)
            if length and symbol in grammar.pairs:
                left, right = grammar.pairs[symbol]
                split = self._split(symbol, left, right, length, uniform())
                stack += (right, length - split), (left, split)
            elif length:
                scans.append(symbol - 1)
        return scans

    def _weigh(self, head: int, length: int) -> _Lottery[int]:
        options = self.grammar.choices[head]
        return _Lottery((symbol, log + self._log(symbol, length)) for symbol, log in options)

    def _split(self, pair: int, left: int, right: int, length: int, rest: float) -> int:
        log, chosen = self._log, 0
        total = log(pair, length)
        for split in self.lengths.splits(left, right, length):
            if share := math.exp(log(left, split) + log(right, length - split) - total):
                chosen, rest = split, rest - share
                if rest < 0:
                    break
        return chosen


class _Model:
    def __init__(self, label: str | None, parser: Parser, length: int | None, cap: int) -> None:
        tables, grammar = parser.tables, StepGrammar(parser.tables)
        self.label, self.prior, self.symbols = label, tables.prior, parser.symbols
        self.deriver = (
            _Capped(grammar, cap, label or "the grammar")
            if length is None
            else _Exact(grammar, length)
        )
        self.poses = _Lottery((pose, 0.0) for pose in parser.alphabet.turned.tolist())
        self.terminals = _lotteries(tables.choices, tables.choice_weights)
        self.emissions = _lotteries(tables.emissions, tables.emission_weights)
        # With several channels: for each terminal, a lottery over each channel's true symbols.
        self.factors: list[list[_Lottery[int]]] = []
        if joint := parser.alphabet.conjunctions:
            self.factors = [
                [_Lottery(enumerate(logs[span], span.start)) for span in joint.spans]
                for logs in quiet_log(joint.chances).tolist()
            ]

    def draw(self, uniform: Uniform) -> Sample:
        turned, names = self.poses.draw(uniform), self.symbols
        true = [turned[self.terminals[scan].draw(uniform)] for scan in self.deriver.derive(uniform)]
        if not self.factors:
            seen = [names[self.emissions[terminal].draw(uniform)] for terminal in true]
            return Sample(seen, [names[terminal] for terminal in true], self.label)
        steps = [[each.draw(uniform) for each in self.factors[terminal]] for terminal in true]
        sightings = [[self.emissions[each].draw(uniform) for each in step] for step in steps]
        return Sample(self._joined(sightings), self._joined(steps), self.label)

    def _joined(self, steps: list[list[int]]) -> list[str]:
        return [CHANNEL_JOINT.join(self.symbols[each] for each in step) for step in steps]


def _lotteries(rows: Integers, weights: Floats) -> dict[int, _Lottery[int]]:
    """For each value of the first column, a lottery over the second."""
    options: dict[int, list[tuple[int, float]]] = {}
    for (key, item, *_), log in zip(rows.tolist(), quiet_log(weights).tolist(), strict=True):
        options.setdefault(key, []).append((item, log))
    return {key: _Lottery(own) for key, own in options.items()}


def _able(models: list[_Model], length: int) -> list[_Model]:
    """Return the models that can produce this length."""
    lengths = {m: m.deriver.possible_lengths for m in models if isinstance(m.deriver, _Exact)}
    unable = [model for model in models if length not in lengths[model][-1:]]
    if len(unable) == len(models):
        shorter = [own[-1] for own in lengths.values() if own]
        help = f"the nearest shorter length is {max(shorter):,}" if shorter else "all are longer"
        whose = "the grammar has no" if len(models) == 1 else "no model has a"
        raise InputError(f"{whose} sequence of length {length:,}: {help}")
    if unable:
        names = ", ".join(str(model.label) for model in unable)
        warn(f"left out, having no sequence of length {length:,}: {names}")
    return [model for model in models if model not in unable]
