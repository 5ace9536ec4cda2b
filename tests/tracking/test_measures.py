"""Each source and unit of a measure, held to the values of drawn tracks."""

import json

import numpy as np
import polars as pl
import pytest

import scfgc
from scfgc import InputError, InputWarning, TrackOptions
from scfgc.tracking.measuring import Gauge

pytestmark = pytest.mark.filterwarnings("ignore:.*read as one track")

TIME = np.arange(121.0)
METRES_PER_DEGREE = 111_195
# Turning right at 6 degrees a second, and at 10 metres a second.
CIRCLE = 300 / np.pi * np.exp(-1j * np.radians(6) * TIME)
EAST = 10 * TIME + 0j
SQUARE = "POLYGON ((200 -500, 600 -500, 600 500, 200 500, 200 -500))"


def frame(place, time=None, **columns):
    time = np.arange(len(place), dtype=float) if time is None else time
    return pl.DataFrame({"time": time, "x": place.real, "y": place.imag, **columns})


def on_globe(place, lat=0.0, lon=0.0):
    east = place.real / METRES_PER_DEGREE / np.cos(np.radians(lat))
    lons, lats = (lon + east + 180) % 360 - 180, lat + place.imag / METRES_PER_DEGREE
    return pl.DataFrame({"time": TIME[: len(place)], "lat": lats, "lon": lons})


@pytest.fixture
def grammar(write):
    def file(measure, step="%every 2s"):
        return write("model.scfg", f"{step}\n%measure {measure}\nS -> .+\n")

    return file


@pytest.fixture
def steps(grammar):
    def read(measure, source, step="%every 2s", **options):
        [found] = scfgc.tracklets(grammar(measure, step), source, TrackOptions(**options))
        return found

    return read


@pytest.fixture
def values(steps):
    """Each step's value, in metres, seconds and degrees if the measure has a unit."""

    def read(measure, *arguments, **options):
        return steps(f"{measure}: low < 1 < high", *arguments, **options).values[0]

    return read


def bands(found):
    """Each step's likeliest band, or None where it is unknown."""
    return [
        max(step, key=step.get) if step and min(step.values()) < 1 else None
        for step in found.steps()
    ]


@pytest.mark.parametrize(
    ("measure", "true"),
    [
        ("speed", 10),
        ("speed in m/s", 10),
        ("speed in km/h", 36),
        ("speed in kn", 19.44),
        ("speed in mph", 22.37),
        ("turn", 6),
        ("turn in deg/s", 6),
        ("turn in deg/min", 360),
        ("turn in deg/m", 0.6),
        ("turn in deg", 12),
        ("turn in deg/s over 10s", 6),
        ("turn in deg over 10s", 60),
        ("speed in m/s over 30s", 20 / np.pi),
        ("climb in m/s", 2),
        ("climb in ft/min", 393.7),
        ("climb in m/s over 20s", 2),
        ('distance to "POINT (0 0)" in m', 95.5),
        ('distance to "POINT (0 0)" in km', 0.0955),
        ('distance to "POINT (0 0)" in nmi', 0.05156),
        ('distance to "POINT (0 0)" in ft', 313.3),
        ('column "depth"', 7),
    ],
)
@pytest.mark.parametrize("placed", [frame, on_globe])
def test_each_unit_on_a_rising_circle(steps, placed, measure, true):
    track = placed(CIRCLE).with_columns(altitude_m=2 * TIME, depth=7)
    for edge, band in ((0.98 * true, "high"), (1.02 * true, "low")):
        assert set(bands(steps(f"{measure}: low < {edge:.5f} < high", track))[3:-3]) == {band}


@pytest.mark.parametrize(
    ("unit", "header", "options", "edge"),
    [
        (" in m", "altitude_m", {}, 1000),
        (" in ft", "altitude_m", {}, 3281),
        (" in m", "alt_ft", {}, 304.8),
        (" in m", "Altitude (feet)", {}, 304.8),
        (" in m", "altitude", {"altitude_unit": "ft"}, 304.8),
        (" in m", "altitude_m", {"altitude_unit": "ft"}, 304.8),
        (" in m", "height_ft", {"columns": {"altitude": "height_ft"}}, 304.8),
        ("", "alt_ft", {}, 1000),
        ("", "altitude", {}, 1000),
    ],
)
def test_an_altitudes_unit(steps, unit, header, options, edge):
    track = frame(EAST, **{header: 400 + 10 * TIME})
    found = steps(f"altitude{unit}: low < {edge} < high", track, **options)
    assert bands(found) == ["low"] * 30 + ["high"] * 30


