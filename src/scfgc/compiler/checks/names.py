"""Decides what each name is, and reports the undefined and the unreachable."""

from dataclasses import dataclass, field

from ...language.codes import Code
from ...language.diagnostics import Edit, Findings, nearest
from ...language.includes import Unit
from ...language.reader import is_name
from ...language.source import Span
from ...language.syntax import (
    OPERATORS,
    BrokenRule,
    Call,
    Directive,
    Rule,
    Symbol,
    items_in,
    quote,
    symbols_in,
)
from ..graphs import components, reachable
from .settings import Settings

# A search for the nearest name reads every name, so a file of nonsense gets only so many.
_MAX_GUESSES = 50


@dataclass
class Names:
    start: str = ""
    rules: dict[str, list[Rule | BrokenRule]] = field(default_factory=dict)
    # The true symbols of every channel.
    terminals: tuple[str, ...] = ()

    def is_nonterminal(self, symbol: Symbol) -> bool:
        return not symbol.quoted and symbol.parameter is None and symbol.name in self.rules

    def parameter_count(self, name: str) -> int:
        return max((len(e.parameters) for e in self.rules[name] if isinstance(e, Rule)), default=0)


def resolve_names(unit: Unit, settings: Settings, findings: Findings) -> Names:
    names = Names(rules=_group_rules(unit, findings))
    used = {
        name: [each for rule in rules if isinstance(rule, Rule) for each in symbols_in(rule)]
        for name, rules in names.rules.items()
    }
    leaves = [
        each for symbols in used.values() for each in symbols if not names.is_nonterminal(each)
    ]
    guesses = _resolve_terminals(names, leaves, settings, findings)
    for word in unit.before_brackets if settings.whole else ():
        if word.name in names.terminals:
            guess = nearest(word.name, [*filter(names.parameter_count, names.rules), *OPERATORS])
            help = f"did you mean `{guess}`?" if guess else "put a space before the bracket"
            message = f"`{word.name}(` looks like a call, but is read as a terminal and a group"
            findings.add(Code.LIKE_A_CALL, word.span, message, help, guess=guess)
    names.start = _start(names, unit, settings, findings)
    if names.start and settings.whole:
        children = {
            name: [guesses.get(each.name, each.name) for each in symbols if not each.quoted]
            + [
                each
                for rule in names.rules[name]
                if isinstance(rule, BrokenRule)
                for each in rule.mentions
            ]
            + [
                each.name.name
                for rule in names.rules[name]
                if isinstance(rule, Rule) and findings
                for each in items_in(rule)
                if isinstance(each, Call)
            ]
            for name, symbols in used.items()
        }
        graph = {
            name: [each for each in found if each in children] for name, found in children.items()
        }
        _report_unreachable(names, graph, unit, settings, findings)
    return names


def _group_rules(unit: Unit, findings: Findings) -> dict[str, list[Rule | BrokenRule]]:
    grouped: dict[str, list[Rule | BrokenRule]] = {}
    for rule in unit.statements:
        if isinstance(rule, Directive):
            continue
        earlier = grouped.setdefault(rule.name.name, [])
        if earlier and earlier[0].span.source is not rule.span.source:
            message = f"`{rule.name.name}` already has rules at {earlier[0].span.place}"
            help = "keep a name's rules in one file: rename one, or move them together"
            findings.add(Code.CONFLICT, rule.name.span, message, help)
        else:
            earlier.append(rule)
    return grouped


