"""Degrees and pixels onto the ground plane."""

from functools import cache
from typing import Any

import numpy as np

from ...runtime.parallel import in_order
from ...runtime.tables import Floats, Integers

_ROWS_AT_ONCE = 1 << 16


def project(
    lonlat: Floats, velocity: Floats | None, target: Integers
) -> tuple[Floats, Floats | None]:
    """Metres east and north in an azimuthal equidistant projection centred on each target.

    Targets are numbered from 0, with none left out. Velocities are turned in place.
    """
    centre_lon, centre_lat = _centres(lonlat, target)
    xy = np.empty_like(lonlat)

    def fill(first: int) -> None:
        rows = slice(first, first + _ROWS_AT_ONCE)
        moving = None if velocity is None else velocity[rows]
        centres = centre_lon[target[rows]], centre_lat[target[rows]]
        xy[rows], moving = project_about(lonlat[rows], moving, *centres)
        if velocity is not None:
            velocity[rows] = moving

    list(in_order(fill, range(0, len(lonlat), _ROWS_AT_ONCE), jobs=None))
    return xy, velocity


def project_about(
    lonlat: Floats, velocity: Floats | None, centre_lon: Floats, centre_lat: Floats
) -> tuple[Floats, Floats | None]:
    outward, inward, metres = _earth().inv(centre_lon, centre_lat, *lonlat.T)
    if velocity is not None:  # away from the centre, true north is not the plane's north
        turned = (velocity[:, 0] + 1j * velocity[:, 1]) * np.exp(
            1j * np.radians(inward + 180 - outward)
        )
        velocity = np.column_stack([turned.real, turned.imag])
    return east_north(metres, outward), velocity


@cache
def _earth() -> Any:
    from pyproj import Geod

    return Geod(ellps="WGS84")


def _centres(lonlat: Floats, target: Integers) -> tuple[Floats, Floats]:
    """Medians ignore wild fixes. Taken in space, they have no seam at 180 degrees or the poles."""
    import polars as pl

    # Every so many fixes of a long track are enough.
    sizes = np.diff(starts := np.flatnonzero(np.diff(target, prepend=-1)), append=len(target))
    chosen = np.concatenate([*map(np.arange, starts, starts + sizes, 1 + sizes // 256)])
    (lon, lat), target = np.radians(lonlat[chosen]).T, target[chosen]
    space = {"x": np.cos(lat) * np.cos(lon), "y": np.cos(lat) * np.sin(lon), "z": np.sin(lat)}
    # Receivers write 0, 0 for no fix, and may do so in most rows.
    placed, frame = pl.col("x") < 1, pl.DataFrame({"target": target, **space})
    medians = (
        frame.filter(placed | ~placed.any().over("target"))
        .group_by("target")
        .median()
        .sort("target")
    )
    x, y, z = medians.drop("target").to_numpy().T
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def east_north(length: Floats, bearing: Floats) -> Floats:
    """Vectors from their lengths and their degrees clockwise from north."""
    angle, vectors = np.radians(bearing), np.empty((len(length), 2))
    np.sin(angle, out=vectors[:, 0])
    np.cos(angle, out=vectors[:, 1])
    vectors *= length[:, None]
    return vectors


def to_ground(
    pixels: Floats, velocity: Floats | None, homography: Floats
) -> tuple[Floats, Floats | None]:
    """Apply a homography. Points at or above the horizon come out as NaN."""
    mapped = pixels @ homography[:, :2].T + homography[:, 2]
    depth = mapped[:, 2:]
    # A homography is known only up to sign, so most points are taken to be on the ground.
    depth = np.where(depth * np.median(depth) > 0, depth, np.nan)
    ground = mapped[:, :2] / depth
    if velocity is not None:
        rate = velocity @ homography[:, :2].T
        velocity = (rate[:, :2] - ground * rate[:, 2:]) / depth
    return ground, velocity
