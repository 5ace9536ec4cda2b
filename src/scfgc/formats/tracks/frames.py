"""Data that comes with types: Parquet, frames and arrays."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ...runtime.errors import InputError
from .table import Table


def read_parquet(source: bytes | list[Path], name: str) -> Table:
    try:
        partitioned = isinstance(source, list)
        return Table(pl.read_parquet(source, glob=False, hive_partitioning=partitioned), name)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name}: unreadable Parquet ({cause}). Export it again") from None


def parquet_parts(folder: Path) -> list[Path]:
    """Every Parquet file below a folder, with `key=value` folder names as columns."""
    parts = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in (".parquet", ".pq") and path.is_file()
        # Writers keep their own records under names that start with a dot or an underscore.
        if not any(part[0] in "._" for part in path.relative_to(folder).parts)
    ]
    if not parts:
        raise InputError(f"{folder}: a folder with no Parquet files. Give one file of positions")
    return parts


def from_memory(source: Any) -> Table:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return Table(source.lazy().collect(), "frame")
    if hasattr(source, "to_point_gdf"):
        table = _from_pandas(source.to_point_gdf())
        return replace(table, columns={**table.columns, "id": source.get_traj_id_col()})
    if hasattr(source, "reset_index") and hasattr(source, "columns"):
        return _from_pandas(source)
    if hasattr(source, "__arrow_c_stream__"):
        return Table(pl.DataFrame(source), "frame")
    try:
        array = np.array(source, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("array: not all numbers. Give a path, a frame or numbers") from None
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        raise InputError(f"array: its shape is {array.shape}. Give rows of x, y and perhaps time")
    return Table(pl.DataFrame(dict(zip(["x", "y", "time"], array.T, strict=False))), "array")


def _from_pandas(frame: Any) -> Table:
    """A GeoDataFrame's points are the positions. With no reference system, they are on a plane."""
    if not getattr(frame, "active_geometry_name", None) or {*frame.geom_type.dropna()} != {"Point"}:
        return Table(_to_polars(frame), "frame")
    points = (frame.to_crs(4326) if frame.crs else frame).geometry
    plain = frame.drop(columns=points.name).assign(
        geometry_x=points.x.array, geometry_y=points.y.array
    )
    axes = ("lon", "lat") if frame.crs else ("x", "y")
    return Table(_to_polars(plain), "frame", columns={axes[0]: "geometry_x", axes[1]: "geometry_y"})


def _to_polars(frame: Any) -> pl.DataFrame:
    """Polars' own conversion needs PyArrow for text and time zones."""
    index = frame.index
    if any(index.names) or index.dtype.kind == "M":
        frame = frame.reset_index(allow_duplicates=True)
    columns: dict[str, pl.Series] = {}
    for number, (label, cells) in enumerate(frame.items(), 1):
        if getattr(cells.dtype, "tz", None):
            moments = cells.dt.tz_convert(None).to_numpy("datetime64[us]")
            column = pl.Series(moments).dt.replace_time_zone("UTC")
        elif isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iufMm":
            unit = {"M": "datetime64[us]", "m": "timedelta64[us]"}.get(cells.dtype.kind)
            column = pl.Series(cells.to_numpy(unit), nan_to_null=True)  # NaN is pandas' empty cell
        else:
            text = cells.astype("string").to_numpy(object, na_value=None)
            column = pl.Series(text.tolist(), dtype=pl.String)
        name = label if isinstance(label, str) else str(number)
        if name not in columns:
            columns[name] = column
        elif not columns[name].equals(column):
            columns[f"{name} (column {number})"] = column
    return pl.DataFrame(columns)
