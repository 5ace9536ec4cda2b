"""The kinds of grammar that are tried for labelled examples."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, chain
from typing import Any

import numpy as np

from ..language.printer import format_text
from ..runtime.tables import Floats
from ..tracking.following import Followed
from ..tracking.tracklets import Tracklets
from .chains import Word
from .designs import HEADING, USUAL_PHASES, Design, Survey, Task, changes_to
from .forms import Mixture, find_forms
from .gauges import Scales
from .learnt import Learnt
from .legs import Examples
from .phase_rules import PhaseWriter
from .phases import Network
from .procedures import DEPTH, Procedure
from .search import Candidate, Entry, Marks, Rows, spread
from .spelling import Names, spelt
from .vocabulary import SHARED_HEADING, Vocabulary, heading, ring_of
from .writing import grammar_text

Sensors = Mapping[Any, Any]
Labelled = Mapping[str, Sequence[Sensors]]

# Legs are sought in at most this many of a label's examples, and about this many steps in all
# orientations.
MOST_STEPS_EACH = 5_000
MOST_EXAMPLES = 500
MOST_STEPS = 200_000
# With a fixed step, a usual track has about one of these numbers of them.
_STEPS_EACH = (32, 8)


def legs(labelled: Labelled, vocabulary: Vocabulary) -> Candidate:
    """A few forms for each label, each a row of legs."""

    def fit(_: None, rows: Rows) -> Learnt | None:
        own = {label: [labelled[label][at] for at in rows[label]] for label in rows}
        if max(length_of(each) for group in own.values() for each in group) > MOST_STEPS_EACH:
            return None
        fitted, mixtures = vocabulary, _forms(own, vocabulary)
        if not vocabulary.for_tracks:
            # The noise shows only against forms, and the forms depend on the noise.
            misread = [cuts.misread() for mixture in mixtures.values() for cuts in mixture.forms]
            wrong, seen = np.sum([*misread, (1, 20)], axis=0)
            fitted = replace(vocabulary, error_rate=min(max(wrong / seen, 0.002), 0.4))
            mixtures = _forms(own, fitted)
        supports = {
            label: [*(len(cuts.rows) for cuts in each.forms), each.unexplained]
            for label, each in mixtures.items()
        }
        spare = {label: len(own[label]) - sum(supports[label]) for label in own}
        grammars = {label: grammar_text(label, each) for label, each in mixtures.items()}
        return Learnt(
            grammars, fitted.text, supports, left_out={k: n for k, n in spare.items() if n}
        )

    return Candidate("legs", fit, _as_they_are(labelled))


def length_of(example: Sensors) -> int:
    return max(map(len, example.values()))


def _forms(labelled: Labelled, vocabulary: Vocabulary) -> dict[str, Mixture]:
    mixtures = {}
    for label, own in labelled.items():
        room = MOST_STEPS // ((max(map(length_of, own)) + 1) * max(len(vocabulary.turned), 4))
        chosen = spread(own, min(max(room, 8), MOST_EXAMPLES))
        mixtures[label] = find_forms(Examples([*map(vocabulary.likelihoods, chosen)], vocabulary))
    return mixtures


def procedures(labelled: Labelled, vocabulary: Vocabulary) -> Iterator[Candidate]:
    """A bigram, a chain with longer contexts, and blocks. They count each step's likeliest symbol."""
    shared = vocabulary.exact_text
    words = {label: [_word(each, vocabulary) for each in own] for label, own in labelled.items()}

    def fit(depth: int | None, rows: Rows) -> Learnt | None:
        found = {k: Procedure(k, [words[k][at] for at in own]) for k, own in rows.items()}
        blocks = {label: None if depth else own.as_blocks(shared) for label, own in found.items()}
        if not (depth or any(blocks.values())):
            return None
        texts = {label: blocks[label] or own.as_chain(depth or 1) for label, own in found.items()}
        return Learnt(texts, shared, _all_explained(rows))

    for name, depth in (("bigram", 1), ("n-gram", DEPTH), ("sub-activities", None)):
        yield Candidate(name, fit, _as_they_are(labelled), depth)


def _word(example: Sensors, vocabulary: Vocabulary) -> Word:
    """Steps that were not seen are passed over."""
    steps = next(iter(example.values()))
    if len(example) == 1 and all(isinstance(step, str) for step in steps):
        return tuple(step for step in steps if step != vocabulary.missing)
    table = vocabulary.likelihoods(example)
    seen = table[np.ptp(table, axis=1) > 1e-6 * table.max(axis=1)]
    return tuple(vocabulary.terminals[at] for at in seen.argmax(axis=1))


