"""Expected counts, and what each step really was: the outside pass, driven over a batch."""

import math
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from .alphabet import SparseMap
from .engine import PREFIXES, SENTENCES, Engine, InsidePass, Scores, runner
from .evidence import Evidence
from .kernels.arithmetic import PLAIN, WIDE, Arithmetic, Numbers
from .kernels.outside import outside
from .kernels.sweep import UNSURE
from .tables import Floats

# An orientation with less of the posterior than this cannot change a double.
_NEGLIGIBLE_LOG = math.log(1e-18)
# Weighted counts are for training, which goes over its data at least this often as a rule.
_TRAINING_ROUNDS = 10


class Expectation(NamedTuple):
    """An impossible sequence has a log-probability of -inf, and adds nothing to the rest."""

    log_probs: Floats
    edge_counts: Floats
    choice_counts: Floats
    # For each step of the batch, the posterior of each true terminal, if asked for.
    filled: Floats


class InsideOutside:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def expect(
        self,
        evidence: Evidence,
        unfinished: bool = False,
        weights: Floats | None = None,
        fills: bool = True,
        wide: bool = False,
    ) -> Expectation:
        """Each sequence counts `weights` times, or once. `wide` spares a try in plain numbers."""
        rounds = 1 if weights is None else _TRAINING_ROUNDS
        batch, tables = _Batch(self.engine, evidence, unfinished, rounds), self.engine.tables
        log_shares = batch.orientation_shares()
        log_counts = log_shares if weights is None else log_shares + np.log(weights)[:, None]
        log_probs, choice_counts = np.full(len(log_shares), -np.inf), np.zeros(len(tables.choices))
        filled = np.zeros((len(evidence.codes) * fills, len(tables.terminals)))
        for orientation, shares in enumerate(log_shares.T):
            counted = np.flatnonzero(shares > _NEGLIGIBLE_LOG)
            if len(counted) and len(evidence.codes):
                by_step = np.zeros((len(evidence.codes), self.engine.encoder.views.shape[1]))
            else:
                by_step = np.zeros((0, 0))
            logs = [
                batch.run(at, orientation, log_counts[at, orientation], by_step, wide)
                for at in counted.tolist()
            ]
            log_probs[counted] = logs - shares[counted] - math.log(log_shares.shape[1])
            if by_step.size:
                by_choice = self._share_out(by_step, batch, orientation, choice_counts, fills)
                if fills:
                    self._fill(by_choice, orientation, filled)
        return Expectation(
            log_probs + evidence.sequence_scales(), batch.edge_counts, choice_counts, filled
        )

    def _choice_likelihoods(
        self, likelihoods: Floats, logs: Floats | None, orientation: int
    ) -> Floats:
        """Return each choice's likelihood, in proportion to the others of its scan."""
        choices, encoder = self.engine.tables.choices, self.engine.encoder
        terminals = encoder.alphabet.turned[orientation, choices[:, 1]]
        if logs is None:
            return likelihoods[:, terminals]
        peaks = np.maximum.reduceat(logs[:, terminals], encoder.choice_starts[:-1], axis=1)
        return np.exp(logs[:, terminals] - np.nan_to_num(peaks, neginf=0.0)[:, choices[:, 0]])

    def _share_out(
        self, by_step: Floats, batch: "_Batch", orientation: int, counts: Floats, fills: bool
    ) -> Floats:
        """Add each choice's share of its scan to `counts`. If it `fills`, return those by step."""
        tables, encoder = self.engine.tables, self.engine.encoder
        if len(scans := tables.choices[:, 0]) == by_step.shape[1]:
            counts += by_step.sum(axis=0)
            return by_step
        codes, likelihoods = batch.terminal_likelihoods
        shares = self._choice_likelihoods(likelihoods, batch.evidence.logs, orientation)
        shares *= tables.choice_weights
        totals = np.add.reduceat(shares, encoder.choice_starts[:-1], axis=1)
        shares /= np.where(totals > 0, totals, 1)[:, scans]
        by_row = np.array([np.bincount(codes, own, len(shares)) for own in by_step.T])
        counts += np.einsum("rc,cr->c", shares, by_row[scans])
        return shares[codes] * by_step[:, scans] if fills else shares[:0]

    def _fill(self, by_choice: Floats, orientation: int, filled: Floats) -> None:
        terminals = self.engine.alphabet.turned[orientation, self.engine.tables.choices[:, 1]]
        order = np.argsort(terminals, kind="stable")
        present, outputs = np.unique(terminals[order], return_inverse=True)
        links = outputs.astype(np.int32), order.astype(np.int32), np.ones(len(order))
        gather = SparseMap(*links, (len(order), len(present)))
        filled[:, present if len(present) < filled.shape[1] else slice(None)] += gather.apply(
            by_choice
        )


