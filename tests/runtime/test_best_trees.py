import math
import os
import random

import pytest
from support import enumeration
from support.cases import close
from support.random_grammars import random_spec, source_text

import scfgc
from scfgc.compiler.passes import calls
from scfgc.runtime import ranking

SEEDS = range(int(os.environ.get("SCFGC_SEEDS", 120)))
CATALAN = "S -> S S [0.4] | a"
WALK = "%missing x 0.1\n%noise uniform 0.01\n%dropped 0.02\n%spurious 0.02\nS -> a b c d e f"


@pytest.mark.parametrize("seed", SEEDS)
def test_the_best_trees_equal_an_enumeration(seed, monkeypatch):
    if seed % 3 == 0:
        monkeypatch.setattr(calls, "_GROUP_BUDGET", 0)
    spec, generator, count = random_spec(seed), random.Random(seed), 6
    parser = scfgc.compile(source_text(spec))
    for length in (0, 2, 3):
        steps = [{each: generator.random() for each in spec.symbols} for _ in range(length)]
        trees, best = parser.best_trees(steps, count), parser.best_tree(steps)
        assert bool(trees) == bool(best)
        if not trees:
            continue
        logs = [tree.log_prob for tree in trees]
        assert logs == sorted(logs, reverse=True)
        assert logs[0] == close(best.log_prob)
        floor = math.exp(logs[-1]) * (0.999 if len(trees) == count else 0.01)
        listed = enumeration.trees_above(spec, steps, floor)
        assert logs == close(sorted(map(math.log, listed.values()), reverse=True)[:count])
        assert logs == close([math.log(listed.pop(str(tree))) for tree in trees])


def test_all_of_the_catalan_trees_and_no_more():
    parser = scfgc.compile(CATALAN)
    trees = parser.best_trees("a" * 7, 10**30)
    assert len(trees) == len(set(map(str, trees))) == 132
    assert math.log(sum(math.exp(t.log_prob) for t in trees)) == close(parser.log_prob("a" * 7))
    assert str(trees[0]) == str(parser.best_tree("a" * 7))


@pytest.mark.parametrize(
    ("grammar", "steps", "count"),
    [
        ("S -> (a+)+", "a" * 60, 1),
        ("S -> (a?)*", "aaa", 1),
        ("%directions n e s w\n%invariant rotation mirror\nS -> n+", "eee", 1),
        ("%repeat 0.5\nS -> a S c | b", "a" * 30 + "b" + "c" * 30, 20),
        ("S -> S a | a", "a" * 3000, 1),
    ],
    ids=["nested loops", "an empty loop", "orientations", "repeats", "deep"],
)
def test_derivations_that_show_alike_are_one_tree(grammar, steps, count):
    trees = scfgc.compile(grammar).best_trees(steps, 20)
    assert len(trees) == len(set(map(str, trees))) == count


def test_a_bad_count_and_the_limit(monkeypatch):
    parser = scfgc.compile(CATALAN)
    for count in (0, 1.5):
        with pytest.raises(scfgc.InputError, match="number of trees"):
            parser.best_trees("a", count)
    monkeypatch.setattr(ranking, "MAX_DERIVATIONS", 100)
    with pytest.raises(scfgc.LimitError, match="ask for fewer"):
        parser.best_trees("a" * 9, 1000)


def test_a_faint_choice_keeps_its_true_probability():
    parser = scfgc.compile("S -> a | b | c")
    trees = parser.best_trees([{"a": 1e300, "b": 1e-300, "c": 1e-200}], 3)
    assert [tree.leaves() for tree in trees] == [["a"], ["c"], ["b"]]
    assert trees[2].log_prob == close(math.log(1e-300 / 3))


