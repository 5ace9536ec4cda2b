import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import drawn_shapes as drawn
from support import flights

import scfgc


@pytest.fixture(scope="module")
def shapes():
    return scfgc.load_models("shapes")


def answers(shapes, tracks):
    return [
        result.best for result in scfgc.classify_tracks(shapes, drawn.as_frame(tracks)).values()
    ]


def share_right(found, labels):
    return np.mean(np.array(found) == np.array(labels))


@pytest.mark.parametrize("shape", [*drawn.SHAPES, "figure_eight"])
def test_drawn_shapes(shapes, shape):
    random = np.random.default_rng(100)
    tracks = [drawn.observe(drawn.outline(shape, random), random, 200, 0.005) for _ in range(20)]
    assert share_right(answers(shapes, tracks), shape) >= 0.9


@pytest.mark.parametrize("shape", [*drawn.LAPS, "figure_eight"])
def test_laps_with_ways_in_and_out(shapes, shape):
    random = np.random.default_rng(101)
    paths = [
        drawn.with_legs(drawn.outline(shape, random, 1 + k % 3), random, 0.3) for k in range(20)
    ]
    assert (
        share_right(answers(shapes, [drawn.observe(each, random, 300) for each in paths]), shape)
        >= 0.9
    )


@pytest.mark.parametrize("height", [0.3, 0.5, 0.8])
def test_a_smooth_figure_of_eight_from_any_start(shapes, height):
    random = np.random.default_rng(104)
    angles = [np.linspace(0, 2 * np.pi, 500) + start for start in np.arange(0, 6, 0.6)]
    paths = [np.cos(each) + 1j * height * np.sin(2 * each) for each in angles]
    found = answers(shapes, [drawn.observe(each, random, 200) for each in paths])
    assert share_right(found, "figure_eight") >= 0.9


@pytest.mark.parametrize("walk", [drawn.brownian_walk, drawn.drifting_walk])
def test_aimless_walks_get_no_name(shapes, walk):
    random = np.random.default_rng(102)
    assert share_right(answers(shapes, [walk(random) for _ in range(100)]), "other") >= 0.9


def test_a_walk_so_long_that_its_steps_are_independent(shapes):
    assert answers(shapes, [drawn.brownian_walk(np.random.default_rng(0), 100_000)]) == ["other"]


def test_steps_that_say_nothing_favour_no_shape(shapes):
    assert {shapes.classify([None] * length).best for length in (50, 500, 5000)} == {"other"}


def test_real_flights_however_they_are_posed(shapes, shared):
    tracks, labels = flights.segments(shared)
    found = answers(shapes, tracks)
    assert share_right(found, labels) >= 0.9
    random = np.random.default_rng(103)
    posed = [flights.reposed(each, random) for each in tracks * 3]
    assert share_right(answers(shapes, posed), found * 3) >= 0.95


def test_real_laps_repeated_and_a_long_hold(shapes, shared):
    laps = [
        (each, label)
        for each, label in zip(*flights.segments(shared), strict=True)
        if label in drawn.LAPS
    ]
    assert (
        share_right(
            answers(shapes, [flights.repeated(each, 6) for each, _ in laps]),
            [label for _, label in laps],
        )
        >= 0.9
    )
    assert answers(shapes, [flights.long_hold(shared)]) == ["racetrack"]


def test_standing_pedestrians_loiter(shapes, shared):
    path = shared / "data" / "pedestrians" / "eth_obsmat.txt"
    results = scfgc.classify_tracks(shapes, path)
    standing = [each.id for each in scfgc.read_tracks(path) if flights.mostly_stands(each)]
    assert len(standing) >= 15
    assert share_right([results[each].best for each in standing], "loiter") >= 0.9


def test_every_real_file_classifies(run, shared):
    for path in [
        *(shared / "data" / "formats").iterdir(),
        *(shared / "data" / "pedestrians").iterdir(),
    ]:
        records = run("classify", "shapes", path, "--json").records
        assert any(record["best"] for record in records), path
        assert all(record["best"] or record["reason"] for record in records), path


@pytest.mark.filterwarnings("ignore:left out")
@pytest.mark.parametrize("fusion", ["joint", "exact", "log", "linear"])
def test_wildtracks_cameras_fuse_to_what_the_whole_track_shows(shapes, shared, fusion):
    whole, cameras = flights.wildtrack(shared)
    expected = scfgc.classify_tracks(shapes, whole)
    fused = scfgc.classify_tracks(shapes, cameras, fusion=fusion, per_sensor=True)
    assert max(len(each.sensors or ()) for each in fused.values()) == 7
    assert all(
        sum(each.posterior.values()) == pytest.approx(float(bool(each.best)))
        for each in fused.values()
    )
    agreement = np.mean([each.best == expected[name].best for name, each in fused.items()])
    assert agreement >= (0.9 if fusion == "joint" else 0.7)


def test_a_frame_of_pandas_and_an_array(shapes):
    track = drawn.as_array(np.exp(2j * np.pi * np.linspace(0, 1, 50)))
    frame = pd.DataFrame(track, columns=["x", "y", "time"])
    for source in (track, frame, pl.DataFrame(track, schema=["x", "y", "time"])):
        assert scfgc.classify_tracks(shapes, source)["1"].best == "circle"
