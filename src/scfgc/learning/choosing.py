"""Chooses between kinds of grammar by how they do on examples that were held out."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..runtime.errors import warn
from ..runtime.tables import Flags
from ..workflows.progress import Progress
from .learnt import HeldOut, Learnt

FOLDS = 3
# No more folds are tried once this many steps have been held out.
ENOUGH = 20_000
# A smaller gain in accuracy is no reason to change the kind.
LEAST_GAIN = 0.01

# For each label, the numbers of some of its examples.
Rows = Mapping[str, Sequence[int]]
# For each label, how many steps each example has.
Lengths = Mapping[str, Sequence[int]]


class Kind(NamedTuple):
    """`fit` returns None if it cannot describe the examples. `seen` gives one as models read it."""

    name: str
    fit: Callable[[Rows], Learnt | None]
    seen: Callable[[str, int], Mapping[Any, Any]]


class _Trial(NamedTuple):
    kind: Kind
    rights: Flags
    perplexity: float

    def beats(self, other: "_Trial", by_likelihood: bool) -> bool:
        """It must be more accurate than chance would make it, or no less so and likelier."""
        gain = int(self.rights.sum()) - int(other.rights.sum())
        chance = math.sqrt((self.rights != other.rights).sum())
        likelier = by_likelihood and gain >= 0 and self.perplexity < other.perplexity
        return likelier or gain > max(chance, LEAST_GAIN * len(self.rights))


def fold_of(count: int) -> list[int]:
    """Neighbours are often alike, so they share a fold. Too few to divide are never held out."""
    return [FOLDS * at // count if count >= FOLDS else -1 for at in range(count)]


def choose(
    kinds: Iterator[Kind], lengths: Lengths, by_likelihood: bool, progress: Progress
) -> Learnt | None:
    """The first kind wins a tie. `by_likelihood` says that all read the same steps."""
    everything = {label: range(len(own)) for label, own in lengths.items()}
    folds = list(_folds(lengths))
    trials: list[_Trial] = []
    for kind in kinds:
        if not folds:
            if learnt := kind.fit(everything):
                return _with_warnings(replace(learnt, kind=kind.name))
        elif trial := _tried(kind, folds, progress):
            trials.append(trial)
            if not by_likelihood and trial.rights.mean() >= 1 - LEAST_GAIN:
                break
    figures = {
        each.kind.name: HeldOut(
            len(each.rights),
            float(each.rights.mean()) if len(lengths) > 1 else None,
            each.perplexity if by_likelihood or len(lengths) == 1 else None,
        )
        for each in trials
    }
    ranked: list[_Trial] = []
    for trial in trials:
        ranked.insert(0 if ranked and trial.beats(ranked[0], by_likelihood) else len(ranked), trial)
    for trial in ranked:
        if learnt := trial.kind.fit(everything):
            return _with_warnings(replace(learnt, kind=trial.kind.name, held_out=figures))
    return None


def _folds(lengths: Lengths) -> Iterator[tuple[Rows, list[tuple[str, int]]]]:
    """Yield the examples to learn from, and those to hold out. The last are held out first."""
    folds, count = {label: fold_of(len(own)) for label, own in lengths.items()}, 0
    for fold in reversed(range(FOLDS)):
        held = [
            (label, at) for label, own in folds.items() for at, f in enumerate(own) if f == fold
        ]
        if held and count < ENOUGH:
            yield (
                {k: [at for at, f in enumerate(own) if f != fold] for k, own in folds.items()},
                held,
            )
        count += sum(lengths[label][at] for label, at in held)


def _tried(
    kind: Kind, folds: list[tuple[Rows, list[tuple[str, int]]]], progress: Progress
) -> _Trial | None:
    rights: list[bool] = []
    log, steps = 0.0, 0
    for rows, held in progress(folds, len(folds), f"folds of {kind.name}"):
        if not (learnt := kind.fit(rows)):
            return None
        models, targets = learnt.models, [kind.seen(*each) for each in held]
        found = models.classify_many(targets)
        rights += (each.best == label for each, (label, _) in zip(found, held, strict=True))
        for label, parser in models.items():
            own = [
                parser.fuse(t) for t, each in zip(targets, held, strict=True) if each[0] == label
            ]
            log += parser.log_probs(own).sum() if own else 0
            steps += sum(len(each) + 1 for each in own)
    return _Trial(kind, np.array(rights), float(np.exp(-log / steps)))


def _with_warnings(learnt: Learnt) -> Learnt:
    why = "the search for legs has no room for" if learnt.kind == "legs" else "have no steps"
    for label, count in learnt.left_out.items():
        total = count + sum(learnt.supports[label])
        warn(f"left out {count:,} of the {total:,} examples of {label!r}, which {why}")
    return learnt
