"""From labelled sequences or tracks to a grammar for each label."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, Unpack

import numpy as np

from ..compiler.loading import Location, compile_stored
from ..formats.tracks import AS_SAVED, TrackOptions, TrackSource, read_tracks
from ..runtime.alphabet import Steps, Symbols, column_names
from ..runtime.errors import InputError, LimitError, option, warn
from ..runtime.evidence import several
from ..runtime.models import ModelSet, Sightings
from ..tracking.cutting import Stepping
from ..tracking.ring import Ring
from ..tracking.tracklets import Tracklets, cut_into_steps
from ..workflows.progress import Progress, quietly
from ..workflows.targets import Source, StepOptions, is_source, read_targets
from .folder import write_folder
from .forms import Mixture, find_forms, spread
from .legs import Examples
from .vocabulary import DIRECTIONS, SHARED, Vocabulary, invariances, ring_of
from .writing import grammar_text

Item = TypeVar("Item")
Sensors = Mapping[Any, Any]
Directions = int | str | Sequence[str]

MAX_STEPS = 5_000
# A label is learnt from at most this many examples, and about this many steps in all orientations.
MOST_EXAMPLES = 500
MOST_STEPS = 200_000
_FIRST_ERROR_RATE = 0.1


@dataclass(frozen=True)
class Learnt:
    """The text of each label's grammar, and of the file that they include."""

    grammars: dict[str, str]
    shared: str
    # For each label, how many examples each of its forms explains, and then how many none does.
    supports: dict[str, list[int]]

    @cached_property
    def models(self) -> ModelSet:
        texts = {
            label: {"learnt.scfg": text, SHARED: self.shared}
            for label, text in self.grammars.items()
        }
        return ModelSet({label: compile_stored(own) for label, own in texts.items()})

    def save(self, folder: Location, replace: bool = False) -> dict[str, str]:
        """Write a new folder, or replace one that was learnt. Return each label's file's stem."""
        return write_folder(Path(folder), self.shared, self.grammars, replace)


def learn(
    examples: "Mapping[str, Iterable[Sightings]] | Iterable[tuple[str | None, Sightings]] | Source",
    options: TrackOptions = AS_SAVED,
    *,
    directions: Directions | None = None,
    missing: str | None = None,
    invariant: str | Iterable[str] = (),
    progress: Progress = quietly,
    **steps: Unpack[StepOptions],
) -> Learnt:
    """Learn from each label's sequences, pairs of a label and a sequence, or a labelled input."""
    given: Any = examples
    stepping = Stepping(**steps)
    if isinstance(given, Mapping):
        given = [(label, each) for label, own in given.items() for each in several(own)]
    elif is_source(given):
        vocabulary = Vocabulary(ring_of(directions or DIRECTIONS), invariances(invariant))
        symbols = Symbols((*vocabulary.directions, *filter(None, [missing])))
        targets = read_targets(vocabulary.parser, given, options, stepping, symbols)
        if targets.tracks and missing:
            raise InputError(
                f"{option('missing')} is for symbols: tracks' gaps are found by their times"
            )
        if targets.tracks:
            found = progress(targets.tracklets(), len(targets), "examples")
            return _from_tracklets(found, vocabulary, stepping, progress)
        given = ((each.label, each.sensors) for each in targets)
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
    others = tuple(sorted({*counts, *soft}.difference(reader.symbols)))
    if not ring + others:
        raise InputError("the examples have no symbols")
    missing_rate = min((counts[missing or ""] + 1) / (len(steps) + 2), 0.9)
    vocabulary = Vocabulary(ring, invariant, _FIRST_ERROR_RATE, others, None, missing, missing_rate)
    # The noise shows only against forms, and the forms depend on the noise.
    rough = _search(labelled, vocabulary, progress)
    misread = [cuts.misread() for mixture in rough.values() for cuts in mixture.forms]
    wrong, seen = np.sum([*misread, (1, 20)], axis=0)
    vocabulary = replace(vocabulary, error_rate=min(max(wrong / seen, 0.002), 0.4))
    return _written(_search(labelled, vocabulary, progress), vocabulary)


def learn_tracks(
    source: TrackSource,
    options: TrackOptions = AS_SAVED,
    *,
    directions: Directions = DIRECTIONS,
    invariant: str | Iterable[str] = (),
    **steps: Unpack[StepOptions],
) -> Learnt:
    """Learn from an input that is known to hold labelled tracks."""
    return learn(read_tracks(source, options), directions=directions, invariant=invariant, **steps)


def _from_tracklets(
    found: Iterable[Tracklets], vocabulary: Vocabulary, stepping: Stepping, progress: Progress
) -> Learnt:
    labelled = _by_label((each.label, each) for each in found)
    # A pause is no part of a shape, so stops get a symbol only if some label is mostly at rest.
    if any(np.median(list(map(_time_at_rest, own))) > 0.5 for own in labelled.values()):
        vocabulary = replace(vocabulary, still="stop")
        ring = Ring.of([vocabulary.parser])
        labelled = {
            label: [cut_into_steps(each.target, ring, stepping) for each in own]
            for label, own in labelled.items()
        }
    alphabet, moving = vocabulary.parser.alphabet, {}
    for label, own in labelled.items():
        moving[label] = [each.tables(alphabet) for each in own if not each.reason]
        if not moving[label]:
            raise InputError(
                f"no track of {label!r} has a step: for {own[0].id!r}, {own[0].reason}"
            )
        if idle := len(own) - len(moving[label]):
            warn(f"left out {idle:,} of the tracks of {label!r}, with no steps")
    return _written(_search(moving, vocabulary, progress), vocabulary)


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
        raise InputError(
            'no example has a label: give JSON Lines a "label", or tracks a label column '
            f"({option('columns', label='COLUMN')} names one)"
        )
    if unlabelled:
        warn(f"left out {len(unlabelled):,} of the examples, with no label")
    return dict(sorted(labelled.items()))


def _search(
    labelled: Mapping[str, Sequence[Sensors]], vocabulary: Vocabulary, progress: Progress
) -> dict[str, Mixture]:
    mixtures = {}
    for label in progress(labelled, len(labelled), "labels"):
        longest = max(len(steps) for each in labelled[label] for steps in each.values())
        if longest > MAX_STEPS:
            raise LimitError(
                f"an example of {label!r} has over {MAX_STEPS:,} steps: cut it into pieces, or give tracks a larger {option('step')}"
            )
        room = max(MOST_STEPS // ((longest + 1) * max(len(vocabulary.turned), 4)), 8)
        chosen = spread(labelled[label], min(room, MOST_EXAMPLES))
        mixtures[label] = find_forms(
            Examples(list(map(vocabulary.likelihoods, chosen)), vocabulary)
        )
    return mixtures


def _written(mixtures: Mapping[str, Mixture], vocabulary: Vocabulary) -> Learnt:
    grammars = {label: grammar_text(label, own) for label, own in mixtures.items()}
    supports = {
        label: [*(len(cuts.rows) for cuts in own.forms), own.unexplained]
        for label, own in mixtures.items()
    }
    return Learnt(grammars, vocabulary.text, supports)
