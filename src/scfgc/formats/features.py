"""Stretches of tracks as GeoJSON (RFC 7946)."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..runtime.tables import Floats
from .files import write_text
from .tracks import Track


def line_feature(properties: dict[str, Any], parts: Iterable[tuple[Track, Any]]) -> dict[str, Any]:
    paths = [track.lonlat[rows] for track, rows in parts if track.lonlat is not None]
    lines = [
        line.tolist() for path in paths for line in _cut_at_antimeridian(path) if len(line) > 1
    ]
    kind, coordinates = ("LineString", lines[0]) if len(lines) == 1 else ("MultiLineString", lines)
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": kind, "coordinates": coordinates},
    }


def _cut_at_antimeridian(path: Floats) -> Iterator[Floats]:
    """Or else maps draw the crossing the long way round."""
    path = np.column_stack([np.where(path[:, 0] > 180, path[:, 0] - 360, path[:, 0]), path[:, 1]])
    yield from np.split(path, np.flatnonzero(np.abs(np.diff(path[:, 0])) > 180) + 1)


def write_features(features: Iterable[dict[str, Any]], path: Path) -> None:
    write_text(path, json.dumps({"type": "FeatureCollection", "features": list(features)}) + "\n")
