"""Symbols, and how a step of input becomes a likelihood for each true terminal."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError, warn
from .tables import Floats, Integers, Orientation, Tables

Step = str | Mapping[str, float] | NDArray[Any] | None


@dataclass(frozen=True)
class Likelihoods:
    """Steps that have been through the noise: each true terminal's likelihood, at most 1."""

    table: Floats
    log_scales: Floats

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, steps: slice) -> "Likelihoods":
        return Likelihoods(self.table[steps], self.log_scales[steps])

    def padded(self, steps: int) -> "Likelihoods":
        """Return these steps, and then so many unknown ones."""
        table = np.pad(self.table, ((0, steps), (0, 0)), constant_values=1)
        return Likelihoods(table, np.pad(self.log_scales, (0, steps)))


class Frame(Protocol):
    """A frame of pandas or Polars, or an Arrow table."""

    @property
    def columns(self) -> Any: ...


class NamedLikelihoods:
    """A steps-by-symbols array whose columns are these symbols, in any order."""

    def __init__(self, table: ArrayLike, symbols: Iterable[str]) -> None:
        self.table, self.columns = np.asarray(table), list(symbols)
        if self.table.shape[1:] != (len(self.columns),):
            raise InputError(
                f"{len(self.columns)} symbols cannot name a table of {self.table.shape}"
            )

    def __getitem__(self, symbol: str) -> NDArray[Any]:
        return self.table[:, self.columns.index(symbol)]


Steps = list[Step] | NDArray[Any] | Likelihoods
Observations = Iterable[Step] | NDArray[Any] | Frame | Likelihoods

_DENSE_CELLS = 4096


class SparseMap:
    """A sparse matrix, applied to each row of a table."""

    def __init__(
        self, outputs: Integers, inputs: Integers, weights: Floats, shape: tuple[int, int]
    ) -> None:
        """`outputs` must be sorted, and name every output at least once."""
        self.outputs, self.inputs, self.weights, self.shape = outputs, inputs, weights, shape
        self.starts = np.searchsorted(outputs, np.arange(shape[1]))

    @cached_property
    def dense(self) -> Floats:
        matrix = np.zeros(self.shape)
        np.add.at(matrix, (self.inputs, self.outputs), self.weights)
        return matrix

    def apply(self, table: Floats, combine: np.ufunc = np.add) -> Floats:
        if not self.shape[1] or (
            combine is np.add and self.shape[0] * self.shape[1] <= _DENSE_CELLS
        ):
            # Not `@`: a BLAS would start threads that the small products cannot repay.
            return np.einsum("ki,io->ko", table, self.dense)
        return combine.reduceat(table[:, self.inputs] * self.weights, self.starts, axis=1)


def split_symbols(text: str, symbols: Container[str]) -> list[str]:
    """Split at white space, and a token that is no symbol at commas or else into characters."""
    found = []
    for token in text.split():
        if token in symbols:
            found.append(token)
            continue
        splits = ([piece for piece in token.split(",") if piece], list(token))
        found += next((each for each in splits if all(p in symbols for p in each)), [token])
    return found


