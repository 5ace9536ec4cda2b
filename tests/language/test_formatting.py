import os
import random
import subprocess
import sys
from pathlib import Path

import nltk
import pytest
from support.random_grammars import random_spec, source_text

from scfgc.compiler.pipeline import check_text
from scfgc.language.includes import grammar_files_in, read_text
from scfgc.language.printer import format_text
from scfgc.language.tokens import tokenize

GRAMMARS = Path(__file__).parents[2] / "grammars"
MESSY = "S→a   b[ .25 ]|c # why\n"
TIDY = "S -> a b [.25]  # why\n   | c\n"


def meaning(text, path=Path("<grammar>")):
    """The comments, every setting, and every production with its exact probability."""
    checked = check_text(text, path)
    assert checked.ok, checked.diagnostics
    settings = vars(checked.settings) | {
        "spans": 0,
        "measures": [(each.measure, each.rate) for each in checked.settings.measures],
        "normalize": [*checked.settings.normalize.values()],
    }
    productions = checked.grammar and [
        (name, each.body, each.probability)
        for name, alternatives in checked.grammar.productions.items()
        for each in alternatives
    ]
    comments = [each.text for each in checked.unit.main.comments]
    return comments, settings, checked.names.start, checked.names.terminals, productions


def assert_kept(text, path=Path("<grammar>")):
    formatted = format_text(text, path.name)
    assert meaning(formatted, path) == meaning(text, path)
    assert format_text(formatted, path.name) == formatted
    return formatted


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (MESSY, TIDY),
        ("\n\n% start  S\n\n\n\nS->a\n |b\n\n", "%start S\n\nS -> a | b\n"),
        ("S -> a # one\n | bb # two", "S -> a   # one\n   | bb  # two\n"),
        ("S -> a |\n# about b\n b", "S -> a\n   # about b\n   | b\n"),
        ("S -> a [0.5] | [0.2] | ( b | ) | ", "S -> a [0.5]\n   | ε [0.2]\n   | (b | ε)\n   | ε\n"),
        ("S -> a { 2 , } @ 0.3 cycle ( a b ) b +", "S -> a{2,}@0.3 cycle(a b) b+\n"),
        ("S -> a \\ # on\n b [1]", "S -> a \\  # on\n     b [1]\n"),
        ("S -> x (a | # one\n b) y", "S -> x (a  # one\n       | b) y\n"),
        (
            "北 -> 北京 [0.5] | abc [0.5]\n北京 -> a",
            "北 -> 北京 [0.5]\n    | abc  [0.5]\n北京 -> a\n",
        ),
        (
            "%prior 2 # p\n%dropped 0.1 # d\nS -> a",
            "%prior 2      # p\n%dropped 0.1  # d\nS -> a\n",
        ),
        ("S \\\n\\ # early\n-> a | b", "# early\nS -> a | b\n"),
        ("S -> a \\\n? \\\n@0.2", "S -> a?@0.2\n"),
        ("S -> cycle\f(a b)", "S -> cycle\xa0(a b)\n"),
        ("S -> a\n\ufeffS -> b", "S -> a\nS -> b\n"),
    ],
)
def test_the_style(text, expected):
    assert assert_kept(text) == expected


def test_a_long_rule_without_probabilities_is_split():
    words = [f"word{number}" for number in range(20)]
    assert assert_kept("S -> " + "|".join(words)) == "S -> " + "\n   | ".join(words) + "\n"


def test_shipped_grammars_keep_their_probabilities():
    for path in grammar_files_in(GRAMMARS):
        assert_kept(read_text(path), path)


def test_the_style_is_that_of_the_lobby_grammar():
    text = read_text(GRAMMARS / "lobby.scfg")
    assert format_text(text.replace("  ", " ").replace(" ->", "->")) == text


def test_real_grammars_keep_their_probabilities_and_nltk_still_reads_them(shared):
    paths = grammar_files_in(shared / "data" / "grammars")
    assert paths
    for path in paths:
        text = read_text(path)
        assert_kept(text)
        theirs = nltk.PCFG.fromstring(assert_kept(text, path))
        assert theirs.productions() == nltk.PCFG.fromstring(text).productions()


