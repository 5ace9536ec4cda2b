"""Labelled intervals: a table of who did what, from when to when."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from ..runtime.errors import InputError
from .delimiters import find_header
from .opening import File, display_name, read_text
from .tracks import TrackOptions
from .tracks.names import key

if TYPE_CHECKING:
    import polars as pl

    from .tracks.table import Table

_HEADINGS = {
    "id": ("id", "person"),
    "activity": ("activity", "label", "part"),
    "start": ("start", "starttime", "startframe", "first", "from"),
    "stop": ("stop", "end", "endtime", "endframe", "last", "to"),
}


class Interval(NamedTuple):
    """`start` and `stop` are both part of it. `id` is None if the input has only one stream."""

    id: str | None
    activity: str
    start: float
    stop: float


def read_intervals(
    source: File, activities: Collection[str], timed: bool = False
) -> list[Interval]:
    """Read CSV with the columns activity, start and stop, and optionally id.

    The bounds are whole numbers. If `timed`, they are any numbers, or dates, as seconds since 1970.
    """
    import polars as pl

    from .tracks.delimited import as_table
    from .tracks.values import names

    name, text = display_name(source), read_text(source)
    # With only one name to choose from, no column need give it.
    needed = {"start", "stop"} | ({"activity"} if len(activities) != 1 else set())
    if not (layout := find_header(text, lambda cells: _columns(cells).keys() >= needed)):
        raise InputError(f"{name} has no header with the columns id,activity,start,stop")
    table = as_table(text, name, layout)
    columns = _columns(layout.header or [])
    if twice := [role for role in columns if columns[role][1:]]:
        raise table.error(f"two columns could be the {twice[0]}. Rename one")
    if table.frame.is_empty():
        raise table.error("it has only its header. Add a line for each interval")
    found = {
        role: names(table, own) if role in ("id", "activity") else _bounds(table, own, timed)
        for role, [own] in columns.items()
    }
    for role, cells in found.items():
        table.refuse(
            cells.is_null(), columns[role][0], f"leaves its interval with no {role}. Fill it in"
        )
    for rows, reason in table.skips:  # A lost interval would change the scores.
        raise table.error(f"this row cannot be used, {reason}", rows.arg_true()[0])
    backwards = found["stop"] < found["start"]
    table.refuse(backwards, columns["stop"][0], "is before its start. Swap the two")
    if "activity" in found:
        spelt = pl.Series([spelt_like(each, activities) for each in found["activity"]])
        problem = f"is no activity. Those are {', '.join(activities)}"
        table.refuse(spelt.is_null(), columns["activity"][0], problem)
        found["activity"] = spelt
    unsaid: dict[str, Any] = {"id": None, "activity": next(iter(activities))}
    return [Interval(**unsaid | row) for row in pl.DataFrame(found).to_dicts()]


def _columns(header: list[str]) -> dict[str, list[str]]:
    found = {role: [e for e in header if key(e) in own] for role, own in _HEADINGS.items()}
    return {role: own for role, own in found.items() if own}


def _bounds(table: "Table", column: str, timed: bool) -> "pl.Series":
    from .tracks.times import read_times
    from .tracks.values import stripped

    if timed:
        try:  # With this unit, numbers stand as they are.
            return read_times(table, column, None, TrackOptions(time_format="s"))[0]
        except InputError as error:  # Its hints are for the input, and not for its labels.
            cause = error.template.rpartition(". ")[0]
            raise InputError(f"{cause}. Write it like 12.5 or 2024-05-26T11:09:09Z") from None
    # Three zeros after the mark could be thousands.
    whole = stripped(table, column).str.extract(r"^(\d{1,15})(?:[.,](?:0{0,2}|0{4,}))?$")
    table.refuse(whole.is_null(), column, "is not a step or a frame. Give a whole number")
    return whole.cast(int)


def spelt_like(written: str, names: Collection[str]) -> str | None:
    """Return the name that is written, without regard to case."""
    alike = (name for name in names if name.casefold() == written.casefold())
    return written if written in names else next(alike, None)
