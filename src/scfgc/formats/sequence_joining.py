"""The sequences of several files as one set, as people keep one day of a log to a file."""

from collections.abc import Iterable
from dataclasses import replace
from operator import itemgetter
from typing import Any

from ..runtime.errors import InputError, warn
from .sequences import Id, Target


def join_cases(files: Iterable[tuple[str, list[Target]]]) -> list[Target]:
    """An id may be in two files only if dates put its steps in order."""
    pieces: dict[Id, list[Target]] = {}
    for name, targets in files:
        for each in targets:
            if (earlier := pieces.setdefault(each.id, [])) and not (
                each.dates and earlier[0].dates
            ):
                raise InputError(
                    f"{name}: an earlier file has the id {each.id!r} too, and no dates join them. "
                    "If they are one sequence, put them in one file. If not, rename one"
                )
            earlier.append(each)
    return [_joined(own) if own[1:] else own[0] for own in pieces.values()]


def _joined(pieces: list[Any]) -> Target:
    pieces = sorted(pieces, key=lambda each: (each.dates[0], each.dates[-1]))
    events = [pair for e in pieces for pair in zip(e.dates, e.sensors[None], strict=True)]
    dates, steps = zip(*sorted(events, key=itemgetter(0)), strict=True)
    first: Target = pieces[0]
    labels = [each.label for each in pieces if each.label]
    if len(set(labels)) > 1:
        warn(f"the label of {first.id!r} differs between files. It takes its first")
    label = labels[0] if labels else None
    return replace(first, sensors={None: list(steps)}, label=label, dates=list(dates))
