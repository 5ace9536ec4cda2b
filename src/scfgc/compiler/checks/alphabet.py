"""Checks that the directives and the alphabet fit each other."""

from ...language.codes import Code
from ...language.diagnostics import Findings, listing, nearest
from .measures import check_reflection
from .settings import Settings

MAX_NOISY_TERMINALS = 1_000
MAX_DIRECTIONS = 360


def check_alphabet(symbols: tuple[str, ...], settings: Settings, findings: Findings) -> None:
    if not settings.whole:
        return
    bands = set(settings.bands)
    terminals = tuple(each for each in symbols if each not in bands)

    def report(setting: str, message: str, help: str, code: Code = Code.BAD_ALPHABET) -> None:
        findings.add(code, settings.spans[setting], message, help)

    noise = settings.noise.kind if settings.noise else None
    on_ring = {
        "noise": noise == "exponential",
        "still": settings.still,
        "invariant": settings.invariant - ({"mirror"} if settings.opposites else set()),
    }
    if "mirror" in settings.invariant:
        check_reflection(settings, settings.spans["invariant"], findings)
    if settings.missing and bands and not terminals:
        help = "remove it: a step with no value for a measure is already taken as unknown"
        report(
            "missing",
            "`%missing` does not apply to measures, and there are no other terminals",
            help,
        )
    for setting, needs_ring in on_ring.items():
        if needs_ring and not settings.directions:
            help = "list the headings clockwise from north: `%directions n e s w`"
            report(setting, f"`{settings.spans[setting].text}` needs `%directions`", help)
    if len(settings.directions) > MAX_DIRECTIONS:
        message = f"`%directions` is limited to {MAX_DIRECTIONS} directions"
        report("directions", message, "use fewer", Code.TOO_LARGE)
    if noise == "uniform" and len(terminals) < 2:
        help = "declare more with `%terminals`" + "; a measure's noise is its `[p]`" * bool(bands)
        report("noise", "`%noise uniform` needs two terminals", help)
    if noise == "uniform" and len(terminals) > MAX_NOISY_TERMINALS:
        message = f"`%noise uniform` is limited to {MAX_NOISY_TERMINALS:,} terminals"
        report("noise", message, "name the confusions with `%confuse`", Code.TOO_LARGE)
    if settings.still and settings.still.symbol in settings.directions:
        report(
            "still",
            f"`{settings.still.symbol}` is a direction",
            "give standing still a symbol that is not in `%directions`",
        )
    if settings.missing and settings.missing.symbol in symbols:
        message = f"the missing symbol `{settings.missing.symbol}` cannot be a terminal"
        report("missing", message, "choose a symbol that no rule uses and nothing declares")
    for terminal, seen_as in settings.confuse:
        for name in (terminal, *(each.symbol for each in seen_as)):
            if name in bands:
                help = "`%confuse` does not apply to measures: end the `%measure` line with `[p]` instead"
                report(f"confuse {terminal}", f"`{name}` is a measure's band", help)
            elif name not in terminals:
                guess = nearest(name, terminals)
                help = f"did you mean `{guess}`?" if guess else f"use one of {listing(terminals)}"
                report(f"confuse {terminal}", f"`{name}` is not a terminal", help)
