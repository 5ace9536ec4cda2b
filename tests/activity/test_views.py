import pickle
import tracemalloc

import numpy as np
import pytest
from support.cases import each_case

from scfgc import InputError, LimitError
from scfgc.activity import interpolation
from scfgc.activity.recogniser import Recogniser
from scfgc.compiler.pipeline import check_text


def near(expected):
    return expected and pytest.approx(expected, abs=1e-9)


@each_case("activities")
def test_reference_cases(case, either_path):
    for found, step in zip(Recogniser("lobby").run(case["symbols"]), case["steps"], strict=True):
        assert found.current == near(step["current"])
        assert found.anticipated == near(step["anticipated"])
        assert [(list(pattern), posterior) for pattern, posterior in found.views] == [
            (view["pattern"], near(view["posterior"])) for view in step["views"]
        ]


def test_weights_are_by_view_or_by_steps_seen():
    def last(weights):
        return Recogniser("lobby", weights=weights).run("en wa")[-1]

    assert last([0, 0, 0, 0, 1, 0]).anticipated["PT"] == near(20 / 21)
    assert last([0, 0, 0, 0, 1, 0]).current is None
    assert last([3, 1, 9]).current == last([3, 3, 3, 1, 1, 9]).current
    assert last([3, 1, 9]).current["BI"] == near(0.75)


def test_a_tie_goes_to_the_earlier_alternative():
    assert Recogniser("lobby").run("en wa ex")[-1].label == "PT"
    assert Recogniser("lobby", ["DP", "PT"]).run("en wa ex")[-1].label == "DP"


def test_a_foreign_symbol_spoils_only_the_views_that_hold_it():
    labels = [each.label for each in Recogniser("lobby").run("en glitch pd")]
    assert labels == ["AR", None, "LB"]


@pytest.mark.filterwarnings("ignore:.*will be missed")
def test_alternatives_are_named_as_written():
    grammar = check_text("S -> A [0.2] | a  b+@0.3 [0.3] | (b | c) [0.1] | ε [0.4]\nA -> a b")
    recogniser = Recogniser(grammar, method="interpolation")
    assert recogniser.priors == near({"A": 2 / 6, "a b+@0.3": 3 / 6, "(b | c)": 1 / 6})
    assert recogniser.run("a b")[-1].views[-2].posterior["A"] == near(0.2 / (0.2 + 0.3 * 0.7))


@pytest.mark.parametrize("again", ["Act S [0.9] | Act", "S S [0.5] | Act"])
def test_a_named_activity_is_as_likely_as_it_is_frequent(again):
    rules = f"S -> {again}\nAct -> Walk [0.75] | Run\nWalk -> w Walk [0.9] | w\nRun -> r"
    priors = Recogniser(check_text(rules), ["Walk", "Run"]).priors
    assert priors == near({"Walk": 0.75, "Run": 0.25})


@pytest.mark.parametrize("method", ["interpolation", "exact"])
def test_tiny_likelihoods_are_not_impossible(method):
    recogniser = Recogniser(check_text("%terminals a b z\nS -> a a a | b b b"), method=method)
    found = recogniser.run([{"z": 1, "a": 2e-250, "b": 1e-250}] * 3)[-1]
    assert found.current == near({"a a a": 8 / 9, "b b b": 1 / 9})


@pytest.mark.parametrize("method", ["interpolation", "exact"])
def test_arrays_iterators_and_pickles_agree(method):
    recogniser = Recogniser("lobby", ["PT", "BI", "DP"], method=method)
    table = np.random.default_rng(0).random((5, len(recogniser.symbols)))
    maps = (dict(zip(recogniser.symbols, row, strict=True)) for row in table)
    twin = pickle.loads(pickle.dumps(recogniser))
    assert [e.current for e in twin.run(maps)] == [near(e.current) for e in recogniser.run(table)]


@pytest.mark.parametrize("options", [{"window": 5}, {"method": "exact"}])
def test_memory_stays_flat(options, monkeypatch):
    monkeypatch.setattr(interpolation, "_MEMO_CELLS", 20_000)
    stream = (recogniser := Recogniser("lobby", **options)).stream()
    steps = np.random.default_rng(0).choice(recogniser.symbols, 4000).tolist()
    for step in steps:
        stream.feed(step)
    tracemalloc.start()
    for step in reversed(steps):
        stream.feed(step)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 400_000


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"window": 0}, InputError, "from 1 up"),
        ({"window": 10**6}, LimitError, "500,000,500,000 views"),
        ({"weights": [1, 2]}, InputError, "takes 6 weights"),
        ({"weights": [1, -2, 3]}, InputError, "from 0 up"),
        ({"weights": [1, float("nan"), 3]}, InputError, "finite"),
        ({"weights": [0, 0, 0]}, InputError, "above 0"),
        ({"method": "exact", "window": 3}, InputError, "no window"),
        ({"method": "best"}, InputError, "not 'best'"),
        ({"beam": 0.1}, InputError, "only the exact method"),
        ({"activities": ["pt"]}, InputError, "did you mean PT"),
        ({"activities": []}, InputError, "every activity is empty"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        Recogniser("lobby", **options)
