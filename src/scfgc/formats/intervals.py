"""Labelled intervals: a table of who did what, from when to when."""

import math
import re
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import NamedTuple

from ..runtime.errors import InputError
from .delimiters import find_header, split_cells
from .opening import File, display_name, read_text

_HEADINGS = {
    "id": ("id", "person"),
    "activity": ("activity", "label", "part"),
    "start": ("start", "first", "from"),
    "stop": ("stop", "end", "last", "to"),
}
_NEEDED = {"activity", "start", "stop"}
_WHOLE = re.compile(r"(\d{1,15})(?:[.,]0*)?")

# Is given a cell and its role.
TimeReader = Callable[[str, str], float]


class Interval(NamedTuple):
    """`start` and `stop` are both part of it. `id` is None if the input has only one stream."""

    id: str | None
    activity: str
    start: float
    stop: float


def read_intervals(source: File, activities: Collection[str]) -> list[Interval]:
    """Read CSV with the columns activity, start and stop, and optionally id."""
    return _read(source, activities, _whole)


def read_timed_intervals(source: File, parts: Collection[str]) -> list[Interval]:
    """The same, where a time is any number, or ISO 8601 text, which becomes seconds since 1970."""
    return _read(source, parts, _time)


def _read(source: File, activities: Collection[str], read_time: TimeReader) -> list[Interval]:
    name, text = display_name(source), read_text(source)
    # With only one name to choose from, no column need give it.
    needed = _NEEDED - {"activity"} if len(activities) == 1 else _NEEDED
    if not (layout := find_header(text, lambda cells: set(_places(cells)) >= needed)):
        raise InputError(f"{name} has no header: start it with the line id,activity,start,stop")
    places = _places(layout.header or [])
    if twice := [role for role in places if len(places[role]) > 1]:
        raise InputError(f"{name}:{layout.start}: two columns could be the {twice[0]}: rename one")
    columns, intervals = {role: place for role, [place] in places.items()}, []
    for number, line in enumerate(text.split("\n")[layout.start :], layout.start + 1):
        try:
            if any(cells := split_cells(line, layout.separator)):
                intervals.append(_interval(cells, columns, activities, read_time))
        except ValueError as error:
            raise InputError(f"{name}:{number}: {error}") from error
    if not intervals:
        raise InputError(f"{name} has only its header: add a line for each interval")
    return intervals


def _places(header: list[str]) -> dict[str, list[int]]:
    found = {
        role: [place for place, cell in enumerate(header) if cell.lower() in spellings]
        for role, spellings in _HEADINGS.items()
    }
    return {role: places for role, places in found.items() if places}


def _interval(
    cells: list[str], columns: dict[str, int], activities: Collection[str], read_time: TimeReader
) -> Interval:
    if len(cells) <= max(columns.values()):
        raise ValueError(f"the line is short: give its {', '.join(columns)}")
    row = {role: cells[place] for role, place in columns.items()}
    written = row.get("activity", next(iter(activities), ""))
    if not (activity := spelt_like(written, activities)):
        raise ValueError(f"{written!r} is no activity; those are {', '.join(activities)}")
    start, stop = (read_time(row[role], role) for role in ("start", "stop"))
    if stop < start:
        raise ValueError(
            f"the interval stops at {row['stop']}, before its start at {row['start']}: swap them"
        )
    return Interval(row.get("id"), activity, start, stop)


def spelt_like(written: str, names: Collection[str]) -> str | None:
    """Return the name that is written, without regard to case."""
    alike = (name for name in names if name.casefold() == written.casefold())
    return written if written in names else next(alike, None)


def _time(cell: str, role: str) -> float:
    try:
        if math.isfinite(number := float(cell)):
            return number
    except ValueError:
        pass
    try:
        moment = datetime.fromisoformat(f"1970-01-01T{cell}" if cell[2:3] == ":" else cell)
    except ValueError:
        examples = "a number, or a time such as 2024-05-26T11:09:09Z"
        raise ValueError(f"the {role} is {cell[:40]!r}; give {examples}") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _whole(cell: str, role: str) -> int:
    # Three zeros after the mark could be thousands.
    if not (found := _WHOLE.fullmatch(cell)) or cell[-4:] in (".000", ",000"):
        raise ValueError(f"the {role} is {cell[:40]!r}; give a step or frame as a whole number")
    return int(found[1])
