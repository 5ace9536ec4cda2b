"""The input of `activities`: streams of steps from symbol files or CAVIAR, whole or live."""

import re
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from ..runtime.errors import InputError, option
from .caviar import read_actions, running_as_walking
from .opening import File, display_name, read_head, read_lines, rereadable
from .results import Record
from .sequence_files import read_sequences
from .sequence_options import SequenceOptions
from .sequences import Id, Target, parse_lines

_XML = re.compile(r"\s*<(\?xml|!|dataset)")


@dataclass(slots=True)
class Piece(Target):
    """Some steps of one stream."""

    # For CAVIAR, each step's first and last frame.
    frames: list[tuple[int, int]] | None = None
    ends: bool = True
    # For positions: each step's start as the input writes times, and the keys of a run of steps.
    times: Sequence[str | int | float] | None = None
    extent: Callable[[int, int], Record] | None = None


def read_streams(source: File, symbols: Collection[str]) -> list[Piece]:
    """Read each stream whole."""
    if not _XML.match(read_head(source := rereadable(source))):
        targets = read_sequences([source], symbols, SequenceOptions())
        return [Piece(target.id, target.sensors) for target in targets]
    pieces = []
    for person, own in read_actions(source).items():
        actions = own if "ru" in symbols else running_as_walking(own)
        frames = [(each.start, each.stop) for each in actions]
        pieces.append(Piece(person, {None: [each.symbol for each in actions]}, frames=frames))
    return pieces


def read_live(
    source: File, lines: Iterator[tuple[int, str]], symbols: Container[str]
) -> Iterator[Piece]:
    """Yield each line as it arrives. Lines append by id, and those without one are one stream."""
    first, lines = _with_first(lines)
    if _XML.match(first):
        raise InputError(
            f"{display_name(source)} is XML, which is read whole: leave out {option('live')}"
        )
    sensors: dict[Id, str | None] = {}
    for line in parse_lines(lines, source, symbols, live=True):
        identity = 1 if line.anonymous else line.id
        if line.steps and sensors.setdefault(identity, line.sensor) != line.sensor:
            raise InputError(
                f"{display_name(source)}:{line.number}: id {identity!r} has a second sensor, "
                f"and a live stream takes one: give each its own id, or leave out {option('live')}"
            )
        if line.end:
            sensors.pop(identity, None)
        yield Piece(identity, {None: line.steps}, ends=line.end)


def peek(source: File, live: bool = False) -> tuple[str, Iterator[tuple[int, str]]]:
    """Return the first line, and all the lines."""
    return _with_first(read_lines(source, live))


def _with_first(lines: Iterator[tuple[int, str]]) -> tuple[str, Iterator[tuple[int, str]]]:
    first = next(lines, None)
    return (first[1], chain([first], lines)) if first else ("", lines)
