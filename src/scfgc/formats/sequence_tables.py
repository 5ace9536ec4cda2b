"""Tables with a row for each step: event logs, and likelihoods with a column for each symbol."""

import math
from collections.abc import Iterable, Iterator

import polars as pl

from ..runtime.alphabet import Step
from ..runtime.errors import option, warn
from .arrays import soft_steps
from .delimiters import Layout
from .opening import id_from_name
from .sequence_headers import Roles
from .sequence_options import SequenceOptions
from .sequences import Id, Line, Target
from .tracks import TrackOptions
from .tracks.delimited import as_table
from .tracks.ids import counts_rows
from .tracks.names import likeliest
from .tracks.rows import RowReader
from .tracks.table import Table
from .tracks.times import read_times
from .tracks.track import Clock
from .tracks.values import names, numbers, stripped


def read_table(table: Table, roles: Roles, options: SequenceOptions, id: str) -> list[Target]:
    """Each case's rows are put in order of time. If there are no cases, the sequence has `id`."""
    rows, steps, _ = _read_rows(table, roles, _find_columns(table, roles, options), options, id)
    cases = rows.group_by("case", maintain_order=True).agg(
        pl.col("row").sort_by("time", maintain_order=True), pl.col("label").drop_nulls().first()
    )
    return [Target(id, {None: [steps[at] for at in own]}, name) for id, own, name in cases.rows()]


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
    for role in ("case", "time", "date", "label"):
        found.setdefault(role, likeliest(role, free))
    if not case and (only := found["case"]) and only.lower() == "id" and counts_rows(table, only):
        found["case"] = None
    if roles.activity and not (case or found["case"]):
        fix = f"Give {option('case', 'COLUMN')}, or {option('case', 'none')} if it is one"
        raise table.error(f"the log could be one sequence or many. {fix}")
    spare = [repr(name) for name in free if name not in found.values()]
    if spare and not (roles.activity or options.names):
        warn(f"{table.name}: left out the columns that name no symbol: {', '.join(spare[:20])}")
    found["time"] = found["time"] or found.pop("date")
    return {role: name for role, name in found.items() if name}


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
        yield from super().follow(lines)
        yield from (Line(0, case, [], end=True, anonymous=False) for case in self._times)

    def start(self, line: str) -> None:
        table = as_table(line, self.name, self.layout)
        self._columns = _find_columns(table, self._roles, self._said)
        *_, clock = _read_rows(table, self._roles, self._columns, self.options, self._id)
        self.settle(table, self._columns, clock)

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
        return Line(number, case, [step], anonymous=False)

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
