"""The form that every format takes before its columns get their meaning."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from ...runtime.errors import InputError, counted, option, warn
from .names import choices

# More bad rows than this share point to a wrong column or format, not to slips.
FEW = 0.1
_LISTED_ROWS = 5


@dataclass(frozen=True)
class Table:
    frame: pl.DataFrame
    name: str
    place: Callable[[int], str] = lambda index: f"row {index + 1}"
    """Where the user finds a row of the frame, such as `line 12`."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The roles that the format fixes."""
    y_down: bool = False
    altitude_unit: str | None = None
    counts_frames: bool = False
    decimal_mark: str | None = None
    """The mark to assume when numbers can be read both ways."""
    in_utc: bool = False
    crs: Any = None
    """The reference system of a column of geometry, if the file gives one. False is a plane."""
    local_ids: bool = False
    """The ids tell targets apart within this file alone."""
    skips: list[tuple[pl.Series, str]] = field(default_factory=list)
    """The rows that are to be left out, each set with its reason."""

    def __post_init__(self) -> None:
        # Polars would take these names for patterns that select columns.
        if patterns := [
            name for name in self.frame.columns if re.fullmatch(r"(?s)\*|\^.*\$", name)
        ]:
            object.__setattr__(self, "frame", self.frame.rename({n: f"{n} " for n in patterns}))

    def error(self, message: str, index: int | None = None) -> InputError:
        place = "" if index is None else f", {self.place(index)}"
        return InputError(f"{self.name}{place}: {message}")

    def refuse(self, bad: pl.Series, column: str, problem: str) -> None:
        """Raise an error that quotes the first bad value of a column, if there is one."""
        if bad.any():
            raise self.error(self._quoted(bad, column, problem), bad.arg_true()[0])

    def excuse(self, bad: pl.Series, column: str, problem: str) -> None:
        """Leave out the rows with bad values if they are few, or else refuse them."""
        if bad.sum() > FEW * len(bad):
            self.refuse(bad, column, problem)
        elif bad.any():
            self.skip(bad, f"as {self._quoted(bad, column, problem.partition('. ')[0])}")

    def skip(self, rows: pl.Series, reason: str) -> None:
        if rows.any():
            self.skips.append((rows.fill_null(False), reason))

    def left_out(self, if_all: str) -> pl.Series:
        """Return the rows that are skipped, and name each in a warning, under its first reason."""
        skipped, messages = pl.repeat(False, len(self.frame), eager=True), []
        for rows, reason in self.skips:
            if len(fresh := (rows & ~skipped).arg_true()):
                places = ", ".join(map(self.place, fresh.head(_LISTED_ROWS)))
                more = " and more" * (len(fresh) > _LISTED_ROWS)
                messages.append(f"skipped {counted(len(fresh), 'row')} {reason} ({places}{more})")
            skipped |= rows
        if skipped.all():
            raise self.error(if_all)
        for message in messages:
            warn(f"{self.name}: {message}")
        return skipped

    def _quoted(self, bad: pl.Series, column: str, problem: str) -> str:
        value = self.frame[column][bad.arg_true()[0]]
        shown = "an empty cell" if value is None else repr(str(value)[:60])
        return f"{shown} in column {column!r} {problem}"

    def only(self, role: str, candidates: list[str], **given: str) -> str:
        """The one candidate for a role, or an error that asks which is meant."""
        if len(candidates) > 1:
            which = " and ".join(map(repr, candidates))
            fix = choices(role, candidates, **given)
            raise self.error(f"{which} could each be the {role}. Give {fix}")
        return candidates[0]

    def column_named(self, role: str, name: str, given_as: str = "columns") -> str | None:
        """The column that the user means by a header, a number or `none`."""
        if (column := self._find(name)) is None and name != "none":
            raise self.error(
                f"no column {name!r} for {role}. Give {option(given_as)} one of {self.listed}"
            )
        return column

    def measured(self, name: str) -> str:
        """The column that a grammar's measure names. No option can give it another."""
        if (column := self._find(name)) is None:
            raise self.error(
                f"no column {name!r} to measure. The columns that can be read are {self.listed}"
            )
        return column

    def _find(self, name: str) -> str | None:
        headers = self.frame.columns
        alike = [header for header in headers if header.casefold() == name.casefold()]
        if name in headers or len(alike) == 1:
            return name if name in headers else alike[0]
        if re.fullmatch("[0-9]{1,9}", name) and 1 <= int(name) <= len(headers):
            return headers[int(name) - 1]
        return None

    @property
    def listed(self) -> str:
        return ", ".join(repr(name[:40]) for name in self.frame.columns[:40])
