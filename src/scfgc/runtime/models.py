"""A set of grammars, and the posterior over them."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, Unpack

import numpy as np

from .agreement import common_measures, common_step
from .alphabet import Likelihoods, Observations, Steps, Symbols, all_symbols
from .classification import Classification, FusionOptions, Method, MethodOptions, Scoring, View
from .engine import PREFIXES, SENTENCES
from .errors import InputError
from .evidence import Evidence, in_batches, several
from .fusion import normalise_logs
from .live import ModelStream
from .parallel import in_order
from .parser import Parser
from .stream import Next
from .tables import Floats, Measure

# One sequence, or one for each sensor.
Sightings = Observations | Mapping[Any, Observations]
Sensors = dict[Hashable, Steps]


class ModelSet(Mapping[str, Parser]):
    """Parsers by name. It can be pickled, and shared between threads.

    Its methods take one sequence, or a map from each sensor to its sequence.
    """

    def __init__(self, parsers: Mapping[str, Parser]) -> None:
        if not parsers:
            raise InputError("a set of models needs at least one grammar")
        self._parsers = dict(parsers)
        self.scoring = Scoring(self._parsers)
        self.step, self.every = common_step(self._parsers)

    def __getitem__(self, name: str) -> Parser:
        return self._parsers[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parsers)

    def __len__(self) -> int:
        return len(self._parsers)

    @property
    def alphabet(self) -> Symbols:
        return self.scoring.alphabet

    @property
    def symbols(self) -> tuple[str, ...]:
        """Every model's symbols, in the order of an array's columns."""
        return self.alphabet.symbols

    @property
    def terminals(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each for parser in self.values() for each in parser.terminals))

    @property
    def measures(self) -> tuple[Measure, ...]:
        return common_measures(self._parsers)

    @property
    def beam(self) -> float | None:
        return max(parser.beam or 0 for parser in self.values()) or None

    def with_beam(self, beam: float | None) -> "ModelSet":
        if all(parser.beam == beam for parser in self.values()):
            return self
        return ModelSet({name: parser.with_beam(beam) for name, parser in self.items()})

    def classify(self, target: Sightings, **how: Unpack[MethodOptions]) -> Classification:
        return self._classify([self._sensors(target)], Method(**how))[0]

    def classify_many(
        self, targets: Iterable[Sightings], *, jobs: int | None = 1, **how: Unpack[MethodOptions]
    ) -> Iterator[Classification]:
        """The fast path for batches. It yields in order, and reads `targets` as it goes."""
        method = Method(**how)
        batches = in_batches(
            map(self._sensors, several(targets)),
            lambda own: sum(map(len, own.values())),
            self.scoring.step_cost,
        )
        for results in in_order(lambda batch: self._classify(batch, method), batches, jobs):
            yield from results

    def posteriors_over_time(self, target: Sightings, **how: Unpack[MethodOptions]) -> Floats:
        """Return the posterior after each step, as a steps-by-models array."""
        method, sensors = Method(**how), self._sensors(target)
        views, unfinished = method.views(list(sensors)), method.unfinished
        curves = [
            parser.engine.score(evidence, PREFIXES if unfinished else SENTENCES, curves=True).curves
            for parser, evidence in self._evidence([sensors], method)
        ]
        logs = np.array(curves)[:, :, int(unfinished)].T.reshape(
            len(views), max(map(len, sensors.values())), len(self)
        )
        return np.exp(method.combine(logs + self.scoring.log_priors, views))

    def next(self, target: Sightings, **how: Unpack[FusionOptions]) -> Next | None:
        """Predict the next step, averaged over the models. None if no model allows the steps."""
        parts = [
            (share, self._with_free_channels(name, found))
            for share, name, steps in self._likely(target, Method(**how, unfinished=True))
            if (found := self[name].next(steps))
        ]
        if not (total := sum(share for share, _ in parts)):
            return None
        terminals = {
            terminal: sum(share * found.terminals.get(terminal, 0) for share, found in parts)
            / total
            for terminal in self.terminals
        }
        return Next(terminals, sum(share * found.end for share, found in parts) / total)

    def fill(self, target: Sightings, **how: Unpack[MethodOptions]) -> Floats | None:
        """Return each step's posterior over `terminals`, averaged over the models."""
        terminals, parts = Symbols(self.terminals).index, []
        sensors, method = self._sensors(target), Method(**how)
        for share, name, steps in self._likely(sensors, method):
            if (own := self[name].fill(steps, method.unfinished)) is not None:
                table = np.zeros((len(own), len(terminals)))
                table[:, [terminals[each] for each in self[name].terminals]] = own
                if name in self.scoring.lacking:
                    free = self.scoring.free_channels(name, *self._as_one(sensors, method))
                    for columns, logs in free:
                        table[:, columns] = np.exp(normalise_logs(logs))
                parts.append((share, table))
        return (
            np.average([t for _, t in parts], axis=0, weights=[s for s, _ in parts])
            if parts
            else None
        )

    def steps_for(self, name: str, target: Sightings, **how: Unpack[FusionOptions]) -> Likelihoods:
        """Return a target as one sequence for one model's parser. The pools count as joint."""
        method = Method(how.get("fusion", "joint"), how.get("weights"))
        return self.scoring.likelihoods(name, *self._as_one(self._sensors(target), method))

    def stream(self, *, per_sensor: bool = False, **how: Unpack[FusionOptions]) -> ModelStream:
        return ModelStream(self.scoring, Method(**how, per_sensor=per_sensor))

    def _sensors(self, target: Sightings) -> Sensors:
        if not isinstance(target, Mapping):
            return {None: self.alphabet.steps(target)}
        if not target:
            raise InputError("a target needs at least one sensor")
        return {sensor: self.alphabet.steps(steps) for sensor, steps in target.items()}

    def _likely(self, target: Sightings, method: Method) -> Iterator[tuple[float, str, Steps]]:
        sensors = self._sensors(target)
        for name, share in self._classify([sensors], method)[0].posterior.items():
            if share > 1e-17:
                yield share, name, self.scoring.likelihoods(name, *self._as_one(sensors, method))

    def _as_one(self, sensors: Sensors, how: Method) -> tuple[Floats, list[Hashable], View, Method]:
        method = Method("exact" if how.fusion == "exact" else "joint", how.weights)
        observed = self.alphabet.observe_together(sensors.values())
        return observed, list(sensors), method.views(list(sensors))[0], method

    def _with_free_channels(self, name: str, found: Next) -> Next:
        free: dict[str, float] = {}
        for other, columns in self.scoring.lacking.get(name, ()):
            true = [self[other].terminals[at] for at in columns if at < len(self[other].terminals)]
            free |= dict.fromkeys(true, (1 - found.end) / len(true))
        return Next(found.terminals | free, found.end)

    def _classify(self, batch: list[Sensors], method: Method) -> list[Classification]:
        wanted = PREFIXES if method.unfinished else SENTENCES
        totals = [
            parser.engine.score(evidence, wanted).totals[:, :, int(method.unfinished)]
            for parser, evidence in self._evidence(batch, method)
        ]
        results, first = [], 0
        for sensors in batch:
            views = method.views(list(sensors))
            results.append(
                self.scoring.conclude(
                    [each[first : first + len(views)] for each in totals], views, method
                )
            )
            first += len(views)
        return results

    def _evidence(self, batch: list[Sensors], method: Method) -> Iterator[tuple[Parser, Evidence]]:
        """Yield, for each model, a sequence for each view of each target."""
        sequences = [steps for sensors in batch for steps in sensors.values()]
        views = [method.views(list(sensors)) for sensors in batch]
        alone = all(len(own) == 1 and not own[0].fused for own in views)
        if alone and not self.scoring.lacking and all(map(all_symbols, sequences)):
            yield from (
                (parser, parser.engine.encoder.encode(sequences)) for parser in self.values()
            )
            return
        tables = [self.alphabet.observe_together(sensors.values()) for sensors in batch]
        by_sensor_model: dict[str, Evidence] = {}
        for name, parser in self.items():
            twin = self.scoring.twins[name]
            if twin not in by_sensor_model:
                by_sensor_model[twin] = parser.engine.encoder.encode(
                    [
                        self.scoring.likelihoods(name, observed, list(sensors), view, method)
                        for sensors, observed, own in zip(batch, tables, views, strict=True)
                        for view in own
                    ]
                )
            yield parser, by_sensor_model[twin]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._parsers,)

    def __repr__(self) -> str:
        return f"<ModelSet of {', '.join(self)}>"
