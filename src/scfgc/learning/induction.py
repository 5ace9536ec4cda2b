"""From examples, as sequences or tracks, to grammars."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar, Unpack

import numpy as np

from ..compiler.loading import Location
from ..formats.tracks import AS_SAVED, TrackOptions, TrackSource, read_tracks
from ..runtime.alphabet import OTHER, Steps, Symbols, column_names
from ..runtime.errors import InputError, LimitError, option, warn
from ..runtime.evidence import several
from ..runtime.models import ModelSet, Sightings
from ..tracking.cutting import Stepping
from ..tracking.ring import Ring
from ..tracking.tracklets import Tracklets, cut_into_steps
from ..workflows.progress import Progress, quietly
from ..workflows.targets import Source, StepOptions, Targets, is_source, options_for, read_targets
from . import kinds
from .gauges import Gauges, Scales, read_measures
from .kinds import MOST_STEPS_EACH, Sensors
from .learnt import Learnt as Learnt
from .parts import PARTS, learn_parts
from .search import FOLDS, Candidate, entries, search
from .vocabulary import DIRECTIONS, Vocabulary, invariances, ring_of

Item = TypeVar("Item")
Directions = int | str | Sequence[str]

# The label of examples that have none, if no example has one.
ONLY_LABEL = "examples"
_FIRST_ERROR_RATE = 0.1


def learn(
    examples: "Mapping[str, Iterable[Sightings]] | Iterable[tuple[str | None, Sightings]] | Source",
    options: TrackOptions = AS_SAVED,
    *,
    directions: Directions | None = None,
    missing: str | None = None,
    invariant: str | Iterable[str] = (),
    measures: Location | None = None,
    progress: Progress = quietly,
    **steps: Unpack[StepOptions],
) -> Learnt:
    """Learn from each label's sequences, pairs of a label and a sequence, or an input.

    Tracks with a part on their fixes give one grammar, for `segment`.
    """
    given: Any = examples
    stepping = Stepping(**steps)
    if isinstance(given, Mapping):
        given = [(label, each) for label, own in given.items() for each in several(own)]
    elif is_source(given):
        vocabulary = Vocabulary(ring_of(directions or DIRECTIONS), invariances(invariant))
        lines = read_measures(measures) if measures else []
        if lines:
            options = options_for(Gauges(lines).parser, options)
        known = (*(vocabulary.directions if directions else ()), *filter(None, [missing]))
        targets = read_targets(vocabulary.parser, given, options, stepping, Symbols(known))
        if targets.tracks and missing:
            raise InputError(
                f"{option('missing')} is for symbols: tracks' gaps are found by their times"
            )
        if targets.tracks:
            return _from_tracks(targets, vocabulary, lines, progress)
        given = ((each.label, each.sensors) for each in targets)
    if measures:
        raise InputError(f"{option('measures')} is for positions, and the examples are symbols")
    return _from_symbols(given, directions, missing, invariances(invariant), progress)


def _from_symbols(
    examples: Iterable[tuple[str | None, Sightings]],
    directions: Directions | None,
    missing: str | None,
    invariant: tuple[str, ...],
    progress: Progress,
) -> Learnt:
    ring = () if directions is None else ring_of(directions)
    reader = Symbols((*ring, *filter(None, [missing])))
    labelled = _by_label((label, _sensors(each, reader)) for label, each in several(examples))
    steps = [
        step for own in labelled.values() for each in own for seen in each.values() for step in seen
    ]
    counts = Counter(step for step in steps if isinstance(step, str))
    soft = {symbol for step in steps if isinstance(step, Mapping) for symbol in step}
    others = tuple(sorted({*counts, *soft} - {*reader.symbols, *[OTHER] * (not soft)}))
    if not ring + others:
        raise InputError("the examples have no symbols")
    # Likelihoods come from a closed set of symbols, and an array must keep its width.
    others += (OTHER,) * (not soft and OTHER not in reader.symbols)
    missing_rate = min((counts[missing or ""] + 1) / (len(steps) + 2), 0.9)
    vocabulary = Vocabulary(ring, invariant, _FIRST_ERROR_RATE, others, None, missing, missing_rate)

    def tried() -> Iterator[Candidate]:
        yield kinds.legs(labelled, vocabulary)
        if not invariant:
            yield from kinds.procedures(labelled, vocabulary)
        if len(labelled) > 1:
            yield kinds.largest_class(labelled, vocabulary)

    return _chosen(tried(), labelled, True, progress)


def _chosen(
    tried: Iterator[Candidate], labelled: kinds.Labelled, by_likelihood: bool, progress: Progress
) -> Learnt:
    lengths = {label: [*map(kinds.length_of, own)] for label, own in labelled.items()}
    if not (learnt := search(tried, entries(lengths), by_likelihood, progress)):
        raise LimitError(
            f"an example has over {MOST_STEPS_EACH:,} steps: cut it into pieces, or give tracks a larger {option('step')}"
        )
    return _with_warnings(learnt)


def _with_warnings(learnt: Learnt) -> Learnt:
    why = "the search for legs has no room for" if learnt.kind == "legs" else "have no steps"
    for label, count in learnt.left_out.items():
        total = count + sum(learnt.supports[label])
        whose = f" of {label!r}" * (list(learnt.supports) not in ([ONLY_LABEL], [PARTS]))
        warn(f"left out {count:,} of the {total:,} examples{whose}, which {why}")
    return learnt


def learn_tracks(
    source: TrackSource,
    options: TrackOptions = AS_SAVED,
    *,
    directions: Directions = DIRECTIONS,
    invariant: str | Iterable[str] = (),
    measures: Location | None = None,
    **steps: Unpack[StepOptions],
) -> Learnt:
    """Learn from an input that is known to hold tracks."""
    if measures:
        options = options_for(Gauges(read_measures(measures)).parser, options)
    tracks = read_tracks(source, options)
    return learn(tracks, directions=directions, invariant=invariant, measures=measures, **steps)


def _from_tracks(
    targets: Targets, vocabulary: Vocabulary, lines: list[str], progress: Progress
) -> Learnt:
    """`lines` are the user's own measures, and perhaps a step."""
    given = [line for line in lines if line.startswith("%measure")]
    ring, stepping = Ring.of([vocabulary.parser]), targets.stepping
    if lines:
        # The measures are read while the tracks are followed.
        targets = replace(targets, models=ModelSet({"given": Gauges(lines).parser}))
    found = list(progress(targets.tracklets(), len(targets), "examples"))
    step = next((line for line in lines if line not in given), None)
    if stepping.step or stepping.every:
        scales = Scales([each.target for each in found])
        step = (
            scales.step(stepping.step, 15)
            if stepping.step
            else scales.every(stepping.every or 0, 15)
        )
    if any(track.parts for own in targets.tracks for track in own):
        if vocabulary.invariant:
            raise InputError(f"{option('invariant')} is for labels on whole tracks: leave it out")
        if doubted := sum(bool(each.target.doubt) for each in found):
            warn(f"left out {doubted:,} of the tracks, whose fixes cannot be used")
        usable = [each.target for each in found if not each.target.doubt]
        return _with_warnings(learn_parts(usable, given, step, progress))
    if lines:
        found = [cut_into_steps(each.target, ring, stepping) for each in found]
    labelled = _by_label((each.label, each) for each in found)
    # A pause is no part of a shape, so stops get a symbol only if some label is mostly at rest.
    if any(np.median(list(map(_time_at_rest, own))) > 0.5 for own in labelled.values()):
        vocabulary = replace(vocabulary, still="stop")
        ring = Ring.of([vocabulary.parser])
        labelled = {
            label: [cut_into_steps(each.target, ring, stepping) for each in own]
            for label, own in labelled.items()
        }
    moving = {label: [each for each in own if not each.reason] for label, own in labelled.items()}
    for label, own in labelled.items():
        if not moving[label]:
            raise InputError(
                f"no track of {label!r} has a step: for {own[0].id!r}, {own[0].reason}"
            )
        if idle := len(own) - len(moving[label]):
            warn(f"left out {idle:,} of the tracks of {label!r}, with no steps")
    alphabet = vocabulary.parser.alphabet
    tables = {label: [each.tables(alphabet) for each in own] for label, own in moving.items()}
    followed = {label: [each.target for each in own] for label, own in moving.items()}

    def tried() -> Iterator[Candidate]:
        if not given:
            yield kinds.legs(tables, vocabulary)
        # Measures are chosen by what they tell apart, on examples that are held out.
        can_compare = len(moving) > 1 and max(map(len, moving.values())) >= 2 * FOLDS
        if given or can_compare:
            yield kinds.phases(followed, vocabulary, given, step)
        if can_compare:
            yield kinds.largest_class(tables, vocabulary)

    return _chosen(tried(), tables, False, progress)


def _time_at_rest(steps: Tracklets) -> float:
    durations = steps.motion.durations
    return float(np.average(steps.motion.stopped, weights=durations)) if len(durations) else 0.0


def _sensors(target: Sightings, reader: Symbols) -> Sensors:
    sensors = target if isinstance(target, Mapping) else {None: target}
    return {sensor: _steps(own, reader) for sensor, own in sensors.items()}


def _steps(sequence: Any, reader: Symbols) -> Steps:
    """A frame's columns are symbols that the reader has yet to meet."""
    if not (names := column_names(sequence)):
        return reader.steps(sequence)
    named = Symbols(names)
    return [dict(zip(names, row, strict=True)) for row in named.observe(named.steps(sequence))]


def _by_label(pairs: Iterable[tuple[str | None, Item]]) -> dict[str, list[Item]]:
    labelled: dict[str, list[Item]] = {}
    for label, item in pairs:
        labelled.setdefault("" if label is None else str(label), []).append(item)
    unlabelled = labelled.pop("", [])
    if not labelled:
        return {ONLY_LABEL: unlabelled}
    if unlabelled:
        warn(f"left out {len(unlabelled):,} of the examples, with no label")
    return dict(sorted(labelled.items()))
