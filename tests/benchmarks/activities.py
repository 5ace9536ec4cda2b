"""Speed, memory and accuracy of activity recognition: `python tests/benchmarks/activities.py`."""

import random
import tracemalloc
from itertools import cycle, islice

import numpy as np
from timing import SHARED, median_seconds

import scfgc
from scfgc.activity.network import write_network
from scfgc.activity.recogniser import Recogniser
from scfgc.compiler.pipeline import check_text
from scfgc.runtime.kernels.jit import Runner

METHODS = ("interpolation", "exact")
FRAMES = 5000


def lobby_stream(length):
    """Return whole activities up to this many steps or just past it, and each step's activity."""
    generator, productions = random.Random(0), scfgc.check("lobby").grammar.productions

    def choose(name):
        own = productions[name]
        return generator.choices(own, [float(each.probability) for each in own])[0].body

    def derive(part):
        return (
            [s for each in choose(part) for s in derive(each)]
            if isinstance(part, str)
            else [part.name]
        )

    steps, truth = [], []
    while len(steps) < length:
        [activity] = choose("S")
        steps += derive(activity)
        truth += [activity] * (len(steps) - len(truth))
    return steps, truth


def step_seconds(recogniser, steps, read):
    stream = recogniser.stream()

    def job():
        for step in steps:
            read(stream.feed(step))

    return median_seconds(job)[1] / len(steps)


def live_steps():
    symbols, _ = lobby_stream(2000)
    alphabet = Recogniser("lobby").symbols
    soft = [dict.fromkeys(alphabet, 0.05) | {symbol: 0.65} for symbol in symbols]
    for method in METHODS:
        for kind, steps in (("symbols", symbols), ("soft", soft)):
            seconds = step_seconds(
                Recogniser("lobby", method=method), steps, lambda e: (e.current, e.anticipated)
            )
            print(f"live step, {method}, {kind}: {seconds * 1e6:.1f} microseconds")


def memory():
    steps, _ = lobby_stream(20_000)
    for method in METHODS:
        stream, held = Recogniser("lobby", method=method).stream(), []
        tracemalloc.start()
        source = cycle(steps)
        for count in (100_000, 900_000):
            for step in islice(source, count):
                stream.feed(step)
            held.append(tracemalloc.get_traced_memory()[0] / 1000)
        tracemalloc.stop()
        print(
            f"memory, {method}: {held[0]:.0f} kB after 100,000 steps, {held[1]:.0f} kB after a million"
        )


def against_pgmpy():
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import XMLBIFReader

    inference = VariableElimination(XMLBIFReader(string=write_network("lobby")).get_model())
    steps, recogniser = lobby_stream(100)[0], Recogniser("lobby")
    # pgmpy is spared the impossible views.
    views = [view for each in recogniser.run(steps) for view in each.views if view.posterior]
    queries = [
        {f"Step_{n}": step for n, step in enumerate(pattern, 1) if step}
        | {"Length": str(len(pattern))}
        for pattern, _ in views
    ]
    answers, seconds = median_seconds(
        lambda: [inference.query(["Activity"], q).values for q in queries]
    )
    expected = [[view.posterior.get(name, 0) for name in recogniser.names] for view in views]
    assert np.allclose(answers, expected, rtol=0, atol=1e-9)
    theirs = seconds / len(steps)
    print(f"a step's views, pgmpy: {theirs * 1e6:.0f} microseconds")
    for kind, own in (("symbols", steps), ("maps, never remembered", [{s: 1.0} for s in steps])):
        ours = step_seconds(recogniser, own, lambda estimate: estimate.views)
        print(f"a step's views, {kind}: {ours * 1e6:.1f} microseconds, {theirs / ours:.0f}x")


def accuracy():
    steps, truth = lobby_stream(100_000)
    windowed = Recogniser("lobby").run(steps)
    exact = Recogniser("lobby", method="exact")
    labels = {
        "interpolation": [each.label for each in windowed],
        "interpolation, best of current": [max(e.current, key=e.current.get) for e in windowed],
        "exact": [each.label for each in exact.run(steps)],
        "smoothed": [each.label for each in exact.smooth(steps).estimates()],
    }
    for method, own in labels.items():
        print(f"accuracy, {method}: {np.mean(np.array(own) == truth):.1%} of {len(steps):,} steps")


def kari(folder):
    models, generator = scfgc.load_models(folder), np.random.default_rng(0)
    recipes = {name: (folder / f"{name}.txt").read_text().splitlines() for name in models}
    right = [models.classify(line).best == name for name, own in recipes.items() for line in own]
    print(f"KARI: {sum(right)} of {len(right)} sequences get their own activity")
    for name, own in recipes.items():
        grammar = check_text("%repeat 0.998\n" + (folder / f"{name}.pcfg").read_text())
        recogniser, recipe = Recogniser(grammar, method="exact"), max(own, key=len).split()
        truth = np.array(recipe)[np.arange(FRAMES) * len(recipe) // FRAMES]
        table = np.exp(
            generator.normal(size=(FRAMES, len(recogniser.symbols)))
            + (truth[:, None] == recogniser.symbols)
        )
        found, seconds = median_seconds(lambda r=recogniser, t=table: r.smooth(t))
        parts = [part for segment in found.segments for part in segment.parts]
        frames = np.repeat([p.terminal for p in parts], [p.stop - p.start for p in parts])
        alone = np.array(recogniser.symbols)[table.argmax(axis=1)]
        print(
            f"{FRAMES:,} soft frames, {name}: {seconds * 1e3:.0f} ms, "
            f"{np.mean(frames == truth):.1%} right ({np.mean(alone == truth):.1%} frame by frame)"
        )


def main():
    Runner.policy = "always"
    live_steps()
    against_pgmpy()
    accuracy()
    if (folder := SHARED / "data/grammars/kari").is_dir():
        kari(folder)
    else:
        print(f"no KARI grammars at {folder}: set SCFGC_SHARED")
    memory()


if __name__ == "__main__":
    main()
