"""From an input to the activity under way at each step of each of its streams."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count, repeat

from ..activity.estimates import ActivityStream
from ..activity.history import History
from ..activity.recogniser import Recogniser
from ..compiler.loading import GrammarLike
from ..formats.opening import File
from ..formats.results import Record, Results, as_it_is
from ..formats.sequences import Id
from ..formats.streams import Piece, read_streams
from ..runtime.alphabet import Likelihoods, brief
from ..runtime.errors import InputError, counted, option, warn

_MOST_FOREIGN = 20
_MISHAPS = {
    "restarted": "could not follow the steps before, so the stream was restarted there",
    "skipped": "could neither follow nor begin an activity, and went unused",
}


class Recognised(Results[Record]):
    """A record for each step, and each stream's history, for scoring and plotting."""

    histories: list[History]


def recognise(
    grammar: Recogniser | GrammarLike,
    source: File,
    *,
    ids: Collection[str] = (),
    smooth: bool = False,
    unfinished: bool = False,
) -> Recognised:
    """Read symbol text, JSON Lines or CAVIAR's XML, as `scfgc activities` does."""
    recogniser = grammar if isinstance(grammar, Recogniser) else Recogniser(grammar)
    recorder = Recorder(recogniser, smooth, unfinished)
    pieces = with_ids(read_streams(source, recogniser.symbols), ids)
    found = Recognised(recorder.records(pieces), as_it_is)
    found.histories = list(recorder.histories.values())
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
        if piece.id not in self._open:
            self._open[piece.id] = recogniser.stream(), count(1)
        stream, numbers = self._open.pop(piece.id) if piece.ends else self._open[piece.id]
        steps = recogniser.sensor_model.fuse(piece.sensors)
        extras: Iterator[Record] = repeat({})
        if self.smooth:
            found = recogniser.smooth(steps, self.unfinished)
            estimates, extras = found.estimates(), found.segment_fields()
        else:
            estimates = stream.follow(steps)
        shown = steps.shown if isinstance(steps, Likelihoods) else steps
        for step, estimate, frames in zip(
            shown, estimates, piece.frames or repeat(None), strict=False
        ):
            symbol = recogniser.shown(step)
            record = {"id": piece.id, "step": next(numbers), "symbol": symbol}
            if frames:
                record["start"], record["stop"] = frames
            yield record | recogniser.fields(estimate, self.views) | next(extras)
            if self.keeps:
                if piece.id not in self.histories:
                    unit = "frame" if frames else "step"
                    self.histories[piece.id] = History(str(piece.id), recogniser.names, unit)
                self.histories[piece.id].add(estimate, brief(symbol), frames)