@pytest.mark.parametrize(
    ("grammar", "steps", "repairs"),
    [
        (WALK, "abcdef", []),
        (WALK, ["a", "x", None, {"d": 0.6, "a": 0.3}, "e", "f"], []),
        (WALK, "abfdef", [("substituted", 3, "c", "f")]),
        (WALK, [*"ab", {"c": 0.3, "a": 0.6}, *"def"], [("substituted", 3, "c", "a")]),
        (WALK, "abdef", [("dropped", 3, "c", None)]),
        (WALK, "fabcde", [("spurious", 1, None, "f"), ("dropped", 7, "f", None)]),
        ("%repeat 0.5\n%spurious 0.1\nS -> a b c", "aacbbc", [("spurious", 3, None, "c")]),
        (
            "%dropped 0.1\n%spurious 0.1\nS -> a b\n%terminals a b z",
            "az",
            [("spurious", 2, None, "z"), ("dropped", 3, "b", None)],
        ),
        (
            "%directions n e s w\n%invariant rotation\n%noise uniform 0.1\nS -> n{4}",
            "eese",
            [("substituted", 3, "e", "s")],
        ),
    ],
)
def test_repairs(grammar, steps, repairs):
    parser = scfgc.compile(grammar)
    assert parser.best_tree(steps).repairs == repairs
    assert parser.best_trees(steps, 1)[0].repairs == repairs


def test_repairs_in_one_of_several_channels():
    parser = scfgc.compile(
        "%measure speed in m/s: slow < 2 < fast\n%measure climb in m/s: sink < 0 < lift [0.1]\n"
        "S -> slow & lift slow & lift fast"
    )
    assert parser.best_tree(["slow&lift", "slow", "fast&sink"]).repairs == []
    [repair] = parser.best_tree(["slow&lift", "slow&sink", "fast"]).repairs
    assert (repair.kind, repair.position, repair.seen) == ("substituted", 2, "slow&sink")


def test_repairs_of_fused_sensors():
    parser = scfgc.compile(WALK)
    fused = parser.fuse({"left": "abfdef", "right": "abfdxf"})
    assert parser.best_tree(fused).repairs == [("substituted", 3, "c", "f")]


def test_trees_repairs_and_surprisals_on_the_command_line(run, write):
    grammar = write("g.scfg", "%dropped 0.1\nS -> a S [0.2] | b")
    [record] = run("parse", grammar, "--text", "a", "--trees", 2, "--tree", "--json").records
    assert [each["tree"] for each in record["trees"]] == ["(S a (S b))", "(S a (S a (S b)))"]
    assert record["trees"][0] == {key: record[key] for key in ("tree", "tree_log_prob", "repairs")}
    assert record["repairs"] == [{"kind": "dropped", "position": 2, "expected": "b", "seen": None}]
    assert run("parse", grammar, "--text", "a", "--trees", 1).out.splitlines()[1:] == [
        f"  tree 1, log-probability {math.log(0.2 * 0.9 * 0.8 * 0.1):.10f}:",
        "  (S a (S b))",
        "  repairs: b dropped before step 2",
    ]
    refused = run("parse", grammar, "--text", "a", "--trees", 0)
    assert (refused.status, "--trees is 0" in refused.err) == (2, True)


def test_the_picture_shows_each_tree(run, write, tmp_path):
    run("parse", write("g.scfg", CATALAN), "--text", "aaa", "--trees", 5, "--svg", "trees.svg")
    picture = (tmp_path / "trees.svg").read_text(encoding="utf-8")
    assert [f"1: tree {rank}," in picture for rank in (1, 2, 3)] == [True, True, False]


def test_logs_by_the_step(run, write):
    arguments = ("parse", write("g.scfg", "S -> a S [0.2] | b"), "-", "--prefix")
    whole, wrong = run(*arguments, "--json", stdin="a a b\nb a a").records
    assert whole["surprisals"] == close([-math.log(p) for p in (0.2, 0.2, 0.8)])
    assert whole["log_prob_per_step"] == close(math.log(0.032) / 3)
    assert (wrong["surprisals"][1:], wrong["log_prob_per_step"]) == ([None, None], None)
    assert run(*arguments, stdin="a b").out.splitlines()[2:] == [
        "  surprisals: 1.609438 0.223144",
        "  log-probability per step: -0.916291",
    ]
