import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from support import drawn_shapes as drawn
from support.cases import each_case
from support.modules import import_file

SQUARE = np.interp(np.arange(81), [0, 20, 40, 60, 80], [0, 20j, 20 + 20j, 20, 0])


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def rows(name, path, times=None, **more):
    times = np.arange(len(path)) if times is None else times
    return pl.DataFrame({"id": name, "time": times, "x": path.real, "y": path.imag, **more})


@each_case("scenarios")
@pytest.mark.parametrize("fusion", ["joint", "exact", "log", "linear"])
def test_the_papers_scenarios(run, case, fusion):
    lines = json_lines(
        *({"id": 1, "sensor": k, "symbols": list(v)} for k, v in case["sensors"].items())
    )
    options = ("classify", "intent", "-", "--json", "--fusion", fusion, "--per-sensor")
    [record] = run(*options, stdin=lines).records
    assert record["posterior"] == pytest.approx(case["finished"][fusion], abs=1e-9)
    assert record["sensors"]["cam1"] == pytest.approx(case["finished"]["sensors"]["cam1"], abs=1e-9)
    live = run(*options, "--live", stdin=lines + json_lines({"id": 1, "end": True})).records
    assert len(live) == sum(map(len, case["sensors"].values())) + 1
    assert live[-2]["posterior"] == pytest.approx(case["unfinished"][fusion], abs=1e-9)
    assert live[-1]["posterior"] == pytest.approx(case["finished"][fusion], abs=1e-9)


@pytest.mark.parametrize("flags", [[], ["--standalone"]])
def test_a_set_compiles_to_one_module_with_fusion(run, tmp_path, flags):
    assert run("compile", "intent", "-o", "intent_models.py", *flags).status == 0
    models = import_file(tmp_path / "intent_models.py").models
    assert models.classify({"one": "aabbxxxx", "two": "xxxxccdd"}, fusion="log").best == "rectangle"
    assert (
        run("classify", "intent_models.py", "--text", "aabcc", "--json").records[0]["best"] == "arc"
    )


def test_labels_give_accuracy_and_a_lone_point_gives_a_reason(run):
    table = pl.concat(
        [
            rows("lap", SQUARE, label="rectangle"),
            rows("dot", SQUARE[:1], label="arc"),
            rows("up", SQUARE[:20], label="line_a"),
        ]
    )
    outcome = run("classify", "intent", "-", "--json", stdin=table.write_csv())
    assert [(each["best"], each.get("reason")) for each in outcome.records] == [
        ("rectangle", None),
        (None, "one position has no heading"),
        ("line_a", None),
    ]
    assert "accuracy: 2 of 3 (66.7%)" in outcome.err
    assert outcome.err.splitlines()[2].split() == ["arc", ".", ".", ".", "1"]


def test_tracklets_feed_classify_and_positions_feed_parse(run, write):
    tracks = write("in.csv", rows("lap", SQUARE).write_csv())
    steps = run("tracklets", tracks, "--models", "intent", "--step", 10)
    assert steps.out == "lap: a a b b c c d d\n"
    piped = run("classify", "shapes", "-", "--json", stdin=run("tracklets", tracks, "--json").out)
    assert piped.records[0]["posterior"] == pytest.approx(
        run("classify", "shapes", tracks, "--json").records[0]["posterior"], abs=1e-4
    )
    [parsed] = run("parse", "intent/rectangle", tracks, "--step", 10, "--tree", "--json").records
    assert parsed["tree"] == "(S (A a) (X (A a) (B b (B b)) (C c)) (C c) (D d (D d)))"


