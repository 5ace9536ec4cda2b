"""Scenes: walls, cameras, where tracks go, and how targets move and are measured."""

import math
import tomllib
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from ..compiler.loading import Location
from ..formats.opening import read_text
from ..language.diagnostics import listing, nearest
from ..resources import data_folder
from ..runtime.errors import InputError

Point = tuple[float, float]
Section = TypeVar("Section")

# Far past any site on Earth, and small enough that products stay finite.
_LARGEST = 1e9
_SMALLEST = 1e-6


def _number(default: Any = MISSING, least: float = 0.0, most: float = _LARGEST) -> Any:
    return field(default=default, metadata={"bounds": (least, most)})


def _points(example: str, depth: int, default: Any = MISSING) -> Any:
    """A point, within `depth` levels of lists."""
    return field(default=default, metadata={"example": example, "depth": depth})


def _is_number(value: object, least: float = -_LARGEST, most: float = _LARGEST) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and least <= value <= most


def _holds_points(value: object, depth: int) -> bool:
    if not isinstance(value, list | tuple):
        return False
    if not depth:
        return len(value) == 2 and all(map(_is_number, value))
    return (depth > 1 or len(value) > 1) and all(_holds_points(each, depth - 1) for each in value)


@dataclass(frozen=True)
class _Checked:
    def __post_init__(self) -> None:
        for each in fields(self):
            value, rules = getattr(self, each.name), each.metadata
            if value is each.default:
                continue
            if "bounds" in rules and not _is_number(value, *rules["bounds"]):
                wanted = "a number from {:g} to {:g}".format(*rules["bounds"])
                raise InputError(f"`{each.name}` is {value!r}; it must be {wanted}")
            if "depth" in rules and not _holds_points(value, rules["depth"]):
                raise InputError(f"`{each.name}` must be like {rules['example']}")


@dataclass(frozen=True)
class Camera(_Checked):
    """Angles are degrees, and `heading` is clockwise from north."""

    name: str
    position: tuple[float, float] = _points("[10, 0]", 0)
    heading: float = _number(0.0, -360, 360)
    field_of_view: float = _number(360.0, most=360)
    range: float = _number(math.inf, most=math.inf)
    # In place of the scene's position error.
    noise: float | None = _number(None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.name, str) and self.name.strip()):
            raise InputError('`name` must be text, like "north"')


@dataclass(frozen=True)
class Placement(_Checked):
    """A track is fitted to one of the `routes`. With none, it takes equal steps from `start`."""

    routes: tuple[tuple[Point, ...], ...] = _points("[[[-15, -15], [15, 15]]]", 2, ())
    spread: float = _number(0.0)
    start: tuple[float, float] = _points("[0, 0]", 0, (0.0, 0.0))
    step: float = _number(5.0, _SMALLEST)


@dataclass(frozen=True)
class Motion(_Checked):
    """`steering` is the share of the error in velocity that one period removes."""

    period: float = _number(0.4, _SMALLEST)
    speed: float = _number(1.25, _SMALLEST)
    steering: float = _number(0.7, most=1)
    # Standard deviations of the acceleration, along the mode and across it.
    along: float = _number(0.3)
    across: float = _number(0.15)


@dataclass(frozen=True)
class Errors(_Checked):
    """Standard deviations on each axis. All cameras have the same `shared` error in position."""

    position: float = _number(0.2)
    velocity: float = _number(0.1)
    shared: float = _number(0.0)
    shared_seconds: float = _number(0.0)


@dataclass(frozen=True)
class Scene(_Checked):
    """Lengths are metres and times seconds. With no cameras, one sensor sees everything."""

    walls: tuple[tuple[Point, ...], ...] = _points("[[[0, 0], [10, 0], [10, 5]]]", 2, ())
    cameras: tuple[Camera, ...] = ()
    placement: Placement = Placement()
    motion: Motion = Motion()
    errors: Errors = Errors()

    def __post_init__(self) -> None:
        super().__post_init__()
        names = [camera.name for camera in self.cameras]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two cameras are named {twice[0]!r}: rename one")


def scene_text(name: Location) -> str:
    """An existing path wins over a shipped name."""
    if Path(name).exists():
        return read_text(name)
    shipped = {path.stem: path for path in sorted(data_folder("grammars").glob("scenes/*.toml"))}
    if path := shipped.get(str(name).removesuffix(".toml")):
        return read_text(path)
    raise InputError(f"{name} is neither a file nor a shipped scene; those are {listing(shipped)}")


def load_scene(name: Location) -> Scene:
    """Load a TOML file, or a shipped scene such as "building_walls"."""
    text = scene_text(name)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not TOML: {error}") from error
    for key, kind in {"placement": Placement, "motion": Motion, "errors": Errors}.items():
        table[key] = _build(kind, table.get(key, {}), f"{name}: [{key}]")
    if not isinstance(cameras := table.get("cameras", []), list):
        raise InputError(f"{name}: start each camera with [[cameras]], in double brackets")
    table["cameras"] = tuple(
        _build(Camera, each, f"{name}: camera {number}") for number, each in enumerate(cameras, 1)
    )
    return _build(Scene, table, str(name))


def _build(kind: type[Section], table: object, place: str) -> Section:
    defaults = {each.name: each.default for each in fields(kind)}  # type: ignore[arg-type]
    if not isinstance(table, dict):
        raise InputError(f"{place} must be a table, with keys from {listing(defaults)}")
    for key in table:
        if key not in defaults:
            guess = nearest(key, defaults)
            help = f"did you mean `{guess}`?" if guess else f"there are {listing(defaults)}"
            raise InputError(f"{place}: unknown key `{key}`; {help}")
    if needed := [key for key in defaults if defaults[key] is MISSING and key not in table]:
        raise InputError(f"{place} needs {listing(needed)}")
    try:
        return kind(**table)
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
