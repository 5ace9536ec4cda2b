"""From each model's likelihoods to a posterior. Batches and live streams share this."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypedDict

import numpy as np

from .agreement import common_symbols
from .alphabet import OTHER, Likelihoods
from .errors import InputError
from .fusion import (
    FUSIONS,
    POOLS,
    Fusion,
    Weights,
    fuse_steps,
    fuse_true_logs,
    normalise_logs,
    pool_logs,
    sensor_weights,
)
from .parser import Parser
from .tables import Floats, Orientation

# Posteriors this close, in logs, differ only by rounding.
_POSTERIOR_TIE = 1e-11


@dataclass(frozen=True)
class Classification:
    """`best` is None, and every posterior 0, if no model allows the target. Ties go to the first."""

    best: str | None
    posterior: dict[str, float]
    # The best model's most probable orientation, if it is invariant.
    orientation: Orientation | None = None
    # Each sensor's own posterior, if asked for.
    sensors: dict[Hashable, dict[str, float]] | None = None
    # Why there is no best model, if there is none.
    reason: str | None = None


class View(NamedTuple):
    """A sequence to parse: all the sensors fused, or one of them padded to the longest."""

    fused: bool
    sensor: Hashable = None


class FusionOptions(TypedDict, total=False):
    fusion: Fusion
    # A sensor that is not named weighs 1.
    weights: Weights


class MethodOptions(FusionOptions, total=False):
    # The target has more steps to come.
    unfinished: bool
    per_sensor: bool


@dataclass(frozen=True)
class Method:
    fusion: Fusion = "joint"
    weights: Weights = None
    unfinished: bool = False
    per_sensor: bool = False

    def __post_init__(self) -> None:
        if self.fusion not in FUSIONS:
            raise InputError(f"unknown fusion {self.fusion!r}: there are {', '.join(FUSIONS)}")

    def views(self, sensors: list[Hashable]) -> list[View]:
        single = [View(False, sensor) for sensor in sensors]
        if self.fusion in POOLS or (len(sensors) == 1 and not self.weights):
            return single
        return [View(True), *single] if self.per_sensor else [View(True)]

    def combine(self, logs: Floats, views: list[View]) -> Floats:
        """Return log posteriors. `logs` has the views on its first axis and the rivals on its last."""
        posteriors = normalise_logs(logs)
        if self.fusion not in POOLS:
            return posteriors[0]
        return pool_logs(
            posteriors, sensor_weights((v.sensor for v in views), self.weights), self.fusion
        )


def _sensor_model(parser: Parser) -> Hashable:
    tables = parser.tables
    arrays = (tables.emissions, tables.emission_weights, tables.factors, tables.factor_weights)
    return parser.symbols, tables.channels, tables.terminals, *(each.tobytes() for each in arrays)


class Scoring:
    def __init__(self, parsers: Mapping[str, Parser]) -> None:
        self.parsers, self.names = parsers, list(parsers)
        self.log_priors = np.log([parser.tables.prior for parser in parsers.values()])
        self.alphabet = common_symbols(parsers)
        self._columns = {
            name: [self.alphabet.index[s] for s in p.symbols] for name, p in parsers.items()
        }
        # A model reads as OTHER what only its rivals have, as it would if it were alone.
        self._others = {
            name: [
                column
                for column in self.alphabet.channels[
                    self.alphabet.channel_of[self.alphabet.index[OTHER]]
                ]
                if column == self.alphabet.index[OTHER]
                or self.alphabet.symbols[column] not in parser.alphabet.index
            ]
            for name, parser in parsers.items()
            if OTHER in parser.alphabet.index
        }
        # For each model, the channels that only others have, each as the largest of those has it.
        largest = sorted(
            (
                (name, own)
                for name, parser in parsers.items()
                for own in parser.alphabet.channels
                if own
            ),
            key=lambda each: len(each[1]),
        )
        channels = {
            self.alphabet.channel_of[self._columns[name][own[0]]]: (name, own)
            for name, own in largest
        }
        self.lacking = {
            name: [channels[each] for each in sorted(absent)]
            for name, columns in self._columns.items()
            if len(channels) > 1
            and (absent := channels.keys() - set(self.alphabet.channel_of[columns]))
        }
        # Models with one sensor model see the same likelihoods. Each maps to the first of its kind.
        firsts: dict[object, str] = {}
        self.twins = {
            name: firsts.setdefault(_sensor_model(parser), name) for name, parser in parsers.items()
        }
        # The models take turns. A batch for each thread must outlast its waits for the interpreter.
        costs = [each.engine.step_cost for each in parsers.values()]
        self.step_cost = sum(costs) // min(len(costs), 8)

    def likelihoods(
        self, name: str, observed: Floats, sensors: list[Hashable], view: View, method: Method
    ) -> Likelihoods:
        """`observed` is sensors by steps by the set's symbols."""
        alphabet, own = self.parsers[name].alphabet, observed[:, :, self._columns[name]]
        if name in self._others:
            own[:, :, alphabet.index[OTHER]] = observed[:, :, self._others[name]].max(axis=2)
        if view.fused:
            weights = sensor_weights(sensors, method.weights)
            found = fuse_steps(alphabet, own, weights, method.fusion)
        else:
            found = alphabet.likelihoods(own[sensors.index(view.sensor)])
        for columns, logs in self.free_channels(name, observed, sensors, view, method):
            free = np.logaddexp.reduce(logs, axis=1) - np.log(len(columns))
            found = replace(found, log_scales=found.log_scales + free)
        return found

    def free_channels(
        self, name: str, observed: Floats, sensors: list[Hashable], view: View, method: Method
    ) -> Iterator[tuple[list[int], Floats]]:
        """Yield the columns and logs of each channel that a model lacks.

        It leaves such a channel free, under another model's noise. To ignore it would be to gain on the other models.
        """
        for other, own in self.lacking.get(name, ()):
            alphabet, seen = self.parsers[other].alphabet, observed[:, :, self._columns[other]]
            if view.fused:
                weights = sensor_weights(sensors, method.weights)
                logs = fuse_true_logs(alphabet, seen, weights, method.fusion)
            else:
                logs = alphabet.true_logs(seen[sensors.index(view.sensor)])
            true = [column for column in own if column < logs.shape[1]]
            yield [self._columns[other][column] for column in true], logs[:, true]

    def conclude(
        self, totals: Sequence[Floats], views: list[View], method: Method
    ) -> Classification:
        """For each model, `totals` has a row for each view: each orientation's log, then their sum."""
        logs = np.array([each[:, -1] for each in totals]).T + self.log_priors
        pooled = method.combine(logs, views)
        best = orientation = sensors = None
        if (highest := pooled.max()) > -np.inf:
            place = int(np.argmax(pooled >= highest - _POSTERIOR_TIE))
            best = self.names[place]
            poses = self.parsers[best].alphabet.orientations
            if len(poses) > 1:
                scores = method.combine(totals[place][:, :-1], views)
                orientation = poses[int(np.argmax(scores >= scores.max() - _POSTERIOR_TIE))]
        if method.per_sensor:
            own = zip(views, normalise_logs(logs), strict=True)
            sensors = {view.sensor: self._by_name(row) for view, row in own if not view.fused}
        return Classification(
            best,
            self._by_name(pooled),
            orientation,
            sensors,
            None if best else "no model allows these steps",
        )

    def _by_name(self, logs: Floats) -> dict[str, float]:
        return dict(zip(self.names, np.exp(logs).tolist(), strict=True))
