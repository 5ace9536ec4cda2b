"""Reads `%measure`, `%every` and `%step`."""

import re
from fractions import Fraction
from typing import NamedTuple

from .arguments import Arguments, Reported, WrongForm
from .codes import Code
from .diagnostics import listing, nearest
from .numbers import read_signed
from .syntax import Directive, Symbol
from .units import LENGTHS, TIMES, Quantity, has_unit, read_quantity

DEFAULT_NOISE = Fraction(1, 20)
MAX_BANDS = 100
GEOMETRY_SUFFIXES = (".geojson", ".json", ".wkt")

# Each source's units, with their sizes in metres, seconds and degrees.
UNITS: dict[str, dict[str, Fraction]] = {
    "speed": {
        "m/s": Fraction(1),
        "km/h": LENGTHS["km"] / TIMES["h"],
        "kn": LENGTHS["nmi"] / TIMES["h"],
        "mph": 5280 * LENGTHS["ft"] / TIMES["h"],
    },
    "turn": {
        "deg/s": Fraction(1),
        "deg/min": 1 / TIMES["min"],
        "deg/m": Fraction(1),
        "deg": Fraction(1),
    },
    "altitude": {"m": Fraction(1), "ft": LENGTHS["ft"]},
    "climb": {"m/s": Fraction(1), "ft/min": LENGTHS["ft"] / TIMES["min"]},
    "distance": LENGTHS,
    "column": {},
}
MEASURE_WORDS = (*UNITS, "to", "in", "over")

_WKT = re.compile(r"\s*[a-z]+(?:\s+[zm]+)?(?:\s*\(.*\)|\s+empty)\s*", re.IGNORECASE)


class WrittenMeasure(NamedTuple):
    source: str
    # A column's name, or a geometry's WKT or file.
    subject: str | None
    unit: str | None
    over: Quantity | None
    bands: tuple[str, ...]
    # In metres, seconds and degrees, if there is a unit.
    edges: tuple[Fraction, ...]
    rate: Fraction


def geometry_file(directive: Directive) -> Symbol | None:
    """Return the word that names the file to which a distance is measured, if there is one."""
    match directive:
        case Directive(
            "measure", [Symbol("distance"), Symbol("to"), Symbol(name, True) as word, *_]
        ):
            return None if _WKT.fullmatch(name) else word
    return None


def band_words(directive: Directive) -> list[Symbol]:
    texts = [word.span.text for word in directive.words]
    after = directive.words[texts.index(":") + 1 :] if ":" in texts else []
    return [word for word in after[:: 4 if "<" in texts else 1] if word.span.text[0] != "["]


def read_stride(given: Arguments, units: dict[str, Fraction]) -> Quantity:
    span = given.word().span
    if given.more() and given.words[given.taken].name in units:
        span = span.through(given.word().span)
    if (found := read_quantity(span.text, span, given.findings, units)) is None:
        raise Reported
    if not found.value:
        given.reject(Code.BAD_NUMBER, f"`{span.text}` is zero", "write a number above 0")
    return found


def read_measure(given: Arguments) -> WrittenMeasure:
    source = given.word("NAME").name
    if source not in UNITS:
        guess = nearest(source, UNITS)
        help = f"did you mean `{guess}`?" if guess else f"write one of {listing(UNITS)}"
        given.reject(Code.BAD_MEASURE, f"`{source}` cannot be measured", help)
    if source == "distance" and not given.skip("to"):
        raise WrongForm
    subject = given.word("QUOTED").name if source in ("distance", "column") else None
    unit = given.word().name if given.skip("in") else None
    if unit is not None and unit not in UNITS[source]:
        help = (
            f"write one of {listing(UNITS[source])}"
            if UNITS[source]
            else "a column is in its own units: remove `in`"
        )
        given.reject(Code.BAD_UNIT, f"`{unit}` is not a unit of `{source}`", help)
    over = read_stride(given, TIMES) if given.skip("over") else None
    if not given.skip(":"):
        raise WrongForm
    bands, edges = _read_bands(given, may_be_text=source == "column")
    if over and not edges:
        given.reject(Code.BAD_MEASURE, "text cannot be measured over a period", "remove `over`")
    rate = given.probability(bracketed=True) if given.more() else DEFAULT_NOISE
    size = UNITS[source][unit] if unit else 1
    return WrittenMeasure(source, subject, unit, over, bands, tuple(e * size for e in edges), rate)


def _read_bands(given: Arguments, may_be_text: bool) -> tuple[tuple[str, ...], list[Fraction]]:
    bands: list[str] = [given.symbol()]
    edges: list[Fraction] = []
    is_text = may_be_text and all(word.span.text != "<" for word in given.words)
    while len(bands) < 2 or (given.more() and given.words[given.taken].span.text[0] != "["):
        if not is_text:
            edges.append(_read_edge(given, edges))
        band = given.symbol()
        if band in bands or (is_text and band.casefold() in map(str.casefold, bands)):
            help = "give each band its own name" + ": text matches without regard to case" * is_text
            given.reject(Code.BAD_MEASURE, f"`{band}` is listed twice", help)
        if len(bands) == MAX_BANDS:
            given.reject(
                Code.TOO_LARGE,
                f"a measure is limited to {MAX_BANDS} bands",
                "join some neighbouring bands",
            )
        bands.append(band)
    return tuple(bands), edges


def _read_edge(given: Arguments, earlier: list[Fraction]) -> Fraction:
    if not given.skip("<"):
        raise WrongForm
    word = given.word()
    if has_unit(word.name.lstrip("+-")):
        help = "write a plain number, and give the unit before the colon: `in km:`"
        given.reject(Code.BAD_UNIT, f"the edge `{word.name}` has a unit of its own", help)
    if (edge := read_signed(word.name, word.span, given.findings)) is None:
        raise Reported
    if earlier and edge <= earlier[-1]:
        help = "list the bands from the lowest to the highest"
        given.reject(Code.BAD_MEASURE, f"the edge {word.name} is not above the one before", help)
    if not given.skip("<"):
        raise WrongForm
    return edge
