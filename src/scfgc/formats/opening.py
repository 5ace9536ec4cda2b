"""Opens a user's input, of any kind: a path, `-` for standard input, or its bytes."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from ..runtime.errors import InputError, LimitError

File = str | os.PathLike[str] | bytes

STANDARD_INPUT = "-"
MAX_UNPACKED_BYTES = 2 << 30
_CHUNK_BYTES = 1 << 20


def display_name(file: File) -> str:
    return "standard input" if isinstance(file, bytes) or file == STANDARD_INPUT else str(file)


def rereadable(file: File) -> File:
    """A pipe can be read only once, so its content is held."""
    is_pipe = file == STANDARD_INPUT or (not isinstance(file, bytes) and Path(file).is_fifo())
    return read_bytes(file) if is_pipe else file


def read_chunks(file: File) -> Iterator[bytes]:
    """Yield the content as it arrives, unpacked."""
    name, size = display_name(file), 0
    try:
        with ExitStack() as opened:
            stream: Any = sys.stdin.buffer
            if file != STANDARD_INPUT:
                raw = io.BytesIO(file) if isinstance(file, bytes) else io.FileIO(file)
                stream = opened.enter_context(io.BufferedReader(raw))
            if packed := stream.peek(2).startswith(b"\x1f\x8b"):
                stream = gzip.open(stream)  # noqa: SIM115 (it holds nothing but the stream)
            while chunk := stream.read1(_CHUNK_BYTES):
                if packed and (size := size + len(chunk)) > MAX_UNPACKED_BYTES:
                    limit = f"{MAX_UNPACKED_BYTES >> 30} GiB"
                    raise LimitError(f"{name}: unpacks to over {limit}. Unpack or split it first")
                yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name}: damaged gzip file ({error}). Fetch it again") from None
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None


def read_bytes(file: File) -> bytes:
    return b"".join(read_chunks(file))


def read_text(file: File) -> str:
    return decode(read_bytes(file), display_name(file))


def decode(data: bytes, name: str) -> str:
    """Return UTF-8 text without its byte-order mark, and with every line ending in a line feed."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = 1 + data.count(b"\n", 0, error.start)
        raise InputError(f"{name}, line {line}: not UTF-8 text. Save it as UTF-8") from None


def read_lines(file: File, live: bool = False) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, with their numbers, as they arrive.

    Bytes that are not UTF-8 stop the reading. If it is `live`, they spoil only their line.
    """
    count, rest = 0, ""
    utf_8 = codecs.getincrementaldecoder("utf-8-sig")("replace" if live else "strict")
    decoder = io.IncrementalNewlineDecoder(utf_8, translate=True)
    for chunk in chain(read_chunks(file), [b""]):
        try:
            if b"\0" in (chunk if not live else chunk[:4] * (not count)):
                raise UnicodeError
            text = rest + decoder.decode(chunk, final=not chunk) + "\n" * (not chunk)
        except UnicodeError:
            raise InputError(f"{display_name(file)} is not UTF-8 text: save it as UTF-8") from None
        *lines, rest = text.split("\n")
        yield from ((at, line + "\n") for at, line in enumerate(lines, count + 1) if line.strip())
        count += len(lines)


def parse_xml(data: bytes, name: str) -> Element:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root: Element = ElementTree.fromstring(data.lstrip())
    except DefusedXmlException:
        raise InputError(f"{name}: XML entities are not expanded. Remove the DOCTYPE") from None
    except (ParseError, LookupError, ValueError) as error:  # the last two: unusable encodings
        raise InputError(f"{name}: broken XML ({error}). Repair it or export it again") from None
    return root
