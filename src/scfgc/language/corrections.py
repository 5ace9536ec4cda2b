"""Applies the fixes that are sure."""

from .diagnostics import Findings
from .directives import read_directive
from .reader import read
from .source import Source

# A statement shows one syntax error at a time, so a fix can uncover the next.
MAX_ROUNDS = 200


def fix_text(text: str) -> tuple[str, int]:
    """Return one file's text with its sure fixes made, and their number."""
    count = 0
    for _ in range(MAX_ROUNDS):
        source, findings = Source("", text), Findings()
        for directive in read(source, findings).directives:
            read_directive(directive, findings)
        edits = sorted((each.fix for each in findings if each.fix), key=lambda e: e.span.start)
        if not edits:
            break
        pieces: list[str] = []
        done = 0
        for span, replacement in edits:
            if span.start >= done:
                pieces += source.text[done : span.start], replacement
                done = span.end
                count += 1
        text = "".join(pieces) + source.text[done:]
    return text, count
