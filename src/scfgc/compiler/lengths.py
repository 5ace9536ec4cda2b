"""The weight with which each symbol of a binary grammar derives each number of steps."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ..runtime.errors import LimitError
from ..runtime.kernels.jit import Runner
from ..runtime.tables import Floats, Integers

NOTHING = 0
MAX_TABLE_BYTES = 2 << 30
MAX_PRODUCTS = 20_000_000_000

# These first lengths show which pairs can be split in ever more ways.
_TRIAL_LENGTHS = 64
_SECONDS_PER_PRODUCT = 3e-6


@dataclass
class BinaryGrammar:
    """Symbols are numbers: NOTHING, then those up to `last_scan`, which are one step each.

    A rule is a head, a left, a right and the log of a weight. Within one length, it needs only
    the rules before it.
    """

    size: int
    last_scan: int
    rules: list[tuple[int, int, int, float]] = field(default_factory=list)


class Lengths:
    """`logs` has a row for each symbol, and a column for each length up to `length`."""

    def __init__(self, grammar: BinaryGrammar, length: int) -> None:
        too_long = f"a length of {length:,} is too much for this grammar"
        if grammar.size * (length + 1) * 8 > MAX_TABLE_BYTES:
            limit = f"{MAX_TABLE_BYTES >> 30} GiB"
            raise LimitError(f"{too_long}: its table would pass {limit}. Ask for a shorter one")
        self.logs = np.full((grammar.size, length + 1), -np.inf)
        self.logs[NOTHING, 0] = self.logs[1 : grammar.last_scan + 1, 1:2] = 0.0
        shortest, longest = np.full((2, grammar.size), [[length + 1], [-1]])
        shortest[: grammar.last_scan + 1] = longest[: grammar.last_scan + 1] = 1
        shortest[NOTHING] = longest[NOTHING] = 0
        rules = np.array([rule[:3] for rule in grammar.rules], dtype=np.int32).reshape(-1, 3)
        weights = np.array([rule[3] for rule in grammar.rules])
        arrays = rules, weights, self.logs, shortest, longest

        def fill(first: int, end: int, wide: int) -> None:
            products = (end - first) * (len(rules) + wide * end // 2)
            if products > MAX_PRODUCTS:
                work = f"it needs {products:,} products, and the limit is {MAX_PRODUCTS:,}"
                raise LimitError(f"{too_long}: {work}. Ask for a shorter one")
            _FILL(lambda: products * _SECONDS_PER_PRODUCT, (*arrays, first, end))

        fill(0, trial := min(length + 1, _TRIAL_LENGTHS), int((rules[:, 2] != NOTHING).sum()))
        if trial <= length:
            growing = (longest - shortest)[rules[:, 1:]] > trial // 2
            fill(trial, length + 1, int(growing.all(axis=1).sum()))
        self._shortest, self._longest = shortest.tolist(), longest.tolist()

    def splits(self, left: int, right: int, length: int) -> Iterator[int]:
        """Yield the lengths that `left` may take, from both ends inwards.

        A search that stops at its answer then costs only the shorter side.
        """
        low = max(self._shortest[left], length - self._longest[right])
        high = min(self._longest[left], length - self._shortest[right])
        while low < high:
            yield low
            yield high
            low, high = low + 1, high - 1
        if low == high:
            yield low


def fill_lengths(
    rules: Integers,
    weights: Floats,
    logs: Floats,
    shortest: Integers,
    longest: Integers,
    first: int,
    end: int,
) -> None:
    for length in range(first, end):
        for rule in range(len(rules)):
            head, left, right = rules[rule, 0], rules[rule, 1], rules[rule, 2]
            # The sum so far is `total * exp(peak)`.
            peak, total = logs[head, length], 1.0
            low = max(shortest[left], length - longest[right])
            for split in range(low, min(longest[left], length - shortest[right]) + 1):
                log = weights[rule] + logs[left, split] + logs[right, length - split]
                if log > peak:
                    peak, total = log, total * math.exp(peak - log) + 1.0
                elif log > peak - 50.0:
                    total += math.exp(log - peak)
            if peak > -math.inf:
                logs[head, length] = peak + math.log(total)
                shortest[head], longest[head] = min(shortest[head], length), length


_FILL = Runner(fill_lengths, "logs", {})
