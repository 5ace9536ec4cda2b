import json
import re
from pathlib import Path

from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, Error, Keyword, Name, Number, Operator, Punctuation, String

from scfgc.language.directives import FORMS
from scfgc.language.includes import grammar_files_in

ROOT = Path(__file__).parents[2]


def test_pygments_colours():
    text = "%noise uniform 1/3\nS->cycle(uniform '#')@0.2 ε [0.5] \\ # on\n | a{2} $"
    tokens = get_lexer_for_filename("g.scfg").get_tokens(text)
    assert [(value.strip(), kind) for kind, value in tokens if value.strip()] == [
        *[("%noise", Keyword.Namespace), ("uniform", Keyword.Constant), ("1/3", Number)],
        *[("S", Name.Function), ("->", Operator), ("cycle", Keyword), ("(", Punctuation)],
        *[("uniform", Name), ("'#'", String), (")", Punctuation), ("@0.2", Number)],
        *[
            ("ε", Keyword.Constant),
            ("[0.5]", Number),
            ("\\", Punctuation),
            ("# on", Comment.Single),
        ],
        *[("|", Operator), ("a", Name), ("{2}", Operator), ("$", Error)],
    ]


def test_pygments_colours_measures_and_templates():
    text = "%measure turn: turn<-6.5<r\nL(d) -> mirror(!d & .)+@3min"
    tokens = get_lexer_for_filename("g.scfg").get_tokens(text)
    assert [(value, kind) for kind, value in tokens if value.strip() and kind != Punctuation] == [
        *[("%measure", Keyword.Namespace), ("turn", Keyword.Constant), ("turn", Name)],
        *[("<", Operator), ("-6.5", Number), ("<", Operator), ("r", Name), ("L", Name.Function)],
        *[("d", Name), ("->", Operator), ("mirror", Keyword), ("!", Operator), ("d", Name)],
        *[("&", Operator), (".", Keyword.Constant), ("+", Operator), ("@3min", Number)],
    ]


def test_pygments_keeps_every_character_of_the_shipped_grammars():
    for path in grammar_files_in(ROOT / "grammars"):
        text = path.read_text(encoding="utf-8")
        tokens = list(get_lexer_for_filename(path.name).get_tokens(text))
        assert "".join(value for _, value in tokens) == text
        assert Error not in dict(tokens)


def test_the_editors_files_know_every_keyword():
    keywords = {word for form in FORMS.values() for word in form.keywords}
    folder = ROOT / "docs" / "editors"
    textmate = json.loads((folder / "vscode" / "scfg.tmLanguage.json").read_bytes())
    for text in (str(textmate), (folder / "nvim" / "syntax" / "scfg.vim").read_text("utf-8")):
        assert keywords <= set(re.findall(r"\w+", text))
