"""The steps and measures that tracks could be read by, and edges that tell their labels apart."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..compiler import loading
from ..compiler.geometries import read_geometries
from ..language.codes import Code
from ..language.measures import geometry_file
from ..language.syntax import Directive, quote
from ..runtime.errors import InputError
from ..runtime.parser import Parser
from ..runtime.tables import Floats
from ..tracking.cutting import Stepping
from ..tracking.following import Followed
from ..tracking.measuring import OwnUnits
from ..tracking.ring import Ring
from ..tracking.tracklets import Tracklets, cut_into_steps
from .spelling import Names, again

MOST_EDGES = 7
_TRIED_EDGES = 48


class Gauges:
    """Some directives that say how to read tracks."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines

    @cached_property
    def parser(self) -> Parser:
        return loading.compile("\n".join([*self.lines, "_Steps -> .*"]))

    @cached_property
    def ring(self) -> Ring:
        return Ring.of([self.parser])

    def cutter(self, targets: Sequence[Followed]) -> Callable[[Followed], Tracklets]:
        """Return what cuts any of these targets into steps."""
        tracks = [track for each in targets for track in each.tracks]
        stepping = Stepping().for_input(tracks, self.ring)
        return lambda target: cut_into_steps(target, self.ring, stepping)

    def mean(self, more: float) -> str:
        """Spell what follows `+@`, for so many steps after the first. A time is easiest to read."""
        if not (every := self.ring.every) or every.bare:
            return again(more)
        seconds = (more + 1) * every.value
        return f"{_number(seconds)}s" if seconds < 120 else f"{_number(seconds / 60)}min"

    def channels(self, steps: Tracklets) -> Mapping[tuple[str, ...], Floats]:
        """Return each channel's likelihoods, fused and noisy as a grammar will have them."""
        alphabet = self.parser.alphabet
        table = alphabet.true_likelihoods(alphabet.weigh(self.parser.fuse(steps.tables(alphabet))))
        return {key: table[:, [alphabet.index[each] for each in key]] for key in self.ring.channels}


def read_measures(file: loading.Location) -> list[str]:
    """Return a grammar's `%measure`, `%every` and `%step` lines, with any geometry written in."""
    import shapely

    checked = loading.check(file)
    if any(each.severity == "error" and each.kind != Code.NO_RULES for each in checked.findings):
        checked.require_valid()
    unit, lines = checked.unit, []
    for each in unit.statements:
        if isinstance(each, Directive) and each.name in ("measure", "every", "step"):
            text = each.span.text
            if word := geometry_file(each):
                shapes = read_geometries(unit.texts[unit.geometry_of[each]])
                whole = shapes[0] if len(shapes) == 1 else shapely.GeometryCollection(shapes)
                text = text.replace(word.span.text, quote(whole.wkt), 1)
            lines.append(text)
    if not any(line.startswith("%measure") for line in lines):
        raise InputError(
            f"{file} has no `%measure` line: write one, as in `%measure speed: slow < 2 < fast`"
        )
    return lines


class Quantity(NamedTuple):
    """What a `%measure` could cut into bands. Those of a turn are alike to left and right."""

    source: str
    stem: str

    @property
    def is_turn(self) -> bool:
        return self.source.startswith("turn")

    def line(self, edges: Sequence[float], names: Names) -> str:
        bands = [f"{self.stem}{number}" for number in range(1, len(edges) + 2)]
        if self.is_turn:
            numbers, stem = range(1, len(edges) + 1), self.stem
            lefts, rights = ([f"{stem}_{side}{n}" for n in numbers] for side in ("left", "right"))
            bands = [*reversed(lefts), f"no_{stem}", *rights]
            edges = [*(-edge for edge in reversed(edges)), *edges]
        first, *others = map(names.new, bands)
        rest = (f" < {_number(edge)} < {band}" for edge, band in zip(edges, others, strict=True))
        return f"%measure {self.source}: {first}{''.join(rest)}"


