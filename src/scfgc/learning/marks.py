"""The true parts of fixes, as those of steps."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..formats.tracks import Track
from ..runtime.errors import InputError, option
from ..runtime.tables import Floats
from ..tracking.tracklets import Tracklets
from ..workflows.segmented import Timeline


def parts_in(tracks: Iterable[Track]) -> list[str]:
    """Return the labels, each as it is first spelt. Case does not tell them apart."""
    found: dict[str, str] = {}
    for track in tracks:
        for part in filter(None, dict.fromkeys(track.parts or ())):
            found.setdefault(part.casefold(), part)
    if not found:
        raise InputError(f"no fix has a part in the column that {option('columns')} names")
    return [found[key] for key in sorted(found)]


def fixes_by_part(steps: Tracklets, parts: Sequence[str]) -> Floats:
    """Return how many fixes of each of these parts lie in each step."""
    places = {part.casefold(): place for place, part in enumerate(parts)}
    counts = np.zeros((len(steps), len(parts) + 1))
    for track, fixes, own in Timeline(steps).fixes() if len(steps) else ():
        if labels := track.parts:
            columns = [places.get((labels[fix] or "").casefold(), -1) for fix in fixes.tolist()]
            np.add.at(counts, (own, np.array(columns, int)), 1)
    return counts[:, :-1]


def name_for(part: str) -> str:
    """Spell a label as a rule's name, which `segment` shows."""
    name = "".join(each if each.isalnum() or each in "-/" else "_" for each in part).strip("_-")
    capital = name[:1].upper() + name[1:]
    return (capital if capital.casefold() == name.casefold() else name) or "Part"
