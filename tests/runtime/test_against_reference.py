import os
import random
from functools import cache

import pytest
from support import reference
from support.cases import close, log
from support.random_grammars import random_spec, random_steps, source_text

import scfgc
from scfgc.compiler.exports.listings import list_rules
from scfgc.compiler.passes import calls
from scfgc.compiler.pipeline import check_text

SEEDS = range(int(os.environ.get("SCFGC_SEEDS", 120)))


@cache
def example(seed):
    spec, generator = random_spec(seed), random.Random(seed)
    sequences = [random_steps(spec, generator, length) for length in (0, 1, 2, 3, 6)]
    longest = sequences[-1]
    return (
        spec,
        sequences,
        [log(reference.probability(spec, steps)) for steps in sequences],
        [log(reference.probability(spec, steps, best=True)) for steps in sequences],
        [log(reference.probability(spec, longest[:end], prefix=True)) for end in range(1, 7)],
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_random_grammar(seed, either_path):
    spec, sequences, sentences, bests, prefixes = example(seed)
    parser = scfgc.compile(source_text(spec))
    assert list(parser.symbols) == spec.symbols
    assert [parser.log_prob(steps) for steps in sequences] == close(sentences)
    assert parser.log_probs(sequences).tolist() == close(sentences)
    assert parser.prefix_log_probs(sequences[-1]).tolist() == close(prefixes)

    stream = parser.stream()
    assert stream.log_prob == close(sentences[0])
    assert [stream.feed(step) for step in sequences[-1]] == close(prefixes)
    assert stream.log_prob == close(sentences[-1])

    for steps, best in zip(sequences, bests, strict=True):
        tree = parser.best_tree(steps)
        assert close(tree and tree.log_prob) == best
        if tree:
            assert log(reference.tree_probability(spec, steps, tree)) == close(best)
            edges = [0, *(x for leaf in tree.root.leaves() for x in (leaf.start, leaf.stop))]
            assert edges[::2] == [*edges[1::2], len(steps)]


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_calling_in_place_of_inlining_changes_nothing(seed, monkeypatch):
    monkeypatch.setattr(calls, "_GROUP_BUDGET", 0)
    spec, sequences, sentences, bests, prefixes = example(seed)
    parser = scfgc.compile(source_text(spec))
    assert parser.log_probs(sequences).tolist() == close(sentences)
    assert parser.prefix_log_probs(sequences[-1]).tolist() == close(prefixes)
    tree = parser.best_tree(sequences[-1])
    assert log(tree and reference.tree_probability(spec, sequences[-1], tree)) == close(bests[-1])


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_inputs_long_enough_to_grow_the_chart(seed):
    spec, generator = random_spec(seed), random.Random(seed)
    steps = [{symbol: generator.random() for symbol in spec.symbols} for _ in range(80)]
    parser, expected = scfgc.compile(source_text(spec)), log(reference.probability(spec, steps))
    stream = parser.stream()
    stream.extend(steps)
    assert [parser.log_prob(steps), stream.log_prob] == close([expected] * 2)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_emitted_rules_read_back(seed):
    spec, sequences, sentences, _, prefixes = example(seed)
    plain = scfgc.compile(list_rules(check_text(source_text(spec))))
    assert list(plain.symbols) == spec.symbols
    assert plain.log_probs(sequences).tolist() == close(sentences)
    assert plain.prefix_log_probs(sequences[-1]).tolist() == close(prefixes)