def test_altitudes_with_thousands_marks(values, write):
    rows = "".join(f'{t},{10 * t},0,"{12_000.5 + t:,}"\n' for t in range(21))
    found = values("altitude in m", write("log.csv", "time,x,y,altitude_m\n" + rows))
    assert found == pytest.approx(12_001.5 + 2 * np.arange(10))


def test_turns_are_positive_to_the_right_whichever_way_y_points(values):
    assert values("turn in deg/s", frame(CIRCLE.conj()))[2:-2] == pytest.approx(-6, rel=0.01)
    image = values("turn in deg/s", frame(CIRCLE.conj()), y_down=True)
    assert image[2:-2] == pytest.approx(6, rel=0.01)


def test_steps_of_length(values):
    assert values("turn in deg", frame(CIRCLE), "%step 50m")[1:-1] == pytest.approx(30, rel=0.01)
    assert values("speed in m/s", frame(CIRCLE), "%step 50m") == pytest.approx(10, rel=0.01)


def test_turns_and_distances_need_no_clock(values):
    track = frame(CIRCLE).drop("time")
    assert values("turn in deg/m", track, "%step 50m")[1:-1] == pytest.approx(0.6, rel=0.01)
    assert values('distance to "POINT (0 0)"', track, "") == pytest.approx(300 / np.pi)


def test_a_window_longer_than_the_track_takes_all_of_it(values):
    assert values("speed in m/s over 1h", frame(EAST)) == pytest.approx(10)


