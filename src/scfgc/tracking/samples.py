"""What each fix says about a grammar's measures: its height, its distances and its columns."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..compiler.geometries import read_geometries
from ..formats.delimiters import ABSENT
from ..formats.tracks import Track
from ..formats.tracks.geometry import project_about
from ..runtime.errors import InputError, option
from ..runtime.tables import Floats, Measure

# The sources that need more of a fix than its place in the target's motion.
SAMPLED = ("altitude", "climb", "distance", "column")
# In degrees. A long side is straight on a map of latitudes, and so must bend in the projection.
_LONGEST_SIDE = 0.05
# In degrees. A projection is true only near its centre, so places further apart each get their own.
_REGION = 5.0


class _Region(NamedTuple):
    """Some of a geometry. On the globe it is in metres about its centre."""

    outlines: Any
    areas: Any
    centre: Floats


def widths(measures: Sequence[Measure]) -> list[int]:
    """Return how many columns of the samples each measure has, after the one for the altitude."""
    return [
        len(each.bands) if each.is_text else int(each.source in SAMPLED[2:]) for each in measures
    ]


def sample(track: Track, measures: Sequence[Measure]) -> Floats:
    """Return a row for each fix. A text column has a 1 in its band's place, and NaN is unknown."""
    columns = [np.full(len(track), np.nan) if track.altitude is None else track.altitude]
    for measure in measures:
        if measure.geometry:
            columns.append(_distances(track, measure.geometry))
        elif measure.column:
            columns.append(_column(track, measure, measure.column))
    return np.column_stack(columns)


def check_input(tracks: Sequence[Track], measures: Sequence[Measure], needs_seconds: bool) -> None:
    """Refuse an input that cannot give these measures at all."""
    clock, timed = tracks[0].clock, any(each.time is not None for each in tracks)
    for measure in measures:
        is_rate = measure.source in ("speed", "turn", "climb") and measure.unit not in (
            "deg",
            "deg/m",
        )
        if (is_rate or measure.over) and not timed:
            raise InputError(
                f"`{measure.source}` needs times: give {option('columns', time='COLUMN')}"
            )
        needs_seconds |= bool(is_rate and measure.unit) or bool(
            measure.over and not measure.over.bare
        )
        if measure.source in SAMPLED[:2]:
            _check_altitudes(tracks, measure)
        if measure.column and measure.column not in tracks[0].columns:
            keep = option("keep", [measure.column])
            raise InputError(
                f"the tracks lack the column {measure.column!r}: read them with {keep}"
            )
    if needs_seconds and timed and not clock.has_seconds:
        raise InputError(
            f"the grammar has units of time, and the input counts frames: give {option('fps')}"
        )


def _check_altitudes(tracks: Sequence[Track], measure: Measure) -> None:
    if all(each.altitude is None for each in tracks):
        help = option("columns", altitude="COLUMN")
        raise InputError(f"`{measure.source}` needs altitudes, and the input has none: give {help}")
    if measure.unit and not tracks[0].altitude_scale:
        units = " or ".join(option("altitude_unit", each) for each in ("m", "ft"))
        raise InputError(f"the input does not say what unit its altitudes are in: give {units}")


def _column(track: Track, measure: Measure, name: str) -> Floats:
    cells = track.columns[name]
    if not measure.is_text:
        if cells.dtype == object:
            return _from_text(track, name)
        return np.where(np.isfinite(cells), cells, np.nan)
    words = np.array(
        [f"{cell:g}" if isinstance(cell, float) else str(cell or "").casefold() for cell in cells]
    )
    matches = words[:, None] == [band.casefold() for band in measure.bands]
    return np.where(matches.any(axis=1, keepdims=True), matches, np.nan)


def _from_text(track: Track, name: str) -> Floats:
    """One cell that is no number makes the whole column text, so find it."""
    values = np.full(len(track), np.nan)
    for at, cell in enumerate(track.columns[name]):
        try:
            values[at] = np.nan if cell is None or cell in ABSENT else float(cell)
        except ValueError:
            fix = f"give {option('decimal_mark')}" if "," in cell else "leave the cell empty"
            raise InputError(
                f"row {track.rows[at]} of the column {name!r} is {cell!r}, and its measure needs "
                f"a number. Correct it, or {fix}"
            ) from None
    return np.where(np.isfinite(values), values, np.nan)


def _distances(track: Track, geometry: str) -> Floats:
    import shapely

    nearest, inside = np.full(len(track), np.inf), np.zeros(len(track), bool)
    for outlines, areas, centre in _regions(geometry, track.lonlat is not None):
        if track.lonlat is None:
            xy = track.xy * [1, -1 if track.y_down else 1]
        else:
            xy = _about(centre, track.lonlat)
        nearest = np.minimum(nearest, shapely.distance(outlines, shapely.points(xy)))
        inside |= shapely.contains_xy(areas, xy)
    return np.where(inside, -nearest, nearest)


@lru_cache(16)
def _regions(geometry: str, on_globe: bool) -> list[_Region]:
    import shapely

    parts = np.array(read_geometries(geometry))
    if on_globe and (np.abs(shapely.get_coordinates(parts)) > [360, 90]).any():
        raise InputError("the input is in degrees, and a distance's geometry is not")
    # Zones that overlap are one zone, with no edge where they meet.
    is_area = shapely.get_dimensions(parts) == 2
    joined = shapely.union_all(parts[is_area])
    parts = shapely.get_parts([*parts[~is_area], joined])
    cells = shapely.get_coordinates(shapely.centroid(parts)) // _REGION * on_globe
    groups = np.unique(cells, axis=0, return_inverse=True)[1].ravel()
    return [_region(parts[groups == each], on_globe) for each in np.unique(groups)]


def _region(parts: Any, on_globe: bool) -> _Region:
    import shapely

    corners = shapely.get_coordinates(parts)
    centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
    if on_globe:
        parts = shapely.transform(
            shapely.segmentize(parts, _LONGEST_SIDE), lambda each: _about(centre, each)
        )
    is_area = shapely.get_dimensions(parts) == 2
    areas = shapely.MultiPolygon(list(parts[is_area]))
    shapely.prepare(areas)
    outlines = shapely.GeometryCollection([*parts[~is_area], *shapely.boundary(parts[is_area])])
    return _Region(outlines, areas, centre)


def _about(centre: Floats, lonlat: Floats) -> Floats:
    return project_about(lonlat, None, *(np.full(len(lonlat), each) for each in centre))[0]
