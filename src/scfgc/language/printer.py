"""The formatter: one aligned style, which keeps every token and every comment in order."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from lark import Token

from .brackets import plain_words
from .diagnostics import Findings, GrammarError, display_width
from .line_breaking import Row, statement_rows
from .reader import read_statements, split_statements
from .source import Source
from .syntax import File

LINE_WIDTH = 100
# A longer line does not push its neighbours' probabilities and comments out.
ALIGNED_WIDTH = 72


@dataclass(slots=True)
class _Line:
    code: str
    comment: str = ""
    # Neighbours with the same owner align their comments.
    owner: str | None = None


def format_text(text: str, name: str = "<grammar>") -> str:
    """Return one file's text formatted, or raise GrammarError if it cannot be read.

    If `name` ends in `.pcfg`, a file that NLTK could read stays so.
    """
    file, findings = File(Source(name, text)), Findings()
    statements = list(split_statements(file))
    read_statements(file, statements, findings)
    if findings.has_errors:
        raise GrammarError(findings.in_order())
    plain = plain_words(file.statements)
    for previous, token in (pair for tokens in statements for pair in pairwise(tokens)):
        # Any other word may be a template from an included file, and then the bracket must touch.
        if token.type == "CALL" and previous in plain:
            token.type = "OPEN"
    comments = {file.source.position(each.start)[0]: each.text for each in file.comments}
    commented, for_nltk = list(comments), name.lower().endswith(".pcfg")
    rows = [row for tokens in statements for row in _rows(tokens, commented, for_nltk)]
    _align_probabilities(rows)
    return "".join(_align_comments(list(_lines(rows, comments, file.source))))


def _rows(tokens: list[Token], commented: list[int], for_nltk: bool) -> list[Row]:
    """A short rule with no probabilities takes one line, unless comments tell its parts apart."""
    rows = statement_rows(tokens, split=True, for_nltk=for_nltk)
    if not 1 < len(rows) < LINE_WIDTH or any(token.type == "PROBABILITY" for token in tokens):
        return rows
    first, last = rows[0].lines[-1], tokens[-1].line or 0
    if tokens[0].line != last and bisect_left(commented, first) != bisect_right(commented, last):
        return rows
    joined = statement_rows(tokens, split=False, for_nltk=for_nltk)
    return joined if len(joined) == 1 and display_width(joined[0].code) <= LINE_WIDTH else rows


def _align_probabilities(rows: list[Row]) -> None:
    for _, neighbours in groupby(rows, lambda row: row.owner):
        weighted = [row for row in neighbours if row.probability]
        for row, code in zip(weighted, _padded(row.code for row in weighted), strict=True):
            row.code = f"{code} {row.probability}"


def _lines(rows: list[Row], comments: dict[int, str], source: Source) -> Iterator[_Line]:
    """A comment stays beside the first row from its line, or else above the next row."""
    first_row: dict[int, int] = {}
    for index, row in enumerate(rows):
        for line in row.lines:
            first_row.setdefault(line, index)
    first_row[len(source.lines) + 1] = len(rows)
    with_code = list(first_row)
    attached = defaultdict(list)
    for line in comments:
        attached[first_row[with_code[bisect_left(with_code, line)]]].append(line)

    def gap(line: int) -> list[_Line]:
        return [_Line("")] if line > 1 and not source.lines[line - 2].strip() else []

    for index, row in enumerate([*rows, Row("", None)]):
        above = attached.get(index, [])
        beside = comments[above.pop()] if above and above[-1] in first_row else ""
        indent = row.code[: len(row.code) - len(row.code.lstrip(" "))]
        for line in above:
            # A line that held only a comment, or nothing, would end a continued rule.
            yield from () if row.continues else gap(line)
            yield _Line(indent + "\\ " * row.continues + comments[line])
        if row.lines and first_row[row.lines[0]] == index and not row.continues:
            yield from () if row.lines[0] in above else gap(row.lines[0])
        if row.code:
            goes_on = index + 1 < len(rows) and rows[index + 1].continues
            yield _Line(row.code + " \\" * goes_on, beside, row.owner)


def _align_comments(lines: list[_Line]) -> Iterator[str]:
    if lines and not lines[0].code:
        del lines[0]
    blocks: list[list[_Line]] = [[]]
    for line in lines:
        if line.comment:
            blocks[-1].append(line)
        elif blocks[-1] and not (line.owner and line.owner == blocks[-1][-1].owner):
            blocks.append([])
    for block in blocks:
        for line, code in zip(block, _padded(line.code for line in block), strict=True):
            line.code = f"{code}  {line.comment}"
    return (line.code + "\n" for line in lines)


def _padded(codes: Iterable[str]) -> list[str]:
    widths = [(code, display_width(code)) for code in codes]
    column = max((width for _, width in widths if width <= ALIGNED_WIDTH), default=0)
    return [code + " " * (column - width) for code, width in widths]
