"""Grammars with the additions, damaged at random, never crash the toolchain."""

import os
import random
import re
from contextlib import suppress

import pytest
from support.random_grammars import random_rich_spec, source_text

from scfgc import GrammarError, format_text
from scfgc.authoring.report.rules import rule_choices
from scfgc.compiler.pipeline import build_parser, check_text
from scfgc.editor.completion import complete
from scfgc.editor.hover import describe
from scfgc.editor.lexer import ScfgLexer
from scfgc.editor.mentions import mentions_in
from scfgc.language.corrections import fix_text

PIECES = [
    *[
        "(",
        ")",
        ",",
        "&",
        "!",
        ".",
        "|",
        "<",
        ":",
        "ε",
        "u",
        "v",
        "T",
        "S",
        "One",
        "l",
        "slow",
        "0",
        "-1",
        "1e99",
        "2s",
        "5m",
        "[0]",
        "@0s",
        "{0}",
        "{1s,}",
        "+",
        "?",
        "->",
        "''",
        "in",
        "over",
    ],
    *("T(", "rotate(", "mirror(", "shuffle(", "\n", " ", "\\\n", "\n%measure ", '"POINT (1 2)"'),
]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SCFGC_SEEDS", 120)) // 12))
def test_damage(seed):
    generator = random.Random(seed)
    words = re.findall(r"\w+|\W", source_text(random_rich_spec(seed)))
    for _ in range(15):
        damaged = list(words)
        for _ in range(generator.randint(1, 2)):
            at = generator.randrange(len(damaged))
            damaged[at : at + generator.randint(0, 2)] = generator.sample(
                PIECES, generator.randint(0, 1)
            )
        checked = check_text(text := "".join(damaged))
        assert "".join(piece for _, _, piece in ScfgLexer().get_tokens_unprocessed(text)) == text
        assert all(map(str, checked.diagnostics))
        assert checked.summary()["ok"] == checked.ok
        fix_text(text)
        rule_choices(checked)
        complete(checked, generator.randrange(len(text)))
        describe(generator.choice([*mentions_in(checked.unit)]), checked)
        with suppress(GrammarError):
            assert format_text(formatted := format_text(text)) == formatted
            assert check_text(formatted).ok == checked.ok
        if checked.ok:
            assert build_parser(checked).log_prob([None] * 3) <= 1e-9
