"""From tracks with a label on each fix to one grammar for `segment`."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..compiler.pipeline import check_text
from ..language.printer import format_text
from ..runtime.errors import InputError, counted, warn
from ..segmenting.segmenter import Segmenter
from ..tracking.following import Followed
from ..workflows.progress import Progress
from .designs import USUAL_PHASES, Design, Survey, Task, changes_to
from .gauges import Scales
from .learnt import Learnt
from .marks import fixes_by_part, name_for, parts_in
from .phase_rules import PhaseWriter
from .phases import Network
from .search import FOLDS, Candidate, Entry, Marks, Rows, search
from .spelling import Names
from .vocabulary import SHARED_HEADING, SIGNATURE

MOST_PARTS = 20
# What the one grammar is called, as if it were a label.
PARTS = "parts"
# A usual stay in a part has at most this many steps.
_FINEST = 32
_LONGEST_PIECE = 2_000
# Mistakes come in runs, so the standard error is taken over so many stretches of each piece.
_STRETCHES = 8


class _Piece(NamedTuple):
    """A target's shares from `first` up to `end`, out of `shares` equal ones."""

    target: int
    first: int
    end: int
    shares: int

    def of(self, steps: int) -> slice:
        return slice(steps * self.first // self.shares, steps * self.end // self.shares)


def learn_parts(
    targets: Sequence[Followed], given: Sequence[str], step: str | None, progress: Progress
) -> Learnt:
    parts = parts_in(track for each in targets for track in each.tracks)
    if not 1 < len(parts) <= MOST_PARTS:
        raise InputError(
            f"the column of parts has {counted(len(parts), 'label')}, and `learn` needs from 2 to {MOST_PARTS}"
        )
    labelled = [each for each in targets if any(any(t.parts or ()) for t in each.tracks)]
    if len(labelled) < len(targets):
        warn(f"left out {len(targets) - len(labelled):,} of the tracks, with no part on any fix")
    study = _Study(labelled, parts, given, step)
    if not (learnt := search(iter([study.first]), study.entries, False, progress)):
        raise InputError("no track lasts for a whole step: give longer tracks, or a smaller step")
    return learnt


class _Study:
    """Labelled tracks as the search sees them: each example is a piece of one."""

    def __init__(
        self, targets: Sequence[Followed], parts: list[str], given: Sequence[str], step: str | None
    ) -> None:
        task = Task(targets, partial(fixes_by_part, parts=parts), True, given)
        scales, self._count = Scales(targets), len(targets)
        self._survey = cache(lambda step: Survey(task, scales, step))
        steps = [step] if step else _steps(targets, scales)
        finest = self._survey(steps[0])
        design = Design(steps[0], frozenset(finest.ranked[: not given]), USUAL_PHASES)
        moves = changes_to(steps, finest.ranked, bool(given))
        self.first = Candidate("phases", self._fit, self._mark, design, moves)
        lengths = [len(finest.example(at).truth) for at in range(len(targets))]
        self._pieces = list(_pieces(lengths))
        self.entries = [
            Entry(PARTS, at, lengths[each.target] // each.shares, at % FOLDS)
            for at, each in enumerate(self._pieces)
        ]
        names = Names(finest.gauges(design.stems).parser.symbols)
        self._called = tuple(names.new(name_for(part)) for part in parts)
        for part, name in zip(parts, self._called, strict=True):
            if name.casefold() != part.casefold():
                warn(f"{part!r} cannot name a rule, so its part is {name!r}")

    def _fit(self, design: Design, rows: Rows) -> Learnt | None:
        survey, examples = self._survey(design.step), []
        for piece in _joined([self._pieces[at] for at in rows.get(PARTS, ())]):
            whole = survey.example(piece.target)
            examples.append(whole.piece(piece.of(len(whole.truth))))
        if not (examples := [each for each in examples if len(each.truth)]):
            return None
        gauges = survey.gauges(design.stems)
        network, names = (
            Network.fitted(examples, survey.layout(design)),
            Names(gauges.parser.symbols),
        )
        lines = [
            f"{SIGNATURE}: the parts of {counted(len(examples), 'track')}, for `segment`.",
            *gauges.lines,
            "%normalize  # the numbers are weights",
            *PhaseWriter(network, gauges, names).track([*map(names.new, self._called)]),
        ]
        spare = self._count - len(examples)
        return Learnt(
            {PARTS: format_text("\n".join(lines))},
            SHARED_HEADING + "\n",
            {PARTS: [len(examples), 0]},
            left_out={PARTS: spare} if spare > 0 else {},
        )

    def _mark(self, design: Design, learnt: Learnt, held: Sequence[Entry]) -> Marks:
        """Count the fixes that `segment` gets right."""
        survey = self._survey(design.step)
        segmenter = Segmenter(check_text(learnt.grammars[PARTS]), self._called, unfinished=False)
        # A track's pieces come together, and share its tables.
        tables_of = lru_cache(1)(partial(survey.tables, design))
        rights, fixes = list[float](), 0.0
        for piece in (self._pieces[each.number] for each in held):
            truth = survey.example(piece.target).truth
            span = piece.of(len(truth))
            tables = {k: table[span] for k, table in tables_of(piece.target).items()}
            truth, right = truth[span], np.zeros(len(truth[span]))
            for each in segmenter.occurrences(segmenter.parser.fuse(tables)) or ():
                steps = slice(each.start, each.stop)
                right[steps] = truth[steps, self._called.index(each.name)]
            rights += (each.sum() for each in np.array_split(right, _STRETCHES))
            fixes += truth.sum()
        return Marks(np.array(rights), fixes)


def _steps(targets: Sequence[Followed], scales: Scales) -> list[str]:
    tracks = (track for each in targets for track in each.tracks)
    stays = [
        len(list(own)) for each in tracks for _, own in groupby(filter(None, each.parts or ()))
    ]
    fixes = math.ceil(np.median(stays) / _FINEST / 2)
    spell, size = (
        (scales.every, scales.interval) if scales.is_timed else (scales.step, scales.stride)
    )
    return [spell(size * fixes * times) for times in (1, 2, 4)]


def _pieces(lengths: Sequence[int]) -> Iterator[_Piece]:
    """Long tracks are cut up for validation, and so are too few to share among the folds."""
    for target, steps in enumerate(lengths):
        count = max(math.ceil(steps / _LONGEST_PIECE), 4 * FOLDS * (len(lengths) < FOLDS))
        yield from (
            _Piece(target, at, at + 1, min(count, steps)) for at in range(min(count, steps))
        )


def _joined(pieces: Sequence[_Piece]) -> list[_Piece]:
    joined: list[_Piece] = []
    for piece in pieces:
        if joined and (joined[-1].target, joined[-1].end) == (piece.target, piece.first):
            piece = piece._replace(first=joined.pop().first)
        joined.append(piece)
    return joined