def test_a_blind_spots_far_side_says_which_way_it_went(run, write, tmp_path):
    for side, name in ((1, "e"), (-1, "w")):
        path = np.interp(np.arange(61), [0, 20, 40, 60], [0, 20j, 20j + 20 * side, 40j + 20 * side])
        seen = np.r_[0:21, 40:61]
        write("m/jog.scfg", "%directions n e s w\nS -> n+ (e+ | w+) n+")
        tracks = write("in.csv", rows("t", path[seen], seen).write_csv())
        [record] = run(
            "classify", "m", tracks, "--fill", "--next", "--json", "--plot", "p.svg"
        ).records
        assert record["filled"][24][name] > 0.99
        assert record["next"]["n"] + record["end"] == pytest.approx(1)
        assert "unseen" in (tmp_path / "p.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--weights", "cam1"], "cam1=2"),
        (["--weights", "cam9=2"], "sensors are cam1"),
        (["--weights", "cam1=-1"], "from 0 up"),
        (["--plot", "out.gif"], ".png"),
        (["--step", "2"], "--step is for positions"),
        (["--beam", "5"], "between 0 and 1"),
    ],
)
def test_bad_options(run, arguments, words):
    outcome = run(
        "classify",
        "intent",
        "-",
        *arguments,
        stdin=json_lines({"sensor": "cam1", "symbols": ["a"]}),
    )
    assert outcome.status == 2
    assert words in outcome.err


def test_live_positions_from_interleaved_targets_and_sensors(run):
    times = np.arange(81)
    table = pl.concat(
        [
            rows("lap", SQUARE[:45], times[:45], sensor="one"),
            rows("lap", SQUARE[35:], times[35:], sensor="two"),
            rows("up", SQUARE[:20], times[:20], sensor="one"),
        ]
    ).sort("time", maintain_order=True)
    records = run(
        "classify",
        "intent",
        "-",
        "--live",
        "--step",
        5,
        "--idle",
        30,
        "--json",
        stdin=table.write_csv(),
    ).records
    finished, _ = (each for each in records if each.get("finished"))
    assert (finished["id"], finished["best"], finished["step"]) == ("up", "line_a", 4)
    assert records.index(finished) < len(records) - 5
    assert (records[-1]["best"], records[-1]["step"]) == ("rectangle", 16)
    assert "--step" in run("classify", "intent", "-", "--live", stdin=table.write_csv()).err


def test_live_stops_outliers_and_silences(run):
    path = np.concatenate([np.arange(30), np.full(40, 30), np.arange(30, 90)]) + 0j
    path[10] = 1e5j
    seen = np.r_[0:90, 110:130]
    outcome = run(
        "classify",
        "shapes",
        "-",
        "--live",
        "--step",
        2,
        "--json",
        stdin=rows("t", path[seen], seen).write_csv(),
    )
    steps = [each["step"] for each in outcome.records]
    assert "1 outlier" in outcome.err
    assert max(np.diff(steps)) == pytest.approx(11, abs=1)
    assert steps[-1] == pytest.approx(45 + 20, abs=3)


def test_live_answers_before_its_input_ends():
    command = [sys.executable, "-m", "scfgc", "classify", "intent", "-", "--live", "--json"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        for step in (1, 2):
            print(json.dumps({"id": "p", "symbols": ["b"]}), file=process.stdin, flush=True)
            record = json.loads(process.stdout.readline())
            assert (record["step"], record["best"]) == (step, "line_b")


def test_threads_give_the_same_lines_in_the_same_order(run, write, monkeypatch):
    # Interpreted and compiled kernels differ in the last digits.
    monkeypatch.setattr("scfgc.runtime.kernels.jit.Runner.policy", "always")
    random = np.random.default_rng(0)
    tracks = write(
        "in.csv", drawn.as_frame([drawn.drifting_walk(random) for _ in range(40)]).write_csv()
    )
    assert (
        run("classify", "shapes", tracks, "--json", "--jobs", 1).out
        == run("classify", "shapes", tracks, "--json", "--jobs", 3).out
    )


def test_an_output_that_cannot_be_used_is_refused_before_the_work(run, tmp_path):
    (tmp_path / "fleet").mkdir()
    rows("lap", SQUARE).write_parquet(tmp_path / "fleet" / "part.parquet")
    assert "is an input" in run("classify", "intent", "fleet", "-o", "fleet/part.parquet").err
    assert "no folder" in run("classify", "intent", "fleet", "-o", "absent/out.csv").err
    (tmp_path / "piped.jsonl").symlink_to(".stdin")
    assert "is an input" in run("classify", "intent", "-", "-o", "piped.jsonl", stdin="abc").err
