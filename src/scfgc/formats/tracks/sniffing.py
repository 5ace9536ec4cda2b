"""What the first lines of a file say: whether it holds positions, and where its table starts."""

import re
from collections.abc import Callable, Collection
from functools import partial
from statistics import mode

from ..delimiters import NUMBER, SEPARATORS, Layout, find_header, first_rows
from ..opening import File, display_name, is_folder, read_head, starts_with, unpacked_path
from .names import has_axes, has_position

IGC_FIX = r"^B\d{13}[NS]\d{8}[EW][AV][-\d]\d{4}[-\d]\d{4}"
XML_START = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|(gpx|dataset|log)\b)")
# Files of these kinds make sense only when they are complete.
WHOLE_SUFFIXES = {".parquet", ".pq", ".gpx", ".geojson", ".xml", ".xes", ".igc"}
_TRACK_SUFFIXES = {".csv", ".tsv", ".xlsx", *WHOLE_SUFFIXES}


def looks_like_tracks(file: File, by_name: bool = True) -> bool:
    """Tell position files from symbol text and JSON Lines."""
    if by_name and unpacked_path(display_name(file)).suffix.lower() in _TRACK_SUFFIXES:
        return True
    if is_parquet(file):
        return True
    text = read_head(file).strip()
    if text.startswith("{"):
        return '"symbols"' not in text and bool(re.search(r'"(coordinates|features)"\s*:', text))
    return bool(XML_START.match(text)) or is_igc(text) or _holds_positions(text)


def is_parquet(file: File) -> bool:
    return is_folder(file) or starts_with(file, b"PAR1")


def is_igc(head: str) -> bool:
    return bool(re.search(IGC_FIX, head, re.MULTILINE))


def _holds_positions(text: str) -> bool:
    layout = find_layout(text)
    if layout is None:
        return False
    rows = [cells for line, cells in first_rows(text, layout.separator) if line >= layout.start]
    numbers = [cell for row in rows for cell in row if NUMBER.fullmatch(cell)]
    if not rows:
        return layout.separator != " "
    if layout.header and has_position(layout.header):
        return any(re.search(r"\d", cell) for row in rows for cell in row)
    # Symbols may be whole numbers too, but they have no decimals and do not come as MOT's boxes.
    boxes = layout.separator == "," or len(numbers) == 9 * len(rows) == 0.9 * sum(map(len, rows))
    boxes = boxes and layout.width in (9, 10) and len(set(numbers)) > 9
    return len(numbers) >= 2 * len(rows) and (boxes or not all(map(str.isdigit, numbers)))


def find_layout(text: str, named: Collection[str] = ()) -> Layout | None:
    """Find the table below any title. `named` are headers that the user says it has."""
    wanted = {name.casefold() for name in named}

    def is_header(cells: list[str], has_place: Callable[[list[str]], bool]) -> bool:
        if any(map(NUMBER.fullmatch, cells)):
            return False
        return has_place(cells) or bool(wanted and wanted <= set(map(str.casefold, cells)))

    # A title may hold a word such as "location", so a header with both axes comes first.
    for has_place in (has_axes, has_position):
        if layout := find_header(text, partial(is_header, has_place=has_place)):
            return layout
    for separator in SEPARATORS:
        rows = list(first_rows(text, separator))
        data = [row for row in rows if any(map(NUMBER.match, row[1]))]  # dates count too
        width = mode(len(cells) for _, cells in data) if data else 0
        if width > 1 and 2 * len(data) >= len(rows):
            start = next(line for line, cells in data if len(cells) == width)
            above = [cells for line, cells in rows if line < start and len(cells) == width]
            above = [cells for cells in above if any(cells[1:])]  # spreadsheets pad their titles
            return Layout(separator, above[-1] if above else None, width, start)
    return None
