"""A column of dates, times of day or numbers as seconds."""

import re
from dataclasses import replace
from functools import partial

import polars as pl

from ...runtime.errors import option
from .dates import DAY_FIRST, MONTH_FIRST, by_pattern, read_dates, since_1970
from .names import columns
from .options import TrackOptions
from .table import FEW, Table
from .track import Clock
from .values import finite_numbers, loose_numbers, stripped

_UNIX_TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_TICKS = {**_UNIX_TICKS, "min": 1 / 60, "h": 1 / 3600}
# How a header may end, for each unit.
_UNIT = re.compile(
    r"(?:[\W_]|time|stamp)(?:(?P<ms>ms(ec)?|milli\w*)|(?P<us>[uµ]s(ec)?|micro\w*)|(?P<ns>ns|nano\w*)"
    r"|(?P<min>min(ute)?s?)|(?P<h>h|hours?|hrs?))\W*$"
)
_DAY = 86_400
_SPREADSHEET_1970 = 25_569
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:[\d.,]+)?( ?[AaPp][Mm])?Z?")
_DIGITS = re.compile(r"\d{5,6}(\.\d+)?")
_COUNT = re.compile(r"[-+]?[\d,' ]*\.?[\d,]*([eE][-+]?\d+)?")
_format = partial(option, "time_format")
# Dates that are all digits, by their length.
_COMPACT = {
    8: "%Y%m%d",
    10: "%Y%m%d%H",
    12: "%Y%m%d%H%M",
    14: "%Y%m%d%H%M%S",
    17: "%Y%m%d%H%M%S%3f",
}


def read_times(
    table: Table, column: str, date_column: str | None, options: TrackOptions
) -> tuple[pl.Series, Clock]:
    """Seconds, null for empty cells, and how to spell them again."""
    cells = table.frame[column]
    if isinstance(cells.dtype, pl.Datetime | pl.Date):
        return since_1970(cells), Clock(
            "utc" if getattr(cells.dtype, "time_zone", None) else "local"
        )
    if isinstance(cells.dtype, pl.Duration):
        return cells.dt.total_microseconds() / 1e6, Clock()
    pattern = None if options.time_format in _TICKS else options.time_format
    if pattern == "days":
        days = finite_numbers(table, column, options) - _SPREADSHEET_1970
        table.refuse(days.abs() > 100_000, column, f"is not a day number. Check {_format()}")
        return (days * _DAY).round(3), Clock("local")
    has_digits = "%H%M%S" in (pattern or "")
    if not (options.time_format or options.fps or table.counts_frames or "frame" in column.lower()):
        pattern = _compact_pattern(table, column)
        has_digits = _are_clock_digits(table, column, is_dated=bool(date_column))
    if cells.dtype.is_numeric() and not (pattern or has_digits):
        return _counted(table, column, options)
    text = stripped(table, column)
    first = str(text.drop_nulls().first() or "0")
    if _COUNT.fullmatch(first) and not (pattern or has_digits):
        return _counted(table, column, options)
    if has_digits:  # As a number, the time loses its leading zeros.
        text = text.str.replace(r"^\d{1,5}(\.|$)", "00000$0").str.replace(r"^0+(\d{6}\b)", "$1")
    is_of_day = _TIME_OF_DAY.fullmatch(first) or (has_digits and len(first.partition(".")[0]) <= 6)
    if date_column and is_of_day:
        text = (stripped(table, date_column) + " " + text).alias(column)
        table = replace(table, frame=table.frame.with_columns(text))
    elif is_of_day or (pattern and not re.search("%[-_]?[YyFDGcxs+]", pattern)):
        return _times_of_day(table, column, text, pattern), Clock("day")
    return read_dates(table, column, text, pattern)


