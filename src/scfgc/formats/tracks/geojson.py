"""GeoJSON as a table with a row for each position and a column for each property."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from ...runtime.errors import InputError, warn
from .names import is_per_point, key, line_ids, tiers
from .table import Table

Row = dict[str, Any]
_LINES = ("LineString", "MultiLineString", "MultiPoint")
_CONTENT = re.compile(r"\S")
_HEIGHT = "third coordinate (m)"
_TIME_LISTS = ("times", "coordtimes", "datetimes", "timestamps")


def read_geojson(text: str, name: str) -> Table:
    """Each line is a target. In a file without lines, points are rows as in a CSV file."""
    try:
        features = [feature for document in _documents(text) for feature in _features(document)]
    except json.JSONDecodeError as error:
        fix = "Repair it, or export one FeatureCollection"
        raise InputError(f"{name}, line {error.lineno}: bad JSON ({error.msg}). {fix}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{name}: too deep or long a value for JSON. Export it again") from None

    lines: dict[int, list[Row]] = {}
    points: dict[int, list[Row]] = {}
    for number, feature in enumerate(features, 1):
        try:
            geometry = feature["geometry"] or {"type": "Point", "coordinates": [None, None]}
            if geometry["type"] == "GeometryCollection":
                geometry = _collected(geometry["geometries"])
            if geometry["type"] in _LINES:
                lines[number] = _line(feature | {"geometry": geometry}, f"{name}, feature {number}")
            elif geometry["type"] == "Point":
                points[number] = [_properties(feature) | _position(geometry["coordinates"])]
        except InputError:
            raise
        except (TypeError, LookupError, ValueError, AttributeError):
            place = f"{name}, feature {number}"
            fix = "It needs a type and coordinates. Save other kinds of JSON as CSV"
            raise InputError(f"{place}: not GeoJSON. {fix}") from None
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
        frame = frame.with_columns(feature=line_ids(frame, pl.Series(numbers)))
        columns["id"] = "feature"
    elif lines and tiers("id", frame.columns)[0] == ["id"]:
        columns["id"] = "id"
    table = Table(frame, name, lambda index: f"feature {numbers[index]}", columns)
    return replace(table, decimal_mark=".", local_ids=columns.get("id") == "feature")


def _documents(text: str) -> Iterator[Any]:
    """A file holds one document, or a sequence of them."""
    decoder, end = json.JSONDecoder(strict=False), 0
    while start := _CONTENT.search(text, end):
        document, end = decoder.raw_decode(text, start.start())
        yield document


def _features(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    listed = document.get("features")
    if isinstance(listed, list):
        return listed
    return [document if "geometry" in document else {"geometry": document}]


def _collected(geometries: list[Row]) -> Row:
    """A collection's lines, end to end, or else its points."""
    lines = [each["coordinates"] for each in geometries if "LineString" in each["type"]]
    lines = [
        part for own in lines if own for part in (own if isinstance(own[0][0], list) else [own])
    ]
    points = [each["coordinates"] for each in geometries if each["type"] == "Point"]
    if lines or len(points) > 1:
        return {"type": "MultiLineString", "coordinates": lines or [points]}
    return {"type": "Point", "coordinates": points[0] if points else [None, None]}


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
            if not is_per_point(field):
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
