import json
import math
from collections import Counter
from itertools import product

import numpy as np
import pytest

import scfgc
from scfgc.compiler.pipeline import check_text
from scfgc.learning.chains import Chain
from scfgc.learning.spelling import Names


def drawn(grammar, count, seed=0):
    return [each.symbols for each in scfgc.sample(scfgc.compile(grammar), count, seed=seed)]


def clean(learnt):
    assert check_text(learnt.text).diagnostics == []
    assert scfgc.format_text(learnt.text) == learnt.text
    return scfgc.compile(learnt.text)


def nats_lost(parser, grammar):
    """For each example, against the grammar that made them."""
    test = drawn(grammar, 200, seed=1)
    return (scfgc.compile(grammar).log_probs(test) - parser.log_probs(test)).mean()


def test_sub_activities_are_found_named_and_shuffled():
    truth = """S -> begin shuffle(T C R) finish
    T -> (boil_tea pour_tea)+@0.2
    C -> slice_cake plate_cake
    R -> wash_rice cook_rice drain_rice?"""
    learnt = scfgc.learn({"meal": drawn(truth, 45)})
    assert learnt.kind == "sub-activities"
    assert learnt.held_out["sub-activities"].perplexity < learnt.held_out["n-gram"].perplexity
    parser = clean(learnt)
    assert nats_lost(parser, truth) < 1
    steps = ["begin", "wash_rice", "cook_rice", "boil_tea", "pour_tea", "slice_cake", "plate_cake"]
    tree = str(parser.best_tree([*steps, "finish"]))
    assert tree.index("(Rice") < tree.index("(Tea") < tree.index("(Cake")


def test_a_longer_context_is_kept_where_it_tells_what_follows():
    truth = "S -> (a m x | b m y | c)+@0.6"
    learnt = scfgc.learn({"x": drawn(truth, 150)})
    assert learnt.kind == "n-gram"
    assert "_A/M" in learnt.text
    assert nats_lost(clean(learnt), truth) < 0.1


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_a_chain_allows_every_string(depth):
    words = Counter(map(tuple, drawn("S -> (a b a | b b | ε) a?", 60)))
    rules = Chain(words, depth, 20).rules("S", Names(), str, is_open=True)
    parser = scfgc.compile("\n".join(["%terminals a b c\n%normalize", *rules]))
    strings = [list(each) for length in range(5) for each in product("abc", repeat=length)]
    chances = np.exp(parser.log_probs(strings))
    assert chances.min() > 0
    assert 0.9 < chances.sum() <= 1


def test_frames_give_durations_however_many_there_are():
    random = np.random.default_rng(0)
    means = {"reach": 300, "hold": 5000, "drop": 100}
    frames = [
        [name for name, mean in means.items() for _ in range(int(random.normal(mean, mean / 10)))]
        for _ in range(3)
    ]
    parser = clean(scfgc.learn({"lift": frames}))
    lengths = [len(each.symbols) for each in scfgc.sample(parser, 20, seed=0, max_length=10**5)]
    assert 2700 < np.median(lengths) < 8000
    usual, odd = (
        ["reach"] * a + ["hold"] * b + ["drop"] * 100 for a, b in ((300, 5000), (5000, 300))
    )
    assert parser.log_prob(usual) > parser.log_prob(odd) + 10


def test_examples_with_no_label_give_one_file(run, write, tmp_path):
    source = write("in.txt", "a b c\na c\na b b c\n" * 3)
    outcome = run("learn", source, "-o", "one.scfg")
    assert outcome.status == 0
    assert "held-out examples" in next(e for e in outcome.err.splitlines() if e.startswith("chose"))
    assert scfgc.load("one.scfg").log_prob("a b c") > math.log(0.1)
    assert "--replace" in run("learn", source, "-o", "one.scfg").err
    assert run("learn", source, "-o", "one.scfg", "--replace").status == 0
    own = write("own.scfg", "S -> a")
    assert run("learn", source, "-o", own, "--replace").status == 2
    assert own.read_text() == "S -> a"


@pytest.mark.parametrize("copies", [1, 6])
def test_a_symbol_that_no_example_had_gets_an_answer_and_a_warning(run, write, copies):
    lines = [json.dumps({"label": e, "symbols": e}) for e in ("a b c", "c b a")] * copies
    run("learn", write("in.jsonl", "\n".join(lines)), "-o", "out")
    outcome = run("classify", "out", write("new.txt", "a zap b c\nc b a zap"), "--json")
    assert [each["best"] for each in outcome.records] == ["a b c", "c b a"]
    assert outcome.err.count("'zap' is not in the grammar") == 1


def test_examples_that_are_left_out_are_counted():
    examples = {"x": [["n", "e"] * 2] * 2}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("scfgc.learning.kinds.MOST_EXAMPLES", 1)
        with pytest.warns(scfgc.InputWarning, match="left out 1 of the 2 examples of 'x'"):
            assert scfgc.learn(examples).left_out == {"x": 1}


def test_a_sub_activity_may_have_its_own_in_any_order():
    truth = """S -> shuffle(Tea Sauce Cake Rice)
    Rice -> wash_rice cook_rice
    Tea -> boil_tea pour_tea
    Cake -> slice_cake plate_cake
    Sauce -> shuffle(sauce_oil sauce_salt sauce_lime sauce_soy) stir_sauce"""
    learnt = scfgc.learn({"meal": drawn(truth, 45)})
    assert learnt.text.count("shuffle(") == 2
    assert nats_lost(clean(learnt), truth) < 0.5
