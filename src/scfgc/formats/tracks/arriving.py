"""A table of positions, read while it is still being written.

The first good row goes through the reader for whole files, which settles the columns and the form
of the times. That reader takes milliseconds, so a later row goes to it only if it is not plain.
"""

import math
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from ...runtime.errors import InputError, InputWarning, warn
from ..delimiters import ABSENT, split_cells
from .assembly import assemble
from .delimited import read_delimited
from .options import TrackOptions
from .places import side_column, with_axes
from .points import from_polar, hiding_column
from .roles import find_roles
from .sniffing import find_layout
from .times import settled_format
from .track import Fix, Track
from .values import MAX_MAGNITUDE

_DAY = 86_400
_UNKNOWN = complex(math.nan, math.nan)
# Formats use higher speeds to say that there is none.
_PLAIN_SPEED = 100
# If this many rows fail before any is read, the fault is in the header or the options.
_MOST_FAILURES = 10


def read_arriving(
    header: str, lines: Iterable[tuple[int, str]], name: str, options: TrackOptions
) -> Iterator[Fix]:
    """Yield each line's fix. A line that cannot be read is skipped, with a warning."""
    reader, failures = None, list[str]()
    for row, (number, line) in enumerate(lines, 1):
        try:
            reader = reader or _RowReader(header, line, name, options)
            fix = reader.read(line, row)
        except InputError as error:
            cause = re.sub(rf"^{re.escape(name)}(, line \d+)?: ", "", error.template)
            failures.append(f"{name}, line {number}: {cause}")
            if not reader and len(failures) < _MOST_FAILURES:
                continue
            fix = None
        if not reader:
            break
        while failures:
            warn(f"skipped {failures.pop(0)}")
        if fix:
            yield fix
    if failures:
        raise InputError(failures[0])


class _RowReader:
    def __init__(self, header: str, line: str, name: str, options: TrackOptions) -> None:
        self._header, self._name = header, name
        table = with_axes(read_delimited(header + line, name, options), options)
        # A cell that is empty in this row keeps its role.
        self._roles = roles = find_roles(replace(table, frame=table.frame.fill_null("0")), options)
        self._options = replace(options, columns={"id": "none", **roles})
        self._like = self._whole(line)
        self._clock = self._like.clock
        self._kept = {
            each: table.frame.columns.index(
                table.column_named("the grammar's measure", each) or each
            )
            for each in options.keep
        }
        self._options = replace(self._options, time_format=settled_format(self._clock, options))
        layout = find_layout(
            header + line, [roles.get("position") or roles.get("x") or roles["lon"]]
        )
        self._separator, self._width = layout.separator if layout else ",", table.frame.width
        self._at = {role: table.frame.columns.index(column) for role, column in roles.items()}
        self._on_globe = "lat" in roles
        self._axes = ("lon", "lat") if self._on_globe else ("x", "y")
        self._is_plain = not (
            options.cameras
            or "position" in roles
            or hiding_column(table)
            or (self._on_globe and side_column(table, roles["lat"]))
        )
        self._flip = -1 if options.y_down and not self._on_globe else 1
        self._comma = options.decimal_mark == "," or self._separator == ";"
        self._latest = -math.inf

    def read(self, line: str, row: int) -> Fix:
        cells = split_cells(line, self._separator)
        try:
            fix = self._plain(cells, row)
        except InputError:
            raise
        except (ValueError, OverflowError):
            track = self._whole(line)
            place = complex(*(track.xy if track.lonlat is None else track.lonlat)[0])
            velocity = _UNKNOWN if track.velocity is None else complex(*track.velocity[0])
            if track.time is None and "time" in self._at:
                raise InputError("it has no time") from None
            time = None if track.time is None else float(track.time[0])
            fix = Fix(track.id, track.sensor, time, place, velocity, row, self._on_globe)
        altitude, columns = self._extras(cells)
        fix = fix._replace(altitude=altitude, columns=columns, like=self._like)
        if self._clock.kind == "day" and fix.time is not None:
            # A time of day is on the day that puts it nearest to the row before.
            days = round((self._latest - fix.time) / _DAY) if self._latest > -math.inf else 0
            self._latest = fix.time + days * _DAY
            return fix._replace(time=self._latest)
        return fix

    def _whole(self, line: str) -> Track:
        table = read_delimited(self._header + line, self._name, self._options)
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            return assemble([table], self._options)[0]

    def _plain(self, cells: list[str], row: int) -> Fix:
        """Raise a ValueError for whatever the reader for whole files should judge."""
        at = self._at
        if len(cells) != self._width or not self._is_plain:
            raise ValueError
        if not all(cells[at[axis]].lower() not in ("", "nan") for axis in self._axes):
            raise InputError("it has no position")
        x, y = (self._number(cells[at[axis]]) for axis in self._axes)
        id = unicodedata.normalize("NFC", cells[at["id"]]) if "id" in at else "1"
        sensor = unicodedata.normalize("NFC", cells[at["sensor"]]) if "sensor" in at else None
        limits = (180, 90) if self._on_globe else (MAX_MAGNITUDE, MAX_MAGNITUDE)
        if not (abs(x) <= limits[0] and abs(y) <= limits[1] and id and sensor != ""):
            raise ValueError
        time = self._time(cells) if "time" in at else None
        return Fix(
            id, sensor, time, complex(x, self._flip * y), self._velocity(cells), row, self._on_globe
        )

    def _extras(self, cells: list[str]) -> tuple[float, dict[str, float | str | None]]:
        def value(at: int) -> float | str | None:
            try:
                return self._number(cells[at]) if at < len(cells) and cells[at] else None
            except ValueError:
                return None if cells[at] in ABSENT else cells[at]

        height = value(self._at["altitude"]) if "altitude" in self._at else None
        metres = (
            height * (self._like.altitude_scale or 1) if isinstance(height, float) else math.nan
        )
        return metres, {name: value(at) for name, at in self._kept.items()}

    def _number(self, cell: str) -> float:
        return float(cell.replace(",", ".") if self._comma and "." not in cell else cell)

    def _velocity(self, cells: list[str]) -> complex:
        roles = next(
            (each for each in (("vx", "vy"), ("speed", "course")) if each[1] in self._at), ()
        )
        if not roles or not (cells[self._at[roles[0]]] and cells[self._at[roles[1]]]):
            return _UNKNOWN
        pair = [self._number(cells[self._at[role]]) for role in roles]
        east, north = pair
        if "speed" in roles and 0 <= pair[0] < _PLAIN_SPEED and 0 <= pair[1] < 360:
            return pair[0] * complex(
                math.sin(angle := math.radians(pair[1])), self._flip * math.cos(angle)
            )
        if "speed" in roles:
            [[east, north]] = from_polar(np.array([pair]), self._roles["course"])
        return complex(east, self._flip * north)

    def _time(self, cells: list[str]) -> float:
        clock, text = self._clock, cells[self._at["time"]]
        if clock.kind == "number":
            if not abs(ticks := self._number(text)) <= MAX_MAGNITUDE:
                raise ValueError
            return ticks / clock.ticks_per_second
        if clock.kind == "day" or ("date" in self._at and len(text) < len("2000-01-01 00:00")):
            text = f"{cells[self._at['date']] if 'date' in self._at else '1970-01-01'} {text}"
        pattern = (clock.pattern or "%Y-%m-%d").replace("%.f", ".%f" * ("." in text[-8:]))
        if pattern.startswith("%Y-%m-%d") and not self._options.time_format:
            moment = datetime.fromisoformat(text)
        else:
            moment = datetime.strptime(text, pattern.replace("%#z", "%z"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
