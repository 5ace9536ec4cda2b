"""Opens a user's input, of any kind: a path, `-` for standard input, or its bytes."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import PurePath
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from ..runtime.errors import InputError, LimitError
from .delimiters import HEAD_CHARACTERS
from .unpacking import unpacked

STANDARD_INPUT = "-"
MAX_LINE_BYTES = 256 << 20
_PACKING = re.compile(r"\.(gz|bz2|xz|zst|zip)$", re.IGNORECASE)


@dataclass(frozen=True)
class Held:
    """A file that has been read and unpacked."""

    name: str
    content: bytes


File = str | os.PathLike[str] | bytes | Held


def display_name(file: File) -> str:
    if isinstance(file, Held):
        return file.name
    return "standard input" if isinstance(file, bytes) or file == STANDARD_INPUT else str(file)


def unpacked_path(name: str) -> PurePath:
    """`flight.igc.gz` gives `flight.igc`."""
    return PurePath(_PACKING.sub("", name))


def id_from_name(name: str) -> str:
    return "1" if name == display_name(STANDARD_INPUT) else unpacked_path(name).stem


def is_folder(file: File) -> bool:
    return not isinstance(file, bytes | Held) and os.path.isdir(file)  # noqa: PTH112 (Path's can raise)


def files_in(source: object) -> list[File]:
    """Return the files in a path, an archive or a list of them. Any other source has none."""
    given: Any = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(each, str | os.PathLike | bytes | Held) for each in given):
        return []
    return [file for each in given for file in _rereadable(each)]


def _rereadable(file: File) -> list[File]:
    """A pipe can be read only once, and an archive of many files is best opened once."""
    if isinstance(file, Held) or is_folder(file):
        return [file]
    with _opened(file) as members:
        is_saved = isinstance(file, bytes) or (file != STANDARD_INPUT and os.path.isfile(file))  # noqa: PTH113
        if is_saved and len(members) == 1:
            return [file]
        return [Held(name, b"".join(chunks)) for name, chunks in members.items()]


def read_chunks(file: File) -> Iterator[bytes]:
    """Yield the content as it arrives, unpacked."""
    if isinstance(file, Held):
        yield file.content
        return
    with _opened(file) as members:
        if len(members) > 1:
            raise InputError(f"{display_name(file)}: it holds {len(members)} files. Give just one")
        yield from chain(*members.values())


@contextmanager
def _opened(file: Any) -> Iterator[dict[str, Iterator[bytes]]]:
    """Give the chunks of each file inside, by its name."""
    name = display_name(file)
    try:
        with ExitStack() as opened:
            saved: Any = sys.stdin.buffer if file == STANDARD_INPUT else None
            if file != STANDARD_INPUT:
                raw = io.BytesIO(file) if isinstance(file, bytes) else io.FileIO(os.open(file, 0))
                saved = opened.enter_context(io.BufferedReader(raw))
            yield unpacked(saved, name)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each kind of packing has errors of its own.
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"cannot read {name}: {error.strerror}") from None
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name}: a damaged archive ({cause}). Fetch it again") from None


def read_bytes(file: File) -> bytes:
    return b"".join(read_chunks(file))


def starts_with(file: File, magic: bytes) -> bool:
    return not is_folder(file) and next(read_chunks(file), b"").startswith(magic)


def read_text(file: File) -> str:
    return decode(read_bytes(file), display_name(file))


def read_head(file: File) -> str:
    """Return enough of the text to tell what it holds, or nothing if it cannot be read."""
    head = b""
    with suppress(InputError):
        for chunk in read_chunks(file):
            if len(head := head + chunk) > HEAD_CHARACTERS:
                # Cut where no character is split.
                whole = re.match(rb"(?s)(?:....)*(?<![\x80-\xff])", head[:HEAD_CHARACTERS])
                return decode(whole[0] if whole else b"", "")
        return decode(head, "")
    return ""


def decode(data: bytes, name: str) -> str:
    """Return the text without its byte-order mark, and with every line ending in a line feed."""
    from charset_normalizer import from_bytes

    # Ids and symbols are no language, so only validity may decide, not how the text looks.
    encodings = ["utf_8", "utf_16", "utf_32", "cp1252"]
    found = from_bytes(data, 1, 1, 100, encodings, preemptive_behaviour=False).best()
    if found is None:
        raise InputError(f"{name}: not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(str(found), final=True)


def read_lines(file: File, live: bool = False) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, with their numbers. If `live`, each comes as it arrives.

    An encoding cannot be told from the start of a stream, so a live one is UTF-8.
    """
    name, count, rest = display_name(file), 0, list[str]()
    chunks = _with_short_lines(read_chunks(file), name)
    utf_8 = codecs.getincrementaldecoder("utf-8-sig")("replace")
    decoder = io.IncrementalNewlineDecoder(utf_8, translate=True)
    pieces = map(decoder.decode, chunks) if live else [decode(b"".join(chunks), name)]
    for piece in chain(pieces, "\n"):
        if "\0" in (piece[: 4 * (not count)] if live else piece):
            raise InputError(f"{name} is not UTF-8 text: save it as UTF-8")
        rest.append(piece)
        if "\n" in piece:
            lines = "".join(rest).split("\n")
            rest = [lines.pop()]
            yield from ((at, e + "\n") for at, e in enumerate(lines, count + 1) if e.strip())
            count += len(lines)


def _with_short_lines(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size = 0 if b"\n" in chunk or b"\r" in chunk else size + len(chunk)
        if size > MAX_LINE_BYTES:
            limit = f"{MAX_LINE_BYTES >> 20} MiB"
            raise LimitError(f"{name} has a line of over {limit}. Cut it into shorter sequences")
        yield chunk


def parse_xml(data: bytes, name: str) -> Element:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root: Element = ElementTree.fromstring(data.lstrip())
    except DefusedXmlException:
        raise InputError(f"{name}: XML entities are not expanded. Remove the DOCTYPE") from None
    except (ParseError, LookupError, ValueError) as error:  # the last two: unusable encodings
        raise InputError(f"{name}: broken XML ({error}). Repair it or export it again") from None
    return root
