"""Whatever the text, the reader and the checker answer with diagnostics and never crash."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scfgc.compiler.pipeline import check_unit
from scfgc.language.corrections import fix_text
from scfgc.language.diagnostics import Findings, GrammarError
from scfgc.language.includes import UnreadableGrammar, read_unit
from scfgc.language.printer import format_text

INCLUDES = {
    "_a.scfg": '%directions a b c\n%include "_b.scfg"\nB -> a B | b',
    "_b.scfg": "%dropped 0.1",
}


def fetch(path):
    if path.name not in INCLUDES:
        raise UnreadableGrammar("no such file")
    return INCLUDES[path.name]


def check(text):
    findings = Findings()
    return check_unit(read_unit(text, Path("g.scfg"), findings, fetch), findings)


def meaning(checked):
    rules = checked.grammar.productions.items() if checked.ok and checked.grammar else ()
    # The formatter can make two spellings of a group one, which the checker then merges.
    merged = any(each.code == "W003" for each in checked.findings)
    return (
        checked.ok,
        [each.text for each in checked.unit.main.comments],
        None if merged else [(name, p.body, p.probability) for name, own in rules for p in own],
    )


def examine(text):
    checked = check(text)
    json.dumps(checked.summary(), allow_nan=False)
    for each in checked.diagnostics:
        assert str(each).startswith(each.severity)
        for span in (each.span, *(edit.span for edit in (each.fix, each.guess) if edit)):
            assert 0 <= span.start <= span.end <= len(span.source.text)
    fixed, count = fix_text(text)
    assert (count, fixed) == (0, text) or not checked.ok
    for name in ("g.scfg", "g.pcfg"):
        with suppress(GrammarError):
            formatted = format_text(text, name)
            assert meaning(check(formatted)) == meaning(checked)
            assert format_text(formatted, name) == formatted


NUMBERS = st.sampled_from(
    ["0", "1", ".5", "0.5", "0.25", "1/3", "0.999999999999", "1e-300", "1e300", "2", "0,5", "50%"]
)
NAMES = st.sampled_from(["S", "A", "B"])
SYMBOLS = NAMES | st.sampled_from(["a", "b", "c", "ε", "'a'"])
TOKENS = """
    S A a b ε cycle cycle( -> → | ( ) + * ? {2} {1,3} {2,} {,} @ [ ] ' " '' ‘a’ \\ # , ; % // ::=
    %start %terminals %directions %noise %confuse %missing %still %normalize %include
    global uniform "_a.scfg"
"""
WORDS = st.sampled_from([*TOKENS.split(), "\n", "\n", "\r\n", "\\\n", "\ufeff", "\x1c"])
DIRECTIVES = st.sampled_from(
    [
        *("%normalize", "%normalize global", '%include "_a.scfg"', "%directions a b c", "%start A"),
        *("%noise uniform {}", "%noise exponential {}", "%missing x {}", "%still s {}"),
        *("%confuse a -> b [{}]", "%dropped {}", "%repeat {}", "%prior {}", "%invariant mirror"),
    ]
)


def choices(items):
    weights = st.just("") | NUMBERS.map("[{}]".format)
    alternatives = st.builds("{} {}".format, st.lists(items, max_size=3).map(" ".join), weights)
    return st.lists(alternatives, min_size=1, max_size=3).map(" | ".join)


def sugared(items):
    operators = st.sampled_from(["", "+", "*", "?", "{2}", "{0,2}"]) | NUMBERS.map("*@{}".format)
    return st.builds("({}){}".format, choices(items), operators) | items.map("cycle({} a)".format)


RULES = st.builds(
    "{} -> {} # c".format, NAMES, choices(st.recursive(SYMBOLS, sugared, max_leaves=3))
)
GRAMMARS = st.lists(RULES | st.builds(str.format, DIRECTIVES, NUMBERS), max_size=5).map("\n".join)
PIECES = WORDS | WORDS.map(" {} ".format) | NUMBERS | st.text(max_size=2)
SOUPS = st.lists(PIECES, max_size=12).map("".join)
DAMAGED = st.builds(
    lambda text, at, piece: text[:at] + piece + text[at:], GRAMMARS, st.integers(0, 40), PIECES
)


@pytest.mark.parametrize("texts", [GRAMMARS, SOUPS, DAMAGED], ids=["grammars", "soups", "damaged"])
@settings(max_examples=250, derandomize=True, deadline=None, suppress_health_check=[*HealthCheck])
@given(data=st.data())
def test_any_text(texts, data):
    examine(data.draw(texts))


@pytest.mark.parametrize(
    "text",
    [
        "S -> S | cycle(B a) | ([1e-300] | S){2}\nB -> ε | S",
        "S -> ε | (S*@.9 A) S*@.9\nA -> S [1e-300] | ε [1e-300] | A",
    ],
)
def test_extreme_probabilities_in_an_inconsistent_grammar(text):
    examine(text)
