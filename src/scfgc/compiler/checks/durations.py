"""Turns counts and means that have units into steps and probabilities."""

import math
from fractions import Fraction
from typing import NamedTuple

from ...language.codes import Code
from ...language.diagnostics import Findings
from ...language.numbers import checked_count
from ...language.source import Span
from ...language.syntax import Cycle, Repeat
from ...language.units import SIZES, TIMES, Quantity
from .settings import Settings

DEFAULT_CHANCE = Fraction(1, 2)


class Duration(NamedTuple):
    """A repetition in steps. `chance` is that of going on."""

    least: int
    most: int | None
    chance: Fraction


def chance_of(item: Repeat | Cycle, settings: Settings) -> Fraction:
    if isinstance(item, Repeat):
        return duration_of(item, settings, Findings()).chance
    return _plain_chance(item)


def has_units(item: Repeat) -> bool:
    counts = isinstance(item.least, Quantity) or isinstance(item.most, Quantity)
    return counts or bool(item.chance and item.chance.unit)


def duration_of(item: Repeat, settings: Settings, findings: Findings) -> Duration:
    """After a mistake, which is reported, it is one that can cause no other."""
    if isinstance(item.least, int) and not isinstance(item.most, Quantity) and not has_units(item):
        return Duration(item.least, item.most, _plain_chance(item))
    mean = item.chance if item.chance and item.chance.unit else None
    written = [(e.unit, item.operator) for e in (item.least, item.most) if isinstance(e, Quantity)]
    for unit, span in written + ([(mean.unit, mean.span)] if mean else []):
        if (size := _step_size(unit, span, settings, findings)) is None:
            return Duration(1, None if item.most is None else 1, DEFAULT_CHANCE)

    def steps(count: int | Quantity) -> int:
        assert size
        return (
            count
            if isinstance(count, int)
            else max(math.floor(count.value / size + Fraction(1, 2)), 1)
        )

    top = None if item.most is None else steps(item.most)
    least, most = checked_count(steps(item.least), top, item.operator, findings)
    if not mean or mean.value is None or not size:
        return Duration(least, most, _plain_chance(item))
    if mean.value / size < least:
        message = f"the mean `{mean.span.text[1:]}` is below the least count, which is {least:,} steps of {float(size):g}{'s' if settings.every else 'm'}"
        findings.add(
            Code.BAD_UNIT, mean.span, message, "raise the mean, which counts those steps too"
        )
        return Duration(least, most, DEFAULT_CHANCE)
    return Duration(least, most, 1 - 1 / (mean.value / size - least + 1))


def mean_for(item: Repeat, chance: float, settings: Settings) -> float:
    """Return the mean, in the unit that the author wrote, that gives this chance of going on."""
    stride = settings.every or settings.step
    assert stride and item.chance and item.chance.unit
    steps = duration_of(item, settings, Findings()).least + chance / max(1 - chance, 1e-16)
    return steps * float(stride.size / SIZES[item.chance.unit])


def _plain_chance(item: Repeat | Cycle) -> Fraction:
    given = item.chance
    return DEFAULT_CHANCE if given is None or given.value is None or given.unit else given.value


def _step_size(
    unit: str | None, span: Span, settings: Settings, findings: Findings
) -> Fraction | None:
    kind, usage, stride = (
        ("time", "%every 2s", settings.every)
        if unit in TIMES
        else ("length", "%step 50m", settings.step)
    )
    if stride and not stride.bare:
        return stride.size
    if stride:
        cause, help = "the step has no unit", f"give it one, as in `{usage}`"
    elif settings.every or settings.step:
        cause = f"the step is a {'time' if settings.every else 'length'}"
        help = f"use the step's kind of unit, or make the step a {kind}: `{usage}`"
    else:
        cause, help = "the grammar does not fix its step", f"add a line such as `{usage}`"
    if settings.whole:
        findings.add(Code.BAD_UNIT, span, f"`{span.text}` has a {kind}, but {cause}", help)
    return None
