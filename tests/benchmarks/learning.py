"""Learnt grammars on procedures, parts of tracks and water-maze trials.

Run it with `python tests/benchmarks/learning.py`, or name some of the rows after that. The data is
50Salads (Stein and McKenna, 2013), the Helpdesk and Receipt event logs, creel trips (Mendo, Smout,
Photopoulou and James, 2019), lindiap/tractor-field-operations-dataset, and the trials of
RodentDataAnalytics/mwm-ml-gen.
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


def creel():
    trips = pl.read_csv(DATA / "fishing/creel.csv")
    own = (pl.col("id") == each for each in trips["id"].unique(maintain_order=True))
    return right_fixes(((trips.filter(~each), trips.filter(each)) for each in own), "behaviour")


def tractor():
    day = pl.read_csv(DATA / "fields/tractor.csv.gz")
    day = day.with_columns(id=pl.int_range(pl.len()) * 12 // pl.len())
    odd, even = (day.filter(pl.col("id") % 2 == rest) for rest in (1, 0))
    return right_fixes([(even, odd), (odd, even)], "state")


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
