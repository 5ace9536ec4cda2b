import json
import pickle

import numpy as np
import polars as pl
import pytest
from distributed import LocalCluster
from support import drawn_shapes as drawn

import scfgc
from scfgc.workflows.targets import Target

SOARING = """
%every 2s
%measure turn in deg/s: left < -6.5 < straight < 6.5 < right
Flight -> Glide (Thermal Glide)*@0.95
Glide -> (straight [0.8] | left | right)+@3min
Thermal -> left{1min,}@3min | right{1min,}@3min
"""
MEALS = """
Day -> (Meal | _Rest)+
Meal -> Cook Bite+
Cook -> c+
Bite -> b | d
_Rest -> r
"""
NOON = np.datetime64("2024-05-26T12:00:00")


def flight(id="glider", seconds=500):
    """North at 25 m/s, with four circles to the right from 200 s to 320 s, climbing at 2 m/s."""
    time = np.arange(seconds + 1)
    circles = (time > 200) & (time <= 320)
    path = np.cumsum(25j * np.exp(-1j * np.radians(12) * np.cumsum(circles)))
    columns = {"id": id, "time": [f"{NOON + each}Z" for each in time.tolist()]}
    columns |= {"lon": path.real / 111_320, "lat": path.imag / 110_574}
    columns |= {"altitude (m)": 1000 + 2 * np.cumsum(circles)}
    return pl.DataFrame(columns | {"truth": np.where(circles, "THERMAL", "glide")})


def seconds_of(time):
    return int((np.datetime64(time.removesuffix("Z")) - NOON).astype(int))


@pytest.fixture
def soaring(write):
    return write("soaring.scfg", SOARING), write("flight.csv", flight().write_csv())


@pytest.fixture
def meals(write):
    return write("meals.scfg", MEALS)


def rows(records, *keys):
    return [tuple(record[key] for key in keys) for record in records]


def test_symbols(run, meals):
    found = run("segment", meals, "--text", "r c c b d c b", "--json").records
    assert rows(found, "part", "index", "parent", "start", "stop") == [
        ("Meal", 1, None, 2, 5),
        ("Cook", 1, "Meal", 2, 3),
        ("Meal", 2, None, 6, 7),
        ("Cook", 2, "Meal", 6, 6),
    ]
    assert set(rows(found, "duration", "length", "turned", "climbed")) == {(None,) * 4}
    chosen = run("segment", meals, "--text", "r c b d", "--parts", "Bite,_Rest")
    assert chosen.out.splitlines() == [
        "1: _Rest 1 from 1 to 1, probability 1.000",
        "1: Bite 1 from 3 to 3, probability 1.000",
        "1: Bite 2 from 4 to 4, probability 1.000",
    ]
    fixes = run("segment", meals, "--text", "r c b", "--per-fix", "--json").records
    assert rows(fixes, "time", "part") == [(1, None), (2, "Cook"), (3, "Meal")]


def test_a_target_with_no_parse_gives_a_reason_and_stops_no_other(run, write, meals):
    lines = write("in.txt", "c b r b\nr c c\nc b\n")
    stuck, early, *fine = run("segment", meals, lines, "--json").records
    assert stuck["reason"].startswith("it stopped fitting at step 4, where the grammar expected")
    assert (stuck["part"], "ends at step 3" in early["reason"], len(fine)) == (None, True, 2)
    for live in ([], ["--live"]):
        found = run("segment", meals, lines, "--json", "--unfinished", *live).records
        own = sorted(rows((each for each in found if each["id"] == 2), "part", "start", "stop"))
        assert own == [("Cook", 2, 3), ("Meal", 2, 3)]


def test_positions_have_times_and_sizes(run, soaring):
    first, thermal, last = run("segment", *soaring, "--json").records
    assert (first["start"], last["stop"]) == ("2024-05-26T12:00:00Z", "2024-05-26T12:08:20Z")
    assert (first["stop"], thermal["stop"]) == (thermal["start"], last["start"])
    assert [seconds_of(thermal[key]) for key in ("start", "stop")] == pytest.approx(
        [200, 320], abs=2
    )
    assert thermal["duration"] == seconds_of(thermal["stop"]) - seconds_of(thermal["start"])
    sizes = [thermal[key] for key in ("length", "turned", "climbed", "probability")]
    assert sizes == pytest.approx([3000, 1440, 240, 1], rel=0.03)
    frame = scfgc.segment(*soaring).to_frame()
    assert frame.to_dicts() == [pytest.approx(each) for each in (first, thermal, last)]


def test_positions_that_stop_fitting_say_when(write):
    text = "%every 2s\n%measure turn in deg/s: left < 0 < right\nS -> Turn\nTurn -> .{10s}"
    table = pl.concat([flight(), flight("dot", 0)])
    long, dot = scfgc.segment(scfgc.compile(text), table)
    assert "stopped fitting at 2024-05-26T12:00:10Z" in long.reason
    assert (dot.id, dot.part, bool(dot.reason)) == ("dot", None, True)


