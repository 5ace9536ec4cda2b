"""Parsing a step at a time."""

from copy import copy
from typing import NamedTuple

import numpy as np

from .alphabet import Observations, Step
from .engine import BOTH, Engine
from .evidence import Evidence
from .kernels.arithmetic import WIDE, quiet_log
from .kernels.sweep import PREFIX, SENTENCE
from .memory import Memory
from .tables import Floats


class Next(NamedTuple):
    """The chance of each true terminal coming next, and of ending here. They sum to 1."""

    terminals: dict[str, float]
    end: float


class Stream:
    """One sequence in progress. Unlike a parser, it belongs to one thread at a time."""

    def __init__(self, engine: Engine) -> None:
        # Always wide, as a stream cannot know how small its probabilities will get.
        self._engine, self._inside = engine, engine.inside(WIDE)
        self._memory = Memory(engine.tables, WIDE, len(engine.encoder.views))
        self._log_scale = 0.0
        self.length = 0
        self._advance(engine.encoder.encode([[]]), resumes=False)

    def feed(self, step: Step) -> float:
        """Read one step, and return the prefix log-probability."""
        self._advance(self._engine.encoder.encode([[step]]))
        return self.prefix_log_prob

    def extend(self, steps: Observations) -> float:
        """Read several steps, and return the prefix log-probability after the last."""
        return self.read(self._engine.encoder.encode([self._engine.alphabet.steps(steps)]))

    def read(self, evidence: Evidence) -> float:
        if len(evidence.codes):
            self._advance(evidence)
        return self.prefix_log_prob

    @property
    def log_prob(self) -> float:
        """The log-probability of the steps so far as a whole sequence."""
        return float(self._logs[-1, SENTENCE]) + self._log_scale

    @property
    def prefix_log_prob(self) -> float:
        return float(self._logs[-1, PREFIX]) + self._log_scale

    def totals(self, unfinished: bool) -> Floats:
        """Return each orientation's part of the prefix or sentence log-probability, then the sum."""
        return self._logs[:, PREFIX if unfinished else SENTENCE] + self._log_scale

    def copy(self) -> "Stream":
        twin = copy(self)
        twin._memory = self._memory.copy()
        return twin

    def next(self) -> Next | None:
        """Predict the next step's true terminal. None if the steps so far are impossible."""
        logs = np.append(self._next_log_probs(), self.log_prob)
        if logs.max() == -np.inf:
            return None
        *chances, end = np.exp(logs - np.logaddexp.reduce(logs)).tolist()
        return Next(dict(zip(self._engine.tables.terminals, chances, strict=True)), end)

    def _next_log_probs(self) -> Floats:
        """Return, for each terminal, the log-probability of the steps so far and then that one."""
        encoder, tables = self._engine.encoder, self._engine.tables
        by_scan = np.full(encoder.views.shape, WIDE.zero)
        unknown = encoder.encode([[None]])
        self._inside.run(self._memory, unknown, BOTH, resumes=True, by_scan=by_scan)
        scans, terminals, _ = tables.choices.T
        logs = np.full(len(tables.terminals), -np.inf)
        parts = WIDE.to_logs(by_scan)[:, scans] + quiet_log(tables.choice_weights)
        np.logaddexp.at(logs, encoder.alphabet.turned[:, terminals], parts)
        return logs + self._log_scale - np.log(len(by_scan))

    def expected(self) -> list[str]:
        """Return the symbols that can come next."""
        alphabet = self._engine.alphabet
        possible = self._next_log_probs()[alphabet.emission.outputs] > -np.inf
        return [alphabet.symbols[index] for index in np.unique(alphabet.emission.inputs[possible])]

    def _advance(self, evidence: Evidence, resumes: bool = True) -> None:
        self._logs = self._inside.run(self._memory, evidence, BOTH, resumes=resumes).totals[0]
        self.length += len(evidence.codes)
        if evidence.log_scales is not None:
            self._log_scale += float(evidence.log_scales.sum())
