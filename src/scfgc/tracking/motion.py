"""One target's motion on one clock: what each sensor saw of it, and where it stopped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..formats.tracks import Track
from ..runtime.errors import InputError, option
from ..runtime.tables import Flags, Floats, Points
from .fixes import Fixes, clean, find_silences, running_total, runs
from .smoothing import Noise, is_jitter, smooth

# Below this share of the cruising speed the target may have stopped.
_STOPPED = 0.2
# It has, if meanwhile it stays within this share of the whole track's extent.
_STOP_EXTENT = 0.12


@dataclass(frozen=True)
class Motion:
    """The clock has every sensor's times. A move goes from one of them to the next."""

    time: Floats
    places: Points
    # Sensors by moves. A move that a sensor did not see, or that is part of a stop, is 0.
    seen: Flags
    moves: Points
    # The sensors' mean or, across a gap, the displacement between its two sides.
    shared: Points
    gap: Flags
    stopped: Flags
    noise: Noise
    outliers: int

    def between(self, first: int, last: int) -> "Motion":
        """Return the part from one of the clock's times to a later one."""
        times, moves = slice(first, last + 1), slice(first, last)
        parts = (
            self.seen[:, moves],
            self.moves[:, moves],
            self.shared[moves],
            self.gap[moves],
            self.stopped[moves],
        )
        return Motion(self.time[times], self.places[times], *parts, self.noise, 0)


def follow(tracks: Sequence[Track]) -> Motion:
    if len(tracks) > 1 and any(track.time is None for track in tracks):
        raise InputError(
            f"the sensors of {tracks[0].id!r} need a clock to be fused: give {option('columns', time='COLUMN')}"
        )
    fixes = [clean(track) for track in tracks]
    time = (
        fixes[0].time
        if len(fixes) == 1
        else np.unique(np.concatenate([each.time for each in fixes]))
    )
    durations = time[1:] - time[:-1]
    seen = np.zeros((len(fixes), len(durations)), dtype=bool)
    moves = np.zeros(seen.shape, dtype=np.complex128)
    positions, noise = np.zeros(len(time), dtype=np.complex128), Noise()
    for sensor, (track, own) in enumerate(zip(tracks, fixes, strict=True)):
        # Without a clock, a long move is only a long straight leg.
        silent = np.zeros(len(own.time) - 1, bool) if track.time is None else find_silences(own)
        place, own_moves, own_noise = _own_moves(own, silent)
        at = np.searchsorted(time, own.time)
        within = slice(at[0], at[-1])
        owner = np.repeat(np.arange(len(silent)), at[1:] - at[:-1])
        seen[sensor, within] = ~silent[owner]
        moves[sensor, within] = (own_moves * ~silent / own.moves[1])[owner] * durations[within]
        positions[at], noise = place, max(noise, own_noise)
    gap = seen.sum(axis=0) == 0
    shared = moves.sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
    cruise = _cruise(np.abs(shared), durations)
    shared[gap] = (positions[1:] - positions[:-1])[gap]
    stopped = _find_stops(shared, durations, gap, cruise, noise.size)
    moves[:, stopped] = shared[stopped] = 0
    return Motion(
        time,
        positions,
        seen,
        moves,
        shared,
        gap,
        stopped,
        noise,
        sum(each.outliers for each in fixes),
    )


def _own_moves(fixes: Fixes, silent: Flags) -> tuple[Points, Points, Noise]:
    """Return one sensor's positions, its moves, and the noise that is left in them."""
    if is_jitter(fixes.place):
        place, noise = np.full_like(fixes.place, fixes.place[0]), Noise()
    else:
        place, noise = smooth(fixes, silent)
    moves = place[1:] - place[:-1]
    if fixes.velocity is None:
        return place, moves, noise
    tracked = (fixes.velocity[1:] + fixes.velocity[:-1]) / 2 * fixes.moves[1]
    known = np.isfinite(tracked) & ~silent
    if moves.any():
        tracked[fixes.moves[0] == 0] = 0
    by_position, by_velocity = np.abs(moves[known]).sum(), np.abs(tracked[known]).sum()
    # Columns of zeros beside a track that plainly goes somewhere were never filled in.
    if (
        not by_velocity
        and (moves[1:] * moves[:-1].conj()).real.sum() > 0.8 * (np.abs(moves) ** 2).sum()
    ):
        return place, moves, noise
    # The velocities' unit is unknown, so they take their size from the positions.
    scale = by_position / by_velocity if by_position and by_velocity else 1.0
    return place, np.where(known, tracked * scale, moves), Noise() if known.any() else noise


def _cruise(lengths: Floats, durations: Floats) -> float:
    """Return the speed that half of the distance is covered below, which stops do not drag down."""
    if not lengths.any():
        return 0.0
    speeds = lengths / durations
    order = np.argsort(speeds)
    covered = np.cumsum(lengths[order])
    return float(speeds[order[np.searchsorted(covered, covered[-1] / 2)]])


def _find_stops(moves: Points, durations: Floats, gap: Flags, cruise: float, noise: float) -> Flags:
    stopped = (np.abs(moves) <= _STOPPED * cruise * durations) & ~gap
    if stopped.any() and cruise:
        # Noise breaks a stop up, so a slow move among mostly stopped ones counts too.
        among = np.convolve(stopped, np.ones(7))[3:-3] >= 4
        stopped |= among & (np.abs(moves) <= 3 * _STOPPED * cruise * durations) & ~gap
        path = running_total(moves)
        room = max(min(_STOP_EXTENT * extent(path), 20 * cruise * np.median(durations)), 4 * noise)
        for first, stop in zip(*runs(stopped), strict=True):
            # A slow stretch that gets somewhere is part of the shape.
            if stop - first > 1 and extent(path[first : stop + 1]) > room:
                stopped[first:stop] = moves[first:stop] == 0
    return stopped


def extent(path: Points) -> float:
    """Return about the diameter, in a way that turning the path does not change."""
    return float(np.abs(path - path[np.abs(path - path[0]).argmax()]).max())
