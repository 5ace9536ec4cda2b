"""Random grammars with measures, units, templates and operators."""

import os
import random
from functools import cache

import numpy as np
import pytest
from support.cases import close, log
from support.random_grammars import random_rich_spec, random_rich_steps, source_text
from support.reference import Truly
from support.reference_additions import probability

import scfgc
from scfgc.compiler.exports.listings import list_rules
from scfgc.compiler.pipeline import build_parser, check_text
from scfgc.language.printer import format_text
from scfgc.learning.counts import Corpus
from scfgc.learning.numbers import choices_of, rewritten, settings_of
from scfgc.learning.training import _uses

SEEDS = range(int(os.environ.get("SCFGC_SEEDS", 120)) // 3)


@cache
def example(seed):
    spec, generator = random_rich_spec(seed), random.Random(seed)
    sequences = [random_rich_steps(spec, generator, length) for length in (1, 2, 4)]
    return spec, scfgc.compile(source_text(spec)), sequences


@pytest.mark.parametrize("seed", SEEDS)
def test_probabilities(seed):
    spec, parser, sequences = example(seed)
    sentences = [log(probability(spec, steps)) for steps in sequences]
    assert [parser.log_prob(steps) for steps in sequences] == close(sentences)
    assert parser.log_probs(sequences).tolist() == close(sentences)
    prefix = log(probability(spec, sequences[-1], prefix=True))
    assert [
        parser.prefix_log_probs(sequences[-1])[-1],
        parser.stream().extend(sequences[-1]),
    ] == close([prefix] * 2)
    formatted = format_text(source_text(spec))
    assert format_text(formatted) == formatted
    assert scfgc.compile(formatted).log_probs(sequences).tolist() == close(sentences)
    tree = parser.best_tree(sequences[-1])
    if not spec.crosses:
        assert close(tree and tree.log_prob) == log(probability(spec, sequences[-1], best=True))
    if tree:
        assert {n.label for n, _ in tree.root.walk() if not n.is_terminal} <= spec.rules.keys()


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_each_channel_is_filled_and_predicted(seed):
    spec, parser, [_, steps, _] = example(seed)
    whole = probability(spec, steps, prefix=True)
    filled, ahead = parser.fill(steps, unfinished=True), parser.next(steps)
    assert (filled is None) == (not whole)
    for symbol in [own[seed % len(own)] for own in spec.channels] if whole else ():
        given = probability(spec, [Truly(symbol, steps[0]), steps[1]], prefix=True)
        assert filled[0, parser.terminals.index(symbol)] == pytest.approx(given / whole, abs=1e-9)
        onward = probability(spec, [*steps, Truly(symbol, None)], prefix=True)
        assert ahead.terminals[symbol] == pytest.approx(onward / whole, abs=1e-9)


@pytest.mark.parametrize("seed", SEEDS[1::4])
def test_emitted_rules_give_samples_the_same_probabilities(seed):
    spec, parser, _ = example(seed)
    plain = scfgc.compile(list_rules(check_text(source_text(spec))))
    drawn = [each.symbols[:8] for each in scfgc.sample(parser, 5, seed=seed)]
    ours = np.concatenate(parser.prefix_log_probs_of(drawn))
    assert np.isfinite(ours).all()
    assert np.concatenate(plain.prefix_log_probs_of(drawn)).tolist() == close(ours.tolist())


@pytest.mark.parametrize("seed", SEEDS[2::4])
def test_shared_counts_are_the_slope_of_the_likelihood(seed):
    spec, _, _ = example(seed)
    text = source_text(spec).replace("%normalize global", "%normalize")
    checked = check_text(text)
    if not checked.ok:
        pytest.skip("it ends only when conditioned")
    parser = build_parser(checked)
    data = [each.symbols for each in scfgc.sample(parser, 3, seed=seed)]
    uses = _uses(checked, Corpus(parser, data).count(parser))
    choices = list(choices_of(checked))
    for choice in random.Random(seed).sample(choices, min(len(choices), 5)):
        nudged = np.array(choice.probabilities)
        nudged[-1] *= 1 - 1e-6
        values = dict(settings_of(checked, choice, (nudged / nudged.sum()).tolist()))
        after = scfgc.compile(rewritten(text, values, 17)).log_probs(data).sum()
        counts = [uses[rival] for rival in choice.rivals]
        slope = counts[-1] - choice.probabilities[-1] * sum(counts)
        assert (parser.log_probs(data).sum() - after) / 1e-6 == pytest.approx(slope, abs=1e-3)
