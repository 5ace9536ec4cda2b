"""A table's points, put on the ground plane and sorted into tracks."""

import numpy as np
import polars as pl

from ...runtime.errors import option, warn
from ...runtime.tables import Floats
from .geometry import project, to_ground
from .names import columns
from .options import AS_SAVED, TrackOptions
from .points import read_points
from .roles import find_roles
from .table import Table
from .track import Track

_CAMERAS = option("cameras")


def tracks_from_frame(
    frame: pl.DataFrame, options: TrackOptions = AS_SAVED, *, rows: pl.Series, name: str = "frame"
) -> list[Track]:
    """Read a part of a larger table, in which its rows have the numbers `rows`.

    A part must hold whole targets, and `options` should name the id, so that all choose alike.
    """
    return assemble(Table(frame, name, lambda index: f"row {rows[index]}"), options, rows)


def assemble(table: Table, options: TrackOptions, rows: pl.Series | None = None) -> list[Track]:
    if table.frame.is_empty():
        raise table.error("no rows of data. Give at least one position")
    roles = find_roles(table, options)
    points, clock = read_points(table, roles, options)
    first_seen = pl.col("index").min().over("id", "sensor")
    points = points.with_columns(track=first_seen).sort("track", "time", "index")

    xy, lonlat = _pairs(points, "x", "y"), None
    velocity = _pairs(points, "vx", "vy") if "vx" in points else None
    if "lat" in roles:
        if options.cameras:
            raise table.error(f"{_CAMERAS} is for x and y in pixels. Leave it out for latitudes")
        lonlat = xy
        target = points.select(pl.col("track").min().over("id").rank("dense") - 1).to_series()
        xy, velocity = project(lonlat, velocity, target.cast(pl.Int32).to_numpy())
    elif options.cameras:
        _through_cameras(table, points, xy, velocity, options)
    elif options.y_down or table.y_down:
        for vectors in (xy, velocity):
            if vectors is not None:
                vectors[:, 1] *= -1

    time = points["time"].cast(pl.Float64).to_numpy(writable=True)
    numbers = points["index"] + 1 if rows is None else rows.gather(points["index"])
    row_numbers = numbers.cast(pl.Int64).to_numpy(writable=True)
    labels = _labels(table, points)
    starts = points["track"].is_first_distinct().arg_true()
    spans = map(slice, starts, [*starts[1:], len(points)])
    return [
        Track(
            id=name,
            sensor=sensor,
            label=labels.get(name),
            xy=xy[span],
            time=_known(time, span),
            velocity=_known(velocity, span),
            lonlat=_known(lonlat, span),
            rows=row_numbers[span],
            clock=clock,
            skipped=points["skipped"][span.start] if "skipped" in points else 0,
        )
        for (name, sensor), span in zip(points[starts, ["id", "sensor"]].rows(), spans, strict=True)
    ]


def _pairs(points: pl.DataFrame, *names: str) -> Floats:
    return points.select(names).to_numpy(order="c", writable=True)


def _known(values: Floats | None, span: slice) -> Floats | None:
    return None if values is None or np.isnan(values[span]).all() else values[span]


def _labels(table: Table, points: pl.DataFrame) -> dict[str, str]:
    """Each target's first label."""
    labelled = points.select("id", "label").drop_nulls().unique(maintain_order=True)
    if mixed := labelled["id"].filter(labelled["id"].is_duplicated()).first():
        message = f"{table.name}: the label changes within {mixed!r}. Each track takes its first"
        warn(message)
    return dict(labelled.reverse().rows())


def _through_cameras(
    table: Table, points: pl.DataFrame, xy: Floats, velocity: Floats | None, options: TrackOptions
) -> None:
    """Move positions and velocities, in place, from each sensor's image to the ground."""
    cameras = options.cameras
    for sensor in points["sensor"].unique(maintain_order=True):
        if sensor is None and len(cameras) > 1:
            raise table.error(
                f"nothing says which camera saw a row. Give {columns(sensor='COLUMN')}"
            )
        if sensor is not None and sensor not in cameras:
            raise table.error(f"sensor {sensor!r} has no homography. Add it to {_CAMERAS}")
        homography = np.array(cameras[sensor or next(iter(cameras))], dtype=float).reshape(3, 3)
        seen = points["sensor"].eq_missing(sensor).to_numpy()
        xy[seen], moving = to_ground(
            xy[seen], None if velocity is None else velocity[seen], homography
        )
        if velocity is not None:
            velocity[seen] = moving
    if (aloft := np.isnan(xy[:, 0])).any():
        message = (
            f"the point is not below its camera's horizon. Check {_CAMERAS}, or remove the row"
        )
        raise table.error(message, points["index"].filter(aloft)[0])
