"""Sequences as the kernel reads them: a row of scan likelihoods for each step."""

import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, compress
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .alphabet import Alphabet, Likelihoods, SparseMap, Steps, column_names
from .errors import InputError
from .kernels.arithmetic import Arithmetic, Numbers
from .tables import Floats, Integers, Tables

Item = TypeVar("Item")

_BATCH_CELLS = 1 << 20


class Evidence(NamedTuple):
    """A batch. Sequence i is the steps from `bounds[i]` to `bounds[i + 1]`.

    For symbols, `codes` index the alphabet. For soft input they index `soft`, the likelihoods of
    the true terminals, and `log_scales` holds what was divided out of each step.
    """

    codes: Integers
    bounds: Integers
    lengths: list[int]
    soft: Floats | None = None
    log_scales: Floats | None = None

    @staticmethod
    def of_symbols(codes: Integers, lengths: list[int]) -> "Evidence":
        return Evidence(codes, np.array([0, *accumulate(lengths)], np.int32), lengths)

    @staticmethod
    def of_likelihoods(table: Floats, log_scales: Floats | None, lengths: list[int]) -> "Evidence":
        codes = np.arange(len(table), dtype=np.int32)
        return Evidence.of_symbols(codes, lengths)._replace(soft=table, log_scales=log_scales)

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
        return Evidence.of_likelihoods(self.soft[steps], scales, lengths)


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
        if step is not None and step not in alphabet.index:
            return self.encoder.foreign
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
        self._symbol_rows: dict[Arithmetic, Numbers] = {}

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
        parts = list(map(self.alphabet.weigh, sequences))
        table = np.concatenate([part.table for part in parts])
        return Evidence.of_likelihoods(
            table, np.concatenate([p.log_scales for p in parts]), lengths
        )

    def rows(self, evidence: Evidence, arithmetic: Arithmetic) -> Numbers:
        """Return the table that the evidence's codes index."""
        if evidence.soft is not None:
            return self._fold(evidence.soft, arithmetic)
        if arithmetic not in self._symbol_rows:
            table: Numbers = np.empty((self.foreign + 2, self.columns.shape[1]), arithmetic.dtype)
            table[self.foreign] = arithmetic.zero
            with self.lock:
                for code in self._codes.values():
                    table[code] = self._fold(self.symbol_likelihoods(code), arithmetic)
                self._symbol_rows[arithmetic] = table
        return self._symbol_rows[arithmetic]

    def terminal_likelihoods(self, evidence: Evidence) -> tuple[NDArray[Any], Floats]:
        """Return each step's row of a table, and the table."""
        if evidence.soft is not None:
            return evidence.codes, evidence.soft
        codes, places = np.unique(evidence.codes, return_inverse=True)
        rows = map(self.symbol_likelihoods, codes.tolist())
        return places, np.concatenate([np.empty((0, len(self.alphabet.terminals))), *rows])

    def prepare(self, code: int) -> None:
        for arithmetic, table in self._symbol_rows.items():
            table[code] = self._fold(self.symbol_likelihoods(code), arithmetic)

    def symbol_likelihoods(self, code: int) -> Floats:
        observed = np.full((1, self.foreign), float(code > self.foreign))
        observed[0, code : code + 1] = 1
        return self.alphabet.emission.apply(observed)

    def _fold(self, likelihoods: Floats, arithmetic: Arithmetic) -> Numbers:
        return np.ascontiguousarray(
            arithmetic.from_floats(self.columns.apply(likelihoods, arithmetic.combine))
        )
