"""Tables with a row for each step: event logs, and likelihoods with a column for each symbol."""

import math
import re
from collections.abc import Collection, Iterable, Iterator

import polars as pl

from ..runtime.alphabet import Step
from ..runtime.errors import option, warn
from .arrays import soft_steps
from .delimiters import Layout
from .opening import id_from_name
from .sequence_headers import Roles, roles_in
from .sequence_options import SequenceOptions
from .sequences import Id, Line, Target
from .tracks import TrackOptions
from .tracks.delimited import as_table
from .tracks.ids import counts_rows
from .tracks.names import likeliest, tiers
from .tracks.rows import RowReader
from .tracks.table import Table
from .tracks.times import read_times
from .tracks.track import EARLIEST_DATE, Clock
from .tracks.values import names, numbers, stripped, warn_of_lookalikes

_ONE_OR_MANY = (
    "there are many sequences. "
    f"Give {option('case', 'COLUMN')}, or {option('case', 'none')} if there is just one"
)
# A log may have a row for each of these stages of an activity, as well as one for its completion.
_EARLY_STAGES = ("schedule", "assign", "reassign", "start", "suspend", "resume")


def read_table(
    table: Table, symbols: Collection[str], options: SequenceOptions, id: str
) -> list[Target]:
    """Each case's rows are put in order of time. If there are no cases, the sequence has `id`."""
    if not (roles := roles_in(table.frame.columns, symbols, options)):
        raise table.error(
            f"no column of steps is among {table.listed}. Give {option('activity', 'COLUMN')}"
        )
    columns = _find_columns(table, roles, options)
    rows, steps, _ = _read_rows(table, roles, columns, options, id)
    if roles.activity and not any(steps):
        raise table.error(
            f"column {columns['activity']!r} is empty. Give {option('activity')} another"
        )
    if roles.activity:
        warn_of_lookalikes(table, "symbol", stripped(table, columns["activity"]))
    warn_of_lookalikes(table, "case", rows["case"])
    if "time" in columns:
        restarts = ~rows["time"].is_first_distinct() & (rows["time"].diff() < 0)
        if restarts.any() and not (
            options.case or "case" in columns or (rows["time"].diff() <= 0).all()
        ):
            raise table.error(
                f"its times start again, so perhaps {_ONE_OR_MANY}", rows["row"].filter(restarts)[0]
            )
        rows = _oldest_first(rows)
    labels = rows.drop_nulls("label").unique(["case", "label"], maintain_order=True)
    if mixed := labels["case"].filter(labels["case"].is_duplicated()).first():
        warn(f"{table.name}: the label changes within {mixed!r}. Each sequence takes its first")
    cases = rows.group_by("case", maintain_order=True).agg(
        pl.col("row", "time").sort_by("time", maintain_order=True),
        pl.col("label").drop_nulls().first(),
    )
    cases = cases.sort(pl.col("row").list.min())
    is_dated = "case" in columns and not table.local_ids and (rows["time"] > EARLIEST_DATE).all()
    return [
        Target(id, {None: [steps[at] for at in own]}, label, dates=times if is_dated else None)
        for id, own, times, label in cases.rows()
    ]


def _oldest_first(rows: pl.DataFrame) -> pl.DataFrame:
    """In a log that lists the newest first, rows with equal times are in reverse too."""
    change = rows.select(pl.col("time").diff().over("case")).to_series()
    return rows.reverse() if (change < 0).any() and not (change > 0).any() else rows


def _find_columns(table: Table, roles: Roles, options: SequenceOptions) -> dict[str, str]:
    """Role to column. The role of a column of likelihoods is its number."""
    if table.frame.is_empty():
        raise table.error("no rows of data. Give at least one step")
    found = {
        str(place): table.column_named("the likelihoods", name, "symbols")
        for place, name in enumerate(roles.likelihoods)
    }
    if roles.activity:
        found["activity"] = table.column_named("the activity", roles.activity, "activity")
    if None in found.values():
        raise table.error(f"no column 'none' for the steps. It has {table.listed}")
    free = [name for name in table.frame.columns if name not in found.values()]
    case = options.case or options.columns.get("id")
    for role, name in ({"case": case} | {**options.columns}).items():
        if name and name != "none" and role in ("case", "time", "date", "label"):
            found[role] = table.column_named(role, name, "case" if role == "case" else "columns")
        elif name:
            found[role] = None
    for role in ("case", "date", "label", "lifecycle"):
        found.setdefault(role, likeliest(role, free))
    if not case and (only := found["case"]) and only.lower() == "id" and counts_rows(table, only):
        found["case"] = None
    if roles.activity and not (case or found["case"]):
        raise table.error(f"no column is known as the case, but perhaps {_ONE_OR_MANY}")
    if "time" not in found:
        found["time"] = _time_column(
            table, [n for n in free if n not in found.values()], found["case"]
        )
    spare = [repr(name) for name in free if name not in found.values()]
    if spare and not (roles.activity or options.names):
        warn(f"{table.name}: left out the columns that name no symbol: {', '.join(spare[:20])}")
    found["time"] = found["time"] or found.pop("date")
    return {role: name for role, name in found.items() if name}


