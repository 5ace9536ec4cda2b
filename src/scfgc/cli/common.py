"""What the commands share: their input, and giving results."""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ..formats.files import write_text
from ..formats.results import Record, to_json, write_records
from ..runtime.errors import InputError
from .console import say

if TYPE_CHECKING:
    from ..formats.sequences import Target


def one_input(source: str | None, text: str | None) -> "str | Target":
    from ..formats.sequences import Target

    if (source is None) == (text is None):
        raise InputError('give either an input file (- for standard input) or --text "a b c"')
    return Target(1, {None: text}) if source is None else source  # type: ignore[dict-item]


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
