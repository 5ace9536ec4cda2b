"""Which column tells targets apart. A wrong choice would merge or shred tracks unnoticed."""

import re
from dataclasses import replace

import polars as pl

from ...runtime.errors import warn
from .names import TARGET_NAMES, TRIP_NAMES, choices, columns, key, tiers
from .table import Table
from .values import loose_numbers, names, stripped

# Not a word such as "valid" or "GEOID".
_ENDS_IN_ID = re.compile(r"[\W_]id$|(?<!VAL)(?<!GR)(?<!GEO)(?<!HUM)I[dD]$")
_JOINT = "+"
_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)


def find_id(table: Table, free: list[str], roles: dict[str, str | None]) -> str | None:
    """Each outing of each target is a track. The id is `subject+trial` if it takes both."""
    frame, [outings] = table.frame, tiers("outing", free)
    parts = _find_target(table, [name for name in free if name not in outings], roles)
    for name in outings:
        if _divides(frame, name, [*parts, *filter(None, [roles.get("sensor")])]):
            is_enough = frame[name].n_unique() == frame.n_unique([*parts, name])
            parts = [name] if is_enough else [*parts, name]
    if found := _JOINT.join(parts or _find_target(table, outings, roles)):
        return found
    if frame.height > 2:
        _question_one_track(table, free, roles)
    return None


def with_joint_id(table: Table, id: str | None) -> Table:
    """Add the column that an id such as `subject+trial` stands for."""
    if not id or _JOINT not in id or id.casefold() in map(str.casefold, table.frame.columns):
        return table
    parts = [table.column_named("id", each) for each in id.split(_JOINT)]
    joint = pl.concat_str([pl.lit(names(table, each)) for each in parts if each], separator="/")
    return replace(table, frame=table.frame.with_columns(joint.alias(id)))


def _divides(frame: pl.DataFrame, name: str, within: list[str]) -> bool:
    """An outing lasts some rows and never comes back, as a flag named `run` would."""
    if frame.height == 1:  # The first row of a stream has only its header to go by.
        return not within
    cells = pl.col(name)
    spells = cells.rle_id().max() + 1
    counts = {"spells": spells, "values": cells.n_unique(), "gaps": cells.null_count()}
    found = frame.group_by(within).agg(**counts) if within else frame.select(**counts)
    spelt, values, gaps = found.select(*counts).sum().row(0)
    return bool(len(found) < spelt == values < frame.height and not gaps)


def _find_target(table: Table, free: list[str], roles: dict[str, str | None]) -> list[str]:
    sure, calls, vague, *titles = tiers("id", free)
    vague = [name for name in vague if _ENDS_IN_ID.search(name)]
    counters = {name for name in sure + vague if counts_rows(table, name)}
    for tier in (sure, calls, vague, *titles):
        candidates = [name for name in tier if name not in counters]
        if not candidates:
            continue
        if len(candidates) == 1:
            if _may_be_heading(table, candidates[0], free, roles):
                fix = f"{choices('id', candidates)} or {columns(id='none', course=candidates[0])}"
                raise table.error(f"{candidates[0]!r} could be an id or a course. Give {fix}")
            return candidates
        # Several will do if they group the rows alike, or if trips divide up the vehicles.
        cells = pl.DataFrame([stripped(table, name) for name in candidates])
        groups = cells.n_unique()
        finest = [name for name in candidates if cells[name].n_unique() == groups]
        trips = [name for name in candidates if key(name) in TRIP_NAMES.split()]
        if trips and not finest:  # Each vehicle counts its own trips.
            return sorted(candidates, key=trips.__contains__)
        best = [name for name in trips if name in finest] or finest * (finest == candidates)
        return [table.only("id", best[:1] or candidates)]
    return []


def _question_one_track(table: Table, free: list[str], roles: dict[str, str | None]) -> None:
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
    serials = [
        name for name in free if key(name) in TARGET_NAMES.split() or _ENDS_IN_ID.search(name)
    ]
    suspects = [name for name in sorted(serials) if counts_rows(table, name)] + [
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
