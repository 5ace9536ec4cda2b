"""Which column tells targets apart. A wrong choice would merge or shred tracks unnoticed."""

import re

import polars as pl

from ...runtime.errors import warn
from .names import TRIP_NAMES, choices, columns, key, tiers
from .table import Table
from .values import loose_numbers, stripped

# Not a word such as "valid" or "GEOID".
_ENDS_IN_ID = re.compile(r"[\W_]id$|(?<!VAL)(?<!GR)(?<!GEO)(?<!HUM)I[dD]$")
_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)


def find_id(table: Table, free: list[str], roles: dict[str, str | None]) -> str | None:
    frame = table.frame
    sure, calls, vague, titles = tiers("id", free)
    vague = [name for name in vague if _ENDS_IN_ID.search(name)]
    ranked = [sure, calls, vague, titles]
    counters = {name for name in sure + vague if counts_rows(table, name)}
    for tier in ranked:
        candidates = [name for name in tier if name not in counters]
        if not candidates:
            continue
        if len(candidates) == 1:
            if _may_be_heading(table, candidates[0], free, roles):
                fix = f"{choices('id', candidates)} or {columns(id='none', course=candidates[0])}"
                raise table.error(f"{candidates[0]!r} could be an id or a course. Give {fix}")
            return candidates[0]
        # Several will do if they group the rows alike, or if trips divide up the vehicles.
        cells = pl.DataFrame([stripped(table, name) for name in candidates])
        groups = cells.n_unique()
        finest = [name for name in candidates if cells[name].n_unique() == groups]
        trips = [name for name in finest if key(name) in TRIP_NAMES.split()]
        return table.only("id", trips[:1] or (finest[:1] if finest == candidates else candidates))
    if frame.height > 2:
        _question_one_track(table, free, roles, counters)
    return None


def _question_one_track(
    table: Table, free: list[str], roles: dict[str, str | None], counters: set[str]
) -> None:
    """With no id, everything is one track. Speak up if some column suggests otherwise."""
    frame = table.frame
    clock = [name for role in ("date", "time", "sensor") if (name := roles.get(role))]
    plain = [n for n in free if frame[n].dtype.is_numeric() or frame[n].dtype in _TEXT_TYPES]
    groups = [n for n in plain if 1 < frame[n].n_unique() <= frame.height / 2]
    spare = {name for role in ("time", "x", "y") for name in tiers(role, groups)[0]}
    groups = [name for name in groups if name not in spare and not fractional(table, name)]
    if roles.get("time") and frame.n_unique(clock) < 0.9 * frame.height:
        separating = [n for n in groups if frame.n_unique([*clock, n]) > 0.99 * frame.height]
        if separating:
            fix = choices("id", [*separating[:3], "none"])
            raise table.error(f"times repeat, as if there were several targets. Give {fix}")
    suspects = sorted(counters) + [
        name
        for name in groups
        if frame[name].rle_id().n_unique() == frame[name].n_unique()  # each value in one run
        or (
            stripped(table, name).str.contains(r"\p{L}").any()
            and not _is_continuous(table, name, roles)
        )
    ]
    if suspects:
        fix = choices("id", [*suspects[:3], "none"])
        warn(f"{table.name}: read as one track. To be sure, give {fix}")


def _is_continuous(table: Table, name: str, roles: dict[str, str | None]) -> bool:
    """Tell whether the path runs on where a column changes, as it does for a state and no id."""
    axes = filter(None, map(roles.get, ("lat", "lon") if roles.get("lat") else ("x", "y")))
    steps = pl.DataFrame(
        [loose_numbers(table, each).diff().abs() for each in axes]
    ).sum_horizontal()
    changes = table.frame[name].rle_id().diff() > 0
    usual = steps.filter(~changes).quantile(0.9) or 0
    return 2 * (steps.filter(changes) < 2 * usual).sum() > changes.sum()


def counts_rows(table: Table, name: str) -> bool:
    """Whether a column such as `id` or `message_id` has a new value in every row."""
    if key(name) in TRIP_NAMES.split() or not key(name).endswith("id"):
        return False
    cells = stripped(table, name)
    return len(cells) > 2 and cells.head(1000).is_unique().all() and cells.is_unique().all()


def _may_be_heading(table: Table, name: str, free: list[str], roles: dict[str, str | None]) -> bool:
    """In aviation, `track` beside a speed is the direction of travel."""
    if key(name) != "track" or not roles.get("lat") or "course" in roles:
        return False
    return any(tiers("speed", free)) and loose_numbers(table, name).is_between(1, 360).any()


def fractional(table: Table, name: str) -> bool:
    return (loose_numbers(table, name) % 1 != 0).any()
