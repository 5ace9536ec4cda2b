"""A table of positions, read while it is still being written."""

import math
import warnings
from dataclasses import replace

import numpy as np

from ...runtime.errors import InputError, InputWarning
from ..delimiters import ABSENT
from .angles import side_column
from .assembly import assemble
from .delimited import of_positions
from .ids import with_joint_id
from .options import TrackOptions
from .places import with_axes
from .points import from_polar, hiding_column
from .roles import find_roles
from .rows import RowReader
from .track import Fix, Track
from .values import MAX_MAGNITUDE

_UNKNOWN = complex(math.nan, math.nan)
# Formats use higher speeds to say that there is none.
_PLAIN_SPEED = 100


class FixReader(RowReader[Fix]):
    def start(self, line: str) -> None:
        options = self.options
        table = with_axes(of_positions(line, self.name, self.layout, options), options)
        # A cell that is empty in this row keeps its role.
        self._roles = roles = find_roles(replace(table, frame=table.frame.fill_null("0")), options)
        table = with_joint_id(table, roles.get("id"))
        settled = replace(options, columns={"id": "none", **roles})
        self._like = self._whole(line, settled)
        self._kept = {e: table.frame.columns.index(table.measured(e)) for e in options.keep}
        self._on_globe, self._flip = "lat" in roles, -1 if self._like.y_down else 1
        self._axes = ("lon", "lat") if self._on_globe else ("x", "y")
        self._is_plain = not (
            options.cameras
            or table.frame.width > self.layout.width  # The position or id is worked out.
            or hiding_column(table)
            or (self._on_globe and side_column(table, roles["lat"]))
        )
        self.options = settled
        self.settle(table, roles, self._like.clock)

    def read(self, line: str, cells: list[str], number: int, row: int) -> Fix:
        try:
            id, sensor, time, place, velocity = self._plain(cells)
        except InputError:
            raise
        except (ValueError, OverflowError):
            track = self._whole(line, self.options)
            if track.time is None and "time" in self.at:
                raise InputError("it has no time") from None
            id, sensor = track.id, track.sensor
            time = None if track.time is None else float(track.time[0])
            place = complex(*(track.xy if track.lonlat is None else track.lonlat)[0])
            velocity = _UNKNOWN if track.velocity is None else complex(*track.velocity[0])
        time, extras = self.on_its_day(time), self._extras(cells)
        return Fix(id, sensor, time, place, velocity, row, self._on_globe, *extras, self._like)

    def _whole(self, line: str, options: TrackOptions) -> Track:
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            return assemble([of_positions(line, self.name, self.layout, options)], options)[0]

    def _plain(self, cells: list[str]) -> tuple[str, str | None, float | None, complex, complex]:
        at, time = self.at, self.plain_time(cells)
        if not self._is_plain:
            raise ValueError
        if not all(cells[at[axis]].lower() not in ("", "nan") for axis in self._axes):
            raise InputError("it has no position")
        x, y = (self.number(cells[at[axis]]) for axis in self._axes)
        id = self.title(cells[at["id"]]) if "id" in at else "1"
        sensor = self.title(cells[at["sensor"]]) if "sensor" in at else None
        limits = (180, 90) if self._on_globe else (MAX_MAGNITUDE, MAX_MAGNITUDE)
        if not (abs(x) <= limits[0] and abs(y) <= limits[1] and id and sensor != ""):
            raise ValueError
        return id, sensor, time, complex(x, self._flip * y), self._velocity(cells)

    def _extras(self, cells: list[str]) -> tuple[float, dict[str, float | str | None]]:
        def value(at: int) -> float | str | None:
            try:
                return self.number(cells[at]) if at < len(cells) and cells[at] else None
            except ValueError:
                return None if cells[at] in ABSENT else cells[at]

        height = value(self.at["altitude"]) if "altitude" in self.at else None
        metres = (
            height * (self._like.altitude_scale or 1) if isinstance(height, float) else math.nan
        )
        return metres, {name: value(at) for name, at in self._kept.items()}

    def _velocity(self, cells: list[str]) -> complex:
        roles = next(
            (each for each in (("vx", "vy"), ("speed", "course")) if each[1] in self.at), ()
        )
        if not roles or not (cells[self.at[roles[0]]] and cells[self.at[roles[1]]]):
            return _UNKNOWN
        pair = [self.number(cells[self.at[role]]) for role in roles]
        east, north = pair
        if "speed" in roles and 0 <= pair[0] < _PLAIN_SPEED and 0 <= pair[1] < 360:
            return pair[0] * complex(
                math.sin(angle := math.radians(pair[1])), self._flip * math.cos(angle)
            )
        if "speed" in roles:
            [[east, north]] = from_polar(np.array([pair]), self._roles["course"])
        return complex(east, self._flip * north)
