"""The exact posterior that each step lies in each chosen name.

The grammar is copied with each terminal tagged by the names around it, so that the outside pass
tells them apart. Noise and orientations stay outside: the copy reads the author's terminals.
"""

import math
from collections.abc import Collection, Iterator
from functools import cache

import numpy as np

from ..compiler.combining import add_contexts
from ..compiler.grammar import MAX_SYMBOLS, Grammar, Terminal, TooLarge
from ..compiler.pipeline import lower
from ..runtime.alphabet import Alphabet
from ..runtime.kernels.arithmetic import WIDE, Numbers
from ..runtime.kernels.jit import Runner
from ..runtime.kernels.sweep import PREFIX, SENTENCE
from ..runtime.memory import is_regular
from ..runtime.tables import FINAL_TOP, Floats
from .blocks import Blocks, Filled, Sweeper
from .kernels import retreat

_RETREAT = Runner(retreat, WIDE.name, WIDE.bindings)
# An orientation with less of the posterior than this cannot change a double.
_NEGLIGIBLE = 1e-18
# However many names a copy has, it may be this many times the grammar's size, and this much more.
_MOST_COPIES, _SPARE_SYMBOLS = 8, 20_000


class Tagged:
    """A copy of a grammar that tells, of each step, which of `names` it lies in."""

    def __init__(self, authored: Grammar, alphabet: Alphabet, names: tuple[str, ...]) -> None:
        size = sum(1 + len(each.body) for own in authored.productions.values() for each in own)
        # Past twice its size for each name, a copy for each is cheaper.
        room = min(2 * len(names) * size, _MOST_COPIES * size + _SPARE_SYMBOLS, MAX_SYMBOLS)
        grammar, meanings = Grammar(limit=room), list[tuple[int, frozenset[str]]]()

        @cache
        def stand_in(terminal: Terminal, around: frozenset[str]) -> Terminal:
            meanings.append((alphabet.terminal_index[terminal.name], around))
            return grammar.add_terminal(str(len(meanings)))

        grammar.start = add_contexts(grammar, authored, names, stand_in)
        self.names, self.parser = names, lower(grammar)
        self.is_regular = is_regular(self.parser.tables)
        self._sources = alphabet.turned[:, [source for source, _ in meanings]]
        self.sweeper = Sweeper(self.parser, WIDE, self._sources)
        self._by_terminal = np.array([[n in own for n in names] for _, own in meanings], float)
        firsts = self.parser.tables.choices[self.parser.engine.encoder.choice_starts[:-1], 1]
        self._by_scan = self._by_terminal[firsts]

    def posterior(self, blocks: Blocks, orientation: int) -> Floats:
        """Return a table of steps by names, for a sequence that is possible in this orientation."""
        if not self.is_regular:
            filled = self.parser.fill(blocks.whole.columns_at(self._sources[orientation]))
            assert filled is not None, "the author's grammar has a parse"
            return _shares(filled, self._by_terminal)
        found, outer = np.empty((len(blocks.steps), len(self.names))), None
        for number, block in self.sweeper.backwards(blocks, orientation):
            found[blocks.span(number)], outer = self.go_back(block, outer, ends=outer is None)
        return found

    def go_back(self, block: Filled, outer: Numbers | None, ends: bool) -> tuple[Floats, Numbers]:
        """Return a block's posteriors, and the outside weights before it.

        With none after it, the input either `ends` there or may go on in any way.
        """
        states, steps = self.sweeper.states, len(block.codes)
        if outer is None:
            logs = np.full(states, -math.inf)
            logs[FINAL_TOP if ends else slice(None)] = -block.logs[SENTENCE if ends else PREFIX]
            outer = WIDE.from_logs(logs)
        by_step, program = np.zeros((steps, len(self._by_scan))), self.sweeper.inside.program
        _RETREAT(
            lambda: 2 * steps * len(program[0]) * WIDE.cost,
            (program, *block[:3], outer, np.empty_like(outer), ends, by_step),
        )
        return _shares(by_step, self._by_scan), outer


def _shares(weights: Floats, members: Floats) -> Floats:
    return np.einsum("sk,kn->sn", weights, members) / weights.sum(axis=1, keepdims=True)


class Posteriors:
    """One copy serves for all the names, unless they can enclose each other in too many ways."""

    def __init__(self, grammar: Grammar, alphabet: Alphabet, names: tuple[str, ...]) -> None:
        self._grammar, self._alphabet, self._names = grammar, alphabet, names
        self._copy = cache(self._try_copy)

    def copies(self, wanted: Collection[str]) -> Iterator[Tagged]:
        """Yield copies that have these names among them. Each is built when it is first needed."""
        pending = [self._names]
        while pending:
            names = pending.pop()
            if any(name in wanted for name in names):
                found = self._copy(names)
                if isinstance(found, Tagged):
                    yield found
                else:
                    pending += found

    def _try_copy(self, names: tuple[str, ...]) -> Tagged | list[tuple[str, ...]]:
        try:
            return Tagged(self._grammar, self._alphabet, names)
        except TooLarge:
            if len(names) == 1:
                raise
            return [names[: len(names) // 2], names[len(names) // 2 :]]


def likely_orientations(logs: Floats) -> list[tuple[int, float]]:
    """Return those that count, each with its share of the posterior."""
    shares = np.exp(logs - logs.max())
    return [(at, p) for at, p in enumerate((shares / shares.sum()).tolist()) if p > _NEGLIGIBLE]