class _Batch:
    def __init__(self, engine: Engine, evidence: Evidence, unfinished: bool, rounds: int) -> None:
        self.engine, self.evidence, self.unfinished = engine, evidence, unfinished
        self._rounds = rounds
        self.wanted, self.bounds = PREFIXES if unfinished else SENTENCES, evidence.bounds.tolist()
        self.edge_counts = np.zeros(len(engine.tables.edges))
        self._tables: dict[Arithmetic, tuple[Numbers, Numbers]] = {}

    @cached_property
    def terminal_likelihoods(self) -> tuple[Numbers, Floats]:
        return self.engine.encoder.terminal_likelihoods(self.evidence)

    def orientation_shares(self) -> Floats:
        if len(self.engine.encoder.views) == 1:
            return np.zeros((len(self.evidence.lengths), 1))
        logs = self.engine.score(self.evidence, self.wanted).totals[:, :, int(self.unfinished)]
        return logs[:, :-1] - np.where(logs[:, -1:] > -np.inf, logs[:, -1:], 0)

    def run(
        self, sequence: int, orientation: int, log_count: float, by_step: Floats, wide: bool
    ) -> float:
        """Count one sequence in one orientation, and return its log-probability there."""
        steps = slice(self.bounds[sequence], self.bounds[sequence + 1])
        one = Evidence.of_symbols(self.evidence.codes[steps], [steps.stop - steps.start])
        attempt = partial(self._attempt, orientation, log_count, by_step[steps])
        scores = (
            attempt(self.engine.inside(WIDE), one) if wide else self.engine.exactly(one, attempt)
        )
        return scores.totals.item(0, 0, int(self.unfinished))

    def _attempt(
        self, orientation: int, log_count: float, by_step: Floats, inside: InsidePass, one: Evidence
    ) -> Scores:
        engine, arithmetic = self.engine, inside.arithmetic
        if arithmetic not in self._tables:
            edge_weights = arithmetic.from_logs(engine.tables.edge_logs[:, 0])
            self._tables[arithmetic] = engine.encoder.rows(self.evidence, arithmetic), edge_weights
        (rows, edge_weights) = self._tables[arithmetic]
        view = engine.encoder.views[orientation : orientation + 1]
        memory = inside.borrow(len(one.codes), keep=True)
        # Every sequence is tried in plain numbers, and perhaps only this one in wide.
        times = self._rounds * (len(self.evidence.lengths) if arithmetic is PLAIN else 1)
        scores = inside.run(memory, one, self.wanted, views=view, rows=rows, times=times)
        log = UNSURE if scores.unsure else scores.totals.item(0, 0, int(self.unfinished))
        if math.isfinite(log) and (len(one.codes) or not self.unfinished):
            seed = arithmetic.from_logs(np.float64(log_count - log)).item()  # type: ignore[arg-type]
            outer = (*memory.twins(), engine.tables.edges, edge_weights, self.edge_counts)
            given = (rows, view[0], one.codes, seed, self.unfinished)
            runner(outside, arithmetic, inside.parts)(
                lambda: 2 * times * inside.seconds(one, 1),
                (inside.program, memory.arrays, outer, *given, by_step),
            )
        inside.give_back(memory)
        return scores
