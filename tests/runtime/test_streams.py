"""Streams start in plain numbers, and must give what wide ones would."""

import math

import numpy as np
import pytest
from support.cases import close

import scfgc
from scfgc.runtime import stream as streams
from scfgc.runtime.kernels.arithmetic import PLAIN

FAR_BELOW = "S -> A y | B z\nA -> n A [0.9] | n\nB -> n B [1e-20] | n"


@pytest.fixture(scope="module")
def shapes():
    return scfgc.load_models("shapes")


def soft_steps(models, count, seed=0):
    return np.random.default_rng(seed).random((count, len(models.symbols))) ** 8


def assert_alike(found, expected):
    assert (found.best, found.orientation) == (expected.best, expected.orientation)
    assert found.posterior == pytest.approx(expected.posterior, rel=1e-9, abs=1e-300)


@pytest.mark.parametrize("nested", ["", " | y S y [0.2]"])
def test_a_stream_takes_back_a_branch_that_plain_numbers_lost(nested, either_path):
    stream = scfgc.compile(FAR_BELOW.replace("B z", "B z [0.5]" + nested)).stream()
    for _ in range(40):
        stream.feed({"n": 2.0})
    twin = stream.copy()
    assert stream._memory.arithmetic is PLAIN
    expected = 40 * math.log(2) + math.log(0.5) + 39 * math.log(1e-20)
    assert stream.feed("z") == close(expected)
    assert twin.feed("y") > -10


def test_a_faint_sentence_is_exact_under_a_likely_prefix():
    stream = scfgc.compile("S -> A y | B\nA -> n A [0.9] | n\nB -> n B [1e-20] | n").stream()
    assert stream.extend("n" * 40) > -10
    assert stream.log_prob == close(math.log(0.5) + 39 * math.log(1e-20))


def test_a_stream_keeps_only_so_many_steps(monkeypatch):
    monkeypatch.setattr(streams, "_MOST_KEPT_STEPS", 5)
    stream = scfgc.compile("S -> a S [0.9] | a").stream()
    assert [stream.feed("a") for _ in range(9)] == close([n * math.log(0.9) for n in range(9)])
    assert not stream._kept


@pytest.mark.parametrize("how", [{}, {"weights": {"left": 2}, "fusion": "exact"}])
@pytest.mark.parametrize("sensor", [None, "left"])
def test_feeding_several_steps_gives_the_result_after_each(shapes, sensor, how):
    steps, stream = soft_steps(shapes, 7), shapes.stream(**how)
    found = [*stream.feed_each(steps[:3], sensor), *stream.feed_each(steps[3:], sensor)]
    assert stream.feed_each([], sensor) == []
    for end, each in enumerate(found, 1):
        assert_alike(each, shapes.classify({sensor: steps[:end]}, unfinished=True, **how))
    assert (len(found), stream.length) == (7, 7)
    assert_alike(stream.result(), shapes.classify({sensor: steps}, **how))


def test_feeding_several_steps_of_a_sensor_that_lags(shapes):
    left, right, stream = soft_steps(shapes, 3), soft_steps(shapes, 4, 1), shapes.stream()
    stream.extend(left, "left")
    for end, each in enumerate(stream.feed_each(right, "right"), 1):
        assert_alike(each, shapes.classify({"left": left, "right": right[:end]}, unfinished=True))


def test_models_with_their_own_sensors_widen_one_by_one(either_path):
    texts = {"far": FAR_BELOW, "noisy": "%noise uniform 1e-9\nS -> y+@0.9 | n z"}
    models = scfgc.ModelSet({name: scfgc.compile(text) for name, text in texts.items()})
    steps = [{"n": 3.0, "y": 1e-12}] * 40 + ["z"]
    found = models.stream().feed_each(steps)
    expected = models.posteriors_over_time(steps, unfinished=True)
    np.testing.assert_allclose([[*each.posterior.values()] for each in found], expected, rtol=1e-9)


def test_new_streams_share_nothing(shapes):
    first, second, steps = shapes.stream(), shapes.stream(), soft_steps(shapes, 4)
    first.extend(steps[::-1])
    assert_alike(second.extend(steps), shapes.classify(steps, unfinished=True))
