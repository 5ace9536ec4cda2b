"""The rules with their effective probabilities, and the source in colour."""

from collections.abc import Iterable
from typing import NamedTuple

from pygments.token import STANDARD_TYPES, Comment

from ...compiler.checks.durations import chance_of
from ...compiler.checks.settings import Settings
from ...compiler.grammar import Outcome, Production
from ...compiler.pipeline import Checked
from ...editor.lexer import ScfgLexer
from ...language.diagnostics import Diagnostic
from ...language.source import Source
from ...language.syntax import Cycle, Number, Repeat
from .capped import Capped, capped

MAX_CHOICES = 80
MAX_ALTERNATIVES = 16
MAX_SOURCE_LINES = 300
MAX_LINE_LENGTH = 400

# Each piece of text, after Pygments' short name for its kind.
Code = list[tuple[str, str]]


class RuleTable(NamedTuple):
    """A name's alternatives, or those of a group or a repetition that is written `within` it."""

    name: str
    within: Code | None
    alternatives: Capped[tuple[Code, float]]
    expected_length: float | None


class Line(NamedTuple):
    code: Code
    severity: str


def rule_choices(checked: Checked) -> Capped[RuleTable]:
    """Return the choices of the names that the start symbol reaches, likeliest alternative first."""
    grammar, consistency = checked.grammar, checked.consistency
    if not (grammar and consistency):
        return Capped([], 0)
    lengths = consistency.expected_lengths if checked.ok else {}
    by_owner: dict[str, list[str]] = {}
    # The sides of `&` are reached only through the terminals that were made of them.
    shown, joined = (
        set(),
        {choice for each in grammar.conjunctions.values() for choice in each.choices},
    )
    for name, productions in grammar.productions.items():
        owner, written = grammar.author_of(name), tuple(each.written_as for each in productions)
        known = name in consistency.system or not joined.isdisjoint(written)
        # Instances, turns and reflections share their numbers, so one stands for all.
        if (
            known
            and owner not in checked.shares.faulty
            and written not in shown
            and (name not in grammar.helpers or _tells_more(productions, checked.settings))
        ):
            shown.add(written)
            by_owner.setdefault(owner, []).append(name)
    main = checked.unit.main.source
    owners = sorted(by_owner, key=lambda name: grammar.spans[name].source is not main)
    found = capped([(owner, name) for owner in owners for name in by_owner[owner]], MAX_CHOICES)

    def choice(owner: str, name: str) -> RuleTable:
        ranked = sorted(grammar.productions[name], key=lambda each: -each.probability)
        rows = [(_written(each), float(each.probability)) for each in ranked[:MAX_ALTERNATIVES]]
        within = _inline(grammar.spans[name].text) if name in grammar.helpers else None
        length = None if owner not in grammar.productions else lengths.get(name)
        return RuleTable(owner, within, Capped(rows, len(ranked)), length)

    return Capped([choice(*each) for each in found.items], found.total)


def highlighted_source(source: Source, diagnostics: Iterable[Diagnostic]) -> Capped[Line]:
    own = (each for each in diagnostics if each.file == source.name)
    marks = {each.line: each.severity for each in sorted(own, key=lambda d: d.severity == "error")}
    texts = capped(source.text.rstrip("\n").split("\n"), MAX_SOURCE_LINES)
    lines: list[Code] = [[]]
    for _, kind, text in ScfgLexer().get_tokens_unprocessed("\n".join(map(_cut, texts.items))):
        first, *others = text.split("\n")
        lines[-1].append((STANDARD_TYPES[kind], first))
        lines += ([(STANDARD_TYPES[kind], each)] for each in others)
    return Capped([Line(code, marks.get(at, "")) for at, code in enumerate(lines, 1)], texts.total)


def _tells_more(helper: list[Production], settings: Settings) -> bool:
    """A group's probabilities are worth showing, and an `@p` that is not just as written."""
    match helper[0].written_as:
        case Outcome(Repeat(chance=Number(unit=str()))):
            return True
        case Outcome(Repeat() | Cycle() as item):
            return abs(helper[0].probability - chance_of(item, settings)) > 1e-12
        case written:
            return bool(written) and len(helper) > 1


def _written(production: Production) -> Code:
    if isinstance(written := production.written_as, Outcome):
        return [("c1", "goes on" if written.again else "stops")]
    return _inline(production.text)


def _inline(text: str) -> Code:
    tokens = ScfgLexer().get_tokens_unprocessed(_cut(text))
    return [(STANDARD_TYPES[kind], piece) for _, kind, piece in tokens if kind not in Comment]


def _cut(text: str) -> str:
    return text[:MAX_LINE_LENGTH] + "…" * (len(text) > MAX_LINE_LENGTH)
