"""Positions as they arrive: the same answers as a batch, whatever else the stream holds."""

import gc
import tracemalloc

import numpy as np
import pytest
from support import defects
from support import drawn_shapes as drawn

import scfgc


@pytest.fixture(scope="module")
def shapes():
    return scfgc.load_models("shapes")


def live(run, text, *options):
    outcome = run(
        "classify", "shapes", "-", "--live", "--json", *options or ("--step", 10), stdin=text
    )
    ends = {each["id"]: each for each in outcome.records if each.get("finished")}
    assert len(ends) == sum("finished" in each for each in outcome.records)
    return ends, outcome


def eastward(times, lines=None):
    rows = [f"a,{time},{10 * at},0" for at, time in enumerate(times)]
    for at, line in (lines or {}).items():
        rows.insert(at, line)
    return "\n".join(["id,time,x,y", *rows])


def test_noisy_shapes_agree_with_a_batch(shapes):
    random, agreed = np.random.default_rng(100), 0
    for shape in drawn.SHAPES * 6:
        track = drawn.observe(drawn.outline(shape, random), random, 150, 0.03)
        [steps] = scfgc.tracklets(shapes, track)
        step = np.abs(steps.motion.shared).sum() / len(steps)
        follower = scfgc.LiveClassifier(shapes, step=step)
        for x, y, time in track.tolist():
            follower.add_position("1", x=x, y=y, time=time)
        batch = scfgc.classify_tracks(shapes, track, step=step)["1"]
        agreed += follower.finish("1")[-1].best == batch.best
    assert agreed >= 40


def test_noisy_walks_are_lines(run, shared):
    ends, _ = live(run, (shared / "cases" / "logs" / "noisy_walks.csv").read_text())
    assert [each["best"] for each in ends.values()] == ["line"] * 10


@pytest.mark.parametrize(
    "defect", [each for each in defects.DEFECTS if each not in ("newest_first", "pause")]
)
def test_each_defect(run, defect):
    random = np.random.default_rng(101)
    log = defects.drawn_log("racetrack", random)
    step = np.abs(np.diff(defects.places(log)[::5])).sum() / 48
    file = defects.as_file(
        defects.DEFECTS[defect](log, random, 0.5, abs(defects.places(log)).max()), True
    )
    ends, _ = live(run, file.write_csv(), "--step", step)
    assert "racetrack" in [each["best"] for each in ends.values()]


@pytest.mark.parametrize("line", ["b,20,oops,0", "a,20", "a,,5,0", "a,20,NaN,NaN", '"a,1,2,3,4,5'])
@pytest.mark.parametrize("at", [0, 20])
def test_a_bad_row_is_skipped(run, line, at):
    ends, outcome = live(run, eastward(range(30), {at: line}))
    assert [(name, each["best"], each["step"]) for name, each in ends.items()] == [
        ("a", "line", 29)
    ]
    assert f"skipped standard input, line {at + 2}" in outcome.err


def test_bad_bytes_and_bad_json_are_skipped(run, write):
    rows = eastward(range(30), {9: "a,9,@,0"}).encode().replace(b"@", b"\xff\0")
    assert "line 11" in run("classify", "shapes", write("in.csv", rows), "--live", "--step", 10).err
    lines = '{"id":"a","symbols":["en"]}\n{"id":"b","symb\n{"id":"a","symbols":["wa"]}'
    for command in ("classify", "activities"):
        outcome = run(command, "lobby", "-", "--live", "--json", stdin=lines)
        assert [each["step"] for each in outcome.records] == [1, 2]
        assert "skipped standard input:2" in outcome.err


def test_a_header_that_cannot_be_used_is_an_error(run):
    outcome = run("classify", "shapes", "-", "--live", "--step", 1, stdin="a,b\n1,2\n3,4")
    assert (outcome.status, "--columns" in outcome.err) == (2, True)


def test_one_wild_time_harms_no_target(run):
    own, _ = live(run, eastward([*range(10), 100_000, *range(11, 30)]))
    other, _ = live(run, eastward(range(30), {10: "b,100000,100,0"}))
    for ends in (own, other):
        assert (ends["a"]["best"], ends["a"]["step"]) == ("line", 29)
    assert "clock" in own["a"]["repairs"]
    assert other["b"]["best"] is None


@pytest.mark.parametrize(
    "form", ["%H:%M:%S", "%d/%m/%Y %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%d %b %Y %H:%M"]
)
def test_midnight_and_a_new_month(run, form):
    moments = np.datetime64("2024-01-31T23:45:00") + np.arange(30) * np.timedelta64(60, "s")
    times = [each.strftime(form) for each in moments.tolist()]
    ends, outcome = live(run, eastward(times), "--every", 60)
    assert (ends["a"]["best"], ends["a"]["step"], outcome.err.count("warning")) == ("line", 29, 0)


@pytest.mark.parametrize("clock", ["runs on", "starts again", "none"])
def test_memory_is_flat_as_targets_come_and_go(clock, monkeypatch):
    monkeypatch.setattr("scfgc.workflows.silences.IDLE_INTERVALS", 50)
    follower = scfgc.LiveClassifier(scfgc.compile("%directions n e s w\nS -> e+"), step=10)
    follower.add_position("lone", x=0, y=0, time=None if clock == "none" else 0)
    finished, sizes = 0, []
    tracemalloc.start()
    for target in range(600):
        for at in range(6):
            time = {"runs on": 6 * target + at, "starts again": at, "none": None}[clock]
            results = follower.add_position(str(target), x=10 * at, y=0, time=time)
            finished += sum(each.finished for each in results)
        if target in (199, 599):
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert finished >= 585
    assert sizes[1] - sizes[0] < 200_000
