"""Data that comes with types: Parquet, frames and arrays."""

import io
import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import polars as pl

from ...runtime.errors import InputError
from ..opening import File, display_name, is_folder, read_bytes
from .table import Table


def from_parquet(file: File, header_only: bool = False) -> Table:
    name = display_name(file)
    source = parquet_parts(Path(name)) if is_folder(file) else read_bytes(file)
    return read_parquet(source, name, header_only)


def read_parquet(source: bytes | list[Path], name: str, header_only: bool = False) -> Table:
    # Polars knows zones by name alone, not as +05:30. Only the instants matter here.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    parts: list[Any] = source if isinstance(source, list) else [source]
    try:
        rows = pl.concat(map(_scan, parts), how="diagonal_relaxed")
        frame = (rows.clear() if header_only else rows).collect()
        first = io.BytesIO(source) if isinstance(source, bytes) else source[0]
        geo = json.loads(pl.read_parquet_metadata(first).get("geo", "{}"))
        if (column := geo.get("primary_column")) not in frame.columns:
            return Table(frame, name)
        crs = geo["columns"][column].get("crs", "OGC:CRS84") or False
        return Table(frame, name, columns={"position": column}, crs=crs)
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        OSError,
        ValueError,
        KeyError,
    ) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name}: unreadable Parquet ({cause}). Export it again") from None


def _scan(part: bytes | Path) -> pl.LazyFrame:
    """Folders named `key=value` are columns of text, as an id such as 4e1234 is no number."""
    frame = pl.scan_parquet(part, glob=False, hive_partitioning=False)
    schema = frame.collect_schema()
    folders = [] if isinstance(part, bytes) else [each.partition("=") for each in part.parts[:-1]]
    return frame.with_columns(
        *(pl.col(n).ext.storage() for n, kind in schema.items() if isinstance(kind, pl.Extension)),
        **{
            key: pl.lit(
                None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value), pl.String
            )
            for key, sign, value in folders
            if sign and key not in schema
        },
    )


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
        raise InputError(
            f"{folder}: a folder with no Parquet files. Name the files instead, as in {folder}/*"
        )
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
        array = np.ma.filled(np.ma.array(source, dtype=np.float64), np.nan)
    except (TypeError, ValueError):
        raise InputError("array: not all numbers. Give a path, a frame or numbers") from None
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        raise InputError(f"array: its shape is {array.shape}. Give rows of x, y and perhaps time")
    return Table(pl.DataFrame(dict(zip(["x", "y", "time"], array.T, strict=False))), "array")


def _from_pandas(frame: Any) -> Table:
    """A GeoDataFrame's geometry is the positions. With no reference system, they are on a plane."""
    if not (column := getattr(frame, "active_geometry_name", None)):
        return Table(_to_polars(frame), "frame")
    geometry = pl.Series(column, frame.geometry.to_wkb().tolist(), pl.Binary)
    plain = pl.DataFrame([*_to_polars(frame.drop(columns=column)), geometry])
    return Table(plain, "frame", columns={"position": column}, crs=frame.crs or False)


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
