"""Writes a folder of learnt grammars whole or not at all, and never over anyone else's files."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from ..formats.files import check_output, write_text
from ..runtime.errors import InputError, option, warn
from .vocabulary import SHARED, SIGNATURE

_LONGEST_STEM = 240
# A set of models leaves out names that start with `_` or `.`.
_UNSAFE = re.compile(
    r"^[_.]|[/\\\x00-\x1f\x7f-\x9f\ud800-\udfff]" + r'|[:*?"<>|]' * (os.name == "nt")
)


def check_folder(folder: Path, replace: bool) -> None:
    """Allow a new folder, an empty one or, to replace, one that holds only learnt grammars."""
    if not folder.exists():
        return
    if not folder.is_dir() or folder.samefile("."):
        kind = "the current folder" if folder.is_dir() else "a file"
        raise InputError(f"{folder} is {kind}: name a new folder")
    for path in sorted(folder.iterdir()):
        if not _is_learnt(path):
            raise InputError(
                f"{folder} holds {path.name}, which `learn` did not write: name a new folder"
            )
    if not replace and any(folder.iterdir()):
        raise InputError(
            f"{folder} holds learnt grammars: name a new folder, or give {option('replace', True)} to lose them and any edits"
        )


def check_file(path: Path, replace: bool) -> None:
    """Allow a new file or, to replace, one that was learnt."""
    check_output(path)
    if path.exists() and not _is_learnt(path):
        raise InputError(f"`learn` did not write {path}: name a new file")
    if path.exists() and not replace:
        raise InputError(
            f"{path} is a learnt grammar: name a new file, or give {option('replace', True)} to lose it and any edits"
        )


def _is_learnt(path: Path) -> bool:
    is_grammar = path.suffix == ".scfg" and path.is_file()
    return is_grammar and path.read_bytes().startswith(SIGNATURE.encode())


def write_folder(
    folder: Path, shared: str, grammars: Mapping[str, str], replace: bool
) -> dict[str, str]:
    """Return each label's stem, which is the name that its model will have."""
    check_folder(folder, replace)
    stems = {}
    with _replacing_folder(folder) as draft:
        write_text(draft / SHARED, shared)
        for label in sorted(grammars, key=lambda label: _stem(label) != label):
            # Only the file system knows whether it tells `a` from `A`.
            names = (_stem(label) + f"-{number}" * (number > 1) for number in count(1))
            stems[label] = next(name for name in names if not (draft / f"{name}.scfg").exists())
            write_text(draft / f"{stems[label]}.scfg", grammars[label])
    alike: dict[str, str] = {}
    for label, stem in stems.items():
        if stem != label:
            warn(f"{label!r} cannot name a file, so its model is {stem!r}")
        if (twin := alike.setdefault(stem.casefold(), stem)) != stem:
            warn(
                f"{twin!r} and {stem!r} would be one file where case is ignored, as on macOS and Windows"
            )
    return stems


def _stem(label: str) -> str:
    escaped = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", label)
    return escaped.encode()[:_LONGEST_STEM].decode(errors="ignore")


@contextmanager
def _replacing_folder(folder: Path) -> Iterator[Path]:
    """Yield a folder to write in, which takes the place of `folder` only if all goes well."""
    target, token = folder.resolve(), secrets.token_hex(4)
    draft, old = target.with_name(f".{token}.part"), target.with_name(f".{token}.old")
    try:
        draft.mkdir(parents=True)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
            target.rename(old)
        draft.rename(target)
    except (OSError, InputError) as error:
        cause = getattr(error.__cause__ or error, "strerror", error)
        raise InputError(f"cannot write {folder}: {cause}") from error
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        for leftover in (draft, old):
            shutil.rmtree(leftover, ignore_errors=True)
