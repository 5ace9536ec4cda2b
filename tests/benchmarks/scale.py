"""Long inputs, live steps, threads, whole commands and start-up."""

import math
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from parsing import WORKLOADS, inputs_of
from timing import SHARED, median_seconds, peak_megabytes, print_table, process

import scfgc

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import drawn_shapes as drawn


def row(job, figure, unit):
    return [job, f"{figure:,.3g} {unit}"]


def noisy_rectangle(steps):
    random, ring = np.random.default_rng(0), np.array(list("aebfcgdh"))
    true = np.repeat([0, 2, 4, 6], steps // 4)
    seen = ring[(true + random.choice([-1, 0, 1], len(true), p=[0.08, 0.84, 0.08])) % 8]
    return np.where(random.random(len(true)) < 0.1, "x", seen).tolist()


def in_process():
    rectangle, written_out = scfgc.load("intent/rectangle"), scfgc.load(WORKLOADS / "tracks.pcfg")
    batch = inputs_of("tracks")
    (ours, seconds), (theirs, plain) = (
        median_seconds(lambda p=p: p.log_probs(batch)) for p in (rectangle, written_out)
    )
    np.testing.assert_allclose(ours, theirs, rtol=1e-12)
    yield row("Noise directives, against the rules written out", seconds / plain, "x the time")
    one_by_one = median_seconds(lambda: list(map(rectangle.log_prob, batch)))[1]
    yield row("One `log_prob` call on 48 steps", one_by_one / len(batch) * 1e6, "µs")
    one_by_one = median_seconds(lambda: list(map(rectangle.prefix_log_probs, batch)))[1]
    yield row("One `prefix_log_probs` call on 48 steps", one_by_one / len(batch) * 1e6, "µs")
    with_nodes = median_seconds(lambda: [str(rectangle.best_tree(each)) for each in batch])[1]
    yield row("One best tree of 48 steps, built and printed", with_nodes / len(batch) * 1e6, "µs")
    track = noisy_rectangle(52)[:50]
    prefixes, seconds = median_seconds(lambda: list(map(rectangle.stream().feed, track)))
    np.testing.assert_allclose(prefixes, rectangle.prefix_log_probs(track))
    yield row("One `stream.feed`, on a 50-step track", seconds / 50 * 1e6, "µs")

    line, steps = scfgc.compile("S -> a S [0.9] | a"), ["a"] * 100_000
    log, seconds = median_seconds(lambda: line.log_prob(steps))
    assert math.isclose(log, 99_999 * math.log(0.9) + math.log(0.1))
    yield row("100,000 steps of a line", seconds * 1e3, "ms")
    steps = noisy_rectangle(20_000)
    exact, seconds = median_seconds(lambda: rectangle.log_prob(steps))
    yield row("20,000 steps of the rectangle, exact", seconds, "s")
    yield row(
        "Its memory", peak_megabytes(lambda: scfgc.Parser(rectangle.tables).log_prob(steps)), "MB"
    )
    beamed = rectangle.with_beam(1e-20)
    assert math.isclose(beamed.log_prob(steps), exact, rel_tol=1e-9)
    steps = noisy_rectangle(1_000_000)
    log, seconds = median_seconds(lambda: beamed.log_prob(steps))
    assert log > -2e6
    yield row("A million steps of the rectangle, with a beam of 1e-20", seconds, "s")

    for name, parser, many in (
        ("tracks", rectangle, batch * 250),
        ("treebank", scfgc.load(WORKLOADS / "treebank.pcfg"), inputs_of("treebank") * 10),
    ):
        (alone, one), (shared, two) = (
            median_seconds(
                lambda jobs=jobs, p=parser, m=many: p.log_probs(m, jobs), clock=time.perf_counter
            )
            for jobs in (1, 2)
        )
        assert (alone == shared).all()
        yield row(f"Two threads against one, on {len(many):,} inputs of {name}", one / two, "x")
    seconds = median_seconds(lambda: scfgc.load(WORKLOADS / "treebank.pcfg"))[1]
    yield row("Compiling the treebank grammar", seconds, "s")
    yield row(
        "Compiling the set `shapes`", median_seconds(lambda: scfgc.load_models("shapes"))[1], "s"
    )


def commands(folder):
    square = ("-m", "scfgc", "parse", "intent/rectangle", "--text", "aabbccdd", "--tree")
    output, seconds, _ = process(*square, runs=5, NUMBA_CACHE_DIR=str(folder / "unused"))
    assert "-6.1688204488" in output
    yield row("`parse intent/rectangle --text aabbccdd --tree`", seconds, "s")
    process("-m", "scfgc", "compile", WORKLOADS / "treebank.pcfg", "-o", folder / "bank.py")
    for label, runs in (("first", 1), ("later", 5)):
        seconds = process(
            "-c", "import bank", runs=runs, PYTHONPATH=str(folder), PYTHONDONTWRITEBYTECODE=""
        )[1]
        yield row(f"Python's start and the treebank module's {label} import", seconds, "s")
    tracks = ("parse", "intent/rectangle", WORKLOADS / "long.txt", "--tree", "--prefix", "--json")
    segments = ("classify", "shapes", SHARED / "data" / "flights" / "segment_tracks.csv")
    for arguments in (tracks, segments):
        seconds = process("-m", "scfgc", *arguments, NUMBA_CACHE_DIR=str(folder / arguments[0]))[1]
        yield row(f"The first `{arguments[0]}` that needs numba, compiling included", seconds, "s")

    random, times = np.random.default_rng(0), {}
    labels = [*drawn.SHAPES, "other"]
    paths = [
        drawn.observe(drawn.outline(each, random), random, 100, 0.005)
        if each != "other"
        else drawn.drifting_walk(random)
        for each in labels * 625
    ]
    for copies in (1, 10):
        drawn.as_frame(paths * copies).write_csv(folder / "tracks.csv")
        arguments = ("-m", "scfgc", "classify", "shapes", folder / "tracks.csv")
        output, times[copies], megabytes = process(*arguments, runs=3 if copies == 1 else 1)
        assert (
            np.mean(
                [line.split()[1] == labels[at % 8] for at, line in enumerate(output.splitlines())]
            )
            > 0.95
        )
        if copies == 1:
            yield row("`classify shapes` on 5,000 tracks of 100 points", times[1], "s")
            yield row("Its memory", megabytes, "MB")
    yield row("The same on 50,000 tracks", times[10] / times[1], "x the time")
    output, seconds, _ = process(
        "-m", "scfgc", "spot", "shapes", SHARED / "data" / "flights" / "flights.csv.gz", runs=3
    )
    assert "belevingsvlucht: racetrack from 2018-05-30T15:4" in output
    yield row("`spot shapes` on 125 flights, 60,201 points", seconds, "s")


def main():
    print_table(["From Python", "Measured"], in_process())
    with tempfile.TemporaryDirectory() as folder:
        print_table(["As a whole process", "Measured"], commands(Path(folder)))
