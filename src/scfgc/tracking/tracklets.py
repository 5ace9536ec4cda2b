"""The tracklet estimator: a target's motion, cut into steps, as soft directions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..formats.tracks import Track
from ..runtime.alphabet import Symbols
from ..runtime.errors import InputError, LimitError, option, warn
from ..runtime.tables import Flags, Floats, Points
from .fixes import running_total
from .gaps import gap_lengths, gap_pulls
from .motion import Motion, follow
from .ring import Ring
from .turning import outline_of

STEPS_PER_TURN = 48
MAX_STEPS = 2_000_000

# Stops take at most this many times the steps of the movement between them.
_MOST_STOPPED = 3
# A sensor has seen a step if it saw this much of it.
_ENOUGH = 0.35


@dataclass(frozen=True)
class Stepping:
    """A fixed length or period. With neither, the length follows from the track's own turning."""

    step: float | None = None
    every: float | None = None
    # Whether the displacement across a gap tilts the steps inside it.
    bridge_gaps: bool = True

    def __post_init__(self) -> None:
        if self.step is not None and self.every is not None:
            raise InputError(f"give {option('step')} or {option('every')}, not both")
        for name, size in (("step", self.step), ("every", self.every)):
            if size is not None and not 0 < size < np.inf:
                raise InputError(f"{option(name)} is {size}; it must be above 0")

    def check_clock(self, has_times: bool) -> None:
        if self.every and not has_times:
            raise InputError(
                f"{option('every')} needs times: give {option('columns', time='COLUMN')}, or use {option('step')}"
            )


@dataclass(frozen=True)
class Tracklets:
    """One target's steps. Step k runs from `times[k]` to `times[k + 1]`."""

    tracks: Sequence[Track]
    ring: Ring
    motion: Motion
    times: Floats
    # The steps that no sensor saw.
    unseen: Flags
    # Sensors by steps, and then by the ring's symbols.
    known: Flags
    likelihoods: Floats

    def __len__(self) -> int:
        return len(self.times) - 1

    @property
    def id(self) -> str:
        return self.tracks[0].id

    @property
    def label(self) -> str | None:
        return self.tracks[0].label

    @property
    def reason(self) -> str | None:
        """Why there is nothing to classify, if so."""
        if self.known.any():
            return None
        if all(len(track) == 1 for track in self.tracks):
            return "one position has no heading"
        if all((track.xy == track.xy[0]).all() for track in self.tracks):
            return "it never moves"
        return "it does not move by a whole step"

    @property
    def at_rest(self) -> float:
        """The share of the known steps that are most likely stops."""
        stops = self.likelihoods[self.known].argmax(axis=1) == len(self.ring.directions)
        return float(stops.mean()) if len(stops) else 0.0

    def tables(self, alphabet: Symbols) -> dict[str | None, Floats]:
        """Return each sensor's steps as an array over a parser's or a model set's symbols."""
        table = np.zeros((*self.known.shape, len(alphabet.symbols)))
        table[:, :, [alphabet.index[symbol] for symbol in self.ring.symbols]] = self.likelihoods
        table[~self.known] = 1
        return {track.sensor: own for track, own in zip(self.tracks, table, strict=True)}

    def steps(self, sensor: int = 0) -> list[dict[str, float] | None]:
        """Return one sensor's steps as maps from symbols to likelihoods, or None where unknown."""
        rows = zip(self.known[sensor].tolist(), self.likelihoods[sensor].tolist(), strict=True)
        return [
            dict(zip(self.ring.symbols, row, strict=True)) if known else None for known, row in rows
        ]


def by_target(tracks: Iterable[Track]) -> list[list[Track]]:
    targets: dict[str, list[Track]] = {}
    for track in tracks:
        targets.setdefault(track.id, []).append(track)
    return list(targets.values())


def estimate_all(
    targets: Iterable[Sequence[Track]], ring: Ring, stepping: Stepping
) -> Iterator[Tracklets]:
    """Yield each target's steps, and at the end warn of the outliers that were left out."""
    outliers = {}
    for tracks in targets:
        stepping.check_clock(tracks[0].time is not None)
        found = cut_into_steps(tracks, follow(tracks), ring, stepping)
        outliers[found.id] = found.motion.outliers
        yield found
    warn_of_outliers(outliers)


def warn_of_outliers(counts: Mapping[str, int]) -> None:
    if names := [name for name, count in counts.items() if count]:
        total = sum(counts.values())
        where = ", ".join(map(repr, names[:3])) + " and others" * (len(names) > 3)
        warn(f"left out {total} outlier{'s' * (total > 1)}, where {where} jumped away and back")


