"""Opens a user's input, of any kind: a path, `-` for standard input, or its bytes."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from ..runtime.errors import InputError, LimitError
from .delimiters import HEAD_CHARACTERS

File = str | os.PathLike[str] | bytes

STANDARD_INPUT = "-"
MAX_UNPACKED_BYTES = 2 << 30
_CHUNK_BYTES = 1 << 20
_PACKING = re.compile(r"\.(gz|bz2|xz|zst|zip)$", re.IGNORECASE)
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def display_name(file: File) -> str:
    return "standard input" if isinstance(file, bytes) or file == STANDARD_INPUT else str(file)


def unpacked_path(file: File) -> PurePath:
    """`flight.igc.gz` gives `flight.igc`."""
    return PurePath(_PACKING.sub("", display_name(file)))


def rereadable(file: File) -> File:
    """A pipe can be read only once, so its content is held."""
    is_pipe = file == STANDARD_INPUT or (not isinstance(file, bytes) and Path(file).is_fifo())
    return read_bytes(file) if is_pipe else file


def read_chunks(file: File) -> Iterator[bytes]:
    """Yield the content as it arrives, unpacked."""
    from xopen import xopen

    name, size = display_name(file), 0
    try:
        with ExitStack() as opened:
            saved: Any = sys.stdin.buffer
            if file != STANDARD_INPUT:
                raw = io.BytesIO(file) if isinstance(file, bytes) else io.FileIO(os.open(file, 0))
                saved = opened.enter_context(io.BufferedReader(raw))
            is_zip = saved.peek(4).startswith(b"PK\3\4")
            stream: Any = _unzipped(saved, name) if is_zip else xopen(saved, "rb", threads=0)
            while chunk := stream.read1(_CHUNK_BYTES):
                _check_size(size := size + len(chunk) * (stream is not saved), name)
                yield chunk
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each kind of packing has errors of its own.
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"cannot read {name}: {error.strerror}") from None
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name}: a damaged archive ({cause}). Fetch it again") from None


def _check_size(unpacked: int, name: str) -> None:
    if unpacked > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES >> 30} GiB"
        raise LimitError(f"{name}: unpacks to over {limit}. Unpack or split it first")


def _unzipped(saved: Any, name: str) -> Any:
    """An archive's one file, or a workbook's first sheet as CSV."""
    from zipfile import ZipFile

    archive = ZipFile(saved if saved.seekable() else io.BytesIO(saved.read()))
    _check_size(sum(each.file_size for each in archive.infolist()), name)
    files = [each for each in archive.namelist() if not re.search(r"/$|^__MACOSX|(^|/)\.", each)]
    if _WORKBOOK_PARTS.intersection(files):
        if damaged := archive.testzip():  # It may be larger than it says.
            raise ValueError(f"{damaged} is damaged")
        return io.BytesIO(_first_sheet(archive.fp, name))
    if len(files) != 1:
        raise InputError(f"{name}: it holds {len(files)} files. Unpack it, and give those you want")
    return archive.open(files[0])


def _first_sheet(workbook: Any, name: str) -> bytes:
    try:
        import fastexcel
    except ImportError:
        raise InputError(f'{name} is a workbook: install scfgc with the extra "excel"') from None
    workbook.seek(0)
    book = fastexcel.read_excel(workbook.read())
    sheet = book.load_sheet(0, header_row=None, dtypes="string")
    return sheet.to_polars().write_csv(include_header=False).encode()


def read_bytes(file: File) -> bytes:
    return b"".join(read_chunks(file))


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
    count, rest = 0, ""
    utf_8 = codecs.getincrementaldecoder("utf-8-sig")("replace")
    decoder = io.IncrementalNewlineDecoder(utf_8, translate=True)
    for piece in chain(map(decoder.decode, read_chunks(file)) if live else [read_text(file)], "\n"):
        if "\0" in (piece[: 4 * (not count)] if live else piece):
            raise InputError(f"{display_name(file)} is not UTF-8 text: save it as UTF-8")
        *lines, rest = (rest + piece).split("\n")
        yield from ((at, line + "\n") for at, line in enumerate(lines, count + 1) if line.strip())
        count += len(lines)


def first_lines(file: File, count: int) -> list[str]:
    """Return so many lines that are not blank. The whole file is read only if its head lacks them."""
    lines = [line + "\n" for line in read_head(file).split("\n")[:-1] if line.strip()]
    if len(lines) < count:
        lines = [line for _, line in islice(read_lines(file), count)]
    return lines[:count]


def parse_xml(data: bytes, name: str) -> Element:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root: Element = ElementTree.fromstring(data.lstrip())
    except DefusedXmlException:
        raise InputError(f"{name}: XML entities are not expanded. Remove the DOCTYPE") from None
    except (ParseError, LookupError, ValueError) as error:  # the last two: unusable encodings
        raise InputError(f"{name}: broken XML ({error}). Repair it or export it again") from None
    return root
