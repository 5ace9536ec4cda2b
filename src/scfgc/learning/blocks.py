"""Finds sub-activities: blocks of symbols that come together, and stages of blocks in any order.

An example is cut into runs of one block's symbols. Each block's longest run is its turn, if that
keeps the stages in order, and every other run is an extra.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import groupby, pairwise
from typing import NamedTuple

from .chains import Chain, Word
from .groups import tight_groups
from .search import Move, climb

MOST_SYMBOLS = 40
# A shuffle is written out through its subsets, so each block more doubles the grammar's size.
MOST_SHUFFLED = 6
_SEARCHED_STEPS = 3_000
_MERGERS = 12
_GROUPS = 4
# In nats, for each block too many in a shuffle.
_FORBIDDEN = 1e9


class Plan(NamedTuple):
    """A new stage begins at each cut, which is a share of the way through an example."""

    blocks: tuple[Word, ...]
    cuts: frozenset[float] = frozenset()


class Tally:
    """How a plan derives some examples. Blocks go by their places in the plan."""

    def __init__(self, plan: Plan, words: Mapping[Word, int], places: Mapping[str, float]) -> None:
        self.plan, self.examples = plan, sum(words.values())
        self.middles = [sum(map(places.__getitem__, own)) / len(own) for own in plan.blocks]
        stage_of = [sum(cut <= middle for cut in plan.cuts) for middle in self.middles]
        ordered = sorted(range(len(stage_of)), key=self.middles.__getitem__)
        self.stages = [list(own) for _, own in groupby(ordered, stage_of.__getitem__)]
        self.runs = [Counter[Word]() for _ in plan.blocks]
        self.turns, self.extras = Counter[int](), Counter[int]()
        # The extras after each block's turn. Those before any turn are under -1.
        self.extras_after = Counter[int]()
        self._orders = 0.0
        block_of = {each: at for at, own in enumerate(plan.blocks) for each in own}
        for word, count in words.items():
            runs = [(block, tuple(own)) for block, own in groupby(word, block_of.__getitem__)]
            turns, last = _turns(runs, stage_of), -1
            for at, (block, run) in enumerate(runs):
                self.runs[block][run] += count
                if at in turns:
                    self.turns[last := block] += count
                else:
                    self.extras[block] += count
                    self.extras_after[last] += count
            for _, own in groupby(turns, lambda at: stage_of[runs[at][0]]):  # noqa: B023
                self._orders += count * math.lgamma(len(list(own)) + 1)

    @cached_property
    def inner(self) -> "list[Tally | None]":
        """Each block's own blocks, where they explain its runs better than a chain does."""
        found = zip(map(find_blocks, self.runs), self.runs, strict=True)
        return [own if own and own.lead(runs) > 0 else None for own, runs in found]

    @cached_property
    def nested_score(self) -> float:
        """The score with inner blocks, which are too dear to seek for every plan."""
        found = zip(self.inner, self.runs, strict=True)
        return self.score + sum(own.lead(runs) for own, runs in found if own)

    def lead(self, words: Mapping[Word, int]) -> float:
        return self.nested_score - Chain(words).left_out_log()

    @property
    def too_many(self) -> int:
        """How many more blocks the stages have than can be shuffled."""
        return sum(max(len(own) - MOST_SHUFFLED, 0) for own in self.stages)

    @cached_property
    def score(self) -> float:
        """The log-likelihood of left-out steps."""
        log = _evidence([self.extras[at] for at in range(len(self.runs))]) - self._orders
        log += _evidence([self.extras_after[-1], self.examples])
        for block, runs in enumerate(self.runs):
            turns = self.turns[block]
            log += Chain(runs).left_out_log() if runs else 0
            log += _evidence([turns, self.examples - turns])
            log += _evidence([self.extras_after[block], turns])
        return log


