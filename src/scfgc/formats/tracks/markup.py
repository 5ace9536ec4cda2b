"""GPX and CAVIAR's ground truth as tables."""

from xml.etree.ElementTree import Element

import polars as pl

from ...runtime.errors import InputError
from .. import caviar
from ..opening import parse_xml
from .table import Table


def read_xml(data: bytes, name: str) -> Table:
    root = parse_xml(data, name)
    kind = root.tag.rpartition("}")[2]
    if kind == "gpx":
        return _gpx(root, name)
    if kind == "dataset":
        return _caviar(root, name)
    raise InputError(f"{name}: <{kind}> starts neither GPX nor CAVIAR's XML. Export GPX or CSV")


def _gpx(root: Element, name: str) -> Table:
    """Each track or route is one target. Waypoints are places, and are left out."""
    rows = []
    ids: set[str] = set()
    for number, path in enumerate([*root.iterfind("{*}trk"), *root.iterfind("{*}rte")], 1):
        title = " ".join(path.findtext("{*}name", "").split()) or str(number)
        while title in ids:
            title += f" ({number})"
        ids.add(title)
        rows += [
            (title, point.get("lat"), point.get("lon"), *map(point.findtext, ("{*}time", "{*}ele")))
            for point in [*path.iterfind("{*}trkseg/{*}trkpt"), *path.iterfind("{*}rtept")]
        ]
    if not rows:
        raise InputError(f"{name}: no track or route points. Export a track, not just waypoints")
    schema = dict.fromkeys(["track_id", "lat", "lon", "time", "ele"], pl.String)
    frame = pl.DataFrame(rows, schema, orient="row")
    return Table(
        frame,
        name,
        lambda index: f"point {index + 1}",
        altitude_unit="m",
        in_utc=True,
        local_ids=True,
    )


def _caviar(root: Element, name: str) -> Table:
    """People, at the bottom centre of their boxes."""
    people, _ = caviar.sightings(root, name)
    rows = [(s.id, s.frame, s.x, s.y + s.height / 2) for seen in people.values() for s in seen]
    frame = pl.DataFrame(rows, ["person", "frame", "x", "y"], orient="row")
    return Table(frame, name, lambda index: f"frame {rows[index][1]}", y_down=True, local_ids=True)
