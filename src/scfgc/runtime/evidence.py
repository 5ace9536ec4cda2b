"""Sequences as the kernel reads them: a row of scan likelihoods for each step."""

import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, compress
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .alphabet import LOG_FAINTEST, Alphabet, Likelihoods, SparseMap, Steps, column_names
from .errors import InputError
from .kernels.arithmetic import BEST, PLAIN, Arithmetic, Numbers
from .tables import Flags, Floats, Integers, Tables

Item = TypeVar("Item")

_BATCH_CELLS = 1 << 20
# The most that is kept for steps such as `left&lift`. Any others are read as soft steps.
_JOINED_CELLS = 1 << 22
# Likelihoods within this ratio of each other differ only by rounding.
_SAME = 1e-12


class Evidence(NamedTuple):
    """A batch. Sequence i is the steps from `bounds[i]` to `bounds[i + 1]`.

    For symbols, `codes` index the alphabet. For soft input they index `soft`, the likelihoods of
    the terminals, and `log_scales` holds what was divided out of each step. `logs` is as in
    `Likelihoods`.
    """

    codes: Integers
    bounds: Integers
    lengths: list[int]
    soft: Floats | None = None
    log_scales: Floats | None = None
    logs: Floats | None = None

    @staticmethod
    def of_symbols(codes: Integers, lengths: list[int]) -> "Evidence":
        return Evidence(codes, np.array([0, *accumulate(lengths)], np.int32), lengths)

    @staticmethod
    def of_likelihoods(table: Floats, log_scales: Floats | None, lengths: list[int]) -> "Evidence":
        codes = np.arange(len(table), dtype=np.int32)
        return Evidence.of_symbols(codes, lengths)._replace(soft=table, log_scales=log_scales)

    @staticmethod
    def of_parts(parts: list[Likelihoods]) -> "Evidence":
        """Each part is a sequence."""
        table = np.concatenate([part.table for part in parts])
        scales = np.concatenate([part.log_scales for part in parts])
        found = Evidence.of_likelihoods(table, scales, list(map(len, parts)))
        if all(part.logs is None for part in parts):
            return found
        return found._replace(logs=np.concatenate([part.exact_logs() for part in parts]))

    def sequence_scales(self) -> Floats:
        if self.log_scales is None:
            return np.zeros(len(self.lengths))
        owners = np.repeat(np.arange(len(self.lengths)), self.lengths)
        return np.bincount(owners, self.log_scales, len(self.lengths)).astype(np.float64)

    def select(self, chosen: NDArray[np.bool_]) -> "Evidence":
        steps, lengths = np.repeat(chosen, self.lengths), list(compress(self.lengths, chosen))
        if self.soft is None:
            return Evidence.of_symbols(self.codes[steps], lengths)
        scales = None if self.log_scales is None else self.log_scales[steps]
        logs = None if self.logs is None else self.logs[steps]
        return Evidence.of_likelihoods(self.soft[steps], scales, lengths)._replace(logs=logs)


def several(items: Iterable[Item]) -> Iterable[Item]:
    if isinstance(items, str) or column_names(items):
        raise InputError("expected several sequences, not one string or frame")
    return items


def in_batches(
    items: Iterable[Item], steps_of: Callable[[Item], int], width: int
) -> Iterator[list[Item]]:
    """Cut the work into pieces, to bound the tables that soft input needs."""
    batch: list[Item] = []
    cells = 0
    for item in items:
        batch.append(item)
        cells += (steps_of(item) + 1) * width
        if cells > _BATCH_CELLS:
            yield batch
            batch, cells = [], 0
    if batch:
        yield batch


