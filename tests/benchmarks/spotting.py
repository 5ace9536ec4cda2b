"""How well and how fast the shipped shapes are spotted: python tests/benchmarks/spotting.py"""

import csv
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from shapes import share
from timing import SHARED, print_table

import scfgc

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import drawn_shapes as drawn
from support import flights
from support import spotting as cases

# Not a seed that the settings were chosen on.
random = np.random.default_rng(2027)
# The settings were chosen without these.
HELD_FLIGHTS = (
    *("funchal", "kingston", "nice"),
    *("ign_fontainebleau", "pixair_toulouse", "border_control"),
)
GLIDERS = {
    "tuned on": ("olsztyn", "new_zealand", "race_task_completed"),
    "held out": ("aat_outlanding_inside_sector", "flight_with_middle_landing", "napret"),
}


def shares(flags, marked):
    """`flags` has one for each marked shape, any number of times over."""
    held = np.resize([row["track"] in HELD_FLIGHTS for row in marked], len(flags))
    return f"{share(flags)}; held out, {share(np.array(flags)[held])}"


def in_flights(models):
    finds = [
        each.fields for each in scfgc.spot(models, SHARED / "data" / "flights" / "flights.csv.gz")
    ]
    with (SHARED / "data" / "flights" / "segments.csv").open() as file:
        marked = [row for row in csv.DictReader(file) if row["label"] != "line"]
    yield (
        "Marked shapes half covered by a find of their label",
        shares([flights.is_covered(row, finds) for row in marked], marked),
    )
    names = [each.id for each in scfgc.read_tracks(SHARED / "data" / "flights" / "flights.csv.gz")]
    closed = {each["id"] for each in finds if each["model"] in (*drawn.LAPS, "lawnmower")}
    yield (
        "Plain overflights with a false lap or survey",
        share([name in closed for name in names if name.startswith("ch_")]),
    )
    pairs = [
        (track, label)
        for track, label in zip(*flights.segments(SHARED), strict=True)
        if label != "line"
    ]
    for name, spread, draws in (("at random angles", 1.5, 4), ("in line with its ends", 0, 1)):
        fits = []
        for track, label in pairs * draws:
            first, last = track[[0, -1], 2]
            found = scfgc.spot(models, flights.spliced(track, random.uniform(-spread, spread, 2)))
            overlaps = [
                (min(last, f.stop) - max(first, f.start))
                / (max(last, f.stop) - min(first, f.start))
                for f in found
                if f.model == label
            ]
            fits.append(max(overlaps, default=0) >= 0.7)
        yield f"Found with an overlap of 0.7, between long legs {name}", shares(fits, marked)
    yield (
        "Finds in arrivals and departures at Paris",
        dict(Counter(each["model"] for each in finds if each["id"].startswith("paris"))),
    )


def elsewhere(models):
    for kind, names in GLIDERS.items():
        covered, circles = zip(
            *(cases.thermals(models, SHARED, each) for each in names), strict=True
        )
        yield (
            f"Thermals half covered, {kind}",
            f"{share(np.concatenate(covered))}, by {sum(circles)} circles",
        )
    surveys, covered = cases.fields(models, SHARED)
    yield "The tractor's working and turning", f"{covered:.0%}, by {len(surveys)} surveys"
    loops = [
        cases.loops(rate, drift, random.uniform(0, 2 * np.pi))
        for rate in (8, 9, 10, 12, 16, 24, 40, 100, 300)
        for drift in (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.5, 0.5)
    ]
    right = [cases.is_ten_laps(scfgc.spot(models, each)) for each in loops]
    yield "Ten loops, as one circle of ten laps between two lines", share(right)
    lengths = [1000] * 50 + [10_000] * 5
    walks = [scfgc.spot(models, drawn.brownian_walk(random, count)) for count in lengths]
    yield (
        "Finds in 100,000 fixes of Brownian walks",
        dict(Counter(f.model for w in walks for f in w)),
    )


def speed(models):
    def seconds(source):
        began = time.process_time()
        scfgc.spot(models, source)
        return f"{time.process_time() - began:.1f} s"

    yield "Harvesters, 90,043 fixes", seconds(SHARED / "data" / "fields" / "harvesters.csv.gz")
    yield "125 flights, 60,201 fixes", seconds(SHARED / "data" / "flights" / "flights.csv.gz")
    for count in (10_000, 100_000):
        yield f"One drifting walk, {count:,} fixes", seconds(drawn.drifting_walk(random, count))


def main():
    warnings.simplefilter("ignore")
    models = scfgc.load_models("shapes")
    print_table(["Flights", "Share"], in_flights(models))
    print_table(["Other tracks", "Result"], elsewhere(models))
    print_table(["Input", "CPU time"], speed(models))


if __name__ == "__main__":
    main()
