"""Checks the measures against each other, and against the other directives."""

from ...language.codes import Code
from ...language.diagnostics import Findings
from ...language.measures import band_words
from ...language.source import Span
from ...runtime.alphabet import CHANNEL_JOINT
from ..geometries import read_geometries
from .settings import Settings

MAX_MEASURES = 32


def check_measures(settings: Settings, findings: Findings) -> None:
    if settings.step and settings.every:
        message = f"`%step` conflicts with `%every` at {settings.spans['every'].place}"
        help = "a step is a length or a time: keep one of them"
        findings.add(Code.CONFLICT, settings.spans["step"], message, help)
    if not settings.measures:
        return
    if len(settings.measures) > MAX_MEASURES:
        span = settings.measures[MAX_MEASURES].written_as.span
        findings.add(
            Code.TOO_LARGE, span, f"a grammar is limited to {MAX_MEASURES} measures", "use fewer"
        )
    if "repeat" in settings.spans:
        help = "remove it, and say how long each thing lasts with `+@`, as in `slow+@0.9`"
        message = "`%repeat` cannot be used with a measure"
        findings.add(Code.BAD_MEASURE, settings.spans["repeat"], message, help)
    _check_names(settings, findings)
    for measure, _, directive in settings.measures:
        try:
            if measure.geometry is not None:
                read_geometries(measure.geometry)
        except ValueError as error:
            help = 'give a GeoJSON file, or WKT such as "POINT (50 110)"'
            message = f"the geometry cannot be used: {error}"
            findings.add(Code.BAD_GEOMETRY, directive.words[2].span, message, help)


def check_reflection(settings: Settings, span: Span, findings: Findings) -> None:
    """`span` is that of something that reflects the grammar."""
    turns = [each for each in settings.measures if each.measure.source == "turn"]
    for measure, _, directive in turns:
        if measure.edges != tuple(-edge for edge in reversed(measure.edges)):
            message = f"a reflection swaps the bands of `turn`, but the edges at {directive.span.place} are not symmetric"
            help = "give each edge its negative, as in `left < -6 < straight < 6 < right`"
            findings.add(Code.BAD_TURN, span, message, help)


def _check_names(settings: Settings, findings: Findings) -> None:
    owners = dict.fromkeys(settings.declared, "the declared terminals")
    for _, _, directive in settings.measures:
        for word in band_words(directive):
            if word.name in owners:
                message = f"`{word.name}` belongs to {owners[word.name]} already"
                help = "a name belongs to one channel: rename one of them"
                findings.add(Code.BAD_MEASURE, word.span, message, help)
            owners[word.name] = f"the measure at {directive.span.place}"
    for name in (*owners, *(settings.missing or ())[:1]):
        if CHANNEL_JOINT in str(name):
            message = f"`{name}` holds `{CHANNEL_JOINT}`, which joins the symbols of one step"
            span = settings.measures[0].written_as.span
            findings.add(Code.BAD_MEASURE, span, message, "in a grammar with a measure, rename it")
