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
from .help import POSITIONS, SEQUENCES, STEPS

if TYPE_CHECKING:
    from ..tracking.cutting import Stepping


_position_option = functools.partial(Option, rich_help_panel=POSITIONS)
_step_option = functools.partial(Option, rich_help_panel=STEPS)
_sequence_option = functools.partial(Option, rich_help_panel=SEQUENCES)


@dataclass(frozen=True)
class Reading:
    columns: Annotated[
        str | None,
        _position_option(
            metavar="ROLE=COLUMN,...",
            help="Name the columns that are not recognised, as in id=MMSI,time=t.",
        ),
    ] = None
    y_down: Annotated[
        bool, _position_option("--y-down", help="Take y to point down, as it does in an image.")
    ] = False
    cameras: Annotated[
        Path | None,
        _position_option(
            metavar="FILE",
            help="Map each camera's pixels to the ground, by the homographies in this TOML file.",
        ),
    ] = None
    time_format: Annotated[
        str | None,
        _position_option(
            metavar="FORMAT",
            help='Read times by a pattern such as "%d/%m/%Y %H:%M", or in a unit such as ms.',
        ),
    ] = None
    decimal_mark: Annotated[
        str | None,
        _position_option(
            metavar=".|,",
            help="Say which is the decimal mark, if numbers such as 1,234 leave doubt.",
        ),
    ] = None
    fps: Annotated[
        float | None,
        _position_option(
            metavar="RATE", help="Give the frames in a second, if the times count frames."
        ),
    ] = None
    altitude_unit: Annotated[
        Literal["m", "ft"] | None,
        _position_option(metavar="m|ft", help="Give the altitude's unit, if the file does not."),
    ] = None

    @property
    def options(self) -> TrackOptions:
        cameras = read_cameras(self.cameras) if self.cameras else {}
        columns = parse_columns(self.columns or "")
        given: Any = {key: getattr(self, key) for key in Reading.__annotations__}
        return TrackOptions(**given | {"columns": columns, "cameras": cameras})


@dataclass(frozen=True)
class Tracks(Reading):
    step: Annotated[
        float | None,
        _step_option(
            metavar="LENGTH",
            help="Make each step this long, in the file's units, or in metres if it has latitudes.",
        ),
    ] = None
    every: Annotated[
        float | None,
        _step_option(metavar="PERIOD", help="Make each step last this many seconds or frames."),
    ] = None

    @property
    def steps(self) -> dict[str, Any]:
        return {"step": self.step, "every": self.every}

    def stepping(self, bridge_gaps: bool = True) -> "Stepping":
        from ..tracking.cutting import Stepping

        return Stepping(self.step, self.every, bridge_gaps)


@dataclass(frozen=True)
class Sequences(Reading):
    case: Annotated[
        str | None,
        _sequence_option(
            metavar="COLUMN",
            help="Name the column that says which sequence a row is in. `none` puts all in one.",
        ),
    ] = None
    activity: Annotated[
        str | None,
        _sequence_option(metavar="COLUMN", help="Name the column that holds each row's symbol."),
    ] = None
    symbols: Annotated[
        str | None,
        _sequence_option(
            metavar="A,B,...", help="Name the columns of likelihoods in a table or a .npy file."
        ),
    ] = None
    lines: Annotated[
        Literal["steps", "sequences"] | None,
        _sequence_option(
            metavar="steps|sequences",
            help="Say whether each line of a text file is one step or a whole sequence.",
        ),
    ] = None

    @property
    def options(self) -> TrackOptions:
        own: Any = {key: getattr(self, key) for key in SequenceOptions.__annotations__}
        if not any(own.values()):
            return super().options
        return SequenceOptions(**vars(super().options), **{k: v for k, v in own.items() if v})


@dataclass(frozen=True)
class Positions(Tracks, Sequences):
    """The options of a command that cuts tracks into steps, and reads sequences too."""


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
        if parameter.annotation in (Tracks, Sequences, Positions):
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
