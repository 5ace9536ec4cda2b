import pytest

from scfgc.formats.tracks import TrackOptions, read_tracks
from scfgc.runtime.errors import InputError

pytestmark = pytest.mark.usefixtures("with_flags")

MOMENT = 1593549800  # 2020-06-30T20:43:20Z


def read(*times, header="time", time_format=None):
    rows = "".join(f"{time}\t{x}\t0\n" for x, time in enumerate(times))
    options = TrackOptions(time_format=time_format)
    return read_tracks(f"{header}\tx\ty\n{rows}".encode(), options)[0]


@pytest.mark.parametrize(
    "text",
    [
        "2020-06-30T20:43:20Z",
        "2020-06-30 22:43:20+02:00",
        "2020-07-01T02:13:20.000+0530",
        "2020/06/30 16:43:20-04",
        "2020-06-30 20:43:20 UTC",
        "Tue, 30 Jun 2020 20:43:20 GMT",
        "20200630T204320Z",
    ],
)
def test_dates_with_a_zone(text):
    track = read(text)
    assert (track.time[0], track.time_at(0)) == (MOMENT, "2020-06-30T20:43:20Z")


@pytest.mark.parametrize(
    "text",
    [
        "2020-06-30 20:43:20",
        "30.06.2020 20:43:20,0",
        "30/06/2020 20:43:20",
        "30/06/20 20:43:20",
        "6/30/2020 8:43:20 PM",
        "June 30, 2020 20:43:20",
        "30-JUN-20 20:43:20",
        "20200630204320",
    ],
)
def test_dates_without_a_zone(text):
    track = read(text)
    assert (track.time[0], track.time_at(0)) == (MOMENT, "2020-06-30T20:43:20")


def test_true_order_across_a_clock_change():
    track = read("2024-10-27T02:10+01:00", "2024-10-27T02:50+02:00", "2024-10-27T01:20:00.25Z")
    assert track.rows.tolist() == [2, 1, 3]
    assert (track.time - track.time[0]).tolist() == [0, 1200, 1800.25]
    assert track.time_at(2) == "2024-10-27T01:20:00.250000Z"


def test_day_and_month():
    with pytest.raises(InputError, match=r'line 2.*--time-format "%d/%m/%Y %H:%M" or'):
        read("01/02/2024 10:00")
    assert read("01/02/2024 10:00", time_format="%d/%m/%Y %H:%M").time_at(0)[:10] == "2024-02-01"
    assert read("01/02/2024", "01/13/2024").time_at(0)[:10] == "2024-01-02"
    assert read("01/02/2024", "13/02/2024").time_at(0)[:10] == "2024-02-01"


def test_date_and_time_in_two_columns():
    track = read("2020-07-01\t00:00:01", "2020-06-30\t23:59:59", header="Date\tTime")
    assert [track.time_at(0), track.time_at(1)] == ["2020-06-30T23:59:59", "2020-07-01T00:00:01"]


def test_times_of_day():
    track = read("10:00:01.5", "9:59")
    assert track.time.tolist() == [35940, 36001.5]
    assert track.time_at(0) == "09:59:00"


@pytest.mark.parametrize(
    ("header", "number", "time_format", "seconds"),
    [
        ("frame", 25, None, 25),
        ("t", 0.1, None, 0.1),
        ("t", 1500, "ms", 1.5),
        ("time (ms)", 1500, None, 1.5),
        ("timestamp", MOMENT, None, MOMENT),
        ("timestamp", MOMENT * 1000 + 123, None, MOMENT + 0.123),
    ],
)
def test_numbers_come_back_as_written(header, number, time_format, seconds):
    track = read(number, header=header, time_format=time_format)
    assert track.time[0] == pytest.approx(seconds, abs=1e-6)
    assert repr(track.time_at(0)) == repr(number)


def test_spreadsheet_days():
    days = "44012.8634259259", "44012.8634837963"
    with pytest.raises(InputError, match="--time-format days"):
        read(*days)
    assert read(*days, time_format="days").time.tolist() == [MOMENT, MOMENT + 5]


@pytest.mark.parametrize(
    ("times", "time_format", "message"),
    [
        (["2020-06-30", "soon"], None, "line 3: 'soon' .* not a known time"),
        (["2020-02-30"], None, "not a known time"),
        (["13/01/2020", "01/13/2020"], None, "line 3"),
        (["2020-06-30T10:00Z", "2020-06-30T11:00"], None, "line 3: .* no UTC offset"),
        (["23:59:59", "00:00:01"], None, "midnight"),
        (["2020-06-30"], "%d/%m/%Y", "does not fit --time-format"),
        (["2020-06-30"], "%Q %H", "does not fit --time-format"),
    ],
)
def test_bad_times(times, time_format, message):
    with pytest.raises(InputError, match=message):
        read(*times, time_format=time_format)
