"""Delimited text: layouts, column names, numbers and the messages for bad files."""

import gzip
import io
import subprocess
import sys

import pytest

from scfgc.cli.positions import parse_columns
from scfgc.formats import unpacking
from scfgc.formats.delimiters import Layout
from scfgc.formats.tracks import TrackOptions, read_tracks
from scfgc.formats.tracks.arriving import FixReader
from scfgc.formats.tracks.sniffing import looks_like_tracks
from scfgc.runtime.errors import InputError, LimitError

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("with_flags")]

PLAIN = "id,time,x,y\nb,2,1.5,-2\na,0,7,8\nb,1,1200.25,4\n"
EXPECTED = [("b", [[1200.25, 4], [1.5, -2]], [1, 2], [3, 1]), ("a", [[7, 8]], [0], [2])]
MOT = "1,7,10,20,4,30,1,8.5,9,0\n1,8,300,20,4,30,1,1,1,0\n2,7,12,25,4,30,1,8.75,9,0\n"


def read(text, columns="", **options):
    data = text if isinstance(text, bytes) else text.encode()
    return read_tracks(data, TrackOptions(parse_columns(columns), **options))


def summary(tracks):
    return [(t.id, t.xy.tolist(), t.time.tolist(), t.rows.tolist()) for t in tracks]


SAVED = {
    "plain": PLAIN,
    "bom": "\ufeff" + PLAIN,
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "aligned": "# " + PLAIN.replace(",", "   "),
    "blank rows": "\n" + PLAIN.replace("\n", "\n\n  \n,,,\n"),
    "title": "Plot of x and y\nExported,2024\n\n" + PLAIN,
    "units": PLAIN.replace("y\n", "y\n,s,m,m\n"),
    "headers": PLAIN.replace("id,time,x,y", "Track ID,TIME (s), X [m],Y_"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "thousands": PLAIN.replace("1200.25", '"1,200.25"'),
    "german thousands": PLAIN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "pattern-like headers": PLAIN.replace("id,time,x,y", "id,time,^x$,y,*"),
    "padding": PLAIN.replace(",", " , "),
    "space before quotes": PLAIN.replace(",7", ', "7"'),
    "inch marks": PLAIN.replace("y\n", "y,size\n").replace("-2", '-2,5" nail'),
    "trailing separators": PLAIN.replace("\n", ",\n").replace("y,", "y"),
    "minus sign": PLAIN.replace("-", "−"),
    "gzip": gzip.compress(PLAIN.encode()),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them(text):
    assert summary(read(text)) == EXPECTED
    assert looks_like_tracks(text if isinstance(text, bytes) else text.encode())


def test_path_and_standard_input(tmp_path, monkeypatch):
    path = tmp_path / "walks [1].csv"
    path.write_text(PLAIN)
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(PLAIN.encode())))
    )
    assert summary(read_tracks(path)) == summary(read_tracks("-")) == EXPECTED


def test_positions_alone():
    (track,) = read("x,y\n1,2\n3,4\n")
    assert (track.id, track.sensor, track.label) == ("1", None, None)
    assert track.time is track.velocity is track.lonlat is None
    assert track.time_at(-1) == 2


def test_sensors_and_labels():
    tracks = read("id,camera,label,x,y\np,c2,,0,0\nq,c1,line,0,0\np,c1,arc,0,0\np,c2,,1,1\n")
    assert [(t.id, t.sensor, t.label, len(t)) for t in tracks] == [
        ("p", "c2", "arc", 2),
        ("q", "c1", "line", 1),
        ("p", "c1", "arc", 1),
    ]


@pytest.mark.parametrize(
    ("header", "rows", "ids"),
    [
        ("id,vehicle_id,trip_id", ["1,bus,a", "2,bus,a", "3,bus,b"], ["a", "b"]),
        ("icao24,track", ["3e1234,10.5", "3e1234,11.5", "001234,12"], ["3e1234", "001234"]),
        ("MMSI,VesselName", ["1,Ann", "2,Ann", "3,Ann"], ["1", "2", "3"]),
        ("bird_id,valid", ["1.0,y", "1.0,n", "2.0,y"], ["1", "2"]),
        ("person,id", ["p,1", "p,1", "q,2"], ["p", "q"]),
    ],
)
def test_choice_of_id(header, rows, ids):
    text = f"{header},lat,lon\n" + "".join(f"{row},50,4\n" for row in rows)
    assert [track.id for track in read(text)] == ids


