"""Parsing a step at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .alphabet import Observations, Step
from .engine import BOTH, NO_CURVES, Engine, total_scale
from .evidence import Evidence
from .kernels.arithmetic import PLAIN, WIDE, Arithmetic, Numbers, quiet_log
from .kernels.sweep import PREFIX, RESUMES, SENTENCE
from .memory import Memory
from .tables import FEWEST_STEPS, Floats, Integers

# Gives the table that some evidence indexes, and where an engine's scans are in it.
SharedRows = Callable[[Engine, Arithmetic], tuple[Numbers, Integers]]

# A stream in plain numbers keeps its steps, to read them again in wide ones. It keeps no more
# than this many, so that its memory is bounded.
_MOST_KEPT_STEPS = 2048


class Next(NamedTuple):
    """The chance of each true terminal coming next, and of ending here. They sum to 1."""

    terminals: dict[str, float]
    end: float


class Stream:
    """One sequence in progress. Unlike a parser, it belongs to one thread at a time."""

    def __init__(self, engine: Engine, arithmetic: Arithmetic = PLAIN) -> None:
        self._engine, self._views, self.length = engine, engine.encoder.views, 0
        self._kept: list[Evidence] = []
        self._totals = np.zeros((1, len(self._views) + 1, 2))
        self._start(arithmetic)

    def feed(self, step: Step) -> float:
        """Read one step, and return the prefix log-probability."""
        return self.read(self._engine.encoder.encode([[step]]))

    def extend(self, steps: Observations) -> float:
        """Read several steps, and return the prefix log-probability after the last."""
        return self.read(self._engine.encoder.encode([self._engine.alphabet.steps(steps)]))

    def read(self, evidence: Evidence) -> float:
        self.advance(evidence, total_scale(evidence))
        return self._totals.item(-1)

    def advance(
        self,
        evidence: Evidence,
        log_scale: float,
        rows: SharedRows | None = None,
        curves: Floats = NO_CURVES,
    ) -> None:
        """Read a sequence whose scales add up to `log_scale`.

        `curves` may take each step's logs, laid out as the totals are, with the scales of all the steps.
        """
        if not (steps := len(evidence.codes)):
            return
        if self._inside.arithmetic is PLAIN and self.length + steps > _MOST_KEPT_STEPS:
            self._widen()
        if self._run(evidence, log_scale, rows, curves):
            self._widen()
            self._run(evidence, log_scale, rows, curves)
        if self._inside.arithmetic is PLAIN:
            self._kept.append(evidence)
        self.length += steps

    @property
    def log_prob(self) -> float:
        """The log-probability of the steps so far as a whole sequence."""
        return float(self.totals(unfinished=False)[0, -1])

    @property
    def prefix_log_prob(self) -> float:
        return float(self._totals[0, -1, PREFIX])

    def totals(self, unfinished: bool) -> Floats:
        """Return a row of each orientation's part of the prefix or sentence log, and then the sum.

        The next step writes over it.
        """
        if (
            not unfinished
            and self._totals[0, -1, SENTENCE] - self._log_scale < self._inside.floor
            and self.length >= self._engine.tables.sections[FEWEST_STEPS]
        ):
            self._widen()
        return self._totals[:, :, PREFIX if unfinished else SENTENCE]

    def copy(self) -> "Stream":
        twin = object.__new__(Stream)
        twin.__dict__.update(self.__dict__)
        twin._memory, twin._kept = self._memory.copy(), self._kept.copy()
        twin._totals, twin._job = self._totals.copy(), self._job.copy()
        return twin

    def next(self) -> Next | None:
        """Predict the next step's true terminal. None if the steps so far are impossible."""
        logs = np.append(self._next_log_probs(), self.log_prob)
        if logs.max() == -np.inf:
            return None
        *chances, end = np.exp(logs - np.logaddexp.reduce(logs)).tolist()
        return Next(self._engine.alphabet.next_in_channels(chances), end)

    def _next_log_probs(self) -> Floats:
        """Return, for each terminal, the log-probability of the steps so far and then that one."""
        # However unlikely a terminal is, it must not be rounded down to impossible.
        self._widen()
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

    def _start(self, arithmetic: Arithmetic) -> None:
        self._inside, self._log_scale = self._engine.inside(arithmetic), 0.0
        self._memory = Memory(self._engine.tables, arithmetic, len(self._views))
        self._job = self._inside.new_job(BOTH, keeps=False, resumes=False)
        self._run(self._engine.encoder.encode([[]]), 0.0)
        self._job[RESUMES] = True

    def _widen(self) -> None:
        if self._inside.arithmetic is PLAIN:
            kept, self._kept = self._kept, []
            self._start(WIDE)
            for evidence in kept:
                self._run(evidence, total_scale(evidence))

    def _run(
        self,
        evidence: Evidence,
        log_scale: float,
        shared: SharedRows | None = None,
        curves: Floats = NO_CURVES,
    ) -> bool:
        inside = self._inside
        if shared is None:
            rows, views = inside.encoder.rows(evidence, inside.arithmetic), self._views
        else:
            rows, views = shared(self._engine, inside.arithmetic)
        self._log_scale += log_scale
        results = (self._totals, curves, inside.no_scans)
        return inside.advance(
            self._memory, evidence, rows, views, results, self._job, self._log_scale
        )