def find_blocks(words: Mapping[Word, int]) -> Tally | None:
    """Start with a block for each symbol, and make the best change for as long as one gains."""
    places = _mean_places(words)
    if not 2 < len(places) <= MOST_SYMBOLS:
        return None
    searched, steps = dict[Word, int](), 0
    for word, count in Counter(words).most_common():
        if (steps := steps + len(word)) <= _SEARCHED_STEPS or not searched:
            searched[word] = count
    pairs = Counter[Word]()
    for word, count in words.items():
        for pair in pairwise(word):
            pairs[pair] += count

    def tallied(changes: Callable[[Tally, Counter[Word]], Iterator[Plan]]) -> Move[Tally]:
        return lambda tally: (Tally(plan, searched, places) for plan in changes(tally, pairs))

    def writable_gain(new: Tally, old: Tally) -> float:
        return new.score - old.score + _FORBIDDEN * (old.too_many - new.too_many)

    def climbed(blocks: Iterable[Word], *later: Move[Tally]) -> Tally:
        """The limit on a shuffle comes second, or it would force cuts before any block is found."""
        first = Tally(Plan(tuple(blocks)), searched, places)
        free = climb(first, [coarse], lambda new, old: new.score - old.score)
        return climb(free, [coarse, *later], writable_gain)

    def with_whole(group: Word, tally: Tally) -> Iterator[Tally]:
        """A block of symbols in any order pays only once it is whole, so it is tried so."""
        if not any(set(group) <= set(own) for own in tally.plan.blocks):
            kept = [own for own, inner in zip(tally.plan.blocks, tally.inner, strict=True) if inner]
            kept = [group, *(own for own in kept if set(own).isdisjoint(group))]
            rest = sorted(set(places).difference(*kept))
            if len((found := climbed([*kept, *((each,) for each in rest)])).runs) > 1:
                yield found

    coarse = tallied(_coarse_changes)
    best = climbed(((each,) for each in sorted(places)), tallied(_fine_changes), coarse)
    if len(best.runs) == 1:
        return None
    groups = (partial(with_whole, each) for each in tight_groups(searched)[:_GROUPS])
    best = climb(
        best,
        groups,
        lambda new, old: new.nested_score - old.nested_score - _FORBIDDEN * new.too_many,
    )
    whole = Tally(best.plan, words, places)
    return None if whole.too_many else whole


def _coarse_changes(tally: Tally, pairs: Counter[Word]) -> Iterator[Plan]:
    """Add or drop a cut, or merge two blocks that often touch."""
    blocks, cuts = tally.plan
    middles = sorted(set(tally.middles))
    within = [(a + b) / 2 for a, b in pairwise(middles) if not any(a < cut <= b for cut in cuts)]
    yield from (Plan(blocks, cuts ^ {cut}) for cut in [*sorted(cuts), *within])
    block_of = {each: own for own in blocks for each in own}
    touches, sizes = Counter[tuple[Word, ...]](), Counter[Word]()
    for (one, other), count in pairs.items():
        if block_of[one] != block_of[other]:
            touches[both := tuple(sorted((block_of[one], block_of[other])))] += count
            sizes.update(dict.fromkeys(both, count))
    ranked = sorted(
        touches, key=lambda both: -(touches[both] ** 2) / math.prod(map(sizes.__getitem__, both))
    )
    for first, second in ranked[:_MERGERS]:
        yield Plan((*(own for own in blocks if own not in (first, second)), first + second), cuts)


def _fine_changes(tally: Tally, pairs: Counter[Word]) -> Iterator[Plan]:
    """Move a symbol to a block of its own, or to the other block that it touches most."""
    blocks, cuts = tally.plan
    for home in blocks:
        for symbol in home * (len(home) > 1):
            rest = tuple(each for each in home if each != symbol)
            others = [own for own in blocks if own != home]
            yield Plan((*others, rest, (symbol,)), cuts)
            touches = {own: sum(pairs[symbol, e] + pairs[e, symbol] for e in own) for own in others}
            if near := max(touches, key=touches.__getitem__, default=None):
                yield Plan((*(own for own in others if own != near), rest, (*near, symbol)), cuts)


def _mean_places(words: Mapping[Word, int]) -> dict[str, float]:
    totals, counts = defaultdict[str, float](float), Counter[str]()
    for word, count in words.items():
        for at, symbol in enumerate(word):
            totals[symbol] += count * (at + 0.5) / len(word)
            counts[symbol] += count
    return {symbol: totals[symbol] / counts[symbol] for symbol in totals}


def _turns(runs: list[tuple[int, Word]], stage_of: list[int]) -> list[int]:
    """Of each block's longest run, keep the most steps that leave the stages in order."""
    longest: dict[int, int] = {}
    for at, (block, run) in enumerate(runs):
        if block not in longest or len(run) > len(runs[longest[block]][1]):
            longest[block] = at
    best: dict[int, tuple[int, list[int]]] = {-1: (0, [])}
    for at in sorted(longest.values()):
        stage = stage_of[runs[at][0]]
        steps, kept = max(own for last, own in best.items() if last <= stage)
        best[stage] = steps + len(runs[at][1]), [*kept, at]
    return max(best.values())[1]


def _evidence(counts: list[int]) -> float:
    """Return the log-probability of some draws, with half a count for each outcome beforehand."""
    own = sum(math.lgamma(count + 0.5) - math.lgamma(0.5) for count in counts)
    return own + math.lgamma(len(counts) / 2) - math.lgamma(sum(counts) + len(counts) / 2)
