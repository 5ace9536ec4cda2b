"""The column names that are recognised without being named."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from ...runtime.errors import option

if TYPE_CHECKING:
    import polars as pl

Ranking = Callable[[str, list[str]], list[list[str]]]

TRIP_NAMES = (
    "trackid trackfid routefid trajectoryid trajid trajectory tripid trip flightid voyageid "
    "segmentid"
)
TARGET_NAMES = (
    "track id objectid objid targetid target personid person pedestrianid pedestrian pedid "
    "agentid agent vehicleid vehicle vesselid vessel shipid aircraftid mmsi icao24 icao "
    "individuallocalidentifier"
)
_SERIAL = "(id|no|nr|num|number|index|name)"
_MOVERS = (
    "(animal|individual|subject|participant|person|pedestrian|player|athlete|runner|rider|user|"
    f"device|vehicle|boat|yacht|ship|vessel|aircraft|drone|robot|particle){_SERIAL}?"
)

# For each role, patterns from the surest to the least sure. The first that fits a column decides.
_PATTERNS = {
    "lat": ["lat latitude", "(gps|location|position|pos|decimal)?lat(itude)?(deg|degrees|dd)?"],
    "lon": [
        "lon lng long longitude",
        "(gps|location|position|pos|decimal)?(lon|lng|long|longitude)(deg|degrees|dd)?",
    ],
    "x": ["x", "easting east (pos|position|center|centre|world|c|p)x x(pos|center|centre|c|m|px)"],
    "y": [
        "y",
        "northing north (pos|position|center|centre|world|c|p)y y(pos|center|centre|c|m|px)",
    ],
    "position": [
        "position pos location coord(inate)?s? lat(itude)?(lon|lng|long|longitude) (lon|lng)lat xy "
        "(the|wkb)?geom(etry)? wk[tb] (geo)?point"
    ],
    "time": [
        "(t|ts|time|timestamp|datetime|basedatetime)(utc|s|sec|ms|us|ns)?",
        "frame(id|no|num|number|index|idx)? timestep step seconds",
        ".*timestamp.* .*datetime.* (utc|gps|unix|epoch|local|fix)time utc epoch .*edat",
        ".*time",
    ],
    "date": ["date (utc|gps|local)date dateutc"],
    "sensor": ["(sensor|camera|cam)(id|name)?"],
    "label": ["label truelabel groundtruth"],
    "vx": ["vx velx velocityx xvelocity"],
    "vy": ["vy vely velocityy yvelocity"],
    "speed": ["speed(kn|kt|kts|knots|kmh|mph|ms|mps)? sog speedoverground groundspeed"],
    "course": ["cog course(deg)? courseoverground truetrack", "bearing"],
    "altitude": [
        "(alt|altitude)(m|ft|feet|meters|metres)?",
        "(ele|elevation|(gps|geo|baro)alt(itude)?|heightabove(msl|ellipsoid))(m|ft|feet|meters|metres)?",
    ],
    # It is only ever named by the user.
    "part": [],
    "id": [
        f"{TRIP_NAMES} {TARGET_NAMES}",
        "callsign flight",
        ".+id",
        "name (vessel|ship)name",
        _MOVERS,
    ],
}
ROLES = tuple(_PATTERNS)
# One of a target's outings. It is no role, but becomes the id or a part of it.
_PATTERNS["outing"] = [
    "(session|run|trial|race|voyage|tour|ride|journey|hike|sortie|mission|deployment|recording|"
    f"episode|sequence(?=id|name)|workout|attempt|experiment|(trip|track|flight|walk|drive)(?=n)){_SERIAL}?"
]
# The rest are for tables of steps.
_PATTERNS["case"] = [
    "case(id|conceptname|name|key|no)?",
    "(trace|sequence|session|video)(id)?",
    "id",
]
_PATTERNS["activity"] = [
    "activity(name|en|de)? conceptname",
    "activityid",
    "(action|event|task|symbol|behaviou?r)(name|type)?",
]
# An event's time is a moment. Any other `*time` that holds numbers may be how long it took.
_PATTERNS["moment"] = [
    *_PATTERNS["time"][:3],
    "(event|start|begin|onset|end|stop|complete)(time|frame|date)?",
]
_PATTERNS["lifecycle"] = ["lifecycle(transition|id)?"]


def key(name: str) -> str:
    """A header without its case, punctuation and bracketed unit: `Lat. (deg)` gives `lat`."""
    return re.sub(r"\([^()]*\)|\[[^][]*\]|[\W_]", "", name.casefold())


def tiers(role: str, names: list[str]) -> list[list[str]]:
    """The names that may have this role, grouped from the surest to the least sure."""
    keys = {name: key(name) for name in dict.fromkeys(names)}
    fits = (re.compile(each.replace(" ", "|")).fullmatch for each in _PATTERNS[role])
    return [[name for name in keys if fit(keys[name])] for fit in fits]


def likeliest(role: str, names: list[str]) -> str | None:
    return next((name for tier in tiers(role, names) for name in tier), None)


def mentions(role: str, names: list[str]) -> list[list[str]]:
    """The names that have the role as one of their words, as `CAN2.gnss.Latitude` does."""
    words = {name: re.findall("[A-Z]?[a-z]+|[A-Z]+", name) for name in dict.fromkeys(names)}
    fitting = set(tiers(role, [word for own in words.values() for word in own])[0])
    return [[name for name in words if fitting.intersection(words[name])]]


def has_axes(names: list[str]) -> bool:
    pairs = [("lat", "lon"), ("x", "y")]
    return any(all(any(tiers(role, names)) for role in pair) for pair in pairs) or (
        len({name for role in pairs[0] for name in mentions(role, names)[0][:1]}) == 2
    )


def has_position(names: list[str]) -> bool:
    words = [name for name in names if not re.search(r"\d", name)]  # `POINT(1 2)` is a value.
    return has_axes(names) or any(tiers("position", words))


def is_per_point(name: str) -> bool:
    """A whole line's time or speed is not that of each of its points."""
    roles = ("time", "date", "speed", "course", "vx", "vy", "altitude")
    return any(likeliest(role, [name]) for role in roles)


def line_ids(frame: pl.DataFrame, numbers: pl.Series) -> pl.Series:
    """The first name-like column that tells all lines apart, or else their numbers."""
    for name in (name for tier in tiers("id", frame.columns) for name in tier):
        cells = frame[name]
        if not cells.has_nulls() and cells.n_unique() == numbers.n_unique():
            return cells
    return numbers


def columns(**roles: str) -> str:
    """Name the option that gives columns these roles."""
    return option("columns", **roles)


def choices(role: str, names: list[str], **given: str) -> str:
    """The options that would give a role to each of these columns, and keep those `given`."""
    return " or ".join(columns(**given | {role: name}) for name in names)
