"""A table's rows as checked points: who, when, where and how fast."""

import numpy as np
import polars as pl

from ...runtime.errors import warn
from ...runtime.tables import Floats
from .angles import degrees
from .extras import read_extras
from .geometry import east_north
from .names import columns, key
from .options import TrackOptions
from .table import FEW, Table
from .times import read_times
from .track import EARLIEST_DATE, Clock
from .values import finite_numbers, names, numbers, stripped, warn_of_lookalikes


def read_points(
    table: Table, roles: dict[str, str], options: TrackOptions
) -> tuple[pl.DataFrame, Clock]:
    """The usable rows, as index, id, sensor, label, time, x, y, and any others that apply.

    On the globe, x is the longitude and y the latitude.
    """
    x, y = _position(table, roles, options)
    placed = x.is_not_null() & y.is_not_null()
    points = pl.DataFrame({"x": x, "y": y}).with_row_index()
    points = points.with_columns(id=pl.lit("1"), sensor=None, label=None, time=None)
    for role in roles.keys() & {"id", "sensor", "label"}:
        points = points.with_columns(names(table, roles[role]).alias(role))
    for role in ("id", "sensor"):
        if role in roles:
            nameless = placed & points[role].is_null()
            if key(roles[role]) == "individuallocalidentifier":
                table.skip(nameless, "from tags that were on no animal")
            else:
                table.excuse(nameless, roles[role], f"leaves a position with no {role}. Fill it in")
            warn_of_lookalikes(table, role, points[role])
    points = points.with_columns(
        *_velocity(table, roles, options), *read_extras(table, roles, options)
    )

    table.skip(~placed, "without a position")
    if visible := hiding_column(table):
        table.skip(stripped(table, visible).str.to_lowercase() == "false", "marked as not visible")
    clock = Clock()
    if "time" in roles:
        time, clock = read_times(table, roles["time"], roles.get("date"), options)
        points = points.with_columns(time=time)
        if "date" in roles and clock.kind == "number" and (time < EARLIEST_DATE).any():
            day = names(table, roles["date"]).alias("day")
            changes = points.with_columns(day).select(pl.col("day").n_unique().over("id") > 1)
            problem = (
                f"changes, but times are bare numbers. Write H:M:S, or give {columns(date='none')}"
            )
            table.refuse(changes.to_series(), roles["date"], problem)
        points = _settle_untimed(table, points, placed) if time.null_count() else points
    return _usable(table, points), clock


def hiding_column(table: Table) -> str | None:
    """Movebank keeps the fixes that were marked as outliers, and says so here."""
    return next((name for name in table.frame.columns if key(name) == "visible"), None)


def _settle_untimed(table: Table, points: pl.DataFrame, placed: pl.Series) -> pl.DataFrame:
    """A few rows without a time are left out. If there are many, the order of the rows must do."""
    time, untimed = pl.col("time"), pl.col("time").is_null() & placed
    for rows, _ in table.skips:
        untimed &= ~pl.lit(rows)
    points = points.with_columns(untimed=untimed)
    lacking = pl.col("untimed").sum()
    many = (lacking > 2) & (lacking > FEW * pl.len()) & (time.drop_nulls().diff() >= 0).all()
    by_order = (many | (time.is_null().all() & (pl.len() > 1))).over("id", "sensor")
    if (first := points.filter(by_order & time.is_not_null())["id"].first()) is not None:
        warn(f"{table.name}: many rows of {first!r} have no time, so only their order is used")
    table.skip(points.select(time.is_null() & ~by_order).to_series(), "without a time")
    return points.with_columns(time=pl.when(~by_order).then(time)).drop("untimed")


def _usable(table: Table, points: pl.DataFrame) -> pl.DataFrame:
    """Leave out the rows that are skipped, and count them for each track."""
    if not table.skips:
        return points
    skipped = table.left_out(f"no row has a whole position. Check the columns, or give {columns()}")
    points = points.with_columns(skipped=skipped)
    return points.with_columns(pl.col("skipped").sum().over("id", "sensor")).filter(~skipped)


def _position(
    table: Table, roles: dict[str, str], options: TrackOptions
) -> tuple[pl.Series, pl.Series]:
    pair = ("lon", "lat") if "lat" in roles else ("x", "y")
    x_name, y_name = (roles[role] for role in pair)
    if x_name == y_name:
        raise table.error(f"{x_name!r} is both {' and '.join(pair)}. Give {columns()} two columns")
    if "lat" not in roles:
        return finite_numbers(table, x_name, options), finite_numbers(table, y_name, options)
    x, y = degrees(table, x_name, y_name, options)
    # AIS writes 91 and 181 for "not available". Longitudes that run to 360 pass through 181.
    absent = (y == 91) | ((x == 181) & (not ((x > 180) & (x != 181)).any()))
    x, y = (axis.set(absent.fill_null(False), None) for axis in (x, y))
    fix = f"Write degrees, or give {columns(x=x_name, y=y_name)} if these are lengths on a plane"
    table.excuse(x.abs() > 360, x_name, f"is not a longitude. {fix}")
    if (x.abs() <= 90).all() and (y.abs() <= 360).all():
        swap = f"Correct it or, if the two are swapped, give {columns(lat=x_name, lon=y_name)}"
        fix = swap if 2 * (y.abs() > 90).sum() > y.count() else "Correct or remove the row"
    table.excuse(y.abs() > 90, y_name, f"is not a latitude. {fix}")
    return x, y


def _velocity(table: Table, roles: dict[str, str], options: TrackOptions) -> list[pl.Series]:
    pair = next((p for p in [("vx", "vy"), ("speed", "course")] if set(p) <= roles.keys()), None)
    if pair is None:
        return []
    fix = f", or give {columns(**dict.fromkeys(pair, 'none'))}"
    velocity = pl.DataFrame({r: numbers(table, roles[r], options, fix) for r in pair}).to_numpy()
    velocity = np.where(np.isfinite(velocity).all(axis=1, keepdims=True), velocity, np.nan)
    if pair == ("speed", "course"):
        velocity = from_polar(velocity, roles["course"])
    return [pl.Series("vx", velocity[:, 0]), pl.Series("vy", velocity[:, 1])]


def from_polar(pairs: Floats, course_column: str) -> Floats:
    """Turn speeds and courses into east and north. NaN where they are unknown."""
    speed, course = pairs.T
    known = speed >= 0
    if key(course_column) == "cog":
        if not (course < 0).any() or course[course < 0].max() <= -49.6:
            course = np.where(course < 0, course + 409.6, course)  # 12 bits, read as signed
        known &= (course != 360) & (speed != 102.3)  # AIS for "not available"
    known &= (course >= 0) & (course <= 360)
    return east_north(np.where(known | (speed == 0), speed, np.nan), course)
