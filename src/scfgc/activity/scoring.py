"""Precision and recall of activity labels, counted over frames or steps."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..formats.intervals import Interval
from ..runtime.errors import InputError, counted, option, warn
from .history import History

_CHOOSE_ONE = f"add an id column, or give {option('ids', flag='--id')}"


class Score(NamedTuple):
    """How many frames are labelled with an activity, found to be it, and both."""

    labelled: int
    found: int
    correct: int

    @property
    def precision(self) -> float | None:
        return self.correct / self.found if self.found else None

    @property
    def recall(self) -> float | None:
        return self.correct / self.labelled if self.labelled else None


def score_intervals(found: Iterable[Interval], labelled: Iterable[Interval]) -> dict[str, Score]:
    """Score each activity. Intervals may overlap. An id with no labels at all is left out."""
    runs: dict[tuple[str | None, str], tuple[list[Interval], list[Interval]]]
    runs = defaultdict(lambda: ([], []))
    for each in labelled:
        runs[each.id, each.activity][0].append(each)
    ids = {identity for identity, _ in runs}
    for each in found:
        if each.id in ids:
            runs[each.id, each.activity][1].append(each)
    truths, finds, unions = Counter[str](), Counter[str](), Counter[str]()
    for (_, activity), (true, own) in runs.items():
        truths[activity] += _covered(true)
        finds[activity] += _covered(own)
        unions[activity] += _covered(true + own)
    return {
        name: Score(truths[name], finds[name], truths[name] + finds[name] - union)
        for name, union in unions.items()
    }


def score_activities(
    histories: Sequence[History], labelled: Iterable[Interval]
) -> dict[str, Score]:
    """Score what was recognised, with the activities in the grammar's order."""
    labelled = with_owners(labelled, [each.id for each in histories])
    if unlabelled := len(histories) - len({each.id for each in labelled}):
        warn(f"the scores leave out {counted(unlabelled, 'id')} with no labelled interval")
    scores = score_intervals((each for own in histories for each in own.intervals()), labelled)
    return {name: scores[name] for own in histories[:1] for name in own.names if name in scores}


def with_owners(
    labelled: Iterable[Interval], ids: Sequence[str | None], help: str = _CHOOSE_ONE
) -> list[Interval]:
    """Intervals with no id are the only stream's."""
    owned = [each._replace(id=each.id or ids[0]) if len(ids) == 1 else each for each in labelled]
    if None in (named := {each.id for each in owned}):
        raise InputError(f"the labels do not say whose intervals they are: {help}")
    if strangers := named.difference(ids):
        stranger = min(map(str, strangers))
        raise InputError(
            f"there are labels for id {stranger!r}, which the input lacks: check how the ids are spelt"
        )
    return owned


def _covered(intervals: list[Interval]) -> int:
    count, reached = 0, -1
    for start, stop in sorted((int(each.start), int(each.stop)) for each in intervals):
        count += max(stop - max(start - 1, reached), 0)
        reached = max(reached, stop)
    return count