def test_a_window_smooths_a_column(values):
    track = frame(EAST, depth=np.where(TIME // 10 % 2, 4.0, 0.0))
    assert values('column "depth" over 20s', track)[5:-5] == pytest.approx(2)


def test_a_value_near_an_edge_is_shared(steps):
    noise = np.random.default_rng(0).normal(0, 2, (len(TIME), 2)) @ [1, 1j]
    near, far = (
        steps(f"speed in m/s: low < {edge} < high", frame(EAST + noise)).likelihoods[0].min(axis=1)
        for edge in (10, 5)
    )
    assert np.median(near) > 0.1
    assert far.max() < 0.001


@pytest.mark.parametrize("measure", ["speed in m/s", "turn in deg/s", "climb in m/s"])
@pytest.mark.parametrize("over", ["", " over 40s"])
def test_the_stated_doubt_is_about_the_true_error(steps, measure, over):
    time, random = np.arange(4000.0), np.random.default_rng(1)
    velocity = 30 + np.cumsum(random.normal(0, 0.1, (4000, 2)) @ [1, 1j])
    place, noise = np.cumsum(velocity), random.normal(0, 1, (4000, 3))
    clean = frame(place, altitude_m=time)
    noisy = frame(place + noise[:, :2] @ [1, 1j], altitude_m=time + noise[:, 2])
    true, found = (steps(f"{measure}{over}: low < 0 < high", each) for each in (clean, noisy))
    gauge = Gauge(found.motion, found.times[:-1], found.times[1:])
    _, stated = (gauge.across(40) if over else gauge).read(found.ring.measures[0], time)
    assert 0.4 < np.median(stated) / np.std(found.values - true.values) < 2.5


def test_sizes_of_steps(steps):
    track = frame(CIRCLE, altitude_ft=10 * TIME)
    sizes = steps("speed: low < 1 < high", track).sizes[:, 2:-2].mean(axis=1)
    assert sizes == pytest.approx([20, 12, 6.096], rel=0.01)


MIDDLES = 10 + 20 * np.arange(60.0)


@pytest.mark.parametrize(
    ("geometry", "true"),
    [
        ("POINT (0 300)", np.hypot(MIDDLES, 300)),
        ("LINESTRING (0 50, 2000 50)", 50 + 0 * MIDDLES),
        ("MULTIPOINT (0 0, 1200 0)", np.minimum(MIDDLES, 1200 - MIDDLES)),
        (SQUARE, np.abs(MIDDLES - 400) - 200),
    ],
)
@pytest.mark.parametrize("y_down", [False, True])
def test_distances_on_a_plane(values, geometry, true, y_down):
    found = values(f'distance to "{geometry}" in m', frame(EAST), y_down=y_down)
    assert found == pytest.approx(true, abs=0.1)


def test_a_geometry_is_in_the_inputs_own_coordinates_with_y_down(values):
    found = values('distance to "LINESTRING (0 50, 2000 50)"', frame(EAST + 80j), y_down=True)
    assert found == pytest.approx(30)


def test_a_hole_in_a_zone_is_outside_it(steps):
    holed = SQUARE[:-1] + ", (300 -100, 500 -100, 500 100, 300 100, 300 -100))"
    found = bands(steps(f'distance to "{holed}": inside < 0 < outside', frame(EAST)))
    assert [at for at, band in enumerate(found) if band == "inside"] == [
        *range(10, 15),
        *range(25, 30),
    ]


@pytest.mark.parametrize(("lat", "lon"), [(0, 0), (60, 5), (-37, 174), (-17, 179.995)])
def test_a_zone_in_degrees_from_a_file(values, write, lat, lon):
    corners = on_globe(np.array([200 - 500j, 600 - 500j, 600 + 500j, 200 + 500j, 200 - 500j]), lat)
    ring = [[lon + each["lon"], each["lat"]] for each in corners.to_dicts()]
    write("zone.geojson", json.dumps({"type": "Polygon", "coordinates": [ring]}))
    found = values('distance to "zone.geojson" in m', on_globe(EAST, lat, lon))
    assert found == pytest.approx(np.abs(MIDDLES - 400) - 200, rel=0.01, abs=0.5)


def test_a_long_line_follows_its_latitude(values):
    found = values('distance to "LINESTRING (-10 60, 10 60)" in m', on_globe(EAST + 1000j, 60))
    assert found == pytest.approx(1000, rel=0.01)


def test_places_far_apart_are_each_measured_truly(values):
    found = values('distance to "MULTIPOINT (0 0, 100 40)" in m', on_globe(1j * EAST))
    assert found == pytest.approx(MIDDLES, rel=0.01)


def test_zones_that_overlap_are_one(values, write):
    squares = [
        [[[x, -500], [x + 300, -500], [x + 300, 500], [x, 500], [x, -500]]] for x in (200, 300)
    ]
    write("zone.json", json.dumps({"type": "MultiPolygon", "coordinates": squares}))
    found = values('distance to "zone.json"', frame(EAST))
    assert found == pytest.approx(np.abs(MIDDLES - 400) - 200)


def test_a_geometry_in_metres_is_refused_for_degrees(values):
    with pytest.raises(InputError, match="in degrees, and a distance's geometry is not"):
        values('distance to "POINT (434561 6451520)"', on_globe(EAST))


def test_a_text_column_ignores_case_and_other_words_are_unknown(steps):
    gear = ["UP"] * 40 + [" down "] * 40 + ["jammed"] * 20 + [None] * 21
    found = steps('column "gear": up down', frame(EAST, Gear=gear))
    assert bands(found) == ["up"] * 20 + ["down"] * 20 + [None] * 20


def test_a_column_of_flags_is_text(steps):
    found = steps('column "engine": true false', frame(EAST, engine=TIME < 60))
    assert bands(found) == ["true"] * 30 + ["false"] * 30


@pytest.mark.parametrize("absent", ["", "NA", "nan", "inf"])
def test_missing_numbers_are_unknown(steps, write, absent):
    rows = "".join(f"{t},{10 * t},0,{absent if 40 <= t <= 80 else 3}\n" for t in range(121))
    path = write("log.csv", "time,x,y,depth\n" + rows)
    found = bands(steps('column "depth": low < 1 < high', path))
    assert found == ["high"] * 20 + [None] * 20 + ["high"] * 20


def test_a_column_that_has_a_role_can_be_measured(values):
    track = frame(EAST, speed=np.full(121, 19.4), course=np.full(121, 90))
    assert values('column "speed"', track) == pytest.approx(19.4)


def test_a_word_among_numbers_is_refused_with_its_row(values, write):
    path = write("log.csv", "time,x,y,depth\n0,0,0,1\n1,1,0,deep\n2,2,0,3\n")
    with pytest.raises(InputError, match=r"row 2.*'deep'"):
        values('column "depth"', path)


def test_missing_altitudes(values):
    track = frame(EAST, altitude_m=np.where((TIME < 40) | (TIME > 80), 2 * TIME, np.nan))
    heights, climbs = values("altitude in m", track), values("climb in m/s", track)
    assert np.isnan(heights[20:40]).all()
    assert heights[:19] == pytest.approx(2 + 4 * np.arange(19))
    assert np.isnan(climbs[22:38]).all()
    assert climbs[:19] == pytest.approx(2)


def test_altitudes_that_come_less_often_than_positions(values):
    track = frame(EAST, altitude_m=np.where(TIME % 10, np.nan, 2 * TIME))
    assert values("climb in m/s", track) == pytest.approx(2)
    assert values("altitude in m", track) == pytest.approx(2 + 4 * np.arange(60))


def test_a_word_among_altitudes_is_unknown(write):
    path = write("log.csv", 'time,x,y,alt_ft\n0,0,0,ground\n1,1,0,500\n2,2,0,"1,000"\n')
    [track] = scfgc.read_tracks(path)
    assert track.altitude == pytest.approx([np.nan, 152.4, np.nan], nan_ok=True)


def test_a_target_with_no_altitudes_beside_one_that_has_them(grammar):
    both = pl.concat(
        frame(EAST, altitude_m=heights, id=[name] * 121)
        for name, heights in (("a", 2 * TIME), ("b", np.nan * TIME))
    )
    first, second = scfgc.tracklets(grammar("climb in m/s: low < 1 < high"), both)
    assert (set(bands(first)), set(bands(second))) == ({"high"}, {None})


def test_a_rest_has_no_speed_and_no_turn(values):
    track = frame(10 * (np.minimum(TIME, 40) + np.maximum(TIME - 80, 0)) + 0j)
    assert values("speed in m/s", track)[22:38] == pytest.approx(0, abs=0.01)
    turns = values("turn in deg/s", track)
    assert np.isnan(turns[22:38]).all()
    assert turns[:18] == pytest.approx(0, abs=0.01)


def test_a_target_that_never_moves_still_has_measures(steps):
    track = frame(0 * EAST + 30)
    assert bands(steps("speed in m/s: low < 1 < high", track)) == ["low"] * 60
    assert bands(steps('distance to "POINT (0 0)": low < 1 < high', track)) == ["high"] * 60


@pytest.mark.parametrize(
    "measure",
    ["speed", "turn", "altitude", "climb", 'distance to "POINT (0 0)"', 'column "depth"'],
)
def test_nothing_is_known_in_a_gap(values, measure):
    track = frame(EAST, altitude_m=TIME, depth=TIME).filter((TIME <= 40) | (TIME >= 80))
    assert np.isnan(values(measure, track)).tolist() == [False] * 20 + [True] * 20 + [False] * 20


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("measure", ["speed", "turn", "altitude", "climb over 1min"])
def test_the_shortest_tracks(values, measure, count):
    found = values(measure, frame(EAST, altitude_m=10 * TIME).head(count), "%every 1s")
    true = {"turn": [0, 0], "altitude": [5, 15]}.get(measure, [10, 10])
    assert found == pytest.approx(true[: count - 1], abs=1e-6)


@pytest.fixture
def two_sensors():
    """They overlap for a third of the time, out of step, and disagree by 3 m. One has no height."""
    late = TIME[40:-1] + 0.5
    return pl.concat(
        [
            frame(EAST[:81], altitude_m=2 * TIME[:81], depth=[7.0] * 81, sensor=["a"] * 81),
            frame(
                10 * late + 3j,
                late,
                altitude_m=np.nan * late,
                depth=late * 0 + 7,
                sensor=["b"] * 80,
            ),
        ]
    )


def test_several_sensors_give_one_value(values, two_sensors):
    assert values("speed in m/s", two_sensors) == pytest.approx(10, rel=0.01)
    assert values("turn in deg/s", two_sensors) == pytest.approx(0, abs=0.01)
    assert values('column "depth"', two_sensors) == pytest.approx(7)
    assert values("climb in m/s", two_sensors)[:40] == pytest.approx(2)


def test_a_measure_counts_once_however_many_sensors_see_it(steps, two_sensors):
    found = steps("speed in m/s: low < 1 < high", two_sensors)
    assert (found.likelihoods.min(axis=2) < 1).sum(axis=0).tolist() == [1] * 60


@pytest.mark.parametrize("joins", [0, 40])
def test_sensors_whose_altitudes_disagree_agree_on_the_climb(values, joins):
    both = pl.concat(
        frame(10 * time + 0j, time, altitude_m=offset + 2 * time, sensor=[name] * len(time))
        for name, time, offset in (("a", TIME[: 121 - joins], 0), ("b", TIME[joins:] + 0.3, 30))
    )
    assert values("climb in m/s", both, "%every 1500ms") == pytest.approx(2)
    assert values("altitude in m", both)[:60] == pytest.approx(17 + 4 * np.arange(60), abs=1)


def test_frames_need_a_rate_before_any_unit_of_time(values):
    track = frame(EAST).rename({"time": "frame"})
    assert values("speed in m/s", track, fps=4) == pytest.approx([40] * 15)
    for measure, step in [("speed in m/s", ""), ("speed", "%every 2s"), ("speed over 2s", "")]:
        with pytest.raises(InputError, match=r"counts frames.*fps"):
            values(measure, track, step)


@pytest.mark.parametrize("fps", [None, 4])
def test_bare_numbers_count_frames_whatever_their_rate(values, fps):
    track = frame(CIRCLE).rename({"time": "frame"})
    found = values("speed over 30", track, "%every 5", fps=fps)
    assert found == pytest.approx([20 / np.pi] * 24, rel=0.01)


@pytest.mark.parametrize(
    ("measure", "track", "message"),
    [
        ("speed", frame(EAST).drop("time"), "`speed` needs times"),
        ("altitude", frame(EAST), "needs altitudes, and the input has none"),
        ("climb in m/s", frame(EAST, altitude=TIME), "what unit its altitudes.*altitude_unit"),
        ('column "depth"', frame(EAST), "depth"),
    ],
)
def test_an_input_that_cannot_give_a_measure(values, measure, track, message):
    with pytest.raises(InputError, match=message):
        values(measure, track, "")


def test_tracks_that_were_read_without_a_column(values):
    track = frame(EAST, depth=TIME * 0 + 7)
    kept = scfgc.read_tracks(track, TrackOptions(keep=["depth"]))
    assert values('column "depth"', kept) == pytest.approx(7)
    with pytest.raises(InputError, match=r"lack the column 'depth'.*keep"):
        values('column "depth"', scfgc.read_tracks(track))


def test_with_no_step_each_fix_is_one(values):
    assert values("speed in m/s", frame(EAST, 5 * TIME), "") == pytest.approx([2] * 120)


def igc(header="HFDTE311224", first=86_380, pressure=True, validity="A"):
    """Forty seconds north, 0.01 minutes of latitude in each. The two altitudes climb differently."""
    lines = ["AXXX001", header]
    for second in range(41):
        hours, rest = divmod((first + second) % 86_400, 3600)
        place = f"33{30_000 - 10 * second:05}S07015000W"
        heights = f"{(-20 + 2 * second) * pressure:05}{500 + 3 * second:05}"
        lines.append(f"B{hours:02}{rest // 60:02}{rest % 60:02}{place}{validity}{heights}")
    return "\r\n".join(lines) + "\r\n"


@pytest.mark.parametrize("header", ["HFDTE311224", "HFDTEDATE:311224,01"])
def test_igc_past_midnight(values, write, header):
    path = write("flight.igc", igc(header))
    [track] = scfgc.read_tracks(path)
    assert (track.id, track.lonlat[0].tolist()) == ("flight", [-70.25, -33.5])
    assert (track.time_at(0), track.time_at(40)) == ("2024-12-31T23:59:40Z", "2025-01-01T00:00:20Z")
    assert values("speed in m/s", path) == pytest.approx([18.5] * 20, rel=0.01)
    assert values("altitude in m", path) == pytest.approx(-18 + 4 * np.arange(20))


@pytest.mark.parametrize("header", ["HFPLTPILOT:", "HFDTE000000"])
def test_igc_with_no_date(values, write, header):
    path = write("flight.igc", igc(header))
    [track] = scfgc.read_tracks(path)
    assert np.diff(track.time) == pytest.approx(1)
    assert values("climb in m/s", path) == pytest.approx([2] * 20)


def test_igc_with_no_barometer_takes_the_satellites_height(values, write):
    assert values("climb in m/s", write("a.igc", igc(pressure=False))) == pytest.approx(3)
    with pytest.raises(InputError, match="needs altitudes"):
        values("climb in m/s", write("b.igc", igc(pressure=False, validity="V")))


def test_igc_with_a_broken_record_or_date(write):
    with pytest.warns(InputWarning, match="skipped 1 B record"):
        [track] = scfgc.read_tracks(write("a.igc", igc() + "B0000213329"))
    assert len(track) == 41
    with pytest.raises(InputError, match="its date, 311324, is not DDMMYY"):
        scfgc.read_tracks(write("b.igc", igc("HFDTE311324")))


def test_igc_leaves_out_the_zeros_of_a_logger_with_no_fix_yet(write):
    waiting = "B0000000000000N00000000EV0000000000\r\n"
    with pytest.warns(InputWarning, match="skipped 1 B record"):
        [track] = scfgc.read_tracks(write("a.igc", igc().replace("B235940", waiting + "B235940")))
    assert (track.time_at(0), track.lonlat[0, 1]) == ("2024-12-31T23:59:40Z", -33.5)
    with pytest.raises(InputError, match="no B record has a position"):
        scfgc.read_tracks(write("b.igc", waiting))


def test_gpx_elevations(values, write):
    points = "".join(
        f'<trkpt lat="{t / 10_000}" lon="0"><ele>{100 + 2 * t}</ele>'
        f"<time>2024-05-01T10:00:{t:02}Z</time></trkpt>"
        for t in range(41)
    )
    path = write("walk.gpx", f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>")
    assert values("altitude in m", path) == pytest.approx(102 + 4 * np.arange(20))


def test_geojsons_third_number(values, write):
    line = {"type": "LineString", "coordinates": [[0, t / 10_000, 100 + 2 * t] for t in range(41)]}
    path = write("walk.geojson", json.dumps(line))
    assert values("altitude in m", path, "") == pytest.approx(101 + 2 * np.arange(40))


@pytest.fixture
def command(run, grammar, write):
    def tracklets(measure, track, *options):
        path = write("log.csv", track.write_csv())
        return run("tracklets", path, "--models", grammar(f"{measure}: low < 5 < high"), *options)

    return tracklets


def test_the_command_takes_a_frame_rate(command):
    track = frame(EAST / 5).rename({"time": "frame"})
    refused = command("speed in m/s", track)
    assert refused.status == 2
    assert "--fps" in refused.err
    assert command("speed in m/s", track, "--fps", 4).out.split() == ["1:", *["high"] * 15]
    assert command("speed in m/s", track, "--fps", 2).out.split() == ["1:", *["low"] * 30]


def test_the_command_takes_an_altitude_unit(command):
    track = frame(EAST, altitude=10 * TIME)
    assert "--altitude-unit m or --altitude-unit ft" in command("climb in m/s", track).err
    for unit, band in (("m", "high"), ("ft", "low")):
        assert (
            command("climb in m/s", track, "--altitude-unit", unit).out.split()[1:] == [band] * 60
        )


def test_the_command_keeps_a_measured_column(command):
    [record] = command('column "depth"', frame(EAST, depth=TIME / 12), "--json").records
    assert [max(step, key=step.get) for step in record["symbols"]] == ["low"] * 30 + ["high"] * 30


@pytest.mark.parametrize("options", [("--every", 3), ("--step", 2)])
def test_an_option_must_agree_with_the_grammars_step(command, options):
    assert command("speed", frame(EAST), "--every", 2).out.split()[1:] == ["high"] * 60
    refused = command("speed", frame(EAST), *options)
    assert refused.status == 2
    assert f"`%every` is 2, and {options[0]} {options[1]}" in refused.err
