"""The options for reading positions and sequences, which several commands share as one group."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from ..formats.sequence_options import SequenceOptions
from ..formats.tracks import TrackOptions, read_cameras
from ..runtime.errors import InputError

if TYPE_CHECKING:
    from ..tracking.cutting import Stepping


@dataclass(frozen=True)
class Reading:
    columns: Annotated[
        str | None,
        Option(metavar="ROLE=COLUMN,...", help="Name a position file's columns: id=MMSI,time=t."),
    ] = None
    y_down: Annotated[bool, Option("--y-down", help="x and y are image coordinates.")] = False
    cameras: Annotated[
        Path | None, Option(metavar="FILE", help="Each sensor's image-to-ground homography.")
    ] = None
    time_format: Annotated[
        str | None, Option(metavar="FORMAT", help="How times are written: %d/%m/%Y %H:%M, or ms.")
    ] = None
    decimal_mark: Annotated[
        str | None, Option(metavar=".|,", help="Settles numbers such as 1,234.")
    ] = None
    fps: Annotated[
        float | None,
        Option(metavar="RATE", help="Frames a second, for a clock that counts frames."),
    ] = None
    altitude_unit: Annotated[
        Literal["m", "ft"] | None, Option(help="For a file whose header does not say.")
    ] = None

    @property
    def options(self) -> TrackOptions:
        cameras = read_cameras(self.cameras) if self.cameras else {}
        columns = parse_columns(self.columns or "")
        given: Any = {key: getattr(self, key) for key in Reading.__annotations__}
        return TrackOptions(**given | {"columns": columns, "cameras": cameras})


@dataclass(frozen=True)
class Positions(Reading):
    step: Annotated[
        float | None,
        Option(metavar="LENGTH", help="Step by this length; metres for latitude and longitude."),
    ] = None
    every: Annotated[
        float | None, Option(metavar="PERIOD", help="Step by this period, in seconds or frames.")
    ] = None
    case: Annotated[
        str | None,
        Option(metavar="COLUMN", help="In a table of steps, the sequence of each row, or none."),
    ] = None
    activity: Annotated[
        str | None, Option(metavar="COLUMN", help="An event log's column of symbols.")
    ] = None
    symbols: Annotated[
        str | None,
        Option(metavar="A,B,...", help="The columns of likelihoods, in a .npy file or a table."),
    ] = None
    lines: Annotated[
        Literal["steps", "sequences"] | None, Option(help="What the lines of a text file are.")
    ] = None

    @property
    def options(self) -> TrackOptions:
        own: Any = {key: getattr(self, key) for key in SequenceOptions.__annotations__}
        if not any(own.values()):
            return super().options
        return SequenceOptions(**vars(super().options), **{k: v for k, v in own.items() if v})

    @property
    def steps(self) -> dict[str, Any]:
        return {"step": self.step, "every": self.every}

    def stepping(self, bridge_gaps: bool = True) -> "Stepping":
        from ..tracking.cutting import Stepping

        return Stepping(self.step, self.every, bridge_gaps)


def parse_columns(text: str) -> dict[str, str]:
    return read_pairs(text, "--columns", "ROLE=COLUMN, as in id=MMSI,time=t", str, str.lower)


def read_pairs(
    text: str, flag: str, example: str, value_of: Callable[[str], Any], key_of: Callable[[str], str]
) -> dict[str, Any]:
    pairs = {}
    for pair in filter(str.strip, text.split(",")):
        key, _, value = (part.strip() for part in pair.partition("="))
        try:
            if not (key and value):
                raise ValueError
            read = value_of(value)
        except ValueError:
            raise InputError(f"{flag}: write {pair!r} as {example}") from None
        if key_of(key) in pairs:
            raise InputError(f"{flag}: {key} is given twice. Keep one")
        pairs[key_of(key)] = read
    return pairs


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a parameter that is a group as the group's own options."""
    parameters: list[inspect.Parameter] = []
    groups = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if parameter.annotation in (Reading, Positions):
            groups[name] = parameter.annotation
            parameters += inspect.signature(parameter.annotation).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(command)
    def flat(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{key: values.pop(key) for key in group.__dataclass_fields__})
        command(**values)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    flat.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    flat.__annotations__ = {each.name: each.annotation for each in parameters}
    return flat
