"""Speed on large and on live logs: python tests/benchmarks/logs.py"""

import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from timing import print_table, process

import scfgc

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import defects
from support import drawn_shapes as drawn


def vessel(number, random, count):
    """Even numbers are moored, with a drifting receiver and speeds that jitter."""
    place = 2 * np.convolve(defects.gaussian(random, count + 3), [0.5] * 4, "valid")
    speed, course, label = random.choice([0, 0.1], count), random.uniform(0, 360, count), "loiter"
    if number % 2:
        label = drawn.SHAPES[number // 2 % 7]
        track = drawn.observe(drawn.outline(label, random), random, count)
        path = track[:, 0] + 1j * track[:, 1]
        path *= 60 * random.uniform(2, 8) / np.abs(np.diff(path)).mean()
        velocity, place = np.gradient(path) / 60, place + path - path.mean()
        speed, course = np.abs(velocity) * 1.944, (90 - np.angle(velocity, True)) % 360
    seconds = 1_746_489_600 + 60 * np.arange(count) + random.integers(0, 60)
    lat = random.uniform(25, 45) + place.imag / 111_195
    lon = random.uniform(-90, -70) + place.real / 111_195 / np.cos(np.radians(lat.mean()))
    columns = {
        "LAT": lat.round(5),
        "LON": lon.round(5),
        "SOG": speed.round(1),
        "COG": course.round(1),
    }
    moments = (seconds * 1000).astype("datetime64[ms]")
    return label, pl.DataFrame({"MMSI": 367_000_000 + number, "BaseDateTime": moments, **columns})


def write_fleet(path, vessels, count):
    random = np.random.default_rng(0)
    labels, frames = zip(*(vessel(number, random, count) for number in range(vessels)), strict=True)
    pl.concat(frames).sort("BaseDateTime").write_csv(path, datetime_format="%Y-%m-%dT%H:%M:%S")
    return {str(367_000_000 + number): label for number, label in enumerate(labels)}


def whole_file(folder):
    labels = write_fleet(folder / "ais.csv", 2000, 1440)
    command = ("-m", "scfgc", "classify", "shapes", folder / "ais.csv", "--json")
    output, seconds, megabytes = process(*command, runs=3)
    right = sum(labels[each["id"]] == each["best"] for each in map(json.loads, output.splitlines()))
    assert right >= 0.97 * len(labels), right
    yield "`classify shapes` on 2,880,000 rows of 2,000 vessels", f"{seconds:.1f} s"
    yield "Its memory", f"{megabytes:.0f} MB"


def live(folder):
    write_fleet(folder / "live.csv", 100, 1000)
    for step, fixes in ((3000, "ten"), (300, "one")):
        command = (
            "-m",
            "scfgc",
            "classify",
            "shapes",
            folder / "live.csv",
            "--live",
            "--step",
            step,
        )
        output, seconds, _ = process(*command, runs=2)
        assert Counter(line.split()[1] for line in output.splitlines())["finished:"] == 100
        yield (
            f"`--live` on 100,000 rows of 100 vessels, a step for about {fixes} of a mover's fixes",
            f"{100_000 / seconds:,.0f} rows a second",
        )
    follower, rows = (
        scfgc.LiveClassifier("shapes", step=3000),
        pl.read_csv(folder / "live.csv", try_parse_dates=True),
    )
    seconds = []
    for name, moment, lat, lon, *_ in rows.head(40_000).iter_rows():
        began = time.perf_counter()
        follower.add_position(str(name), time=moment.timestamp(), lat=lat, lon=lon)
        seconds.append(time.perf_counter() - began)
    mean, slow = np.mean(seconds[20_000:]), np.quantile(seconds[20_000:], 0.99)
    yield (
        "`add_position`, a row at a time",
        f"{1000 * mean:.2f} ms, and {1000 * slow:.2f} ms for one in 100",
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Logs", "Measured"], [*whole_file(Path(folder)), *live(Path(folder))])


if __name__ == "__main__":
    main()
