"""Text for people. It is printed plainly, so that nothing in a user's names acts as markup."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO, TypeVar

from ..runtime.errors import InputError

Item = TypeVar("Item")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    inert = _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)
    stream.write(inert.encode(encoding, "backslashreplace").decode(encoding) + "\n")


def note(text: str) -> None:
    sys.stdout.flush()
    say(text, sys.stderr)


def flagged(problem: object) -> str:
    """Spell an error or a warning with the commands' flags, not Python's arguments."""
    return getattr(problem, "with_flags", str(problem))


@contextmanager
def noting(refusals: list[InputError]) -> Iterator[None]:
    """Go on to the next file after one that cannot be used, and say why once."""
    try:
        yield
    except InputError as error:
        if str(error) not in map(str, refusals):
            note(f"error: {flagged(error)}")
        refusals.append(error)


def progress(items: Iterable[Item], total: int | None, unit: str) -> Iterable[Item]:
    """Show a bar on standard error, if that is a terminal and the work takes over a second."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, total=total, unit=f" {unit}", delay=1, leave=False)


def flushing(items: Iterable[Item]) -> Iterator[Item]:
    """Show what each item gave before waiting for the next."""
    for item in items:
        yield item
        sys.stdout.flush()


def table(rows: Iterable[Sequence[object]]) -> str:
    """Align columns: the first to the left, and the rest to the right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in cells
    )
