"""GeoJSON as a table with a row for each position and a column for each property."""

import json
from typing import Any

import polars as pl

from ...runtime.errors import InputError, warn
from .names import key, tiers
from .table import Table

Row = dict[str, Any]
_LINES = ("LineString", "MultiLineString", "MultiPoint")
_HEIGHT = "third coordinate (m)"
_TIME_LISTS = ("times", "coordtimes", "datetimes", "timestamps")


def read_geojson(text: str, name: str) -> Table:
    """Each line is a target. In a file without lines, points are rows as in a CSV file."""
    try:
        document = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        fix = "Repair it, or export one FeatureCollection"
        raise InputError(f"{name}, line {error.lineno}: bad JSON ({error.msg}). {fix}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{name}: too deep or long a value for JSON. Export it again") from None
    features = document.get("features")
    if not isinstance(features, list):
        features = [document if "geometry" in document else {"geometry": document}]

    lines: dict[int, list[Row]] = {}
    points: dict[int, list[Row]] = {}
    for number, feature in enumerate(features, 1):
        try:
            geometry = feature["geometry"] or {"type": "Point", "coordinates": [None, None]}
            if geometry["type"] in _LINES:
                lines[number] = _line(feature, f"{name}, feature {number}")
            elif geometry["type"] == "Point":
                points[number] = [_properties(feature) | _position(geometry["coordinates"])]
        except InputError:
            raise
        except (TypeError, KeyError, ValueError, AttributeError):
            place = f"{name}, feature {number}"
            raise InputError(f"{place}: not GeoJSON. It needs a type and coordinates") from None
    kept = lines or points
    rows = [row for feature in kept.values() for row in feature]
    if not rows:
        raise InputError(f"{name}: no lines or points. Export tracks as LineStrings or Points")
    if others := len(features) - len(kept):
        kind = "lines" if lines else "points"
        warn(f"{name}: read the {kind}, and skipped other features: {others}")

    numbers = [number for number, feature in kept.items() for _ in feature]
    fields = dict.fromkeys(field for row in rows for field in row)
    frame = pl.DataFrame({_text(f): _column([row.get(f) for row in rows]) for f in fields})
    columns = {"lon": "lon", "lat": "lat"} | ({"altitude": _HEIGHT} if _HEIGHT in fields else {})
    if lines and not tiers("id", frame.columns)[0]:
        frame = frame.with_columns(feature=_line_ids(frame, pl.Series(numbers)))
        columns["id"] = "feature"
    elif lines and tiers("id", frame.columns)[0] == ["id"]:
        columns["id"] = "id"
    return Table(frame, name, lambda index: f"feature {numbers[index]}", columns, decimal_mark=".")


def _line(feature: Row, place: str) -> list[Row]:
    """Properties that list a value for each position are spread over the positions."""
    geometry = feature["geometry"]
    parts = geometry["coordinates"]
    positions = _joined(parts) if geometry["type"] == "MultiLineString" else parts
    properties = _properties(feature)
    properties |= properties.pop("coordinateProperties", None) or {}
    whole, lists = {}, {}
    for field, value in properties.items():
        if not isinstance(value, list):
            if not any(tiers("time", [field]) + tiers("date", [field])):  # not each point's time
                whole[field] = value
            continue
        values = _joined(value) if all(isinstance(part, list) for part in value) else value
        field = "time" if key(field) in _TIME_LISTS else field
        if len(values) == len(positions):
            lists[field] = values
        elif field == "time":
            counts = f"{len(values)} times for {len(positions)} positions"
            raise InputError(f"{place}: {counts}. Give one time for each")
    return [
        whole | {field: values[index] for field, values in lists.items()} | _position(position)
        for index, position in enumerate(positions)
    ]


def _line_ids(frame: pl.DataFrame, numbers: pl.Series) -> pl.Series:
    """The first name-like property that tells all lines apart, or else their numbers."""
    for field in (field for tier in tiers("id", frame.columns) for field in tier):
        cells = frame[field]
        if not cells.has_nulls() and cells.n_unique() == numbers.n_unique():
            return cells
    return numbers


def _properties(feature: Row) -> Row:
    own_id = {"id": feature["id"]} if "id" in feature else {}
    return own_id | (feature.get("properties") or {})


def _position(coordinates: list[Any]) -> Row:
    lon, lat, *more = coordinates if isinstance(coordinates, list) else ()
    return {"lon": lon, "lat": lat} | ({_HEIGHT: more[0]} if more else {})


def _joined(parts: list[list[Any]]) -> list[Any]:
    return [item for part in parts for item in part]


def _column(values: list[Any]) -> pl.Series:
    return pl.Series([None if value is None else _text(value) for value in values], dtype=pl.String)


def _text(value: Any) -> str:
    return str(value).encode(errors="replace").decode()  # JSON can spell lone surrogates
