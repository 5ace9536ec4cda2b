"""Logs with everyday defects keep their answer, and say what was repaired."""

import warnings

import numpy as np
import polars as pl
import pytest
from support import defects, spotting
from support import drawn_shapes as drawn

import scfgc
from scfgc.tracking import settings

pytestmark = pytest.mark.filterwarnings("ignore::scfgc.InputWarning")

# The right shapes, and words of the warning if there must be one.
LOGS = {
    "null_island.csv": (["lawnmower"], "20 outliers"),
    "bounce.csv": (["racetrack"], "24 outliers"),
    "shared_id.csv": (["line", "racetrack"], "same target"),
    "rounded.csv": (["rectangle"], ""),
    "bursts.csv": (["circle"], ""),
    "dead_course.csv": (["racetrack"], "disagree with the positions"),
    "false_zero_speed.csv": (["rectangle"], "disagree with the positions"),
    "wrong_date.gpx": (["zigzag"], "leap"),
    "clock_change.csv": (["line"], "row 201"),
    "newest_first.csv": (["racetrack"], ""),
    "overnight.gpx": (["lawnmower"], ""),
    "nan_rows.csv": (["racetrack"], "skipped 4 rows"),
    "parked.csv": (["loiter"], ""),
    "moored.csv": (["loiter"], ""),
    "moored_with_speed.csv": (["loiter"], ""),
    "noisy_walks.csv": (["line"] * 10, ""),
}


@pytest.fixture(scope="module")
def shapes():
    return scfgc.load_models("shapes")


def best(shapes, source, **options):
    return [each.best for each in scfgc.classify_tracks(shapes, source, **options).values()]


def wander(random, count, lifetime):
    """A receiver's drift, of size 1 on each axis."""
    kept, error = np.exp(-1 / lifetime), defects.gaussian(random, count)
    for at in range(1, count):
        error[at] = kept * error[at - 1] + np.sqrt(1 - kept**2) * error[at]
    return error


def file_of(place, interval=1.0, on_globe=True):
    log = pl.DataFrame({"time": interval * np.arange(len(place))})
    return defects.as_file(defects.moved(log, place), on_globe)


@pytest.mark.parametrize("name", LOGS)
def test_reported_faults(run, shared, name):
    warnings.simplefilter("always")
    expected, words = LOGS[name]
    outcome = run("classify", "shapes", shared / "cases" / "logs" / name, "--json")
    assert sorted(each["best"] for each in outcome.records) == expected
    assert words in outcome.err
    assert ("warning" in outcome.err) == ("repairs" in outcome.records[0]) == bool(words)


@pytest.mark.parametrize("name", ["parked.csv", "moored.csv", "moored_with_speed.csv"])
def test_a_rest_is_one_find_of_few_steps(shapes, shared, name):
    path = shared / "cases" / "logs" / name
    assert [find.model for find in scfgc.spot(shapes, path)] == ["loiter"]
    assert len(scfgc.tracklets(shapes, path)[0]) == 48


@pytest.mark.parametrize("defect", defects.DEFECTS)
def test_each_defect_in_each_shape(shapes, defect):
    random, kept = np.random.default_rng(100), 0
    for number, shape in enumerate(drawn.SHAPES * 2):
        log = defects.spoilt(defects.drawn_log(shape, random), [defect], random)
        kept += shape in best(shapes, defects.as_file(log, on_globe=number % 2))[:2]
    assert kept >= 13


def test_clean_logs_need_no_repair(shapes):
    random = np.random.default_rng(101)
    for shape in drawn.SHAPES * 3:
        with warnings.catch_warnings(action="error"):
            log = defects.as_file(defects.with_velocities(defects.drawn_log(shape, random)), True)
            assert scfgc.classify_tracks(shapes, log)["1"].repairs == {}


@pytest.mark.parametrize(
    ("lifetime", "on_globe"), [(3, True), (30, True), (1000, True), (3, False), (20, False)]
)
def test_a_drifting_receiver_at_rest(shapes, lifetime, on_globe):
    random = np.random.default_rng(102)
    logs = [file_of(3 * wander(random, 900, lifetime), on_globe=on_globe) for _ in range(5)]
    assert [best(shapes, log) for log in logs] == [["loiter"]] * 5


def test_a_small_shape_in_real_metres_is_no_drift(shapes):
    assert best(shapes, file_of(6 * np.exp(2j * np.pi * np.linspace(0, 1, 60)))) == ["circle"]


@pytest.mark.parametrize("on_globe", [False, True])
def test_laps_of_few_fixes_are_not_noise(shapes, on_globe):
    track = spotting.loops(4, drift=0.2)
    place = track[:, :2] @ [1, 1j] + 3 * defects.gaussian(np.random.default_rng(106), len(track))
    assert spotting.is_ten_laps(scfgc.spot(shapes, file_of(place, on_globe=on_globe)))


def test_a_steady_pace_is_not_rounding(shapes):
    place = 50 * np.abs(np.arange(-39, 40))
    [steps] = scfgc.tracklets(shapes, file_of(place + 0j))
    assert steps.motion.estimate.place_error.max() < 0.1


def test_a_short_trip_between_long_moorings_is_believed(shapes):
    trip = np.interp(np.arange(600), [290, 310], [0, 9000]) + 2 * wander(
        np.random.default_rng(0), 600, 3
    )
    [steps] = scfgc.tracklets(shapes, file_of(trip, 180))
    assert steps.repairs == {}
    assert np.abs(steps.motion.shared).sum() == pytest.approx(9000, rel=0.02)


