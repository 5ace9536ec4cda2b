"""The hierarchical Bayesian network of a grammar, after Pynadath and Wellman (1998).

Each span of a string has a symbol node and a production node. A symbol's parents are the
productions of the longer spans that share one of its ends, so tables grow quickly with the window.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import partial
from typing import NamedTuple

import numpy as np

from ..compiler.grammar import Terminal
from ..compiler.loading import GrammarLike, check
from ..compiler.pipeline import Checked, build_sensor_model
from ..language.syntax import quote
from ..runtime.errors import InputError, LimitError
from ..runtime.tables import Floats
from ..templating import templates
from .definitions import find_activities
from .interpolation import DEFAULT_WINDOW, check_window
from .spans import Spans, Split

MAX_PROBABILITIES = 10_000_000
MAX_NETWORK_WINDOW = 64

_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class Node(NamedTuple):
    name: str
    states: list[str]
    parents: "list[Node]"
    # An axis for each parent and then its own. It is made only once the size is known to be safe.
    table: Callable[[], Floats]

    @property
    def shape(self) -> list[int]:
        return [len(each.states) for each in (*self.parents, self)]


def write_network(
    grammar: GrammarLike,
    window: int = DEFAULT_WINDOW,
    activities: Iterable[str] | None = None,
) -> str:
    """Return the network for strings of up to `window` steps, as XMLBIF 0.3."""
    check_window(window)
    if window > MAX_NETWORK_WINDOW:
        raise LimitError(
            f"the network for a window of {window:,} has up to {window * (window + 2) + 2:,} nodes; "
            f"the limit is a window of {MAX_NETWORK_WINDOW}: use a smaller one"
        )
    nodes = list(_Network(check(grammar), window, activities).nodes())
    if (size := sum(math.prod(node.shape) for node in nodes)) > MAX_PROBABILITIES:
        count = f"{size:,}" if size < 10**15 else f"{Decimal(size):.1e}"
        raise _too_large(window, f"{len(nodes):,} nodes and {count}")
    return templates().get_template("network.xml.j2").render(nodes=nodes, rows=_rows, text=_text)


def _too_large(window: int, size: str) -> LimitError:
    return LimitError(
        f"the network for a window of {window} has {size} probabilities; the limit is "
        f"{MAX_PROBABILITIES:,}: use a smaller window. `scfgc activities` needs no network"
    )


class _Network:
    def __init__(self, checked: Checked, window: int, names: Iterable[str] | None) -> None:
        grammar, activities = find_activities(checked, names)
        self.alphabet, self.window = build_sensor_model(checked).alphabet, window
        spans = self.spans = Spans(grammar, (each.body for each in activities), window)
        joint = spans.inside[1:, spans.roots] * [float(each.prior) for each in activities]
        if not joint.any():
            raise InputError(f"no activity fits in a window of {window}: use a larger one")
        totals = joint.sum(axis=0)
        lengths = np.where(totals > 0, joint / np.where(totals > 0, totals, 1), 1 / window).T
        self.activity = Node(
            "Activity", [each.name for each in activities], [], lambda: totals / totals.sum()
        )
        self.length = Node(
            "Length", [str(n + 1) for n in range(window)], [self.activity], lambda: lengths
        )
        # For each length, a symbol node's states and a production node's. State 0 is none.
        self.symbols: dict[int, dict[int, int]] = defaultdict(dict)
        self.splits: dict[int, list[Split]] = {}
        for length in range(window, 0, -1):
            self.splits[length] = spans.splits([*self.symbols[length], *spans.roots], length)
            # One production node's table, which spares a large grammar the rest of the count.
            if (least := len(self.splits[length]) * len(self.symbols[length])) > MAX_PROBABILITIES:
                raise _too_large(window, f"over {least:,}")
            for item, left in self.splits[length] if length > 1 else ():
                for child, size in ((spans.heads[item], left), (spans.tails[item], length - left)):
                    self.symbols[size].setdefault(int(child), len(self.symbols[size]) + 1)

    def nodes(self) -> Iterator[Node]:
        """Yield the nodes, parents first. Spans count from 1."""
        yield from (self.activity, self.length)
        productions: dict[tuple[int, int], Node] = {}
        for length in range(self.window, 0, -1):
            symbols = ["(none)", *map(self._spelling, self.symbols[length])]
            splits = ["(none)"] + [
                self._spelling(item) + f" @{left}" * bool(left)
                for item, left in self.splits[length]
            ]
            for start in range(1, self.window - length + 2):
                parents = [self.activity, self.length] if start == 1 else []
                # The longer spans that this one could begin, and then those that it could end.
                longer = range(length + 1, self.window + 1)
                above = [(start, n) for n in longer] + [(start + length - n, n) for n in longer]
                above = [span for span in above if span in productions]
                if has_symbol := bool(above and self.symbols[length]):
                    table = partial(self._symbol_table, start, length, above)
                    givens = [productions[span] for span in above]
                    parents.append(Node(f"Symbol_{start}_{length}", symbols, givens, table))
                    yield parents[-1]
                if parents and self.splits[length]:
                    table = partial(self._production_table, length, start == 1, has_symbol)
                    productions[start, length] = Node(
                        f"Production_{start}_{length}", splits, parents, table
                    )
                    yield productions[start, length]
        yield from self._steps([productions.get((step + 1, 1)) for step in range(self.window)])

    def _symbol_table(self, start: int, length: int, above: list[tuple[int, int]]) -> Floats:
        """At most one parent puts a symbol here. In the cases that cannot arise, any will do."""
        states = self.symbols[length]
        chosen = np.zeros((), np.intp)
        for outer_start, outer in above:
            children, left = (
                (self.spans.heads, length)
                if outer_start == start
                else (self.spans.tails, outer - length)
            )
            own = [
                states[children[each.item]] if each.left == left else 0
                for each in self.splits[outer]
            ]
            chosen = np.maximum.outer(chosen, [0, *own])
        return (chosen[..., None] == np.arange(len(states) + 1)).astype(np.float64)

    def _production_table(self, length: int, is_first: bool, has_symbol: bool) -> Floats:
        """The span that is the whole string has the activity for its symbol."""
        symbols = [*self.symbols[length]] * has_symbol
        chances = self.spans.chances([*symbols, *self.spans.roots], length, self.splits[length])
        rows = np.pad(chances, ((1, 0), (1, 0)))
        rows[:, 0] = ~rows.any(axis=1)
        inner, whole = np.split(rows, [len(symbols) + 1])
        if not is_first:
            return inner
        table = np.tile(inner, (len(whole), self.window, 1, 1))
        table[:, length - 1] = whole[:, None]
        return table

    def _steps(self, terminals: list[Node | None]) -> Iterator[Node]:
        """Yield what is seen at each step: its terminal, turned and then passed through the noise."""
        alphabet, poses = self.alphabet, len(self.alphabet.orientations)
        nothing = "(none)"
        while nothing in alphabet.index:
            nothing = f"({nothing})"
        turning = []
        if poses > 1:
            states = [f"{'mirrored ' * m}{turn:g}" for turn, m in alphabet.orientations]
            turning = [Node("Orientation", states, [], lambda: np.full(poses, 1 / poses))]
        yield from turning

        def seen(columns: list[int]) -> Floats:
            items = (self.spans.items[each.item][0] for each in self.splits[1])
            places = [alphabet.terminal_index[e.name] for e in items if isinstance(e, Terminal)]
            chances = alphabet.emission.dense[columns].T[alphabet.turned[:, places]]
            table = np.pad(chances, ((0, 0), (1, 0), (1, 0)))
            table[:, 0, 0] = 1
            return table

        for step, terminal in enumerate(terminals, 1):
            # Given the terminal, the channels are independent.
            for channel, columns in enumerate(alphabet.channels, 1):
                name = f"Step_{step}" + f"_{channel}" * (len(alphabet.channels) > 1)
                states = [nothing, *(alphabet.symbols[each] for each in columns)]
                if terminal:
                    yield Node(name, states, [*turning, terminal], partial(seen, columns))
                else:
                    yield Node(name, states, [], partial(np.eye, 1, len(states)))

    def _spelling(self, item: int) -> str:
        parts = self.spans.items[item]
        return " ".join(part if isinstance(part, str) else quote(part.name) for part in parts)


def _rows(node: Node) -> str:
    values, places = np.unique(node.table(), return_inverse=True)
    words = np.array([repr(value).removesuffix(".0") for value in values.tolist()], object)
    return "\n".join(map(" ".join, words[places.reshape(-1, len(node.states))].tolist()))


def _text(state: str) -> str:
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], state)
