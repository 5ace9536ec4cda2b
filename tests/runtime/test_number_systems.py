"""Each number system against the reference, whichever one a call would have chosen."""

import math
import random
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support import reference
from support.cases import close, log
from support.dense_grammars import dense_spec
from support.random_grammars import random_spec, random_steps, source_text

import scfgc
from scfgc.runtime import engine
from scfgc.runtime.kernels.arithmetic import PLAIN, WIDE
from scfgc.runtime.kernels.sweep import PREFIX, SENTENCE
from scfgc.runtime.stream import Stream


def invariant_spec(seed):
    return replace(random_spec(seed), rotation=True, mirror=seed % 3 > 0)


@cache
def example(make, seed):
    spec = make(seed)
    steps = random_steps(spec, random.Random(seed), 7)
    return (
        spec,
        steps,
        scfgc.compile(source_text(spec)),
        [log(reference.probability(spec, steps[:end])) for end in range(1, 8)],
        [log(reference.probability(spec, steps[:end], prefix=True)) for end in range(1, 8)],
    )


EXAMPLES = pytest.mark.parametrize(
    ("make", "seed"),
    [*((invariant_spec, seed) for seed in range(24)), *((dense_spec, seed) for seed in range(6))],
)
SUMS = pytest.mark.parametrize("arithmetic", [PLAIN, WIDE], ids=lambda each: each.name)


@pytest.fixture
def only(monkeypatch):
    def choose(arithmetic):
        def exactly(self, evidence, attempt):
            return attempt(self.inside(arithmetic), evidence)

        monkeypatch.setattr(engine.Engine, "exactly", exactly)

    return choose


@EXAMPLES
@SUMS
def test_sentences_prefixes_and_streams(make, seed, arithmetic, only, either_path):
    _, steps, parser, sentences, prefixes = example(make, seed)
    only(arithmetic)
    curves = parser.engine.score(parser.encode(steps), engine.BOTH, curves=True).curves
    assert curves[:, SENTENCE].tolist() == close(sentences)
    assert curves[:, PREFIX].tolist() == close(prefixes)
    stream = Stream(parser.engine, arithmetic)
    assert [stream.feed(step) for step in steps] == close(prefixes)
    assert stream.log_prob == close(sentences[-1])


@EXAMPLES
def test_viterbi(make, seed, either_path):
    spec, steps, parser, _, _ = example(make, seed)
    best, tree = log(reference.probability(spec, steps, best=True)), parser.best_tree(steps)
    assert close(tree and tree.log_prob) == best
    assert log(tree and reference.tree_probability(spec, steps, tree)) == close(best)


@EXAMPLES
@SUMS
def test_the_outside_pass(make, seed, arithmetic, only, either_path):
    _, steps, parser, sentences, prefixes = example(make, seed)
    only(arithmetic)
    for unfinished, total in ((False, sentences[-1]), (True, prefixes[-1])):
        if total > -math.inf:
            expected = [each / math.exp(total) for each in pinned(make, seed, unfinished)]
            assert parser.fill(steps, unfinished)[3].tolist() == close(expected)


@cache
def pinned(make, seed, prefix):
    spec, steps, *_ = example(make, seed)
    held = ([*steps[:3], reference.Truly(each, steps[3]), *steps[4:]] for each in spec.terminals)
    return [reference.probability(spec, each, prefix=prefix) for each in held]


@pytest.fixture
def systems_used(monkeypatch):
    used, inside = [], engine.Engine.inside
    monkeypatch.setattr(
        engine.Engine, "inside", lambda *both: used.append(both[1]) or inside(*both)
    )
    return used


@pytest.mark.parametrize(
    ("rule", "steps", "expected", "systems"),
    [
        ("n S [0.99] | n", 3000, 2999 * math.log(0.99) + math.log(0.01), [PLAIN]),
        ("n S [0.5] | n", 1700, 1700 * math.log(0.5), [PLAIN]),
        ("n S [0.5] | n", 1800, 1800 * math.log(0.5), [PLAIN, WIDE]),
        ("n S n [0.5] | n", 901, 451 * math.log(0.5), [PLAIN]),
        ("n S n [0.1] | n", 901, 450 * math.log(0.1) + math.log(0.9), [PLAIN, WIDE]),
        ("n{9}", 8, -math.inf, [PLAIN]),
    ],
)
def test_need_and_not_length_picks_the_system(rule, steps, expected, systems, systems_used):
    assert scfgc.compile(f"S -> {rule}").log_prob("n" * steps) == close(expected)
    assert systems_used == systems


def test_headroom_hides_no_weight_that_underflows(either_path):
    """Two empty parts weigh 1e-330 together, which a double rounds to nothing."""
    parser = scfgc.compile(
        "%directions n e s w\n%invariant rotation\n"
        "S -> E E n n | F n F n\nE -> e | [1e-165]\nF -> e | [1e-170]"
    )
    assert parser.log_prob("nn") == close(
        math.log(1 + 1e-10) - 330 * math.log(10) - math.log(8), 1e-11
    )


def test_fill_tells_faint_choices_apart():
    parser = scfgc.compile("%terminals a b c\nS -> a | b")
    filled = parser.fill([{"a": 1e-200, "b": 3e-200, "c": 1e200}])
    np.testing.assert_allclose(filled, [[0.25, 0.75, 0]])
