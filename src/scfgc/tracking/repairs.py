"""What was wrong with a target's fixes, and the warnings that say so."""

from collections import Counter
from collections.abc import Container, Mapping

import numpy as np

from ..runtime.errors import counted, warn
from .arrays import Indices

# For each kind of repair: what is counted, and the warning.
_KINDS = {
    "outliers": ("outlier", "left out {count} of {who}, too far from the fixes on either side"),
    "shared_id": (
        "row",
        "{count} of {who} cannot be the same target's as the rest, and got a new id, such as `{id}#2`",
    ),
    "clock": (
        "place",
        "the times of {who} leap in {count}, first at row {row}, so the file's order is used there",
    ),
    "jumps": (
        "jump",
        "found {count} too fast to be real in {who}, first at row {row}: a jump is read as a gap",
    ),
    "stale": ("position", "left out {count} that only repeated the last while {who} moved on"),
    "velocities": (
        "row",
        "the velocity columns disagree with the positions of {who} in {count}, where only the positions are used",
    ),
}
_MOST_NAMED = 3


class Repairs(dict[str, Indices]):
    """The input's rows that each kind of repair touched."""

    def add(self, kind: str, rows: Indices) -> None:
        if len(rows):
            self[kind] = np.concatenate([self[kind], rows]) if kind in self else rows

    @property
    def counts(self) -> dict[str, int]:
        return {kind: len(rows) for kind, rows in self.items()}


def warn_of_new_kinds(id: str, repairs: Repairs, told: Container[str]) -> None:
    """Live input warns once of each kind for a target, as the rest are yet to come."""
    tally = Tally()
    tally.add(id, {kind: rows for kind, rows in repairs.items() if kind not in told})
    tally.warn()


class Tally:
    """Many targets' repairs, to be told in one warning for each kind."""

    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._ids: dict[str, list[str]] = {}
        self._first_rows: dict[str, int] = {}

    def add(self, id: str, repairs: Mapping[str, Indices]) -> None:
        for kind, rows in repairs.items():
            self._counts[kind] += len(rows)
            self._first_rows.setdefault(kind, int(rows.min()))
            if len(ids := self._ids.setdefault(kind, [])) <= _MOST_NAMED:
                ids.append(id)

    def warn(self) -> None:
        for kind in filter(self._counts.get, _KINDS):
            (noun, message), ids = _KINDS[kind], self._ids[kind]
            who = ", ".join(map(repr, ids[:_MOST_NAMED])) + " and others" * (len(ids) > _MOST_NAMED)
            count = counted(self._counts[kind], noun)
            warn(message.format(count=count, who=who, id=ids[0], row=self._first_rows[kind]))
