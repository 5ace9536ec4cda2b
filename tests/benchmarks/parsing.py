"""The four passes on the reference workloads, beside the peers."""

from typing import NamedTuple

import answers
import numpy as np
import peers
from timing import SHARED, median_seconds, peak_megabytes, print_table

import scfgc
from scfgc.learning.counts import Corpus

WORKLOADS = SHARED / "workloads"


class Row(NamedTuple):
    workload: str
    task: str
    peer: object = None
    # The peers are slow, so some rows take only a few inputs. Both sides get the same.
    inputs: slice = slice(None)


ROWS = [
    Row("tracks", "sentence", peers.genlm),
    Row("tracks", "prefix", peers.genlm),
    Row("tracks", "Viterbi", peers.genlm),
    Row("tracks", "EM step", peers.torch_struct),
    Row("long", "prefix", peers.genlm, slice(0, 1)),
    Row("long", "sentence", peers.genlm, slice(1, 2)),
    Row("long", "sentence", inputs=slice(2, 3)),
    Row("treebank", "sentence", peers.genlm, slice(1)),
    Row("treebank", "prefix"),
    Row("treebank", "Viterbi", peers.genlm, slice(1)),
    Row("treebank", "EM step"),
    Row("dense", "sentence", peers.torch_struct),
    Row("dense", "Viterbi", peers.torch_struct),
    Row("dense", "EM step", peers.torch_struct),
]
TASKS = {
    "sentence": lambda parser, batch: parser.log_probs(batch),
    "prefix": lambda parser, batch: [each[-1] for each in parser.prefix_log_probs_of(batch)],
    "Viterbi": lambda parser, batch: [parser.best_tree(each).log_prob for each in batch],
    "EM step": lambda parser, batch: Corpus(parser, batch).count(parser).log_likelihood,
}


def inputs_of(workload):
    return [
        line.split()
        for line in (WORKLOADS / f"{workload}.txt").read_text(encoding="utf-8").splitlines()
    ]


def measure(row, with_peers):
    grammar, batch = (
        WORKLOADS / f"{row.workload.replace('long', 'tracks')}.pcfg",
        inputs_of(row.workload)[row.inputs],
    )
    parser, task = scfgc.load(grammar), TASKS[row.task]
    right = np.loadtxt(WORKLOADS / f"{row.workload}.logp")[row.inputs]
    ours, seconds = median_seconds(lambda: task(parser, batch))
    if row.task in ("sentence", "EM step"):
        np.testing.assert_allclose(
            ours, right if row.task == "sentence" else right.sum(), rtol=1e-10
        )
    else:
        assert (np.sign(ours - right) == (1 if row.task == "prefix" else -1)).all()
        grammar_logs = answers.production_logs(parser)
        again = [
            answers.in_wide_numbers(parser, each)[1]
            if row.task == "prefix"
            else answers.derivation_log(parser, grammar_logs, each, parser.best_tree(each))
            for each in batch
        ]
        np.testing.assert_allclose(ours, again, rtol=1e-10)
    fresh = scfgc.Parser(parser.tables)
    steps, megabytes = (
        round(np.mean(list(map(len, batch)))),
        peak_megabytes(lambda: task(fresh, batch)),
    )
    cells = [
        row.workload,
        f"{steps:,}",
        row.task,
        f"{seconds / len(batch) * 1e3:.3g}",
        f"{megabytes:.1f}",
    ]
    if not (row.peer and with_peers):
        return [*cells, "", ""]
    score = row.peer(grammar, row.task, long=row.workload == "long")
    theirs, peer_seconds = median_seconds(lambda: score(batch), warm=row.peer is peers.torch_struct)
    np.testing.assert_allclose(ours, sum(theirs) if row.task == "EM step" else theirs, rtol=1e-5)
    ratio, name = peer_seconds / seconds, row.peer.__name__.replace("_", "-")
    shown = f"{ratio:,.0f}x" if ratio > 20 else f"{ratio:.1f}x"
    return [
        *cells,
        f"{name} {peer_seconds / len(batch) * 1e3:,.1f}",
        shown,
    ]


def main(with_peers=True):
    header = ["Workload", "Steps", "Task", "ms", "Peak MB", "Peer, ms", "Ratio"]
    print_table(header, (measure(row, with_peers) for row in ROWS))
