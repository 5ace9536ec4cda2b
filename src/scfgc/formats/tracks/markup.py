"""GPX and CAVIAR's ground truth as tables."""

from xml.etree.ElementTree import Element

import polars as pl

from ...runtime.errors import InputError
from .. import caviar
from ..opening import parse_xml
from .options import TrackOptions
from .table import Table


def read_xml(data: bytes, name: str, options: TrackOptions) -> Table:
    root = parse_xml(data, name)
    kind = _local_name(root)
    if kind == "gpx":
        return _gpx(root, name, options)
    if kind == "dataset":
        return _caviar(root, name)
    raise InputError(f"{name}: <{kind}> starts neither GPX nor CAVIAR's XML. Export GPX or CSV")


def _gpx(root: Element, name: str, options: TrackOptions) -> Table:
    """Each track or route is one target. Waypoints are places, and are left out."""
    points: list[tuple[str, Element]] = []
    ids: set[str] = set()
    for number, path in enumerate([*root.iterfind("{*}trk"), *root.iterfind("{*}rte")], 1):
        title = " ".join(path.findtext("{*}name", "").split()) or str(number)
        while title in ids:
            title += f" ({number})"
        ids.add(title)
        own = [*path.iterfind("{*}trkseg/{*}trkpt"), *path.iterfind("{*}rtept")]
        points += [(title, point) for point in own]
    if not points:
        raise InputError(f"{name}: no track or route points. Export a track, not just waypoints")
    rows = [
        (title, point.get("lat"), point.get("lon"), *map(point.findtext, ("{*}time", "{*}ele")))
        for title, point in points
    ]
    schema = dict.fromkeys(["track_id", "lat", "lon", "time", "ele"], pl.String)
    frame = pl.DataFrame(rows, schema, orient="row")
    asked = {str(each).casefold() for each in (*options.keep, *options.columns.values())}
    if wanted := {each for each in asked - {*schema, "none"} if not each.isdigit()}:
        leaves = _leaves([point for _, point in points]).drop(*schema, strict=False)
        found = [each for each in leaves if each.name.casefold() in wanted]
        # If one is missing, the error that follows lists all that there are.
        frame = frame.hstack(found if len(found) >= len(wanted) else leaves.get_columns())
    return Table(
        frame,
        name,
        lambda index: f"point {index + 1}",
        altitude_unit="m",
        in_utc=True,
        local_ids=True,
    )


def _leaves(points: list[Element]) -> pl.DataFrame:
    """A column for each element that holds a value, such as `hdop` or an extension's `hr`."""
    rows = [{_local_name(e): e.text for e in p.iterfind(".//*") if not len(e)} for p in points]
    return pl.DataFrame(rows, dict.fromkeys((name for row in rows for name in row), pl.String))


def _local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _caviar(root: Element, name: str) -> Table:
    """People, at the bottom centre of their boxes."""
    people, _ = caviar.sightings(root, name)
    rows = [(s.id, s.frame, s.x, s.y + s.height / 2) for seen in people.values() for s in seen]
    frame = pl.DataFrame(rows, ["person", "frame", "x", "y"], orient="row")
    return Table(frame, name, lambda index: f"frame {rows[index][1]}", y_down=True, local_ids=True)
