"""A table's points, put on the ground plane and sorted into tracks."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import polars as pl

from ...runtime.errors import option, warn
from ...runtime.tables import Floats
from .extras import KEPT, altitude_scale
from .geometry import project, to_ground
from .ids import with_joint_id
from .joining import Reading, join
from .names import columns
from .options import AS_SAVED, TrackOptions
from .places import with_axes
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
    table = Table(frame, name, lambda index: f"row {rows[index]}")
    return assemble([table], options, rows)


def assemble(
    tables: Iterable[Table], options: TrackOptions, rows: pl.Series | None = None
) -> list[Track]:
    # Each table is freed as soon as it has been read.
    points, reading = join(list(map(partial(_on_ground, options=options), tables)))
    clock, on_globe, y_down, scale = reading[1:5]
    labels = _labels(reading.name, points)
    points = points.with_row_index("order")
    points = points.with_columns(track=pl.col("order").min().over("id", "sensor"))
    names = points.filter(pl.col("track") == pl.col("order")).select("id", "sensor", "^skipped$")
    points = points.drop("order", "id", "sensor", "label", "skipped", strict=False)
    # A column at a time, so that a large table is never held twice.
    order = np.lexsort([points["time"].cast(pl.Float64).to_numpy(), points["track"].to_numpy()])
    points = pl.DataFrame([points.drop_in_place(name).gather(order) for name in points.columns])
    bounds = [*points["track"].is_first_distinct().arg_true(), len(points)]

    xy, lonlat = _pairs(points, "x", "y"), None
    velocity = _pairs(points, "vx", "vy") if "vx" in points else None
    time = points["time"].cast(pl.Float64).to_numpy(writable=True)
    numbers = points["index"] + 1 if rows is None else rows.gather(points["index"])
    row_numbers = numbers.cast(pl.Int64).to_numpy(writable=True)
    altitude = points["altitude"].to_numpy() if "altitude" in points else None
    parts = points["part"].to_list() if "part" in points else None
    kept = {name: points[KEPT + name].to_numpy() for name in options.keep}
    del points
    if on_globe:
        targets = names["id"].rank("dense").to_numpy().astype(np.int32) - 1
        lonlat, (xy, velocity) = xy, project(xy, velocity, np.repeat(targets, np.diff(bounds)))
    return [
        Track(
            **named,
            label=labels.get(named["id"]),
            xy=xy[span],
            time=_known(time, span),
            velocity=_known(velocity, span),
            lonlat=_known(lonlat, span),
            rows=row_numbers[span],
            clock=clock,
            altitude=_known(altitude, span),
            altitude_scale=scale,
            columns={name: values[span] for name, values in kept.items()},
            y_down=y_down,
            parts=parts and parts[span],
        )
        for named, span in zip(names.to_dicts(), map(slice, bounds, bounds[1:]), strict=True)
    ]


def _on_ground(table: Table, options: TrackOptions) -> tuple[pl.DataFrame, Reading]:
    if table.frame.is_empty():
        raise table.error("no rows of data. Give at least one position")
    table = with_axes(table, options)
    roles = find_roles(table, options)
    points, clock = read_points(with_joint_id(table, roles.get("id")), roles, options)
    on_globe = "lat" in roles
    y_down = (options.y_down or table.y_down) and not (on_globe or options.cameras)
    if options.cameras:
        if on_globe:
            raise table.error(f"{_CAMERAS} is for x and y in pixels. Leave it out for latitudes")
        points = _through_cameras(table, points, options)
    elif y_down:
        points = points.with_columns(-pl.col("^v?y$"))
    scale, local_ids = altitude_scale(table, roles, options), table.local_ids or "id" not in roles
    return points, Reading(table.name, clock, on_globe, y_down, scale, local_ids)


def _pairs(points: pl.DataFrame, *names: str) -> Floats:
    return points.select(names).to_numpy(order="c", writable=True)


def _known(values: Floats | None, span: slice) -> Floats | None:
    return None if values is None or np.isnan(values[span]).all() else values[span]


def _labels(name: str, points: pl.DataFrame) -> dict[str, str]:
    """Each target's first label."""
    labelled = (
        points.select("id", "label", "time").drop_nulls("label").sort("time", maintain_order=True)
    )
    labelled = labelled.drop("time").unique(maintain_order=True)
    if mixed := labelled["id"].filter(labelled["id"].is_duplicated()).first():
        message = f"{name}: the label changes within {mixed!r}. Each track takes its first"
        warn(f"{message}. For a label on each fix, give {columns(part='COLUMN')}")
    return dict(labelled.reverse().rows())


def _through_cameras(table: Table, points: pl.DataFrame, options: TrackOptions) -> pl.DataFrame:
    """Move positions and velocities from each sensor's image to the ground."""
    cameras, xy = options.cameras, _pairs(points, "x", "y")
    velocity = _pairs(points, "vx", "vy") if "vx" in points else None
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
    points = points.with_columns(x=xy[:, 0], y=xy[:, 1])
    return points if velocity is None else points.with_columns(vx=velocity[:, 0], vy=velocity[:, 1])
