"""IGC, the log of a gliding flight, as a table."""

import re

import numpy as np
import polars as pl

from ...runtime.errors import InputError, counted, warn
from ..opening import id_from_name
from .sniffing import IGC_FIX
from .table import Table

_DATE = re.compile(rb"^H[FOP]DTE(?:DATE)?:? *(\d\d)(\d\d)(\d\d)", re.MULTILINE)
_DAY = 86_400
# What a logger writes for its position until it finds the satellites. Its clock may be unset too.
_NO_FIX = b"0000000N00000000EV"


def read_igc(text: str, name: str) -> Table:
    """Each B record is a fix. The flight is named by its file."""
    data = text.encode()
    lines = [line for line in re.findall(IGC_FIX.encode(), data, re.M) if _NO_FIX not in line]
    if not lines:
        raise InputError(f"{name}: no B record has a position. Give a log with satellite fixes")
    if broken := data.count(b"\nB") + data.startswith(b"B") - len(lines):
        warn(f"{name}: skipped {counted(broken, 'B record')} with no readable position")
    cells = np.frombuffer(b"".join(lines), np.uint8).reshape(len(lines), -1)

    def number(first: int, end: int) -> np.ndarray:
        digits = np.maximum(cells[:, first:end].astype(np.int64) - ord("0"), 0)
        size = (digits * 10 ** np.arange(end - first - 1, -1, -1)).sum(axis=1)
        return np.where(cells[:, first] == ord("-"), -size, size)

    def degrees(first: int, side: int) -> np.ndarray:
        size = number(first, side - 5) + number(side - 5, side) / 60_000
        return np.where(np.isin(cells[:, side], list(b"SW")), -size, size)

    seconds = 3600 * number(1, 3) + 60 * number(3, 5) + number(5, 7)
    # Times are of the day, so a flight past midnight starts again from 0.
    seconds -= _DAY * np.cumsum(np.rint(np.diff(seconds, prepend=seconds[0]) / _DAY)).astype(int)
    pressure, satellite = number(25, 30), number(30, 35)
    # The barometer is the smoother, but a logger without one writes a constant.
    altitude = (
        pressure if np.ptp(pressure) else np.where(cells[:, 24] == ord("A"), satellite, np.nan)
    )
    columns = {"lat": degrees(7, 14), "lon": degrees(15, 23), "altitude": altitude}
    frame = pl.DataFrame(columns, nan_to_null=True).with_columns(
        time=_moments(data, name, seconds), id=pl.lit(id_from_name(name))
    )
    roles = {role: role for role in frame.columns}
    return Table(
        frame, name, lambda index: f"B record {index + 1}", roles, altitude_unit="m", local_ids=True
    )


def _moments(data: bytes, name: str, seconds: np.ndarray) -> pl.Series:
    """With no date, the times are seconds since midnight."""
    if not (found := _DATE.search(data)) or not int(found[1]):
        return pl.Series(seconds * 1000).cast(pl.Duration("ms"))
    day, month, year = (each.decode() for each in found.groups())
    try:
        midnight = np.datetime64(f"{19 if year >= '80' else 20}{year}-{month}-{day}", "ms")
    except ValueError:
        raise InputError(
            f"{name}: its date, {day}{month}{year}, is not DDMMYY. Correct it"
        ) from None
    return pl.Series(midnight + seconds * 1000).dt.replace_time_zone("UTC")
