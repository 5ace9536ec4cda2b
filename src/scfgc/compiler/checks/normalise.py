"""Gives every alternative its probability, and reports the names that are not proper."""

from dataclasses import dataclass, field
from fractions import Fraction

from ...language.codes import Code
from ...language.diagnostics import Findings
from ...language.source import Span
from ...language.syntax import Alternative, Group, Rule, walk
from .names import Names
from .settings import Settings

ROUNDING = Fraction(1, 100)
SILENT_ROUNDING = Fraction(1, 1000)


@dataclass
class Shares:
    """Under `%normalize global` these are still weights, until `conditioning.py` has run."""

    of: dict[Alternative, Fraction] = field(default_factory=dict)
    # The sums that were taken for rounding, by the name whose rules held them.
    rescaled: dict[str, Fraction] = field(default_factory=dict)
    # Names with an error that leaves their probabilities unknown.
    faulty: set[str] = field(default_factory=set)


def normalise(names: Names, settings: Settings, findings: Findings) -> Shares:
    shares = Shares()
    for name, statements in names.rules.items():
        rules = [rule for rule in statements if isinstance(rule, Rule)]
        own = [alternative for rule in rules for alternative in rule.alternatives]
        choices = [
            (item.alternatives, item.span, f"this group of `{name}`")
            for item in walk(item for alternative in own for item in alternative.items)
            if isinstance(item, Group)
        ]
        if len(rules) == len(statements):
            choices.append((own, rules[0].name.span, f"`{name}`"))
        else:
            shares.faulty.add(name)
        mode = settings.normalize.get(statements[0].span.source)
        for alternatives, span, subject in choices:
            weights = _weights(alternatives, mode, findings)
            if weights is None or not _acceptable(
                total := sum(weights, Fraction()), mode, subject, span, findings
            ):
                shares.faulty.add(name)
                continue
            if mode is None and total != 1:
                shares.rescaled[name] = total
            divisor = 1 if mode == "global" else total
            shares.of.update(zip(alternatives, (each / divisor for each in weights), strict=True))
    return shares


def _weights(
    alternatives: list[Alternative], mode: str | None, findings: Findings
) -> list[Fraction] | None:
    if any(each.weight and each.weight.value is None for each in alternatives):
        return None
    given = [each.weight.value if each.weight else None for each in alternatives]
    blank = [each for each in alternatives if not each.weight]
    default = Fraction(1)
    if blank and mode is None:
        taken = sum(filter(None, given), Fraction())
        if taken >= 1:
            message = f"nothing is left for `{blank[0].span.text or 'ε'}`"
            help = (
                f"the others already sum to {float(taken):.10g}: lower them, "
                "or add `%normalize` if the numbers are weights"
            )
            findings.add(Code.NOTHING_LEFT, blank[0].span, message, help)
            return None
        default = (1 - taken) / len(blank)
    return [default if value is None else value for value in given]


def _acceptable(
    total: Fraction, mode: str | None, subject: str, span: Span, findings: Findings
) -> bool:
    message = f"{subject} sums to {float(total):.10g}"
    if not total:
        findings.add(Code.IMPROPER, span, message, "give an alternative a number above 0")
        return False
    if mode is None and abs(total - 1) > ROUNDING:
        help = (
            "make the probabilities sum to 1, leave one out so that it takes the rest, "
            "or add `%normalize` if they are weights"
        )
        findings.add(Code.IMPROPER, span, f"{message}, not 1", help)
        return False
    if mode is None and abs(total - 1) > SILENT_ROUNDING:
        help = "make the probabilities sum to 1, or leave one out so that it takes the rest"
        findings.add(Code.RESCALED, span, f"{message}, and is rescaled to 1", help)
    return True
