"""The exact distribution of a sequence's length, as the bars of a chart."""

import math
from typing import NamedTuple

import numpy as np

from ...compiler.lengths import Lengths
from ...runtime.errors import LimitError
from ...runtime.parser import Parser
from ...runtime.tables import Floats
from ...simulation.step_grammar import StepGrammar

MAX_HORIZON = 2_048

_MOST_BARS = 50
_MOST_PRODUCTS = 100_000_000


class Chart(NamedTuple):
    """Bar k is the chance of `width` lengths from `k * width`. `longer` is the chance of the rest."""

    bars: list[float]
    width: int
    ticks: range
    median: int | None
    longer: float


def length_chart(parser: Parser) -> Chart | None:
    """Return None if the grammar is too large for even the first lengths."""
    try:
        chances = _chances(StepGrammar(parser.tables))
    except LimitError:
        return None
    sums = np.cumsum(chances)
    median = int(np.searchsorted(sums, 0.5 - 1e-12))
    count = min(max(_last_shown(chances) + 1, 8), len(chances))
    width = _round_up(count / _MOST_BARS)
    bars = min(math.ceil(count / width), len(chances) // width)
    return Chart(
        chances[: bars * width].reshape(bars, width).sum(axis=1).tolist(),
        width,
        range(0, bars * width, max(width, _round_up(bars * width / 7))),
        median if median < len(chances) else None,
        max(0.0, 1 - sums[bars * width - 1]),
    )


def _chances(grammar: StepGrammar) -> Floats:
    """Look twice as far until the chart is covered, or that would cost too much."""
    # A pair with a side of one step can be split in only one way.
    horizon, wide = 16, sum(min(pair) > grammar.last_scan for pair in grammar.pairs.values())
    while True:
        chances = np.exp(Lengths(grammar, horizon).logs[grammar.start])
        horizon *= 2
        products = horizon * (len(grammar.rules) + wide * horizon // 2)
        if (
            _last_shown(chances) < len(chances)
            or horizon > MAX_HORIZON
            or products > _MOST_PRODUCTS
        ):
            return chances


def _last_shown(chances: Floats) -> int:
    """Cover 99% of the sequences, unless a heavy tail would squeeze the rest into one bar."""
    most, nearly_all = np.searchsorted(np.cumsum(chances), [0.9, 0.99]).tolist()
    return min(nearly_all, 3 * most)


def _round_up(size: float) -> int:
    """Return the first of 1, 2, 5, 10, 20 and so on that is at least `size`."""
    return next(n for power in range(9) for d in (1, 2, 5) if (n := d * 10**power) >= size)
