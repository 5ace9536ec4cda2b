"""A regular grammar's chart, a block of steps at a time, so that its size is bounded.

The way forward keeps only the column before each block. The way back fills each block again.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.alphabet import Likelihoods, Steps
from ..runtime.engine import BOTH
from ..runtime.evidence import Evidence
from ..runtime.kernels.arithmetic import Arithmetic, Numbers
from ..runtime.kernels.chart import COLUMN
from ..runtime.parser import Parser
from ..runtime.stream import Stream
from ..runtime.tables import TOP_COUNT, Floats, Integers

BLOCK_CELLS = 1 << 21


class Block(NamedTuple):
    """Each step is the row of `likelihoods` that its code names. Columns are the author's terminals."""

    codes: Integers
    likelihoods: Likelihoods


class Blocks:
    """One sequence. Its steps go through the noise a block at a time too."""

    def __init__(self, parser: Parser, steps: Steps, width: int) -> None:
        """`width` is the most numbers that a step takes in any chart."""
        self._encoder, self.steps = parser.engine.encoder, steps
        self._size = max(BLOCK_CELLS // width, math.isqrt(len(steps)), 1)
        self._latest: tuple[int, Block] | None = None

    def __len__(self) -> int:
        return -(-len(self.steps) // self._size)

    def span(self, number: int) -> slice:
        return slice(number * self._size, (number + 1) * self._size)

    def evidence(self, number: int) -> Evidence:
        return self._encoder.encode([self.steps[self.span(number)]])

    def __getitem__(self, number: int) -> Block:
        if not self._latest or self._latest[0] != number:
            evidence = self.evidence(number)
            codes, table = self._encoder.terminal_likelihoods(evidence)
            likelihoods = Likelihoods(table, np.zeros(len(table)), evidence.logs)
            self._latest = number, Block(codes.astype(np.int32), likelihoods)
        return self._latest[1]

    @cached_property
    def whole(self) -> Likelihoods:
        return self._encoder.alphabet.weigh(self.steps)


class Filled(NamedTuple):
    """A block's chart: the column before it and one for each step, and the scans' likelihoods."""

    columns: Numbers
    rows: Numbers
    codes: Integers
    # The logs of the SENTENCE and PREFIX probabilities, without the steps' scales.
    logs: Floats


class Sweeper:
    """Fills a regular grammar's blocks, in one number system.

    `sources` gives, for each orientation, the author's terminal that each of the parser's reads.
    """

    def __init__(self, parser: Parser, arithmetic: Arithmetic, sources: NDArray[Any]) -> None:
        self.inside, self.states = parser.engine.inside(arithmetic), width_of(parser)
        self._sources, self._view = sources, parser.engine.encoder.views[:1]

    def fill(self, block: Block, orientation: int, before: Numbers | None) -> Filled:
        """Go on from a column, or else from the start."""
        inside, steps = self.inside, len(block.codes)
        turned = Evidence.of_parts([block.likelihoods.columns_at(self._sources[orientation])])
        rows = inside.encoder.rows(turned, inside.arithmetic)
        if len(inside.encoder.views) > 1:
            rows = np.ascontiguousarray(rows[:, self._view[0]])
        memory = inside.borrow(steps, keep=True)
        columns = memory.top.reshape(memory.kept_columns, -1)[: steps + 1]
        if before is not None:
            columns[0], memory.counters[:, COLUMN] = before, 0
        evidence = Evidence.of_symbols(block.codes, [steps])
        in_order = np.arange(rows.shape[1], dtype=np.int32)[None]
        resumes = before is not None
        scores = inside.run(memory, evidence, BOTH, resumes=resumes, views=in_order, rows=rows)
        # A copy, as another thread may borrow the chart next.
        filled = Filled(columns.copy(), rows, block.codes, scores.totals[0, 0])
        inside.give_back(memory)
        return filled

    def backwards(self, blocks: Blocks, orientation: int) -> Iterator[tuple[int, Filled]]:
        """Yield each block's number and chart, from the last to the first."""
        starts: list[Numbers | None] = [None]
        for number in range(len(blocks) - 1):
            starts.append(self.fill(blocks[number], orientation, starts[-1]).columns[-1].copy())
        for number in reversed(range(len(blocks))):
            yield number, self.fill(blocks[number], orientation, starts.pop())


def width_of(parser: Parser) -> int:
    return int(parser.tables.sections[TOP_COUNT])


def orientation_logs(parser: Parser, blocks: Blocks, arithmetic: Arithmetic) -> Floats:
    """Return each orientation's part of the sequence's probability, or of its best parse's."""
    if len(parser.alphabet.orientations) == 1:
        return np.zeros(1)
    stream = Stream(parser.engine, arithmetic)
    for number in range(len(blocks)):
        stream.read(blocks.evidence(number))
    return stream.totals(unfinished=False)[0, :-1]
