"""Writes files whole or not at all, and never over an input."""

import os
import secrets
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..runtime.errors import InputError
from .opening import STANDARD_INPUT

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
_READ_FROM_FOLDERS = (".parquet", ".pq", ".scfg", ".pcfg")


def check_output(
    output: Path | None, inputs: Iterable[str | Path | None] = (), suffixes: Collection[str] = ()
) -> None:
    """Called before the work, so that none is lost to an output that cannot be used."""
    if output is None:
        return
    if suffixes and output.suffix.lower() not in suffixes:
        raise InputError(f"cannot tell the format: end {output} in {' or '.join(suffixes)}")
    if not output.parent.is_dir():
        raise InputError(f"cannot write {output}: there is no folder {output.parent}")
    if output.is_file() and any(_reads(source, output) for source in filter(None, inputs)):
        raise InputError(f"{output} is an input of this command: write to another file")


def _reads(source: str | Path, file: Path) -> bool:
    if source == STANDARD_INPUT:
        return os.path.samestat(os.fstat(sys.stdin.fileno()), file.stat())
    path = Path(source)
    if path.is_dir():
        return (
            file.suffix.lower() in _READ_FROM_FOLDERS and path.resolve() in file.resolve().parents
        )
    return path.exists() and file.samefile(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only if all goes well."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(4)}.part{target.suffix}")
    try:
        if path.exists() and not path.is_file():
            yield path  # A device or a pipe, such as /dev/stdout, must not be replaced.
            return
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
