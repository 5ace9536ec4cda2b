import codecs
import os
import sys
from collections.abc import Iterator
from difflib import unified_diff
from io import StringIO
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import scfgc

from ..formats.files import write_text
from ..language.diagnostics import GrammarError
from ..runtime.errors import InputError, counted
from .console import note, noting, say


def fmt(
    paths: Annotated[
        list[str], Argument(metavar="PATH...", help="Files, folders, or - for standard input.")
    ],
    check: Annotated[
        bool, Option("--check", help="Only name the files that would change.")
    ] = False,
    diff: Annotated[
        bool, Option("--diff", help="Only show the changes that would be made.")
    ] = False,
) -> None:
    """Lay grammar files out in one aligned style.

    The files are rewritten in place. Their comments and their meaning stay as they are.

    Example: scfgc fmt grammars/
    """
    status, outcomes = 0, []
    refusals: list[InputError] = []
    files: list[Path | None] = []
    for name in dict.fromkeys(paths):
        with noting(refusals):
            files += [None] if name == "-" else files_at(Path(name))
    for path in files:
        try:
            with noting(refusals):
                outcomes.append(_format(path, check, diff))
        except GrammarError as error:
            note(f"{error}\n\n{path or 'standard input'} is left as it is")
            status = 1
    changed, dry = sum(outcomes), check or diff
    if outcomes and paths != ["-"]:
        verb = "would be reformatted" if dry else "reformatted"
        note(f"{counted(changed, 'file')} {verb}, {len(outcomes) - changed:,} already formatted")
    raise Exit(2 if refusals else status or int(dry and changed > 0))


def files_at(path: Path) -> list[Path]:
    from ..language.includes import grammar_files_in

    found = grammar_files_in(path) if path.is_dir() else [path]
    if not found:
        raise InputError(f"{path} holds no .scfg or .pcfg file")
    return found


def read_grammar(path: Path | None) -> str:
    """Read a file, or with None, standard input."""
    from ..language.includes import UnreadableGrammar, read_text

    try:
        return read_text(path or sys.stdin.fileno())
    except UnreadableGrammar as error:
        raise InputError(f"cannot read {path or 'standard input'}: {error}") from error


def rewrite(path: Path, text: str) -> None:
    """Replace a file's text, keeping its kind of line end and its byte-order mark."""

    if not (path.is_file() and os.access(path, os.W_OK)):
        raise InputError(f"cannot write {path}: it is read-only, or not a plain file")
    with path.open("rb") as old:
        first = old.readline()
    mark = "\ufeff" * first.startswith(codecs.BOM_UTF8)
    write_text(path, mark + (text.replace("\n", "\r\n") if first.endswith(b"\r\n") else text))


def _format(path: Path | None, check: bool, diff: bool) -> bool:
    """Return whether formatting changes the text."""
    name, old = str(path or "<stdin>"), read_grammar(path)
    new = scfgc.format_text(old, name)
    if diff:
        _print("".join(_diff(old, new, name)))
    elif check:
        if new != old:
            say(f"would reformat {name}")
    elif path is None:
        _print(new)
    elif new != old:
        rewrite(path, new)
    return new != old


def _diff(old: str, new: str, name: str) -> Iterator[str]:
    for line in unified_diff(list(StringIO(old)), list(StringIO(new)), name, name):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _print(text: str) -> None:
    """A pipe gets the exact bytes. A terminal is spared a file's control characters."""
    if not sys.stdout.isatty():
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
    elif text:
        say(text.removesuffix("\n"))
