import numpy as np
import pytest

from scfgc.learning.learnt import Learnt
from scfgc.learning.search import Candidate, Marks, climb, entries, search
from scfgc.workflows.progress import quietly

EXAMPLES = entries({"a": [10] * 45, "b": [10] * 45})


def candidate(kind, first, others=()):
    """A design is how many of label a's examples, one in three, are answered wrongly."""

    def fit(design, rows):
        return Learnt({"design": design, "rows": rows}, "", {})

    def mark(design, learnt, held):
        assert not any(each.number in learnt.grammars["rows"][each.label] for each in held)
        places = [each.number % 15 * 3 + each.number // 15 for each in held]
        wrong = [e.label == "a" and at < design for e, at in zip(held, places, strict=True)]
        return Marks(1.0 - np.array(wrong), len(held), -1.0, 1)

    return Candidate(kind, fit, mark, first, [lambda _: others])


def found(*kinds):
    learnt = search(iter(kinds), EXAMPLES, False, quietly)
    assert learnt.grammars["rows"] == {label: [*range(45)] for label in "ab"}
    return learnt


def test_a_climb_repeats_each_move_while_it_gains():
    moves = [lambda n: (n - 10, n + 10), lambda n: (n - 1, n + 1)]
    assert climb(0, moves, lambda new, old: abs(old - 37) - abs(new - 37)) == 37


@pytest.mark.parametrize(("rival", "chosen"), [(20, 20), (19, 20), (17, 17), (30, 20)])
def test_a_design_must_lead_by_more_than_luck(rival, chosen):
    learnt = found(candidate("only", 20, [rival]))
    assert learnt.grammars["design"] == chosen
    assert learnt.held_out["only"].accuracy == pytest.approx(1 - chosen / 90)


@pytest.mark.parametrize(("rival", "chosen"), [(19, "first"), (17, "second")])
def test_the_first_kind_keeps_its_place_against_a_small_lead(rival, chosen):
    learnt = found(candidate("first", 20), candidate("second", rival))
    assert (learnt.kind, set(learnt.held_out)) == (chosen, {"first", "second"})