def test_a_pause_hides_nothing_under_a_fixed_period(shapes):
    track = drawn.as_array(np.exp(2j * np.pi * np.linspace(0, 1, 240)))
    track[100:, 2] += 50_000
    assert best(shapes, track, every=5) == ["circle"]


@pytest.mark.parametrize(("wait", "is_gap"), [(60, True), (1000, False)])
def test_a_silence_with_little_progress_may_hide_a_detour(shapes, wait, is_gap):
    track = drawn.as_array(np.append(np.arange(200), np.arange(215, 415)) + 0j)
    track[200:, 2] += wait
    [steps] = scfgc.tracklets(shapes, track)
    assert steps.motion.unseen.sum() == pytest.approx(wait if is_gap else 16, abs=2)


def test_fixes_that_are_mostly_wrong_give_a_reason(shapes):
    random = np.random.default_rng(103)
    place = np.arange(400) * 5.0 + 0j
    wrong = random.random(400) < 0.55
    place[wrong] += 50_000 * defects.gaussian(random, wrong.sum())
    [result] = scfgc.classify_tracks(shapes, file_of(place)).values()
    assert (result.best, "no one target" in result.reason) == (None, True)


def test_a_third_of_the_fixes_may_be_wild(shapes):
    random, place = np.random.default_rng(103), 500 * np.exp(2j * np.pi * np.linspace(0, 1, 400))
    wrong = random.random(400) < 0.3
    place[wrong] += 5_000 * defects.gaussian(random, wrong.sum())
    [result] = scfgc.classify_tracks(shapes, file_of(place)).values()
    assert (result.best, result.repairs["outliers"]) == (
        "circle",
        pytest.approx(wrong.sum(), abs=3),
    )


def test_one_bad_target_stops_no_other(shapes):
    line = np.column_stack([np.arange(20.0), np.zeros(20), 60 * np.arange(20)])
    stray = np.add(line, [0, 0, 1.7e9])
    stray[7, 2] = 0
    results = scfgc.classify_tracks(shapes, drawn.as_frame([line, stray]), every=60)
    assert [(each.best, each.repairs) for each in results.values()] == [
        ("line", {}),
        ("line", {"clock": 2}),
    ]
    huge = scfgc.classify_tracks(shapes, drawn.as_frame([line * [1e9, 1, 1], line]), step=1)
    assert [each.best for each in huge.values()] == [None, "line"]
    assert "2,000,000 steps" in huge["0"].reason


def test_speed_and_turn_rate_come_with_honest_errors(shapes):
    random, angles = np.random.default_rng(104), np.arange(600) / 50
    place = 100 * np.exp(-1j * angles) + defects.gaussian(random, 600)
    motion = scfgc.tracklets(shapes, drawn.as_array(place))[0].motion
    for found, true, error in [
        (motion.speed, 2.0, motion.estimate.velocity_error),
        (motion.turn_rate, 0.02, motion.turn_rate_error),
    ]:
        assert np.median(found) == pytest.approx(true, rel=0.05)
        assert np.mean(np.abs(found - true) < 2 * error) > 0.9
    assert np.median(motion.estimate.velocity_error) < 0.2


def test_the_smoother_equals_least_squares(either_path):
    from scfgc.tracking.fixes import Fixes
    from scfgc.tracking.smoothing import Model, Smoother

    random, count = np.random.default_rng(105), 30
    time, place = np.cumsum(random.uniform(0.5, 2, count)), defects.gaussian(random, count)
    speeds = defects.gaussian(random, count)
    fixes, first = (
        Fixes(time, place, speeds, np.arange(count), np.ones((count, 1))),
        np.arange(count) == 0,
    )
    found = Smoother(fixes, 1.0, first, first & False).smooth(Model(1, 0.3, 2, 4), speeds, 0.7)
    # Each row is one independent unit error: its terms in position, velocity and drift, and its value.
    rows, values = [], []

    def add(value, deviation, *terms):
        rows.append(np.zeros(3 * count))
        for at, part, weight in terms:
            rows[-1][3 * at + part] = weight / deviation
        values.append(value / deviation)

    add(0, np.sqrt(2), (0, 2, 1))
    for at in range(count):
        add(place[at], 1, (at, 0, 1), (at, 2, 1))
        add(speeds[at], np.sqrt(0.7), (at, 1, 1))
        if at:
            dt = time[at] - time[at - 1]
            kept = 1 / (1 + dt / 4 + (dt / 4) ** 2 / 2)
            add(0, np.sqrt(2 * (1 - kept**2)), (at, 2, 1), (at - 1, 2, -kept))
            add(0, np.sqrt(0.3 * dt), (at, 1, 1), (at - 1, 1, -1))
            mean_speed = (at, 1, -dt / 2), (at - 1, 1, -dt / 2)
            add(0, np.sqrt(0.3 * dt**3 / 12), (at, 0, 1), (at - 1, 0, -1), *mean_speed)
    spread = np.linalg.inv(np.transpose(rows) @ rows)
    solved, errors = spread @ np.transpose(rows) @ values, np.sqrt(np.diag(spread))
    assert found.place == pytest.approx(solved[0::3], abs=1e-3)
    assert found.velocity == pytest.approx(solved[1::3], abs=1e-3)
    assert found.place_error == pytest.approx(errors[0::3], abs=1e-3)
    assert found.velocity_error == pytest.approx(errors[1::3], abs=1e-3)
    turning = np.diff(np.eye(3 * count)[1::3], axis=0)
    assert found.turning_error[1:] ** 2 == pytest.approx(
        np.diag(turning @ spread @ turning.T), abs=1e-3
    )


def test_the_settings_are_few():
    assert len([name for name in vars(settings) if name.isupper()]) <= 20
