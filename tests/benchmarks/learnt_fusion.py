"""Learnt grammars against hmmlearn, on the tracks of `fusion.py`.

Run it with `python tests/benchmarks/learnt_fusion.py`, or name one row, as in `disjoint 0.5`.
"""

import logging
import sys
import time
import warnings
from itertools import product

import numpy as np
from fusion import ELAPSED, SCENES, TRACKS, hmm_answers, up_to
from timing import print_table

import scfgc


def row(views, share):
    models, share = scfgc.load_models("intent"), float(share)
    test, train = (scfgc.simulate(models, TRACKS, scene=SCENES[views], seed=s) for s in (0, 1))
    frame, training = up_to(test, share), up_to(train, share)
    began = time.process_time()
    learnt = scfgc.learn(training)
    seconds = time.process_time() - began
    ours = {id: each.best for id, each in scfgc.classify_tracks(learnt.models, frame).items()}
    shares = (
        np.mean([answers.get(str(truth.id)) == truth.label for truth in test.truths])
        for answers in (ours, hmm_answers(models, training, frame))
    )
    return [views, f"{share:.0%}", learnt.kind, *(f"{e:.1%}" for e in shares), f"{seconds:.0f}"]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    rows = [sys.argv[1:]] if sys.argv[1:] else product(SCENES, ELAPSED)
    header = ["Views", "Elapsed", "Kind", "learnt", "hmmlearn", "CPU seconds"]
    print_table(header, (row(*each) for each in rows))
