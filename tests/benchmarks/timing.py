"""How everything here is timed and printed."""

import os
import statistics
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

SHARED = Path(os.environ.get("SCFGC_SHARED", Path(__file__).parents[3] / "shared"))
BUDGET_SECONDS = 1.0


def median_seconds(job, warm=True, clock=time.process_time):
    """Return the job's result and its median CPU time, over as many runs as fit the budget."""
    if warm:
        job()
    times = []
    while sum(times) < BUDGET_SECONDS and len(times) < 200:
        began = clock()
        result = job()
        times.append(clock() - began)
    return result, statistics.median(times)


def least_seconds(job, budget=0.03):
    """Return the job's result and its least CPU time, for jobs too many to give a second each."""
    job()
    times = []
    while sum(times) < budget or len(times) < 2:
        began = time.process_time()
        result = job()
        times.append(time.process_time() - began)
    return result, min(times)


def peak_megabytes(job):
    """Return the most that Python and NumPy hold during the job, beyond what they held before."""
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def process(*arguments, runs=1, **environment):
    """Run Python afresh. Return its output, its median wall time and its peak megabytes."""
    # A child starts with its parent's peak, so a small launcher stands between.
    launcher = (
        "import resource, subprocess, sys, time; began = time.perf_counter()\n"
        "subprocess.run([sys.executable, *sys.argv[1:]], check=True)\n"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)"
    )
    settings = {key: value for key, value in os.environ.items() if key != "SCFGC_JIT"} | environment
    command, figures = [sys.executable, "-c", launcher, *map(str, arguments)], []
    for _ in range(runs):
        *lines, last = subprocess.run(
            command, env=settings, check=True, capture_output=True, text=True
        ).stdout.splitlines()
        figures.append(tuple(map(float, last.split())))
    return "\n".join(lines), statistics.median(each for each, _ in figures), figures[-1][1]


def print_table(header, rows):
    """Print Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header)):
        print("| " + " | ".join(map(str, row)) + " |")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
