"""The words that can stand at the cursor."""

from typing import NamedTuple

from ..compiler.pipeline import Checked
from ..language.directives import FORMS
from ..language.includes import is_grammar_name
from ..language.measures import UNITS
from ..language.source import Span
from ..language.syntax import EPSILON, OPERATORS, Rule, quote, symbols_in
from ..language.tokens import tokenize
from .hover import spelling
from .project import path_of


class Offer(NamedTuple):
    text: str
    kind: str
    detail: str | None = None


def complete(checked: Checked, offset: int) -> tuple[Span, list[Offer]]:
    """Return the part of a word that is typed so far, and what may take its place."""
    source = checked.unit.main.source
    line_start = source.text.rfind("\n", 0, offset) + 1
    tokens = list(tokenize(source.text[line_start:offset]))
    quotes = [each for each in tokens if each.type == "STRAY" and each in "'\""]
    typed = Span(source, offset, offset)
    last = tokens[-1] if tokens and line_start + (tokens[-1].end_pos or 0) == offset else None
    if last and (
        last.type in ("COMMENT", "CONTINUATION", "CHANCE", "DECIMAL", "WORD") or last.isdigit()
    ):
        return typed, []
    if quotes:
        closed = source.text.startswith(quotes[0], offset)
        typed = Span(source, line_start + (quotes[0].start_pos or 0), offset + closed)
    elif last and (last.type in ("NAME", "DIRECTIVE") or last == "%"):
        typed = Span(source, offset - len(last), offset)
    if typed.text.startswith("%"):
        if len(tokens) > 1:
            return typed, []
        return typed, [Offer(f"%{name}", "keyword", form.usage) for name, form in FORMS.items()]
    directive = tokens[0][1:].strip() if tokens and tokens[0].type == "DIRECTIVE" else None
    names = [Offer(name, "name") for name in checked.names.rules if not quotes]
    match directive:
        case None:
            keywords = [
                Offer(word, "keyword") for word in (EPSILON, "cycle", *OPERATORS) if not quotes
            ]
            names += _parameters(checked, offset) if not quotes else []
            return typed, names + _terminals(checked, typed, bool(quotes)) + keywords
        case "start":
            return typed, names
        case "terminals" | "directions" | "confuse":
            return typed, _terminals(checked, typed, bool(quotes))
        case "measure" if any(each.type == "COLON" for each in tokens):
            return typed, []
        case "measure" if len(tokens) > 1 + bool(typed.text):
            units = UNITS.get(tokens[1], {})
            return typed, [
                Offer(word, "keyword")
                for word in (*units, "in", "over", *["to"] * (tokens[1] == "distance"))
            ]
        case "measure":
            return typed, [Offer(word, "keyword") for word in UNITS]
        case "include":
            own = path_of(source)
            files = sorted(each.name for each in own.parent.glob("*") if each != own)
            return typed, [Offer(f'"{name}"', "file") for name in files if is_grammar_name(name)]
    words = FORMS[directive].keywords if directive in FORMS else ()
    return typed, [Offer(word, "keyword") for word in words]


def _parameters(checked: Checked, offset: int) -> list[Offer]:
    """Return those of the rule that the cursor is in, or just after."""
    before = [each for each in checked.unit.main.statements if each.span.start <= offset]
    own = before[-1].parameters if before and isinstance(before[-1], Rule) else []
    return [Offer(each.name, "name") for each in own]


def _terminals(checked: Checked, typed: Span, quoted: bool) -> list[Offer]:
    """Spell the terminals as this grammar needs, and leave out the word that is being typed."""
    rules = [each for each in checked.unit.statements if isinstance(each, Rule)]
    used = [each for rule in rules for each in symbols_in(rule) if each.span[:2] != typed[:2]]
    declared = checked.settings.declared | dict.fromkeys(checked.settings.bands)
    quoted = quoted or (not declared and any(each.quoted for each in used))
    known = declared or {each.name for each in used}
    return [
        Offer(quote(name) if quoted or name in checked.names.rules else spelling(name), "terminal")
        for name in checked.names.terminals
        if name in known
    ]
