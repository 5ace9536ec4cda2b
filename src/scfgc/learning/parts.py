"""From tracks with a label on each fix to one grammar for `segment`."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle, groupby
from typing import Any

import numpy as np

from ..compiler import loading
from ..language.printer import format_text
from ..runtime.errors import InputError, counted, warn
from ..segmenting.segmenter import Segmenter
from ..tracking.arrays import Indices
from ..tracking.following import Followed
from ..workflows.progress import Progress
from .chains import Chain
from .choosing import FOLDS
from .designs import PHASES, ROUNDS, SEARCHED_STEPS, Design, Task, find_design
from .forms import spread
from .gauges import Scales
from .learnt import HeldOut, Learnt
from .marks import fixes_by_part, name_for, parts_in
from .phases import Batch, Example, Network
from .spelling import Names
from .vocabulary import SHARED_HEADING, SIGNATURE

MOST_PARTS = 20
_CONTEXTS = 8
# A usual stay in a part has at most this many steps.
_FINEST = 32
_LONGEST_PIECE = 2_000


def learn_parts(
    targets: Sequence[Followed], given: Sequence[str], step: str | None, progress: Progress
) -> Learnt:
    parts = parts_in(track for each in targets for track in each.tracks)
    if not 1 < len(parts) <= MOST_PARTS:
        raise InputError(
            f"the column of parts has {counted(len(parts), 'label')}, and `learn` needs from 2 to {MOST_PARTS}"
        )
    labelled = [each for each in targets if any(any(t.parts or ()) for t in each.tracks)]
    if len(labelled) < len(targets):
        warn(f"left out {len(targets) - len(labelled):,} of the tracks, with no part on any fix")
    scales = Scales(labelled)
    task = Task(labelled, partial(fixes_by_part, parts=parts), _folds, True, given)
    design = find_design(task, scales, [step] if step else _steps(labelled, scales), progress)
    if not (cut := [each for each in design.gauges.cut(labelled) if len(each)]):
        raise InputError("no track lasts for a whole step: give longer tracks, or a smaller step")
    if len(cut) < len(labelled):
        warn(f"left out {len(labelled) - len(cut):,} of the tracks, with no steps")
    names = Names(design.gauges.parser.symbols)
    called = [names.new(name_for(part)) for part in parts]
    for part, name in zip(parts, called, strict=True):
        if name.casefold() != part.casefold():
            warn(f"{part!r} cannot name a rule, so its part is {name!r}")
    examples = task.examples(design.gauges, cut)
    tables: list[Any] = [
        design.gauges.parser.fuse(each.tables(design.gauges.parser.alphabet)) for each in cut
    ]
    pieces = [
        (examples[at].piece(steps), tables[at][steps], fold)
        for at, steps, fold in _pieces(examples)
    ]
    pieces = spread(pieces, max(len(pieces) * SEARCHED_STEPS // sum(map(len, tables)), 4 * FOLDS))
    designs = [
        design._replace(layout=design.layout._replace(phases=count, by_band=by_band))
        for count in PHASES
        for by_band in (False, True)[: min(count, 2)]
    ]
    tried = [_held_out(each, pieces, called) for each in progress(designs, len(designs), "designs")]
    best = int(np.argmax([each.accuracy or 0 for each in tried]))
    design, figures = designs[best], {"phases": tried[best]} if tried[best].size else {}
    text = _text(design, examples, called)
    return Learnt(
        {"parts": text}, SHARED_HEADING + "\n", {"parts": [len(examples), 0]}, "phases", figures
    )


def _held_out(design: Design, pieces: list[tuple[Example, Any, int]], called: list[str]) -> HeldOut:
    """Count the fixes that `segment` gets right. A piece comes with its steps and its fold."""
    right = total = 0.0
    for fold in range(FOLDS):
        if rest := [example for example, _, own in pieces if own != fold]:
            segmenter = Segmenter.of(loading.compile(_text(design, rest, called)), called)
            for example, table, _ in (each for each in pieces if each[2] == fold):
                division, total = segmenter.divide(table), total + example.truth.sum()
                for each in division.occurrences if division else ():
                    right += example.truth[each.start : each.stop, called.index(each.name)].sum()
    return HeldOut(round(total), float(right / total) if total else None, None, "fixes")


def _steps(targets: Sequence[Followed], scales: Scales) -> list[str]:
    tracks = (track for each in targets for track in each.tracks)
    stays = [
        len(list(own)) for each in tracks for _, own in groupby(filter(None, each.parts or ()))
    ]
    fixes = math.ceil(np.median(stays) / _FINEST / 2)
    spell, size = (
        (scales.every, scales.interval) if scales.is_timed else (scales.step, scales.stride)
    )
    return [spell(size * fixes * times) for times in (1, 2, 4)]


def _pieces(examples: list[Example]) -> Iterator[tuple[int, Indices, int]]:
    """Yield an example's place, some of its steps, and their fold.

    Long tracks are cut up for validation, and so are too few to share among the folds.
    """
    folds = cycle(range(FOLDS))
    for at, steps in enumerate(len(each.truth) for each in examples):
        count = max(math.ceil(steps / _LONGEST_PIECE), 4 * FOLDS * (len(examples) < FOLDS))
        for own in np.array_split(np.arange(steps), min(count, steps)):
            yield at, own, next(folds)


def _folds(examples: list[Example]) -> list[tuple[Example, int]]:
    return [(examples[at].piece(steps), fold) for at, steps, fold in _pieces(examples)]


def _text(design: Design, examples: list[Example], called: list[str]) -> str:
    """The phases come from the network, and the order of the parts from a chain."""
    batch = Batch(examples, design.layout)
    network = Network.fitted(batch, design.layout, ROUNDS)
    likeliest = network.posterior(batch, told=True).argmax(axis=1)
    tracks = np.split(likeliest, np.flatnonzero(batch.parts == batch.between) + 1)[:-1]
    words = Counter(tuple(called[part] for part, _ in groupby(own[:-1].tolist())) for own in tracks)
    # A recording may begin and end in any part.
    words.update((name,) for name in called)
    names = Names(design.gauges.parser.symbols)
    for name in called:
        names.new(name)
    lines = [
        f"{SIGNATURE}: the parts of {counted(len(examples), 'track')}, for `segment`.",
        *design.gauges.lines,
        "%normalize  # the numbers are weights",
        "\n# The order: `_A` is the part A and all that follows it, and `_A/B` is B just after A.",
        *Chain(words, 2, _CONTEXTS).rules(names.new("Track"), names, str),
    ]
    for part, name in enumerate(called):
        lines += network.rules(part, name, name, names)
    return format_text("\n".join(lines))
