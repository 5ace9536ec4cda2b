"""A Pygments lexer, which colours the reader's own tokens."""

from collections.abc import Iterator
from typing import Any

from pygments.lexer import Lexer
from pygments.token import (
    Comment,
    Error,
    Keyword,
    Name,
    Number,
    Operator,
    Punctuation,
    String,
    Text,
)

_COLOURS = {
    "QUOTED": String,
    "DIRECTIVE": Keyword.Namespace,
    "CYCLE": Keyword,
    "DOT": Keyword.Constant,
    "COMMENT": Comment.Single,
    "CONTINUATION": Punctuation,
    "NEWLINE": Text.Whitespace,
    "STRAY": Error,
    **dict.fromkeys(("ARROW", "BAR", "OPERATOR", "COUNT", "AND", "NOT", "LESS"), Operator),
    **dict.fromkeys(("OPEN", "CALL", "CLOSE", "COMMA", "COLON"), Punctuation),
    **dict.fromkeys(("PROBABILITY", "CHANCE", "DECIMAL", "WORD"), Number),
}
# The tokens that hold two things, and the character that starts the second.
_TAILS = {"CYCLE": ("(", Punctuation), "CONTINUATION": ("#", Comment.Single)}


def _heads(tokens: list[Any]) -> set[int]:
    """Return where each name starts that stands before an arrow, perhaps with parameters."""
    found, latest, inside = set(), None, False
    for token in tokens:
        if token.type in ("CALL", "CLOSE"):
            inside = token.type == "CALL"
        elif token.type == "ARROW" and latest is not None:
            found.add(latest)
        elif not (inside and token.type in ("NAME", "COMMA")):
            latest, inside = token.start_pos if token.type == "NAME" else None, False
    return found


class ScfgLexer(Lexer):
    name = "SCFG"
    aliases = ["scfg", "pcfg"]  # noqa: RUF012
    filenames = ["*.scfg", "*.pcfg"]  # noqa: RUF012

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, Any, str]]:
        # Pygments imports every plug-in to look for a lexer, so Lark waits until now.
        from ..language.directives import FORMS
        from ..language.syntax import EPSILON, OPERATORS
        from ..language.tokens import tokenize

        tokens = list(tokenize(text))
        done, directive, heads = 0, "", _heads(tokens)
        for token, following in zip(tokens, [*tokens[1:], None], strict=False):
            start, colour = token.start_pos or 0, _COLOURS.get(token.type, Name)
            if token.type in ("DIRECTIVE", "NEWLINE"):
                directive = token[1:].strip()
            elif token.type == "COLON":
                # The bands are the author's own words.
                directive = ":"
            elif token.type == "NAME":
                if token == EPSILON or (directive in FORMS and token in FORMS[directive].keywords):
                    colour = Keyword.Constant
                elif directive and token[0].isdigit():
                    colour = Number
                elif not directive and start in heads:
                    colour = Name.Function
                elif token in OPERATORS and following and following.type == "CALL":
                    colour = Keyword
            mark, tail_colour = _TAILS.get(token.type, ("", None))
            cut = token.index(mark) if mark and mark in token else len(token)
            pieces = [
                (done, Text.Whitespace, text[done:start]),
                (start, colour, token[:cut]),
                (start + cut, tail_colour, token[cut:]),
            ]
            yield from (piece for piece in pieces if piece[2])
            done = start + len(token)
        if done < len(text):
            yield done, Text.Whitespace, text[done:]
