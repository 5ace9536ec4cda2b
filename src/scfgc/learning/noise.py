"""Fits the numbers of the robustness directives."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

from ..compiler.checks.settings import Settings
from ..compiler.grammar import Outcome
from ..compiler.passes.emission import build_emission
from ..compiler.pipeline import Checked
from ..language.measures import DEFAULT_NOISE
from ..language.syntax import Directive
from ..runtime.tables import Floats, Tables
from .numbers import Parameter, number_spans

_REWRITING = ("dropped", "spurious", "repeat")
_EMITTING = ("noise", "confuse", "missing", "still", "measure")
# No fitted rate is exactly 0 or 1, which would rule out input for good.
_MARGIN = 1e-9


def noise_directives(checked: Checked) -> Iterator[Directive]:
    """Yield the directives in force, from whichever file."""
    settings = checked.settings
    in_force = {*settings.spans.values(), *(each.written_as.span for each in settings.measures)}
    for statement in checked.unit.statements:
        if (
            isinstance(statement, Directive)
            and statement.name in _REWRITING + _EMITTING
            and statement.span in in_force
        ):
            yield statement


def written_rates(checked: Checked) -> dict[Parameter, float]:
    return {
        (directive, place): float(Fraction(span.text.strip("[]") or DEFAULT_NOISE))
        for directive in noise_directives(checked)
        for place, span in enumerate(number_spans(directive))
    }


def fit_noise(
    checked: Checked, tables: Tables, uses: Mapping[object, float], emitted: Floats
) -> dict[Parameter, float]:
    """Each emission number in turn gets its best value given the others, which never does worse."""
    settings, symbols = checked.settings, (*checked.names.terminals, tables.missing)
    seen = [
        (symbols[a], symbols[b], n)
        for (a, b), n in zip(tables.emissions.tolist(), emitted.tolist(), strict=True)
        if n
    ]

    def expected_log(trial: Settings) -> float:
        emission = build_emission(checked.names.terminals, trial)
        chances = (
            (emission[true or ""].get(symbol or "", 0), count) for true, symbol, count in seen
        )
        return sum(
            count * math.log(chance) if chance > 0 else -math.inf for chance, count in chances
        )

    fitted: dict[Parameter, float] = {}
    for directive in noise_directives(checked):
        if directive.name in _REWRITING:
            happened, other = (
                uses.get(Outcome(directive.name, side), 0.0) for side in (True, False)
            )
            if getattr(settings, directive.name) and happened + other:
                fitted[directive, 0] = min(max(happened / (happened + other), _MARGIN), 1 - _MARGIN)
            continue
        for place in range(len(number_spans(directive))):
            with_rate, room = _varying(settings, directive, place)
            rate = _peak(expected_log, with_rate, _MARGIN, room - _MARGIN)
            if room > 2 * _MARGIN and expected_log(with_rate(rate)) > expected_log(settings):
                settings, fitted[directive, place] = with_rate(rate), rate
    return fitted


def _varying(
    settings: Settings, directive: Directive, place: int
) -> tuple[Callable[[float], Settings], float]:
    """Return the settings as a function of one number, and the most that it can be."""
    name = directive.name
    if name == "measure":
        return lambda rate: replace(
            settings,
            measures=[
                each._replace(rate=Fraction(rate)) if each.written_as is directive else each
                for each in settings.measures
            ],
        ), 1.0
    if name != "confuse":
        return lambda rate: replace(
            settings, **{name: getattr(settings, name)._replace(rate=Fraction(rate))}
        ), 1.0
    [own] = (each for each in settings.confuse if each.terminal == directive.words[0].name)

    def with_rate(rate: float) -> Settings:
        seen_as = [*own.seen_as]
        seen_as[place] = seen_as[place]._replace(rate=Fraction(rate))
        changed = own._replace(seen_as=tuple(seen_as))
        return replace(
            settings, confuse=[changed if each is own else each for each in settings.confuse]
        )

    return with_rate, float(1 - sum(rate for _, rate in own.seen_as) + own.seen_as[place].rate)


def _peak(
    score: Callable[[Settings], float],
    with_rate: Callable[[float], Settings],
    low: float,
    high: float,
) -> float:
    """Golden-section search."""
    shrink = (math.sqrt(5) - 1) / 2
    inner = high - shrink * (high - low)
    best = score(with_rate(inner))
    while abs(high - low) > 1e-8:
        other = low + shrink * (high - low)
        if (value := score(with_rate(other))) > best:
            low, inner, best = inner, other, value
        else:
            low, high = other, low
    return inner
