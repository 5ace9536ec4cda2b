"""The same answers in memory, on the command line and from both kinds of generated module."""

import json
import math

import nltk
import numpy as np
import pytest
from support.cases import close, each_case
from support.modules import import_file

import scfgc


@pytest.fixture(params=["memory", "module", "standalone"])
def parser_for(request, run, write, tmp_path, monkeypatch):
    def build(text):
        if request.param == "memory":
            return scfgc.compile(text)
        flags = ["--standalone"] if request.param == "standalone" else []
        assert run("compile", write("g.scfg", text), "-o", "g.py", *flags).status == 0
        if flags:
            # Each copy of the runtime would be compiled afresh.
            monkeypatch.setenv("SCFGC_JIT", "never")
        return import_file(tmp_path / "g.py").parser

    return build


@each_case("probabilities", "language")
def test_probabilities(case, parser_for):
    parser = parser_for(case["grammar"])
    assert parser.log_prob(case["symbols"]) == close(case["log_prob"])
    assert parser.prefix_log_probs(case["symbols"]).tolist() == close(case["prefix_log_probs"])
    stream = parser.stream()
    assert [stream.feed(step) for step in case["symbols"]] == close(case["prefix_log_probs"])
    assert (parser.best_tree(case["symbols"]) is None) == (case["log_prob"] is None)


@each_case("probabilities", "language")
@pytest.mark.parametrize("as_module", [False, True])
def test_probabilities_on_the_command_line(case, as_module, run, write):
    grammar = write("g.scfg", case["grammar"])
    if as_module:
        run("compile", grammar, "-o", grammar := "g.py", "--standalone")
    line = json.dumps({"id": "p", "symbols": case["symbols"]})
    [record] = run("parse", grammar, "-", "--prefix", "--json", stdin=line).records
    assert (record["id"], record["length"]) == ("p", len(case["symbols"]))
    assert record["log_prob"] == pytest.approx(case["log_prob"], abs=1e-9)
    assert record["prefix_log_probs"] == pytest.approx(case["prefix_log_probs"], abs=1e-9)


def test_dead_ends_are_explained(parser_for):
    parser = parser_for("S -> n S s [0.4] | e [0.6]")
    found = [parser.verdict(text) for text in ("n e n", "n n e s", "n glitch e", "n e s")]
    assert [(each.status, each.position, each.expected) for each in found] == [
        ("impossible", 3, ("s",)),
        ("prefix", None, ("s",)),
        ("impossible", 2, ("e", "n")),
        ("complete", None, ()),
    ]
    assert "'glitch' is not in the alphabet" in found[2].reason


def test_a_long_line_neither_underflows_nor_recurses(parser_for):
    parser, steps = parser_for("S -> n S [0.5] | e [0.5]"), ["n"] * 1199 + ["e"]
    assert parser.log_prob(steps) == close(-831.7766166719)
    assert str(parser.best_tree(steps)) == "(S n " * 1199 + "(S e)" + ")" * 1199


def test_the_best_tree_is_found_below_the_range_of_doubles(parser_for):
    parser = parser_for("S -> A | B\nA -> n A [0.0001] | e\nB -> n B [0.0002] | e")
    tree = parser.best_tree("n" * 90 + "e")
    assert tree.root.children[0].label == "B"
    assert tree.log_prob == close(math.log(0.5) + 90 * math.log(0.0002) + math.log(0.9998))


def test_a_tie_goes_to_the_earlier_alternative(parser_for):
    parser = parser_for("S -> A | B\nA -> n\nB -> n")
    tree = parser.best_tree("n")
    assert (parser.log_prob("n"), tree.log_prob) == (close(0.0), close(math.log(0.5)))
    assert str(tree) == "(S (A n))"


def test_awkward_names_stay_data(parser_for):
    terminals = ['"""', "'''", "{{ 1/0 }}", "{% raise %}", "\\", "\\N", "é\u2028", "#"]
    quoted = " ".join(f'"{each}"' if "'" in each else f"'{each}'" for each in terminals)
    parser = parser_for(f'# """ \\\nclass -> None {quoted}\nNone -> "__import__(\'os\')"')
    steps = ["__import__('os')", *terminals]
    assert parser.log_prob(steps) == 0
    assert parser.best_tree(steps).leaves() == steps
    tree = nltk.Tree.fromstring(str(parser.best_tree(steps)))
    assert (tree.label(), tree[0].label(), len(tree.leaves())) == ("class", "None", len(steps))


def reference_sets(shared):
    for name in ("tracks", "long", "numerics", "dense", "treebank"):
        grammar = "tracks" if name in ("long", "numerics") else name
        yield shared / "workloads" / f"{grammar}.pcfg", shared / "workloads" / name
    for grammar in sorted((shared / "data" / "grammars" / "kari").glob("*.pcfg")):
        yield grammar, grammar


def test_workloads_and_real_grammars(shared, run):
    for grammar, stem in reference_sets(shared):
        records = run("parse", grammar, stem.with_suffix(".txt"), "--json").records
        expected = np.loadtxt(stem.with_suffix(".logp")).tolist()
        assert [record["log_prob"] for record in records] == close(expected), stem


def test_nltk_files_give_nltks_best_trees(shared):
    sentences = {"spanish1": "flores regaló agua agua", "basque1": "mendira joateko esan zuen"}
    for name, sentence in sentences.items():
        path = shared / "data" / "grammars" / "nltk" / f"{name}.pcfg"
        theirs = nltk.ViterbiParser(nltk.PCFG.fromstring(path.read_text(encoding="utf-8")))
        [expected] = theirs.parse(sentence.split())
        tree = scfgc.load(path).best_tree(sentence)
        assert str(tree) == expected.pformat(margin=1000)
        assert tree.log_prob == close(math.log(expected.prob()))
