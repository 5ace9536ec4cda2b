"""Splits the first lines of a table of text, whose delimiter is not known."""

import csv
import re
from collections.abc import Callable, Iterator
from statistics import mode
from typing import NamedTuple

HEAD_CHARACTERS = 1 << 16
HEAD_LINES = 200
SEPARATORS = "\t;|, "  # commas and spaces come last, as they also occur inside values
ABSENT = ["", "-", "NA", "N/A", "#N/A", "NULL", "null", r"\N"]  # as programs write an empty cell
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")


class Layout(NamedTuple):
    separator: str
    header: list[str] | None
    width: int
    # The number of lines above the data.
    start: int


def find_header(text: str, is_header: Callable[[list[str]], bool]) -> Layout | None:
    """Find the line, below any title, that some delimiter splits into a header."""
    for separator in SEPARATORS:
        rows = list(first_rows(text, separator))
        for index, (line, cells) in enumerate(rows):
            if len(cells) > 1 and is_header(cells):
                below = [len(row) for _, row in rows[index + 1 :]]
                if separator != " " or not below or mode(below) == len(cells):  # not just prose
                    return Layout(separator, cells, len(cells), line + 1)
    return None


def first_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the cells of the first lines that have any, each with its line's index."""
    for index, line in enumerate(text[:HEAD_CHARACTERS].split("\n")[:HEAD_LINES]):
        if any(cells := split_cells(line, separator)):
            yield index, cells


def split_cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.lstrip("#").split())
    row = next(csv.reader([line[:HEAD_CHARACTERS]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in row]
