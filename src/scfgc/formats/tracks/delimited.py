"""CSV, TSV and space-separated text as a table of strings."""

import csv
import io
import re

import polars as pl

from ...runtime.errors import InputError
from ..delimiters import HEAD_CHARACTERS, Layout, first_rows
from .headerless import with_known_layout
from .names import likeliest
from .options import TrackOptions
from .sniffing import find_layout
from .table import FEW, Table

_SURPLUS = "surplus"  # one column more than the header has catches rows that are too long
_MOST_SUBHEADERS = 3
_PIECE = 1 << 22
# A number, or a whole position such as `POINT (1 2)` or `N46 30`.
_VALUE = re.compile(r"[-+.−]*(\d|(nan|inf|infinity|n/?a|null)$)|[NSEW] ?\d|.*\d[ ,;]+-?\d", re.I)


def read_delimited(text: str, name: str, options: TrackOptions) -> Table:
    return of_positions(text, name, positions_layout(text, name, options), options)


def positions_layout(text: str, name: str, options: TrackOptions) -> Layout:
    named = [c for c in map(str, options.columns.values()) if not c.isdigit() and c != "none"]
    if layout := find_layout(text, named):
        return layout
    raise InputError(
        f"{name}: no table of positions found. Give a text file with a header such as "
        "id,time,x,y or id,time,lat,lon, or Parquet, GPX, GeoJSON, IGC or MOTChallenge text"
    )


def of_positions(text: str, name: str, layout: Layout, options: TrackOptions) -> Table:
    table = as_table(text, name, layout)
    return table if layout.header else with_known_layout(table, options)


def as_table(text: str, name: str, layout: Layout, has_numbers: bool = True) -> Table:
    """In a table that `has_numbers`, first rows with none belong to the header."""
    layout = _with_row_names(layout, text)
    cells = _cells(text, layout, name)
    kept = _data_rows(cells, has_numbers)
    too_long = cells.drop_in_place(_SURPLUS).filter(kept).str.strip_chars() != ""

    def place(index: int) -> str:
        row = kept.arg_true()[index]
        breaks = cells.head(row).select(pl.all().str.count_matches("\n").sum())
        return f"line {layout.start + row + sum(breaks.row(0)) + 1}"

    frame = cells if kept.all() else cells.filter(kept)
    table = Table(
        frame.rename(dict(zip(frame.columns, _names(layout), strict=False))),
        name,
        place,
        decimal_mark="," if layout.separator == ";" else None,
    )
    if too_long.sum() > FEW * len(too_long):
        message = f"more than {layout.width} cells. Quote values that hold {layout.separator!r}"
        raise table.error(message, too_long.arg_true()[0])
    table.skip(too_long, f"with more than {layout.width} cells")
    return table


def _with_row_names(layout: Layout, text: str) -> Layout:
    """R starts each row with its name, quoted or counted from 1, and gives that column no header."""
    lines = text[:HEAD_CHARACTERS].split("\n")
    rows = [each for each in first_rows(text, layout.separator) if each[0] >= layout.start][:20]
    if not layout.header or not all(_filled(row) == _filled(layout.header) + 1 for _, row in rows):
        return layout
    if any(len(row) <= layout.width for _, row in rows):  # The last column has no name.
        return layout
    firsts, is_quoted = [row[0] for _, row in rows], all(lines[at][0] == '"' for at, _ in rows)
    counts = firsts == [str(at + 1) for at in range(len(rows))]
    is_clock = likeliest("time", layout.header[:1])
    if not (len(set(firsts)) == len(rows) > 1 and (is_quoted or (counts and not is_clock))):
        return layout
    return layout._replace(header=["row name", *layout.header], width=layout.width + 1)


def _filled(cells: list[str]) -> int:
    """Count the cells, but not those that trailing separators make."""
    return max(place for place, cell in enumerate(cells, 1) if cell)


def _cells(text: str, layout: Layout, name: str) -> pl.DataFrame:
    """A row for every record, blank ones too, so that line numbers can be recovered."""
    separator = layout.separator
    if separator == " ":
        lines = pl.Series([text]).str.split("\n").explode(empty_as_null=False)
        text = lines.str.strip_chars().str.replace_all(r"\s\s+|\t", " ").str.join("\n").item()
    header = separator.join([*map(str, range(layout.width)), _SURPLUS])

    start = sum(len(line) + 1 for line in text[:HEAD_CHARACTERS].split("\n")[: layout.start])

    def parse(records: str, first: int = 0) -> pl.DataFrame:
        # In pieces, so that a large file is not held a third time.
        data = io.BytesIO()
        data.write(f"{header}\n".encode())
        data.writelines(
            records[at : at + _PIECE].encode() for at in range(first, len(records), _PIECE)
        )
        return pl.read_csv(
            data.getvalue(), separator=separator, infer_schema=False, truncate_ragged_lines=True
        )

    try:
        if f'{separator} "' not in text:
            return parse(text, start)
    except pl.exceptions.ComputeError:
        pass
    return parse(_requoted(text[start:], layout, name))


def _requoted(body: str, layout: Layout, name: str) -> str:
    """Polars takes only strict CSV: no space before a quoted value, no quote in a bare one."""
    strict = io.StringIO()
    writer = csv.writer(strict, delimiter=layout.separator, lineterminator="\n")
    reader = csv.reader(
        io.StringIO(body), delimiter=layout.separator, skipinitialspace=True, strict=True
    )
    done = 0
    try:
        for row in reader:
            writer.writerow(row)
            done = reader.line_num
    except csv.Error as error:
        line = layout.start + done + 1
        raise InputError(f"{name}, line {line}: {error}. Check its quotation marks") from None
    return strict.getvalue()


def _data_rows(cells: pl.DataFrame, has_numbers: bool) -> pl.Series:
    """Every row but the blank ones and the rows of units or of other names below the header."""
    filled = pl.any_horizontal(pl.all().str.strip_chars() != "").fill_null(False)
    kept = cells.select(filled).to_series()
    for row in kept.arg_true()[:-1][: _MOST_SUBHEADERS * has_numbers]:
        if any(_VALUE.match(cell.strip()) for cell in cells.row(row) if cell):
            break
        kept[row] = False
    return kept


def _names(layout: Layout) -> list[str]:
    """Distinct names. A column without one goes by its number."""
    names: list[str] = []
    for number, name in enumerate(layout.header or [""] * layout.width, 1):
        name = name or str(number)
        while name in names:
            name += f" (column {number})"
        names.append(name)
    return names
