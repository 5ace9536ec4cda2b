"""Conversion to and from `nltk.PCFG`. Only `to_nltk` imports NLTK."""

import os
import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from ...language.diagnostics import listing
from ...language.printer import format_text
from ...language.reader import is_name
from ...language.syntax import EPSILON, can_be_quoted, quote
from ...runtime.errors import InputError
from ...runtime.parser import Parser
from ..grammar import Terminal
from ..loading import GrammarLike, check, compile
from ..pipeline import check_text
from .listings import list_rules


def to_nltk(grammar: GrammarLike) -> Any:
    """Return an `nltk.PCFG` that gives every string the same probability.

    `grammar` is a parser, a path, a shipped name, source text or the result of `check`. Sugar
    and the directives are written out as rules, as by `compile --emit rules`.
    """
    try:
        from nltk.grammar import PCFG, Nonterminal, ProbabilisticProduction
    except ImportError as error:
        raise InputError("to_nltk needs NLTK: pip install nltk") from error
    if isinstance(grammar, str) and re.search("->|→|\n", grammar) and not os.path.lexists(grammar):
        grammar = check_text(grammar)
    plain = check_text(list_rules(check(grammar))).require_valid()
    names = {name: Nonterminal(name) for name in plain.productions}
    productions = [
        ProbabilisticProduction(
            names[name],
            [part.name if isinstance(part, Terminal) else names[part] for part in each.body],
            prob=float(each.probability),
        )
        for name, alternatives in plain.productions.items()
        for each in alternatives
    ]
    return PCFG(names[plain.start], productions)


def from_nltk(pcfg: Any) -> Parser:
    """Compile an `nltk.PCFG`. Its names and terminals stay as they are, however odd."""
    written = _write(pcfg)
    tables = compile(written.text).tables
    labels = {spelling: str(name) for name, spelling in written.names.items()}
    return Parser(
        replace(
            tables,
            names=tuple(labels.get(name, name) for name in tables.names),
            terminals=tuple(written.terminals),
        )
    )


def nltk_to_text(pcfg: Any) -> str:
    """Return an `nltk.PCFG` as .scfg text. A name that cannot be written is spelt another way."""
    written = _write(pcfg)
    if changed := [repr(each) for each, spelling in written.terminals.items() if each != spelling]:
        raise InputError(
            f"a .scfg file cannot hold the terminal {listing(changed)}: rename it, or use from_nltk"
        )
    return format_text(written.text)


class _Written(NamedTuple):
    text: str
    names: dict[Any, str]
    terminals: dict[Any, str]


def _write(pcfg: Any) -> _Written:
    rules = _rules(pcfg)
    leaves = {part for each in pcfg.productions() for part in each.rhs() if part not in rules}
    if odd := sorted(str(each) for each in leaves if not isinstance(each, str)):
        raise InputError(f"{listing(odd)} must have productions, or be a string to be a terminal")
    names = _spellings(rules, is_name)
    terminals = _spellings(sorted(leaves), can_be_quoted)
    words = names | {terminal: quote(spelling) for terminal, spelling in terminals.items()}
    lines = ["%terminals " + " ".join(map(words.__getitem__, terminals))] if terminals else []
    for name, productions in rules.items():
        alternatives = (
            f"{' '.join(words[part] for part in each.rhs()) or EPSILON} [{float(each.prob())!r}]"
            for each in productions
        )
        lines += ["", f"{names[name]} -> {' | '.join(alternatives)}"]
    return _Written("\n".join(lines), names, terminals)


def _rules(pcfg: Any) -> dict[Any, list[Any]]:
    """Return each name's productions, the start symbol's first."""
    if not hasattr(pcfg, "productions") or not all(hasattr(p, "prob") for p in pcfg.productions()):
        raise InputError(f"expected an nltk.PCFG, not {type(pcfg).__name__}")
    rules: dict[Any, list[Any]] = {pcfg.start(): []}
    for production in pcfg.productions():
        rules.setdefault(production.lhs(), []).append(production)
    if not rules[pcfg.start()]:
        raise InputError(f"the start symbol `{pcfg.start()}` has no productions")
    return rules


def _spellings(symbols: Iterable[Hashable], writable: Callable[[str], bool]) -> dict[Any, str]:
    """Give each symbol a spelling of its own, which is its text wherever that can be written."""
    spellings = {symbol: str(symbol) for symbol in symbols}
    owners = {text: symbol for symbol, text in reversed(spellings.items()) if writable(text)}
    for symbol, text in spellings.items():
        if owners.get(text) != symbol:
            spelling = re.sub(r"\W", lambda found: f"_{ord(found[0]):X}", text)
            while spelling in owners or not writable(spelling):
                spelling += "_"
            spellings[symbol], owners[spelling] = spelling, symbol
    return spellings
