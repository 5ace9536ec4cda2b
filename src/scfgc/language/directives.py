"""Reads each directive's arguments into a value."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from .arguments import Arguments, Reported, WrongForm
from .codes import Code
from .diagnostics import Edit, Findings, listing, nearest
from .measures import MEASURE_WORDS, read_measure, read_stride
from .syntax import Directive
from .units import LENGTHS, TIMES


class Noise(NamedTuple):
    kind: str
    rate: Fraction


class SymbolRate(NamedTuple):
    symbol: str
    rate: Fraction


class Confusion(NamedTuple):
    terminal: str
    seen_as: tuple[SymbolRate, ...]


def _confused_with(arguments: Arguments) -> Iterator[SymbolRate]:
    separator = "ARROW"
    while separator == "ARROW" or arguments.more():
        arguments.word(separator)
        yield SymbolRate(arguments.symbol(), arguments.number(bracketed=True))
        separator = "BAR"


def _confusion(arguments: Arguments) -> Confusion:
    confusion = Confusion(arguments.symbol(), tuple(_confused_with(arguments)))
    if (total := sum(rate for _, rate in confusion.seen_as)) > 1:
        help = f"lower them to 1 or less; the rest is the chance of seeing `{confusion.terminal}` itself"
        arguments.reject(Code.BAD_NUMBER, f"the probabilities sum to {float(total):g}", help)
    return confusion


def _prior(arguments: Arguments) -> Fraction:
    if not (prior := arguments.number()):
        arguments.reject(
            Code.BAD_NUMBER,
            "a prior of 0 rules the model out",
            "write a number above 0, or remove the model's file",
        )
    return prior


def _symbol_rate(arguments: Arguments) -> SymbolRate:
    return SymbolRate(arguments.symbol(), arguments.probability())


def _invariance(arguments: Arguments) -> frozenset[str]:
    return frozenset(arguments.each(arguments.keyword))


class Form(NamedTuple):
    usage: str
    read: Callable[[Arguments], Any]
    # The fixed words that it takes.
    keywords: tuple[str, ...] = ()


FORMS = {
    "start": Form("`%start S`", lambda given: given.word("NAME").name),
    "terminals": Form("`%terminals en ex wa`", lambda given: given.each(given.symbol)),
    "directions": Form(
        "`%directions n e s w`, with three or more", lambda given: given.each(given.symbol, 3)
    ),
    "include": Form('`%include "_sensor.scfg"`', lambda given: given.word("QUOTED").name),
    "prior": Form("`%prior 2`", _prior),
    "normalize": Form(
        "`%normalize` or `%normalize global`",
        lambda given: given.keyword() if given.more() else "local",
        ("global",),
    ),
    "invariant": Form(
        "`%invariant rotation mirror`, or one of the two words", _invariance, ("rotation", "mirror")
    ),
    "noise": Form(
        "`%noise exponential 0.1` or `%noise uniform 0.1`",
        lambda given: Noise(given.keyword(), given.probability()),
        ("exponential", "uniform"),
    ),
    "confuse": Form("`%confuse a -> e [0.1] | h [0.05]`", _confusion),
    "missing": Form("`%missing x 0.1`", _symbol_rate),
    "still": Form("`%still s 0.1`", _symbol_rate),
    "dropped": Form("`%dropped 0.1`", lambda given: given.probability()),
    "spurious": Form("`%spurious 0.1`", lambda given: given.probability()),
    "repeat": Form("`%repeat 0.9`", lambda given: given.probability(may_be_one=False)),
    "measure": Form(
        "`%measure speed in kn over 1min: slow < 2 < medium < 6 < fast [0.05]`, "
        "where `in`, `over` and `[p]` may be left out",
        read_measure,
        MEASURE_WORDS,
    ),
    "every": Form("`%every 2s`", lambda given: read_stride(given, TIMES)),
    "step": Form("`%step 50m`", lambda given: read_stride(given, LENGTHS)),
}


def read_directive(directive: Directive, findings: Findings) -> Any:
    """Return the directive's value, or None after reporting what is wrong."""
    form = FORMS.get(directive.name)
    if form is None:
        _report_unknown(directive, findings)
        return None
    arguments = Arguments(directive.words, findings, form.keywords)
    try:
        value = form.read(arguments)
        if arguments.more():
            raise WrongForm
    except WrongForm:
        span = directive.words[arguments.taken].span if arguments.more() else directive.span
        message = f"`%{directive.name}` does not have the right form"
        findings.add(Code.BAD_DIRECTIVE, span, message, f"write it like {form.usage}")
        return None
    except Reported:
        return None
    return value


def _report_unknown(directive: Directive, findings: Findings) -> None:
    message, span = f"unknown directive `%{directive.name}`", directive.span
    guess = nearest(directive.name, FORMS)
    if not guess:
        findings.add(
            Code.BAD_DIRECTIVE, span, message, f"the directives are {listing(FORMS, len(FORMS))}"
        )
        return
    end = span.start + span.text.index(directive.name) + len(directive.name)
    edit = Edit(span._replace(end=end), f"%{guess}")
    sure = directive.name.lower().replace("normalise", "normalize") == guess
    fix, maybe = (edit, None) if sure else (None, edit)
    findings.add(Code.BAD_DIRECTIVE, span, message, f"did you mean `%{guess}`?", fix, maybe)
