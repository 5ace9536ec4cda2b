"""Writes a trained grammar so that it still finds what it includes."""

import os
from pathlib import Path, PurePath

from ..compiler.loading import check, is_module
from ..formats.files import write_text
from ..language.measures import geometry_file
from ..language.syntax import quote
from ..resources import data_folder
from ..runtime.errors import InputError
from .training import Training


def save(training: Training, original: Path, output: Path) -> None:
    """A user's includes are reached by new paths. A shipped grammar's or a module's are copied."""
    unit, text = check(training.parser).unit, training.text
    if is_module(original) or data_folder("grammars").resolve() in original.resolve().parents:
        copies = {output.parent / name: own for name, own in list(unit.texts.items())[1:]}
        for path, own in copies.items():
            inside = output.parent.resolve() in path.resolve().parents
            if (
                not inside
                or path == output
                or (path.exists() and path.read_bytes() != own.encode())
            ):
                raise InputError(f"the grammar needs its own {path}: write it to another folder")
        for path, own in copies.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_text(path, own)
    elif original.parent.resolve() != output.parent.resolve():
        directives = reversed(unit.main.directives)
        paths = (e.words[0] if e.name == "include" else geometry_file(e) for e in directives)
        for word in filter(None, paths):
            moved = os.path.relpath(
                (original.parent / word.name).resolve(), output.parent.resolve()
            )
            text = (
                text[: word.span.start] + quote(PurePath(moved).as_posix()) + text[word.span.end :]
            )
    write_text(output, text)
