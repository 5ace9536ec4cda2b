"""A directive's words, taken one at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NoReturn

from .codes import Code
from .diagnostics import Findings
from .numbers import read_number
from .syntax import EPSILON, Symbol
from .tokens import tokenize


class WrongForm(Exception):
    pass


class Reported(Exception):
    pass


@dataclass
class Arguments:
    words: list[Symbol]
    findings: Findings
    keywords: tuple[str, ...]
    taken: int = field(default=0, init=False)

    def more(self) -> bool:
        return self.taken < len(self.words)

    def skip(self, text: str) -> bool:
        """Take the next word if it is this one."""
        found = self.more() and self.words[self.taken].span.text == text
        self.taken += found
        return found

    def word(self, *kinds: str) -> Symbol:
        """Take a token of one of these kinds, or any word if none is given."""
        if not self.more():
            raise WrongForm
        word = self.words[self.taken]
        first = next(tokenize(word.span.text))
        if kinds and (first.type not in kinds or first != word.span.text):
            raise WrongForm
        self.taken += 1
        return word

    def keyword(self) -> str:
        name = self.word("NAME").name
        if name not in self.keywords:
            raise WrongForm
        return name

    def symbol(self) -> str:
        word = self.word("NAME", "QUOTED")
        if word.name == EPSILON and not word.quoted:
            raise WrongForm
        return word.name

    def each(self, read: Callable[[], str], least: int = 1) -> tuple[str, ...]:
        found: dict[str, None] = {}
        while self.more() or len(found) < least:
            if (name := read()) in found:
                self.reject(Code.BAD_DIRECTIVE, f"`{name}` is listed twice", "remove one")
            found[name] = None
        return tuple(found)

    def number(self, bracketed: bool = False) -> Fraction:
        word = self.word("PROBABILITY") if bracketed else self.word("NAME", "DECIMAL")
        value = read_number(word.name[1:-1] if bracketed else word.name, word.span, self.findings)
        if value is None:
            raise Reported
        return value

    def probability(self, may_be_one: bool = True, bracketed: bool = False) -> Fraction:
        value = self.number(bracketed)
        if value > 1 or (value == 1 and not may_be_one):
            help = f"write a number from 0 to {'1' if may_be_one else 'just below 1'}"
            self.reject(Code.BAD_NUMBER, f"{float(value):g} is too large here", help)
        return value

    def reject(self, code: Code, message: str, help: str) -> NoReturn:
        self.findings.add(code, self.words[self.taken - 1].span, message, help)
        raise Reported