def _are_clock_digits(table: Table, column: str, is_dated: bool) -> bool:
    """Receivers write 10:15:00 as 101500, which as a count would jump at each minute's end."""
    if not _DIGITS.fullmatch(str(table.frame[column].drop_nulls().first()).strip()):
        return False
    ticks = loose_numbers(table, column).drop_nulls().unique().sort()
    hours, minutes, seconds = ticks // 10_000, ticks // 100 % 100, ticks % 100
    if not ((hours < 24) & (minutes < 60) & (seconds < 60)).all():
        return False
    as_count, as_clock = (e.diff().round(3) for e in (ticks, 3600 * hours + 60 * minutes + seconds))
    usual = [each.eq_missing(each.median() or 0).sum() for each in (as_count, as_clock)]
    is_steadier = usual[1] > usual[0]
    text = stripped(table, column)
    if is_dated:
        return is_steadier or text.str.contains(r"^\d{6}\b").all()
    digits = _format("%H%M%S" + ".%f" * text.str.contains(".", literal=True).any())
    problem = f"may be hours, minutes and seconds. Give {digits} or {_format('s')}"
    table.refuse(text.is_not_null() & is_steadier, column, problem)
    return False


def _compact_pattern(table: Table, column: str) -> str | None:
    """Numbers are dates if they all can be, which a clock's counts hardly ever can."""
    cells = table.frame[column].drop_nulls()
    first = str(cells.first()).strip()
    if not re.fullmatch(r"(19|20)\d+", first) or not (pattern := _COMPACT.get(len(first))):
        return None
    fitting = by_pattern(text := stripped(table, column), pattern).count()
    return pattern if fitting >= (1 - FEW) * text.count() else None


def settled_format(clock: Clock, options: TrackOptions) -> str | None:
    """Return the `time_format` under which any later row is read as the first was."""
    if clock.kind == "number" and not clock.counts_frames:
        return next(unit for unit, ticks in _TICKS.items() if ticks == clock.ticks_per_second)
    return clock.pattern if clock.pattern in DAY_FIRST + MONTH_FIRST else options.time_format


def _counted(table: Table, column: str, options: TrackOptions) -> tuple[pl.Series, Clock]:
    """Numbers stand as they are, unless the option, the header or their size gives a unit."""
    values = finite_numbers(table, column, options)
    if options.fps or (
        not options.time_format and (table.counts_frames or "frame" in column.lower())
    ):
        return values / (options.fps or 1), Clock(
            "number", options.fps or 1, counts_frames=True, has_seconds=bool(options.fps)
        )
    in_header = _UNIT.search(column.lower())
    if unit := options.time_format or (in_header and in_header.lastgroup):
        ticks = _TICKS[unit]
    else:  # Unix times from 1973 to 2128 have a different size in each unit
        fits = (n for n in _UNIX_TICKS.values() if values.is_between(1e8 * n, 5e9 * n).all())
        ticks = next(fits, 1)
        if values.is_between(30_000, 60_000).all():  # 1982 to 2064, or seconds of an afternoon
            close = values.unique().sort().diff() < 0.01
            problem = f"may be a spreadsheet's date. Give {_format('days')} or {_format('s')}"
            table.refuse(
                values.is_not_null() & (2 * close.sum() >= close.count() > 0), column, problem
            )
    return values / ticks, Clock("number", ticks)


def _times_of_day(table: Table, column: str, text: pl.Series, pattern: str | None) -> pl.Series:
    day, day_pattern = "1970-01-01 ", "%Y-%m-%d "
    if pattern and not re.search("%[-_]?[HIklRrTX]", pattern):  # A stopwatch may give no hours.
        day, day_pattern = day + "00 ", day_pattern + "%H "
    text = day + (text if pattern else text.str.strip_suffix("Z"))
    seconds, _ = read_dates(table, column, text, pattern and day_pattern + pattern)
    if (seconds < 3600).any():
        problem = f"may be before or after midnight. Add dates, and give {columns(date='COLUMN')}"
        table.refuse(seconds > _DAY - 3600, column, problem)
    return seconds