def test_positions_with_no_times_have_row_numbers():
    parser = scfgc.compile("%directions n e s w\nS -> Up Across\nUp -> n+\nAcross -> e+")
    corner = np.array([(0, k) for k in range(20)] + [(k, 20) for k in range(21)], float)
    parts = scfgc.segment(parser, corner, step=2)
    assert [(each.start, each.stop, each.duration) for each in parts] == [
        (1, 21, None),
        (21, 41, None),
    ]
    assert [each["part"] for each in parts.per_fix()] == ["Up"] * 20 + ["Across"] * 21


def test_every_fix_gets_a_row_even_an_outlier(run, write, soaring):
    table = flight().with_columns(pl.col("lat") + 5 * (pl.int_range(pl.len()) == 250))
    outcome = run(
        "segment", soaring[0], write("wild.csv", table.write_csv()), "--per-fix", "--json"
    )
    assert "1 outlier" in outcome.err
    assert [each["time"] for each in outcome.records] == table["time"].to_list()
    assert outcome.records[250]["part"] == "Thermal"


def test_geojson_and_plots(run, soaring, meals, tmp_path):
    assert run("segment", *soaring, "-o", "parts.geojson", "--plot", "parts.svg").status == 0
    features = json.loads((tmp_path / "parts.geojson").read_text())["features"]
    assert [each["properties"]["part"] for each in features] == ["Glide", "Thermal", "Glide"]
    assert sum(len(each["geometry"]["coordinates"]) for each in features) == 501 + 2
    picture = (tmp_path / "parts.svg").read_text()
    for words in ("2 km", "12:04", "turn (deg/s)", "altitude (m)", "Thermal", "straight"):
        assert f"<!-- {words} -->" in picture
    assert run("segment", meals, "--text", "r c b", "--plot", "meals.svg").status == 0
    assert "<!-- Cook -->" in (tmp_path / "meals.svg").read_text()


def test_scores_by_column_and_by_intervals(run, write, soaring):
    by_column = run("segment", *soaring, "--columns", "part=truth").err
    right = int(by_column.split()[1])
    assert f"accuracy: {right} of 501" in by_column
    assert right >= 497
    assert "edit score: 100.0%\nF1 at an overlap of 0.5: 100.0%" in by_column
    lines = "id,part,start,stop\nother,glide,2024-05-26T09:00Z,2024-05-26T10:00Z\n"
    lines += "glider,thermal,2024-05-26T12:03:21Z,2024-05-26T14:05:20+02:00"
    by_file = run("segment", *soaring, "--labels", write("labels.csv", lines)).err
    assert "left out 1 interval" in by_file
    assert f"accuracy: {right} of 501" in by_file


def test_scores_worked_by_hand(write):
    parser = scfgc.compile("S -> (A B)+\nA -> a+\nB -> b+")
    parts = scfgc.segment(parser, write("in.txt", "a a a b a b b b b b"))
    scores = scfgc.score_parts(
        parts, [scfgc.Interval(None, "a", 1, 5), scfgc.Interval(None, "B", 6, 10)]
    )
    assert (scores.accuracy, scores.edit) == (0.9, 0.5)
    assert scores.parts == {"A": scfgc.Score(5, 4, 4), "B": scfgc.Score(5, 6, 5)}
    assert scores.f1 == pytest.approx(2 * 2 / (2 + 4))


def test_live_positions_give_the_same_parts(run, soaring):
    whole = run("segment", *soaring, "--json").records
    live = run("segment", *soaring, "--json", "--live").records
    keys = ("part", "index", "start", "stop", "duration")
    assert rows(live, *keys) == rows(whole, *keys)
    for key, room in {"length": 3, "turned": 2, "climbed": 1, "probability": 0.01}.items():
        assert [e[key] for e in live] == pytest.approx([e[key] for e in whole], abs=room)
    refused = run("segment", soaring[0], "flight.igc", "--live")
    assert (refused.status, "read whole" in refused.err) == (2, True)


def test_a_live_part_comes_once_it_cannot_change():
    live = scfgc.LiveSegmenter(scfgc.compile(MEALS), parts=["Meal"])
    assert live.add_steps("p", "c b b") == []
    [meal] = live.add_steps("p", "r r")
    assert (meal.start, meal.stop, meal.probability, live.finish("p")) == (1, 3, 1, [])


def test_the_lag_settles_what_input_never_would():
    parser = scfgc.compile("S -> (A b)+ x [0.6] | (B b)+ y\nA -> a+\nB -> a+")
    live = scfgc.LiveSegmenter(parser, lag=10)
    assert live.add_steps(1, "aab" * 3) == []
    first, _ = live.add_steps(1, "a")
    assert (first.part, first.stop, first.probability) == ("A", 2, pytest.approx(0.6))
    *parts, last = live.add_steps(1, "aby")
    assert [each.stop for each in parts] == [8, 11]
    assert last.reason == "it stopped fitting at step 13; a longer lag may let it fit"


