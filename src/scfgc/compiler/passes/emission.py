"""Noise, `%still` and the missing symbol, as the chance of seeing each terminal as each symbol."""

from collections import defaultdict
from collections.abc import Collection
from fractions import Fraction

from ..checks.settings import Settings

Emission = dict[str, dict[str, float]]


def build_emission(symbols: Collection[str], settings: Settings) -> Emission:
    """`symbols` are the true symbols of every channel."""
    measured = {
        band: _divert({band: 1.0}, [b for b in each.measure.bands if b != band], each.rate)
        for each in settings.measures
        for band in each.measure.bands
    }
    rows = measured | _main_channel([each for each in symbols if each not in measured], settings)
    return {true: {seen: p for seen, p in rows[true].items() if p} for true in symbols}


def _main_channel(terminals: Collection[str], settings: Settings) -> Emission:
    confused = {each.terminal: each.seen_as for each in settings.confuse}
    still = settings.still
    emission: Emission = {}
    for terminal in terminals:
        if terminal in confused:
            row: dict[str, float] = defaultdict(float)
            row[terminal] = float(1 - sum(rate for _, rate in confused[terminal]))
            for symbol, rate in confused[terminal]:
                row[symbol] += float(rate)
        else:
            row = _noise(terminal, terminals, settings)
        if still and terminal == still.symbol:
            row = _divert(row, settings.directions, still.rate)
        elif still and terminal in settings.directions:
            row = _divert(row, (still.symbol,), still.rate)
        if settings.missing:
            row = _divert(row, (settings.missing.symbol,), settings.missing.rate)
        emission[terminal] = row
    return emission


def _noise(terminal: str, terminals: Collection[str], settings: Settings) -> dict[str, float]:
    noise, ring = settings.noise, settings.directions
    still = settings.still.symbol if settings.still else None
    if noise and noise.kind == "uniform" and terminal != still:
        others = tuple(each for each in terminals if each not in (terminal, still))
        return _divert({terminal: 1.0}, others, noise.rate)
    if noise and terminal in ring:
        distances = (abs(place - ring.index(terminal)) for place in range(len(ring)))
        weights = [float(noise.rate) ** min(steps, len(ring) - steps) for steps in distances]
        total = sum(weights)
        return {symbol: weight / total for symbol, weight in zip(ring, weights, strict=True)}
    return {terminal: 1.0}


def _divert(row: dict[str, float], symbols: Collection[str], rate: Fraction) -> dict[str, float]:
    """Share `rate` equally among `symbols`, and leave the rest in the row's proportions."""
    kept, each = float(1 - rate), float(rate / len(symbols))
    diverted = {symbol: chance * kept for symbol, chance in row.items()}
    for symbol in symbols:
        diverted[symbol] = diverted.get(symbol, 0.0) + each
    return diverted
