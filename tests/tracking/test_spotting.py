import csv
import json
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from support import drawn_shapes as drawn
from support import flights

import scfgc
from scfgc.spotting.ladder import Ladder


@pytest.fixture(scope="module")
def shapes():
    return scfgc.load_models("shapes")


@pytest.fixture(scope="module")
def sortie():
    """A small circle and a hold eight times as wide, between straight legs, at one unit a fix."""
    pieces = [
        (150, 0),
        (60, 2 * np.pi),
        (200, 0),
        (0, 1.0),
        *[(240, 0), (250, np.pi)] * 4,
        (0, -1.0),
        (300, 0),
    ]
    path = drawn.drive(*pieces)
    along = np.concatenate([[0], np.cumsum(np.abs(np.diff(path)))])
    return drawn.as_array(np.interp(np.arange(along[-1]), along, path))


def test_shapes_of_two_sizes_are_found_without_overlap(shapes, sortie):
    finds = scfgc.spot(shapes, sortie)
    assert all(earlier.stop < later.start for earlier, later in pairwise(finds))
    circle, hold = (each for each in finds if each.model != "line")
    assert (circle.model, hold.model) == ("circle", "racetrack")
    assert [circle.start, circle.stop] == pytest.approx([150, 210], abs=15)
    assert [hold.start, hold.stop] == pytest.approx([410, 2370], abs=150)


def test_a_self_embedding_model_needs_no_background():
    path = np.interp(
        np.arange(500), [0, 200, 220, 260, 280, 499], [0, -200, -200 + 20j, -160 + 20j, -160, -379]
    )
    models = scfgc.ModelSet({"arc": scfgc.load("intent/arc")})
    [find] = scfgc.spot(models, drawn.as_array(path)[:, :2])
    assert [find.start, find.stop] == pytest.approx([201, 281], abs=8)


def test_a_find_across_windows_is_whole(shapes):
    path = np.concatenate(
        [np.arange(-2950, 0), 15j - 15j * np.exp(1j * np.arange(188) / 15), np.arange(3000)]
    )
    [find] = (each for each in scfgc.spot(shapes, drawn.as_array(path)) if each.model != "line")
    assert (find.model, find.start, find.stop) == (
        "circle",
        pytest.approx(2950, abs=20),
        pytest.approx(3138, abs=20),
    )


def test_a_random_walk_has_no_shapes(shapes):
    assert list(scfgc.spot(shapes, drawn.brownian_walk(np.random.default_rng(3), 5000))) == []


def test_geojson_and_a_plot(run, sortie, tmp_path):
    longitudes = (179.7 + sortie[:, 0] / 1000 + 180) % 360 - 180
    pl.DataFrame({"lon": longitudes, "lat": sortie[:, 1] / 1000}).write_csv(tmp_path / "in.csv")
    assert run("spot", "shapes", "in.csv", "-o", "finds.geojson", "--plot", "finds.svg").status == 0
    features = json.loads((tmp_path / "finds.geojson").read_text())["features"]
    assert {"circle", "racetrack"} <= {each["properties"]["model"] for each in features}
    assert "MultiLineString" in {each["geometry"]["type"] for each in features}
    assert "racetrack" in (tmp_path / "finds.svg").read_text()


def test_real_flights(run, shared):
    finds = run("spot", "shapes", shared / "data" / "flights" / "flights.csv.gz", "--json").records
    with (shared / "data" / "flights" / "segments.csv").open() as file:
        marked = [row for row in csv.DictReader(file) if row["label"] != "line"]
    covered = {row["segment"] for row in marked if flights.is_covered(row, finds)}
    assert "seg004" in covered
    assert len(covered) >= 0.8 * len(marked)
    closed = {each["id"] for each in finds if each["model"] in (*drawn.LAPS, "lawnmower")}
    assert sum(name.startswith("ch_") for name in closed) <= 1


def test_a_last_rest_is_in_no_step_of_a_shape_however_the_sums_round():
    """The finest differences must not decide it, as compiled and interpreted kernels have them."""
    lap = 100 * np.exp(2j * np.pi * np.arange(91) / 30)
    path = np.append(lap, np.full(8, lap[-1]))
    frame = pl.DataFrame({"time": np.arange(len(path)), "x": path.real, "y": path.imag})
    [steps] = scfgc.tracklets("shapes", frame)
    rest = np.flatnonzero(steps.motion.shared)[-1] + 1
    assert rest < len(path) - 4
    assert max(rung.stops[-1] for rung in Ladder(steps.motion).for_shapes(False)) <= rest
