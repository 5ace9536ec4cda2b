"""Tables with a row for each step: event logs, and likelihoods with a column for each symbol."""

import re
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..runtime.alphabet import Step
from ..runtime.errors import InputError, option, warn
from .arrays import soft_steps
from .sequence_options import SequenceOptions
from .sequences import Target
from .tracks.names import has_position, key, tiers

if TYPE_CHECKING:
    from .tracks.table import Table

# From the surest to the least sure.
_CASES = ("case(id|conceptname|name|key|no)?", "(trace|sequence|session|video)(id)?", "id")
_ACTIVITIES = (
    "activity(name)?|conceptname",
    "activityid",
    "(action|event|task|symbol)(name|type)?",
)


class Roles(NamedTuple):
    """Which columns of a header hold the steps: an activity, or else some likelihoods."""

    activity: str | None
    likelihoods: Sequence[str] = ()


def roles_in(
    header: Sequence[str], symbols: Container[str], options: SequenceOptions
) -> Roles | None:
    """Return None if nothing says that the table holds sequences."""
    if options.activity or options.names:
        return Roles(options.activity, options.names)
    if not options.case and (has_position([*header]) or options.columns.keys() & {"x", "lat"}):
        return None
    if len(named := [each for each in header if each in symbols]) > 1:
        return Roles(None, named)
    found = _likeliest(_ACTIVITIES, [each for each in header if each not in symbols])
    return Roles(found) if found and len(header) > 1 else None


def _likeliest(patterns: Sequence[str], header: Sequence[str]) -> str | None:
    found = (name for each in patterns for name in header if re.fullmatch(each, key(name)))
    return next(found, None)


def read_table(table: "Table", roles: Roles, options: SequenceOptions, stem: str) -> list[Target]:
    """Each case's rows are put in order of time, if there are times."""
    import polars as pl

    from .tracks.times import read_times

    frame = table.frame
    if frame.is_empty():
        raise table.error("no rows of data. Give at least one step")
    used = [
        _column(table, each) for each in ([roles.activity] if roles.activity else roles.likelihoods)
    ]
    others = [name for name in frame.columns if name not in used]

    def text(column: str) -> pl.Series:
        return frame[column].cast(pl.String).str.strip_chars().replace("", None)

    def chosen(given: str | None, found: str | None) -> str | None:
        return None if given == "none" else _column(table, given) if given else found

    case = chosen(options.case or options.columns.get("id"), _likeliest(_CASES, others))
    if roles.activity and not (case or options.case):
        raise table.error(
            f"it could be one sequence or many. Give {option('case', 'COLUMN')}, or {option('case', 'none')} for one"
        )
    time, label = (
        chosen(
            options.columns.get(role), next((n for own in tiers(role, others) for n in own), None)
        )
        for role in ("time", "label")
    )
    steps: list[Step]
    if roles.activity:
        steps = text(used[0]).to_list()
    else:
        numbers = [text(name).cast(pl.Float64, strict=False) for name in used]
        for name, own in zip(used, numbers, strict=True):
            table.refuse(own.is_null() & text(name).is_not_null(), name, "is not a likelihood")
        steps = soft_steps(pl.DataFrame(numbers).to_numpy(), roles.likelihoods, table.name)
        spare = [name for name in others if name not in (case, time, label)]
        if spare and not options.names:
            warn(f"left out the columns that name no symbol: {', '.join(map(repr, spare[:20]))}")
    rows = pl.DataFrame({"row": range(len(frame))}).with_columns(
        case=text(case) if case else pl.lit(stem),
        label=text(label) if label else None,
        time=read_times(table, time, None, options)[0] if time else 0,
    )
    for role, column in (("case", case), ("time", time)):
        if column:
            table.refuse(rows[role].is_null(), column, f"leaves its row with no {role}")
    cases = rows.group_by("case", maintain_order=True).agg(
        pl.col("row").sort_by("time", maintain_order=True), pl.col("label").drop_nulls().first()
    )
    return [Target(id, {None: [steps[at] for at in own]}, name) for id, own, name in cases.rows()]


def _column(table: "Table", name: str) -> str:
    columns = table.frame.columns
    for each in sorted(columns, key=lambda each: each != name):
        if each.casefold() == name.casefold():
            return each
    raise InputError(f"{table.name} has no column {name!r}: it has {', '.join(columns[:20])}")
