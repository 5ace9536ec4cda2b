"""Frames, arrays, Parquet, GPX, GeoJSON, and real files of each kind."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from scfgc.formats.tracks import TrackOptions, read_tracks
from scfgc.formats.tracks.assembly import tracks_from_frame
from scfgc.formats.tracks.sniffing import looks_like_tracks
from scfgc.runtime.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

AIS = "formats/NYHarbor_2020_06_30_first_hour.csv"
OPENSKY = "formats/opensky_FHJAT.39a413.csv"
EARLY, LATE = "2024-05-01T10:00:00Z", "2024-05-01T10:00:05Z"
GPX = f"""<?xml version="1.0" encoding="ISO-8859-1"?>
<gpx xmlns="http://www.topografix.com/GPX/1/1"><wpt lat="9" lon="9"/>
<trk><name>Café</name>
  <trkseg><trkpt lat="50" lon="4"><time>{EARLY}</time></trkpt></trkseg>
  <trkseg><trkpt lat="51" lon="5"><time>{LATE}</time></trkpt></trkseg></trk>
<rte><name>Café</name><rtept lat="1" lon="2"/><rtept lat="3" lon="4"/></rte></gpx>"""


def feature(kind, coordinates, **properties):
    return {"geometry": {"type": kind, "coordinates": coordinates}, "properties": properties}


def read_features(*features):
    return read_tracks(json.dumps({"type": "FeatureCollection", "features": features}).encode())


def places(tracks):
    return [(track.id, track.lonlat.tolist(), track.time_at(0)) for track in tracks]


def test_arrays():
    (track,) = read_tracks(np.array([[1, 2, 9], [3, 4, 8]]))
    assert (track.xy.tolist(), track.time.tolist()) == ([[3, 4], [1, 2]], [8, 9])
    assert read_tracks(np.zeros((4, 2)))[0].time is None
    with pytest.raises(InputError, match=r"shape is \(2, 5\)"):
        read_tracks(np.zeros((2, 5)))
    with pytest.raises(InputError, match="row 2: 'inf'"):
        read_tracks(np.array([[0, 0], [np.inf, 1]]))


def test_pandas_with_a_time_index_and_a_gap():
    times = pd.to_datetime([LATE, EARLY, EARLY]).tz_convert("Europe/Paris")
    columns = {"id": pd.Categorical(["p"] * 3), "x": [1, 2, np.nan], "y": pd.array([3, 4, 5])}
    with pytest.warns(UserWarning, match="skipped 1 row"):
        (track,) = read_tracks(pd.DataFrame(columns, times))
    assert (track.id, track.xy.tolist(), track.time_at(1)) == ("p", [[2, 4], [1, 3]], LATE)


def test_part_of_a_larger_table():
    part = pl.DataFrame({"t": ["2", "1"], "x": ["0", "1"], "y": ["0", "1"]})
    rows = pl.Series([40, 70])
    assert tracks_from_frame(part, rows=rows)[0].rows.tolist() == [70, 40]
    with pytest.raises(InputError, match=r"big\.csv, row 40"):
        tracks_from_frame(part.with_columns(x=pl.lit("?")), name="big.csv", rows=rows)


def test_parquet_file_and_partitions(tmp_path):
    frame = pl.DataFrame({"mmsi": [7, 8], "time": [EARLY, LATE], "lon": [1, 2], "lat": [3, 4]})
    frame = frame.with_columns(pl.col("time").str.to_datetime(time_zone="UTC"))
    frame.write_parquet(tmp_path / "all.parquet")
    for mmsi in (7, 8):
        (folder := tmp_path / "parts" / f"mmsi={mmsi}").mkdir(parents=True)
        frame.filter(mmsi=mmsi).drop("mmsi").write_parquet(folder / "0.parquet")
    (tmp_path / "parts" / "_SUCCESS").touch()
    for name in ("all.parquet", "parts"):
        assert places(read_tracks(tmp_path / name)) == [
            ("7", [[1, 3]], EARLY),
            ("8", [[2, 4]], LATE),
        ]


def test_gpx():
    assert places(read_tracks(GPX.encode("latin-1"))) == [
        ("Café", [[4, 50], [5, 51]], EARLY),
        ("Café (2)", [[2, 1], [4, 3]], 3),
    ]


RUN = b"""<gpx xmlns="http://www.topografix.com/GPX/1/0" xmlns:g="urn:watch"><trk><trkseg>
<trkpt lat="50" lon="4"/>
<trkpt lat="51" lon="4"><ele>7</ele><course>0</course><speed>3</speed><sat>9</sat><extensions>
  <g:TrackPointExtension><g:hr>141</g:hr></g:TrackPointExtension></extensions></trkpt>
