"""Whole commands with an empty kernel cache, and then with what that run left in it."""

import os
import tempfile
from pathlib import Path

from parsing import WORKLOADS
from timing import SHARED, print_table, process


def jobs(folder):
    cameras, flight, flights = (
        folder / "cameras.csv",
        folder / "flight.csv",
        SHARED / "data/flights",
    )
    simulate = ("-m", "scfgc", "simulate", "-n", 1)
    process(*simulate, "intent/rectangle", "--seed", 1, "--scene", "building_walls", "-o", cameras)
    process(*simulate, "shapes/racetrack", "--seed", 4, "-o", flight)
    tracks = WORKLOADS / "tracks.pcfg", WORKLOADS / "tracks.txt"
    long = ("intent/rectangle", WORKLOADS / "long.txt", "--tree", "--prefix")
    plot = ("--plot", folder / "plot.png")
    return {
        "`classify intent --plot`, one target": ("classify", "intent", cameras, *plot),
        "`classify shapes`, one flight": ("classify", "shapes", flight),
        "The same with `--plot`": ("classify", "shapes", flight, *plot),
        "`parse --tree --prefix` on `long`": ("parse", *long),
        "`report intent`": ("report", "intent", "-o", folder / "report.html"),
        "`report shapes`": ("report", "shapes", "-o", folder / "report.html"),
        "`train` on `tracks`": ("train", *tracks, "-o", folder / "trained.scfg"),
        "`spot shapes` on 125 flights": ("spot", "shapes", flights / "flights.csv.gz"),
    }


def cpu_seconds(arguments, cache):
    before = os.times()
    output = process("-m", "scfgc", *arguments, NUMBA_CACHE_DIR=str(cache))[0]
    after = os.times()
    user = after.children_user - before.children_user
    return output, user + after.children_system - before.children_system


def rows(folder):
    for number, (name, arguments) in enumerate(jobs(folder).items()):
        cache = folder / str(number)
        (first, cold), (second, warm) = (cpu_seconds(arguments, cache) for _ in range(2))
        assert first == second
        yield [name, f"{cold:.1f}", f"{warm:.1f}", len(list(cache.rglob("*.nbc")))]


def main():
    with tempfile.TemporaryDirectory() as folder:
        header = ["Command", "First run, s", "Second run, s", "Kernels compiled"]
        print_table(header, rows(Path(folder)))
