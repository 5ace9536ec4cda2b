import warnings
from collections import Counter

import numpy as np
import polars as pl
import pytest
from support.drawn_shapes import as_array

import scfgc


@pytest.fixture(scope="module")
def compass():
    return scfgc.compile("%directions n ne e se s sw w nw\n%still stop 0.01\nS -> n+")


def likeliest(parser, source, sensor=0, **options):
    [found] = scfgc.tracklets(parser, source, **options)
    return [max(step, key=step.get) if step else None for step in found.steps(sensor)]


def legs(steps):
    return [step for step, previous in zip(steps, ["", *steps], strict=False) if step != previous]


def east(count=60):
    return as_array(np.arange(count) + 0j)


def test_size_speed_and_sampling_do_not_matter(compass):
    corners = np.array([0, 1j, 1 + 1j, 1, 0])
    uneven = np.sort(np.concatenate([np.arange(5), np.random.default_rng(0).uniform(0, 4, 400)]))
    dense = np.interp(uneven, np.arange(5), corners) * 1e4
    timed = np.column_stack([dense.real, dense.imag, uneven + np.maximum(uneven - 2, 0)])
    for track in (as_array(corners)[:, :2], timed):
        steps = likeliest(compass, track)
        assert [steps[at : at + 9] for at in (1, 14, 26, 38)] == [[each] * 9 for each in "nesw"]
        assert len(steps) == pytest.approx(48, abs=1)


def test_laps_get_more_steps(compass):
    circle = as_array(np.exp(2j * np.pi * np.linspace(0, 5, 600)))
    assert len(likeliest(compass, circle)) == pytest.approx(5 * 48, rel=0.05)


def test_a_fixed_length_or_period(compass, with_flags):
    assert likeliest(compass, east(101), step=10) == ["e"] * 10
    assert likeliest(compass, east(101), every=25) == ["e"] * 4
    with pytest.raises(scfgc.LimitError, match="larger --step"):
        likeliest(compass, east(), step=1e-9)


def test_east_across_the_antimeridian(compass):
    longitudes = (np.linspace(179.9, 180.1, 30) + 180) % 360 - 180
    assert set(likeliest(compass, pl.DataFrame({"lat": [10.0] * 30, "lon": longitudes}))) == {"e"}


def test_headings_either_side_of_north(compass):
    headings = np.radians(np.resize([359, 1, 0.5, 359.5], 80))
    assert set(likeliest(compass, as_array(np.cumsum(1j * np.exp(-1j * headings))))) == {"n"}


def test_jitter_is_a_stop_or_else_no_step(compass):
    jitter = as_array(np.random.default_rng(0).normal(size=(100, 2)) @ [1, 1j])
    assert set(likeliest(compass, jitter)) == {"stop"}
    [found] = scfgc.tracklets(scfgc.load("intent/arc"), jitter)
    assert (len(found), bool(found.reason)) == (0, True)


def test_a_stale_fix_is_no_stop_but_a_real_wait_is(compass):
    stale, waits = east(), east()
    stale[20:30, 0] = stale[20, 0]
    waits[:, 0] = np.cumsum((np.arange(60) < 20) | (np.arange(60) >= 40))
    assert set(likeliest(compass, stale)) == {"e"}
    assert legs(likeliest(compass, waits)) == ["e", "stop", "e"]
    assert Counter(likeliest(compass, waits))["stop"] == pytest.approx(24, abs=2)


@pytest.mark.parametrize("rows", [[30], [0], [59], [30, 31]])
def test_an_outlier_is_left_out_and_counted(compass, rows):
    track = east()
    track[rows, 1] = 1e5
    with pytest.warns(UserWarning, match=f"left out {len(rows)} outlier"):
        assert set(likeliest(compass, track)) == {"e"}


def test_an_outlier_in_a_very_short_track(compass):
    track = east(5)
    track[2, 1] = 1e5
    with pytest.warns(UserWarning, match="1 outlier"):
        assert set(likeliest(compass, track)) == {"e"}


def test_a_sharp_reversal_is_no_outlier(compass):
    with warnings.catch_warnings(action="error"):
        steps = likeliest(compass, as_array(np.abs(np.arange(-30, 31)) + 0j))
    assert Counter(steps) == {"w": 24, "e": 24}


def test_a_silence_is_unknown_steps_that_its_far_side_can_tilt(compass):
    track = np.delete(east(101), np.s_[26:75], axis=0)
    steps = likeliest(compass, track)
    assert legs(steps) == ["e", None, "e"]
    assert steps.count(None) == 24
    assert set(likeliest(compass, track, bridge_gaps=True)) == {"e"}


def test_noise_is_smoothed(compass):
    track = east(400)
    track[:, :2] += np.random.default_rng(0).normal(0, 4, (400, 2))
    assert Counter(likeliest(compass, track))["e"] >= 46


def test_the_users_velocities_are_used(compass):
    noise = np.random.default_rng(0).normal(0, 50, (2, 40))
    frame = pl.DataFrame(
        {"t": range(40), "x": noise[0], "y": noise[1], "vx": [0.0] * 40, "vy": [-1.0] * 40}
    )
    assert set(likeliest(compass, frame)) == {"s"}


def test_sensors_share_steps_by_their_clock(compass):
    path = np.interp(np.arange(81), [0, 40, 80], [0, 40j, 40 + 40j])
    rows = {"early": np.arange(0, 51), "late": np.arange(30, 81, 2)}
    frame = pl.concat(
        pl.DataFrame(
            {
                "time": at,
                "x": path[at].real + 500 * (name == "late"),
                "y": path[at].imag,
                "sensor": name,
            }
        )
        for name, at in rows.items()
    )
    assert likeliest(compass, frame, 0) == ["n"] * 24 + ["e"] * 6 + [None] * 18
    assert likeliest(compass, frame, 1) == [None] * 18 + ["n"] * 6 + ["e"] * 24


def test_models_must_share_a_ring():
    with pytest.raises(scfgc.InputError, match="%directions"):
        scfgc.tracklets(scfgc.load("lobby"), east())


@pytest.mark.parametrize(("laps", "unseen"), [(1, np.s_[60:140]), (4, np.s_[240:640])])
def test_a_gap_leaves_the_number_of_steps_as_it_was(compass, laps, unseen):
    circle = as_array(np.exp(2j * np.pi * np.linspace(0, laps, 200 * laps + 30)))
    with_gap = likeliest(compass, np.delete(circle, unseen, axis=0))
    assert len(with_gap) == pytest.approx(48 * laps, rel=0.1)