</trkseg></trk></gpx>"""


def test_gpx_values_are_columns_when_they_are_named():
    [track] = read_tracks(RUN, TrackOptions(keep=["HR", "sat", "ele"]))
    np.testing.assert_equal(
        track.columns, {"HR": [np.nan, 141], "sat": [np.nan, 9], "ele": [np.nan, 7]}
    )
    assert track.velocity is None
    [track] = read_tracks(RUN, TrackOptions({"speed": "speed", "course": "course"}))
    assert track.velocity[1] == pytest.approx([0, 3], abs=0.01)


@pytest.mark.parametrize(
    ("source", "last"),
    [(RUN, "hr"), (GPX.encode("latin-1"), "ele"), (b"x,y\n1,2", "y"), ([[1, 2]], "y")],
)
def test_a_missing_measure_lists_the_columns_and_no_option(source, last):
    with pytest.raises(InputError, match=f"no column 'pulse' to measure[^-]*'{last}'$"):
        read_tracks(source, TrackOptions(keep=["pulse"]))


def test_geojson_lines():
    with pytest.warns(UserWarning, match="skipped other features: 1"):
        tracks = read_features(
            feature("LineString", [[1, 2, 99], [3, 4, 99]], name="up", coordTimes=[LATE, EARLY]),
            feature("Point", [0, 0]),
            feature("MultiLineString", [[[5, 6]], [[7, 8]]], name="on", time=LATE, label="arc"),
        )
    assert places(tracks) == [("up", [[3, 4], [1, 2]], EARLY), ("on", [[5, 6], [7, 8]], 3)]
    assert tracks[1].label == "arc"


def test_geojson_lines_with_one_name_stay_apart():
    line = feature("LineString", [[1, 2], [3, 4]], name="walk")
    assert [track.id for track in read_features(line, line)] == ["1", "2"]


def test_geojson_points():
    tracks = read_features(
        feature("Point", [1, 2], mmsi=7, time=LATE),
        feature("Point", [3, 4], mmsi=8, time=LATE),
        feature("Point", [5, 6], mmsi=7, time=EARLY),
    )
    assert places(tracks) == [("7", [[5, 6], [1, 2]], EARLY), ("8", [[3, 4]], LATE)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE gpx [<!ENTITY a "b">]><gpx>&a;</gpx>', "entities are not expanded"),
        ("<gpx>\n<trk>", "broken XML.*line 2"),
        ("<kml/>", "neither GPX nor CAVIAR"),
        ('<gpx><wpt lat="1" lon="2"/></gpx>', "no track or route"),
        ('<gpx><rte><rtept lat="N" lon="2"/></rte></gpx>', "point 1: 'N' in column 'lat'"),
        ('{\n"type": }', "line 2: bad JSON"),
        ('{"type": "LineString", "coordinates": [1, 2]}', "feature 1: not GeoJSON"),
        ('{"type": "Polygon", "coordinates": []}', "no lines or points"),
        (json.dumps(feature("LineString", [[0, 0]], times=[1, 2])), "2 times for 1 positions"),
        (json.dumps(feature("LineString", [[35, 139]])), "swapped"),
    ],
)
def test_bad_documents(text, message):
    with pytest.raises(InputError, match=message):
        read_tracks(text.encode())


@pytest.mark.parametrize(
    ("name", "count", "points", "first_id", "first_time"),
    [
        ("formats/201901.en-trajectory.json", 1, 19, "1", "2018-12-31T06:00:00Z"),
        (AIS, 295, 8689, "367000140", "2020-06-30T00:00:00"),
        ("formats/cerknicko-jezero.gpx", 7, 296, "ACTIVE LOG #2", "2010-08-05T14:23:59Z"),
        ("formats/mot_TUD-Stadtmitte_gt.txt", 10, 1156, "1", 1),
        (OPENSKY, 1, 2608, "39a413", 1642256740),
        ("formats/route14_outbound.csv", 16, 1533, "1091", "2026-01-26T15:57:02"),
        ("flights/flights.csv.gz", 125, 60201, "rega_sg", "2019-05-23T11:50:04Z"),
        ("gestures/dev.csv.gz", 960, 65811, "g4416", 0),
        ("pedestrians/crowds_zara03.txt", 180, 3600, "1", 0),
        ("pedestrians/eth_obsmat.txt", 360, 8908, "1", 780),
        ("pedestrians/wildtrack_all.csv", 313, 9518, "122", 0),
        ("caviar/lbpugt.xml", 3, 1062, "0", 0),
    ],
)
def test_real_files(shared, name, count, points, first_id, first_time):
    path = shared / "data" / name
    tracks = read_tracks(path)
    assert looks_like_tracks(path)
    assert (len(tracks), sum(map(len, tracks))) == (count, points)
    assert (tracks[0].id, tracks[0].time_at(0)) == (first_id, first_time)


@pytest.mark.parametrize("name", [AIS, OPENSKY])
def test_real_velocities_point_along_the_track(shared, name):
    tracks = [t for t in read_tracks(shared / "data" / name) if t.velocity is not None]
    steps = np.concatenate([np.diff(t.xy, axis=0) for t in tracks]) @ [1, 1j]
    velocities = np.concatenate([t.velocity[1:] for t in tracks]) @ [1, 1j]
    moving = (abs(steps) > 20) & (abs(velocities) > 10)
    assert np.quantile(abs(np.angle(steps[moving] / velocities[moving], deg=True)), 0.8) < 15
