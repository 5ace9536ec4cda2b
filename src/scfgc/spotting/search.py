"""Chooses the finds in some readings of one target: those whose scores, less their costs, sum highest.

A score is the log of how much likelier the steps are on the model's best parse than on the
background's.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..runtime.alphabet import Likelihoods
from ..runtime.classification import Method
from ..runtime.engine import PREFIXES
from ..runtime.errors import LimitError
from ..runtime.evidence import Evidence
from ..runtime.kernels.arithmetic import BEST
from ..runtime.kernels.sweep import PREFIX
from ..runtime.memory import is_regular
from ..runtime.models import ModelSet
from ..runtime.tables import Flags, Floats
from .lattice import START_MASK, Lattice, as_values, join
from .nested import NestedFinder
from .readings import Readings
from .sought import Sought

_BLOCK_CELLS = 1 << 19
_JOINT = Method()


class Chosen(NamedTuple):
    """A find, as the steps of some readings from `start` up to `stop`."""

    sought: Sought
    readings: Readings
    start: int
    stop: int
    score: float

    @property
    def first(self) -> int:
        return int(self.readings.firsts[self.start])

    @property
    def last(self) -> int:
        return int(self.readings.lasts[self.stop - 1])


def read_by(models: ModelSet, name: str, observed: Floats) -> Likelihoods:
    """Return sensors' steps as one model sees them."""
    scoring, sensors = models.scoring, list(range(len(observed)))
    return scoring.likelihoods(name, observed, [*sensors], _JOINT.views([*sensors])[0], _JOINT)


class Search:
    """Each model's find has a cost. `toll` is taken from every score as well."""

    def __init__(
        self,
        models: ModelSet,
        background: str | None,
        sought: Sequence[Sought],
        costs: Sequence[float],
        toll: float,
    ) -> None:
        self._models, self._background, self.sought, self._costs = models, background, sought, costs
        self._prices = prices = [each + toll for each in costs]
        parsers = dict(enumerate(each.parser for each in sought))
        self._regular = {at: each for at, each in parsers.items() if is_regular(each.tables)}
        self._nested = {
            at: NestedFinder(sought[at], prices[at]) for at in parsers if at not in self._regular
        }
        self._automaton = join(self._regular, prices)
        columns = sum(each.engine.encoder.columns.shape[1] for each in self._regular.values())
        self._block = max(_BLOCK_CELLS // (columns + len(models.symbols)), 1)

    def best(self, readings: Readings, fewest: int = 1, busy: Floats | None = None) -> list[Chosen]:
        """A find has at least `fewest` places, and `busy` must not fall from its first to its last."""
        if not (count := len(readings.opens)):
            return []
        if count > START_MASK:
            raise LimitError(f"it has over {START_MASK:,} steps to search: split it")
        background, numbers = self._background_logs(readings), np.arange(count)
        steps = np.column_stack(
            [readings.reading, numbers, readings.firsts, readings.lasts, readings.opens]
        )
        order = np.argsort(readings.lasts, kind="stable")
        ranks = np.empty_like(order)
        ranks[order] = numbers
        given = self._nested_finds(readings, background)
        given[:, 0] = ranks[given[:, 0]]
        given = given[given[:, 0].argsort(kind="stable")]
        busy = np.zeros(readings.lasts.max() + 1) if busy is None else busy
        lattice = Lattice(self._automaton, readings.reading[-1] + 1, readings.firsts, busy, fewest)
        for first in range(0, count, self._block):
            at = order[first : first + self._block]
            own = given[slice(*given[:, 0].searchsorted([first, first + len(at)]))]
            values = self._values(readings.observe(at), background[at])
            lattice.advance(steps[at], values, own - [first, 0, 0, 0])
        return [
            Chosen(self.sought[model], readings, start, last + 1, gain + self._costs[model])
            for model, start, last, gain in lattice.finds()
        ]

    def _values(self, observed: Floats, background: Floats) -> np.ndarray:
        """Return the log ratio of each regular model's scans at each step, side by side."""
        twins, read = self._models.scoring.twins, dict[str, Likelihoods]()
        tables = [np.zeros((len(background), 0))]
        for number, parser in self._regular.items():
            if (twin := twins[self.sought[number].name]) not in read:
                read[twin] = read_by(self._models, twin, observed)
            own = self.sought[number].own_columns(read[twin])
            evidence = Evidence.of_likelihoods(own.table, None, [len(own)])
            logs = parser.engine.encoder.rows(evidence, BEST)
            tables.append(logs + (own.log_scales - background)[:, None])
        return as_values(np.hstack(tables))

    def _nested_finds(self, readings: Readings, background: Floats) -> np.ndarray:
        """Return rows of a last step, a model, a first step and the score less the cost."""
        rows = []
        for number, finder in self._nested.items():
            sought = self.sought[number]
            read = read_by(self._models, sought.name, readings.observe(slice(None)))
            own = sought.own_columns(read)
            ratios = own.table * np.exp(np.minimum(own.log_scales - background, 700))[:, None]
            for start, last, score in finder.candidates(ratios, readings.opens):
                rows.append((last, number, start, as_values(score - self._prices[number])))
        return np.array(rows, np.int64).reshape(-1, 4)

    def _background_logs(self, readings: Readings) -> Floats:
        """Return what each step costs the background, after those before it in its stretch."""
        starts, count = np.flatnonzero(readings.opens), len(readings.opens)
        bounds = starts[np.unique(starts // self._block, return_index=True)[1]]
        logs = np.empty(count)
        for first, end in pairwise([*bounds.tolist(), count]):
            at = slice(first, end)
            observed = readings.observe(at)
            read = read_by(self._models, self._background or self.sought[0].name, observed)
            own = self._chance_logs(observed)
            if self._background:
                found = self._model_logs(self._background, read, readings.opens[at])
                own = np.where(np.isfinite(found), found, own)
            peaks = read.table.max(axis=1)
            best = np.log(peaks, out=own - read.log_scales, where=peaks > 0) + read.log_scales
            logs[at] = own + readings.foreseen[at] * np.maximum(best - own, 0)
        return logs

    def _model_logs(self, name: str, read: Likelihoods, opens: Flags) -> Floats:
        """They are not finite from where the model stops fitting."""
        starts = np.flatnonzero(opens)
        lengths = np.diff(starts, append=len(opens)).tolist()
        evidence = Evidence.of_likelihoods(read.table, None, lengths)
        prefixes = self._models[name].engine.inside(BEST).score(evidence, PREFIXES, True).curves
        totals = np.where(np.isfinite(prefixes[:, PREFIX]), prefixes[:, PREFIX], np.nan)
        logs = np.diff(totals, prepend=0)
        logs[starts] = totals[starts]
        return logs + read.log_scales

    def _chance_logs(self, observed: Floats) -> Floats:
        """Each channel has any of its symbols, equally likely."""
        logs = np.zeros(observed.shape[1])
        for columns in filter(None, self._models.alphabet.channels):
            own = observed[:, :, columns]
            together = own.prod(axis=0).mean(axis=1)
            means = np.where(together > 0, together, own.mean(axis=2).prod(axis=0))
            logs += np.log(np.where(means > 0, means, 1))
        return logs
