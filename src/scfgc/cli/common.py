"""What the commands share: their input, and giving results."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ..formats.files import write_text
from ..formats.results import Record, to_json, write_records
from ..runtime.errors import InputError
from .console import say


def given_input(sources: list[str] | None, text: str | None = None) -> Any:
    """Return the one file, the list of several, or the inline sequence as a target."""
    from ..formats.sequences import Target

    if bool(sources) == (text is not None):
        raise InputError('give either an input file (- for standard input) or --text "a b c"')
    if not sources:
        return Target(1, {None: text})  # type: ignore[dict-item]
    return sources if sources[1:] else sources[0]


def live_input(sources: list[str]) -> str:
    if sources[1:]:
        raise InputError("--live follows one input: give one file, or - for standard input")
    return sources[0]


def give_results(
    records: Iterable[Record], describe: Callable[[Record], str], as_json: bool, output: Path | None
) -> None:
    if output:
        write_records(records, output)
    else:
        for record in records:
            say(to_json(record) if as_json else describe(record))


def give_text(text: str, output: Path | None) -> None:
    if output:
        write_text(output, text)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())
