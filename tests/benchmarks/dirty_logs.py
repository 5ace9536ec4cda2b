"""How well answers survive the defects of real logs: python tests/benchmarks/dirty_logs.py [SEED]"""

import sys
import warnings
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import numpy as np
from timing import SHARED, print_table

import scfgc

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import defects, flights
from support import drawn_shapes as drawn

# The estimator was tuned on seeds below 100, and on the flights at even places.
SEED = 2027
MODELS = scfgc.load_models("shapes")


def answer(log, on_globe):
    """Return the first target's result, and whether anything was warned of."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        results = scfgc.classify_tracks(MODELS, defects.as_file(log, on_globe))
    return list(results.values()), bool(caught)


def trials(logs, kinds, draws, random):
    """Yield each trial's defects, whether it kept the clean answer, and whether it was silently wrong."""
    clean = [answer(log, True)[0][0].best for log in logs]
    for names in kinds:
        for at in random.choice(len(logs), draws):
            results, warned = answer(defects.spoilt(logs[at], names, random), random.random() < 0.7)
            first = results[0]
            kept = clean[at] in [each.best for each in results[: 1 + ("shared_id" in names)]]
            yield names, kept, not (kept or warned) and first.posterior.get(first.best, 0) >= 0.99


def row(name, outcomes):
    kept, wrong = np.sum([each[1:] for each in outcomes], axis=0)
    return name, f"{len(outcomes):,}", f"{kept / len(outcomes):.1%}", f"{wrong / len(outcomes):.2%}"


def live_agreement(random, count=350):
    agreed = right = 0
    for shape in drawn.SHAPES * (count // 7):
        path = drawn.outline(shape, random)
        track = drawn.observe(path, random, 150, 0.03)
        [steps] = scfgc.tracklets(MODELS, track)
        step = abs(steps.motion.shared).sum() / len(steps)
        live = scfgc.LiveClassifier(MODELS, step=step)
        for x, y, time in track.tolist():
            live.add_position("1", x=x, y=y, time=time)
        best = live.finish("1")[-1].best
        agreed += best == scfgc.classify_tracks(MODELS, track, step=step)["1"].best
        right += best == shape
    return f"Live input agrees with a batch on {agreed} of {count}, and is right on {right}."


def main(seed=SEED):
    random = np.random.default_rng(seed)
    real = list(map(defects.as_log, flights.segments(SHARED)[0]))
    sets = {"Drawn shapes": [defects.drawn_log(each, random) for each in drawn.SHAPES * 20]}
    sets["Flights used in tuning"] = real[::2]
    if seed >= 100:
        sets["Flights set aside"] = real[1::2]
    singles, pairs = [(each,) for each in defects.DEFECTS], list(combinations(defects.DEFECTS, 2))
    rows, by_defect = [], defaultdict(list)
    for name, logs in sets.items():
        for kind, kinds, draws in (("one defect", singles, 50), ("two", pairs, 8)):
            outcomes = list(trials(logs, kinds, draws, random))
            rows.append(row(f"{name}, {kind}", outcomes))
            for outcome in outcomes:
                for defect in ("all", *outcome[0]):
                    by_defect[defect].append(outcome)
    header = ["Trials", "Keep the clean answer", "Wrong at 0.99, with no warning"]
    print_table(["Logs", *header], [*rows, row("All", by_defect.pop("all"))])
    print_table(["Defect, alone or not", *header], [row(*each) for each in by_defect.items()])
    if seed >= 100:
        print(live_agreement(random))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
