"""How well parts agree with the user's own labels, fix by fix and as runs of fixes."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..activity.scoring import Score, with_owners
from ..compiler.loading import Location
from ..formats.intervals import Interval, read_intervals, spelt_like
from ..formats.tracks import Track
from ..runtime.errors import InputError, counted, option, warn
from ..runtime.tables import Floats
from ..tracking.arrays import Indices
from .segmented import NO_PART, Segmented
from .segmenting import Parts

_ENOUGH_OVERLAP = 0.5
# A time that went through seconds and back may have been rounded.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class PartScores:
    """`right` and `total` count fixes, or symbols. `edit` and `f1` judge whole runs, from 0 to 1."""

    right: int
    total: int
    parts: dict[str, Score]
    edit: float
    f1: float

    @property
    def accuracy(self) -> float:
        return self.right / self.total


class _Runs(NamedTuple):
    names: Indices
    starts: Indices
    stops: Indices


def has_true_parts(parts: Parts) -> bool:
    timelines = (each.timeline for each in parts.targets if each.timeline)
    return any(track.parts is not None for each in timelines for track in each.tracks)


def score_parts(parts: Parts, labels: Location | Iterable[Interval] | None = None) -> PartScores:
    """Score against the input's `part` column, or else against intervals or a file of them."""
    if isinstance(labels, str | os.PathLike):
        labels = read_intervals(labels, parts.names, timed=True)
    names = list(parts.names)
    pairs = [*(_by_column(parts, names) if labels is None else _by_intervals(parts, labels))]
    if not any((true != NO_PART).any() for true, _ in pairs):
        if labels is not None:
            raise InputError(
                "no fix lies in a labelled interval: write its times as the input does"
            )
        column = option("columns", part="COLUMN")
        raise InputError(f"no fix has a true part: give {column}, or {option('labels')}")
    true, found = map(np.concatenate, zip(*pairs, strict=True))
    counts = [Counter(each.tolist()) for each in (true, found, true[true == found])]
    scores = {name: Score(*(own[at] for own in counts)) for at, name in enumerate(names)}
    runs = [(_runs(true), _runs(found)) for true, found in pairs if len(true)]
    all_runs = sum(len(own.names) for pair in runs for own in pair)
    return PartScores(
        right=counts[2].total(),
        total=len(true),
        parts={name: score for name, score in scores.items() if any(score)},
        edit=float(np.mean([_edit_score(true.names, found.names) for true, found in runs])),
        f1=2 * sum(_matches(*pair) for pair in runs) / all_runs,
    )


def _by_column(parts: Parts, names: list[str]) -> Iterator[tuple[Indices, Indices]]:
    """Yield each track's true and found parts, as places in `names`, which gains any strangers."""
    tracks = (track for each in parts.targets if each.timeline for track in each.timeline.tracks)
    written = dict.fromkeys(label for track in tracks for label in track.parts or () if label)
    codes: dict[str | None, int] = {}
    for label in written:
        names += [label] * (not spelt_like(label, names))
        codes[label] = names.index(spelt_like(label, names) or label)
    if strangers := names[len(parts.names) :]:
        warn(f"no part is named {', '.join(map(repr, strangers[:20]))}, so those fixes are wrong")
    labelled = {names[code] for code in codes.values()}
    for target in parts.targets:
        found = _found(target, names, labelled)
        found = np.where(found == NO_PART, _found(target, names, set(names)), found)
        for track, fixes, steps in target.timeline.fixes() if target.timeline else ():
            true = np.array(
                [codes.get(each, NO_PART) for each in track.parts or [None] * len(track)]
            )
            known = true[fixes] != NO_PART
            yield true[fixes[known]], found[steps[known]]


def _by_intervals(parts: Parts, labels: Iterable[Interval]) -> Iterator[tuple[Indices, Indices]]:
    """A fix that is in no interval is in none of the labelled parts."""
    names, by_id = list(parts.names), defaultdict[str | None, list[Interval]](list)
    ids, labels = [str(each.id) for each in parts.targets], list(labels)
    # One file may label a season's flights, of which the input is one.
    known = {None, *ids}
    own = [each for each in labels if each.id in known] or labels
    if len(own) < len(labels):
        warn(f"left out {counted(len(labels) - len(own), 'interval')} of ids that the input lacks")
    for each in with_owners(own, ids, "add an id column"):
        if not (name := spelt_like(each.activity, names)):
            raise InputError(f"{each.activity!r} is no part; those are {', '.join(names)}")
        by_id[each.id].append(each._replace(activity=name))
    labelled = {each.activity for own in by_id.values() for each in own}
    if unlabelled := len(parts.targets) - len(by_id):
        warn(f"the scores leave out {counted(unlabelled, 'id')} with no labelled interval")
    for target in (each for each in parts.targets if str(each.id) in by_id):
        found = _found(target, names, labelled)
        clocks = [(np.arange(target.steps) + 1.0, np.arange(target.steps))]
        if target.timeline:
            clocks = [(_stamps(own)[fixes], steps) for own, fixes, steps in target.timeline.fixes()]
        for stamps, steps in clocks:
            order, true = stamps.argsort(kind="stable"), np.full(len(stamps), NO_PART)
            stamps = stamps[order]
            # Of nested intervals, the inner counts.
            for each in sorted(by_id[str(target.id)], key=lambda each: (each.start, -each.stop)):
                first, end = stamps.searchsorted([each.start - _ROUNDING, each.stop + _ROUNDING])
                true[first:end] = names.index(each.activity)
            yield true, found[steps[order]]


def _stamps(track: Track) -> Floats:
    """Return the fixes' times as a file of intervals has them."""
    if track.time is None:
        return track.rows.astype(np.float64)
    return track.time * track.clock.ticks_per_second


def _found(target: Segmented, names: list[str], among: set[str]) -> Indices:
    """Return each step's innermost part among these. A target with no steps still has its fixes."""
    codes = [names.index(each.part) for each in target.parts if each.part]
    return np.array([*codes, NO_PART])[np.append(target.innermost(among), NO_PART)]


def _runs(codes: Indices) -> _Runs:
    starts = np.flatnonzero(np.diff(codes, prepend=NO_PART - 1))
    stops, named = np.append(starts[1:], len(codes)), codes[starts] != NO_PART
    return _Runs(codes[starts][named], starts[named], stops[named])


def _edit_score(true: Indices, found: Indices) -> float:
    """One less the Levenshtein distance, as a share of the longer sequence's length."""
    costs = places = np.arange(len(found) + 1)
    for count, name in enumerate(true.tolist(), 1):
        costs = np.append(count, np.minimum(costs[1:] + 1, costs[:-1] + (found != name)))
        costs = np.minimum.accumulate(costs - places) + places
    return 1 - int(costs[-1]) / max(len(true), len(found), 1)


def _matches(true: _Runs, found: _Runs) -> int:
    """Count the true runs that share half of their union with a found run of the same name."""
    matched = set[int]()
    for name, start, stop in zip(*found, strict=True):
        for at in range(true.stops.searchsorted(start, "right"), true.starts.searchsorted(stop)):
            shared = min(stop, true.stops[at]) - max(start, true.starts[at])
            union = max(stop, true.stops[at]) - min(start, true.starts[at])
            if true.names[at] == name and shared >= _ENOUGH_OVERLAP * union:
                matched.add(at)
                break
    return len(matched)
