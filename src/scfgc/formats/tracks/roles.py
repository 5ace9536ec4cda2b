"""Which column has which role."""

import polars as pl

from ...runtime.errors import option
from .ids import find_id, fractional, with_joint_id
from .names import ROLES, Ranking, columns, has_axes, key, likeliest, mentions, tiers
from .options import TrackOptions
from .table import Table

_GLOBE, _PLANE = {"lat", "lon"}, {"x", "y"}
_CARTESIAN, _POLAR = {"vx", "vy"}, {"speed", "course"}


def find_roles(table: Table, options: TrackOptions) -> dict[str, str]:
    """Role to column. The user's word comes first, then the format's, then the usual names."""
    table = with_joint_id(table, str(options.columns.get("id", "")))
    given = {role: table.column_named(role, str(name)) for role, name in options.columns.items()}
    if given.keys() & _GLOBE:
        given = dict.fromkeys(_PLANE) | given
    elif given.keys() & _PLANE:
        given = dict.fromkeys(_GLOBE) | given
    fixed = {role: name for role, name in table.columns.items() if name not in given.values()}
    roles = fixed | given

    def free() -> list[str]:
        taken = roles.values()
        return [c.name for c in table.frame if c.name not in taken and c.null_count() < len(c)]

    def recognise(wanted: set[str], ranked: Ranking = tiers) -> bool:
        """Fill these roles, all or none, by the usual names."""
        found = {role: next(filter(None, ranked(role, free())), []) for role in sorted(wanted)}
        if not all(roles.get(role, found[role]) for role in wanted):
            return False
        for role in (role for role in found if role not in roles):
            roles[role] = table.only(role, found[role], **options.columns)
        return True

    on_globe = recognise(_GLOBE)
    if not on_globe and not recognise(_PLANE) and not (on_globe := recognise(_GLOBE, mentions)):
        raise table.error(_no_position(table))
    for role in ("time", "date", "sensor", "label"):
        recognise({role})
    if "time" not in given and key(roles.get("time") or "") == "seconds" and _has_minutes(table):
        roles["time"] = None  # They start again at each minute, so the rows' order must do.
    # Few grammars ask for it, so a second column of heights must not stop a file.
    roles.setdefault("altitude", likeliest("altitude", free()))
    if "time" not in roles:
        typed = [name for name in free() if table.frame[name].dtype == pl.Datetime]
        roles["time"] = roles.pop("date", None) or (table.only("time", typed) if typed else None)
    headings = [name for name in free() if key(name) == "track" and fractional(table, name)]
    if headings and on_globe:
        roles.setdefault("course", headings[0])
    # On a plane, a course may as well be in radians from the x axis: it has to be named.
    if any(map(given.get, _POLAR)) or (not recognise(_CARTESIAN) and on_globe):
        recognise(_POLAR)
    for pair in (_CARTESIAN, _POLAR):
        if any(map(given.get, pair)) and not all(map(roles.get, pair)):
            raise table.error(f"{' and '.join(sorted(pair))} go together. Give {columns()} both")
    if "id" not in roles:
        roles["id"] = find_id(
            table, [n for n in free() if n not in (*headings, *options.keep)], roles
        )
    return {role: name for role in ROLES if (name := roles.get(role))}


def _has_minutes(table: Table) -> bool:
    return any(key(name) in ("minute", "minutes") for name in table.frame.columns)


def _no_position(table: Table) -> str:
    frame = table.frame
    if has_axes(frame.columns):
        return f"no row has a whole position. Fill in the columns, or name others with {columns()}"
    if not frame.columns or not all(name.isdigit() for name in frame.columns):
        fix = f"Give {columns(x='COLUMN', y='COLUMN')} or {columns(lat='COLUMN', lon='COLUMN')}"
        if not any(fractional(table, c.name) for c in frame if c.dtype in (pl.String, pl.Float64)):
            fix += f". If it is an event log, give {option('activity', 'COLUMN')}"
        else:
            fix += f". If it holds likelihoods, name their columns with {option('symbols')}"
        return f"no positions found among the columns {table.listed}. {fix}"
    first = ", ".join(f"{name}: {str(frame[name][0]).strip()}" for name in frame.columns[:12])
    example = columns(**dict.fromkeys(["id", "time", "x", "y"][-max(frame.width, 2) :], "N"))
    return (
        f"no header says what the columns are ({first}). Give {example}, "
        "with a column's number for each N, and lat and lon in place of x and y for degrees. "
        "If it does not hold positions, add a header"
    )
