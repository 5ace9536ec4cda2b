"""The objective, on symbols, where every set of finds can be tried; and what a find holds."""

import math
from functools import cache

import numpy as np
import polars as pl
import pytest
from support import drawn_shapes as drawn
from support import spotting as cases

import scfgc
from scfgc.spotting.settings import MOST_HELD


@pytest.fixture(scope="module")
def shapes():
    return scfgc.load_models("shapes")


@pytest.fixture
def models(write, tmp_path):
    def load(**texts):
        for name, text in texts.items():
            write(f"m/{name}.scfg", text)
        return scfgc.load_models(tmp_path / "m")

    return load


def spans(finds):
    return [(each.model, each.start, each.stop) for each in finds]


@pytest.mark.parametrize("seed", range(4))
def test_no_other_set_of_finds_sums_higher(models, write, seed):
    loaded = models(run="S -> a+@0.7 b c*@0.4", pair="S -> c b [0.6] | b b d")
    symbols = [*map(str, np.random.default_rng(seed).choice(list("aaabbccd"), 30))]

    def score(name, start, stop):
        tree = loaded[name].best_tree(symbols[start:stop])
        return tree.log_prob + (stop - start) * math.log(4) if tree else -math.inf

    @cache
    def best(stop):
        ends = (best(at) + score(name, at, stop) - 1 for at in range(stop) for name in loaded)
        return max(best(stop - 1), *ends) if stop else 0

    finds = scfgc.spot(loaded, write("in.txt", " ".join(symbols)), min_score=1)
    scores = [score(each.model, each.start - 1, each.stop) for each in finds]
    assert finds
    assert [each.score for each in finds] == pytest.approx(scores, abs=0.01)
    assert sum(scores) - len(scores) == pytest.approx(best(len(symbols)), abs=0.01)


def test_self_embedding_finds_may_touch_and_strangers_are_background(models, write):
    loaded = models(nest="S -> a S b [0.5] | a b", run="S -> c{4,}@0.5")
    finds = scfgc.spot(loaded, write("in.txt", "b a a a b b a a a b b b ! c c c c"), min_score=2)
    assert spans(finds) == [("nest", 3, 6), ("nest", 7, 12), ("run", 14, 17)]
    assert finds[1].score == pytest.approx(6 * math.log(3) - 3 * math.log(2), abs=0.01)


@pytest.mark.parametrize("other", ["S -> (a [0.9] | b)+@0.9", "S -> (a [0.9] | b) S S [0.3] | a"])
def test_what_the_background_expects_is_no_find(models, write, other):
    loaded = models(of_a="S -> a{6,}", of_b="S -> b{6,}", other=other)
    finds = scfgc.spot(loaded, write("in.txt", "a " * 6 + "b " * 8 + "a"), min_score=6)
    assert spans(finds) == [("of_b", 7, 14)]


def test_a_finds_own_parts(run, write):
    write("job.scfg", "S -> Load Haul\nLoad -> a+\nHaul -> b+ c")
    rows = run(
        "spot",
        "job.scfg",
        "--text",
        "c a a b b c b",
        "--min-score",
        "1",
        "--parts",
        "Load,Haul",
        "--json",
    ).records
    assert [(each["part"], each["parent"], each["start"], each["stop"]) for each in rows] == [
        ("job", None, 2, 6),
        ("Load", "job", 2, 3),
        ("Haul", "job", 4, 6),
    ]
    refused = run("spot", "job.scfg", "--text", "a", "--parts", "Lode")
    assert (refused.status, "no model has a part 'Lode'" in refused.err) == (2, True)


@pytest.mark.parametrize(
    "grammar",
    [
        "%every 1s\n%measure turn in deg/s: right < -5 < straight < 5 < left\nS -> right{30s,}@2min",
        "%measure turn in deg/s: right < -5 < straight < 5 < left\nS -> right{30,}@0.99",
    ],
)
def test_a_grammar_with_measures(models, grammar):
    [find] = scfgc.spot(models(circling=grammar), cases.loops(24))
    assert [find.start, find.stop, find.duration] == pytest.approx([100, 340, 240], abs=3)
    assert find.turned == pytest.approx(-3600, abs=30)


def test_a_shape_of_any_size_with_a_measure(models):
    head = "%directions n e s w\n%noise uniform 0.1\n%invariant rotation\n%measure speed: slow < 2 < fast\n"
    side = "({0} & fast){{4,}}@0.8".format
    loaded = models(dash=f"{head}S -> {side('n')} {side('e')} {side('s')}")
    corners = [0, 60j, 60 + 60j, 60]
    quick, slow = (np.interp(np.linspace(0, 3, n), range(4), corners) for n in (46, 181))
    assert [each.model for each in scfgc.spot(loaded, drawn.as_array(quick))] == ["dash"]
    assert not scfgc.spot(loaded, drawn.as_array(slow))


@pytest.mark.parametrize(("rate", "drift"), [(8, 0), (8, 0.5), (12, 0.3), (24, 0.5), (150, 0.5)])
def test_ten_loops_at_any_rate_and_drift(shapes, rate, drift):
    finds = scfgc.spot(shapes, cases.loops(rate, drift, angle=rate))
    assert cases.is_ten_laps(finds)
    assert finds[1].duration == pytest.approx(10 * rate, rel=0.05)


