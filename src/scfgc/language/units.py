"""Units, and numbers that carry one."""

import re
from fractions import Fraction
from typing import NamedTuple

from .codes import Code
from .diagnostics import Findings, listing
from .source import Span

# Each unit's size in seconds or metres.
TIMES = {"ms": Fraction(1, 1000), "s": Fraction(1), "min": Fraction(60), "h": Fraction(3600)}
LENGTHS = {"m": Fraction(1), "km": Fraction(1000), "nmi": Fraction(1852), "ft": Fraction("0.3048")}
SIZES = TIMES | LENGTHS

_QUANTITY = re.compile(
    r"((?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})(?:[eE][-+]?\d{1,2})?)(\s*)([a-df-zA-DF-Z][a-zA-Z]*)?"
)


class Quantity(NamedTuple):
    """`value` is in seconds or metres. With no unit, it is the number as written."""

    value: Fraction
    unit: str | None


def has_unit(text: str) -> bool:
    found = _QUANTITY.fullmatch(text.strip())
    return bool(found and found[3])


def read_quantity(
    text: str, span: Span, findings: Findings, units: dict[str, Fraction] = SIZES
) -> Quantity | None:
    """Read `text`, which stands within `span`, or report how to write it."""
    found = _QUANTITY.fullmatch(text := text.strip())
    kind = "time" if units is TIMES else "length" if units is LENGTHS else "time or a length"
    help = f"write a number and then, with no space, one of {listing(units)}"
    if not found or (found[3] and found[3] not in units):
        findings.add(Code.BAD_UNIT, span, f"`{text}` is not a {kind}", help)
    elif found[2] and found[3]:
        joined = found[1] + found[3]
        fix = span.text.replace(text, joined)
        findings.add(
            Code.BAD_UNIT,
            span,
            "there is a space between a number and its unit",
            f"write {joined}",
            fix,
        )
    else:
        return Quantity(Fraction(found[1]) * units.get(found[3], 1), found[3])
    return None