def _all_explained(rows: Rows) -> dict[str, list[int]]:
    return {label: [len(own), 0] for label, own in rows.items()}


def largest_class(labelled: Labelled, vocabulary: Vocabulary) -> Candidate:
    """What any other kind must beat: it knows only how common each label is."""

    def fit(_: None, rows: Rows) -> Learnt:
        texts = {
            label: format_text(f"{heading(label, len(own))}%prior {len(own)}\n\nStart -> Any*@0.98")
            for label, own in rows.items()
        }
        return Learnt(texts, vocabulary.text, _all_explained(rows))

    return Candidate("largest class", fit, _as_they_are(labelled))


def phases(
    labelled: Mapping[str, Sequence[Followed]],
    vocabulary: Vocabulary,
    given: Sequence[str],
    step: str | None,
) -> Candidate:
    """Phases over the measures that help. With a fixed step, their durations tell a track's size."""
    labels, targets = list(labelled), [each for own in labelled.values() for each in own]
    firsts = dict(zip(labels, accumulate(map(len, labelled.values()), initial=0), strict=False))

    def truth(steps: Tracklets) -> Floats:
        own = np.eye(len(labels))[labels.index(steps.label) if steps.label in labels else 0]
        return np.tile(own / max(len(steps), 1), (len(steps), 1))

    ring = vocabulary.directions if len(vocabulary.directions) < 16 else ring_of(8)
    line = f"%directions {' '.join(map(spelt, ring))}\n%noise exponential 0.05"
    invariant, scales = vocabulary.invariant, Scales(targets)
    task = Task(targets, truth, False, given, line, not invariant, "mirror" in invariant)
    survey = cache(lambda step: Survey(task, scales, step))

    def fit(design: Design, rows: Rows) -> Learnt | None:
        own = survey(design.step)
        cut = {label: [own.example(firsts[label] + at) for at in rows[label]] for label in rows}
        used = {label: [each for each in cut[label] if len(each.truth)] for label in cut}
        if not all(used.values()):
            return None
        network = Network.fitted(list(chain(*used.values())), own.layout(design))
        gauges, texts = own.gauges(design.stems), {}
        for role, (label, examples) in enumerate(used.items()):
            writer = PhaseWriter(network, gauges, Names(gauges.parser.symbols))
            rules = writer.role(role, "Start", "Phase")
            lines = [f"{heading(label, len(examples))}%prior {len(examples)}", *rules]
            texts[label] = format_text("\n".join(lines))
        return Learnt(
            texts,
            format_text("\n".join([SHARED_HEADING, *gauges.lines])),
            {label: [len(used[label]), 0] for label in used},
            left_out={k: n for k in used if (n := len(rows[k]) - len(used[k]))},
        )

    def mark(design: Design, learnt: Learnt, held: Sequence[Entry]) -> Marks:
        own = survey(design.step)
        return _classified(
            learnt, held, [own.tables(design, firsts[e.label] + e.number) for e in held]
        )

    periods = [scales.every(max(scales.duration / n, scales.interval)) for n in _STEPS_EACH]
    length = scales.step(max(scales.length / _STEPS_EACH[0], scales.stride))
    steps = [step] if step else [*periods * scales.is_timed, length, ""]
    ranked = survey(steps[0]).ranked
    # What a track does all told, and the order in which it does one thing.
    totals = Design(steps[0], frozenset(ranked) - {HEADING}, 1)
    order = Design(steps[-1], frozenset(ranked[: not given]), USUAL_PHASES)
    moves = [lambda _: [order], *changes_to(steps, ranked, bool(given))]
    return Candidate("phases", fit, mark, totals, moves)


def _as_they_are(labelled: Labelled) -> Callable[[Any, Learnt, Sequence[Entry]], Marks]:
    return lambda _, learnt, held: _classified(
        learnt, held, [labelled[each.label][each.number] for each in held]
    )


def _classified(learnt: Learnt, held: Sequence[Entry], targets: Sequence[Sensors]) -> Marks:
    found = learnt.models.classify_many(targets)
    rights = [own.best == each.label for own, each in zip(found, held, strict=True)]
    log, steps = 0.0, 0
    for label, parser in learnt.models.items():
        pairs = zip(targets, held, strict=True)
        own = [parser.fuse(target) for target, each in pairs if each.label == label]
        log += parser.log_probs(own).sum() if own else 0
        steps += sum(len(each) + 1 for each in own)
    return Marks(np.array(rights, float), len(held), log, steps)