class _SymbolCodes(dict[Any, int]):
    """Works out a symbol's row when it is first seen, as a lexicon may have thousands."""

    def __init__(self, encoder: "Encoder") -> None:
        self.encoder = encoder

    def __missing__(self, step: object) -> int:
        if step is not None and not isinstance(step, str):
            raise TypeError("not a symbol")
        alphabet = self.encoder.alphabet
        if alphabet.has_faint_products:
            raise TypeError("only soft steps have the range")
        if step is not None and alphabet.conjunctions:
            self[step] = code = self.encoder.add_joined(step)
            return code
        if step is not None and step not in alphabet.index:
            column = alphabet.column(step)
            return self.encoder.foreign if column < 0 else self[alphabet.symbols[column]]
        code = self.encoder.foreign + 1 if step is None else alphabet.index[step]
        with self.encoder.lock:
            self.encoder.prepare(code)
            self[step] = code
        return code


class Encoder:
    """A column is a scan in some orientation. `views` gives each orientation's columns."""

    def __init__(self, tables: Tables, alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        self.foreign = len(alphabet.symbols)
        # Whether a best path gives a step that tells nothing all of a scan's weight, and not only
        # that of its likeliest terminal. Set it before anything is encoded.
        self.sums_unseen = False
        scans, terminals, weights = *tables.choices[:, :2].T, tables.choice_weights
        count = int(scans[-1]) + 1 if len(scans) else 0
        self.choice_starts = np.searchsorted(scans, np.arange(count + 1))
        if len(alphabet.turned) == 1:
            self.views = np.arange(count, dtype=np.int32)[None]
            self.columns = SparseMap(scans, terminals, weights, (len(alphabet.terminals), count))
        else:
            self._turn_scans(terminals, weights)
        self.lock = threading.Lock()
        self._codes = _SymbolCodes(self)
        # The codes after `foreign` are an unknown step's, and then those of these joined steps.
        self._joined: list[str] = []
        self._most_joined = _JOINED_CELLS // (self.columns.shape[1] + len(alphabet.symbols) + 1)
        self._prepared: set[int] = set()
        self._symbol_rows: dict[Arithmetic, Numbers] = {}
        self._rows_ready: dict[Arithmetic, int] = {}

    def _turn_scans(self, terminals: Integers, weights: Floats) -> None:
        columns: dict[tuple[tuple[int, float], ...], int] = {}
        runs = list(map(slice, self.choice_starts[:-1], self.choice_starts[1:]))
        views = [
            columns.setdefault(
                tuple(sorted(zip(turned[run], weights[run], strict=True))), len(columns)
            )
            for turned in self.alphabet.turned[:, terminals]
            for run in runs
        ]
        self.views = np.array(views, dtype=np.int32).reshape(len(self.alphabet.turned), len(runs))
        cells = np.array([(at, *cell) for at, own in enumerate(columns) for cell in own]).reshape(
            -1, 3
        )
        shape = (len(self.alphabet.terminals), len(columns))
        self.columns = SparseMap(
            cells[:, 0].astype(np.int32), cells[:, 1].astype(np.int32), cells[:, 2], shape
        )

    def encode(self, sequences: list[Steps]) -> Evidence:
        lengths = list(map(len, sequences))
        try:
            if Likelihoods not in map(type, sequences):
                lists: list[Any] = sequences
                steps = lists[0] if len(lists) == 1 else chain.from_iterable(lists)
                codes = np.fromiter(map(self._codes.__getitem__, steps), np.int32, sum(lengths))
                return Evidence.of_symbols(codes, lengths)
        except TypeError:
            pass  # Some step is soft.
        return Evidence.of_parts(list(map(self.alphabet.weigh, sequences)))

    def add_joined(self, step: str) -> int:
        with self.lock:
            if len(self._joined) > self._most_joined:
                raise TypeError("no room for another step")
            self._joined.append(step)
            return self.foreign + 1 + len(self._joined)

    def rows(self, evidence: Evidence, arithmetic: Arithmetic) -> Numbers:
        """Return the table that the evidence's codes index."""
        if evidence.soft is not None:
            if evidence.logs is not None:
                return self._fold_logs(evidence.logs, evidence.soft, arithmetic)
            return self._fold(evidence.soft, arithmetic)
        if self._rows_ready.get(arithmetic, 0) < self.foreign + 2 + len(self._joined):
            with self.lock:
                self._extend_rows(arithmetic)
        return self._symbol_rows[arithmetic]

    def _extend_rows(self, arithmetic: Arithmetic) -> None:
        needed, table = self.foreign + 2 + len(self._joined), self._symbol_rows.get(arithmetic)
        if table is None:
            table = np.empty((self.foreign + 2, self.columns.shape[1]), arithmetic.dtype)
            table[self.foreign] = arithmetic.zero
            for code in self._prepared:
                table[code] = self._fold(self.symbol_likelihoods(code), arithmetic)
        ready = self._rows_ready.get(arithmetic, self.foreign + 2)
        if needed > len(table):
            table = np.resize(table, (2 * needed, table.shape[1]))
        if needed > ready:
            table[ready:needed] = self._fold(
                self._joined_likelihoods(range(ready, needed)), arithmetic
            )
        self._symbol_rows[arithmetic], self._rows_ready[arithmetic] = table, needed

    def terminal_likelihoods(self, evidence: Evidence) -> tuple[NDArray[Any], Floats]:
        """Return each step's row of a table, and the table."""
        if evidence.soft is not None:
            return evidence.codes, evidence.soft
        codes, places = np.unique(evidence.codes, return_inverse=True)
        joined = codes > self.foreign + 1
        rows = [*map(self.symbol_likelihoods, codes[~joined].tolist())]
        if joined.any():
            rows.append(self._joined_likelihoods(codes[joined].tolist()))
        return places, np.concatenate([np.empty((0, len(self.alphabet.terminals))), *rows])

    def prepare(self, code: int) -> None:
        self._prepared.add(code)
        for arithmetic, table in self._symbol_rows.items():
            table[code] = self._fold(self.symbol_likelihoods(code), arithmetic)

    def symbol_likelihoods(self, code: int) -> Floats:
        if code > self.foreign + 1:
            return self._joined_likelihoods([code])
        observed = np.full((1, self.foreign), float(code > self.foreign))
        observed[0, code : code + 1] = 1
        return self._unscaled(observed)

    def _joined_likelihoods(self, codes: Iterable[int]) -> Floats:
        steps = [self._joined[code - self.foreign - 2] for code in codes]
        return self._unscaled(self.alphabet.observe_joined(steps))

    def _unscaled(self, observed: Floats) -> Floats:
        if not self.alphabet.conjunctions:
            return self.alphabet.noise.apply(observed)
        found = self.alphabet.likelihoods(observed)
        return found.table * np.exp(found.log_scales)[:, None]

    def _fold(self, likelihoods: Floats, arithmetic: Arithmetic) -> Numbers:
        folded = self.columns.apply(likelihoods, arithmetic.combine)
        if self.sums_unseen and arithmetic is BEST:
            unseen = _tell_nothing(likelihoods)
            folded[unseen] = self.columns.apply(likelihoods[unseen])
        return np.ascontiguousarray(arithmetic.from_floats(folded))

    def _fold_logs(self, logs: Floats, likelihoods: Floats, arithmetic: Arithmetic) -> Numbers:
        folded = self.columns.apply_to_logs(logs, arithmetic.combine)
        if self.sums_unseen and arithmetic is BEST:
            unseen = _tell_nothing(likelihoods)
            folded[unseen] = self.columns.apply_to_logs(logs[unseen])
        if arithmetic is PLAIN:
            # A result of zero is never trusted in plain numbers, so it is found again in wide.
            folded[((folded < LOG_FAINTEST) & (folded > -np.inf)).any(axis=1)] = -np.inf
        return np.ascontiguousarray(arithmetic.from_logs(folded))


def _tell_nothing(likelihoods: Floats) -> Flags:
    return likelihoods.min(axis=1, initial=np.inf) >= (1 - _SAME) * likelihoods.max(
        axis=1, initial=0
    )
