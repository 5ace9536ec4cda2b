"""Drawn sequences against the parser's own probabilities, and the limits on drawing."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from support.cases import close
from support.random_grammars import random_spec, source_text

import scfgc
from scfgc.compiler.lengths import Lengths
from scfgc.simulation.sampling import sample
from scfgc.simulation.step_grammar import StepGrammar

CRITICAL = "S -> S S [0.5] | n [0.5]"
# Calls that are often empty, so that each has its own total weight.
HOLLOW = """
S -> A S B [0.2] | B A [0.5] | c [0.3]
A -> a A S [0.15] | B B [0.1] | ε [0.75]
B -> A B b A [0.3] | b [0.5] | ε [0.2]
"""


def assert_drawn_from(chances, drawn):
    """Pearson's test at 5 sigma, with the rare and the unlisted outcomes as one."""
    counts = Counter(drawn)
    assert all(chances.get(outcome, 1) > 0 for outcome in counts)
    cells = [(counts[key], p * len(drawn)) for key, p in chances.items() if p * len(drawn) >= 10]
    rest = len(drawn) - np.array(cells).reshape(-1, 2).sum(axis=0)
    statistic = sum((seen - due) ** 2 / max(due, 10) for seen, due in [*cells, rest])
    assert statistic < len(cells) + 5 * math.sqrt(2 * len(cells)) + 5


def chances_of(parser, lengths):
    strings = [each for n in lengths for each in itertools.product(parser.symbols, repeat=n)]
    return dict(zip(strings, np.exp(parser.log_probs(map(list, strings))), strict=True))


def check_against_parser(parser, count):
    drawn = sample(parser, count)
    assert_drawn_from(chances_of(parser, range(4)), [tuple(each.symbols) for each in drawn])
    by_length = parser.log_probs([[None] * length for length in range(13)])
    assert_drawn_from(dict(enumerate(np.exp(by_length))), [len(each.symbols) for each in drawn])
    grammar = StepGrammar(parser.tables)
    assert Lengths(grammar, 12).logs[grammar.start].tolist() == close(by_length.tolist())
    if by_length[3] == -math.inf:
        with pytest.raises(scfgc.InputError, match="no sequence of length 3"):
            sample(parser, length=3)
    else:
        given = {key: p / math.exp(by_length[3]) for key, p in chances_of(parser, [3]).items()}
        assert_drawn_from(given, [tuple(each.symbols) for each in sample(parser, count, length=3)])


@pytest.mark.parametrize("seed", range(40))
def test_random_grammars_are_drawn_as_the_parser_scores_them(seed):
    check_against_parser(scfgc.compile(source_text(random_spec(seed))), 1500)


def test_calls_that_may_be_empty():
    parser = scfgc.compile(HOLLOW)
    check_against_parser(parser, 20_000)
    grammar = StepGrammar(parser.tables)
    summed = np.logaddexp.reduce(Lengths(grammar, 600).logs, axis=1)
    assert grammar.log_totals() == close(summed.tolist())


def test_lengths_of_the_critical_grammar_are_catalan(either_path):
    grammar = StepGrammar(scfgc.compile(CRITICAL).tables)
    catalan = math.comb(198, 99) // 100
    assert Lengths(grammar, 100).logs[grammar.start, 100] == close(math.log(catalan / 2**199))


def test_the_cap_conditions_a_critical_grammar_and_counts_its_refusals():
    with pytest.warns(UserWarning, match=r"cap of 3 steps refused 1,\d+ of 5,\d+ draws"):
        drawn = sample(scfgc.compile(CRITICAL), 4000, max_length=3)
    assert_drawn_from({1: 8 / 11, 2: 2 / 11, 3: 1 / 11, 4: 0}, [len(x.symbols) for x in drawn])


