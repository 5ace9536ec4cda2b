"""The numbers that training can change, where they stand in the author's text."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal

from ..compiler.checks.durations import mean_for
from ..compiler.grammar import Outcome
from ..compiler.pipeline import Checked
from ..language.source import Span
from ..language.syntax import Alternative, Cycle, Directive, Repeat

# An alternative's probability, an `@p` or a mean, or the nth number of a directive.
Parameter = Alternative | Repeat | Cycle | tuple[Directive, int]


@dataclass
class Distribution:
    """Rivals whose probabilities sum to 1. Alternatives written twice are one rival."""

    name: str
    rivals: list[tuple[Alternative, ...] | Outcome]
    probabilities: list[float]


def choices_of(checked: Checked, fewest_rivals: int = 2) -> Iterator[Distribution]:
    """Yield the main file's choices. Each is one, however many rules were made of it."""
    grammar, seen = checked.require_valid(), set()
    for name, productions in grammar.productions.items():
        rivals = [each.written_as for each in productions]
        if (
            grammar.spans[name].source is not checked.unit.main.source
            or not all(rivals)
            or len(rivals) < fewest_rivals
        ):
            continue
        if rivals[0] in seen:
            continue
        seen.add(rivals[0])
        yield Distribution(
            grammar.author_of(name),
            rivals,
            [float(each.probability) for each in productions],
        )


def settings_of(
    checked: Checked, choice: Distribution, probabilities: list[float]
) -> Iterator[tuple[Parameter, float]]:
    for rival, probability in zip(choice.rivals, probabilities, strict=True):
        if not isinstance(rival, Outcome):
            weights = [checked.shares.of[each] for each in rival]
            parts = (float(weight / (sum(weights) or 1)) for weight in weights)
            yield from zip(rival, (probability * part for part in parts), strict=True)
        elif rival.again and not isinstance(rival.owner, str):
            item = rival.owner
            if isinstance(item, Repeat) and item.chance and item.chance.unit:
                probability = mean_for(item, probability, checked.settings)
            yield item, probability


def number_spans(directive: Directive) -> list[Span]:
    if directive.name == "confuse":
        return [word.span for word in directive.words if word.span.text.startswith("[")]
    last = directive.words[-1].span
    # A measure's `[p]` may be left out.
    return [
        last._replace(start=last.end)
        if directive.name == "measure" and last.text[0] != "["
        else last
    ]


def rewritten(text: str, values: Mapping[Parameter, float], digits: int) -> str:
    """Return the text with these numbers in it, and all else as it was."""
    pieces: list[str] = []
    done = 0
    edits = (_edit(parameter, value, digits) for parameter, value in values.items())
    # A last item's `@p` and its alternative's number may go in at one place.
    for start, end, written in sorted(edits, key=lambda edit: (*edit[:2], "[" in edit[2])):
        pieces += (text[done:start], written)
        done = end
    return "".join([*pieces, text[done:]])


def _spelt(value: float, digits: int) -> str:
    if 0.999 < value < 1:
        # Keep the digits of the little that it leaves.
        digits = min(digits - math.floor(math.log10(1 - value)) - 1, 17)
    return f"{max(value, 1e-300):.{digits}g}" if value else "0"


def _edit(parameter: Parameter, value: float, digits: int) -> tuple[int, int, str]:
    number = _spelt(value, digits)
    if isinstance(parameter, Repeat) and parameter.chance and parameter.chance.unit:
        # With no exponent, whose sign would end the `@`.
        number = f"{Decimal(f'{round(value, 20):.{digits}g}'):f}{parameter.chance.unit}"
    if isinstance(parameter, tuple):
        span = number_spans(parameter[0])[parameter[1]]
        bracketed = parameter[0].name in ("confuse", "measure")
        return (
            span.start,
            span.end,
            " " * (not span.text) + (f"[{number}]" if bracketed else number),
        )
    if isinstance(parameter, Alternative):
        old, new, joint = parameter.weight, f"[{number}]", " "
    else:
        old, new, joint = parameter.chance, f"@{number}", ""
    return (
        (old.span.start, old.span.end, new)
        if old
        else (parameter.span.end, parameter.span.end, joint + new)
    )
