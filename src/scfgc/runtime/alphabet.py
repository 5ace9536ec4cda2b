"""Symbols, and how a step of input becomes a likelihood for each true terminal."""

import math
import warnings
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import Any, Protocol, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .channels import Conjunctions, in_small_products
from .errors import InputError, InputWarning, warn
from .kernels.arithmetic import quiet_log
from .tables import Floats, Integers, Orientation, Tables

Step = str | Mapping[str, float] | NDArray[Any] | None


# Joins the symbols that one step has in several channels.
CHANNEL_JOINT = "&"
# In a grammar that has this terminal, it stands for every symbol that the grammar lacks.
OTHER = "…"
_MOST_NAMED_OTHERS = 10
# Doubles cannot be trusted with a likelihood this far below its step's greatest.
FAINTEST = 1e-280
LOG_FAINTEST = math.log(FAINTEST)
_LOG_ROOM_BELOW = math.log(1e-25)


@dataclass(frozen=True)
class Likelihoods:
    """Steps that have been through the noise: each terminal's likelihood, at most 1."""

    table: Floats
    log_scales: Floats
    # The exact logs, if some entries are too faint for `table`. There, each step's faint entries
    # are lifted together to FAINTEST, so that a choice among them is still made rightly.
    logs: Floats | None = None
    # With several channels, what these were made from: one sensor's table, or the fused logs.
    observed: Floats | None = None
    true_logs: Floats | None = None

    @staticmethod
    def of_logs(logs: Floats) -> "Likelihoods":
        peaks = np.nan_to_num(logs.max(axis=1, initial=-np.inf), neginf=0.0)
        ratios = logs - peaks[:, None]
        faint = (ratios < LOG_FAINTEST) & (ratios > -np.inf)
        if not faint.any():
            return Likelihoods(np.exp(ratios), peaks)
        tops = np.max(ratios, axis=1, keepdims=True, where=faint, initial=np.finfo(float).min)
        lifted = np.clip(ratios - tops, _LOG_ROOM_BELOW, 0) + LOG_FAINTEST
        return Likelihoods(np.exp(np.where(faint, lifted, ratios)), peaks, ratios)

    @property
    def shown(self) -> Floats:
        """A table whose columns follow the alphabet's symbols, as far as they go."""
        if self.true_logs is not None:
            return np.exp(self.true_logs)
        return self.table if self.observed is None else self.observed

    def exact_logs(self) -> Floats:
        return quiet_log(self.table) if self.logs is None else self.logs

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, steps: slice | NDArray[Any]) -> "Likelihoods":
        return self._each(lambda table, _: table[steps])

    def columns_at(self, terminals: NDArray[Any]) -> "Likelihoods":
        """Return these steps for a grammar whose terminals each stand for one of this one's."""
        logs = None if self.logs is None else self.logs[:, terminals]
        return Likelihoods(self.table[:, terminals], self.log_scales, logs)

    def padded(self, steps: int) -> "Likelihoods":
        """Return these steps, and then so many unknown ones."""
        return self._each(
            lambda table, unknown: np.concatenate(
                [table, np.full((steps, *table.shape[1:]), unknown)]
            )
        )

    def _each(self, change: Callable[[Floats, float], Floats]) -> "Likelihoods":
        """`change` takes an array, and what an unknown step has in it."""
        return Likelihoods(
            change(self.table, 1.0),
            change(self.log_scales, 0.0),
            None if self.logs is None else change(self.logs, 0.0),
            None if self.observed is None else change(self.observed, 1.0),
            None if self.true_logs is None else change(self.true_logs, 0.0),
        )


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
        if len(self.inputs) == self.shape[1]:  # Each output has one input, and nothing to combine.
            return table.take(self.inputs, axis=1) * self.weights
        if combine is np.add and self.shape[0] * self.shape[1] <= _DENSE_CELLS:
            # Not `@`: a BLAS would start threads that the small products cannot repay.
            return np.einsum("ki,io->ko", table, self.dense)
        return combine.reduceat(table[:, self.inputs] * self.weights, self.starts, axis=1)

    def apply_to_logs(self, logs: Floats, combine: np.ufunc = np.add) -> Floats:
        if not self.shape[1]:
            return np.empty((len(logs), 0))
        in_logs = np.logaddexp if combine is np.add else combine
        return in_logs.reduceat(logs[:, self.inputs] + quiet_log(self.weights), self.starts, axis=1)


