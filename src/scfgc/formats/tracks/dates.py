"""Dates, however they are spelt, as seconds since 1970."""

import re
from datetime import UTC, datetime
from functools import partial
from itertools import product

import polars as pl

from ...runtime.errors import option
from .names import columns
from .table import Table
from .track import Clock

_HOURS = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p", "%H%M%S%.f"]
_format = partial(option, "time_format")


def _patterns(*dates: str) -> list[str]:
    timed = product(dates, ["T", " ", ", "], _HOURS, ["%#z", ""])
    return [*map("".join, timed), *dates]


_ISO = _patterns("%Y-%m-%d")
_PLAIN = [
    *_ISO,
    *_patterns("%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y"),
    *_patterns("%d %B %Y", "%d-%B-%Y", "%d-%B-%y", "%B %d, %Y", "%B %d %Y"),
    *["%Y%m%dT%H%M%S%.f%#z", "%Y%m%dT%H%M%S%.f", "%Y%m%d %H:%M:%S%.f", "%Y%m%d %H%M%S%.f"],
]
DAY_FIRST = _patterns("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y")
MONTH_FIRST = _patterns("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y")


def read_dates(
    table: Table, column: str, text: pl.Series, pattern: str | None
) -> tuple[pl.Series, Clock]:
    if pattern:
        try:
            seconds, used = _parse(text, [pattern])
        except pl.exceptions.PolarsError:
            seconds, used = _parse(text, [])
        problem = f"does not fit {_format(pattern)}. Give a strftime pattern that it fits"
    else:
        seconds, used = _parse(text, _ISO)
        if seconds.null_count() > text.null_count():
            seconds, used = _any_spelling(table, column, _tidied(text))
        problem = (
            "is not a known time. Correct it, give its strptime pattern with "
            f"{_format()}, or choose another column with {columns(time='COLUMN')}"
        )
    table.excuse(seconds.is_null() & text.is_not_null(), column, problem)
    zoned = [index for found, index in used.items() if "z" in found]
    unzoned = [index for found, index in used.items() if "z" not in found]
    if zoned and unzoned and not table.in_utc:
        problem = f"has no UTC offset, but {table.place(zoned[0])} has one. Give all or none"
        raise table.error(f"{text[unzoned[0]]!r} {problem}", unzoned[0])
    return seconds, Clock(
        "utc" if zoned or table.in_utc else "local", pattern=next(iter(used), None)
    )


def _tidied(text: pl.Series) -> pl.Series:
    text = text.str.replace(r"^(Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? ", "")
    text = text.str.replace(r" ?(UTC|GMT)$", "Z").str.replace(r"(UTC|GMT) ?([-+])", "$2")
    return text.str.replace(r"(:\d\d),(\d)", "$1.$2")


def _any_spelling(table: Table, column: str, text: pl.Series) -> tuple[pl.Series, dict[str, int]]:
    """Day and month may come in either order, as long as the column shows which."""
    day_first, used = _parse(text, _PLAIN + DAY_FIRST)
    if used.keys() <= set(_PLAIN) and day_first.null_count() == text.null_count():
        return day_first, used
    month_first, also_used = _parse(text, _PLAIN + MONTH_FIRST)
    pattern = next((found for found in used if found in DAY_FIRST), None)
    if pattern and day_first.null_count() == month_first.null_count():
        swapped = MONTH_FIRST[DAY_FIRST.index(pattern)]
        fix = f"Give {_format(pattern)} or {_format(swapped)}"
        table.refuse(day_first != month_first, column, f"may have the day or month first. {fix}")
    if month_first.null_count() < day_first.null_count():
        return month_first, also_used
    return day_first, used


def _parse(text: pl.Series, patterns: list[str]) -> tuple[pl.Series, dict[str, int]]:
    """Parse until a few cells have fitted no pattern. Also gives each pattern's first row."""
    seconds = pl.repeat(None, len(text), dtype=pl.Float64, eager=True)
    used: dict[str, int] = {}
    misfits: list[str] = []
    while len(misfits) < 3 and (left := seconds.is_null() & ~text.is_in(misfits)).any():
        index = left.arg_true()[0]
        sample = text.slice(index, 1)
        fitting = (p for p in patterns if p not in used and by_pattern(sample, p)[0] is not None)
        if pattern := next(fitting, None):
            used[pattern] = index
            seconds = seconds.fill_null(by_pattern(text, pattern))
        else:
            misfits.append(text[index])
    return seconds, used


def by_pattern(text: pl.Series, pattern: str) -> pl.Series:
    # Polars takes a bare %f for a count of nanoseconds, where Python takes it for a fraction.
    if "%f" in (polars_pattern := pattern.replace(".%f", "%.f")):
        return pl.Series([_as_python_reads(cell, pattern) for cell in text], dtype=pl.Float64)
    moments = text.str.to_datetime(polars_pattern, time_unit="us", strict=False)
    plausible = moments.dt.year().is_between(1000, 9998)  # %Y would take the 20 of 30/06/20
    return since_1970(moments).set(~plausible.fill_null(False), None)


def _as_python_reads(cell: str | None, pattern: str) -> float | None:
    try:
        moment = datetime.strptime(cell or "", pattern)
    except (ValueError, re.error):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def since_1970(moments: pl.Series) -> pl.Series:
    return moments.dt.epoch("us") / 1e6