@pytest.mark.parametrize(
    ("header", "cells", "columns", "ids"),
    [
        *[
            (name, "1 1 2 2", "", "1 2")
            for name in ("session", "Run No.", "trial", "race_name", "trip_number", "animal")
        ],
        ("session_id", "1 2 1 2", "", "1 2"),
        ("subject,trial", "a,1 a,1 a,2 a,2 b,1 b,1", "", "a/1 a/2 b/1"),
        ("subject,trial", "a,1 a,1 a,2 a,2 b,1 b,1", "id=subject", "a b"),
        ("user_id,session_id", "a,1 a,1 a,2 a,2 b,3 b,3", "", "1 2 3"),
        ("id,session,trial", "a,1,1 a,1,2 a,2,1 b,1,1 b,1,1", "", "a/1/1 a/1/2 a/2/1 b/1/1"),
        ("trip,vehicle", "1,a 2,a 1,b", "", "a/1 a/2 b/1"),
        ("boat,race", "a,1 b,1 a,1 b,1", "", "a b"),
        ("id,run", "a,0 a,1 a,0 a,0", "", "a"),
        ("run", "0 1 0 0", "", "1"),
        ("bird,year", "a,1 b,1 a,2", "id=Bird+year", "a/1 b/1 a/2"),
    ],
)
def test_each_outing_is_a_track(header, cells, columns, ids):
    rows = [f"{each},{at},0" for at, each in enumerate(cells.split())]
    assert [each.id for each in read("\n".join([f"{header},x,y", *rows]), columns)] == ids.split()


@pytest.mark.parametrize(
    ("header", "columns", "ids"),
    [("note,session", {}, ["1", "2"]), ("subject,trial", {"id": "subject+trial"}, ["a/1", "a/2"])],
)
def test_outings_as_they_arrive(header, columns, ids):
    layout = Layout(",", [*header.split(","), "x", "y"], 4, 0)
    fixes = FixReader("pipe", layout, TrackOptions(columns)).follow(
        [(1, "a,1,0,0"), (2, "a,2,0,1")]
    )
    assert [each.id for each in fixes] == ids


def test_columns_by_name_number_or_none():
    text = "Title\nwho,when,a,b,id\np,2,1,2,u\np,1,3,4,v\n"
    assert summary(read(text, "id=WHO, time=2,x=a,y=b")) == [
        ("p", [[3, 4], [1, 2]], [1, 2], [2, 1])
    ]
    assert [len(track) for track in read(PLAIN, "id=none")] == [3]


@pytest.mark.parametrize(
    ("text", "warning", "lengths"),
    [
        ("x,y\n1,2\n,3\nNA,NA\n4,5\n", r"skipped 2 rows without a position .line 3, line 4", [2]),
        ("t,x,y\n0,1,2\n,3,4\n", "skipped 1 row without a time", [1]),
        ("lat,lon\n1,2\n91,181\n", "skipped 1 row", [1]),
        ("id,x,y\n1,0,0\n2,0,1\n3,0,2\n", "read as one track.*--columns id=id", [3]),
        ("bird,x,y\nu,0,0\nu,0,1\nv,0,2\nv,0,3\n", "--columns id=bird", [4]),
        ("id,x,y\np,0,0\nP,0,1\np,0,2\n", "'p' and 'P' are read as two ids", [2, 1]),
        ("label,x,y\narc,0,0\nline,0,1\n", "the label changes", [2]),
    ],
)
def test_one_warning(text, warning, lengths):
    with pytest.warns(UserWarning, match=warning) as caught:
        assert [len(track) for track in read(text)] == lengths
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("person,target,x,y\np,u,0,0\np,v,0,1\nq,v,0,2\n", "id=person"),
        ("bird,t,x,y\n1,0,0,0\n2,0,5,5\n1,1,0,1\n2,1,5,6\n", "id=bird"),
        ("track,speed,lat,lon\n90,5,0,0\n91,5,0,1\n", "id=none,course=track"),
        ("t,timestamp,x,y\n0,5,0,0\n", "time=timestamp"),
        ("lat,lon\n139.7,35.6\n", "lat=lon,lon=lat"),
        ("lat,lon\n5400000,410000\n", "x=lon,y=lat"),
        ("date,time,x,y\n2024-01-01,235959,0,0\n2024-01-02,1,0,1\n", "date=none"),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(text, columns):
    with pytest.raises(InputError, match=f"--columns {columns}"):
        read(text)
    assert read(text, columns)


def test_a_table_with_no_header_is_not_guessed_at():
    text = "1 0 0.5 0\n1 1 0.6 0\n2 0 9.5 0\n2 1 9.6 0\n"
    with pytest.raises(InputError, match="--columns id=N,time=N,x=N,y=N"):
        read(text)
    assert [each.id for each in read(text, "id=1,time=2,x=3,y=4")] == ["1", "2"]


def test_a_column_is_offered_as_the_id_only_if_the_path_breaks_where_it_changes():
    rows = [f"{'aba'[at // 5]},{at},{{}}\n" for at in range(15)]
    assert len(read("state,x,y\n" + "".join(rows).format(*[0] * 15))) == 1
    with pytest.warns(UserWarning, match="--columns id=state"):
        read("state,x,y\n" + "".join(rows).format(*[0] * 5, *[50] * 5, *[0] * 5))


