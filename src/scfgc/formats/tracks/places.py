"""Whole positions in one column, as geometry or as pairs of numbers."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ...runtime.errors import warn
from .names import columns, has_axes, is_per_point, key, likeliest, line_ids
from .options import TrackOptions
from .table import Table
from .values import stripped

_NUMBER = r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?"
_PAIR = rf"^[\[(]?\s*({_NUMBER})\s*[,; ]\s*({_NUMBER})(?:\s*[,; ]\s*{_NUMBER})?\s*[])]?$"
_LIMITS = {"lat": 90, "lon": 360}


def with_axes(table: Table, options: TrackOptions) -> Table:
    """Give a column of whole positions, such as `geom`, as two more: `geom 1` and `geom 2`."""
    column = table.columns.get("position")
    if named := options.columns.get("position"):
        column = table.column_named("position", str(named))
    elif not (column or has_axes(table.frame.columns)):
        column = likeliest("position", table.frame.columns)
    if column is None:
        return table
    if table.frame[column].dtype == pl.Struct or isinstance(table.frame[column].dtype, pl.List):
        listed = table.frame[column].to_list()
        text = [
            each and str([*(each.values() if isinstance(each, dict) else each)]) for each in listed
        ]
        table = replace(table, frame=table.frame.with_columns(pl.Series(column, text, pl.String)))
    cells = table.frame[column]
    pairs = None if cells.dtype == pl.Binary else stripped(table, column).str.extract_groups(_PAIR)
    if pairs is not None and pairs.struct[0].count():
        first, second = (axis.cast(pl.Float64).to_numpy() for axis in pairs.struct.unnest())
        x_first = bool(re.search("^(lon|lng|xy)", key(column)) or cells.str.starts_with("[").any())
    else:
        table, first, second = _from_geometry(table, column)
        x_first = True
    if np.isnan(first).all():
        return table
    return _with_roles(table, column, first, second, x_first, options)


def _from_geometry(table: Table, column: str) -> tuple[Table, Any, Any]:
    """Read WKT or WKB. A line becomes a row for each of its points, and is a target."""
    import shapely

    cells, crs = table.frame[column], table.crs
    if cells.dtype != pl.Binary:
        cells = stripped(table, column)
        crs = crs or cells.str.extract(r"^SRID=(\d+);").drop_nulls().first()
        cells = cells.str.replace(r"^SRID=\d+;", "")
    is_text = cells.dtype != pl.Binary and cells.str.contains("(", literal=True).any()
    read = shapely.from_wkt if is_text else shapely.from_wkb
    with np.errstate(all="ignore"):  # A number that overflows is refused later, with its row.
        shapes = read(np.array(cells.to_list(), object), on_invalid="ignore")
    table = replace(table, crs=crs or int(shapely.get_srid(shapes).max(initial=0)) or table.crs)
    shapes[shapely.get_dimensions(shapes) > 1] = None
    if shapely.get_num_coordinates(shapes).max(initial=0) < 2:
        shapes = shapely.centroid(shapes)
        shapes[shapely.is_empty(shapes)] = None
        return table, shapely.get_x(shapes), shapely.get_y(shapes)
    xy, rows = shapely.get_coordinates(shapes, return_index=True)
    frame = table.frame.select(n for n in table.frame.columns if not is_per_point(n))[rows]
    frame, place = frame.with_columns(feature=line_ids(frame, pl.Series(rows + 1))), table.place
    roles = {**table.columns, "id": "feature"}
    table = replace(table, frame=frame, place=lambda at: place(int(rows[at])), columns=roles)
    return replace(table, skips=[], local_ids=True), xy[:, 0], xy[:, 1]


def _with_roles(
    table: Table, column: str, first: Any, second: Any, x_first: bool, options: TrackOptions
) -> Table:
    names = f"{column} 1", f"{column} 2"
    readings = (
        [("lon", "lat"), ("x", "y")] if x_first else [("lat", "lon"), ("lon", "lat"), ("x", "y")]
    )
    if table.crs:
        first, second = _to_degrees(table, first, second)
    sizes = [np.nanmedian(np.abs(axis)) for axis in (first, second)]
    fitting = [
        dict(zip(roles, names, strict=True))
        for roles in readings
        if all(size <= _LIMITS.get(role, np.inf) for role, size in zip(roles, sizes, strict=True))
    ]
    stated = (
        table.crs is not None
        or re.search("lat|xy", key(column))
        or options.columns.keys() & {"x", "lat"}
    )
    if not stated and len(fitting) > 1:
        others = " or ".join(columns(**roles) for roles in fitting[1:])
        warn(
            f"{table.name}: read {column!r} as {', '.join(fitting[0])}. If it is not, give {others}"
        )
    axes = (pl.Series(*each).fill_nan(None) for each in zip(names, (first, second), strict=True))
    roles = fitting[-1 if key(column) == "xy" or table.crs is False else 0]
    frame = table.frame.with_columns(axes)
    return replace(table, frame=frame, columns={**table.columns, **roles, "position": column})


def _to_degrees(table: Table, east: Any, north: Any) -> tuple[Any, Any]:
    from pyproj import Transformer, exceptions

    try:
        return Transformer.from_crs(table.crs, 4326, always_xy=True).transform(east, north)
    except exceptions.ProjError:
        raise table.error("its reference system is unknown. Export it in WGS 84") from None
