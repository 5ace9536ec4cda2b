"""The arrays behind a chart, which grow when the kernel asks."""

import math
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .compaction import Compaction
from .errors import LimitError, option
from .kernels.arithmetic import Arithmetic
from .kernels.chart import COUNTER_COUNT, ENTRIES, LOW, NOWHERE, SLOTS, STORED
from .kernels.sweep import NEEDS_SLOTS, NEEDS_STORE
from .tables import GROUP_COUNT, LINE_COUNT, ROW_COUNT, TOP_COUNT, Tables

MAX_CHART_BYTES = 4 << 30
_FIRST_STORE = 64
_WORTH_COMPACTING = 512
_WORTH_PROJECTING = 8 << 20
_CACHE_LINE, _WORTH_ALIGNING = 64, 2048
# In the order that `chart_at` takes them.
_ARRAYS = ("cells", "spans", "top", "kept", "store", "entries", "directory", "counters")
_get_arrays = attrgetter(*_ARRAYS)


def is_regular(tables: Tables) -> bool:
    return bool(tables.sections[ROW_COUNT] == 1)


def aligned(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Return an empty array that starts on a cache line, as vector instructions like."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < _WORTH_ALIGNING:
        return np.empty(shape, dtype)
    block = np.empty(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, block, -block.ctypes.data % _CACHE_LINE)


class Memory:
    """Room for one grammar in so many orientations at once.

    They are the lanes of one chart if the grammar is regular, and have a chart each if it is not.
    If `kept_columns` is given, the charts keep that many whole.
    """

    def __init__(
        self,
        tables: Tables,
        arithmetic: Arithmetic,
        orientations: int,
        slots: int = 64,
        kept_columns: int = 0,
    ) -> None:
        self.tables, self.arithmetic, self.kept_columns = tables, arithmetic, kept_columns
        sections = tables.sections
        self.lines, self.bytes = int(sections[LINE_COUNT]), 0
        self._doubled_at = 0
        columns, rows = max(kept_columns, 1), int(sections[ROW_COUNT])
        # With no calls there is only ROOT, which is never given a slot.
        self._regular = is_regular(tables)
        charts, self.lanes = (1, orientations) if self._regular else (orientations, 1)
        slots = _padded(1 if self._regular else slots)
        self.cells = self._new((charts, self.lines * slots), arithmetic.dtype)
        self.cells.fill(arithmetic.zero)
        self.spans = np.zeros((charts, self.lines, 2), np.int32)
        self.spans[:, :, LOW] = NOWHERE
        tops = columns * int(sections[TOP_COUNT]) * self.lanes
        self.top = self._new((charts, tops), arithmetic.dtype)
        self.kept = self._new((charts, columns, rows, 3), np.int32)
        if self._regular:
            self.kept[:] = NOWHERE, 0, 0
        self.store = self._new((charts, _FIRST_STORE), arithmetic.dtype)
        self.entries = self._new((charts, _FIRST_STORE // 8, 4), np.int32)
        self.directory = self._new((charts, slots, int(sections[GROUP_COUNT]) + 2), np.int32)
        self.counters = np.zeros((charts, COUNTER_COUNT), np.int32)

    @property
    def arrays(self) -> tuple[NDArray[Any], ...]:
        return _get_arrays(self)

    @property
    def slots(self) -> int:
        return int(self.directory.shape[1])

    def twins(self) -> list[NDArray[Any]]:
        """Return room for one chart's outside weights: its cells, top and store."""
        return [np.empty_like(each[0]) for each in (self.cells, self.top, self.store)]

    def copy(self) -> "Memory":
        twin = object.__new__(Memory)
        twin.__dict__.update(self.__dict__)
        # A regular grammar writes to nothing else.
        for name in ("top", "counters") if self._regular else _ARRAYS:
            old = self.__dict__[name]
            twin.__dict__[name] = new = aligned(old.shape, old.dtype)
            new[...] = old
        return twin

    def top_places(self) -> NDArray[np.intp]:
        """Return the place in `top` of each orientation, kept column and state."""
        places = np.arange(self.top.size).reshape(len(self.top), self.kept_columns, -1, self.lanes)
        return np.moveaxis(places, -1, 0).reshape(-1, *places.shape[1:3])

    def make_room(self, lack: int, steps_done: int, steps_left: int, beam: float | None) -> None:
        counter = {NEEDS_SLOTS: SLOTS, NEEDS_STORE: STORED}.get(lack, ENTRIES)
        used = self.counters[:, counter].max()
        if used >= _WORTH_COMPACTING and not self.kept_columns:
            for chart in zip(*self.arrays, strict=True):
                Compaction(self.tables, self.arithmetic, chart).run(beam)
            if self.counters[:, counter].max() <= used // 2:
                return
        if lack == NEEDS_SLOTS:
            charts, slots = len(self.cells), _padded(2 * self.slots)
            grid = self.cells.reshape(charts * self.lines, -1)
            self.cells = self._longer(grid, slots, self.arithmetic.zero).reshape(charts, -1)
            self.directory = self._longer(self.directory, slots)
        elif lack == NEEDS_STORE:
            self._refuse_early(steps_done, steps_left)
            self.store = self._longer(self.store, 2 * self.store.shape[1])
        else:
            self.entries = self._longer(self.entries, 2 * self.entries.shape[1])

    def _refuse_early(self, steps_done: int, steps_left: int) -> None:
        """Filling the store up to the limit can take many minutes, so its growth is projected."""
        before, self._doubled_at = self._doubled_at, steps_done
        # Doubling within half as many steps again is quadratic growth.
        if self.store.nbytes > _WORTH_PROJECTING and before < steps_done < 1.5 * before:
            projected = self.store.nbytes * (1 + steps_left / steps_done) ** 2
            if projected > MAX_CHART_BYTES:
                raise _too_large()

    def _longer(self, old: NDArray[Any], length: int, filler: Any = None) -> NDArray[Any]:
        self.bytes -= old.nbytes
        new = self._new((len(old), length, *old.shape[2:]), old.dtype)
        new[:, : old.shape[1]] = old
        if filler is not None:
            new[:, old.shape[1] :] = filler
        return new

    def _new(self, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
        self.bytes += math.prod(map(int, shape)) * np.dtype(dtype).itemsize
        if self.bytes > MAX_CHART_BYTES:
            raise _too_large()
        return aligned(shape, dtype)


def _too_large() -> LimitError:
    return LimitError(
        f"the chart would pass the limit of {MAX_CHART_BYTES >> 30} GB: cut the input into shorter "
        f"sequences. Probabilities need less than a tree or {option('fill')}, and less still with {option('beam')}"
    )


def _padded(slots: int) -> int:
    """Round up to an odd number of cache lines, so that rows do not fight over the same sets."""
    return (-(-slots // 8) | 1) * 8