def cut_into_steps(
    tracks: Sequence[Track], motion: Motion, ring: Ring, stepping: Stepping
) -> Tracklets:
    durations, unseen = np.diff(motion.time), gap_lengths(motion)
    moved = np.abs(motion.shared) * ~motion.gap
    if stepping.every:
        progress, count = durations, durations.sum() / stepping.every
    else:
        progress = (
            moved
            + unseen
            + (_stop_lengths(motion, moved, durations, stepping) if ring.still else 0)
        )
        step = (
            stepping.step or _natural_step(motion, moved, unseen) or progress.sum() / STEPS_PER_TURN
        )
        count = progress.sum() / step if step else 0
    if count > MAX_STEPS:
        raise LimitError(
            f"{tracks[0].id!r} would have over {MAX_STEPS:,} steps: give a larger {option('step')} or {option('every')}"
        )
    covered = running_total(progress)
    if stepping.step or stepping.every:
        marks = np.minimum(
            np.arange(round(count) + 1) * (stepping.step or stepping.every or 0), covered[-1]
        )
    else:
        marks = np.linspace(0, covered[-1], round(count) + 1)
    index = np.arange(len(covered))
    cuts = np.interp(marks, covered, index)

    def per_step(values: Points | Floats) -> Points:
        totals = np.interp(cuts, index, running_total(values))
        return totals[1:] - totals[:-1]

    whole = np.maximum(np.diff(marks), np.finfo(float).tiny)
    known = np.zeros((len(tracks), len(whole)), dtype=bool)
    likelihoods = np.ones((*known.shape, len(ring.symbols)))
    for sensor, (seen, moves) in enumerate(zip(motion.seen, motion.moves, strict=True)):
        in_view, chord = per_step(progress * seen).real, per_step(moves)
        length = np.maximum(per_step(np.abs(moves)).real, np.finfo(float).tiny)
        still = per_step(progress * (seen & motion.stopped)).real / np.maximum(
            in_view, whole * _ENOUGH
        )
        # A step that doubles back is less sure of its heading.
        pulls = (chord / length) * np.minimum(np.abs(chord) / length, 1)
        pulls /= ring.blur**2 + motion.noise.of_heading(length) ** 2
        likelihoods[sensor] = ring.likelihoods(pulls, np.clip(still, 0, 1))
        known[sensor] = (in_view >= whole * _ENOUGH) & ((chord != 0) | bool(ring.still))
    blind = known.sum(axis=0) == 0
    if stepping.bridge_gaps and motion.gap.any():
        lengths = per_step(unseen).real
        steps = np.flatnonzero(blind & (lengths > 0))
        pulls = gap_pulls(per_step(motion.shared * motion.gap)[steps], lengths[steps])
        # The sensor that saw it last reports it.
        last_seen = np.maximum.accumulate(np.where(blind, 0, np.arange(len(whole))))
        sensors = known.argmax(axis=0)[last_seen[steps]]
        likelihoods[sensors, steps] = ring.likelihoods(pulls, np.full(len(steps), 0.2))
        known[sensors, steps] = True
    return Tracklets(
        tracks, ring, motion, np.interp(cuts, index, motion.time), blind, known, likelihoods
    )


def _stop_lengths(motion: Motion, moved: Floats, durations: Floats, stepping: Stepping) -> Floats:
    """A stop is as long as the ground that the target would have covered meanwhile."""
    waited = durations * motion.stopped
    if not waited.any():
        return waited
    if not moved.any():
        return waited / waited.sum() * (stepping.step or 1.0)
    speed = moved.sum() / durations[moved > 0].sum()
    return waited * min(speed, _MOST_STOPPED * moved.sum() / waited.sum())


def _natural_step(motion: Motion, moved: Floats, unseen: Floats) -> float:
    """Return the length that gives `STEPS_PER_TURN` steps to the track, or to each full turn of it."""
    in_view = float(moved.sum())
    if not in_view:
        return 0.0
    outline = outline_of(motion)
    whole, approach = in_view + float(unseen.sum()), float(outline.overhangs().sum())
    # The gaps turned at least enough to join their two sides, and else at the rate that was seen.
    turns = max(outline.full_turns, outline.full_turns_in_view(motion.gap) * whole / in_view)
    # A lap gets its steps, however long the ways in and out.
    pattern = max(whole - approach, whole / 4) if outline.is_lap else whole
    return min(whole, pattern / turns if turns else whole) / STEPS_PER_TURN
