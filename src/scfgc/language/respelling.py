"""Syntax errors that are only another notation's spelling, so that the fix is sure."""

import re

from lark import Token

from .builder import span_of
from .diagnostics import Edit
from .source import Source, Span

# Not `=` or `:`, which would turn a line of prose into a rule.
_ARROW = re.compile(r"(?:::?=|=>|-->|[–—−]>|[⇒⟶])(?![=>])")
_CURLY = re.compile(r"‘([^‘’'\n]+)’|“([^“”\"\n]+)”")
_BARE_PATH = re.compile(r"[\w./-]+\.[sp]cfg")
_PROBABILITY = re.compile(r"0?\.\d+|1\.0+")
_ENDINGS = ("NAME", "QUOTED", "PROBABILITY", "CLOSE", "OPERATOR", "COUNT", "CHANCE", "DECIMAL")


def respell(at: int, statement: list[Token], source: Source) -> Edit | None:
    """Return the fix, if there is a sure one, for a statement that goes wrong at this token."""

    def span(first: int, last: int) -> Span:
        return span_of(source, statement[first]).through(span_of(source, statement[last]))

    head = statement[0]
    if at == 1 and head.startswith("//") and head.line == statement[-1].line:
        return Edit(span(0, 0)._replace(end=span(0, 0).start + 2), "#")
    if at in (0, len(statement)):
        return None
    token, here = statement[at], span(at, at)
    directive = head[1:].strip() if head.type == "DIRECTIVE" else None
    if at == 1 and not directive:
        arrow = _ARROW.match(source.text, here.start)
        return arrow and Edit(here._replace(end=arrow.end()), "->")
    if curly := _CURLY.match(source.text, here.start):
        straight = f"'{curly[1]}'" if curly[1] else f'"{curly[2]}"'
        return Edit(here._replace(end=curly.end()), straight)
    if token == ";" and at == len(statement) - 1 and statement[at - 1].type in _ENDINGS:
        return Edit(here, "")
    if token == "," and directive in ("terminals", "directions"):
        # With a space before it, the comma may be meant as a terminal.
        if span(at - 1, at - 1).end == here.start and at > 1:
            return Edit(here, " " * bool(source.text[here.end : here.end + 1].strip()))
    elif directive == "include" and _BARE_PATH.fullmatch(span(1, -1).text):
        return Edit(span(1, -1), f'"{span(1, -1).text}"')
    elif not directive and _PROBABILITY.fullmatch(token):
        kinds = ["BAR" if each == ";" else each.type for each in statement] + ["BAR"]
        around = kinds[at - 1] in ("OPEN", "CALL") and kinds[at + 1] == "CLOSE"
        first, last = at - around, at + around
        # After `+` it may be meant as `@p`, and alone as a terminal.
        if kinds[first - 1] in ("NAME", "QUOTED") and kinds[last + 1] == "BAR":
            return Edit(span(first, last), f"[{token}]")
    return None
