"""Learnt grammars on procedures, parts of tracks and water-maze trials.

Run it with `python tests/benchmarks/learning.py`, or name some of the rows after that. The data is
50Salads (Stein and McKenna, 2013), the Helpdesk and Receipt event logs, creel trips (Mendo, Smout,
Photopoulou and James, 2019), lindiap/tractor-field-operations-dataset, and the trials of
RodentDataAnalytics/mwm-ml-gen, igc_lib's and opensoar's test flights, and SailGP's boat logs.
"""

import os
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import RandomForestClassifier
from timing import print_table

import scfgc
from scfgc.workflows.targets import read_targets

DATA = Path(os.environ.get("SCFGC_SHARED", Path(__file__).parents[3] / "shared")) / "data"
DISTANCES = """
%measure distance to "POINT (100 100)": c1 < 30 < c2 < 50 < c3 < 70 < c4 < 85 < c5
%measure distance to "POINT (50 110)": p1 < 15 < p2 < 30 < p3 < 60 < p4 < 100 < p5
"""
runs = []


def learn(*arguments, **options):
    began = time.process_time()
    learnt = scfgc.learn(*arguments, **options)
    runs.append((learnt, time.process_time() - began))
    return learnt


def perplexity(name, splits=("",)):
    log = steps = 0
    for split in splits:
        train, test = (DATA / f"procedures/{name}_{k}{split}.jsonl.gz" for k in ("train", "test"))
        [parser] = learn(train).models.values()
        for target in read_targets(parser, test):
            log += parser.log_prob(target.sensors[None])
            steps += target.length + 1
    return f"perplexity {np.exp(-log / steps):.3f}"


def right_fixes(splits, column):
    rights = []
    for train, test in splits:
        [parser] = learn(train, scfgc.TrackOptions({"part": column})).models.values()
        found = scfgc.segment(parser, test).per_fix()
        rights += (
            str(e["part"]).lower() == true for e, true in zip(found, test[column], strict=True)
        )
    return f"{np.mean(rights):.1%} of fixes"


def forest(splits, column):
    """A random forest on the speed and turn of each fix and of five on each side."""

    def features(frame):
        tables = []
        for track in scfgc.read_tracks(frame):
            moves = np.diff(track.xy @ [1, 1j], append=track.xy[-1] @ [1, 1j])
            speeds = np.abs(moves) / np.maximum(np.gradient(track.time), 1e-9)
            turns = np.abs(np.angle(moves * np.roll(moves, 1).conj()))
            padded = np.pad([speeds, turns], ((0, 0), (5, 5)), "edge")
            tables.append(np.hstack(np.lib.stride_tricks.sliding_window_view(padded, 11, axis=1)))
        return np.vstack(tables)

    rights = []
    for train, test in splits:
        fitted = RandomForestClassifier(min_samples_leaf=5, random_state=0)
        found = fitted.fit(features(train), train[column]).predict(features(test))
        rights += list(found == test[column].to_numpy())
    return f"forest {np.mean(rights):.1%}"


def in_halves(frame):
    """Learn from every second track and test on the rest, and then the other way round."""
    odd = pl.col("id").is_in(frame["id"].unique().sort().gather_every(2).implode())
    splits = [(frame.filter(odd), frame.filter(~odd)), (frame.filter(~odd), frame.filter(odd))]
    return f"{right_fixes(splits, 'doing')}; {forest(splits, 'doing')}"


def creel():
    trips = pl.read_csv(DATA / "fishing/creel.csv")
    own = (pl.col("id") == each for each in trips["id"].unique(maintain_order=True))
    return right_fixes(((trips.filter(~each), trips.filter(each)) for each in own), "behaviour")


def tractor():
    day = pl.read_csv(DATA / "fields/tractor.csv.gz")
    day = day.with_columns(id=pl.int_range(pl.len()) * 12 // pl.len())
    odd, even = (day.filter(pl.col("id") % 2 == rest) for rest in (1, 0))
    return right_fixes([(even, odd), (odd, even)], "state")


def gliders():
    """A fix is labelled by whether libigc puts it in a thermal."""
    listed, flights = pl.read_csv(DATA / "gliders/thermals.csv", try_parse_dates=True), []
    for track in scfgc.read_tracks(sorted(DATA.glob("gliders/*.igc.gz"))):
        times = track.time
        own = listed.filter(id=track.id).select(pl.col("start", "stop").dt.epoch("s")).to_numpy()
        inside = ((own[:, :1] <= times) & (times < own[:, 1:])).any(axis=0)
        columns = dict(zip(("lon", "lat"), track.lonlat.T, strict=True))
        columns |= {"time": times, "altitude_m": track.altitude, "id": track.id}
        flights.append(pl.DataFrame(columns | {"doing": np.where(inside, "thermal", "glide")}))
    return in_halves(pl.concat(flights))


def sailing():
    """A fix is labelled by its angle to the wind, which the learner is not given."""
    angle = pl.col("wind_angle").abs()
    doing = pl.when(angle < 70).then(0).when(angle < 110).then(1).otherwise(2)
    races = pl.read_csv(DATA / "sailing/races.csv.gz").drop_nulls("wind_angle")
    names = doing.replace_strict([0, 1, 2], ["beat", "reach", "run"])
    races = races.select("time", "lat", "lon", id="track_id", doing=names)
    return in_halves(races)


def maze(distances=False, **options):
    rights = []
    with tempfile.TemporaryDirectory() as folder:
        if distances:
            options["measures"] = Path(folder, "pool.scfg")
            options["measures"].write_text(DISTANCES)
        for train, test in ((0, 1), (1, 0)):
            models = learn(DATA / f"maze/fold{train}.csv.gz", **options).models
            found = scfgc.classify_tracks(models, DATA / f"maze/fold{test}.csv.gz")
            rights += (each.best == each.label for each in found.values())
    return f"{np.mean(rights):.1%} of trials"


ROWS = {
    "helpdesk": partial(perplexity, "helpdesk"),
    "receipt": partial(perplexity, "receipt"),
    "salads": partial(perplexity, "salads", "12345"),
    "creel": creel,
    "tractor": tractor,
    "gliders": gliders,
    "sailing": sailing,
    "maze": maze,
    "maze-invariant": partial(maze, invariant="rotation mirror"),
    "maze-distances": partial(maze, distances=True),
}


def row(name):
    runs.clear()
    result = ROWS[name]()
    kinds = ", ".join(sorted({learnt.kind for learnt, _ in runs}))
    lines = max(text.count("\n") for learnt, _ in runs for text in learnt.grammars.values())
    return [name, result, kinds, lines, f"{max(seconds for _, seconds in runs):.0f}"]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    header = ["Data", "Result", "Kind", "Most lines", "Most CPU seconds"]
    print_table(header, map(row, sys.argv[1:] or ROWS))
