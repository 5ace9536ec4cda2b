"""Activities in hindsight: posteriors from the outside pass, and the best segmentation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..formats.results import Record, Results
from ..formats.sequences import Id
from ..runtime.alphabet import Likelihoods
from ..runtime.tables import Floats
from ..segmenting.outlines import Occurrence
from ..segmenting.parts import Part, as_parts, in_steps, running_totals
from .estimates import OK, RESTARTED, SKIPPED, Estimate
from .filtering import Filter
from .wrappers import Wrapper


class Run(NamedTuple):
    """One true terminal, over the steps from `start` up to `stop`."""

    terminal: str
    start: int
    stop: int


class Segment(NamedTuple):
    """One activity, over the steps from `start` up to `stop`. Steps count from 0."""

    activity: str
    start: int
    stop: int
    parts: list[Run]


@dataclass(eq=False)
class Segmentation:
    names: tuple[str, ...]
    # Steps by activities. A skipped step's row is zero.
    posterior: Floats
    statuses: list[str]
    segments: list[Segment] = field(default_factory=list)

    def estimates(self) -> Iterator[Estimate]:
        """Yield each step's posterior, labelled by its segment."""
        labels: list[str | None] = [None] * len(self.statuses)
        for activity, start, stop, _ in self.segments:
            labels[start:stop] = [activity] * (stop - start)
        for label, status, row in zip(labels, self.statuses, self.posterior, strict=True):
            seen = status != SKIPPED
            yield Estimate(
                self.names, label if seen else None, status, row.tolist() if seen else None
            )

    def as_parts(
        self, id: Id = 1, extent: Callable[[int, int], Record] = in_steps
    ) -> Results[Part]:
        """Return the segments as rows of the table of parts, whose steps count from 1."""
        totals = dict(zip(self.names, running_totals(self.posterior).T, strict=True))
        occurrences = (Occurrence(*each[:3]) for each in self.segments)
        parts = as_parts(id, occurrences, lambda name, step: totals[name][step], extent)
        return Results(parts, Part.records)

    def segment_fields(self) -> Iterator[Record]:
        """Yield each step's segment, counted from 1, its true terminal, and its part's keys."""
        nothing: Record = dict.fromkeys(("segment", "terminal", "part", "probability"))
        fields = [nothing] * len(self.statuses)
        for number, segment in enumerate(self.segments, 1):
            chances = self.posterior[:, self.names.index(segment.activity)]
            for terminal, start, stop in segment.parts:
                same = {"segment": number, "terminal": terminal, "part": segment.activity}
                fields[start:stop] = [
                    same | {"probability": p} for p in chances[start:stop].tolist()
                ]
        return (
            nothing if s == SKIPPED else own for own, s in zip(fields, self.statuses, strict=True)
        )


def smooth(
    method: Filter, cut_short: Callable[[], Wrapper], steps: Likelihoods, unfinished: bool
) -> Segmentation:
    """`cut_short` gives the wrapper whose last activity need not end."""
    found = Segmentation(method.names, np.zeros((len(steps), len(method.names))), [OK] * len(steps))

    def explain(places: NDArray[np.intp], unfinished: bool) -> bool:
        whole = method.wrapper
        filled = whole.parser.fill(_for_wrapper(whole, steps, places), unfinished)
        if filled is not None:
            by_owner = filled @ np.eye(len(method.names))[whole.owners]
            found.posterior[places] = by_owner / by_owner.sum(axis=1, keepdims=True)
            found.segments += _segments(
                cut_short() if unfinished else whole, method.names, steps, places
            )
        return filled is not None

    if len(steps) and not explain(np.arange(len(steps)), unfinished):
        found.statuses = [each.status for each in method.stream().follow(steps)]
        statuses = np.array(found.statuses)
        kept = np.flatnonzero(statuses != SKIPPED)
        for first, end in pairwise([0, *np.flatnonzero(statuses[kept] == RESTARTED), len(kept)]):
            may_end = end == len(kept) and not unfinished
            if first < end and not (may_end and explain(kept[first:end], unfinished=False)):
                explain(kept[first:end], unfinished=True)
    return found


def _for_wrapper(wrapper: Wrapper, steps: Likelihoods, places: NDArray[np.intp]) -> Likelihoods:
    return steps[places].columns_at(wrapper.sources)


def _segments(
    wrapper: Wrapper, names: tuple[str, ...], steps: Likelihoods, places: NDArray[np.intp]
) -> Iterator[Segment]:
    tree = wrapper.parser.best_tree(_for_wrapper(wrapper, steps, places))
    assert tree, "the outside pass found a derivation"
    at, index = places.tolist(), wrapper.parser.alphabet.index
    terminals = [wrapper.alphabet.terminals[source] for source in wrapper.sources]
    for node in tree.root.children:
        parts = [
            Run(terminals[index[leaf.label]], at[leaf.start], at[leaf.stop - 1] + 1)
            for leaf in node.children
            if leaf.start < leaf.stop
        ]
        if parts:
            activity = names[wrapper.activity_of[node.label]]
            yield Segment(activity, parts[0].start, parts[-1].stop, parts)
