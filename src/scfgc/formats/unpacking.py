"""Compressed files, zip archives and workbooks, with one limit on what they unpack to."""

import io
import re
from collections.abc import Iterator
from typing import Any

from ..runtime.errors import InputError, LimitError, warn

MAX_UNPACKED_BYTES = 2 << 30
_CHUNK_BYTES = 1 << 20
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_NOT_DATA = re.compile(r"/$|^__MACOSX|(^|/)(\.|(readme|licen[cs]e)[^/]*$)", re.IGNORECASE)


def unpacked(saved: Any, name: str) -> dict[str, Iterator[bytes]]:
    """Return the chunks of each file inside, by its name. Only a zip archive has several."""
    from xopen import xopen

    if saved.peek(4).startswith(b"PK\3\4"):
        return _unzipped(saved, name)
    stream = xopen(saved, "rb", threads=0)
    return {name: _chunks(stream, name, is_packed=stream is not saved)}


def _chunks(stream: Any, name: str, is_packed: bool = True) -> Iterator[bytes]:
    size = 0
    while chunk := stream.read1(_CHUNK_BYTES):
        _check_size(size := size + len(chunk) * is_packed, name)
        yield chunk


def _check_size(size: int, name: str) -> None:
    if size > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES >> 30} GiB"
        raise LimitError(f"{name}: unpacks to over {limit}. Unpack or split it first")


def _unzipped(saved: Any, name: str) -> dict[str, Iterator[bytes]]:
    from zipfile import ZipFile

    archive = ZipFile(saved if saved.seekable() else io.BytesIO(saved.read()))
    _check_size(sum(each.file_size for each in archive.infolist()), name)
    files = [each for each in archive.namelist() if not _NOT_DATA.search(each)]
    if _WORKBOOK_PARTS.intersection(files):
        return {name: _first_sheet(archive, name)}
    if not files:
        raise InputError(f"{name}: the archive holds no file of data")
    return {f"{name}/{e}" if files[1:] else name: _chunks(archive.open(e), name) for e in files}


def _first_sheet(workbook: Any, name: str) -> Iterator[bytes]:
    """Yield it as CSV."""
    try:
        import fastexcel
    except ImportError:
        raise InputError(f'{name} is a workbook: install scfgc with the extra "excel"') from None
    if damaged := workbook.testzip():  # It may be larger than it says.
        raise ValueError(f"{damaged} is damaged")
    workbook.fp.seek(0)
    sheets = fastexcel.read_excel(workbook.fp.read())
    if sheets.sheet_names[1:]:
        warn(f"{name}: read only the first of its sheets, {sheets.sheet_names[0]!r}")
    sheet = sheets.load_sheet(0, header_row=None, dtypes="string")
    yield sheet.to_polars().write_csv(include_header=False).encode()
