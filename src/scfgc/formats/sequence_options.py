"""What a user can say about a file of sequences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..runtime.errors import InputError, option
from .tracks import TrackOptions


@dataclass(frozen=True)
class SequenceOptions(TrackOptions):
    """It goes wherever `TrackOptions` do. `columns` may name a table's time and label."""

    case: str | None = None
    """The column that says which sequence a row is in, or `none` if all are in one."""
    activity: str | None = None
    """An event log's column of symbols."""
    symbols: str | Sequence[str] = ()
    """The names of an array's columns, or those of a table's columns that hold likelihoods."""
    lines: Literal["steps", "sequences"] | None = None
    """What the lines of a text file are."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lines not in (None, "steps", "sequences"):
            raise InputError(f"{option('lines')} is 'steps' or 'sequences', not {self.lines!r}")
        if len(set(self.names)) < len(self.names):
            raise InputError(f"{option('symbols')} names a symbol twice: keep one")
        kinds = [name for name in ("activity", "symbols", "lines") if getattr(self, name)]
        if len(kinds) > 1 or (self.case and self.lines):
            raise InputError(f"give {option(kinds[-1])} or {option(self.own[0])}, not both")

    @staticmethod
    def of(options: TrackOptions) -> "SequenceOptions":
        return SequenceOptions(**vars(options))

    @property
    def own(self) -> list[str]:
        """The options that were given, and are only for sequences."""
        return [name for name in SequenceOptions.__annotations__ if getattr(self, name)]

    @property
    def names(self) -> list[str]:
        if not isinstance(self.symbols, str):
            return list(self.symbols)
        pieces = self.symbols.split("," if "," in self.symbols else None)
        return [*filter(None, map(str.strip, pieces))]
