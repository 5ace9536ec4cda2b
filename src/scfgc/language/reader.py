"""Reads one file's text into a syntax tree, a statement at a time."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, pairwise

from lark import Token, UnexpectedToken

from .builder import Builder, span_of
from .codes import Code
from .diagnostics import Findings
from .source import Source, Span
from .syntax import EPSILON, BrokenRule, File, Statement
from .syntax_errors import report_unexpected
from .tokens import statement_parser, tokenize

MAX_NESTING = 50

_DEPTH_CHANGE = {"OPEN": 1, "CALL": 1, "CYCLE": 1, "CLOSE": -1}


def is_name(text: str) -> bool:
    """Tell whether the text can stand without quotes wherever a name can."""
    first = next(tokenize(text), None)
    return first == text and first.type == "NAME" and text not in (EPSILON, "cycle")


def read(source: Source, findings: Findings) -> File:
    file = File(source)
    read_statements(file, split_statements(file), findings)
    return file


def read_statements(file: File, statements: Iterable[list[Token]], findings: Findings) -> None:
    builder = Builder(file.source, findings)
    for tokens in statements:
        found = list(_read_statement(tokens, builder))
        file.statements += found
        if not found and tokens[0].type == "DIRECTIVE":
            file.whole = False


def split_statements(file: File) -> Iterator[list[Token]]:
    """Group the tokens into statements, and set the comments aside in `file`."""
    statement: list[Token] = []
    line_ended = False
    for token in tokenize(file.source.text):
        if token.type == "NEWLINE":
            line_ended = True
        elif token.type in ("COMMENT", "CONTINUATION"):
            if "#" in token:
                start = span_of(file.source, token).start
                end = start + len(token.rstrip())
                file.comments.append(Span(file.source, start + token.index("#"), end))
        else:
            if line_ended and statement and "BAR" not in (token.type, statement[-1].type):
                yield statement
                statement = []
            statement.append(token)
            line_ended = False
    if statement:
        yield statement


def _read_statement(tokens: list[Token], builder: Builder) -> Iterator[Statement]:
    if _depth(tokens) > MAX_NESTING:
        message = f"groups are nested more than {MAX_NESTING} deep"
        span = span_of(builder.source, tokens[0])
        builder.findings.add(Code.TOO_LARGE, span, message, "give the inner groups names")
        yield from _salvage(tokens, builder)
        return
    parser = statement_parser().parse_interactive()
    try:
        for token in tokens:
            parser.feed_token(token)
        tree = parser.feed_eof(tokens[-1])
    except UnexpectedToken as error:
        report_unexpected(error.token, tokens, builder.source, builder.findings)
        yield from _salvage(tokens, builder)
    else:
        yield builder.statement(tree)


def _depth(tokens: list[Token]) -> int:
    """Each of a run of `!` is one more level."""
    kinds = [token.type for token in tokens]
    runs = (len(list(run)) - 1 for kind, run in groupby(kinds) if kind == "NOT")
    return max(accumulate(_DEPTH_CHANGE.get(kind, 0) for kind in kinds)) + sum(runs)


def _salvage(tokens: list[Token], builder: Builder) -> Iterator[BrokenRule]:
    """Note the names that a broken statement defines: its first, and any before an arrow."""
    names = [token for token in tokens if token.type in ("NAME", "QUOTED")]
    mentions = [builder.symbol(token).name for token in names]
    span = span_of(builder.source, tokens[0]).through(span_of(builder.source, tokens[-1]))
    if tokens[0].type != "DIRECTIVE":
        before_arrows = [
            token
            for token, following in pairwise(tokens)
            if token.type == "NAME" and following.type == "ARROW"
        ]
        for token in dict.fromkeys(names[:1] + before_arrows):
            yield BrokenRule(builder.symbol(token), mentions, span)


def on_one_line(text: str) -> str:
    if "\n" not in text:
        return text
    layout = ("NEWLINE", "COMMENT", "CONTINUATION")
    return " ".join(token for token in tokenize(text) if token.type not in layout)