class Symbols:
    """What a step can be seen as."""

    def __init__(self, symbols: Iterable[str]) -> None:
        self.symbols = tuple(symbols)
        self.index = {symbol: place for place, symbol in enumerate(self.symbols)}

    def steps(self, sequence: Observations) -> Steps:
        """Return a sequence in a form that has a length and can be read twice."""
        if isinstance(sequence, str):
            return [*split_symbols(sequence, self.index)]
        if isinstance(sequence, list | Likelihoods) or _is_table(sequence):
            return sequence  # type: ignore[return-value]
        if names := column_names(sequence):
            return self._in_order(sequence, names)
        if isinstance(sequence, Mapping) or not isinstance(sequence, Iterable):
            raise InputError(f"a sequence is a list of steps, not {type(sequence).__name__}")
        return list(sequence)

    def observe(self, steps: Steps) -> Floats:
        """Return each step's likelihood for each symbol."""
        if isinstance(steps, Likelihoods):
            raise InputError("steps that one parser has fused can be given only to that parser")
        if _is_table(steps):
            table = np.array(steps, dtype=np.float64)
            if table.shape[1] != len(self.symbols):
                raise self._wrong_width(table.shape[1])
        else:
            table = np.zeros((len(steps), len(self.symbols)))
            for place, step in enumerate(steps):
                try:
                    self._fill(table[place], step)
                except (TypeError, ValueError, OverflowError) as error:
                    raise InputError(f"step {place + 1}: {error}") from error
        if table.size and not (table.min() >= 0 and table.max() < np.inf):
            place, symbol = np.argwhere(~((table >= 0) & (table < np.inf)))[0]
            raise InputError(
                f"step {place + 1}: the likelihood of {self.symbols[symbol]!r} is "
                f"{table[place, symbol]}; it must be a finite number from 0 up"
            )
        return table

    def observe_together(self, sensors: Iterable[Observations]) -> Floats:
        """Return a table for each sensor, with the shorter ones padded with unknown steps."""
        tables = [self.observe(self.steps(each)) for each in sensors]
        padded = np.ones((len(tables), max(map(len, tables), default=0), len(self.symbols)))
        for own, table in zip(padded, tables, strict=True):
            own[: len(table)] = table
        return padded

    def _in_order(self, frame: Any, names: list[Any]) -> Floats:
        known = [name for name in names if name in self.index]
        if not known or len(set(known)) < len(known):
            raise InputError(f"name each column once, by a symbol such as {self.symbols[0]!r}")
        if others := [repr(name) for name in names if name not in self.index]:
            warn(f"left out the columns that name no symbol: {', '.join(others[:20])}")
        table = np.zeros((len(frame[known[0]]), len(self.symbols)))
        try:
            table[:, [self.index[name] for name in known]] = np.transpose([frame[n] for n in known])
        except (TypeError, ValueError) as error:
            raise InputError(f"likelihoods are numbers: {error}") from error
        return table

    def _fill(self, row: Floats, step: Any) -> None:
        # A symbol that the grammar lacks is one that it never emits, so it adds nothing.
        if step is None:
            row[:] = 1
        elif isinstance(step, str):
            if step in self.index:
                row[self.index[step]] = 1
        elif isinstance(step, Mapping):
            for symbol, likelihood in step.items():
                if not isinstance(symbol, str):
                    raise TypeError(f"symbols are strings, not {symbol!r}")
                if symbol in self.index:
                    row[self.index[symbol]] = likelihood
        elif hasattr(step, "keys") and all(isinstance(key, str) for key in step.keys()):  # noqa: SIM118
            self._fill(row, dict(step))  # A row of a pandas frame.
        elif np.ndim(step) != 1:
            raise TypeError(f"{step!r} is not a symbol, a map of likelihoods or None")
        elif len(step) != len(row):
            raise self._wrong_width(len(step))
        else:
            row[:] = step

    def _wrong_width(self, width: int) -> InputError:
        names = " ".join(self.symbols[:20]) + " ..." * (len(self.symbols) > 20)
        return InputError(f"expected {len(self.symbols)} likelihoods a step ({names}), not {width}")


class Alphabet(Symbols):
    """A grammar's symbols, with the true terminals behind them."""

    def __init__(self, tables: Tables) -> None:
        self.terminals = tables.terminals
        self.missing = tables.missing
        self.directions = tables.directions
        super().__init__(tables.terminals + ((tables.missing,) if tables.missing else ()))
        shape = (len(self.symbols), len(self.terminals))
        self.emission = SparseMap(
            tables.emissions[:, 0], tables.emissions[:, 1], tables.emission_weights, shape
        )
        ring = np.array([self.index[each] for each in tables.directions], dtype=np.int32)
        poses = [
            (turn, mirrored)
            for mirrored in (False, True)[: 1 + tables.mirrors]
            for turn in range(len(ring) if tables.rotates else 1)
        ]
        self.orientations = [Orientation(turn and 360 * turn / len(ring), m) for turn, m in poses]
        # For each orientation, what each of the grammar's terminals becomes.
        self.turned = np.tile(np.arange(len(self.terminals), dtype=np.int32), (len(poses), 1))
        places = np.arange(len(ring))
        for row, (turn, mirrored) in zip(self.turned, poses, strict=True):
            row[ring] = ring[((-places if mirrored else places) + turn) % max(len(ring), 1)]

    def likelihoods(self, observed: Floats) -> Likelihoods:
        peaks = observed.max(axis=1, initial=0.0)
        peaks[peaks == 0] = 1
        return Likelihoods(self.emission.apply(observed / peaks[:, None]), np.log(peaks))

    def weigh(self, steps: Steps) -> Likelihoods:
        return steps if isinstance(steps, Likelihoods) else self.likelihoods(self.observe(steps))


def column_names(sequence: object) -> list[Any]:
    return list(getattr(sequence, "column_names", getattr(sequence, "columns", ())))


def brief(step: Step) -> str:
    """Spell a step in a word: `?` if it is unknown, and `~` with the likeliest if it is soft."""
    if isinstance(step, Mapping):
        return "~" + max(step, key=step.__getitem__, default="")
    return step if isinstance(step, str) else "?"


def all_symbols(steps: Steps) -> TypeGuard[list[str | None]]:
    """Tell whether no step is soft."""
    return isinstance(steps, list) and {str, type(None)}.issuperset(map(type, steps))


def _is_table(sequence: object) -> bool:
    return isinstance(sequence, np.ndarray) and sequence.ndim == 2 and sequence.dtype.kind in "biuf"
