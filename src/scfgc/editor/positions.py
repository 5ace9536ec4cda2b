"""Offsets in a text, and the protocol's lines and code units.

pygls also breaks lines at characters such as U+2028, which the protocol and our reader do not.
"""

from typing import NamedTuple

from lsprotocol.types import Position, Range

from ..language.source import Source, Span


class Units(NamedTuple):
    codec: str
    size: int

    @classmethod
    def named(cls, encoding: str | None) -> "Units":
        known = {"utf-8": cls("utf-8", 1), "utf-32": cls("utf-32-le", 4)}
        return known.get(encoding or "", cls("utf-16-le", 2))

    def offset(self, source: Source, position: Position) -> int:
        if position.line >= len(source.lines):
            return len(source.text)
        before = self._bytes(source.lines[position.line])[: position.character * self.size]
        return source.line_starts[position.line] + len(before.decode(self.codec, "ignore"))

    def range(self, span: Span) -> Range:
        return Range(self._position(span.source, span.start), self._position(span.source, span.end))

    def _position(self, source: Source, offset: int) -> Position:
        line, column = source.position(offset)
        before = source.text[offset - column + 1 : offset]
        return Position(line - 1, len(self._bytes(before)) // self.size)

    def _bytes(self, text: str) -> bytes:
        return text.encode(self.codec, "replace")
