"""Text as tokens. Two kinds depend on their place, which Lark's lexer cannot see."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from lark import Lark, Token

# Their words hold signs, points and units, and `<` separates them though a name may hold one.
MEASURING = ("measure", "every", "step")

_KEPT_WHOLE = ("QUOTED", "PROBABILITY", "NEWLINE", "COMMENT", "CONTINUATION")
_MARKS = {"<": "LESS", ":": "COLON"}


@cache
def statement_parser() -> Lark:
    text = Path(__file__).with_name("scfg.lark").read_text(encoding="utf-8")
    # A post-lexer that changes nothing is how Lark keeps tokens that no rule uses.
    return Lark(text, parser="lalr", lexer="basic", postlex=_KeepLayout())


class _KeepLayout:
    always_accept = ("NEWLINE", "COMMENT", "CONTINUATION", "STRAY")

    def process(self, tokens: Iterator[Token]) -> Iterator[Token]:
        return tokens


def tokenize(text: str) -> Iterator[Token]:
    measuring, name_end = False, None
    touching: list[Token] = []
    for token in _lex(text):
        kind = token.type
        if touching and (kind in _KEPT_WHOLE or token.start_pos != touching[-1].end_pos):
            yield from _words(touching)
            touching = []
        if measuring and kind not in _KEPT_WHOLE:
            touching.append(token)
            continue
        if kind == "OPEN" and token.start_pos == name_end:
            token.type = "CALL"
        elif kind in ("DIRECTIVE", "NEWLINE"):
            measuring = token[1:].strip() in MEASURING
        name_end = token.end_pos if kind == "NAME" else None
        yield token
    yield from _words(touching)


def _lex(text: str) -> Iterator[Token]:
    return statement_parser().parse_interactive(text).lexer_thread.lex(None)


def _words(touching: list[Token]) -> Iterator[Token]:
    for found in re.finditer("[<:]|[^<:]+", "".join(touching)):
        word, first = found[0], next(_lex(found[0]), None)
        kind = "NAME" if first == word and first.type == "NAME" else _MARKS.get(word, "WORD")
        start, line = (touching[0].start_pos or 0) + found.start(), touching[0].line
        yield Token(kind, word, start, line, end_line=line, end_pos=start + len(word))
