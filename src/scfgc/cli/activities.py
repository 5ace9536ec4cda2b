from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import scfgc

from ..formats.files import PLOT_SUFFIXES, check_output
from ..formats.results import WRITERS, Record
from ..runtime.errors import InputError
from . import options
from .common import give_results, given_input, live_input, refuse_beside
from .console import flushing, note, progress
from .positions import Positions, with_option_groups
from .wording import describe_chances, describe_part, describe_scores, split_names

ActivityNames = Annotated[
    str | None,
    Option(
        "--activities",
        metavar="A,B",
        help="Take these names of the grammar as the activities.  "
        "[default: the start symbol's alternatives]",
    ),
]


@with_option_groups
def activities(
    grammar: options.Grammar,
    sources: options.Input = None,
    text: options.Text = None,
    *,
    names: ActivityNames = None,
    method: Annotated[
        Literal["interpolation", "exact"] | None,
        Option(
            metavar="interpolation|exact",
            help="`interpolation` looks at the last few steps, and lets activities overlap. `exact` "
            "uses every step so far, and takes activities to follow one another.  "
            "[default: interpolation, if its window is long enough for every activity]",
        ),
    ] = None,
    window: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Let interpolation look at this many steps.  [default: 3]"),
    ] = None,
    weights: Annotated[
        str | None,
        Option(
            metavar="W,W",
            help="Weigh interpolation's guesses by the number of steps that they have seen, "
            "as in 1,2,3, or give a weight for each guess.",
        ),
    ] = None,
    smooth: Annotated[
        bool,
        Option(
            "--smooth",
            help="Use later steps too, and cut the input into one segment for each activity. "
            "This uses the exact method.",
        ),
    ] = False,
    unfinished: Annotated[
        bool, Option("--unfinished", help="With --smooth, let the last activity be cut off.")
    ] = False,
    per_part: Annotated[
        bool,
        Option("--per-part", help="With --smooth, give a row for each segment, as `segment` does."),
    ] = False,
    live: options.Live = False,
    ids: Annotated[
        list[str] | None,
        Option("--id", metavar="ID", help="Read only this id. Repeat it for more."),
    ] = None,
    labels: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Score against a CSV of true activities: id, activity, start, stop.",
        ),
    ] = None,
    plot: options.Plot = None,
    positions: Positions,
    beam: options.Beam = None,
    as_json: options.Json = False,
    output: options.Output = None,
) -> None:
    """Say which activity is under way at each step.

    Each step gets a probability for every activity, from that step and those before it. The
    input may be symbols, positions, or the XML annotations of the CAVIAR videos.

    Example: scfgc activities lobby --text "en wa ex"
    """
    from ..activity.scoring import with_owners
    from ..workflows.pieces import follow_pieces, read_pieces
    from ..workflows.recognising import Recorder, with_ids

    if smooth:
        others = {
            "--live": live,
            "--beam": beam,
            "--method interpolation": method == "interpolation",
        }
        refuse_beside("--smooth", "it is exact and reads the whole input", others)
    if unfinished and not smooth:
        raise InputError("--unfinished goes with --smooth: without it, no activity has to end")
    if per_part and not smooth:
        raise InputError("--per-part goes with --smooth: without it, there are no segments")
    check_output(output, [grammar, *(sources or ()), labels], WRITERS)
    check_output(plot, [*(sources or ())], PLOT_SUFFIXES)
    given, reading = given_input(sources, text), (positions.options, positions.stepping())
    recogniser = scfgc.Recogniser(
        grammar,
        split_names(names),
        method="exact" if smooth else method,
        window=window,
        weights=_numbers(weights),
        beam=beam,
    )
    if len(recogniser.names) == 1 and names is None:
        note(
            "warning: there is only one activity, as the start symbol has one alternative: "
            "choose the names that are activities with --activities"
        )
    labelled = scfgc.read_intervals(labels, recogniser.names) if labels else []
    for_people = not (as_json or output)
    recorder = Recorder(recogniser, smooth, unfinished, not for_people, bool(labels or plot))
    records: Iterable[Record]
    if live and sources:
        records = recorder.records(
            flushing(with_ids(follow_pieces(recogniser, live_input(sources), *reading), ids or ()))
        )
    else:
        pieces = list(with_ids(read_pieces(recogniser, given, *reading), ids or ()))
        steps = sum(piece.length for piece in pieces)
        records = progress(recorder.records(pieces), steps, "steps")
    if per_part:
        deque(records, maxlen=0)
        give_results((part.fields for part in recorder.parts), describe_part, as_json, output)
    elif smooth and for_people:
        give_results(_by_segment(records), _describe_segment, as_json, output)
    else:
        give_results(records, _describe_step, as_json, output)
    histories = list(recorder.histories.values())
    labelled = with_owners(
        (e for e in labelled if not ids or e.id in (None, *ids)), [each.id for each in histories]
    )
    if labels and (scores := scfgc.score_activities(histories, labelled)):
        note(describe_scores(scores, "activity", f"{histories[0].unit}s labelled"))
    if plot:
        scfgc.plot_timeline(histories, plot, labelled)


def _numbers(weights: str | None) -> list[float] | None:
    try:
        return None if weights is None else [float(each) for each in weights.split(",")]
    except ValueError as error:
        raise InputError(
            f"--weights is {weights!r}; write numbers and commas, as in 1,2,3"
        ) from error


def _when(first: Record, last: Record) -> str:
    unit, start, stop = (
        ("frame", first["start"], last["stop"])
        if "start" in first
        else ("step", first["step"], last["step"])
    )
    since = f" ({first['time']})" if first.get("time", start) != start else ""
    return (f"{unit} {start}" if start == stop else f"{unit}s {start}-{stop}") + since


def _describe_step(record: Record) -> str:
    from ..runtime.alphabet import brief

    notes = [
        f"{key}: {describe_chances(record[key])}"
        for key in ("current", "anticipated")
        if record[key]
    ]
    if record["status"] != "ok":
        notes.append(record["status"])
    lead = f"{record['id']}: {_when(record, record)}, {brief(record['symbol'])}"
    return f"{lead} -> {record['label'] or 'no activity'}" + f" ({'; '.join(notes)})" * bool(notes)


def _by_segment(records: Iterable[Record]) -> Iterator[Record]:
    explained = (record for record in records if record["segment"])
    return ({"steps": list(own)} for _, own in groupby(explained, itemgetter("id", "segment")))


def _describe_segment(segment: Record) -> str:
    steps = segment["steps"]
    identity, label = steps[0]["id"], steps[0]["label"]
    chance = sum(step["current"][label] for step in steps) / len(steps)
    runs = [
        (terminal, len(list(run))) for terminal, run in groupby(step["terminal"] for step in steps)
    ]
    parts = " ".join(terminal + f"{{{length}}}" * (length > 1) for terminal, length in runs)
    return f"{identity}: {_when(steps[0], steps[-1])}, {label} {chance:.3f}: {parts}"
