"""Numbers and counts, read exactly."""

import re
from fractions import Fraction

from .codes import Code
from .diagnostics import Findings
from .source import Span
from .units import Quantity, has_unit, read_quantity

MAX_COUNT = 10_000

_NUMBER = re.compile(
    r"(?:\d{1,400}(?:\.\d{0,400})?|\.\d{1,400})(?:[eE][-+]?\d{1,3})?|\d{1,400}/0*[1-9]\d{0,400}"
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_SMALLEST, _LARGEST = Fraction(1, 10**300), 10**300


def read_number(text: str, span: Span, findings: Findings) -> Fraction | None:
    """Read `text`, which stands within `span`, or report how to write it."""
    text = text.strip()
    if _NUMBER.fullmatch(text):
        value = Fraction(text)
        if not value or _SMALLEST <= value <= _LARGEST:
            return value
        message = f"`{text}` is too {'large' if value > 1 else 'small'}"
        findings.add(Code.BAD_NUMBER, span, message, "write 0, or a number from 1e-300 to 1e300")
    elif _THOUSANDS.fullmatch(text):
        help = f"write {text.replace(',', '.')} or {text.replace(',', '')}, whichever you mean"
        findings.add(Code.BAD_NUMBER, span, f"`{text}` is not a number", help)
    elif meant := _meant(text):
        fix = span.text.replace(text, meant)
        findings.add(Code.BAD_NUMBER, span, f"`{text}` is not a number", f"write {meant}", fix)
    elif text.startswith("-"):
        findings.add(Code.BAD_NUMBER, span, f"`{text}` is negative", "write a number from 0 up")
    else:
        message = f"`{text}` is not a number" if text else "a number is missing"
        findings.add(Code.BAD_NUMBER, span, message, "write it like 0.4, 1e-05 or 1/3")
    return None


def _meant(text: str) -> str | None:
    """Return the spelling of a number written with a decimal comma or as a percentage."""
    plain = text.replace(",", ".").removesuffix("%").strip()
    if not re.fullmatch(r"\d{0,9}\.?\d{1,17}", plain):
        return None
    return repr(float(Fraction(plain) / 100)) if text.endswith("%") else plain


def read_signed(text: str, span: Span, findings: Findings) -> Fraction | None:
    size = read_number(text[1:] if text.startswith(("-", "+", "−")) else text, span, findings)
    return -size if size and text.startswith(("-", "−")) else size


def read_count(span: Span, findings: Findings) -> tuple[int | Quantity, int | Quantity | None]:
    """Read `{3}`, `{2,5}`, `{3,}` or `{1min,}`. A mistake is reported, and reads as `{1}`."""
    first, comma, last = (each.strip() for each in span.text[1:-1].partition(","))
    texts = [first, last] if last else [first]
    if not all(has_unit(each) or re.fullmatch(r"\d{1,400}", each) for each in texts):
        message = f"`{span.text}` is not a count"
        findings.add(Code.BAD_REPETITION, span, message, "write {3}, {2,5} or {3,}")
        return 1, 1
    counts = [read_quantity(e, span, findings) if has_unit(e) else int(e) for e in texts]
    least, most = counts[0], None if comma and not last else counts[-1]
    if least is None or None in counts:
        return 1, 1
    if isinstance(least, Quantity) or isinstance(most, Quantity):
        return least, most
    return checked_count(least, most, span, findings)


def checked_count(
    least: int, most: int | None, span: Span, findings: Findings
) -> tuple[int, int | None]:
    if most is not None and most < least:
        message = f"`{span.text}` counts downwards"
        upwards = "{" + ",".join(each.strip() for each in span.text[1:-1].split(",")[::-1]) + "}"
        findings.add(Code.BAD_REPETITION, span, message, f"write {upwards}", guess=upwards)
    elif max(least, most or 0) > MAX_COUNT:
        message = f"`{span.text}` is past the limit of {MAX_COUNT:,} repetitions"
        findings.add(Code.TOO_LARGE, span, message, "use `+@p`, whose mean count is 1/(1 - p)")
    else:
        return least, most
    return 1, 1
