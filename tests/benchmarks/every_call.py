"""Every call on every shipped grammar at every length, and a whole set of models live."""

import math
import tracemalloc
from itertools import pairwise

import answers
import numpy as np
from timing import least_seconds, print_table

import scfgc
from scfgc.learning.counts import Corpus
from scfgc.resources import data_folder
from scfgc.runtime.memory import is_regular

LENGTHS = (10, 30, 100, 300, 1_000, 3_000, 10_000)
# A tree or a fill keeps every column, which takes gigabytes past this if the grammar nests.
LONGEST_KEPT = 3_000
# A step may cost this much more than at the length before, besides what nesting adds.
JUMP = 1.5
CALLS = {
    "sentence": lambda parser, steps: parser.log_prob(steps),
    "prefix": lambda parser, steps: parser.prefix_log_probs(steps),
    "stream": lambda parser, steps: list(map(parser.stream().feed, steps)),
    "tree": lambda parser, steps: parser.best_tree(steps),
    "fill": lambda parser, steps: parser.fill(steps),
    "counts": lambda parser, steps: Corpus(parser, [steps]).count(parser),
}


def shipped():
    folder = data_folder("grammars")
    paths = sorted(path for path in folder.rglob("*.scfg") if not path.name.startswith("_"))
    return [path.relative_to(folder).with_suffix("").as_posix() for path in paths]


def sentence_of(parser, length):
    """If a grammar has only shorter sentences, the first column gets its longest."""
    try:
        return list(scfgc.sample(parser, 1, length=length)[0].symbols)
    except scfgc.InputError:
        longest = max((each.symbols for each in scfgc.sample(parser, 100)), key=len)
        return longest if len(longest) < length == LENGTHS[0] else None


def check_answers(parser, steps, found):
    def same(ours, right):
        np.testing.assert_allclose(ours, right, rtol=1e-9, atol=1e-9)

    sentence, prefix = answers.in_wide_numbers(parser, steps)
    same([found["sentence"], found["prefix"][-1]], [sentence, prefix])
    same(found["stream"], found["prefix"])
    if "tree" in found:
        tree, logs = found["tree"], answers.production_logs(parser)
        same(tree.log_prob, answers.derivation_log(parser, logs, steps, tree))
        assert tree.log_prob <= sentence + 1e-9 * (1 - sentence)
        middle = len(steps) // 2
        filled = parser.inside_outside.expect(parser.encode(steps)).filled
        terminal = filled[middle].argmax()
        same(filled[middle, terminal], answers.share_of_terminal(parser, steps, middle, terminal))
        same(found["fill"], parser.alphabet.fill_channels(filled, steps))
        same(found["counts"].log_likelihood, sentence)
        same(answers.steps_counted(parser, found["counts"].productions), len(steps))


def grammar_rows(name):
    parser, costs = scfgc.load(name), {call: {} for call in CALLS}
    nests = not is_regular(parser.tables)
    for length in LENGTHS:
        if steps := sentence_of(parser, length):
            found = {}
            for call in list(CALLS)[: 3 if nests and length > LONGEST_KEPT else None]:
                found[call], seconds = least_seconds(lambda c=call, s=steps: CALLS[c](parser, s))
                costs[call][length] = seconds / len(steps) * 1e6
            check_answers(parser, steps, found)
    for call, own in costs.items():
        jumps = [
            f"{own[then] / own[first]:.1f}x at {then:,}"
            for first, then in pairwise(own)
            if own[then] > JUMP * own[first] * (then / first if nests else 1)
        ]
        cells = (f"{own[length]:.3g}" if length in own else "" for length in LENGTHS)
        yield [name, call, *cells, ", ".join(jumps)]


def set_rows():
    models, random = scfgc.load_models("shapes"), np.random.default_rng(0)
    lap = models.alphabet.observe(sentence_of(models["racetrack"], 48))
    steps = lap + 0.05 * random.random(lap.shape)
    right = models.classify(steps, unfinished=True).posterior
    jobs = {
        "`classify_many`": lambda: next(models.classify_many([steps], unfinished=True)),
        "`stream().extend`": lambda: models.stream().extend(steps),
        "`stream().feed_each`": lambda: models.stream().feed_each(steps)[-1],
        "`stream().feed`": lambda: list(map(models.stream().feed, steps))[-1],
    }
    for name, job in jobs.items():
        found, seconds = least_seconds(job, 0.5)
        assert all(math.isclose(found.posterior[each], right[each], rel_tol=1e-9) for each in right)
        yield [f"A step of {name}", f"{seconds / len(steps) * 1e6:.3g} µs"]
    tracemalloc.start()
    (stream := models.stream()).feed(steps[0])
    yield ["A stream's memory", f"{tracemalloc.get_traced_memory()[0] / 1e3:.0f} kB"]
    tracemalloc.stop()
    seconds = least_seconds(lambda: models.stream().feed(steps[0]), 0.5)[1]
    yield ["A new stream and its first step", f"{seconds * 1e6:.3g} µs"]
    stream.extend(np.tile(steps, (50, 1)))
    seconds = least_seconds(lambda: list(map(stream.feed, steps)), 0.5)[1]
    yield ["A step of `feed` in wide numbers", f"{seconds / len(steps) * 1e6:.3g} µs"]


def main():
    header = ["Grammar", "Call", *(f"{length:,}" for length in LENGTHS), "Jumps"]
    print_table(header, (row for name in shipped() for row in grammar_rows(name)))
    print_table(["The set `shapes`, on 48 soft steps", "Measured"], set_rows())
