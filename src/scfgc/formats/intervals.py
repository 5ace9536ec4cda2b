"""Labelled intervals: a table of who did what, from when to when."""

import re
from collections.abc import Collection
from typing import NamedTuple

from ..runtime.errors import InputError
from .delimiters import find_header, split_cells
from .opening import File, display_name, read_text

_HEADINGS = {
    "id": ("id", "person"),
    "activity": ("activity", "label"),
    "start": ("start", "first", "from"),
    "stop": ("stop", "end", "last", "to"),
}
_NEEDED = {"activity", "start", "stop"}
_WHOLE = re.compile(r"(\d{1,15})(?:[.,]0*)?")


class Interval(NamedTuple):
    """`start` and `stop` are both part of it. `id` is None if the input has only one stream."""

    id: str | None
    activity: str
    start: int
    stop: int


def read_intervals(source: File, activities: Collection[str]) -> list[Interval]:
    """Read CSV with the columns activity, start and stop, and optionally id."""
    name, text = display_name(source), read_text(source)
    if not (layout := find_header(text, lambda cells: set(_places(cells)) >= _NEEDED)):
        raise InputError(f"{name} has no header: start it with the line id,activity,start,stop")
    places = _places(layout.header or [])
    if twice := [role for role in places if len(places[role]) > 1]:
        raise InputError(f"{name}:{layout.start}: two columns could be the {twice[0]}: rename one")
    columns, intervals = {role: place for role, [place] in places.items()}, []
    for number, line in enumerate(text.split("\n")[layout.start :], layout.start + 1):
        try:
            if any(cells := split_cells(line, layout.separator)):
                intervals.append(_interval(cells, columns, activities))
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


def _interval(cells: list[str], columns: dict[str, int], activities: Collection[str]) -> Interval:
    if len(cells) <= max(columns.values()):
        raise ValueError(f"the line is short: give its {', '.join(columns)}")
    row = {role: cells[place] for role, place in columns.items()}
    if row["activity"] not in activities:
        raise ValueError(f"{row['activity']!r} is no activity; those are {', '.join(activities)}")
    start, stop = (_whole(row[role], role) for role in ("start", "stop"))
    if stop < start:
        raise ValueError(f"the interval stops at {stop}, before its start at {start}: swap them")
    return Interval(row.get("id"), row["activity"], start, stop)


def _whole(cell: str, role: str) -> int:
    # Three zeros after the mark could be thousands.
    if not (found := _WHOLE.fullmatch(cell)) or cell[-4:] in (".000", ",000"):
        raise ValueError(f"the {role} is {cell[:40]!r}; give a step or frame as a whole number")
    return int(found[1])
