"""A table's rows as checked points: who, when, where and how fast."""

import numpy as np
import polars as pl

from ...runtime.errors import warn
from ...runtime.tables import Floats
from .extras import read_extras
from .geometry import east_north
from .names import columns, key
from .options import TrackOptions
from .table import Table
from .times import read_times
from .track import Clock
from .values import finite_numbers, names, numbers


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
            problem = (
                f"leaves a position with no {role}. Fill it in, or give {columns(**{role: 'none'})}"
            )
            table.refuse(placed & points[role].is_null(), roles[role], problem)
            _warn_of_lookalikes(table, role, points[role])
    points = points.with_columns(
        *_velocity(table, roles, options), *read_extras(table, roles, options)
    )

    usable, clock = pl.lit(placed), Clock()
    if "time" in roles:
        time, clock = read_times(table, roles["time"], roles.get("date"), options)
        points = points.with_columns(time=time)
        if "date" in roles and clock.kind == "number" and (time < 1e8).any():
            day = names(table, roles["date"]).alias("day")
            changes = points.with_columns(day).select(pl.col("day").n_unique().over("id") > 1)
            problem = (
                f"changes, but times are bare numbers. Write H:M:S, or give {columns(date='none')}"
            )
            table.refuse(changes.to_series(), roles["date"], problem)
        if time.null_count():  # a track with no times at all keeps its order
            untimed = (pl.col("time").is_null().all() & (pl.len() > 1)).over("id", "sensor")
            usable &= pl.col("time").is_not_null() | untimed
    usable_rows = points.select(usable).to_series()
    if not usable_rows.any():
        raise table.error(f"no row has a whole position. Check the columns, or give {columns()}")
    if skipped := len(points) - int(usable_rows.sum()):
        lack = "a position" if usable_rows.equals(placed) else "a position or a time"
        rows = f"{skipped} row{'s' * (skipped > 1)}"
        first = table.place((~usable_rows).arg_true()[0])
        warn(f"{table.name}: skipped {rows} without {lack} (from {first})")
        points = points.with_columns(skipped=~usable_rows)
        points = points.with_columns(pl.col("skipped").sum().over("id", "sensor"))
        points = points.filter(usable_rows)
    return points, clock


def _warn_of_lookalikes(table: Table, role: str, cells: pl.Series) -> None:
    """A slip in one row's id or sensor would split a track unnoticed."""
    distinct = cells.drop_nulls().unique(maintain_order=True)
    folded = distinct.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    if len(clashes := folded.filter(folded.is_duplicated())):
        first, second = distinct.filter(folded == clashes[0]).head(2)
        message = f"{first!r} and {second!r} are read as two {role}s. If one, spell them alike"
        warn(f"{table.name}: {message}")


def _position(
    table: Table, roles: dict[str, str], options: TrackOptions
) -> tuple[pl.Series, pl.Series]:
    pair = ("lon", "lat") if "lat" in roles else ("x", "y")
    x_name, y_name = (roles[role] for role in pair)
    if x_name == y_name:
        raise table.error(f"{x_name!r} is both {' and '.join(pair)}. Give {columns()} two columns")
    x, y = finite_numbers(table, x_name, options), finite_numbers(table, y_name, options)
    if "lat" in roles:
        y = y.set(((y == 91) & (x == 181)).fill_null(False), None)  # AIS for "not available"
        fix = f"Correct it, or give {columns(x=x_name, y=y_name)} if these are not degrees"
        table.refuse(x.abs() > 360, x_name, f"is not a longitude. {fix}")
        if (x.abs() <= 90).all() and (y.abs() <= 360).all():
            fix = f"Correct it or, if the two are swapped, give {columns(lat=x_name, lon=y_name)}"
        table.refuse(y.abs() > 90, y_name, f"is not a latitude. {fix}")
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
