"""What is known at one step, and the streams that say so."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..runtime.alphabet import Likelihoods, Observations, Step, all_symbols
from ..runtime.kernels.arithmetic import Numbers
from ..runtime.tables import Floats
from .wrappers import Wrapper

OK, RESTARTED, SKIPPED = "ok", "restarted", "skipped"

# Probabilities this close differ only by rounding.
_TIE = 1e-12
_STEPS_AT_ONCE = 4096


class View(NamedTuple):
    """A whole string, with None for the steps to come, and the activities that can produce it."""

    pattern: tuple[Step, ...]
    posterior: dict[str, float] | None


@dataclass(slots=True, eq=False, repr=False)
class Estimate:
    """One step's answer. `status` is "ok", or under the exact method "restarted" or "skipped"."""

    names: tuple[str, ...]
    label: str | None
    status: str
    _current: Sequence[float] | None
    _anticipated: Sequence[float] | None = None
    # The window's steps, and the posterior of each view that fits in them.
    _recent: tuple[Step, ...] = ()
    _views: Floats | None = None

    @property
    def current(self) -> dict[str, float] | None:
        return self._named(self._current)

    @property
    def anticipated(self) -> dict[str, float] | None:
        return self._named(self._anticipated)

    @property
    def views(self) -> list[View]:
        if self._views is None:
            return []
        return [
            View(
                self._recent[-seen:] + (None,) * unknown,
                {name: p for name, p in zip(self.names, posterior, strict=True) if p} or None,
            )
            for seen, by_length in enumerate(self._views[: len(self._recent)].tolist(), 1)
            for unknown, posterior in enumerate(by_length[seen - 1 :])
        ]

    def _named(self, chances: Sequence[float] | None) -> dict[str, float] | None:
        return None if chances is None else dict(zip(self.names, chances, strict=True))

    def __repr__(self) -> str:
        return f"<Estimate {self.label}, {self.status}>"


def best(names: tuple[str, ...], chances: list[float] | None) -> str | None:
    """Ties go to the earlier activity."""
    if chances:
        enough = max(chances) - _TIE
        for name, chance in zip(names, chances, strict=True):
            if chance >= enough:
                return name
    return None


def shares(weights: list[float]) -> list[float] | None:
    total = sum(weights)
    return [weight / total for weight in weights] if total else None


class ActivityStream(ABC):
    """One stream in progress. It belongs to one thread at a time."""

    def __init__(self, wrapper: Wrapper) -> None:
        self._wrapper = wrapper

    def feed(self, step: Step) -> Estimate:
        """Read one step, and say what is under way."""
        return self._read(step, self._wrapper.row(step))

    def follow(self, sequence: Observations) -> Iterator[Estimate]:
        """Read several steps, and yield each one's estimate. An iterator is read as it goes."""
        alphabet = self._wrapper.alphabet
        if isinstance(sequence, Iterator):
            yield from map(self.feed, sequence)
            return
        steps = alphabet.steps(sequence)
        if all_symbols(steps):
            yield from map(self.feed, steps)
            return
        likelihoods = alphabet.weigh(steps)
        shown = steps.shown if isinstance(steps, Likelihoods) else steps
        for first in range(0, len(steps), _STEPS_AT_ONCE):
            part = slice(first, first + _STEPS_AT_ONCE)
            rows = self._wrapper.rows(likelihoods[part])
            yield from map(self._read, shown[part], rows[:, None])

    @abstractmethod
    def _read(self, step: Step, row: Numbers) -> Estimate:
        """`row` is a table of one row: the step, as the wrapper reads it."""
