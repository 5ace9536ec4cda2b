"""Labelled steps as a network of phases reads them, and the roles that their parts have."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..runtime.tables import Floats
from ..tracking.arrays import Indices

UNKNOWN = -1
# A part gets phases of its own after another part if it follows that one so often.
_LEAST_STAYS = 3
_MOST_ROLES = 8


class Example(NamedTuple):
    """Tables with a row for each step. A channel goes by its symbols."""

    channels: Mapping[tuple[str, ...], Floats]
    # How much of each part's truth lies in the step.
    truth: Floats

    @property
    def parts(self) -> Indices:
        return np.where(self.truth.any(axis=1), self.truth.argmax(axis=1), UNKNOWN)

    def piece(self, steps: slice) -> "Example":
        return Example({key: own[steps] for key, own in self.channels.items()}, self.truth[steps])


class Layout(NamedTuple):
    channels: tuple[tuple[str, ...], ...]
    phases: int
    # Whether one part may follow another.
    changes: bool
    # Whether the mixes are shifted to tell the parts apart.
    contrasts: bool
    # The channels whose symbols count alike from either end, as a mirror's turns do.
    mirrored: frozenset[tuple[str, ...]] = frozenset()


class Batch:
    """Examples end to end, each followed by a step in the part that stands between them."""

    def __init__(self, examples: Sequence[Example], layout: Layout) -> None:
        def joined(tables: list[Floats]) -> Floats:
            return np.vstack([row for own in tables for row in (own, np.ones(own.shape[1]))])

        self.tables = [joined([each.channels[key] for each in examples]) for key in layout.channels]
        self.between = examples[0].truth.shape[1]
        self.parts = np.concatenate([np.append(each.parts, self.between) for each in examples])
        self.known = np.flatnonzero(self.parts != UNKNOWN)
        # Where each stay in a part begins, among the known steps.
        self.firsts = np.flatnonzero(np.diff(self.parts[self.known], prepend=UNKNOWN))
        self.stays = self.parts[self.known[self.firsts]]


class Roles:
    """A role is a part as it goes after one other part. The last stands between examples."""

    def __init__(self, batch: Batch) -> None:
        stays, between = batch.stays.tolist(), batch.between
        counts = Counter(pair for pair in pairwise(stays) if between not in pair)
        # A part's commonest role also serves after any part that has none for it.
        usual = dict.fromkeys(range(between), between)
        usual |= {part: before for (before, part), _ in counts.most_common()[::-1]}
        pairs = {(usual[part], part) for part in range(between)}
        for (before, part), count in counts.most_common():
            if count >= _LEAST_STAYS and len(pairs) < _MOST_ROLES:
                pairs.add((before, part))
        pairs = {(between, between), *pairs}
        self.befores, self.parts = np.array(sorted(pairs, key=lambda pair: pair[::-1])).T
        # For each part before and each part, the role.
        self.after = np.empty((between + 1, between + 1), int)
        for role, (before, part) in enumerate(zip(self.befores, self.parts, strict=True)):
            if before == usual.get(part) or part == between:
                self.after[:, part] = role
        self.after[self.befores, self.parts] = np.arange(len(self.parts))
