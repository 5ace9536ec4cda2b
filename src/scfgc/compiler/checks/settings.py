"""Merges the directives of a grammar's files into one set of settings."""

from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from ...language.codes import Code
from ...language.diagnostics import Findings
from ...language.directives import Confusion, Noise, SymbolRate, read_directive
from ...language.includes import Unit
from ...language.measures import WrittenMeasure, geometry_file
from ...language.source import Source, Span
from ...language.syntax import Directive
from ...language.units import Quantity
from ...runtime.tables import Amount, Measure

_MAIN_FILE_ONLY = ("start", "prior")
_DECLARING = ("terminals", "directions", "still")


class Channel(NamedTuple):
    """A measure, and its chance of being seen in another band."""

    measure: Measure
    rate: Fraction
    written_as: Directive


class Stride(NamedTuple):
    """What one step stands for."""

    size: Fraction
    bare: bool

    @staticmethod
    def of(written: Quantity) -> "Stride":
        return Stride(written.value, written.unit is None)

    @property
    def amount(self) -> Amount:
        return Amount(float(self.size), self.bare)


@dataclass
class Settings:
    start: str | None = None
    prior: Fraction = Fraction(1)
    normalize: dict[Source, str] = field(default_factory=dict)
    declared: dict[str, None] = field(default_factory=dict)
    directions: tuple[str, ...] = ()
    invariant: frozenset[str] = frozenset()
    noise: Noise | None = None
    confuse: list[Confusion] = field(default_factory=list)
    missing: SymbolRate | None = None
    still: SymbolRate | None = None
    dropped: Fraction = Fraction(0)
    spurious: Fraction = Fraction(0)
    repeat: Fraction = Fraction(0)
    measures: list[Channel] = field(default_factory=list)
    step: Stride | None = None
    every: Stride | None = None
    # Where each setting was given, by "noise" or "confuse a".
    spans: dict[str, Span] = field(default_factory=dict)
    # False if a directive could not be read, so the declarations may be incomplete.
    whole: bool = True

    @property
    def bands(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(band for each in self.measures for band in each.measure.bands))

    @property
    def opposites(self) -> dict[str, str]:
        """The bands of `turn`, each with the one that a reflection makes of it."""
        turns = (each.measure.bands for each in self.measures if each.measure.source == "turn")
        return {band: other for own in turns for band, other in zip(own, own[::-1], strict=True)}


def merge_directives(unit: Unit, findings: Findings) -> Settings:
    settings = Settings(whole=unit.whole)
    values: dict[Directive, Any] = {}
    rivals: dict[tuple[str, object], list[Directive]] = defaultdict(list)
    for directive in unit.statements:
        if not isinstance(directive, Directive) or directive.name == "include":
            continue
        value = values[directive] = read_directive(directive, findings)
        if value is None:
            settings.whole = False
        elif directive.name not in _MAIN_FILE_ONLY or directive.span.source is unit.main.source:
            rivals[directive.name, _scope(directive, value)].append(directive)
    winners = dict.fromkeys(_winner(group, values, unit, findings) for group in rivals.values())
    for directive, value in values.items():
        if directive in winners and directive.name != "measure":
            _apply(settings, directive, value)
    # In the order of first mention, so that to override a measure moves no column.
    settings.measures = [_channel(e, values[e], unit) for e in winners if e.name == "measure"]
    return settings


def _scope(directive: Directive, value: Any) -> object:
    """Directives compete only within one scope. Declarations of terminals never do."""
    match directive.name:
        case "terminals":
            return directive
        case "normalize":
            return directive.span.source
        case "confuse":
            return value.terminal
        case "measure":
            return value.bands
    return None


def _winner(
    group: list[Directive], values: dict[Directive, Any], unit: Unit, findings: Findings
) -> Directive:
    overridden = set[Source]().union(*(unit.below[each.span.source] for each in group))
    first, *others = (each for each in group if each.span.source not in overridden)
    for other in others:
        if values[other] != values[first]:
            message = (
                f"`{other.span.text}` conflicts with `{first.span.text}` at {first.span.place}"
            )
            same_file = other.span.source is first.span.source
            help = "keep one of them" if same_file else "settle it in the file that includes both"
            findings.add(Code.CONFLICT, other.span, message, help)
    return first


def _channel(directive: Directive, written: WrittenMeasure, unit: Unit) -> Channel:
    source, subject = written.source, written.subject
    if geometry_file(directive):
        subject = unit.geometries.get(unit.geometry_of.get(directive, ""))
    measure = Measure(
        source,
        written.unit,
        written.over and Stride.of(written.over).amount,
        written.bands,
        tuple(map(float, written.edges)),
        column=subject if source == "column" else None,
        geometry=subject if source == "distance" else None,
    )
    return Channel(measure, written.rate, directive)


def _apply(settings: Settings, directive: Directive, value: Any) -> None:
    name = directive.name
    if name in _DECLARING:
        settings.declared.update(dict.fromkeys([value.symbol] if name == "still" else value))
    if name == "normalize":
        settings.normalize[directive.span.source] = value
    elif name == "confuse":
        settings.confuse.append(value)
        name = f"confuse {value.terminal}"
    elif name in ("step", "every"):
        setattr(settings, name, Stride.of(value))
    elif name != "terminals":
        setattr(settings, name, value)
    settings.spans[name] = directive.span
