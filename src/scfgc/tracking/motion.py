"""One target's motion on one clock: what each sensor saw of it, and where it stopped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..runtime.tables import Flags, Floats, Points
from .altitudes import shared_altitudes
from .arrays import changes, extent, quantile, running_total, runs, weighted_median
from .gaps import find_pauses, unseen_ground
from .settings import SIGMAS, SILENCE, STOP_EXTENT, STOP_SPEED
from .sighting import Sighting
from .smoothing import Estimate


@dataclass(frozen=True)
class Motion:
    """The clock has every sensor's times. A move goes from one of them to the next."""

    time: Floats
    # At each time: the input's row, its samples, and that sensor's estimate.
    rows: Any
    samples: Floats
    estimate: Estimate
    # Sensors by moves. A move that a sensor did not see, or that is part of a stop, is 0.
    seen: Flags
    moves: Points
    # The sensors' mean or, across a gap, the displacement between its two sides.
    shared: Points
    gap: Flags
    stopped: Flags
    # How far the target went unseen, and each move's duration with the pauses taken out.
    unseen: Floats
    durations: Floats

    def between(self, first: int, last: int) -> "Motion":
        """Return the part from one of the clock's times to a later one."""
        times, moves = slice(first, last + 1), slice(first, last)
        estimate = Estimate._make(each[times] for each in self.estimate)
        by_move = (self.shared, self.gap, self.stopped, self.unseen, self.durations)
        parts = (self.seen[:, moves], self.moves[:, moves], *(each[moves] for each in by_move))
        return Motion(self.time[times], self.rows[times], self.samples[times], estimate, *parts)  # type: ignore[arg-type]

    @property
    def speed(self) -> Floats:
        """At each time. Its standard deviation is `estimate.velocity_error`."""
        return np.abs(self.estimate.velocity)

    @property
    def turn_rate(self) -> Floats:
        """Over each move, in radians to the right in unit time. NaN at rest and in gaps."""
        velocity = self.estimate.velocity
        turned = np.angle(velocity[:-1] * velocity[1:].conj())
        return np.where(self.stopped | self.gap, np.nan, turned / changes(self.time))

    @property
    def turn_rate_error(self) -> Floats:
        lengths = np.abs(self.shared) * ~self.gap
        unknown = np.full(len(lengths), np.inf)
        return np.divide(self.estimate.turning_error[1:], lengths, unknown, where=lengths > 0)


def combine(sightings: Sequence[Sighting]) -> Motion:
    time, rows, samples, estimate, seen, moves = _on_one_clock(sightings)
    durations, watchers = changes(time), seen.sum(axis=0)
    gap, shared = watchers == 0, moves.sum(axis=0) / np.maximum(watchers, 1)
    error, interval = float(estimate.place_error.mean()), 0.0
    if has_gaps := gap.any():
        shared[gap], interval = changes(estimate.place)[gap], quantile(durations)
        # A pause is no evidence of a stop, nor of anything else, so it becomes an ordinary move.
        pauses = np.flatnonzero(find_pauses(shared, gap, error) & (durations > SILENCE * interval))
        last_seen = seen[:, pauses - 1].argmax(axis=0), pauses
        shared[pauses] *= not all(each.at_rest for each in sightings)
        seen[last_seen], moves[last_seen] = True, shared[pauses]
        gap[pauses], durations[pauses] = False, interval
    cruise = _cruising_speed(shared * ~gap, durations)
    stopped = _find_stops(shared, durations, gap, cruise, error)
    moves[:, stopped] = shared[stopped] = 0
    unseen = np.zeros(len(gap))
    if has_gaps:
        unseen, paused = unseen_ground(shared, durations, gap, ~gap & ~stopped)
        shared[gap] *= np.minimum(unseen[gap] / np.maximum(np.abs(shared[gap]), 1e-300), 1)
        durations[paused] = np.minimum(durations[paused], interval)
    return Motion(
        time, rows, samples, estimate, seen, moves, shared, gap, stopped, unseen, durations
    )


def _on_one_clock(
    sightings: Sequence[Sighting],
) -> tuple[Floats, Any, Floats, Estimate, Flags, Points]:
    own_moves = [changes(each.estimate.place) * ~(each.silent | each.at_rest) for each in sightings]
    if len(sightings) == 1:
        [(fixes, estimate, _, silent, *_)] = sightings
        return fixes.time, fixes.rows, fixes.samples, estimate, ~silent[None], own_moves[0][None]
    times = np.concatenate([each.fixes.time for each in sightings])
    time, lasts = np.unique(times[::-1], return_index=True)
    columns = zip(
        *((each.fixes.rows, each.fixes.samples, *each.estimate) for each in sightings), strict=True
    )
    rows, samples, *merged = (np.concatenate(each)[::-1][lasts] for each in columns)
    samples[:, 0] = shared_altitudes(time, [each.fixes for each in sightings])
    seen = np.zeros((len(sightings), len(time) - 1), dtype=bool)
    moves = np.zeros(seen.shape, dtype=np.complex128)
    for sensor, own in enumerate(sightings):
        at = time.searchsorted(own.fixes.time)
        within, owner = slice(at[0], at[-1]), np.repeat(np.arange(len(at) - 1), changes(at))
        seen[sensor, within] = ~own.silent[owner]
        velocities = own_moves[sensor] / changes(own.fixes.time)
        moves[sensor, within] = velocities[owner] * changes(time)[within]
    return time, rows, samples, Estimate(*merged), seen, moves


def _cruising_speed(moves: Points, durations: Floats) -> float:
    """Return the speed that half of the distance is covered below, which stops do not drag down."""
    lengths = np.abs(moves)
    return weighted_median(lengths / durations, lengths) if len(lengths) else 0.0


def _find_stops(moves: Points, durations: Floats, gap: Flags, cruise: float, error: float) -> Flags:
    lengths, crawl = np.abs(moves), STOP_SPEED * cruise * durations
    stopped = (lengths <= crawl) & ~gap
    if cruise and stopped.any():
        # Noise breaks a stop up, so a slow move among mostly stopped ones counts too.
        among = np.convolve(stopped, np.ones(7))[3:-3] >= 4
        stopped |= among & (lengths <= 3 * crawl) & ~gap
        path = running_total(moves)
        room = min(STOP_EXTENT * extent(path), 20 * cruise * quantile(durations))
        for first, stop in zip(*runs(stopped), strict=True):
            # A slow stretch that gets somewhere is part of the shape.
            if stop - first > 1 and extent(path[first : stop + 1]) > max(room, SIGMAS * error):
                stopped[first:stop] = moves[first:stop] == 0
    return stopped
