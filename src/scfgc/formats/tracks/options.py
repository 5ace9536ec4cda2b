"""What a user can say about a position file."""

from __future__ import annotations

import math
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Literal

from ...runtime.errors import InputError, option
from ..opening import read_text
from .names import ROLES, columns

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ...runtime.tables import Floats


@dataclass(frozen=True)
class TrackOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    """Role to header name, to column number (from 1), or to `none` to leave the role out."""
    y_down: bool = False
    """x and y are image coordinates."""
    cameras: Mapping[str, ArrayLike] = field(default_factory=dict)
    """Sensor to its 3x3 image-to-ground homography."""
    time_format: str | None = None
    """A strftime pattern for dates, or the unit of numbers: `days`, `h`, `min`, `s`, `ms`, `us` or `ns`."""
    decimal_mark: str | None = None
    """`.` or `,`, for numbers such as 1,234 that can be read both ways."""
    fps: float | None = None
    """The frames in a second, for a clock that counts frames."""
    altitude_unit: Literal["m", "ft"] | None = None
    """For a file whose format and header do not say."""
    keep: Collection[str] = ()
    """Other columns to keep in each track's `columns`. Those that a grammar measures are added."""

    def __post_init__(self) -> None:
        if self.fps is not None and not 0 < self.fps < math.inf:
            raise InputError(f"{option('fps')} is {self.fps}; it must be above 0")
        if self.altitude_unit not in (None, "m", "ft"):
            raise InputError(
                f"{option('altitude_unit')} is 'm' or 'ft', not {self.altitude_unit!r}"
            )
        for role in self.columns:
            if role not in ROLES:
                raise InputError(f"{columns()}: {role!r} is not a role. Use {', '.join(ROLES)}")
        if self.columns.keys() & {"x", "y"} and self.columns.keys() & {"lat", "lon"}:
            raise InputError(f"{columns()}: give x and y, or lat and lon, not both")
        if self.decimal_mark not in (None, ".", ","):
            raise InputError(f"{option('decimal_mark')} is '.' or ',', not {self.decimal_mark!r}")
        for sensor, matrix in self.cameras.items():
            _homography(matrix, f"camera {sensor!r}")

    @property
    def given(self) -> list[str]:
        return [name for name, value in vars(self).items() if value and name != "keep"]


AS_SAVED = TrackOptions()


def read_cameras(path: str | PathLike[str]) -> dict[str, Floats]:
    """Read a TOML file that has a table, with a `homography`, for each sensor."""
    name = str(path)
    example = "as in: [cam1] and then homography = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]"
    try:
        tables = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{name}: {error}. Write TOML, {example}") from None
    cameras = {}
    for sensor, table in tables.items():
        if not isinstance(table, dict) or "homography" not in table:
            raise InputError(f"{name}: {sensor!r} has no homography. Give it one, {example}")
        cameras[sensor] = _homography(table["homography"], f"{name}: camera {sensor!r}")
    if not cameras:
        raise InputError(f"{name}: no cameras. Write a table for each, {example}")
    return cameras


def _homography(rows: ArrayLike, place: str) -> Floats:
    import numpy as np

    try:
        matrix = np.array(rows, dtype=np.float64).reshape(3, 3)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{place}: write the homography as three rows of three numbers") from None
    if not np.isfinite(matrix).all() or np.linalg.det(matrix) == 0:
        raise InputError(f"{place}: the homography must be finite and invertible. Check its rows")
    return matrix