def _resolve_terminals(
    names: Names, leaves: list[Symbol], settings: Settings, findings: Findings
) -> dict[str, str]:
    """Set the alphabet. Return the likely meaning of each undefined name that has one."""
    declared = settings.declared | dict.fromkeys(settings.bands)
    implicit = not declared and not any(each.quoted and each.name for each in leaves)

    def is_terminal(symbol: Symbol) -> bool:
        if declared:
            return symbol.name in declared
        return symbol.quoted or (implicit and symbol.name[0].islower())

    used = {symbol.name for symbol in leaves if symbol.name and is_terminal(symbol)}
    names.terminals = tuple(declared or sorted(used))
    guesses: dict[str, str] = {}
    strays = [symbol for symbol in leaves if symbol.name and not is_terminal(symbol)]
    for count, symbol in enumerate(strays if settings.whole else []):
        known = names.terminals if symbol.quoted else (*names.rules, *names.terminals)
        guess = nearest(symbol.name, known) if count < _MAX_GUESSES else None
        spelling = guess
        if guess in names.rules and not symbol.quoted:
            guesses[symbol.name] = guess
        elif guess and not declared and not implicit:
            spelling = guess = quote(guess)
        elif guess and (symbol.quoted or not is_name(guess)):
            spelling = quote(guess)
        if symbol.quoted:
            code, message = Code.BAD_ALPHABET, f"`{symbol.name}` is not a declared terminal"
            help = f"declare it: `%terminals {symbol.span.text}`"
        else:
            code, message = Code.UNDEFINED, f"`{symbol.name}` has no rules"
            form = f"%terminals {symbol.name}" if declared else quote(symbol.name)
            help = f"give it rules, or write `{form}` if it is a terminal"
        if guess:
            help = f"did you mean `{guess}`?"
        findings.add(code, symbol.span, message, help, guess=spelling)
    return guesses


def _start(names: Names, unit: Unit, settings: Settings, findings: Findings) -> str:
    own = [rule.name.name for rule in unit.main.rules]
    first = next((name for name in own if not names.parameter_count(name)), own[0] if own else None)
    if (start := settings.start or first) in names.rules:
        if not names.parameter_count(start):
            return start
        if settings.start or not is_fragment(unit):
            span = settings.spans.get("start", names.rules[start][0].name.span)
            message = f"the start symbol `{start}` has parameters"
            findings.add(Code.BAD_CALL, span, message, "start from a rule that calls it")
        return ""
    if not settings.whole:
        return ""
    if settings.start:
        guess = nearest(settings.start, names.rules)
        help = f"did you mean `{guess}`?" if guess else "give it rules, or start from another name"
        message = f"the start symbol `{settings.start}` has no rules"
        fixed = guess and f"%start {guess}"
        findings.add(Code.UNDEFINED, settings.spans["start"], message, help, guess=fixed)
    elif not is_fragment(unit):
        help = "name an included rule with `%start`" if names.rules else "add one: `S -> a S | a`"
        findings.add(Code.NO_RULES, Span(unit.main.source, 0, 0), "the file has no rules", help)
    return ""


def is_fragment(unit: Unit) -> bool:
    """Tell whether the main file is only for `%include`."""
    return next(iter(unit.files)).startswith("_")


def _report_unreachable(
    names: Names, graph: dict[str, list[str]], unit: Unit, settings: Settings, findings: Findings
) -> None:
    # An included file is a library, of which a grammar may use a part.
    if is_fragment(unit):
        return
    seen = set(reachable([names.start], graph.__getitem__))
    above_start = {names.start}
    for component in components(graph, graph.__getitem__):
        if any(child in above_start for name in component for child in graph[name]):
            above_start.update(component)
    for name, rules in names.rules.items():
        if name in seen or rules[0].span.source is not unit.main.source:
            continue
        if isinstance(rules[0], BrokenRule):
            continue
        help, guess = "use it in a rule, or remove it", None
        if names.parameter_count(name):
            help = "call it in a rule, or remove it"
        elif name in above_start:
            help = f"`{name}` uses `{names.start}`: to start there, write `%start {name}`"
            guess = _start_from(name, unit, settings)
        elif settings.start is None:
            help += f"; the first rule's name is the start, unless you write `%start {name}`"
        message = f"`{name}` is unreachable from the start symbol `{names.start}`"
        findings.add(Code.UNREACHABLE, rules[0].name.span, message, help, guess=guess)


def _start_from(name: str, unit: Unit, settings: Settings) -> Edit:
    if "start" in settings.spans:
        return Edit(settings.spans["start"], f"%start {name}")
    first = unit.main.statements[0].span
    return Edit(first._replace(end=first.start), f"%start {name}\n")
