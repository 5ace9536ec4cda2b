"""How well the shipped shapes classify: python tests/benchmarks/shapes.py"""

import sys
import warnings
from pathlib import Path

import numpy as np
from timing import SHARED, print_table

import scfgc

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import drawn_shapes as drawn
from support import flights

# Not a seed that the grammars' numbers were chosen on.
random = np.random.default_rng(2027)


def share(flags):
    return f"{sum(flags):,} of {len(flags):,} ({np.mean(flags):.0%})"


def classifying(models):
    def answers(tracks):
        return [
            each.best
            for each in scfgc.classify_tracks(models, drawn.as_frame(tracks), jobs=None).values()
        ]

    def right(tracks, labels):
        return share(np.array(answers(tracks)) == labels)

    tracks, labels = flights.segments(SHARED)
    yield "Marked stretches of real flights", right(tracks, labels)
    posed = [flights.reposed(each, random) for each in tracks * 20]
    yield (
        "The same answer when turned, mirrored, scaled and resampled",
        right(posed, answers(tracks) * 20),
    )
    laps = [at for at, label in enumerate(labels) if label in drawn.LAPS]
    yield (
        "Their laps, repeated six times",
        right([flights.repeated(tracks[at], 6) for at in laps], np.array(labels)[laps]),
    )
    yield "A tanker's 70-minute hold", right([flights.long_hold(SHARED)], "racetrack")
    eth = SHARED / "data" / "pedestrians" / "eth_obsmat.txt"
    results = scfgc.classify_tracks(models, eth)
    standing = [each.id for each in scfgc.read_tracks(eth) if flights.mostly_stands(each)]
    yield (
        "ETH pedestrians who mostly stand, as `loiter`",
        share([results[each].best == "loiter" for each in standing]),
    )
    for noise in (0, 0.01, 0.03):
        kinds = drawn.SHAPES * 100
        shapes = [drawn.observe(drawn.outline(each, random), random, 150, noise) for each in kinds]
        yield f"Drawn shapes, with noise of {noise:.0%} of their radius", right(shapes, kinds)
    kinds = drawn.LAPS * 100
    legs = [
        drawn.with_legs(drawn.outline(each, random, random.integers(1, 4)), random, 0.3)
        for each in kinds
    ]
    yield (
        "Drawn laps with ways in and out",
        right([drawn.observe(each, random, 300) for each in legs], kinds),
    )
    for name, walk in (
        ("Brownian walks", drawn.brownian_walk),
        ("Walks whose heading drifts by 0.3 radians a sample", drawn.drifting_walk),
    ):
        yield f"{name}, as `other`", right([walk(random) for _ in range(500)], "other")
    errands = [drawn.observe(drawn.errand(random), random) for _ in range(500)]
    yield "Straight legs joined by random turns, as `other`", right(errands, "other")


def main():
    warnings.simplefilter("ignore")
    models = scfgc.load_models("shapes")
    print_table(["Tracks", "Right"], classifying(models))


if __name__ == "__main__":
    main()
