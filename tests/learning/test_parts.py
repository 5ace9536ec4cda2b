import numpy as np
import polars as pl
import pytest

import scfgc
from scfgc.compiler.pipeline import check_stored, check_text

PARTS = scfgc.TrackOptions({"part": "doing"})


def trip(id, stays, random):
    """`stays` has each one's label, speed and number of fixes. It wanders gently."""
    labels, speeds, counts = zip(*stays, strict=True)
    speed = np.repeat(speeds, counts) * random.normal(1, 0.05, sum(counts))
    moves = speed * np.exp(1j * (random.uniform(0, 7) + random.normal(0, 0.1, len(speed)).cumsum()))
    places = np.append(0, moves.cumsum()[:-1]) * 10
    columns = {"time": 10 * np.arange(len(speed)), "x": places.real, "y": places.imag}
    return pl.DataFrame(columns | {"doing": np.repeat(labels, counts)}).with_columns(id=pl.lit(id))


def trips(count, seed):
    """Only their order tells `set` from `steam`."""
    random = np.random.default_rng(seed)
    lap = [("steam", 6), ("haul", 1), ("set", 6), ("wait", 3)]
    return pl.concat(
        trip(f"t{at}", [(*each, random.integers(8, 14)) for each in lap * 3], random)
        for at in range(count)
    )


def share_right(parser, frame):
    found = [each["part"].lower() for each in scfgc.segment(parser, frame).per_fix()]
    return (frame["doing"] == pl.Series(found)).mean()


def test_a_label_on_each_fix_gives_a_grammar_for_segment(run, tmp_path):
    trips(3, 0).write_csv(tmp_path / "in.csv")
    outcome = run("learn", "in.csv", "--columns", "part=doing", "-o", "trip.scfg")
    assert outcome.status == 0
    assert "held-out fixes" in outcome.err
    text = (tmp_path / "trip.scfg").read_text()
    assert (check_text(text).diagnostics, scfgc.format_text(text)) == ([], text)
    test = trips(2, 1)
    assert set(scfgc.segment("trip.scfg", test).names) == {"Haul", "Set", "Steam", "Wait"}
    assert share_right("trip.scfg", test) > 0.93


def test_one_track_with_some_labels_is_enough():
    some = trips(1, 0).with_columns(doing=pl.when(pl.col("time") % 30 == 0).then("doing"))
    [parser] = scfgc.learn(some, PARTS, every=10).models.values()
    assert share_right(parser, trips(2, 1)) > 0.8


def test_a_part_has_other_phases_after_another_part():
    """`fetch` and `return` are as fast as each other. Only the stop before tells which is next."""

    def shifts(seed):
        random = np.random.default_rng(seed)
        lap = [("stop", 1, 6), ("fetch", 6, 12), ("stop", 3, 6), ("return", 6, 12)]
        return pl.concat(trip(f"t{at}", lap * 3, random) for at in range(3))

    learnt = scfgc.learn(shifts(0), PARTS, every=10)
    assert "Stop(_StopAfterFetch)" in learnt.text
    assert check_text(learnt.text).diagnostics == []
    [parser] = learnt.models.values()
    assert set(scfgc.segment(parser, shifts(1)).names) == {"Fetch", "Return", "Stop"}
    assert share_right(parser, shifts(1)) > 0.93


TWINS = """%every 10s
%measure speed: slow < 2 < medium < 4.5 < fast
Trip -> (Steam | Haul | Set | Wait)+@0.9
Steam -> Any+@0.9
Set -> Any+@0.9
Haul -> (slow | medium | fast)+@0.9
Wait -> (slow | medium | fast)+@0.9
Any -> slow | medium | fast
"""


@pytest.mark.parametrize("every", [1, 4])
def test_training_keeps_to_the_parts_that_are_given(every):
    some = trips(2, 0).with_columns(doing=pl.when(pl.col("time") % (10 * every) == 0).then("doing"))
    done = scfgc.train(scfgc.compile(TWINS), some, PARTS, iterations=8)
    assert np.diff(done.objectives).min() > -1e-9
    test = trips(1, 1)
    found = pl.Series([each["part"] for each in scfgc.segment(done.parser, test).per_fix()])
    for label in ("haul", "wait"):
        assert (found.filter(test["doing"] == label) == label.title()).mean() > 0.8


def test_a_part_that_every_parse_has_changes_no_count():
    grammar = """%directions n e s w\n%invariant rotation\n%noise uniform 0.1\n%every 10s
    %measure speed: slow < 2 < fast
    S -> Go\nGo -> (n & (slow | fast) | e)+"""
    frame = trips(1, 0).with_columns(doing=pl.lit("go"))
    marked, free = (
        scfgc.train(scfgc.compile(grammar), frame, options, iterations=2, noise=True)
        for options in (PARTS, scfgc.TrackOptions())
    )
    assert marked.objectives == pytest.approx(free.objectives)


def test_parts_that_do_not_suit_the_grammar_are_named():
    with pytest.raises(scfgc.InputError, match="write rules for `haul`"):
        scfgc.train(scfgc.compile("%measure speed: a < 1 < b\nS -> .*"), trips(1, 0), PARTS)
    once = scfgc.compile("%measure speed: a < 1 < b\nS -> Haul Steam\nHaul -> .+\nSteam -> .+")
    with (
        pytest.warns(scfgc.InputWarning, match="no name for `set`, `wait`"),
        pytest.raises(scfgc.InputError, match="none of the tracks with their parts"),
    ):
        scfgc.train(once, trips(1, 0), PARTS)
    with pytest.raises(scfgc.InputError, match="has 1 label"):
        scfgc.learn(trips(1, 0).with_columns(doing=pl.lit("go")), PARTS)


def journeys(seed, speeds):
    random = np.random.default_rng(seed)
    return pl.concat(
        trip(f"{label}{at}", [(label, speed, 20)], random).with_columns(depth=pl.lit(len(label)))
        for label, speed in speeds.items()
        for at in range(6)
    ).rename({"doing": "label"})


def all_right(learnt, frame):
    for text in learnt.grammars.values():
        assert check_stored({"g.scfg": text, "_shared.scfg": learnt.shared}).diagnostics == []
    return all(e.best == e.label for e in scfgc.classify_tracks(learnt.models, frame).values())


def test_speed_is_used_where_shape_says_nothing():
    speeds = {"walk": 1, "drive": 9}
    learnt = scfgc.learn(journeys(0, speeds), directions=4, invariant="rotation mirror")
    assert learnt.kind == "phases"
    assert learnt.held_out["phases"].accuracy > learnt.held_out["legs"].accuracy
    assert all_right(learnt, journeys(1, speeds))


def test_a_file_of_measures_is_used_and_its_geometry_written_in(write):
    write("home.wkt", "POINT (0 0)")
    lines = (
        '%measure column "depth": shoal < 5 < deep\n%measure distance to "home.wkt": by < 9 < off'
    )
    speeds = {"reef": 2, "trench": 2}
    learnt = scfgc.learn(journeys(0, speeds), measures=write("own.scfg", lines), every=20)
    assert "POINT (0 0)" in learnt.shared
    assert all_right(learnt, journeys(1, speeds))
    with pytest.raises(scfgc.InputError, match="no `%measure` line"):
        scfgc.learn(journeys(0, speeds), measures=write("none.scfg", "S -> a"))
