"""CAVIAR's ground truth as the action symbols of Kitani, Sato and Sugimoto."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from ..runtime.errors import InputError
from .opening import File, display_name, parse_xml, read_bytes

_APPEARANCES = {"appear": "en", "disappear": "ex"}
_MOVEMENTS = {"active": "mp", "inactive": "in", "walking": "wa", "running": "ru"}


@dataclass(frozen=True)
class Action:
    """A run of frames with one symbol. `start` and `stop` are both part of it."""

    symbol: str
    start: int
    stop: int


@dataclass(frozen=True)
class Sighting:
    """An object in one frame. `x` and `y` are the centre of its box, in pixels with y down."""

    id: str
    frame: int
    x: float
    y: float
    height: float
    symbol: str | None
    role: str


def is_caviar(head: str) -> bool:
    return bool(re.match(r"(?s)\s*(<[?!].*?)?<dataset\b", head))


def read_actions(source: File) -> dict[str, list[Action]]:
    """Each person's actions, by id in order of appearance. `-` is standard input."""
    name = display_name(source)
    root = parse_xml(read_bytes(source), name)
    people, bags = sightings(root, name)
    last_frame = max(_number(frame, "number", name) for frame in root.iterfind("frame"))

    handled: dict[tuple[str, int], list[str]] = {}
    for bag in bags.values():
        events = [("pd", bag[0]), ("pu", bag[-1])]
        for symbol, moment in events if bag[-1].frame < last_frame else events[:1]:
            if person := _nearest(people.values(), moment):
                handled.setdefault((person.id, person.frame), []).append(symbol)
    return {
        person: _collapsed(
            Action(symbol, sighting.frame, sighting.frame)
            for sighting in seen
            for symbol in _symbols(sighting, handled.get((person, sighting.frame), []))
        )
        for person, seen in people.items()
    }


def running_as_walking(actions: Iterable[Action]) -> list[Action]:
    """The same actions for a grammar that has no `ru`."""
    return _collapsed(replace(a, symbol="wa") if a.symbol == "ru" else a for a in actions)


def sightings(
    root: Element, name: str
) -> tuple[dict[str, list[Sighting]], dict[str, list[Sighting]]]:
    """People and left objects, each by id and in order of frames. Groups are not objects."""
    objects: dict[str, list[Sighting]] = {}
    for number, frame in sorted(
        ((int(_number(frame, "number", name)), frame) for frame in root.iterfind("frame")),
        key=lambda numbered: numbered[0],
    ):
        for element in frame.iterfind("objectlist/object"):
            sighting = _sighting(element, number, f"{name}, frame {number}")
            objects.setdefault(sighting.id, []).append(sighting)
    # People can have this role too, while they put something down.
    bags = {i: seen for i, seen in objects.items() if seen[0].role == "leaving object"}
    people = {i: seen for i, seen in objects.items() if i not in bags}
    if not people:
        raise InputError(f"{name}: no <frame> lists a person. Give CAVIAR's ground-truth XML")
    return people, bags


def _sighting(element: Element, frame: int, place: str) -> Sighting:
    def word(tag: str) -> str:
        return " ".join(element.findtext(f".//{tag}", "").lower().split())

    box, identity = element.find("box"), element.get("id")
    if box is None or not identity:
        raise InputError(f"{place}: an <object> lacks its id or its <box>. Add it")
    movement, appearance = word("movement"), word("appearance")
    if movement not in (*_MOVEMENTS, "none", ""):
        raise InputError(f"{place}: unknown movement {movement!r}. Use {', '.join(_MOVEMENTS)}")
    doing = "br" if word("situation") == "browsing" else _MOVEMENTS.get(movement)
    x, y, height = (_number(box, attribute, place) for attribute in ("xc", "yc", "h"))
    return Sighting(
        identity, frame, x, y, height, _APPEARANCES.get(appearance, doing), word("role")
    )


def _number(element: Element, attribute: str, place: str) -> float:
    text = element.get(attribute, "")
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise InputError(f"{place}: <{element.tag}> has {attribute}={text!r}. Give a number")


def _nearest(people: Iterable[list[Sighting]], bag: Sighting) -> Sighting | None:
    """The nearest of those present. Someone whose track skips that very frame is present too."""
    present = [
        min(seen, key=lambda sighting: abs(sighting.frame - bag.frame))
        for seen in people
        if seen[0].frame <= bag.frame <= seen[-1].frame
    ]
    return min(present, key=lambda s: math.hypot(s.x - bag.x, s.y - bag.y), default=None)


def _symbols(sighting: Sighting, handling: list[str]) -> list[str]:
    """Handling a bag takes the place of a frame's movement, but not of an entry or an exit."""
    if sighting.symbol == "en":
        return ["en", *handling]
    if sighting.symbol == "ex":
        return [*handling, "ex"]
    return handling or ([sighting.symbol] if sighting.symbol else [])


def _collapsed(actions: Iterable[Action]) -> list[Action]:
    runs: list[Action] = []
    for action in actions:
        if runs and runs[-1].symbol == action.symbol:
            runs[-1] = replace(runs[-1], stop=action.stop)
        else:
            runs.append(action)
    return runs
