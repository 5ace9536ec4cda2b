"""What each fix says about a grammar's measures: its height, its distances and its columns."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..compiler.geometries import read_geometries
from ..formats.tracks import Track
from ..formats.tracks.geometry import project_about
from ..runtime.errors import InputError, option
from ..runtime.tables import Floats, Measure

# The sources that need more of a fix than its place in the target's motion.
SAMPLED = ("altitude", "climb", "distance", "column")
# In degrees. A long side is straight on a map of latitudes, and so must bend in the projection.
_LONGEST_SIDE = 0.05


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
            raise InputError(f"the column {name!r} holds text, and its measure needs numbers")
        return np.where(np.isfinite(cells), cells, np.nan)
    words = np.array(
        [f"{cell:g}" if isinstance(cell, float) else str(cell or "").casefold() for cell in cells]
    )
    matches = words[:, None] == [band.casefold() for band in measure.bands]
    return np.where(matches.any(axis=1, keepdims=True), matches, np.nan)


def _distances(track: Track, geometry: str) -> Floats:
    import shapely

    edges, areas, centre = _placed(geometry, track.lonlat is not None)
    xy = track.xy * [1, -1 if track.y_down else 1]
    if track.lonlat is not None:
        xy = _about(centre, track.lonlat)
    distances = shapely.distance(edges, shapely.points(xy))
    return np.where(shapely.contains_xy(areas, xy), -distances, distances)


@lru_cache(16)
def _placed(geometry: str, on_globe: bool) -> tuple[Any, Any, Floats]:
    """Return the outlines, the areas and their centre. On the globe they are in metres about it."""
    import shapely

    parts = np.array(read_geometries(geometry))
    corners = shapely.get_coordinates(parts)
    centre = corners[len(corners) // 2]
    if on_globe:
        if (np.abs(corners) > [360, 90]).any():
            raise InputError("the input is in degrees, and a distance's geometry is not")
        parts = shapely.transform(
            shapely.segmentize(parts, _LONGEST_SIDE), lambda each: _about(centre, each)
        )
    is_area = shapely.get_dimensions(parts) == 2
    areas = shapely.union_all(shapely.make_valid(parts[is_area]))
    outlines = [*parts[~is_area], *([areas.boundary] if is_area.any() else [])]
    shapely.prepare(areas)
    return shapely.GeometryCollection(outlines), areas, centre


def _about(centre: Floats, lonlat: Floats) -> Floats:
    return project_about(lonlat, None, *(np.full(len(lonlat), each) for each in centre))[0]
