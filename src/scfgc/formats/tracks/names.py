"""The column names that are recognised without being named."""

import re

from ...runtime.errors import option

TRIP_NAMES = "trackid trajectoryid trajid trajectory tripid trip flightid voyageid segmentid"
TARGET_NAMES = (
    "track id objectid objid targetid target personid person pedestrianid pedestrian pedid "
    "agentid agent vehicleid vehicle vesselid vessel shipid aircraftid mmsi icao24 icao "
    "individuallocalidentifier"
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
    "id": [f"{TRIP_NAMES} {TARGET_NAMES}", "callsign flight", ".+id", "name (vessel|ship)name"],
}
ROLES = tuple(_PATTERNS)


def key(name: str) -> str:
    """A header without its case, punctuation and bracketed unit: `Lat. (deg)` gives `lat`."""
    return re.sub(r"\([^()]*\)|\[[^][]*\]|[\W_]", "", name.casefold())


def tiers(role: str, names: list[str]) -> list[list[str]]:
    """The names that may have this role, grouped from the surest to the least sure."""
    return [
        [name for name in names if re.fullmatch(pattern.replace(" ", "|"), key(name))]
        for pattern in _PATTERNS[role]
    ]


def has_position(names: list[str]) -> bool:
    pairs = [("lat", "lon"), ("x", "y")]
    return any(all(any(tiers(role, names)) for role in pair) for pair in pairs)


def columns(**roles: str) -> str:
    """Name the option that gives columns these roles."""
    return option("columns", **roles)


def choices(role: str, names: list[str]) -> str:
    """The options that would give a role to each of these columns."""
    return " or ".join(columns(**{role: name}) for name in names)