def split_symbols(text: str, symbols: Container[str]) -> list[str]:
    """Split at white space, and a token that is no symbol at commas.

    Failing that it is split into characters, if each symbol is known to be just one.
    """

    def is_step(piece: str) -> bool:
        return piece in symbols or all(each in symbols for each in piece.split(CHANNEL_JOINT))

    found = []
    letters = isinstance(symbols, Iterable) and all(len(each) == 1 for each in symbols)
    for token in text.split():
        if token in symbols:
            found.append(token)
        elif "," in token and all(map(is_step, pieces := [p for p in token.split(",") if p])):
            found += pieces
        else:
            found += token if letters and all(each in symbols for each in token) else [token]
    return found


class Symbols:
    """What a step can be seen as. `channels` divides the symbols, if there are several."""

    def __init__(self, symbols: Iterable[str], channels: Sequence[Iterable[str]] = ()) -> None:
        self.symbols = tuple(symbols)
        self.index = {symbol: place for place, symbol in enumerate(self.symbols)}
        # Each channel's columns.
        self.channels = [[self.index[each] for each in own] for own in channels] or [
            [*self.index.values()]
        ]
        self.channel_of = np.zeros(len(self.symbols), np.intp)
        for number, columns in enumerate(self.channels):
            self.channel_of[columns] = number
        self._several = len(self.channels) > 1
        self._channel_numbers: list[int] = self.channel_of.tolist()
        self._named_others: set[str] = set()

    def column(self, symbol: str) -> int:
        """Return the column that a symbol is read as, or -1 if it is not in the alphabet."""
        if symbol in self.index or OTHER not in self.index:
            return self.index.get(symbol, -1)
        named = self._named_others
        if symbol not in named and len(named) < _MOST_NAMED_OTHERS:
            named.add(symbol)
            last = ". No more will be named" * (len(named) == _MOST_NAMED_OTHERS)
            _warn_of_other(symbol, last)
        return self.index[OTHER]

    def columns_of(self, step: str) -> list[int] | None:
        """Return the columns of a step such as `left&lift`, or None if it is not in the alphabet."""
        columns = [*map(self.column, step.split(CHANNEL_JOINT) if self._several else [step])]
        channels = {self._channel_numbers[each] for each in columns if each >= 0}
        return columns if len(channels) == len(columns) else None

    def observe_joined(self, steps: list[str]) -> Floats:
        """Return what `observe` would for steps such as `left&lift`, with no loop over them."""
        sizes = np.fromiter(map(str.count, steps, repeat(CHANNEL_JOINT)), np.intp, len(steps)) + 1
        rows, pieces = np.repeat(np.arange(len(steps)), sizes), CHANNEL_JOINT.join(steps)
        found = map(self.index.get, pieces.split(CHANNEL_JOINT), repeat(-1))
        if OTHER in self.index:
            found = map(self.column, pieces.split(CHANNEL_JOINT))
        columns = np.fromiter(found, np.intp, len(rows))
        known = np.zeros((len(steps), len(self.channels)), bool)
        known[rows, self.channel_of[columns]] = True
        table = (~known)[:, self.channel_of].astype(np.float64)
        table[rows, columns] = 1
        # A step with a foreign symbol, or two of one channel, is not in the alphabet.
        table[rows[columns < 0]] = table[known.sum(axis=1) < sizes] = 0
        return table

    def steps(self, sequence: Observations) -> Steps:
        """Return a sequence in a form that has a length and can be read twice."""
        if isinstance(sequence, str):
            return [*split_symbols(sequence, self.index)]
        if isinstance(sequence, list | Likelihoods) or _is_table(sequence):
            return sequence  # type: ignore[return-value]
        if isinstance(sequence, NamedLikelihoods) and OTHER in self.index:
            return [dict(zip(sequence.columns, row, strict=True)) for row in sequence.table]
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
            table = np.asarray(steps, dtype=np.float64)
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
        self._leave_unknown(table, [self.index[name] for name in known])
        try:
            table[:, [self.index[name] for name in known]] = np.transpose([frame[n] for n in known])
        except (TypeError, ValueError) as error:
            raise InputError(f"likelihoods are numbers: {error}") from error
        return table

    def _fill(self, row: Floats, step: Any) -> None:
        # A symbol with no column is one that the grammar never emits, so it adds nothing.
        if step is None:
            row[:] = 1
        elif isinstance(step, str):
            if step in self.index and not self._several:
                row[self.index[step]] = 1
            elif columns := self.columns_of(step):
                self._leave_unknown(row, columns)
                for column in columns:
                    row[column] = 1
        elif isinstance(step, Mapping):
            if self._several:
                self._leave_unknown(row, [at for at in map(self.column, step) if at >= 0])
            for symbol, likelihood in step.items():
                if not isinstance(symbol, str):
                    raise TypeError(f"symbols are strings, not {symbol!r}")
                if symbol in self.index and symbol != OTHER:
                    row[self.index[symbol]] = likelihood
                elif (other := self.column(symbol)) >= 0:
                    # The likeliest of them counts. A bad number must stay, to be refused.
                    least = np.minimum(row[other], likelihood)
                    row[other] = max(row[other], likelihood) if least >= 0 else least
        elif hasattr(step, "keys") and all(isinstance(key, str) for key in step.keys()):  # noqa: SIM118
            self._fill(row, dict(step))  # A row of a pandas frame.
        elif np.ndim(step) != 1:
            raise TypeError(f"{step!r} is not a symbol, a map of likelihoods or None")
        elif len(step) != len(row):
            raise self._wrong_width(len(step))
        else:
            row[:] = step

    def _leave_unknown(self, table: Floats, named: Iterable[int]) -> None:
        """Of several channels, one with none of its columns named is unknown."""
        if self._several:
            for silent in {*range(len(self.channels))} - {self._channel_numbers[c] for c in named}:
                table[..., self.channels[silent]] = 1

    def _wrong_width(self, width: int) -> InputError:
        names = " ".join(self.symbols[:20]) + " ..." * (len(self.symbols) > 20)
        return InputError(f"expected {len(self.symbols)} likelihoods a step ({names}), not {width}")


