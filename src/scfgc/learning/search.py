"""The one search: climb from a first guess, and judge grammars on examples that were held out."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..runtime.tables import Floats
from ..workflows.progress import Progress
from .learnt import HeldOut, Learnt

Item = TypeVar("Item")
# Yields what one kind of change could make of an item.
Move = Callable[[Item], Iterable[Item]]

FOLDS = 3
# No more folds are tried once this many steps have been held out.
ENOUGH_STEPS = 20_000
# A kind's designs are compared on about this many steps.
SAMPLED_STEPS = 12_000
# Tracks try no further kind once one is this accurate.
ENOUGH_ACCURACY = 0.995

# For each label, the numbers of some of its examples.
Rows = Mapping[str, Sequence[int]]


def climb(start: Item, moves: Iterable[Move[Item]], gain: Callable[[Item, Item], float]) -> Item:
    """Take each move in turn, for as long as the best that it offers gains on what is held."""
    best = start
    for move in moves:
        while offers := [(n, each) for each in move(best) if (n := gain(each, best)) > 0]:
            best = max(offers, key=lambda offer: offer[0])[1]
    return best


def spread(items: Sequence[Item], most: int) -> list[Item]:
    return [items[round(at)] for at in np.linspace(0, len(items) - 1, min(most, len(items)))]


class Entry(NamedTuple):
    """An example, by its label and its number there. One in fold -1 is never held out."""

    label: str
    number: int
    steps: int
    fold: int


def entries(lengths: Mapping[str, Sequence[int]]) -> list[Entry]:
    """Neighbours are often alike, so they share a fold."""
    return [
        Entry(label, at, steps, FOLDS * at // len(own) if len(own) >= FOLDS else -1)
        for label, own in lengths.items()
        for at, steps in enumerate(own)
    ]


class Marks(NamedTuple):
    """How grammars did on some held-out examples."""

    # How many answers were right, in each example or in each stretch of one, and out of how many.
    rights: Floats
    size: float
    # The log-likelihood, and the steps that it is of, with one for each end.
    log: float = 0.0
    steps: int = 0


@dataclass(frozen=True)
class Candidate:
    """A kind of grammar, and a design that picks one of that kind, if there is a choice."""

    kind: str
    # Returns None if it cannot describe the examples.
    fit: Callable[[Any, Rows], Learnt | None] = field(compare=False)
    mark: Callable[[Any, Learnt, Sequence[Entry]], Marks] = field(compare=False)
    design: Hashable = None
    moves: Sequence[Move[Any]] = field(default=(), compare=False)


class Judge:
    """Learns each candidate from all folds but one, and marks it on that one.

    `by_likelihood` says that all the candidates read the same steps.
    """

    def __init__(self, examples: Sequence[Entry], by_likelihood: bool) -> None:
        self._examples, self._by_likelihood = examples, by_likelihood
        self._marks: dict[tuple[Candidate, int], Marks | None] = {}
        self.folds, steps = list[int](), 0
        for fold in sorted({each.fold for each in examples} - {-1}, reverse=True):
            if steps < ENOUGH_STEPS:
                self.folds.append(fold)
            steps += sum(each.steps for each in examples if each.fold == fold)

    def sample(self) -> "Judge":
        """Return a judge with the same share of each label's examples in each fold."""
        if (share := SAMPLED_STEPS / sum(each.steps + 1 for each in self._examples)) >= 1:
            return self
        groups: dict[tuple[str, int], list[Entry]] = {}
        for each in self._examples:
            groups.setdefault((each.label, each.fold), []).append(each)
        kept = (spread(own, math.ceil(len(own) * share)) for own in groups.values())
        return Judge(sorted(each for own in kept for each in own), self._by_likelihood)

    def gain(self, new: Candidate, old: Candidate) -> float:
        """Return how many more answers `new` gets right, less the standard error of that.

        A design is dropped as soon as it falls behind. A level one may still win by likelihood.
        """
        differences, logs = np.zeros(0), np.zeros(2)
        for fold in self.folds:
            ours, theirs = self._marked(new, fold), self._marked(old, fold)
            if not (ours and theirs):
                return 1.0 if ours else -1.0
            differences = np.append(differences, ours.rights - theirs.rights)
            logs += ours.log, theirs.log
            if differences.sum() < 0 and new.kind == old.kind:
                break
        more = float(differences.sum())
        if self._by_likelihood and more >= 0 and logs[0] > logs[1]:
            return more + 1 - math.exp(logs[1] - logs[0])
        return more - float(np.linalg.norm(differences))

    def figures(self, candidate: Candidate) -> HeldOut | None:
        found = [self._marked(candidate, fold) for fold in self.folds]
        if not (marks := [each for each in found if each and each.size]) or None in found:
            return None
        right = sum(float(each.rights.sum()) for each in marks)
        size, log, steps = np.sum([each[1:] for each in marks], axis=0).tolist()
        if not steps:
            return HeldOut(round(size), right / size, None, "fixes")
        has_rivals = len({each.label for each in self._examples}) > 1
        perplexity = float(np.exp(-log / steps)) if self._by_likelihood or not has_rivals else None
        return HeldOut(round(size), right / size if has_rivals else None, perplexity)

    def _marked(self, candidate: Candidate, fold: int) -> Marks | None:
        if (candidate, fold) not in self._marks:
            rest = rows_of(each for each in self._examples if each.fold != fold)
            held = [each for each in self._examples if each.fold == fold]
            learnt = candidate.fit(candidate.design, rest)
            marks = candidate.mark(candidate.design, learnt, held) if learnt else None
            self._marks[candidate, fold] = marks
        return self._marks[candidate, fold]


def rows_of(examples: Iterable[Entry]) -> Rows:
    rows: dict[str, list[int]] = {}
    for each in examples:
        rows.setdefault(each.label, []).append(each.number)
    return rows


def search(
    kinds: Iterator[Candidate], examples: Sequence[Entry], by_likelihood: bool, progress: Progress
) -> Learnt | None:
    """Find each kind's best design, and learn the best kind from all. The first wins a tie."""
    judge = Judge(examples, by_likelihood)
    ranked, figures = list[Candidate](), dict[str, HeldOut]()
    for first in kinds:
        found = _best_design(first, judge.sample(), progress)
        ranked.insert(0 if ranked and judge.gain(found, ranked[0]) > 0 else len(ranked), found)
        if own := judge.figures(found):
            figures[found.kind] = own
            if not by_likelihood and (own.accuracy or 0) >= ENOUGH_ACCURACY:
                break
    for each in ranked:
        if learnt := each.fit(each.design, rows_of(examples)):
            return replace(learnt, kind=each.kind, held_out=figures)
    return None


def _best_design(first: Candidate, judge: Judge, progress: Progress) -> Candidate:
    def gain(new: Hashable, old: Hashable) -> float:
        return judge.gain(replace(first, design=new), replace(first, design=old))

    moves = progress(first.moves, len(first.moves), f"changes to {first.kind}")
    return replace(first, design=climb(first.design, moves, gain))
