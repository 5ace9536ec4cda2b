"""The form that every format takes before its columns get their meaning."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import polars as pl

from ...runtime.errors import InputError
from .names import choices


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
            index = bad.arg_true()[0]
            value = self.frame[column][index]
            shown = "an empty cell" if value is None else repr(str(value)[:60])
            raise self.error(f"{shown} in column {column!r} {problem}", index)

    def only(self, role: str, candidates: list[str]) -> str:
        """The one candidate for a role, or an error that asks which is meant."""
        if len(candidates) > 1:
            which = " and ".join(map(repr, candidates))
            raise self.error(f"{which} could each be the {role}. Give {choices(role, candidates)}")
        return candidates[0]
