"""Dense cycles must give what the same calls give one by one."""

import random

import numpy as np
import pytest
from support.cases import close
from support.dense_grammars import dense_spec
from support.random_grammars import source_text

import scfgc
from scfgc.compiler.passes import schedule
from scfgc.learning.counts import Corpus
from scfgc.runtime import memory
from scfgc.runtime.kernels.arithmetic import PLAIN


def both_ways(text, monkeypatch):
    dense = scfgc.compile(text)
    monkeypatch.setattr(schedule, "_FEWEST_WAITING", 1000)
    sparse = scfgc.compile(text)
    assert [each.engine.inside(PLAIN).parts for each in (dense, sparse)] == ["dense", "rows"]
    return dense, sparse


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("faint", [1, 1e-30], ids=["plain", "wide"])
def test_counts_and_probabilities(seed, faint, monkeypatch, either_path):
    text = source_text(dense_spec(seed)) + "%terminals z"
    dense, sparse = both_ways(text, monkeypatch)
    steps = [{each: faint, "z": 1} for each in random.Random(seed).choices("abc", k=12)]
    assert dense.log_prob(steps) == close(sparse.log_prob(steps))
    assert dense.best_tree(steps).log_prob == close(sparse.best_tree(steps).log_prob)
    ours, theirs = (Corpus(each, [steps]).count(each).productions for each in (dense, sparse))
    assert theirs.sum() > 22
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)


@pytest.mark.parametrize("beam", [None, 1e-4])
def test_a_chart_that_grows_and_is_compacted(beam, monkeypatch):
    text = "%terminals z\nLaps -> (S z)+\n" + source_text(dense_spec(1))
    generator = random.Random(0)
    steps = [each for lap in (5, 90, *[3] * 80) for each in (*generator.choices("abc", k=lap), "z")]
    monkeypatch.setattr(memory, "_WORTH_COMPACTING", 1)
    dense, sparse = (each.with_beam(beam).stream() for each in both_ways(text, monkeypatch))
    assert [dense.feed(step) for step in steps] == close([sparse.feed(step) for step in steps])
    assert dense.log_prob > -np.inf
    assert dense._memory.slots < len(steps)
