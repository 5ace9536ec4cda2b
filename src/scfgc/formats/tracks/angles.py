"""Latitudes and longitudes, in degrees or with minutes, sides or a device's own unit."""

import re

import polars as pl

from ...runtime.errors import warn
from .names import key
from .options import TrackOptions
from .table import FEW, Table
from .values import finite_numbers, stripped

_PART = r"(\d+(?:\.\d+)?)"
_ANGLE = rf"""^([-NSEW]?) ?{_PART}[°º: ]*(?:{_PART}['\u2032’: ]*)?(?:{_PART}(?:["″”]|'')?)? ?([NSEW]?)$"""


def degrees(table: Table, lon: str, lat: str, options: TrackOptions) -> list[pl.Series]:
    """Read 7.3, 7.3E, 7°18'0"E, or a receiver's 00718.00, which has its minutes after its degrees."""
    axes = [_signed(table, column, options) for column in (lon, lat)]
    sizes = pl.DataFrame({"lon": axes[0].abs(), "lat": axes[1].abs()}).drop_nulls()
    packed = (pl.all() % 100 < 60) & (pl.col("lat") <= 9000) & (pl.col("lon") <= 18000)
    beyond = pl.any_horizontal(pl.all() > 360)  # Anything less may be degrees, swapped.
    mostly_beyond = 2 * sizes.select(beyond.sum()).item() > len(sizes)
    misfits = sizes.select(~pl.all_horizontal(packed)).to_series()
    if not mostly_beyond or misfits.sum() > FEW * len(sizes):
        return axes
    for column, values in zip((lon, lat), axes, strict=True):
        table.skip(values.abs() % 100 >= 60, f"with 60 minutes or more in {column!r}")
    warn(f"{table.name}: read {lat!r} and {lon!r} as degrees and minutes, DDMM.MM")
    return [each.sign() * (each.abs() // 100 + each.abs() % 100 / 60) for each in axes]


def _signed(table: Table, column: str, options: TrackOptions) -> pl.Series:
    cells = table.frame[column]
    sample = cells.head(1000) if cells.dtype == pl.String else pl.Series([""])
    if 2 * sample.str.contains(r"\d.*[°º'NSEW]\s*$|^\s*[NSEW] ?\d|\d[°º]").sum() > sample.count():
        text = stripped(table, column)
        before, *parts, after = text.str.extract_groups(_ANGLE).struct.unnest()
        whole, minutes, seconds = (part.cast(pl.Float64) for part in parts)
        values = whole + minutes.fill_null(0) / 60 + seconds.fill_null(0) / 3600
        table.excuse(values.is_null() & text.is_not_null(), column, "is not an angle. Correct it")
        sides = before + after
    else:
        values, side = finite_numbers(table, column, options), side_column(table, column)
        if side is None:
            return values * _degrees_in_unit(column, values)
        sides = stripped(table, side)
    return (-values.abs()).zip_with(sides.str.contains("[-SW]").fill_null(False), values)


def _degrees_in_unit(column: str, values: pl.Series) -> float:
    """Google writes `latitudeE7`, and Garmin's FIT writes `position_lat` in semicircles."""
    if power := re.search(r"e([5-9])$", key(column)):
        return 10.0 ** -int(power[1])
    is_garmin = re.search("^position_l(at|ong)$|semicircle", column.lower())
    return 180 / 2**31 if is_garmin and (values.abs() > 18_000).any() else 1


def side_column(table: Table, column: str) -> str | None:
    """Receivers write N or S, and E or W, in the column after the number."""
    frame = table.frame
    for side in frame[:1000, frame.columns.index(column) + 1 :][:, :1]:
        letters = {str(each).strip() for each in side.drop_nulls()} - {"", side.name}
        if letters and (letters <= {"N", "S"} or letters <= {"E", "W"}):
            return side.name
    return None
