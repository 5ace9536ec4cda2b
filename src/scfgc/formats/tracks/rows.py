"""The rows of a table, read one by one while it is still being written.

The first good row goes through the reader for whole files, which settles the columns and the form
of the times. That reader takes milliseconds, so a later row goes to it only if it is not plain.
"""

import math
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Generic, TypeVar

from ...runtime.errors import InputError, warn
from ..delimiters import Layout, split_cells
from .options import TrackOptions
from .table import Table
from .times import settled_format
from .track import Clock
from .values import MAX_MAGNITUDE

_DAY = 86_400
# If this many rows fail before any is read, the fault is in the header or the options.
_MOST_FAILURES = 10

Row = TypeVar("Row")


class RowReader(ABC, Generic[Row]):
    def __init__(self, name: str, layout: Layout, options: TrackOptions) -> None:
        self.name, self.options, self._start = name, options, layout.start
        self.layout = layout._replace(start=0)  # Each line is read with nothing above it.
        self.at: dict[str, int] = {}
        self._comma = options.decimal_mark == "," or layout.separator == ";"
        self._latest = -math.inf

    @abstractmethod
    def start(self, line: str) -> None:
        """Find the columns from the first row, and `settle` them."""

    @abstractmethod
    def read(self, line: str, cells: list[str], number: int, row: int) -> Row:
        """`number` counts the file's lines, and `row` the table's rows."""

    def follow(self, lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
        """A line that cannot be read is skipped, with a warning."""
        failures = list[str]()
        for row, (number, line) in enumerate(islice(lines, self._start, None), 1):
            found = []
            try:
                if any(cells := split_cells(line, self.layout.separator)):
                    if not self.at:
                        self.start(line)
                    found.append(self.read(line, cells, number, row))
            except InputError as error:
                cause = re.sub(rf"^{re.escape(self.name)}(, line \d+)?: ", "", error.template)
                failures.append(f"{self.name}, line {number}: {cause}")
            if not self.at and len(failures) == _MOST_FAILURES:
                break
            while self.at and failures:
                warn(f"skipped {failures.pop(0)}")
            yield from found
        if failures:
            raise InputError(failures[0])

    def settle(self, table: Table, roles: dict[str, str], clock: Clock) -> None:
        self.at = {role: table.frame.columns.index(column) for role, column in roles.items()}
        self.options = replace(self.options, time_format=settled_format(clock, self.options))
        self._clock = clock

    def title(self, cell: str) -> str:
        """Spell an id or a sensor as `values.names` does."""
        whole, _, fraction = cell.partition(".")
        is_float = fraction and not fraction.strip("0") and whole.removeprefix("-").isdigit()
        return whole if is_float else unicodedata.normalize("NFC", cell)

    def number(self, cell: str) -> float:
        return float(cell.replace(",", ".") if self._comma and "." not in cell else cell)

    def plain_time(self, cells: list[str]) -> float | None:
        """Raise a ValueError for whatever the reader for whole files should judge."""
        if len(cells) != self.layout.width:
            raise ValueError
        if "time" not in self.at:
            return None
        clock, text = self._clock, cells[self.at["time"]]
        if clock.kind == "number":
            if not abs(ticks := self.number(text)) <= MAX_MAGNITUDE:
                raise ValueError
            return ticks / clock.ticks_per_second
        if clock.kind == "day" or ("date" in self.at and len(text) < len("2000-01-01 00:00")):
            text = f"{cells[self.at['date']] if 'date' in self.at else '1970-01-01'} {text}"
        pattern = (clock.pattern or "%Y-%m-%d").replace("%.f", ".%f" * ("." in text[-8:]))
        if pattern.startswith("%Y-%m-%d") and not self.options.time_format:
            moment = datetime.fromisoformat(text)
        else:
            moment = datetime.strptime(text, pattern.replace("%#z", "%z"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    def on_its_day(self, time: float | None) -> float | None:
        """A time of day is on the day that puts it nearest to the row before."""
        if self._clock.kind != "day" or time is None:
            return time
        days = round((self._latest - time) / _DAY) if self._latest > -math.inf else 0
        self._latest = time + days * _DAY
        return self._latest