def test_thousands_or_decimals():
    text = "x\ty\n1,234\t5\n"
    with pytest.raises(InputError, match=r"line 2: '1,234'.*--decimal-mark"):
        read(text)
    assert read(text, decimal_mark=".")[0].xy.tolist() == [[1234, 5]]
    assert read(text, decimal_mark=",")[0].xy.tolist() == [[1.234, 5]]
    assert read(text.replace("\t", ";"))[0].xy.tolist() == [[1.234, 5]]


def test_mot_uses_the_feet_with_y_down():
    assert summary(read(MOT))[0] == ("7", [[12, -50], [14, -55]], [1, 2], [1, 3])
    assert summary(read("Title,,,,,,,,,\n" + MOT, y_down=True)) == summary(read(MOT))
    assert read(MOT, "x=8,y=9")[0].xy.tolist() == [[8.5, 9], [8.75, 9]]


def test_eth_and_ucy():
    (eth,) = read(" 6.0e+00  1.0e+00  2.5 0 3.5  0.5 0 -1\n 1.2e+01  1.0e+00  3 0 2.5  0.5 0 -1\n")
    assert summary([eth]) == [("1", [[2.5, 3.5], [3, 2.5]], [6, 12], [1, 2])]
    assert eth.velocity.tolist() == [[0.5, -1]] * 2
    ucy = read("0\t1.0\t0.5\t0\n0\t2.0\t9.5\t0\n10\t1.0\t0.75\t0\n")
    assert summary(ucy)[0] == ("1", [[0.5, 0], [0.75, 0]], [0, 10], [1, 3])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,\n", "no row has a whole position"),
        (b"\x89PNG\r\n\x1a\n\0\x81", "not text"),
        (b"x,y\n1,2\n\xe9,3\n", "line 3: 'é' in column 'x'"),
        (b"\x1f\x8b\x08broken", "damaged archive"),
        (b"PAR1broken", "unreadable Parquet"),
        ("a a b c\n", "no table of positions"),
        ("a,b\n1,2\n", "among the columns 'a', 'b'. Give --columns x="),
        ("Title\n\nx,y\n1,2\n\ninf,3\n", "line 6: 'inf' in column 'x' is not a finite number"),
        ("x,y\n-inf,NaN\n1,2\n", "line 2: '-inf'"),
        ("t,x,y\ninf,1,2\n", "line 2: 'inf' in column 't'"),
        ('note,x,y\n"two\nlines",1,2\n,1,far\n', "line 4: 'far' in column 'y' is not a number"),
        ("x,y\n1,2\n1,5,2,5\n", "line 3: more than 2 cells"),
        ('x,y\n1,2\n"3,4\n5,6\n', "line 3: .*quotation marks"),
        ("id,x,y\np,1,2\n,3,4\n", "line 3: an empty cell in column 'id'"),
        ("x,x,y\n1,2,3\n", "could each be the x"),
        ("1,-1,10,20,4,30,0.9,-1,-1,-1\n", "detections"),
    ],
)
def test_bad_files(text, message):
    with pytest.raises(InputError, match=f"^standard input.*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("id", "ROLE=COLUMN"),
        ("who=id", "not a role"),
        ("id=a,id=b", "twice"),
        ("x=x,lat=y", "not both"),
        ("id=mmsi", "no column 'mmsi' for id.*'id', 'time'"),
        ("x=9", "no column '9'"),
        ("x=x,y=x", "both x and y"),
        ("vx=time", "vx and vy go together"),
    ],
)
def test_bad_columns(columns, message):
    with pytest.raises(InputError, match=message):
        read(PLAIN, columns)


def test_bad_paths(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read_tracks(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="a folder with no Parquet files"):
        read_tracks(tmp_path)


def test_limit_on_unpacking(monkeypatch):
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", 10)
    with pytest.raises(LimitError, match="unpacks to over"):
        read(SAVED["gzip"])


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.CSV.gz", "", True),
        ("a.jsonl", '{"symbols": "a b"}', False),
        ("a.txt", MOT, True),
        ("a.txt", "1,1,88,99,61,218,1,-1,-1,-1\n", True),
        ("a.txt", "0 1 12.775 7.279\n", True),
        ("a.txt", "a a b c\nb c\n", False),
        ("a.txt", "x y x\ny x y\n", False),
        ("a.txt", "1 2 2 3\n3 2 1 1\n", False),
        ("a.txt", "", False),
        ("a.json", '{"id": "p", "symbols": ["a"]}', False),
        ("a.json", '{"type": "LineString", "coordinates": []}', True),
        ("a", "<gpx></gpx>", True),
    ],
)
def test_looks_like_tracks(tmp_path, name, content, expected):
    (tmp_path / name).write_text(content)
    assert looks_like_tracks(tmp_path / name) is expected


def test_libraries_load_only_when_needed():
    script = """
import sys
from scfgc.formats.tracks import read_tracks
from scfgc.formats.tracks.sniffing import looks_like_tracks
looks_like_tracks(b"a b")
assert "polars" not in sys.modules
read_tracks(b"x,y\\n1,2")
assert not {"pyproj", "defusedxml", "pandas"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