@pytest.mark.parametrize(
    "text", [MEALS, "S -> S Meal | r\nMeal -> c b+ r", "S -> Long\nLong -> . Long | r"]
)
def test_live_memory_is_flat(text):
    live, sizes = scfgc.LiveSegmenter(scfgc.compile("%terminals b c d r\n" + text), lag=50), []
    live.add_steps(1, "r")
    for _ in range(2):
        for _ in range(30):
            assert not any(each.reason for each in live.add_steps(1, "cbbr" * 5))
        division = live._divisions[1]
        kept = (division._waiting, division._times, division._bounds, division._outline._frames)
        sizes.append(len(pickle.dumps((*kept, division._outline._ended))))
    assert sizes[1] < 1.1 * sizes[0]


def test_a_cluster_answers_as_one_machine_does(run, soaring, tmp_path):
    pl.concat([flight(name) for name in "abc"]).write_parquet(fleet := tmp_path / "fleet.parquet")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
    with LocalCluster(n_workers=1, worker_dashboard_address="127.0.0.1:0", **settings) as cluster:
        for flags in ([], ["--per-fix"]):
            command = ("segment", soaring[0], fleet, "--json", *flags)
            shared = run(*command, "--scheduler", cluster.scheduler_address).records
            assert shared == [pytest.approx(each) for each in run(*command).records]
        parts = scfgc.segment(soaring[0], fleet, scheduler=cluster.scheduler_address)
    assert len(parts) == 9
    with pytest.raises(scfgc.InputError, match="stayed on the cluster"):
        parts.per_fix()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--parts", "Meel"], "did you mean Meal?"),
        (["--parts", ","], "names nothing"),
        (["-o", "parts.geojson"], "needs latitude and longitude"),
        (["--live", "--per-fix"], "--live cannot be used with --per-fix"),
        (["--live", "--lag", 1], "from 2 up"),
        (["--lag", 9], "only for live input"),
        (["--labels", "late.csv"], "no fix lies in a labelled interval"),
        (["--labels", "soon.csv"], "soon.csv, line 2: 'soon' in column 'start'"),
    ],
)
def test_mistakes(run, write, meals, arguments, message):
    write("late.csv", "part,start,stop\nMeal,8,9")
    write("soon.csv", "part,start,stop\nMeal,soon,9")
    outcome = run("segment", meals, "--text", "c b", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_find_is_a_part():
    random = np.random.default_rng(0)
    table = drawn.as_frame([drawn.observe(drawn.outline("circle", random), random)])
    [find] = scfgc.spot("shapes", table)
    assert isinstance(find, scfgc.Part)
    assert [*find.fields][:5] == ["id", "model", "start", "stop", "score"]
    assert (find.part, find.index, find.duration) == ("circle", 1, find.stop - find.start)
    assert abs(find.turned) > 270


def test_activities_read_positions_and_give_parts(run, soaring):
    command = ("activities", *soaring, "--activities", "Glide,Thermal", "--json")
    parts = run(*command, "--smooth", "--per-part").records
    keys = ("part", "index", "start", "stop", "duration", "length")
    assert rows(parts, *keys) == rows(run("segment", *soaring, "--json").records, *keys)
    steps = run(*command, "--smooth").records
    assert rows(steps[130:131], "time", "label", "part") == [
        ("2024-05-26T12:04:20Z", *["Thermal"] * 2)
    ]
    exact = (*command, "--method", "exact")
    whole, live = (rows(run(*exact, *more).records, "time", "label") for more in ([], ["--live"]))
    assert [time for time, _ in live] == [time for time, _ in whole]
    assert (len(whole), live[110:]) == (250, whole[110:])
    recogniser = scfgc.Recogniser(soaring[0], ["Glide", "Thermal"])
    found = scfgc.recognise(recogniser, flight(), smooth=True).parts
    assert [each.fields for each in found] == [pytest.approx(each) for each in parts]


def test_smoothed_symbols_as_parts():
    parts = scfgc.Recogniser("lobby").smooth("en wa ex mp pd wa").as_parts()
    assert [(each.part, each.start, each.stop) for each in parts] == [
        ("PT", 1, 3),
        ("LB", 4, 5),
        ("BI", 6, 6),
    ]


@pytest.mark.parametrize("more", ["", "%terminals a b c d\n%measure turn: left < 0 < right\n"])
def test_a_gap_does_not_go_to_the_name_with_the_likeliest_symbol(more):
    parser = scfgc.compile(
        more + "Day -> Go (Stay Go)*\nGo -> (a | b | c)+@0.9\nStay -> (d [0.99] | a)+@0.9"
    )
    steps = ["a", "b", *[None] * 40, "c"]
    live = scfgc.LiveSegmenter(parser)
    assert [each.part for each in live.add_steps(1, steps) + live.finish(1)] == ["Go"]
    assert [each.part for each in scfgc.segment(parser, Target(1, {None: steps}))] == ["Go"]
    assert "Stay" in str(parser.best_tree(steps))


def test_a_gap_adds_its_straight_line_to_the_length():
    whole = flight(seconds=180)
    [glide] = scfgc.segment(scfgc.compile(SOARING), pl.concat([whole[:60], whole[120:]]))
    assert glide.length == pytest.approx(25 * glide.duration, rel=0.01)
