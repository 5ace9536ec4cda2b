"""The sample exports and the real files in the reference data."""

import warnings

import numpy as np
import pytest

import scfgc

pytestmark = pytest.mark.filterwarnings("ignore::scfgc.InputWarning")


@pytest.fixture
def files(shared):
    return shared / "cases" / "files"


@pytest.mark.parametrize(
    "name",
    [
        *("clean.csv.zst", "clean.xlsx", "compact_times.csv", "dma.zip", "excel_cp1252.csv"),
        *("excel_unicode.txt", "fr24.csv", "gj_collection.geojson", "gpx_ends_timed.gpx"),
        *("gpx_utf16be.gpx", "long_headers.csv", "r_row_names.csv"),
    ],
)
def test_the_same_walk(files, name):
    [clean], [track] = (scfgc.read_tracks(files / each) for each in ("clean.csv", name))
    np.testing.assert_allclose(track.lonlat, clean.lonlat)
    if name not in ("gpx_ends_timed.gpx", "gj_collection.geojson"):
        np.testing.assert_allclose(np.diff(track.time), np.diff(clean.time))


@pytest.mark.parametrize(
    ("name", "shapes", "warning"),
    [
        ("boxes.txt", {"0": "u_turn"}, None),
        ("broken_row.csv", {"a": "line", "c": "line"}, "line 14"),
        ("dma_91_0.csv", {"111111111": "u_turn"}, "without a position"),
        ("gdal_seq.geojsonl", {"a": "u_turn"}, None),
        ("gdal_trackpoints.geojson", {"0": "other", "1": "other"}, None),
        ("geo.parquet", {"a": "u_turn"}, None),
        ("gpx_mixedzone.gpx", {"a": "other", "b": "other"}, None),
        ("hive", {"4e1234": "u_turn", "4e5678": "u_turn"}, None),
        ("minutes.csv", {"1": "racetrack"}, "degrees and minutes"),
        ("mot17_gt.txt", {"1": "line"}, "flagged 0"),
        ("movebank_hidden.csv", {"b1": "line"}, "not visible"),
        ("movebank_undeployed.csv", {"b1": "line"}, "line 2, line 3"),
        ("one_column.csv", {"u1": "racetrack"}, "as lat, lon"),
        ("parts", {"a": "u_turn"}, None),
        ("tz_india.parquet", {"a": "u_turn"}, None),
        ("uturn_sog_cog.geojson", {"a": "u_turn"}, None),
        ("uuid.parquet", {"80000000-0000-0000-0000-0000000000ff": "u_turn"}, None),
    ],
)
def test_other_tracks(files, name, shapes, warning):
    with warnings.catch_warnings(record=True, action="always") as caught:
        found = scfgc.classify("shapes", files / name)
    assert {id: each.best for id, each in found.items()} == shapes
    assert [warning in str(each.message) for each in caught] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("name", "tracks", "fixes"),
    [
        ("fields/tractor.csv.gz", 1, 11795),
        ("fishing/creel.csv", 5, 2226),
        ("gliders/new_zealand.igc.gz", 1, 5367),
        ("maze/fold0.csv.gz", 182, 37931),
        ("sailing/races.csv.gz", 16, 8936),
    ],
)
def test_real_files_need_no_option(shared, name, tracks, fixes):
    with warnings.catch_warnings(action="error"):
        found = scfgc.read_tracks(shared / "data" / name)
    assert (len(found), sum(map(len, found))) == (tracks, fixes)
