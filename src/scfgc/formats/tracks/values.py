"""A column's cells as numbers or as names."""

import re

import polars as pl

from ...runtime.errors import option, warn
from ..delimiters import ABSENT
from .names import columns
from .options import TrackOptions
from .table import Table

# Some tools write the largest float for "no fix", and its square would overflow.
MAX_MAGNITUDE = 1e30


def stripped(table: Table, column: str) -> pl.Series:
    """The cells as text without padding. Empty ones are null."""
    cells = table.frame[column]
    if cells.dtype == pl.Binary and (cells.bin.size() == 16).all():
        return cells.bin.encode("hex").str.replace("(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")
    try:
        text = cells.cast(pl.String).str.strip_chars(" \t\n\0\xa0")
    except pl.exceptions.PolarsError:
        raise table.error(
            f"column {column!r} holds {cells.dtype}. Name a column of plain values with {columns()}"
        ) from None
    return text.set(text == "", None)


def names(table: Table, column: str) -> pl.Series:
    """Ids, sensors or labels. Whole numbers that were saved as floats lose their `.0`."""
    text = stripped(table, column).str.normalize("NFC")
    float_spelling = r"^-?\d+\.0+$|^-?\d\.\d+[eE]\+\d+$"
    if text.head(1).str.contains(float_spelling).all() and text.str.contains(float_spelling).all():
        values = text.cast(pl.Float64, strict=False)
        if ((values % 1 == 0) & (values.abs() < 2**53)).all():
            return values.cast(pl.Int64).cast(pl.String)
    return text


def warn_of_lookalikes(table: Table, role: str, cells: pl.Series) -> None:
    """A slip in one row's name would split a track, or make a new symbol, unnoticed."""
    distinct = cells.drop_nulls().unique(maintain_order=True)
    folded = distinct.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    if len(clashes := folded.filter(folded.is_duplicated())):
        first, second = distinct.filter(folded == clashes[0]).head(2)
        message = f"{first!r} and {second!r} are read as two {role}s. If one, spell them alike"
        warn(f"{table.name}: {message}")


def numbers(
    table: Table, column: str, options: TrackOptions, fix: str = "", strict: bool = False
) -> pl.Series:
    """The cells as floats, with either decimal mark. Empty ones are null, as are a few bad ones."""
    cells = table.frame[column]
    if cells.dtype.is_numeric() or (cells.dtype == pl.String and options.decimal_mark != ","):
        plain = cells.cast(pl.Float64, strict=False)
        if plain.null_count() == cells.null_count():
            return plain
    text = stripped(table, column)
    text = text.set(text.is_in(ABSENT).fill_null(False), None).str.replace("−", "-", literal=True)
    readings = {mark: _with_mark(text, mark) for mark in options.decimal_mark or ".,"}
    values = min(readings.values(), key=pl.Series.null_count)
    problem = f"is not a number. Correct it or leave the cell empty{fix}"
    (table.refuse if strict else table.excuse)(
        values.is_null() & text.is_not_null(), column, problem
    )
    if len(readings) == 2 and readings["."].null_count() == readings[","].null_count():
        differ = text.str.contains(",", literal=True) & (readings["."] != readings[","])
        if table.decimal_mark and differ.any():
            return readings[table.decimal_mark]
        marks = " or ".join(option("decimal_mark", mark) for mark in ",.")
        problem = f"may have a decimal comma or thousands. Give {marks}"
        table.refuse(differ, column, problem)
    return values


def finite_numbers(table: Table, column: str, options: TrackOptions) -> pl.Series:
    """Trackers write NaN for what they did not see, so that is an empty cell."""
    values = numbers(table, column, options).fill_nan(None)
    table.excuse(~values.is_finite(), column, "is not a finite number. Correct or remove the row")
    table.excuse(
        wild := values.abs() > MAX_MAGNITUDE, column, "is past the limit of 1e30. Correct the row"
    )
    return values.set(wild.fill_null(False), None)


def loose_numbers(table: Table, column: str) -> pl.Series:
    """Null for whatever is not a number: for telling what a column is, not for reading it."""
    text = stripped(table, column).str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False)


def _with_mark(text: pl.Series, decimal: str) -> pl.Series:
    thousands = "," if decimal == "." else "."
    group = f"[{thousands} '’\xa0\u202f]"
    grouped = text.str.contains(rf"^[-+]?[1-9]\d?\d?({group}\d\d\d)+({re.escape(decimal)}\d*)?$")
    if grouped.any():
        text = text.str.replace_all(group, "").zip_with(grouped, text)
    text = text.set(text.str.contains(thousands, literal=True).fill_null(False), None)
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
