"""Likelihoods that differ by more than doubles can hold are never clamped or lost."""

import math

import pytest
from support.cases import close

import scfgc

WIDE_APART = {"a": 1e200, "b": 1e-200}


def test_the_faint_symbol_is_the_only_way(either_path):
    parser, steps = scfgc.compile("S -> a | b b"), [WIDE_APART] * 2
    found = [
        parser.log_prob(steps),
        parser.best_tree(steps).log_prob,
        parser.log_probs(["a", steps])[1],
    ]
    assert found == close([-921.7271843781782] * 3)
    assert parser.stream().extend(steps) == close(-921.7271843781782)
    assert parser.fill(steps).ravel().tolist() == close([0, 1, 0, 1])


def test_a_faint_symbol_can_beat_a_fainter_rule():
    rules = "%directions a b c d\n%terminals x y\n%invariant rotation\nS -> y x x | A A A\nA -> x [1e-170] | a"
    steps = [{"x": 1e200, "y": 1e-200}, "x", "x"]
    assert scfgc.compile(rules).log_prob(steps) == close(math.log(0.5e-200))


def test_a_choice_between_faint_symbols_is_made_rightly():
    parser = scfgc.compile("%terminals a b c\nS -> b | c")
    steps = [{"a": 1e200, "b": 1e-200, "c": 3e-200}]
    assert parser.best_tree(steps).leaves() == ["c"]
    assert parser.fill(steps)[0].tolist() == close([0, 0.25, 0.75])


def test_activities_weigh_faint_symbols_exactly():
    recogniser = scfgc.Recogniser(scfgc.compile("S -> a b b | b a a"), method="exact")
    steps = [{"a": 1e-200, "b": 1e200}, *[{"a": 1e-75, "b": 1e75}] * 2]
    assert recogniser.run(steps)[-1].current["a b b"] == pytest.approx(1e-100, rel=1e-6, abs=0)


def test_faint_channels_multiply():
    measures = "%measure speed: a < 1 < b [0]\n%measure climb: c < 0 < d [0]\n"
    parser, step = (
        scfgc.compile(measures + "S -> a & c | b & d b"),
        WIDE_APART | {"c": 1e200, "d": 1e-200},
    )
    assert parser.log_prob([step]) == close(math.log(0.5) + 400 * math.log(10))
    assert parser.log_prob([step, None]) == close(math.log(0.5) - 400 * math.log(10))
    tiny = scfgc.compile(measures.replace("[0]", "[1e-200]") + "S -> a & c")
    assert tiny.log_prob("b&d") == close(-400 * math.log(10))


def test_a_heavy_sensor_is_not_clamped():
    models = scfgc.ModelSet({x: scfgc.compile(f"%terminals a b\nS -> {x} {x} {x}") for x in "ab"})
    target = {"s": [{"a": 1, "b": 1e-12}, *[{"a": 1e-3, "b": 1}] * 2]}
    assert models.classify(target, fusion="exact", weights={"s": 100}).best == "a"
    fused = models["b"].fuse(target, "exact", {"s": 100})
    assert models["b"].log_prob(fused) == close(100 * math.log(1e-12))


@pytest.mark.parametrize(
    ("words", "status"), [('"a" | "I" | "cat"', "impossible"), ('"a" | "I"', "complete")]
)
def test_a_word_is_split_only_if_every_symbol_is_a_letter(words, status):
    assert scfgc.compile(f"S -> W W | W\nW -> {words}").verdict("Ia").status == status
