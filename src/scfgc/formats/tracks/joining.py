"""The points of several files as one set, as people keep one flight or one day to a file."""

from collections import Counter
from typing import NamedTuple

import polars as pl

from ...runtime.errors import InputError
from ..opening import id_from_name
from .track import EARLIEST_DATE, Clock


class Reading(NamedTuple):
    """What holds for all the points of a file."""

    name: str
    clock: Clock
    on_globe: bool
    y_down: bool
    altitude_scale: float | None
    # The file has no ids, or its format makes them up.
    local_ids: bool


def join(files: list[tuple[pl.DataFrame, Reading]]) -> tuple[pl.DataFrame, Reading]:
    """An id is one target in every file only if the files' times can be compared."""
    if len(files) == 1:
        return files[0]
    timed = [reading for points, reading in files if points["time"].count()]
    first = (timed or [files[0][1]])[0]
    stems = Counter(id_from_name(reading.name) for _, reading in files)
    ids = Counter(each for points, _ in files for each in points["id"].unique())
    named = []
    for points, reading in files:
        _check_alike(first, reading, reading in timed)
        stem = id_from_name(reading.name)
        title = stem if stems[stem] == 1 else reading.name
        own, is_dated = points["id"].unique().to_list(), (points["time"] > EARLIEST_DATE).any()
        if reading.local_ids and own == ["1"]:
            points = points.with_columns(id=pl.lit(title))
        elif (reading.local_ids or not is_dated) and any(ids[each] > 1 for each in own):
            points = points.with_columns(id=title + "/" + pl.col("id"))
        named.append(points)
    joined = pl.concat(named, how="diagonal_relaxed")
    if "skipped" in joined:
        joined = joined.with_columns(pl.col("skipped").fill_null(0))
    units = [reading.altitude_scale for points, reading in files if "altitude" in points]
    return joined, first._replace(altitude_scale=units[0] if units and all(units) else None)


def _check_alike(first: Reading, other: Reading, is_timed: bool) -> None:
    clocks = {(each.clock.kind, each.clock.counts_frames) for each in (first, other)}
    differ = {
        "positions": (first.on_globe, first.y_down) != (other.on_globe, other.y_down),
        "times": is_timed and len(clocks) > 1,
    }
    for what in filter(differ.get, differ):
        problem = f"{first.name} and {other.name} give their {what} in different ways"
        raise InputError(f"{problem}. Read them one at a time")
