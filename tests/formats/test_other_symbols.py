"""A grammar with the terminal '…' reads any symbol that it lacks as that one."""

import math

import pytest

import scfgc

OPEN = "S -> 'a' ('a' [0.75] | '…')"
pytestmark = pytest.mark.filterwarnings("ignore::scfgc.InputWarning")


def fed(parser):
    stream = parser.stream()
    stream.feed("a")
    stream.feed("zap")
    return stream.log_prob


@pytest.mark.parametrize(
    "score",
    [
        lambda parser: parser.log_prob("a zap"),
        lambda parser: parser.log_probs([["a", "zap"]])[0],
        lambda parser: parser.log_prob([{"a": 1}, "zap"]),
        lambda parser: parser.log_prob(["a", {"zap": 1, "…": 0.5}]),
        lambda parser: parser.log_prob(scfgc.NamedLikelihoods([[0, 1], [1, 0]], ["zap", "a"])),
        lambda parser: parser.best_tree("a zap").log_prob,
        fed,
    ],
)
def test_every_call_reads_it_alike_and_warns_once(score):
    with pytest.warns(scfgc.InputWarning, match="'zap' is not in the grammar") as caught:
        assert score(scfgc.compile(OPEN)) == pytest.approx(math.log(0.25))
    assert len(caught) == 1


@pytest.mark.parametrize("steps", ["a zap", "a b", [{"a": 1}, "b"], ["a", {"b": 1}]])
def test_a_model_reads_a_rivals_symbol_as_it_would_alone(steps):
    rival = scfgc.compile("S -> 'a' ('b' [0.5] | '…')")
    models = scfgc.ModelSet({"open": scfgc.compile(OPEN), "rival": rival})
    stream = models.stream()
    stream.extend(steps)
    assert models.classify(steps).posterior["open"] == pytest.approx(1 / 3)
    assert stream.result().posterior["open"] == pytest.approx(1 / 3)


def test_the_other_channels_of_its_step_still_count():
    parser = scfgc.compile(
        "%terminals a '…'\n%measure speed: slow < 1 < fast [0]\nS -> '…' & slow [0.25] | 'a' & fast"
    )
    for step in ("zap&slow", {"zap": 1, "slow": 1}):
        assert parser.log_prob([step]) == pytest.approx(math.log(0.25))
    assert parser.log_prob(["zap&fast"]) == -math.inf


def test_a_bad_likelihood_is_not_hidden_by_a_good_one():
    with pytest.raises(scfgc.InputError, match="finite number from 0 up"):
        scfgc.compile(OPEN).log_prob(["a", {"zap": -1, "zip": 1}])
