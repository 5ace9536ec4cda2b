"""The columns that only some grammars and commands ask for."""

import re

import polars as pl

from ...runtime.errors import InputError
from .options import TrackOptions
from .table import Table
from .values import loose_numbers, names, numbers, stripped

# Before the name of each column that is kept, so that it cannot be taken for a role.
KEPT = "kept "
_METRES = {"m": 1.0, "ft": 0.3048}


def altitude_scale(table: Table, roles: dict[str, str], options: TrackOptions) -> float | None:
    """The user's word comes first, then the header's, then the format's."""
    header = re.search(
        r"(?:[\W_]|alt|itude)(?:(ft|feet)|m|met[er]{2}s)\W*$", roles.get("altitude", "").lower()
    )
    unit = options.altitude_unit or (header and ("ft" if header[1] else "m")) or table.altitude_unit
    return _METRES[unit] if unit else None


def read_extras(table: Table, roles: dict[str, str], options: TrackOptions) -> list[pl.Series]:
    found = [_numbers_or_text(table, name, options).alias(KEPT + name) for name in options.keep]
    if column := roles.get("altitude"):
        heights = _heights(table, column, options)
        heights = heights.set(~heights.is_finite().fill_null(False), None)
        found.append((heights * (altitude_scale(table, roles, options) or 1)).alias("altitude"))
    if "part" in roles:
        found.append(names(table, roles["part"]).alias("part"))
    return found


def _heights(table: Table, column: str, options: TrackOptions) -> pl.Series:
    """Most grammars need no altitude, so a cell that cannot be read is unknown, and no error."""
    try:
        return numbers(table, column, options, strict=True)
    except InputError:
        if (options.decimal_mark or table.decimal_mark) == ",":
            return loose_numbers(table, column)
        return stripped(table, column).cast(pl.Float64, strict=False)


def _numbers_or_text(table: Table, name: str, options: TrackOptions) -> pl.Series:
    column = table.measured(name)
    try:
        return numbers(table, column, options, strict=True)
    except InputError:
        return names(table, column)