def sprinkled(text, generator):
    """Respace a grammar, break its lines and add comments, wherever the language allows."""
    tokens, pieces = list(tokenize(text)), []
    for token, following in zip(tokens, [*tokens[1:], tokens[-1]], strict=True):
        comment = f"# {len(pieces)} | 'x' \\"
        gaps = [" ", " ", " ", "\t  "]
        if {token.type, following.type} & {"BAR", "NEWLINE"}:
            gaps += ["\n", f"{comment}\n", f"\n\n  {comment}  \n\n", " \r\n"]
        elif generator.random() < 0.3:
            gaps += [" \\\n", f" \\ {comment}\n\t", f" \\\n\\ {comment}\n"]
        pieces += token, generator.choice(gaps)
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(60))
def test_random_grammars_with_odd_layout(seed):
    plain = source_text(random_spec(seed))
    for _ in range(3):
        plain += "\n"
        text = sprinkled(plain, random.Random(f"{seed} {len(plain)}"))
        assert_kept(text)
        assert_kept(text, Path("g.pcfg"))


def test_files_and_folders(run, write):
    messy, tidy = write("set/deep/a.scfg", MESSY), write("set/b.scfg", TIDY)
    others = [write("set/.hidden/c.scfg", MESSY), write("set/notes.txt", MESSY)]
    checked = run("fmt", "set", "--check")
    assert (checked.status, checked.out) == (1, f"would reformat {Path('set/deep/a.scfg')}\n")
    shown = run("fmt", messy, "--diff")
    assert shown.status == 1
    assert shown.out.endswith(f"-{MESSY}+S -> a b [.25]  # why\n+   | c\n")
    assert messy.read_text() == MESSY
    before = tidy.stat().st_ino
    assert run("fmt", "set").status == 0
    assert [each.read_text() for each in (messy, *others)] == [TIDY, MESSY, MESSY]
    assert tidy.stat().st_ino == before
    assert run("fmt", "set", "--check").status == 0


def test_standard_input(run):
    assert run("fmt", "-", stdin=MESSY).out == TIDY
    assert run("fmt", "-", "--check", stdin=MESSY).status == 1
    broken = run("fmt", "-", stdin="S -> (a")
    assert (broken.status, broken.out) == (1, "")


def test_bad_files_are_left_and_the_rest_are_formatted(run, write):
    broken, binary = write("a.scfg", "S  ->  (a\nT->b"), write("b.scfg", b"\xff\xfe")
    good = write("c.scfg", MESSY)
    assert run("fmt", broken).status == 1
    outcome = run("fmt", broken, binary, "absent.scfg", good)
    assert outcome.status == 2
    assert all(words in outcome.err for words in ("E001", "UTF-8", "absent.scfg"))
    assert (broken.read_text(), good.read_text()) == ("S  ->  (a\nT->b", TIDY)


def test_line_ends_marks_modes_and_links_stay(run, write, tmp_path):
    path = write("g.scfg", "\ufeff" + MESSY.replace("\n", "\r\n"))
    path.chmod(0o640)
    (tmp_path / "link.scfg").symlink_to(path)
    assert run("fmt", "link.scfg").status == 0
    assert path.read_bytes().decode() == "\ufeff" + TIDY.replace("\n", "\r\n")
    assert path.stat().st_mode & 0o777 == 0o640
    assert run("fmt", path, "--check").status == 0


def in_a_process(before, path):
    script = (
        f"import os, signal, sys\nfrom scfgc.cli import main\n{before}\nmain(['fmt', sys.argv[1]])"
    )
    return subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))", 2),
        ("os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)", -9),
    ],
    ids=["failing write", "kill"],
)
@pytest.mark.skipif(os.name != "posix", reason="needs resource limits and signals")
def test_a_file_is_written_whole_or_not_at_all(write, fault, status):
    path = write("g.scfg", MESSY)
    assert in_a_process(f"sys.dont_write_bytecode = True\n{fault}", path).returncode == status
    assert path.read_text() == MESSY


def test_formatting_imports_no_numerics(write):
    done = in_a_process(
        "import atexit; atexit.register(lambda: print(*sys.modules))", write("g.scfg", MESSY)
    )
    assert {"lark", "numpy", "numba", "pygls"} & set(done.stdout.split()) == {"lark"}
