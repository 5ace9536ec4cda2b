"""Breaks one statement into the rows that the formatter prints, and spaces each row's tokens."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from lark import Token

from .diagnostics import display_width
from .syntax import EPSILON

_OPENERS = ("OPEN", "CYCLE", "CALL")
_NO_SPACE_AFTER = (*_OPENERS, "NOT")
_NO_SPACE_BEFORE = ("CLOSE", "OPERATOR", "COUNT", "CHANCE", "CALL", "COMMA", "COLON")
_NO_BREAK_AFTER = (*_NO_SPACE_AFTER, "ARROW", "BAR")
_NO_BREAK_BEFORE = (*_NO_SPACE_BEFORE, "ARROW", "PROBABILITY")
_LOOSE = ("DIRECTIVE", "CYCLE", "PROBABILITY", "COUNT", "CHANCE")


@dataclass(slots=True)
class Row:
    """One line of output. `lines` are those of the source that its symbols come from."""

    code: str
    # The rule's name, or None in a directive.
    owner: str | None
    lines: list[int] = field(default_factory=list)
    probability: str = ""
    # Whether the row above must end in a backslash.
    continues: bool = False


def statement_rows(tokens: list[Token], split: bool, for_nltk: bool) -> list[Row]:
    """`split` gives each alternative a row. Within an alternative the author's breaks stay."""
    tokens = _with_one_head(tokens)
    head = tokens[0]
    owner = None if head.type == "DIRECTIVE" else str(head)
    if owner and not for_nltk:
        tokens = list(_with_epsilons(tokens))
    rows = [row := Row(_spelling(head), owner, [head.line or 0])]
    # Where symbols start, in the statement and in each open group: a row, and a length of it.
    opening = row.code + (" -> " if owner else " ")
    margins = [(Row(opening, owner), len(opening))]

    def indent(less: int = 0) -> str:
        opened, length = margins[-1]
        return " " * (display_width(opened.code[:length]) - less)

    for previous, token, following in zip(tokens, tokens[1:], [*tokens[2:], None], strict=False):
        kind, outermost = token.type, bool(owner) and len(margins) == 1
        if kind == "BAR" and outermost and for_nltk:
            rows.append(row := Row(f"{owner} ->", owner))
            if following is None or following.type == "BAR":
                row.lines.append(token.line or 0)
            continue
        if kind == "BAR":
            if split if outermost else previous.line != (following or token).line:
                rows.append(row := Row(indent(less=1 if len(margins) > 1 else 2) + "|", owner))
            else:
                row.code += " |"
            continue
        if kind == "PROBABILITY" and outermost:
            row.probability = _spelling(token)
        elif _keeps_break(previous, token):
            rows.append(row := Row(indent() + _spelling(token), owner, continues=True))
        else:
            row.code += _gap(previous, token) + _spelling(token)
        row.lines.append(token.line or 0)
        if kind in _OPENERS:
            margins.append((row, len(row.code)))
        elif kind == "CLOSE":
            margins.pop()
    return rows


def _with_one_head(tokens: list[Token]) -> list[Token]:
    """Join a rule's name and its parameters."""
    if len(tokens) < 2 or tokens[1].type != "CALL":
        return tokens
    arrow = [token.type for token in tokens].index("ARROW")
    return [tokens[0].update(value=f"{tokens[0]}({', '.join(tokens[2:arrow:2])})"), *tokens[arrow:]]


def _with_epsilons(tokens: list[Token]) -> Iterator[Token]:
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        yield token
        if token.type in ("ARROW", "BAR", "OPEN"):
            if following is None or following.type in ("BAR", "CLOSE"):
                yield Token("NAME", EPSILON, line=token.line)
            elif following.type == "PROBABILITY":
                yield Token("NAME", EPSILON, line=following.line)


def _keeps_break(previous: Token, token: Token) -> bool:
    return (
        previous.line != token.line
        and previous.type not in _NO_BREAK_AFTER
        and token.type not in _NO_BREAK_BEFORE
    )


def _gap(previous: Token, token: Token) -> str:
    if token.type == "OPEN" and previous == "cycle":
        return "\N{NO-BREAK SPACE}"  # A name and a group, which a plain space would make a cycle.
    return "" if previous.type in _NO_SPACE_AFTER or token.type in _NO_SPACE_BEFORE else " "


def _spelling(token: Token) -> str:
    if token.type == "ARROW":
        return "->"
    return "".join(token.split()) if token.type in _LOOSE else str(token)
