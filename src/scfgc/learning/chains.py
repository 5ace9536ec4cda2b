"""What follows what: an n-gram that remembers only as far back as pays.

Each context gives up a little of every count to the next shorter one, as in Kneser and Ney's
smoothing, and the grammar says so with an alternative that leads to that context's rule.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from ..language.syntax import EPSILON
from .spelling import Names, choice, title

Word = tuple[str, ...]
# It stands before each word, and after it. No symbol is empty.
EDGE = ""
DISCOUNT = 0.75
# In nats: what a longer context must gain on the steps that are left out in turn.
CONTEXT_COST = 1.0


class Chain:
    """`words` are counted. Contexts hold up to `depth` symbols, and `room` may hold over one."""

    def __init__(self, words: Mapping[Word, int], depth: int = 1, room: int = 0) -> None:
        self._seen: dict[Word, Counter[str]] = defaultdict(Counter)
        for word, count in words.items():
            padded = (EDGE, *word, EDGE)
            for at in range(1, len(padded)):
                for back in range(1, min(depth, at) + 1):
                    self._seen[padded[at - back : at]][padded[at]] += count
        self._kept: list[Word] = [context for context in self._seen if len(context) == 1]
        for _ in range(room if depth > 1 else 0):
            if not self._lengthen():
                break

    def _lengthen(self) -> bool:
        kept = set(self._kept)
        gains = {
            context: gain
            for context, gain in self._gains.items()
            if context not in kept and context[1:] in kept and context[:-1] in kept
        }
        self._kept += sorted(gains, key=gains.__getitem__)[-1:]
        return bool(gains)

    @cached_property
    def _gains(self) -> dict[Word, float]:
        gains = {}
        for context, own in self._seen.items():
            if len(context) > 1:
                shorter = self._seen[context[1:]]
                lower = {each: _left_out(shorter, each, 1 / len(self._seen)) for each in own}
                gains[context] = sum(
                    count * math.log(_left_out(own, each, lower[each]) / lower[each])
                    for each, count in own.items()
                )
        return {context: gain for context, gain in gains.items() if gain > CONTEXT_COST}

    @cached_property
    def counts(self) -> dict[Word, Counter[str]]:
        """A longer context takes its counts from the shorter, and leaves one of each kind."""
        counts = {context: Counter(self._seen[context]) for context in self._kept}
        counts[()] = Counter()
        for context in self._kept:
            for each, count in self._seen[context].items():
                counts[context[1:]][each] += 1 - count * (len(context) > 1)
        return counts

    def left_out_log(self) -> float:
        """Return the log-likelihood of a chain of depth 1, with each step left out in turn."""
        anywhere = self.counts[()]
        total = anywhere.total()
        return sum(
            count * math.log(_left_out(own, each, anywhere[each] / total))
            for own in self._seen.values()
            for each, count in own.items()
        )

    def rules(
        self, head: str, names: Names, item: Callable[[str], str], is_open: bool = False
    ) -> Iterator[str]:
        """`item` spells a symbol. An open chain also takes the symbols that it never saw.

        Any other chain derives at least one symbol.
        """
        own = sorted(self._kept, key=lambda context: context[::-1])
        called = {
            context: names.new("_" + "/".join(title(each or "first") for each in context))
            for context in own
            if context != (EDGE,)
        }
        called[()] = names.new("_Any" if is_open else f"_In{head.lstrip('_')}")
        # A rule that a longer context falls back on is split from its symbol.
        shorter = [context[1:] for context in own if len(context) > 1]
        rests = {each: names.new(f"_After{called[each][1:]}") for each in dict.fromkeys(shorter)}

        def after(context: Word, symbol: str) -> str:
            longer = (*context, symbol)
            found = (called.get(longer[at:]) for at in range(len(longer)))
            return next(filter(None, found)) if symbol else EPSILON

        def ways(context: Word) -> list[tuple[str, float]]:
            counts = self.counts[context]
            found = [(after(context, each), count - DISCOUNT) for each, count in counts.items()]
            spare, ends = DISCOUNT * len(counts), context != (EDGE,) or is_open
            if len(context) > 1:
                return [*found, (rests[context[1:]], spare)]
            # `_Any` always derives a symbol, so its share of the end is written here.
            end = spare * self.counts[()][EDGE] / self.counts[()].total() * ends
            weights = dict(found)
            weights[EPSILON], weights[called[()]] = weights.get(EPSILON, 0) + end, spare - end
            return [each for each in weights.items() if each[1]]

        yield choice(f"{head} -> ", ways((EDGE,)))
        for context in own:
            if context in rests:
                yield f"{called[context]} -> {item(context[-1])} {rests[context]}"
                yield choice(f"{rests[context]} -> ", ways(context))
            elif context != (EDGE,):
                yield choice(f"{called[context]} -> {item(context[-1])} ", ways(context))
        anywhere = [(after((), each), float(n)) for each, n in self.counts[()].items() if each]
        unseen = [(f". {called[()]}?", DISCOUNT * max(self._rare, 1))] * is_open
        yield choice(f"{called[()]} -> ", anywhere + unseen)

    @property
    def _rare(self) -> int:
        """How many symbols came only once, which is about how many new ones are to come."""
        return sum(own.total() == 1 for context, own in self._seen.items() if len(context) == 1)


def _left_out(counts: Counter[str], symbol: str, lower: float) -> float:
    """Return a symbol's chance in a context, had one of its own counts not been seen."""
    if not (total := counts.total() - 1):
        return lower
    own = counts[symbol] - 1
    return (max(own - DISCOUNT, 0) + DISCOUNT * (len(counts) - (not own)) * lower) / total
