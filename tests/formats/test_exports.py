"""Files as other programs export them."""

import bz2
import gzip
import io
import json
import lzma
import uuid
import warnings
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import scfgc
from scfgc import InputError, InputWarning, TrackOptions, read_tracks
from scfgc.formats import opening, unpacking

LON = [10 + at / 100 for at in range(20)]
LAT = [55 + at / 200 for at in range(20)]
WHEN = [f"2024-03-15T10:{at:02}:00Z" for at in range(20)]
START = 1710496800


def table(header="id,time,lat,lon", row="a,{time},{lat},{lon}"):
    rows = zip(WHEN, LAT, LON, strict=True)
    lines = [
        row.format(time=t, lat=y, lon=x, at=at, number=at + 1) for at, (t, y, x) in enumerate(rows)
    ]
    return "\n".join([header, *lines, ""])


def read(source, warning=None, **options):
    """Return the tracks. There must be the one warning, or none."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        source = source.encode() if isinstance(source, str) else source
        tracks = read_tracks(source, TrackOptions(**options))
    assert [warning in str(each.message) for each in caught if warning] == [True] * bool(warning)
    assert warning or not caught
    return tracks


def assert_walk(tracks, id="a"):
    [track] = tracks
    assert track.id == id
    np.testing.assert_allclose(track.lonlat, np.transpose([LON, LAT]), rtol=0, atol=1e-7)
    assert track.time.tolist() == [START + 60 * at for at in range(20)]


def zipped(**files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def zstandard(data):
    return pa.compress(data, "zstd", asbytes=True)


PACKINGS = [gzip.compress, bz2.compress, lzma.compress, zstandard, lambda data: zipped(a=data)]


@pytest.mark.parametrize("pack", PACKINGS)
def test_archives_are_read_and_limited(pack, monkeypatch):
    assert_walk(read(pack(table().encode())))
    with pytest.raises(InputError, match="damaged archive"):
        read(pack(table().encode())[:-30])
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(scfgc.LimitError, match="unpacks to over"):
        read(pack(table().encode()))


def test_an_archive_of_several_files_reads_like_those_files(tmp_path):
    nameless = table("time,lat,lon", "{time},{lat},{lon}")
    files = {"May/mon.csv": nameless, "tue.csv": nameless, "README.txt": "Two walks"}
    (archive := tmp_path / "walks.zip").write_bytes(zipped(**files))
    assert [each.id for each in read(archive)] == ["mon", "tue"]
    assert list(scfgc.classify("shapes", archive)) == ["mon", "tue"]
    archive.write_bytes(zipped(a=table(), b="Dear sir"))
    with pytest.raises(InputError, match=r"walks\.zip/b: no table"):
        read(archive)
    with pytest.raises(InputError, match="holds 2 files"):
        scfgc.read_cameras(archive)


def test_a_workbook_with_a_title():
    rows = [["Walk"], [], *(line.split(",") for line in table().splitlines())]
    cells = (
        "".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in row) for row in rows
    )
    sheet = "".join(f'<row r="{at}">{row}</row>' for at, row in enumerate(cells, 1))
    link = '<Relationships><Relationship Id="{}" Type="{}" Target="{}"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    parts = {
        "_rels/.rels": link.format("w", kinds + "officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": '<workbook><sheets><sheet name="a" r:id="s"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": link.format("s", kinds + "worksheet", "worksheets/a.xml"),
        "xl/worksheets/a.xml": f"<worksheet><sheetData>{sheet}</sheetData></worksheet>",
    }
    assert_walk(read(zipped(**parts)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings(encoding):
    assert_walk(read(table(row="Århus €,{time},{lat},{lon}").encode(encoding)), "Århus €")


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff")))
def test_utf_8_is_never_taken_for_anything_else(text):
    assert opening.decode(text.encode(), "input") == text


@pytest.mark.parametrize(
    ("header", "row", "warning"),
    [
        ("id,time,Position", 'a,{time},"{lat},{lon}"', "read 'Position' as lat, lon"),
        ("id,time,latlng", 'a,{time},"({lat}, {lon})"', None),
        ("id,time,coordinates", 'a,{time},"[{lon}, {lat}]"', "as lon, lat"),
        ("id,time,geom", "a,{time},POINT ({lon} {lat})", "as lon, lat"),
        ("id,time,geom", "a,{time},SRID=4326;POINT({lon} {lat})", None),
        ("id,time,CAN2.gnss.Latitude,LONGITUDE_GPS_unk", "a,{time},{lat},{lon}", None),
        ('"id","time","lat","lon"', '"{at}","a","{time}",{lat},{lon}', None),
        ("id,time,lat,lon", "{number},a,{time},{lat},{lon}", None),
        ('Walk\n\n"id","time","lat","lon",', '"{at}","a","{time}",{lat},{lon},', None),
        ("id,time,latlng\nName,Time,Place\n,UTC,deg", 'a,{time},"{lat},{lon}"', None),
        ("id,date,time,lat,lon", "a,20240315,10{at:02}00,{lat},{lon}", None),
        ("id,time,lat,lon", "a,{time},{lat}°N,{lon}°E", None),
        ("id,time,lat,lon", "a,2024031510{at:02},{lat},{lon}", None),
        ("id,time,lat,lon", "a,2024031510{at:02}00000,{lat},{lon}", None),
    ],
)
def test_spellings(header, row, warning):
    assert_walk(read(table(header, row), warning))


@pytest.mark.parametrize(
    ("header", "scale"),
    [("latitudeE7,longitudeE7", 1e7), ("position_lat,position_long", 2**31 / 180)],
)
def test_degrees_as_whole_numbers(header, scale):
    [track] = read(f"{header}\n{round(55 * scale)},{round(-10 * scale)}\n")
    np.testing.assert_allclose(track.lonlat, [[-10, 55]], atol=1e-6)


@pytest.mark.parametrize(
    ("header", "cells", "pattern", "seconds"),
    [
        ("time(millisecond)", "0 200", None, [0, 0.2]),
        ("Time (min)", "1 1.5", None, [60, 90]),
        ("time", "00:59.5 01:00.0", "%M:%S.%f", [59.5, 60]),
        ("time", "95959 100000", "%H%M%S", [35999, 36000]),
        ("time", "10058 10059 10060", None, [10058, 10059, 10060]),
    ],
)
def test_loggers_clocks(header, cells, pattern, seconds):
    text = "".join(f"{each},0,0\n" for each in [header, *cells.split()]).replace("0,0", "x,y", 1)
    assert read(text, time_format=pattern)[0].time.tolist() == pytest.approx(seconds)


def test_a_time_of_day_with_no_colons_is_not_taken_for_a_count():
    with pytest.raises(InputError, match="may be hours, minutes and seconds"):
        read("time,x,y\n101558,0,0\n101559,0,1\n101600,0,2\n101601,0,3\n")


def test_one_fix_with_a_date_and_a_time_in_digits():
    assert read("date,time,x,y\n1970-01-01,000100,0,0\n")[0].time.tolist() == [60]


def test_a_word_that_ends_in_id_is_no_id():
    with warnings.catch_warnings(action="ignore"):
        assert len(read_tracks(b"VALID,X,Y\nSPS,0,0\nSPS,0,1\nDGPS,0,2\n")) == 1


@pytest.mark.usefixtures("with_flags")
def test_a_second_hint_keeps_the_answer_to_the_first():
    with pytest.raises(InputError, match="--columns x=x,y=y or"):
        read("x,y,x,y\n0,0,1,1\n", columns={"x": "x"})


def test_seconds_beside_minutes_do_not_order_the_rows():
    assert read("minute,seconds,x,y\n0,59,0,0\n1,0,1,0\n")[0].xy[:, 0].tolist() == [0, 1]


def test_a_line_of_text_with_more_spaces_than_commas():
    [track] = read('id,geom\na,"SRID=4326;LINESTRING (1 1, 2 1)"\n')
    assert (track.id, track.lonlat.tolist()) == ("a", [[1, 1], [2, 1]])


def test_a_guessed_order_can_be_put_right():
    text = table("id,time,Position", 'a,{time},"{lon},{lat}"')
    assert_walk(read(text, columns={"lon": "Position 1", "lat": "Position 2"}))
    assert_walk(
        read(
            table("id,time,at", "a,{time},SRID=4326;POINT({lon} {lat})"), columns={"position": "at"}
        )
    )


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("lat,lon\n-4630.0,-715.0\n", "degrees and minutes"),
        ("lat,ns,lon,ew\n4630.0,S,00715.0,W\n", "degrees and minutes"),
        ("lat,lon\n4630.0S,00715.0W\n", "degrees and minutes"),
        ("lat,ns,lon,ew\n46.5,S,7.25,W\n", None),
        ("lat;lon\n46°30'S;7°15'W\n", None),
        ("lat;lon\nS46 30 00;W7 15 00\n", None),
    ],
)
def test_degrees_and_minutes(text, warning):
    assert read(text, warning)[0].lonlat.tolist() == [[-7.25, -46.5]]


@pytest.mark.parametrize("mark", ["Z.", ":", ""])
def test_fractions_of_a_second_are_as_in_python(mark):
    text = f"time,x,y\n1970-01-01 00:00:01{mark}25,0,0\n"
    assert read(text, time_format=f"%Y-%m-%d %H:%M:%S{mark}%f")[0].time.tolist() == [1.25]


@pytest.mark.parametrize(
    "row",
    [
        "a,2024-03-15T11:00:00Z,55,10,1,2",
        "a,2024-03-15T11:00:00Z,fifty,10",
        "a,2024-03-15T11:00:00Z,91,0",
        "a,2024-03-15T11:00:00Z,0,181",
        "a,2024-03-15T11:00:00Z,95,10",
        ",2024-03-15T11:00:00Z,55,10",
        "a,noon,55,10",
        "id,time,lat,lon",
    ],
)
def test_an_unusable_row_is_skipped_with_its_line(row):
    assert_walk(read(f"{table()}{row}\n", "(line 22)"))


def test_many_unusable_rows_are_an_error():
    with pytest.raises(InputError, match="line 22: 'fifty' in column 'lat'"):
        read(table() + "a,2024-03-15T11:00:00Z,fifty,10\n" * 5)


def test_a_bad_date_does_not_hide_an_ambiguous_one():
    with pytest.raises(InputError, match="day or month first"):
        read(table(row="a,01/02/2024 10:{at:02},{lat},{lon}") + "a,noon,55,10\n")


def test_rows_that_the_file_disowns():
    movebank = table(
        "visible,individual-local-identifier,time,lat,lon", "true,a,{time},{lat},{lon}"
    )
    assert_walk(read(movebank + f"false,a,{WHEN[0]},1,1\n" * 30, "not visible"))
    assert_walk(read(movebank + f"true,,{WHEN[0]},1,1\n" * 30, "on no animal"))
    boxes = [f"{at},{id},{8 * at},{99 * id},40,90,{2 - id},1,1" for id in (1, 2) for at in range(9)]
    assert [each.id for each in read("\n".join(boxes), "flagged 0")] == ["1"]


def test_drone_boxes(tmp_path):
    rows = (f'7 {4 * at} 40 {4 * at + 30} 90 {at} {int(at > 29)} 0 1 "Biker"\n' for at in range(40))
    (file := tmp_path / "annotations.txt").write_text("".join(rows))
    [track] = read(file, "flagged as lost")
    assert track.xy.tolist() == [[4 * at + 15, -65] for at in range(30)]
    with pytest.warns(InputWarning):
        assert [each.best for each in scfgc.classify("shapes", file).values()] == ["line"]


def test_masked_rows_are_no_positions():
    masked = np.ma.masked_equal([[0, 0], [-999, -999], [2, 0]], -999)
    assert read(masked, "without a position")[0].xy.tolist() == [[0, 0], [2, 0]]


def gpx(times):
    points = (
        f'<trkpt lat="{lat}" lon="{lon}">{f"<time>{time}</time>" * bool(time)}</trkpt>'
        for lat, lon, time in zip(LAT, LON, times, strict=True)
    )
    return f"<gpx><trk><name>a</name><trkseg>{''.join(points)}</trkseg></trk></gpx>"


def test_gpx():
    assert_walk(read(gpx(WHEN[:9] + [each[:-1] for each in WHEN[9:]])))
    assert_walk(read(b"\xfe\xff" + gpx(WHEN).encode("utf-16-be")))
    [track] = read(gpx([WHEN[0], *[None] * 18, WHEN[-1]]), "only their order")
    assert (track.lonlat[:, 0].tolist(), track.time) == (LON, None)


def feature(kind, coordinates, **properties):
    return {"geometry": {"type": kind, "coordinates": coordinates}, "properties": properties}


def test_geojson():
    points = [
        feature("Point", [lon, lat], time=time, track_fid="a", track_seg_id=0)
        for lon, lat, time in zip(LON, LAT, WHEN, strict=True)
    ]
    assert_walk(read("".join(f"\x1e{json.dumps(each)}\n" for each in points)))
    line = feature("LineString", [*zip(LON, LAT, strict=True)], name="a", sog=3, cog=9, times=WHEN)
    assert read(json.dumps(line))[0].velocity is None
    line["geometry"] = {"type": "GeometryCollection", "geometries": [line["geometry"]]}
    assert_walk(read(json.dumps(line)))


def walk_frame():
    return pd.DataFrame({"id": "a", "time": pd.to_datetime(WHEN), "lat": LAT, "lon": LON})


@pytest.mark.parametrize("crs", [4326, 32632])
def test_geoparquet(crs, tmp_path):
    import geopandas

    points = geopandas.points_from_xy(LON, LAT, crs=4326)
    frame = geopandas.GeoDataFrame(walk_frame()[["id", "time"]], geometry=points).to_crs(crs)
    frame.to_parquet(file := tmp_path / "walk.parquet")
    assert_walk(read(file))
    lines = frame.head(2).set_geometry([shapely.LineString(frame.geometry)] * 2, crs=crs)
    lines.to_parquet(file)
    found = [(each.id, each.time, each.lonlat[:, 0].round(6).tolist()) for each in read(file)]
    assert found == [(id, None, np.round(LON, 6).tolist()) for id in "12"]


def test_parquet_types(tmp_path):
    frame, id = walk_frame(), uuid.UUID(int=255 << 120)
    frame = frame.assign(id=id.bytes, time=frame.time.dt.tz_convert("+05:30"))
    pq.write_table(pa.Table.from_pandas(frame), file := tmp_path / "walk.parquet")
    assert_walk(read(file), str(id))


def test_parquet_folders(tmp_path):
    frame = pl.DataFrame({"time": WHEN, "lat": LAT, "lon": LON})
    (folder := tmp_path / "icao24=4e1234").mkdir()
    frame[:9].with_columns(note=None).write_parquet(folder / "0.parquet")
    frame[9:].with_columns(note=1, more=2).write_parquet(folder / "1.parquet")
    assert_walk(read(tmp_path), "4e1234")


def saved(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text)
    return [folder / f"{name}.csv" for name in files]


def test_several_files(tmp_path):
    header, *rows = table().splitlines(keepends=True)
    days = saved(
        tmp_path, late=header.upper() + "".join(rows[9:]), early=header + "".join(rows[:9])
    )
    assert_walk(read(days))
    nameless = table("time,lat,lon", "{time},{lat},{lon}")
    assert [each.id for each in read(saved(tmp_path, mon=nameless, tue=nameless))] == ["mon", "tue"]
    clip = "id,frame,x,y\n1,0,0,0\n1,1,1,1\n"
    assert [each.id for each in read(saved(tmp_path, a=clip, b=clip))] == ["a/1", "b/1"]
    with pytest.raises(InputError, match="give their positions in different ways"):
        read(saved(tmp_path, a=clip, b=table()))
