"""The compiler in order: `check_unit` lists the checks, and `lower` the passes."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..language.codes import Code
from ..language.diagnostics import Diagnostic, Findings, GrammarError
from ..language.includes import Unit, read_unit
from ..language.source import Span
from ..runtime.parser import Parser
from .checks.alphabet import check_alphabet
from .checks.conditioning import condition
from .checks.consistency import Consistency
from .checks.measures import check_measures
from .checks.names import Names, is_fragment, resolve_names
from .checks.normalise import Shares, normalise
from .checks.settings import Settings, merge_directives
from .checks.steps import check_steps
from .checks.sugar import lower_sugar
from .grammar import Grammar, TooLarge
from .passes.automaton import build_automaton
from .passes.calls import choose_calls
from .passes.emission import build_emission
from .passes.empties import find_empties
from .passes.first_steps import fold_first_steps
from .passes.joining import join_channels
from .passes.left_recursion import turn_left_recursion
from .passes.mirrors import expand_mirrors
from .passes.narrowing import narrow_calls
from .passes.packing import pack
from .passes.preterminals import fold_preterminals
from .passes.robustness import add_robustness, keep_reachable
from .passes.rotations import expand_rotations
from .passes.schedule import Schedule
from .passes.shortcuts import take_shortcuts
from .passes.shuffles import expand_shuffles
from .passes.templates import expand_templates

# The errors that leave a grammar's figures known.
LEAVE_FIGURES = (Code.NEVER_ENDS, Code.INCONSISTENT)


@dataclass
class Checked:
    """A grammar after the checks. `grammar` is None if errors kept it from being built."""

    unit: Unit
    findings: Findings
    settings: Settings
    names: Names
    shares: Shares
    grammar: Grammar | None = None
    consistency: Consistency | None = None

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self.findings.in_order()

    @property
    def ok(self) -> bool:
        return not self.findings.has_errors

    def require_valid(self) -> Grammar:
        if self.ok and self.grammar is None:
            _report_on_file(
                self, Code.NO_RULES, "the file has no rules", "it is only for `%include`"
            )
        if not self.ok or self.grammar is None:
            raise GrammarError(self.diagnostics)
        return self.grammar

    def summary(self) -> dict[str, object]:
        """Return what `check --json` prints. A figure is None if errors leave it unknown."""
        errors = {each.kind for each in self.findings if each.severity == "error"}
        known = self.consistency if errors.issubset(LEAVE_FIGURES) else None
        improper = errors & {Code.IMPROPER, Code.NOTHING_LEFT}
        length = known.expected_lengths[self.names.start] if known else math.inf
        return {
            "file": self.unit.main.source.name,
            "ok": self.ok,
            "proper": False if improper else None if self.shares.faulty else True,
            "consistent": known and known.consistent,
            "termination_probability": known and known.termination_probability,
            "spectral_radius": known and known.spectral_radius,
            "expected_length": length if math.isfinite(length) else None,
            "diagnostics": [each.as_json() for each in self.diagnostics],
        }


def check_unit(unit: Unit, findings: Findings) -> Checked:
    settings = merge_directives(unit, findings)
    names = resolve_names(unit, settings, findings)
    if names.start or not is_fragment(unit):
        check_alphabet(names.terminals, settings, findings)
    check_measures(settings, findings)
    shares = normalise(names, settings, findings)
    checked = Checked(unit, findings, settings, names, shares)
    if names.start:
        with _reporting_limits(checked):
            if grammar := _plain_grammar(checked):
                consistency = Consistency(grammar, shares.faulty)
                consistency.report(shares, findings)
                checked.grammar, checked.consistency = grammar, consistency
    # Each copy of a rule finds its mistakes again.
    findings[:] = {(each.kind, each.span, each.message): each for each in findings}.values()
    return checked


def _plain_grammar(checked: Checked) -> Grammar | None:
    settings, findings, faulty = checked.settings, checked.findings, checked.shares.faulty
    draft = lower_sugar(checked.names, checked.shares, settings, findings)
    if not expand_templates(draft, findings):
        return None
    expand_mirrors(draft)
    expand_rotations(draft)
    expand_shuffles(draft)
    check_steps(draft, faulty, findings)
    draft.grammar = condition(draft.grammar, settings, faulty, findings)
    join_channels(draft, settings, faulty)
    return draft.grammar


def lower(
    grammar: Grammar, settings: Settings | None = None, sources: Mapping[str, str] | None = None
) -> Parser:
    """Compile a plain grammar. `settings` give its ring, orientations, noise and prior."""
    settings = settings or Settings()
    if grammar.channels:
        # The sides of `&` keep their rules, for training, but their symbols are no terminals.
        grammar = keep_reachable(grammar)
    rules = turn_left_recursion(fold_preterminals(grammar))
    rules, called = narrow_calls(rules, choose_calls(rules))
    empties = find_empties(rules)
    automaton = build_automaton(rules, called, empties)
    schedule = Schedule(take_shortcuts(fold_first_steps(automaton, empties)))
    emission = build_emission(grammar.true_symbols, settings)
    return Parser(pack(sources or {}, settings, emission, grammar, rules, empties, schedule))


def build_parser(checked: Checked) -> Parser:
    with _reporting_limits(checked):
        return lower(robust_grammar(checked), checked.settings, checked.unit.texts)
    raise GrammarError(checked.diagnostics)


def build_sensor_model(checked: Checked) -> Parser:
    """Return a parser with the grammar's alphabet, noise and orientations, and no rules to run."""
    grammar = checked.require_valid().with_productions({})
    grammar.add(grammar.add_name(grammar.start), ())
    return lower(grammar, checked.settings)


def robust_grammar(checked: Checked) -> Grammar:
    """Return the plain grammar whose productions the tables number."""
    return add_robustness(keep_reachable(checked.require_valid()), checked.settings)


def check_text(text: str, path: Path = Path("<grammar>")) -> Checked:
    findings = Findings()
    return check_unit(read_unit(text, path, findings), findings)


def check_stored(texts: Mapping[str, str]) -> Checked:
    """Check a grammar from `Unit.texts`, as a generated module holds them."""
    findings, main = Findings(), next(iter(texts))
    unit = read_unit(texts[main], Path(main), findings, lambda path: texts[path.as_posix()])
    return check_unit(unit, findings)


@contextmanager
def _reporting_limits(checked: Checked) -> Iterator[None]:
    try:
        yield
    except TooLarge as error:
        _report_on_file(checked, Code.TOO_LARGE, str(error), "simplify the grammar, or split it")


def _report_on_file(checked: Checked, code: Code, message: str, help: str) -> None:
    checked.findings.add(code, Span(checked.unit.main.source, 0, 0), message, help)
