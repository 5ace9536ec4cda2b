"""Segmenting, in time and memory: python tests/benchmarks/parts.py"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import scfgc
from scfgc.formats.sequences import Target

GRAMMAR = """
%every 2s
%measure turn in deg/s: left < -6.5 < straight < 6.5 < right
Flight -> Glide (Thermal Glide)*@0.95
Glide -> (straight [0.8] | left | right)+@3min
Thermal -> left{1min,}@3min | right{1min,}@3min
"""
# Each lap is a thermal between two halves of a glide.
LAP, THERMAL = 400, range(150, 250)


def circling(steps):
    return np.isin(np.arange(steps) % LAP, THERMAL)


def likelihoods(steps):
    table = np.random.default_rng(0).random((steps, 3)) / 4
    table[np.arange(steps), 1 - circling(steps)] = 1
    return Target(1, {None: table})


def positions(steps, folder):
    import polars as pl

    path = np.cumsum(50 * np.exp(1j * np.cumsum(circling(steps + 1) * np.radians(36))))
    frame = pl.DataFrame({"time": 2.0 * np.arange(steps + 1), "x": path.real, "y": path.imag})
    frame.write_parquet(file := Path(folder) / "flight.parquet")
    return file


def live(parser, source):
    follower, table = scfgc.LiveSegmenter(parser), source.sensors[None]
    batches = (table[first : first + 50] for first in range(0, len(table), 50))
    return [part for each in batches for part in follower.add_steps(1, each)] + follower.finish(1)


def timed(work, parser, source, steps):
    started = time.process_time()
    parts = work(parser, source)
    seconds = time.process_time() - started
    assert sum(each.part == "Thermal" for each in parts) == steps // LAP
    return seconds


def measure(kind, steps):
    parser, work = scfgc.compile(GRAMMAR), live if kind == "live" else scfgc.segment
    with tempfile.TemporaryDirectory() as folder:
        make = (lambda count: positions(count, folder)) if kind == "positions" else likelihoods
        timed(work, parser, make(4_000), 4_000)
        source, repeats = make(steps), 9 if steps < 100_000 else 1
        seconds = np.median([timed(work, parser, source, steps) for _ in range(repeats)])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{kind}, {steps:,} steps: {seconds:.3f} s, {peak:.0f} MB at the peak")


def main():
    """Each size has a process of its own, for its peak memory."""
    compiled = os.environ | {"SCFGC_JIT": "always"}
    for kind in ("likelihoods", "positions", "live"):
        for steps in (8_000, 250_000, 1_000_000):
            subprocess.run([sys.executable, __file__, kind, str(steps)], check=True, env=compiled)


if __name__ == "__main__":
    measure(sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else main()
