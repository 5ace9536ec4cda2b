from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import scfgc

from ..formats.results import to_json
from ..language.codes import Code, explain_all
from ..resources import data_folder
from ..runtime.errors import InputError, counted
from . import options
from .console import note, noting, say
from .fmt import files_at, read_grammar, rewrite


def check(
    grammars: Annotated[
        list[str] | None,
        Argument(metavar="[GRAMMAR]...", help="Grammar files, folders or shipped names."),
    ] = None,
    fix: Annotated[
        bool, Option("--fix", help="First mend, in the files, the mistakes whose meaning is sure.")
    ] = False,
    explain: Annotated[
        str | None, Option(metavar="CODE", help="Explain a code such as E009, or `all` of them.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Report every mistake in grammars.

    A sound grammar is proper, which means that each name's probabilities sum to 1, and
    consistent, which means that its rules cannot go on expanding for ever. Its spectral radius
    is then at most 1, and the nearer it is to 1, the longer its sequences can run.

    Example: scfgc check route.scfg
    """
    if (explain is None) == (not grammars):
        raise InputError("give either grammars to check or --explain CODE")
    if explain is not None:
        say(_explanation(explain))
        return
    from ..compiler import loading

    refusals: list[InputError] = []
    files: list[tuple[Path, str]] = []
    for grammar in grammars or ():
        with noting(refusals):
            files += [(path, grammar) for path in files_at(loading.locate(grammar))]
    # All before any is checked, as one may include another.
    for path, grammar in files if fix else ():
        if Path(grammar).exists() and path.is_file() and not loading.is_module(path):
            with noting(refusals):
                _fix(path)
    failed = False
    for path, grammar in files:
        with noting(refusals):
            checked = loading.check(path)
            summary = checked.summary() | {"file": _shown(path, grammar)}
            say(to_json(summary) if as_json else _describe(checked, summary))
            failed |= not checked.ok
    raise Exit(2 if refusals else int(failed))


def _fix(path: Path) -> None:
    from ..language.corrections import fix_text

    text, count = fix_text(read_grammar(path))
    if count:
        rewrite(path, text)
        note(f"{path}: fixed {counted(count, 'mistake')}")


def _explanation(number: str) -> str:
    codes = {code.number: code for code in Code}
    if number.lower() == "all":
        return explain_all()
    if number.upper() not in codes:
        raise InputError(f"there is no code {number}: the codes are {', '.join(codes)}")
    return codes[number.upper()].explain()


def _shown(path: Path, grammar: str) -> str:
    """Name a shipped grammar as the user would."""
    if Path(grammar).exists():
        return str(path)
    return path.relative_to(data_folder("grammars")).with_suffix("").as_posix()


def _describe(checked: "scfgc.Checked", summary: dict[str, Any]) -> str:
    errors = sum(each.severity == "error" for each in checked.findings)
    warnings = len(checked.findings) - errors
    verdict = counted(errors, "error") if errors else "ok"
    if warnings:
        verdict += f", {counted(warnings, 'warning')}"
    own = (each for each in checked.findings if each.span.source is checked.unit.main.source)
    if fixable := sum(each.fix is not None for each in own):
        verdict += f" (--fix mends {fixable:,})"
    if summary["consistent"]:
        length = summary["expected_length"]
        verdict += (
            f": proper and consistent, spectral radius {summary['spectral_radius']:.6g}, "
            f"expected length {'infinite' if length is None else format(length, '.6g')}"
        )
    return "\n\n".join([*map(str, checked.diagnostics), f"{summary['file']}: {verdict}"])
