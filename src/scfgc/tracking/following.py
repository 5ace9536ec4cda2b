"""From the tracks under one id to the targets that made them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..formats.tracks import Track
from ..runtime.tables import Measure
from .fixes import Fixes
from .motion import Motion, combine
from .repairs import Repairs
from .sighting import sight_all

UNTRUSTED = "too many of its fixes are in places where no one target could have been"


class Followed(NamedTuple):
    """One target. A second one under the same id has `#2` after it."""

    id: str
    tracks: Sequence[Track]
    motion: Motion
    repairs: Repairs
    # Why its motion cannot be used, if it cannot.
    doubt: str | None = None

    def time_at(self, index: int) -> str | int | float:
        """Return one of the motion's times as the input has it, or else its row's number."""
        row = self.motion.rows[index : index + 1]
        return next(each.time_at(int(at)) for each in self.tracks for at in each.places_of(row))


def by_target(tracks: Iterable[Track]) -> list[list[Track]]:
    targets: dict[str, list[Track]] = {}
    for track in tracks:
        targets.setdefault(track.id, []).append(track)
    return list(targets.values())


def follow(tracks: Sequence[Track], measures: Sequence[Measure] = ()) -> list[Followed]:
    """`tracks` are the sensors of one id."""
    id, found = tracks[0].id, [sight_all(Fixes.of(track, measures)) for track in tracks]
    repairs, firsts = Repairs(), [own[0] for own in found]
    for sighting in firsts:
        for kind, rows in sighting.repairs.items():
            repairs.add(kind, rows)
    doubt = None
    if not all(each.trusted for each in firsts):
        doubt = UNTRUSTED
    targets = [Followed(id, tracks, combine(firsts), repairs, doubt)]
    for track, (_, *others) in zip(tracks, found, strict=True):
        for other in others:
            name = f"{id}#{len(targets) + 1}"
            targets.append(Followed(name, [track], combine([other]), other.repairs, doubt))
    return targets