class Scales:
    """The sizes that are usual in some tracks, and how a grammar spells them."""

    def __init__(self, targets: Sequence[Followed]) -> None:
        tracks = [track for each in targets for track in each.tracks]
        self._first, self._motions = tracks[0], [each.motion for each in targets]
        self.is_timed = all(each.time is not None for each in tracks)
        self._has_heights = all(each.altitude is not None for each in tracks)
        self.interval = _usual(np.concatenate([each.durations for each in self._motions]))
        self.stride = _usual(np.concatenate([np.abs(each.shared) for each in self._motions]))
        self.duration = _usual(np.array([each.durations.sum() for each in self._motions]))
        self.length = _usual(np.array([np.abs(each.shared).sum() for each in self._motions]))

    def every(self, period: float, digits: int = 3) -> str:
        return f"%every {self._period(period, digits)}"

    def step(self, length: float, digits: int = 3) -> str:
        return f"%step {_number(length, digits)}{'m' * (self._first.lonlat is not None)}"

    def _period(self, period: float, digits: int = 3) -> str:
        if self._first.clock.has_seconds:
            return f"{_number(period, digits)}s"
        return _number(period / OwnUnits.of(self._first).time, digits)

    def quantities(self, ring: Ring) -> Iterator[Quantity]:
        """Yield what the tracks can give, in each step and across several."""
        turn = "turn in deg"
        yield Quantity(turn, "turn")
        if self._has_heights:
            yield Quantity("altitude", "altitude")
        if not self.is_timed:
            return
        steps = self.length / ring.step.value if ring.step else 48
        period = self.duration / steps
        if ring.every:
            period = ring.every.value * (OwnUnits.of(self._first).time if ring.every.bare else 1)
        speed = "speed" + " in m/s" * (
            self._first.lonlat is not None and self._first.clock.has_seconds
        )
        yield Quantity(speed, "speed")
        for stem, width in (("pace", 3), ("progress", 9), ("headway", 27)):
            yield Quantity(f"{speed} over {self._period(width * period)}", stem)
        for stem, width in (("bend", 3), ("curve", 9)):
            yield Quantity(f"{turn} over {self._period(width * period)}", stem)
        if self._has_heights:
            yield Quantity(f"climb over {self._period(3 * period)}", "climb")


def best_edges(values: Floats, truth: Floats, most: int) -> tuple[list[float], float]:
    """Add the edge that says most about the label, as a decision tree would. Return what all say."""
    known = np.isfinite(values) & truth.any(axis=1)
    if not known.any():
        return [], 0.0
    order = values[known].argsort()
    values, totals = values[known][order], np.cumsum(truth[known][order], axis=0)
    totals = np.vstack([np.zeros(truth.shape[1]), totals])
    # Each lies midway to the next larger value, as values often repeat.
    lows = values[np.linspace(0, len(values) - 1, _TRIED_EDGES + 2).astype(int)[1:-1]]
    highs = values[np.minimum(values.searchsorted(lows, "right"), len(values) - 1)]
    tried = sorted({float(_number(edge)) for edge in (lows + highs) / 2})
    # Next to the others, a tiny edge only divides rounding errors.
    tried = [edge for edge in tried if abs(edge) > 1e-3 * np.median(np.abs(tried))]

    def log_likelihood(edges: list[float]) -> float:
        counts = np.diff(totals[[0, *values.searchsorted(sorted(edges)), -1]], axis=0) + 1e-9
        return float((counts * np.log(counts / counts.sum(axis=1, keepdims=True))).sum())

    edges: list[float] = []
    for _ in range(most):
        best = max(([*edges, each] for each in tried), key=log_likelihood, default=edges)
        if log_likelihood(best) > log_likelihood(edges) + 1e-3 * totals[-1].sum():
            edges = best
    return sorted(edges), log_likelihood(edges) - log_likelihood([])


def _usual(sizes: Floats) -> float:
    return float(np.median(sizes[sizes > 0])) if (sizes > 0).any() else 1.0


def _number(value: float, digits: int = 3) -> str:
    return np.format_float_positional(value, digits, fractional=False, trim="-")