def _time_column(table: Table, free: list[str], case: str | None) -> str | None:
    """Prefer a column that changes within cases, as one such as `case_created_at` does not."""
    frame = table.frame
    found = [
        name
        for role, pattern in (("moment", r"\d"), ("time", r"\d[-/.]\w+[-/.]\d"))
        for tier in tiers(role, free)
        for name in tier
        if re.search(pattern, str(frame[name].drop_nulls().first()))
    ]
    cases = frame[case].n_unique() if case else 1
    changing = [name for name in found if frame.n_unique([*filter(None, [case]), name]) > cases]
    return next(iter(changing + found), None)


def _read_rows(
    table: Table, roles: Roles, columns: dict[str, str], options: TrackOptions, id: str
) -> tuple[pl.DataFrame, list[Step], Clock]:
    """Return the usable rows' numbers, cases, labels and times, and every row's step."""
    steps: list[Step]
    if roles.activity:
        steps = stripped(table, columns["activity"]).to_list()
    else:
        own = [columns[str(place)] for place in range(len(roles.likelihoods))]
        chances = pl.DataFrame([numbers(table, each, options, strict=True) for each in own])
        steps = soft_steps(chances.to_numpy(), roles.likelihoods, table.name)
    rows, clock = pl.DataFrame({"row": range(len(steps))}), Clock()
    rows = rows.with_columns(case=pl.lit(id), label=None, time=0)
    for role in columns.keys() & {"case", "label"}:
        rows = rows.with_columns(names(table, columns[role]).alias(role))
    if "time" in columns:
        time, clock = read_times(table, columns["time"], columns.get("date"), options)
        rows = rows.with_columns(time=time)
    if "lifecycle" in columns:
        stages = stripped(table, columns["lifecycle"]).str.to_lowercase()
        if (early := stages.is_in(_EARLY_STAGES)).all():
            raise table.error(
                f"no activity is complete. Remove the column {columns['lifecycle']!r}"
            )
        table.skip(early, "for activities that were not yet complete")
    for role in filter(columns.get, ("case", "time")):
        problem = f"leaves its step with no {role}. Fill it in"
        table.excuse(rows[role].is_null(), columns[role], problem)
    return rows.filter(~table.left_out("no row can be used")), steps, clock


class StepReader(RowReader[Line]):
    """It reads a table that is still being written. Every case ends when the table does."""

    def __init__(self, name: str, layout: Layout, roles: Roles, options: SequenceOptions) -> None:
        super().__init__(name, layout, options)
        self._roles, self._said, self._id = roles, options, id_from_name(name)
        self._times: dict[Id, float] = {}

    def follow(self, lines: Iterable[tuple[int, str]]) -> Iterator[Line]:
        yield from (line for line in super().follow(lines) if line.steps)
        yield from (Line(0, case, [], end=True, anonymous=False) for case in self._times)

    def start(self, line: str) -> None:
        table = as_table(line, self.name, self.layout)
        self._columns = _find_columns(table, self._roles, self._said)
        found = dict(self._columns)
        self._columns.pop("lifecycle", None)  # `read` sees to that.
        *_, clock = _read_rows(table, self._roles, self._columns, self.options, self._id)
        self.settle(table, found, clock)

    def read(self, line: str, cells: list[str], number: int, row: int) -> Line:
        try:
            case, time, step = self._plain(cells)
        except (ValueError, OverflowError):
            table = as_table(line, self.name, self.layout)
            rows, [step], _ = _read_rows(table, self._roles, self._columns, self.options, self._id)
            case, time = rows["case"].item(), rows["time"].item()
        if (time := self.on_its_day(time) or 0) < self._times.get(case, -math.inf):
            warn(
                f"{self.name}, line {number}: this step of {case!r} is earlier than its last, and "
                f"is read as it came. To put steps in order of time, leave out {option('live')}"
            )
        self._times[case] = time
        stage = cells[self.at["lifecycle"] :][:1] if "lifecycle" in self.at else []
        is_early = "".join(stage).lower() in _EARLY_STAGES
        return Line(number, case, [] if is_early else [step], anonymous=False)

    def _plain(self, cells: list[str]) -> tuple[str, float | None, Step]:
        time, at = self.plain_time(cells), self.at
        case = self.title(cells[at["case"]]) if "case" in at else self._id
        soft = {
            name: self.number(cells[at[str(place)]])
            for place, name in enumerate(self._roles.likelihoods)
        }
        if not (case and all(0 <= each < math.inf for each in soft.values())):
            raise ValueError
        return case, time, soft or cells[at["activity"]] or None
