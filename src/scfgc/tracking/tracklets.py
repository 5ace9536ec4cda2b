"""Each target's steps, as soft directions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..formats.tracks import Track
from ..runtime.alphabet import Symbols
from ..runtime.errors import InputError, option
from ..runtime.tables import Flags, Floats
from .cutting import Cutter, Stepping
from .following import Followed, follow
from .measuring import OwnUnits, sizes_of
from .motion import Motion
from .repairs import Tally
from .ring import Ring


@dataclass(frozen=True)
class Tracklets:
    """One target's steps. Step k runs from `times[k]` to `times[k + 1]`."""

    target: Followed
    ring: Ring
    times: Floats
    # The steps that no sensor saw.
    unseen: Flags
    # Sensors by steps, and then by the ring's symbols.
    known: Flags
    likelihoods: Floats
    # As in `Steps`.
    source: Motion
    values: Floats

    def __len__(self) -> int:
        return len(self.times) - 1

    @property
    def id(self) -> str:
        return self.target.id

    @property
    def label(self) -> str | None:
        return self.target.tracks[0].label

    @property
    def motion(self) -> Motion:
        return self.target.motion

    @cached_property
    def sizes(self) -> Floats:
        return sizes_of(self.source, self.times)

    @property
    def repairs(self) -> dict[str, int]:
        skipped = sum(track.skipped for track in self.target.tracks)
        return self.target.repairs.counts | ({"skipped": skipped} if skipped else {})

    @property
    def reason(self) -> str | None:
        """Why there is nothing to classify, if so."""
        if self.target.doubt or self.known.any():
            return self.target.doubt
        if all(len(track) == 1 for track in self.target.tracks):
            return "one position has no heading"
        if all((track.xy == track.xy[0]).all() for track in self.target.tracks):
            return "it never moves"
        return "it does not move by a whole step"

    @property
    def at_rest(self) -> float:
        """The share of the known steps that are most likely stops."""
        if not self.ring.still:
            return 0.0
        still = len(self.ring.directions)
        stops = self.likelihoods[self.known][:, : still + 1].argmax(axis=1) == still
        return float(stops.mean()) if len(stops) else 0.0

    def tables(self, alphabet: Symbols) -> dict[str | None, Floats]:
        """Return each sensor's steps as an array over a parser's or a model set's symbols."""
        table = self.ring.spread(self.likelihoods, self.known, alphabet)
        return {track.sensor: own for track, own in zip(self.target.tracks, table, strict=True)}

    def steps(self, sensor: int = 0) -> list[dict[str, float] | None]:
        """Return one sensor's steps as maps from symbols to likelihoods, or None where unknown."""
        rows = zip(self.known[sensor].tolist(), self.likelihoods[sensor].tolist(), strict=True)
        return [
            dict(zip(self.ring.symbols, row, strict=True)) if known else None for known, row in rows
        ]


def cut_into_steps(target: Followed, ring: Ring, stepping: Stepping) -> Tracklets:
    motion = target.motion.between(0, 0) if target.doubt else target.motion
    return Tracklets(
        target, ring, *Cutter(ring, stepping, OwnUnits.of(target.tracks[0])).cut(motion)
    )


def estimate_all(
    targets: Sequence[Sequence[Track]], ring: Ring, stepping: Stepping
) -> Iterator[Tracklets]:
    """Yield each target's steps, and at the end warn of the repairs.

    A target that cannot be cut gets a reason, unless it is the only one. Threads would only
    slow this, as its kernels are too brief to free the interpreter for long.
    """
    if tracks := [track for own in targets for track in own]:
        stepping = stepping.for_input(tracks, ring)

    def cut(target: Followed) -> Tracklets:
        try:
            if len(target.tracks) > 1 and not all(each.time is not None for each in target.tracks):
                times = option("columns", time="COLUMN")
                raise InputError(f"its sensors need a clock to be fused: give {times}")
            stepping.check_clock(target.tracks[0].time is not None)
            return cut_into_steps(target, ring, stepping)
        except InputError as error:
            if len(targets) == 1:
                raise type(error)(f"{target.id!r}: {error.template}") from None
            return cut_into_steps(
                target._replace(doubt=str(error).partition(":")[0]), ring, stepping
            )

    tally = Tally()
    for own in targets:
        for found in map(cut, follow(own, ring.measures)):
            tally.add(found.id, found.target.repairs)
            yield found
    tally.warn()
