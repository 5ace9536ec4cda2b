"""The parser that users hold."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from .alphabet import Observations, Steps
from .engine import PREFIXES, Engine
from .errors import InputError
from .evidence import Evidence, in_batches, several
from .expectation import InsideOutside
from .fusion import Fusion, Weights, fuse_steps, sensor_weights
from .kernels.arithmetic import WIDE
from .kernels.sweep import PREFIX, SENTENCE
from .parallel import in_order
from .stream import Next, Stream
from .tables import Floats, Tables
from .viterbi import Tree, Viterbi

_MOST_LISTED = 12


@dataclass(frozen=True)
class Verdict:
    """Whether a sequence is `complete`, a `prefix` that ends early, or `impossible`.

    `position` is the first impossible step, from 1. `expected` is the symbols that could have
    stood there, or that can follow a prefix.
    """

    status: str
    position: int | None = None
    expected: tuple[str, ...] = ()
    reason: str = ""


class Parser:
    """A compiled grammar. It can be pickled, and shared between threads.

    A sequence is a list of steps, each a symbol, a map from symbols to likelihoods, or None for
    unknown. It may also be a steps-by-symbols array, or symbol text such as "a a b" or "aab".
    With several channels, a step such as "left&lift" has a symbol in each that is known.
    """

    def __init__(self, tables: Tables, beam: float | None = None) -> None:
        self.tables, self.beam = tables, beam
        self.engine = Engine(tables, beam)
        self.alphabet = self.engine.alphabet

    def with_beam(self, beam: float | None) -> "Parser":
        """Return a parser that drops items whose forward probability is below this share.

        Its probabilities are lower bounds. `best_tree` and `fill` stay exact.
        """
        return self if beam == self.beam else Parser(self.tables, beam)

    @property
    def symbols(self) -> tuple[str, ...]:
        """What a step can be seen as, in the order of an array's columns."""
        return self.alphabet.symbols

    @property
    def terminals(self) -> tuple[str, ...]:
        """What a step can truly be, in every channel: the columns of `fill`."""
        return self.alphabet.true_symbols

    def log_prob(self, sequence: Observations) -> float:
        return float(self.engine.score(self.encode(sequence)).totals[0, -1, SENTENCE])

    def log_probs(self, sequences: Iterable[Observations], jobs: int | None = 1) -> Floats:
        """Score a batch, on `jobs` threads, or on one for each core if that is None."""
        parts = in_order(self.engine.score, self.batches(sequences), jobs)
        return np.concatenate([np.empty(0), *(part.totals[:, -1, SENTENCE] for part in parts)])

    def prefix_log_probs(self, sequence: Observations) -> Floats:
        """Return, for each step, the log-probability that a string starts with those up to it."""
        return self.engine.score(self.encode(sequence), PREFIXES, curves=True).curves[:, PREFIX]

    def prefix_log_probs_of(
        self, sequences: Iterable[Observations], jobs: int | None = 1
    ) -> list[Floats]:
        """The same for a batch."""

        def curves(batch: Evidence) -> list[Floats]:
            logs = self.engine.score(batch, PREFIXES, curves=True).curves[:, PREFIX]
            return [logs[first:end] for first, end in pairwise(batch.bounds.tolist())]

        return [each for part in in_order(curves, self.batches(sequences), jobs) for each in part]

    def best_tree(self, sequence: Observations) -> Tree | None:
        return self.viterbi.best_tree(self.alphabet.steps(sequence))

    def best_trees(self, sequence: Observations, k: int) -> list[Tree]:
        """Return the `k` most probable trees in order, or all of them if there are fewer.

        No two have the same brackets. Each is its brackets' most probable derivation.
        """
        return self.viterbi.best_trees(self.alphabet.steps(sequence), k)

    def next(self, sequence: Observations) -> Next | None:
        """Predict the next step's true terminal. None if no string starts this way."""
        stream = Stream(self.engine, WIDE)
        stream.extend(sequence)
        return stream.next()

    def fill(self, sequence: Observations, unfinished: bool = False) -> Floats | None:
        """Return each step's posterior over `terminals`, or None if the sequence is impossible."""
        steps = self.alphabet.steps(sequence)
        found = self.inside_outside.expect(self.encode(steps), unfinished)
        if found.log_probs[0] == -math.inf:
            return None
        return self.alphabet.fill_channels(found.filled, steps)

    def stream(self) -> Stream:
        return Stream(self.engine)

    def verdict(self, sequence: Observations) -> Verdict:
        steps = self.alphabet.steps(sequence)
        possible = int(np.isfinite(self.prefix_log_probs(steps)).sum())
        stream = Stream(self.engine, WIDE)
        stream.extend(steps[:possible])
        if possible == len(steps) and stream.log_prob > -math.inf:
            return Verdict("complete")
        expected = tuple(stream.expected())
        choices = [*map(repr, expected[:_MOST_LISTED])] + ["..."] * (len(expected) > _MOST_LISTED)
        wanted = " or ".join(choices + ["the end"] * (stream.log_prob > -math.inf))
        if possible == len(steps):
            return Verdict(
                "prefix", None, expected, f"a prefix that ends early: {wanted} must follow"
            )
        cause = f"expected {wanted}"
        if isinstance(steps, list) and isinstance(step := steps[possible], str):
            known = self.alphabet.columns_of(step)
            cause = (
                f"{cause}, not {step!r}" if known else f"{step!r} is not in the alphabet; {cause}"
            )
        return Verdict(
            "impossible", possible + 1, expected, f"impossible at step {possible + 1}: {cause}"
        )

    def fuse(
        self, sensors: Mapping[Any, Observations], fusion: Fusion = "joint", weights: Weights = None
    ) -> Steps:
        """Combine one target's sensors, by "joint" or "exact" fusion, into one sequence."""
        alphabet = self.alphabet
        if fusion not in ("joint", "exact"):
            raise InputError(f'a parser fuses by "joint" or "exact", not {fusion!r}')
        if len(sensors) == 1 and not weights:
            return alphabet.steps(*sensors.values())
        observed = alphabet.observe_together(sensors.values())
        return fuse_steps(alphabet, observed, sensor_weights(sensors, weights), fusion)

    def encode(self, sequence: Observations) -> Evidence:
        return self.engine.encoder.encode([self.alphabet.steps(sequence)])

    def batches(self, sequences: Iterable[Observations]) -> Iterator[Evidence]:
        steps = map(self.alphabet.steps, several(sequences))
        return map(self.engine.encoder.encode, in_batches(steps, len, self.engine.step_cost))

    @cached_property
    def viterbi(self) -> Viterbi:
        return Viterbi(self._exact_engine)

    @cached_property
    def inside_outside(self) -> InsideOutside:
        return InsideOutside(self._exact_engine)

    @property
    def _exact_engine(self) -> Engine:
        return self.engine.with_limits(beam=None) if self.beam else self.engine

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.tables, self.beam)

    def __repr__(self) -> str:
        return f"<Parser over {len(self.symbols)} symbols>"