@pytest.mark.parametrize("name", ["ten_coarse_loops.csv", "ten_drifting_loops.csv"])
def test_the_shared_loops(shapes, shared, name):
    assert cases.is_ten_laps(scfgc.spot(shapes, shared / "cases" / "spot" / name))


def test_thermals(shapes, shared):
    covered, circles = cases.thermals(shapes, shared, "olsztyn")
    assert np.mean(covered) >= 0.9
    assert circles <= 2 * len(covered)


def test_the_tractors_fields(shapes, shared):
    surveys, covered = cases.fields(shapes, shared)
    assert len(surveys) <= 4
    assert covered >= 0.9


def test_a_survey_counts_its_legs(shapes):
    rows = [
        piece for leg in range(6) for piece in ((1, 0), *drawn.reversal(0.1, (-1) ** leg, "round"))
    ]
    [find] = scfgc.spot(
        shapes, drawn.observe(drawn.drive(*rows, (1, 0)), np.random.default_rng(1), 400)
    )
    assert (find.model, find.legs, find.laps) == ("lawnmower", 7, None)


def test_a_long_stay_is_not_the_turn_of_a_u_turn(shapes):
    path = np.concatenate([np.arange(100), np.full(600, 100), np.arange(99, -1, -1) + 1j])
    finds = scfgc.spot(shapes, drawn.as_array(path))
    assert [each.model for each in finds] == ["line", "loiter", "line"]
    assert finds[1].duration == pytest.approx(600, abs=5)


def test_jitter_is_no_shape(shapes):
    finds = scfgc.spot(shapes, drawn.brownian_walk(np.random.default_rng(3), 500))
    assert {each.model for each in finds} <= {"line"}


def test_targets_with_nothing_to_read_stop_no_other(shapes):
    tracks = [np.zeros((1, 3)), drawn.as_array(np.arange(3.0)), cases.loops(12)]
    finds = scfgc.spot(shapes, drawn.as_frame(tracks))
    assert cases.is_ten_laps(finds)
    assert scfgc.spot(shapes, tracks[0]).to_frame().columns == finds.to_frame().columns


def test_live_reports_a_find_soon_after_it_ends(shapes):
    spotter, seen = scfgc.LiveSpotter(shapes), []
    for x, y, time in cases.loops(12):
        seen += [(time, each) for each in spotter.add_position("a", time=time, x=x, y=y)]
    assert cases.is_ten_laps([*(each for _, each in seen), *spotter.finish("a")])
    time, circle = seen[1]
    assert [circle.start, circle.stop] == pytest.approx([100, 220], abs=3)
    assert time <= circle.stop + 50


def test_live_input_parts_two_targets_under_one_id(shapes):
    other = cases.loops(16)[:321]
    rows = np.hstack([cases.loops(12), np.add(other, [1e5, 0, 0.5])]).reshape(-1, 3)
    spotter = scfgc.LiveSpotter(shapes)
    with pytest.warns(scfgc.InputWarning, match="same target"):
        finds = [f for x, y, t in rows for f in spotter.add_position("1", time=t, x=x, y=y)]
        finds += spotter.finish("1")
    circles = [(each.id, each.laps) for each in finds if each.model == "circle"]
    assert sorted(circles) == [("1", 10), ("1#2", 10)]


def test_live_input_warns_once_of_outliers(shapes):
    spotter, track = scfgc.LiveSpotter(shapes), cases.loops(12)
    track[[30, 300], 1] += 5000
    with pytest.warns(scfgc.InputWarning, match="1 outlier of 'a'") as caught:
        finds = [f for x, y, t in track for f in spotter.add_position("a", time=t, x=x, y=y)]
        finds += spotter.finish("a")
    assert (len(caught), cases.is_ten_laps(finds)) == (1, True)


def test_live_symbols_are_let_go(models):
    spotter = scfgc.LiveSpotter(models(word="S -> a b a b [0.5] | c c c c"), min_score=3)
    finds = spotter.add_steps(1, ["a"] * (MOST_HELD + 500) + list("bab"))
    assert len(spotter._held[1].items) < MOST_HELD
    assert spans(finds + spotter.finish(1)) == [("word", MOST_HELD + 500, MOST_HELD + 503)]


def test_the_live_command_reads_degrees(run, tmp_path):
    x, y, time = cases.loops(12).T
    frame = pl.DataFrame({"time": time, "lon": 8 + x / 111_000, "lat": y / 111_000})
    frame.write_csv(tmp_path / "in.csv")
    rows = run("spot", "shapes", "in.csv", "--live", "--json").records
    assert [(each["model"], each["laps"]) for each in rows][1:] == [("circle", 10), ("line", None)]


def test_the_plot_has_a_scale_and_enlarges_small_finds(shapes, tmp_path):
    scfgc.plot_finds(scfgc.spot(shapes, cases.loops(12)), tmp_path / "finds.svg")
    picture = (tmp_path / "finds.svg").read_text()
    assert all(f"<!-- {words} -->" in picture for words in ("1. circle", "2000", "320"))
