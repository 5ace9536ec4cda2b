"""Tracks and measures that spotting's tests and its benchmark share."""

import csv

import numpy as np
import polars as pl

import scfgc

from . import drawn_shapes as drawn
from .flights import seconds

LEAD = 100


def loops(fixes_a_lap, drift=0.0, angle=0.0, laps=10):
    """Laps between two lines of `LEAD` fixes. The drift is a share of the speed, at an angle."""
    turned = np.arange(laps * fixes_a_lap + 1) * 2 * np.pi / fixes_a_lap
    path = -1j * np.exp(1j * turned) + drift * turned * np.exp(1j * angle)
    line = np.arange(1, LEAD + 1) * 2 * np.pi / fixes_a_lap
    return drawn.as_array(100 * np.concatenate([path[0] - line[::-1], path, path[-1] + line]))


def is_ten_laps(finds):
    return [(each.model, each.laps) for each in finds] == [
        ("line", None),
        ("circle", 10),
        ("line", None),
    ]


def thermals(models, shared, name):
    """Return whether circles half cover each of a flight's thermals, and how many circles there are."""
    folder = shared / "data" / "gliders"
    finds = scfgc.spot(models, folder / f"{name}.igc.gz")
    circles = np.array([(seconds(f.start), seconds(f.stop)) for f in finds if f.model == "circle"])
    with (folder / "thermals.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["id"] == name]
    spans = [(seconds(row["start"]), seconds(row["stop"])) for row in rows]
    return [np.diff(circles.clip(a, b)).sum() >= (b - a) / 2 for a, b in spans], len(circles)


def fields(models, shared):
    """Return the tractor's surveys, and the share of its working and turning that they cover."""
    path = shared / "data" / "fields" / "tractor.csv.gz"
    surveys = [each for each in scfgc.spot(models, path) if each.model == "lawnmower"]
    [track] = scfgc.read_tracks(path)
    busy = track.time[pl.read_csv(path)["state"].is_in(["work", "turn"]).to_numpy()]
    inside = sum(((busy >= seconds(f.start)) & (busy <= seconds(f.stop))).sum() for f in surveys)
    return surveys, inside / len(busy)