@pytest.mark.parametrize(
    "text",
    [
        "S -> E a E\nE -> E E [0.5] | ε [0.5]",
        "S -> S [0.999999999999] | a",
        "S -> (E E)*@0.999999999999 a\nE -> ε",
        "\n".join(["S -> E0 a", *(f"E{n} -> E{n + 1} E{n + 1}" for n in range(80)), "E80 -> ε"]),
    ],
    ids=["critical", "unit cycle", "empty loop", "doubling"],
)
@pytest.mark.parametrize("length", [None, 1])
def test_huge_silent_derivations_are_not_walked(text, length):
    assert [each.symbols for each in sample(scfgc.compile(text), 3, length=length)] == [["a"]] * 3


def test_a_rectangle_of_20000_steps():
    [drawn] = sample("intent/rectangle", length=20_000)
    legs = {side: len(list(steps)) for side, steps in itertools.groupby(drawn.terminals)}
    assert (list(legs), legs["a"], sum(legs.values())) == (list("abcd"), legs["c"], 20_000)
    assert drawn.symbols.count("x") == pytest.approx(2000, abs=200)


def test_treebank_sentences_of_25_words(shared):
    parser = scfgc.load(shared / "workloads" / "treebank.pcfg")
    drawn = [each.symbols for each in sample(parser, 3, length=25)]
    assert list(map(len, drawn)) == [25] * 3
    assert np.isfinite(parser.log_probs(drawn)).all()


def test_models_are_drawn_by_their_priors(write):
    write("set/long.scfg", "%prior 3\nS -> a+@0.9")
    folder = write("set/even.scfg", "S -> (b b)+").parent
    for options in ({}, {"length": 20}):
        drawn = sample(folder, 2000, **options)
        assert_drawn_from({"long": 0.75, "even": 0.25}, [each.label for each in drawn])
        assert {(each.label, each.symbols[0]) for each in drawn} == {("long", "a"), ("even", "b")}
    with pytest.warns(UserWarning, match="length 3: even"):
        assert {each.label for each in sample(folder, 20, length=3)} == {"long"}


def test_the_seed_decides():
    assert sample("intent", 20, seed=1)[:5] == sample("intent", 5, seed=1) != sample("intent", 5)


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_parse_reads_the_output_back(form, run):
    drawn = run("sample", "intent/arc", "-n", 20, "--length", 7, *form)
    records = run("parse", "intent/arc", "-", "--json", stdin=drawn.out).records
    assert [(each["length"], each["status"]) for each in records] == [(7, "complete")] * 20


def test_clean_gives_the_true_terminals_of_the_same_draws(run, tmp_path):
    run("sample", "intent", "--clean", "-o", "clean.jsonl")
    records = run("sample", "intent", "--clean", "--json").records
    assert [(each["symbols"], each["label"]) for each in records] == [
        (each.terminals, each.label) for each in sample("intent", 10)
    ]
    assert len((tmp_path / "clean.jsonl").read_text().splitlines()) == 10


def test_the_command_reports_refusals_and_blank_lines(run, write):
    outcome = run("sample", write("g.scfg", "S -> S S [0.5] | n [0.3] | ε"), "-n", 500)
    assert (outcome.status, len(outcome.out.splitlines())) == (0, 500)
    assert "the cap of 10,000 steps refused" in outcome.err
    assert "blank lines, which `parse` skips" in outcome.err


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("S -> (a a)+", "--length 7", "no sequence of length 7: the nearest shorter length is 6"),
        ("S -> a a", "--length 1", "all are longer"),
        ("S -> a a a", "--max-length 2", "refused 1,000 of 1,000 draws"),
        ("S -> a+", "--length 5 --max-length 4", "give only one"),
        ("S -> a+", "--length 1000000000000", "would pass 2 GiB"),
        (CRITICAL, "--length 1000000", "products"),
        ("S -> 'New York'", "", "give --json"),
    ],
)
def test_refusals(text, options, message, run, write):
    outcome = run("sample", write("g.scfg", text), *options.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