class Alphabet(Symbols):
    """A grammar's symbols, the true symbols behind them, and the terminals that its scans read.

    With one channel, the terminals are the true symbols.
    """

    def __init__(self, tables: Tables) -> None:
        self.terminals = tables.terminals
        self.terminal_index = {name: place for place, name in enumerate(self.terminals)}
        self.true_symbols = sum(tables.channels, ()) or tables.terminals
        self.missing = tables.missing
        self.directions = tables.directions
        missing = (tables.missing,) if tables.missing else ()
        channels = [own + missing * (place == 0) for place, own in enumerate(tables.channels)]
        super().__init__(self.true_symbols + missing, channels)
        shape = (len(self.symbols), len(self.true_symbols))
        self.noise = SparseMap(
            tables.emissions[:, 0], tables.emissions[:, 1], tables.emission_weights, shape
        )
        self.conjunctions = Conjunctions(tables) if tables.channels else None
        weights = tables.emission_weights, tables.factor_weights
        self._least_weight = max(math.prod(float(each.min(initial=1)) for each in weights), 1e-308)
        self.has_faint_products = bool(
            tables.channels and self._least_weight < FAINTEST ** (1 / len(tables.channels))
        )
        self.orientations: list[Orientation] = []
        onward, reflected = tables.turns.T
        rows = []
        for mirrored in (False, True)[: 1 + tables.mirrors]:
            row = reflected if mirrored else np.arange(len(self.terminals), dtype=np.int32)
            for turn in range(len(self.directions) if tables.rotates else 1):
                degrees = turn and 360 * turn / len(self.directions)
                self.orientations.append(Orientation(degrees, mirrored))
                rows.append(row)
                row = onward[row]
        # For each orientation, what each of the grammar's terminals becomes.
        self.turned = np.array(rows, dtype=np.int32)

    @cached_property
    def emission(self) -> SparseMap:
        """The chance that each terminal is seen as each symbol, in that symbol's channel."""
        if not self.conjunctions:
            return self.noise
        matrix = self.conjunctions.chances @ self.noise.dense.T
        outputs, inputs = (each.astype(np.int32) for each in np.nonzero(matrix))
        return SparseMap(outputs, inputs, matrix[outputs, inputs], (matrix.shape[1], len(matrix)))

    def likelihoods(self, observed: Floats) -> Likelihoods:
        if self.conjunctions:
            return replace(self._conjoined(observed, self.conjunctions), observed=observed)
        peaks = observed.max(axis=1, initial=0.0)
        peaks[peaks == 0] = 1
        table = self.noise.apply(observed / peaks[:, None])
        if self._may_be_faint(table, observed, peaks):
            return Likelihoods.of_logs(self.true_logs(observed))
        return Likelihoods(table, np.log(peaks))

    def _may_be_faint(self, table: Floats, observed: Floats, peaks: Floats) -> bool:
        """Tell whether an entry of `table` may be too faint for it, and not simply zero."""
        if not table.size or table.min() >= FAINTEST:
            return False
        return _has_some(observed, FAINTEST * max(float(peaks.max()) / self._least_weight, 1))

    def _conjoined(self, observed: Floats, conjunctions: Conjunctions) -> Likelihoods:
        with np.errstate(all="ignore"):
            by_factor = in_small_products(observed, self._seen_factors)
            table = conjunctions.multiply(by_factor)
            # Within this range no product leaves that of doubles, on the way or after scaling.
            reach = FAINTEST ** (-0.5 / len(self.channels))
            highest = by_factor.max(initial=0)
            least = 1 / reach / self._least_weight
        if highest > reach or (by_factor.min(initial=1) < 1 / reach and _has_some(observed, least)):
            return Likelihoods.of_logs(conjunctions.logs(self.true_logs(observed)))
        # Long sequences are parsed in wide numbers, so one bound serves for all the steps.
        bound = max(float(table.max(initial=0)), 1.0)
        return Likelihoods(table / bound, np.full(len(table), math.log(bound)))

    @cached_property
    def _seen_factors(self) -> Floats:
        assert self.conjunctions
        return self.noise.dense @ self.conjunctions.factors

    def true_logs(self, observed: Floats) -> Floats:
        """Return the log of each true symbol's likelihood, whatever the range."""
        if observed.max(initial=0) < 1 / FAINTEST:
            table = self.noise.apply(observed)
            if not self._may_be_faint(table, observed, np.ones(1)):
                return quiet_log(table)
        return self.noise.apply_to_logs(quiet_log(observed))

    def from_true_logs(self, logs: Floats) -> Likelihoods:
        if not self.conjunctions:
            return Likelihoods.of_logs(logs)
        found = Likelihoods.of_logs(self.conjunctions.logs(logs))
        return replace(found, true_logs=logs)

    def rejoined(self, steps: Steps) -> Steps:
        """Return steps that were fused for a grammar like this one, but for its numbers."""
        if not isinstance(steps, Likelihoods) or steps.true_logs is None:
            return steps
        return self.from_true_logs(steps.true_logs)

    def true_likelihoods(self, steps: Likelihoods) -> Floats:
        """Return each true symbol's likelihood, in proportion to the others in its channel."""
        logs = steps.true_logs if steps.observed is None else self.true_logs(steps.observed)
        if logs is None or not self.conjunctions:
            return steps.table
        parts = [Likelihoods.of_logs(logs[:, span]).table for span in self.conjunctions.spans]
        return np.concatenate(parts, axis=1)

    def weigh(self, steps: Steps) -> Likelihoods:
        return steps if isinstance(steps, Likelihoods) else self.likelihoods(self.observe(steps))

    def fill_channels(self, filled: Floats, steps: Steps) -> Floats:
        """From each step's posterior over the terminals, return that over the true symbols."""
        if not self.conjunctions:
            return filled
        return self.conjunctions.fill(filled, self.true_likelihoods(self.weigh(steps)))

    def next_in_channels(self, chances: Sequence[float]) -> dict[str, float]:
        """From each terminal's chance of coming next, return each true symbol's."""
        if self.conjunctions:
            chances = (np.array(chances) @ self.conjunctions.chances).tolist()
        return dict(zip(self.true_symbols, chances, strict=True))


def _warn_of_other(symbol: str, more: str) -> None:
    """Python shows a warning once for each place, so all the models of a set share this one."""
    message = f"{symbol!r} is not in the grammar, so it is read as {OTHER!r}, any other symbol"
    warnings.warn(InputWarning(message + more), stacklevel=1)


def _has_some(observed: Floats, below: float) -> bool:
    return bool(((observed > 0) & (observed < below)).any())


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
