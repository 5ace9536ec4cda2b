"""The soaring, regatta and creel grammars, on drawn logs and on real ones."""

import numpy as np
import polars as pl
import pytest
from support import domains

import scfgc

KNOT = 0.5144


def travel(*pieces, heading=0.0, every=1):
    """Each piece is its seconds, its speed and the degrees that it turns to the right."""
    speeds = np.concatenate([np.full(seconds, speed) for seconds, speed, _ in pieces])
    turns = np.concatenate([np.full(seconds, turn / seconds) for seconds, _, turn in pieces])
    place = np.cumsum(speeds * 1j * np.exp(-1j * np.radians(heading + np.cumsum(turns))))
    place += np.random.default_rng(0).normal(0, 0.3, (len(place), 2)) @ [1, 1j]
    return np.column_stack([place.real, place.imag, np.arange(len(place))])[::every]


def found(grammar, log, *names):
    parts = scfgc.segment(grammar, log, parts=names or None)
    return [each.part for each in parts], np.array([(each.start, each.stop) for each in parts])


@pytest.fixture(scope="module")
def soaring():
    return scfgc.load("soaring")


@pytest.fixture(scope="module")
def regatta():
    return scfgc.load("regatta")


# On the ground, a glide, a thermal that reverses, a glide with one circle, a thermal, a landing.
FLIGHT = travel(
    *((300, 0, 0), (300, 30, 0), (100, 25, 1500), (100, 25, -1500), (200, 30, 0)),
    *((25, 25, 360), (175, 30, 0), (120, 25, -1800), (180, 30, 0), (600, 0, 0)),
)


def test_a_flight_from_the_ground_and_back(soaring):
    _, times = found(soaring, FLIGHT, "Thermal")
    assert times == pytest.approx(np.array([[600, 800], [1200, 1320]]), abs=5)


def test_a_flight_cut_off_in_a_thermal_at_both_ends(soaring):
    assert found(soaring, FLIGHT[650:1290])[0] == ["Thermal", "Glide", "Thermal"]


def test_a_gap_in_a_glide_is_no_thermal(soaring):
    log = np.delete(travel((1000, 30, 0)), slice(400, 700), axis=0)
    assert found(soaring, log)[0] == ["Glide"]


def race(speed, tacking, running, heading):
    """Adrift, then twice up the course with two tacks and down it with one gybe."""
    leg, gybe, rounding = (90, speed, 0), 2 * (180 - running), running - tacking
    tacks = [leg, (8, speed, -2 * tacking), leg, (8, speed, 2 * tacking), leg]
    up, down = [*tacks, (8, speed, rounding)], [leg, (6, speed, gybe), leg]
    back = [(8, speed, rounding), leg, (8, speed, 2 * tacking), leg, (8, speed, rounding)]
    return travel((300, 0.1, 90), *up, *down, *back, *down, heading=heading + tacking - 90)


@pytest.mark.parametrize("wind", [0, 100, 191, 304])
@pytest.mark.parametrize(("speed", "tacking", "running"), [(15, 48, 150), (3, 42, 160)])
def test_a_race_in_any_wind(regatta, wind, speed, tacking, running):
    names, times = found(regatta, race(speed, tacking, running, wind))
    assert " ".join(names) == (
        "Beat Tack Tack Rounding Run Gybe Rounding Beat Tack Rounding Run Gybe"
    )
    assert times[0, 0] == pytest.approx(300, abs=10)
    assert times[1:4].mean(axis=1) == pytest.approx([394, 492, 590], abs=3)


def test_a_race_cut_off_at_both_ends(regatta):
    names, _ = found(regatta, race(15, 48, 150, 70)[620:950])
    assert names == ["Run", "Gybe", "Rounding", "Beat", "Tack"]


@pytest.mark.parametrize(("running", "gybes_found"), [(165, 0.85), (175, 0), (180, 0)])
def test_running_deep_does_not_hide_the_wind(regatta, running, gybes_found):
    counts = domains.drawn_race_counts(regatta, running, races=12, seed=2)
    assert (counts["right Tack"], counts["right Rounding"]) == (counts["Tack"], counts["Rounding"])
    assert counts["right Gybe"] >= gybes_found * counts["Gybe"]
    assert counts["false"] <= 3


def trip():
    string = [(25, 1), (2, 3), (4, 5), (10, 8)]
    pieces = [(60, 0), (30, 8), *string, *string, (60, 0)]
    return travel(*((60 * minutes, KNOT * knots, 0) for minutes, knots in pieces), every=60)


def test_a_trip_from_harbour_and_back():
    names, times = found("creel", trip())
    string = ["Hauling", "Steaming", "Shooting", "Steaming"]
    assert names == ["Moored", "Steaming", *string, *string, "Moored"]
    assert times[[2, 6]] / 60 == pytest.approx(np.array([[90, 115], [131, 156]]), abs=1)


def test_a_trip_cut_off_while_hauling():
    names, _ = found("creel", trip()[100:145])
    assert names == ["Hauling", "Steaming", "Shooting", "Steaming", "Hauling"]


@pytest.mark.parametrize("name", ["soaring", "regatta", "creel"])
@pytest.mark.parametrize("speed", [0, 5])
def test_a_log_with_nothing_in_it_still_parses(name, speed):
    parts = scfgc.segment(name, travel((240, speed, 0)))
    assert not any(each.reason for each in parts)
    assert not {each.part for each in parts} & {"Thermal", "Tack", "Gybe", "Rounding", "Shooting"}


@pytest.mark.filterwarnings("ignore:left out")
def test_real_thermals(shared, soaring):
    counts = domains.soaring_counts(shared, soaring)
    for own in (domains.total(counts, held_out) for held_out in (False, True)):
        assert own["covered"] >= 0.97 * own["listed"] > 0
        assert domains.f1_by_time(own) >= 0.9


@pytest.mark.filterwarnings("ignore:left out")
@pytest.mark.parametrize("turned", [0, 100, 215])
def test_real_races_in_any_wind(shared, regatta, turned):
    counts = domains.regatta_counts(shared, domains.turned(domains.races(shared), turned), regatta)
    for own in (domains.total(counts, held_out) for held_out in (False, True)):
        assert own["named"] >= 0.93 * own["listed"] > 0
        assert own["rounded"] >= 0.97 * own["marks"] > 0
        assert own["found"] <= 1.05 * own["sign_changes"]


def test_real_trips(shared):
    counts = domains.creel_counts(shared)
    assert domains.share_right(domains.total(counts, False) + domains.total(counts, True)) >= 0.86


def test_circles_of_few_fixes_are_not_taken_for_drift():
    turns = np.radians(([0] * 40 + [110] * 20) * 4)
    path = np.cumsum(np.where(turns, 170, 300) * np.exp(1j * np.cumsum(turns))) / 111_000
    flight = {"time": 8.0 * np.arange(len(path)), "lon": path.real, "lat": path.imag}
    flight = pl.DataFrame(flight | {"altitude_m": 1000 + np.cumsum(np.where(turns, 16, -8))})
    assert [each.part for each in scfgc.segment("soaring", flight)].count("Thermal") == 4
