"""The kinds of grammar that are tried for labelled examples."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..language.printer import format_text
from ..runtime.tables import Floats
from ..tracking.following import Followed
from ..tracking.tracklets import Tracklets
from ..workflows.progress import Progress
from .chains import Word
from .choosing import Kind, Rows, fold_of
from .designs import ROUNDS, Task, find_design
from .forms import Mixture, find_forms, spread
from .gauges import Scales
from .learnt import Learnt
from .legs import Examples
from .phases import Batch, Example, Network
from .procedures import DEPTH, Procedure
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


def legs(labelled: Labelled, vocabulary: Vocabulary) -> Kind:
    """A few forms for each label, each a row of legs."""

    def fit(rows: Rows) -> Learnt | None:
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

    return Kind("legs", fit, lambda label, at: labelled[label][at])


def length_of(example: Sensors) -> int:
    return max(map(len, example.values()))


def _forms(labelled: Labelled, vocabulary: Vocabulary) -> dict[str, Mixture]:
    mixtures = {}
    for label, own in labelled.items():
        room = MOST_STEPS // ((max(map(length_of, own)) + 1) * max(len(vocabulary.turned), 4))
        chosen = spread(own, min(max(room, 8), MOST_EXAMPLES))
        mixtures[label] = find_forms(Examples([*map(vocabulary.likelihoods, chosen)], vocabulary))
    return mixtures


def procedures(labelled: Labelled, vocabulary: Vocabulary) -> Iterator[Kind]:
    """A bigram, a chain with longer contexts, and blocks. They count each step's likeliest symbol."""
    shared = vocabulary.exact_text
    words = {label: [_word(each, vocabulary) for each in own] for label, own in labelled.items()}

    def fit(rows: Rows, depth: int | None) -> Learnt | None:
        found = {k: Procedure(k, [words[k][at] for at in own]) for k, own in rows.items()}
        blocks = {label: None if depth else own.as_blocks(shared) for label, own in found.items()}
        if not (depth or any(blocks.values())):
            return None
        texts = {label: blocks[label] or own.as_chain(depth or 1) for label, own in found.items()}
        return Learnt(texts, shared, _all_explained(rows))

    for name, depth in (("bigram", 1), ("n-gram", DEPTH), ("sub-activities", None)):
        yield Kind(name, partial(fit, depth=depth), lambda label, at: labelled[label][at])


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


def largest_class(labelled: Labelled, vocabulary: Vocabulary) -> Kind:
    """What any other kind must beat: it knows only how common each label is."""

    def fit(rows: Rows) -> Learnt:
        texts = {
            label: format_text(f"{heading(label, len(own))}%prior {len(own)}\n\nStart -> Any*@0.98")
            for label, own in rows.items()
        }
        return Learnt(texts, vocabulary.text, _all_explained(rows))

    return Kind("largest class", fit, lambda label, at: labelled[label][at])


def phases(
    labelled: Mapping[str, Sequence[Followed]],
    vocabulary: Vocabulary,
    given: Sequence[str],
    step: str | None,
    progress: Progress,
) -> Kind:
    """Phases over the measures that help. With a fixed step, their durations tell a track's size."""
    labels, targets = list(labelled), [each for own in labelled.values() for each in own]

    def truth(steps: Tracklets) -> Floats:
        return np.eye(len(labels))[[labels.index(str(steps.label))] * len(steps)] / max(
            len(steps), 1
        )

    def folds(examples: list[Example]) -> list[tuple[Example, int]]:
        groups = [[each for each in examples if each.parts[0] == at] for at in range(len(labels))]
        return [pair for own in groups for pair in zip(own, fold_of(len(own)), strict=True)]

    ring = vocabulary.directions if len(vocabulary.directions) < 16 else ring_of(8)
    line, invariant = (
        f"%directions {' '.join(map(spelt, ring))}\n%noise exponential 0.05",
        vocabulary.invariant,
    )
    task = Task(targets, truth, folds, False, given, line, not invariant, "mirror" in invariant)
    scales = Scales(targets)
    periods = [scales.every(max(scales.duration / n, scales.interval)) for n in _STEPS_EACH]
    lengths = [scales.step(max(scales.length / n, scales.stride)) for n in _STEPS_EACH]
    steps = [*periods * scales.is_timed, "", *lengths]
    design = find_design(task, scales, [step] if step else steps, progress)
    gauges, layout = design
    cut = {label: gauges.cut(own) for label, own in labelled.items()}
    examples = {label: task.examples(gauges, own) for label, own in cut.items()}
    shared = format_text("\n".join([SHARED_HEADING, *gauges.lines]))

    def fit(rows: Rows) -> Learnt | None:
        used = {k: [examples[k][at] for at in own if len(cut[k][at])] for k, own in rows.items()}
        if not all(used.values()):
            return None
        batch = Batch([each for own in used.values() for each in own], layout)
        network, texts = Network.fitted(batch, layout, ROUNDS), {}
        for part, (label, own) in enumerate(used.items()):
            rules = network.rules(part, "Start", "Phase", Names(gauges.parser.symbols))
            lines = [f"{heading(label, len(own))}%prior {len(own)}", *rules]
            texts[label] = format_text("\n".join(lines))
        spare = {k: len(rows[k]) - len(own) for k, own in used.items() if len(own) < len(rows[k])}
        return Learnt(texts, shared, {k: [len(own), 0] for k, own in used.items()}, left_out=spare)

    return Kind("phases", fit, lambda label, at: cut[label][at].tables(gauges.parser.alphabet))
