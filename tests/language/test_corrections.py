from pathlib import Path

import pytest

from scfgc.compiler.pipeline import check_text
from scfgc.language.codes import Code
from scfgc.language.corrections import fix_text


@pytest.mark.parametrize(
    ("text", "mended"),
    [
        ("S -> a [0,4] | b+@25% [60 %]  # 0,4", "S -> a [0.4] | b+@0.25 [0.6]  # 0,4"),
        ("%dropped 0,1\n%repeat 5%\nS -> a", "%dropped 0.1\n%repeat 0.05\nS -> a"),
        ("S ::= A;\nA => B\nB ⟶ C\nC --> D\nD –> a", "S -> A\nA -> B\nB -> C\nC -> D\nD -> a"),
        ("S -> ‘a b’ “c”", "S -> 'a b' \"c\""),
        ("S -> a 0.25 | b (.75);", "S -> a [0.25] | b [.75]"),
        ("// a note\nS -> a", "# a note\nS -> a"),
        ("%terminals a, b,c\nS -> a", "%terminals a b c\nS -> a"),
        ("%Start S\n%normalise\nS -> a", "%start S\n%normalize\nS -> a"),
        ("%include _part.scfg\nS -> a", '%include "_part.scfg"\nS -> a'),
    ],
)
def test_sure_fixes(text, mended, run, write):
    write("_part.scfg", "%terminals a")
    path = write("g.scfg", text)
    assert "--fix mends" in run("check", path).out
    assert run("check", "--fix", path).status == 0
    assert path.read_text() == mended


@pytest.mark.parametrize(
    "text",
    [
        "%normalize\nS -> a [1,000] | b [20]",
        "Note: this is prose\nS -> a",
        "a = north\nS -> a",
        "S -> Trun\nTurn -> a",
        "%nosie uniform 0.1\nS -> a b",
        "S -> a+ 0.5",
        "S -> 0.5 | 1.0",
        "S -> a, b",
        "S -> a; T -> b",
        "%terminals a , b\nS -> a",
        "S -> 'a' ''",
        "S -> a{5,2}",
    ],
)
def test_what_is_not_sure_stays(text):
    assert not check_text(text).ok
    assert fix_text(text) == (text, 0)


@pytest.mark.parametrize(
    ("text", "mended"),
    [
        ("S -> Trun\nTurn -> a", "S -> Turn\nTurn -> a"),
        ("S -> 'walk' wlak", "S -> 'walk' 'walk'"),
        ("%terminals 'go on'\nS -> goon", "%terminals 'go on'\nS -> 'go on'"),
        ("%start Rute\nRoute -> a", "%start Route\nRoute -> a"),
        ("# legs\nLeg -> n\nRoute -> Leg", "# legs\n%start Route\nLeg -> n\nRoute -> Leg"),
        ("%nosie uniform 0.1\nS -> a b", "%noise uniform 0.1\nS -> a b"),
        ("S -> a{5,2}", "S -> a{2,5}"),
    ],
)
def test_guesses(text, mended):
    [(span, new)] = [each.guess for each in check_text(text).diagnostics if each.guess]
    assert text[: span.start] + new + text[span.end :] == mended
    assert check_text(mended).diagnostics == []


def test_fixing_changes_only_the_files_named(run, write):
    part = write("set/_part.scfg", "T -> a [0,5] | b\r\n")
    main = write("set/A.scfg", '%include "_part.scfg"\nS -> T')
    assert run("check", "--fix", main).status == 1
    assert run("check", "--fix", "set").status == 0
    assert part.read_bytes() == b"T -> a [0.5] | b\r\n"


def test_a_broken_directive_causes_no_other_error():
    assert [each.code for each in check_text("%terminals A, B\nS -> A B").diagnostics] == ["E001"]


@pytest.mark.parametrize("code", Code)
def test_each_code_is_explained_with_an_example_that_is_mended(code, run, write):
    write("_sensor.scfg", "%missing x 0.1")
    shown = run("check", "--explain", code.number.lower()).out
    assert code.example in shown and code.mended in shown
    assert check_text(code.mended).diagnostics == []


def test_the_manual_is_in_step(run):
    page = Path(__file__).parents[2] / "docs" / "diagnostics.md"
    advice = "run: scfgc check --explain all > docs/diagnostics.md"
    assert page.read_text(encoding="utf-8") == run("check", "--explain", "all").out, advice


@pytest.mark.parametrize("arguments", [[], ["--explain", "E999"], ["lobby", "--explain", "E001"]])
def test_bad_usage(run, arguments):
    outcome = run("check", *arguments)
    assert (outcome.status, outcome.out, outcome.err[:7]) == (2, "", "error: ")
