"""Symbol text and JSON Lines."""

import json
import re
import sys
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..runtime.alphabet import Step, Steps, split_symbols
from ..runtime.errors import InputError, warn
from .opening import File, display_name, unpacked_path

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_JSON_START = re.compile(r'\s*\{\s*"')
_EXAMPLE = '{"id": "p1", "symbols": ["a", null, {"a": 0.7, "e": 0.3}]}'

Id = str | int | float


@dataclass(slots=True)
class Line:
    number: int
    id: Id
    steps: list[Step]
    sensor: str | None = None
    label: str | None = None
    # Under --live: the target has finished.
    end: bool = False
    # It has no id of its own, so no later line can add to it.
    anonymous: bool = True


@dataclass(slots=True)
class Target:
    """One target's steps, as each sensor saw them."""

    id: Id
    sensors: dict[str | None, Steps] = field(default_factory=dict)
    label: str | None = None
    # Why it has no steps worth parsing, if so.
    reason: str | None = None
    # For CAVIAR's actions, each step's first and last frame.
    frames: list[tuple[int, int]] | None = None
    # For a case of a table with dates, which may go on in another file: each step's time.
    dates: list[float] | None = None

    @property
    def length(self) -> int:
        return max(map(len, self.sensors.values()), default=0)


def is_json_lines(file: File, text: str) -> bool:
    """The file's name says so, or else the start of its text."""
    suffix = unpacked_path(display_name(file)).suffix.lower()
    return suffix in _JSON_SUFFIXES or bool(_JSON_START.match(text))


def parse_lines(
    lines: Iterable[tuple[int, str]], source: File, symbols: Container[str], live: bool = False
) -> Iterator[Line]:
    """A bad line is an error or, if the input is `live`, is skipped with a warning."""
    is_json = None
    for number, text in lines:
        if is_json is None:
            is_json = is_json_lines(source, text)
        if not is_json:
            yield Line(number, number, [*split_symbols(text, symbols)])
            continue
        try:
            yield _json_line(number, json.loads(text), symbols)
        except (ValueError, RecursionError) as error:
            cause = str(error)
            if isinstance(error, json.JSONDecodeError):
                cause = f"not JSON at column {error.colno} ({error.msg}); a line is like {_EXAMPLE}"
            if not live:
                raise InputError(f"{display_name(source)}:{number}: {cause}") from error
            warn(f"skipped {display_name(source)}:{number}: {cause}")


def group_targets(lines: Iterable[Line], source: File) -> list[Target]:
    targets: dict[Id, Target] = {}
    for line in lines:
        target = targets.setdefault(line.id, Target(line.id))
        place = f"{display_name(source)}:{line.number}"
        if line.sensor in target.sensors:
            twice = f"sensor {line.sensor!r} of id" if line.sensor else "id"
            help = "join the lines, or give each its own id or sensor"
            raise InputError(f"{place}: {twice} {line.id!r} is given twice: {help}")
        if None not in (line.label, target.label) and line.label != target.label:
            raise InputError(
                f"{place}: id {line.id!r} is labelled {target.label!r} on an earlier line"
            )
        target.sensors[line.sensor] = line.steps
        target.label = target.label or line.label
    if not targets:
        raise InputError(f"{display_name(source)} is empty: give one sequence a line")
    return list(targets.values())


def _json_line(number: int, record: Any, symbols: Container[str]) -> Line:
    if not isinstance(record, dict):
        raise ValueError(f"a line is an object like {_EXAMPLE}")
    record = {key.lower(): value for key, value in record.items()}
    end = record.get("end") is True
    steps = record.get("symbols", [] if end else None)
    if isinstance(steps, str):
        steps = split_symbols(steps, symbols)
    if "symbols" not in record and not end:
        raise ValueError(
            f'it has no "symbols". Write lines like {_EXAMPLE}, or save a table as CSV'
        )
    if not isinstance(steps, list):
        raise ValueError(f'"symbols" must be a list, as in {_EXAMPLE}')
    for position, step in enumerate(steps, 1):
        if step is not None and not isinstance(step, str):
            _check_soft(step, position)
    identity, sensor, label = (_name(record, key) for key in ("id", "sensor", "label"))
    return Line(
        number,
        number if identity is None else identity,
        steps,
        None if sensor is None else str(sensor),
        None if label is None else str(label),
        end,
        anonymous=identity is None,
    )


def _name(record: dict[str, Any], key: str) -> Id | None:
    value = record.get(key)
    if (
        value is None
        or isinstance(value, str | int)
        or (isinstance(value, float) and value * 0 == 0)
    ):
        return value
    raise ValueError(f'"{key}" must be a string or a number')


def _check_soft(step: Any, position: int) -> None:
    if not isinstance(step, dict):
        raise ValueError(
            f"step {position} is {json.dumps(step)[:40]}: write a symbol in quotes, "
            "null, or an object of likelihoods"
        )
    for symbol, likelihood in step.items():
        if not isinstance(likelihood, int | float) or not 0 <= likelihood <= sys.float_info.max:
            raise ValueError(
                f"step {position}: the likelihood of {symbol!r} is {json.dumps(likelihood)[:40]}; "
                "it must be a finite number from 0 up"
            )
