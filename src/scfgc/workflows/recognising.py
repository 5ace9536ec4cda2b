"""From an input to the activity under way at each step of each of its streams."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count, repeat
from typing import Unpack

from ..activity.estimates import ActivityStream
from ..activity.history import History
from ..activity.recogniser import Recogniser
from ..compiler.loading import GrammarLike
from ..formats.results import Record, Results, as_it_is
from ..formats.sequences import Id
from ..formats.tracks import AS_SAVED, TrackOptions
from ..runtime.alphabet import Likelihoods, brief
from ..runtime.errors import InputError, counted, option, warn
from ..segmenting.parts import Part, in_steps
from ..tracking.cutting import Stepping
from .pieces import Piece, read_pieces
from .targets import Source, StepOptions

_MOST_FOREIGN = 20
_MISHAPS = {
    "restarted": "could not follow the steps before, so the stream was restarted there",
    "skipped": "could neither follow nor begin an activity, and went unused",
}


class Recognised(Results[Record]):
    """A record for each step, and each stream's history, for scoring and plotting."""

    histories: list[History]
    # The segments, if the streams were smoothed.
    parts: Results[Part]


def recognise(
    grammar: Recogniser | GrammarLike,
    source: Source,
    options: TrackOptions = AS_SAVED,
    *,
    ids: Collection[str] = (),
    smooth: bool = False,
    unfinished: bool = False,
    **steps: Unpack[StepOptions],
) -> Recognised:
    """Read symbol text, JSON Lines, CAVIAR's XML or positions, as `scfgc activities` does."""
    recogniser = grammar if isinstance(grammar, Recogniser) else Recogniser(grammar)
    recorder = Recorder(recogniser, smooth, unfinished)
    pieces = with_ids(read_pieces(recogniser, source, options, Stepping(**steps)), ids)
    found = Recognised(recorder.records(pieces), as_it_is)
    found.histories = list(recorder.histories.values())
    found.parts = Results(recorder.parts, Part.records)
    return found


def with_ids(pieces: Iterable[Piece], ids: Collection[str]) -> Iterator[Piece]:
    unseen = set(ids)
    for piece in pieces:
        if not ids or str(piece.id) in ids:
            unseen.discard(str(piece.id))
            yield piece
    if unseen:
        help = f"leave out {option('ids', flag='--id')} to see them all"
        raise InputError(f"the input has no id {min(unseen)!r}: {help}")


@dataclass
class Recorder:
    """With `smooth`, each piece must be a whole stream. `histories` fill only if it `keeps` them."""

    recogniser: Recogniser
    smooth: bool
    unfinished: bool
    views: bool = True
    keeps: bool = True
    histories: dict[Id, History] = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)
    _open: dict[Id, tuple[ActivityStream, Iterator[int]]] = field(default_factory=dict)

    def records(self, pieces: Iterable[Piece]) -> Iterator[Record]:
        """Yield each step's record, and at the end warn of what did not fit."""
        statuses, foreign = Counter[str](), dict[str, None]()
        alphabet = self.recogniser.sensor_model.alphabet
        for record in (record for piece in pieces for record in self._records(piece)):
            statuses[record["status"]] += 1
            step = record["symbol"]
            if (
                isinstance(step, str)
                and not alphabet.columns_of(step)
                and len(foreign) < _MOST_FOREIGN
            ):
                foreign[step] = None
            yield record
        if foreign:
            warn(f"the grammar's alphabet lacks {', '.join(map(repr, foreign))}")
        for status in filter(statuses.get, _MISHAPS):
            steps = counted(statuses[status], "step")
            warn(f"{steps} {_MISHAPS[status]}; `%noise` allows for misread steps")

    def _records(self, piece: Piece) -> Iterator[Record]:
        recogniser = self.recogniser
        if piece.reason:
            warn(f"left out {piece.id!r}: {piece.reason}")
            self.parts += [Part(id=piece.id, reason=piece.reason)] * self.smooth
            self._open.pop(piece.id, None)
            return
        if piece.id not in self._open:
            self._open[piece.id] = recogniser.stream(), count(1)
        stream, numbers = self._open.pop(piece.id) if piece.ends else self._open[piece.id]
        steps = recogniser.sensor_model.fuse(piece.sensors)
        extras: Iterator[Record] = repeat({})
        if self.smooth:
            found = recogniser.smooth(steps, self.unfinished)
            estimates, extras = found.estimates(), found.segment_fields()
            self.parts += found.as_parts(piece.id, piece.extent or partial(_extent, piece.frames))
        else:
            estimates = stream.follow(steps)
        shown = steps.shown if isinstance(steps, Likelihoods) else steps
        for step, estimate, frames, time in zip(
            shown,
            estimates,
            piece.frames or repeat(None),
            piece.times or repeat(None),
            strict=False,
        ):
            symbol = recogniser.shown(step)
            record = {"id": piece.id, "step": next(numbers), "symbol": symbol}
            if frames:
                record["start"], record["stop"] = frames
            if time is not None or self.smooth:
                record["time"] = (frames[0] if frames else record["step"]) if time is None else time
            yield record | recogniser.fields(estimate, self.views) | next(extras)
            if self.keeps:
                if piece.id not in self.histories:
                    unit = "frame" if frames else "step"
                    self.histories[piece.id] = History(str(piece.id), recogniser.names, unit)
                self.histories[piece.id].add(estimate, brief(symbol), frames)


def _extent(frames: list[tuple[int, int]] | None, start: int, stop: int) -> Record:
    if frames:
        return {"start": frames[start][0], "stop": frames[stop - 1][1]}
    return in_steps(start, stop)
