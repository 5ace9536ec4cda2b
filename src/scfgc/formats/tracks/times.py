"""A column of dates, times of day or numbers as seconds."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import product

import polars as pl

from ...runtime.errors import option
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
_HOURS = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p", "%H%M%S%.f"]
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:[\d.,]+)?( ?[AaPp][Mm])?Z?")
_DIGITS = re.compile(r"\d{5,6}(\.\d+)?")
_COUNT = re.compile(r"[-+]?[\d,' ]*\.?[\d,]*([eE][-+]?\d+)?")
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
# Dates that are all digits, by their length.
_COMPACT = {
    8: "%Y%m%d",
    10: "%Y%m%d%H",
    12: "%Y%m%d%H%M",
    14: "%Y%m%d%H%M%S",
    17: "%Y%m%d%H%M%S%3f",
}
_DAY_FIRST = _patterns("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y")
_MONTH_FIRST = _patterns("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y")


def read_times(
    table: Table, column: str, date_column: str | None, options: TrackOptions
) -> tuple[pl.Series, Clock]:
    """Seconds, null for empty cells, and how to spell them again."""
    cells = table.frame[column]
    if isinstance(cells.dtype, pl.Datetime | pl.Date):
        return _seconds(cells), Clock("utc" if getattr(cells.dtype, "time_zone", None) else "local")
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
    return _dates(table, column, text, pattern)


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
    fitting = _apply(text := stripped(table, column), pattern).count()
    return pattern if fitting >= (1 - FEW) * text.count() else None


def settled_format(clock: Clock, options: TrackOptions) -> str | None:
    """Return the `time_format` under which any later row is read as the first was."""
    if clock.kind == "number" and not clock.counts_frames:
        return next(unit for unit, ticks in _TICKS.items() if ticks == clock.ticks_per_second)
    return clock.pattern if clock.pattern in _DAY_FIRST + _MONTH_FIRST else options.time_format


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
    seconds, _ = _dates(table, column, text, pattern and day_pattern + pattern)
    if (seconds < 3600).any():
        problem = f"may be before or after midnight. Add dates, and give {columns(date='COLUMN')}"
        table.refuse(seconds > _DAY - 3600, column, problem)
    return seconds


def _dates(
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
    day_first, used = _parse(text, _PLAIN + _DAY_FIRST)
    if used.keys() <= set(_PLAIN) and day_first.null_count() == text.null_count():
        return day_first, used
    month_first, also_used = _parse(text, _PLAIN + _MONTH_FIRST)
    pattern = next((found for found in used if found in _DAY_FIRST), None)
    if pattern and day_first.null_count() == month_first.null_count():
        swapped = _MONTH_FIRST[_DAY_FIRST.index(pattern)]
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
        fitting = (p for p in patterns if p not in used and _apply(sample, p)[0] is not None)
        if pattern := next(fitting, None):
            used[pattern] = index
            seconds = seconds.fill_null(_apply(text, pattern))
        else:
            misfits.append(text[index])
    return seconds, used


def _apply(text: pl.Series, pattern: str) -> pl.Series:
    # Polars takes a bare %f for a count of nanoseconds, where Python takes it for a fraction.
    if "%f" in (polars_pattern := pattern.replace(".%f", "%.f")):
        return pl.Series([_as_python_reads(cell, pattern) for cell in text], dtype=pl.Float64)
    moments = text.str.to_datetime(polars_pattern, time_unit="us", strict=False)
    plausible = moments.dt.year().is_between(1000, 9998)  # %Y would take the 20 of 30/06/20
    return _seconds(moments).set(~plausible.fill_null(False), None)


def _as_python_reads(cell: str | None, pattern: str) -> float | None:
    try:
        moment = datetime.strptime(cell or "", pattern)
    except (ValueError, re.error):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _seconds(moments: pl.Series) -> pl.Series:
    return moments.dt.epoch("us") / 1e6
