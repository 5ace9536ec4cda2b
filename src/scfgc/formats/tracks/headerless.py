"""The tables of numbers that go without a header by convention: MOTChallenge, ETH, UCY, Stanford."""

import math
from dataclasses import replace

import polars as pl

from .options import TrackOptions
from .table import Table
from .values import finite_numbers, loose_numbers


def with_known_layout(table: Table, options: TrackOptions) -> Table:
    """Give the columns their roles if the numbers bear out one of the conventions."""
    filled = [column.name for column in table.frame if column.is_not_null().any()]
    if len(filled) not in (4, 8, 9, 10) or filled[-1] != str(len(filled)):
        return table
    frame = pl.DataFrame([loose_numbers(table, column) for column in filled])
    table = replace(table, local_ids=True)
    if len(filled) == 10 and not frame["10"].count() and _is_flag(frame, "7", "8", "9"):
        return _drone_boxes(table, frame)
    if 2 * max(frame.null_count().row(0)) > frame.height:
        return table

    def always(condition: pl.Expr) -> bool:
        return bool(frame.select(pl.all_horizontal(condition).all()).item())

    if not always(pl.col("1", "2") % 1 == 0):
        return table
    table, timed = replace(table, counts_frames=True), {"time": "1", "id": "2"}
    step, step_if_swapped = _typical_step(frame, "2", "1"), _typical_step(frame, "1", "2")
    comparable = step_if_swapped < math.inf or frame["2"].n_unique() == 1
    if len(filled) == 4 and comparable and 2 * step < step_if_swapped:
        return replace(table, columns=timed | {"x": "3", "y": "4"})
    if len(filled) == 8 and always(pl.col("4", "7") == 0):  # ETH lists x, z, y on flat ground
        return replace(table, columns=timed | {"x": "3", "y": "5", "vx": "6", "vy": "8"})
    if len(filled) > 8 and always(pl.col("2") == -1):
        raise table.error("these are detections (every id is -1). Give a tracker's output")
    if len(filled) > 8 and always(pl.col("5", "6") >= 0) and step <= 2 * step_if_swapped:
        if _is_flag(frame, "7") and frame["7"].sum():
            table.skip(frame["7"] == 0, "flagged 0, to be ignored")
        return _boxes(replace(table, columns=timed), options)
    return table


def _is_flag(frame: pl.DataFrame, *columns: str) -> bool:
    return all(
        frame[column].count() and frame[column].is_in([0.0, 1.0]).all() for column in columns
    )


def _drone_boxes(table: Table, numbers: pl.DataFrame) -> Table:
    """The Stanford Drone Dataset sees from above, so a target is at its box's centre."""
    table.skip(numbers["7"] == 1, "flagged as lost")
    x, y = (numbers["2"] + numbers["4"]) / 2, (numbers["3"] + numbers["5"]) / 2
    frame, roles = table.frame.with_columns(x=x, y=y), {"id": "1", "time": "6"}
    return replace(table, frame=frame, columns=roles, y_down=True, counts_frames=True)


def _boxes(table: Table, options: TrackOptions) -> Table:
    if any(options.columns.get(axis, axis) != axis for axis in ("x", "y", "lat", "lon")):
        return table
    left, top, width, height = (finite_numbers(table, column, options) for column in "3456")
    feet = table.frame.with_columns(x=left + width / 2, y=top + height)
    return replace(table, frame=feet, y_down=True)


def _typical_step(frame: pl.DataFrame, target: str, time: str) -> float:
    """Short if these columns are the target and the time, long if they are the other way round."""
    step = pl.col("3").diff().abs() + pl.col("4").diff().abs()
    within = step.filter(pl.col(target).diff() == 0)
    median: float | None = frame.sort(target, time).select(within.median()).item()
    return math.inf if median is None else median
