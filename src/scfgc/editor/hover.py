"""What a symbol means, as Markdown. The author's text stands only inside code fences."""

import math
from dataclasses import replace
from itertools import islice

from ..compiler.grammar import CERTAIN, Production
from ..compiler.passes.emission import build_emission
from ..compiler.pipeline import LEAVE_FIGURES, Checked, check_unit
from ..language.diagnostics import Findings, display_width
from ..language.measures import UNITS
from ..language.reader import is_name
from ..language.syntax import EPSILON, Directive, Rule, Symbol, quote
from ..runtime.tables import Measure
from .examples import example
from .mentions import Mention

MOST_ALTERNATIVES = 20
MOST_TERMINALS = 40

_UNKNOWN = "The probabilities are unknown until the errors are mended."


def describe(mention: Mention, checked: Checked) -> str | None:
    name = mention.symbol.name
    if not mention.nonterminal:
        return _describe_terminal(name, checked)
    if name not in checked.names.rules:
        return None
    if checked.names.parameter_count(name):
        return _describe_template(name, checked)
    if not (checked.consistency and name in checked.consistency.system):
        checked = _started_from(mention.symbol, checked)
    if not (checked.grammar and checked.consistency) or name in checked.shares.faulty:
        return _UNKNOWN
    productions = checked.grammar.productions[name]
    parts = [_choices(name, [(each.text, float(each.probability)) for each in productions])]
    if all(each.kind in LEAVE_FIGURES or each.severity != "error" for each in checked.findings):
        length = checked.consistency.expected_lengths[name]
        parts.append(f"Expected length: {'infinite' if math.isinf(length) else f'{length:.6g}'}")
        if (terminals := example(checked.grammar, name)) is not None:
            joined = checked.grammar.conjunctions.keys() - set(checked.names.terminals)
            shown = islice(terminals, MOST_TERMINALS + 1)
            words = [each if each in joined else spelling(each) for each in shown] or [EPSILON]
            words[MOST_TERMINALS:] = ["…"] * (len(words) > MOST_TERMINALS)
            parts += ["Example:", _fenced(" ".join(words))]
    return "\n\n".join(parts)


def _describe_template(name: str, checked: Checked) -> str:
    rules = [each for each in checked.names.rules[name] if isinstance(each, Rule)]
    if name in checked.shares.faulty:
        return _UNKNOWN
    head = f"{name}({', '.join(each.name for each in rules[0].parameters)})"
    own = (each for rule in rules for each in rule.alternatives)
    return _choices(
        head, [(Production((), CERTAIN, (e,)).text, float(checked.shares.of[e])) for e in own]
    )


def _describe_band(name: str, measure: Measure) -> str:
    text = f"A band of `{measure.source}`"
    if measure.is_text:
        return text
    size = float(UNITS[measure.source].get(measure.unit or "", 1))
    edges, at = [f"{edge / size:g}" for edge in measure.edges], measure.bands.index(name)
    ends = [f"above {edge}" for edge in edges[:at][-1:]] + [
        f"below {edge}" for edge in edges[at:][:1]
    ]
    return f"{text}: {' and '.join(ends)} {measure.unit or ''}".rstrip()


def spelling(terminal: str) -> str:
    return terminal if is_name(terminal) else quote(terminal)


def _started_from(name: Symbol, checked: Checked) -> Checked:
    """Check the grammar again from a name that its own start symbol does not reach."""
    unit = checked.unit
    others = [s for s in unit.statements if not (isinstance(s, Directive) and s.name == "start")]
    start = Directive("start", [name], name.span._replace(source=unit.main.source))
    findings = Findings(each for each in checked.findings if each.kind not in LEAVE_FIGURES)
    return check_unit(replace(unit, statements=[start, *others]), findings)


def _choices(head: str, chances: list[tuple[str, float]]) -> str:
    """Write the likeliest alternatives as a rule, in their own order."""
    ranked = sorted(range(len(chances)), key=lambda at: -chances[at][1])
    shown = [chances[at] for at in sorted(ranked[:MOST_ALTERNATIVES])]
    width = max(display_width(text) for text, _ in shown)
    lines = [f"{text}{' ' * (width - display_width(text))} [{p:.6g}]" for text, p in shown]
    rule = f"{head} -> " + f"\n{' ' * display_width(head)}  | ".join(lines)
    rest = len(chances) - len(shown)
    return _fenced(rule + f"\n# and {rest:,} less likely" * bool(rest))


def _describe_terminal(name: str, checked: Checked) -> str | None:
    settings, terminals = checked.settings, checked.names.terminals
    if settings.missing and name == settings.missing.symbol:
        return f"The missing symbol, seen with probability {float(settings.missing.rate):g}."
    if name not in terminals:
        return None
    text = "A terminal"
    if name in settings.directions:
        degrees = 360 * settings.directions.index(name) / len(settings.directions)
        text += f": the heading {degrees:g} degrees clockwise from north"
    for measure, _, _ in settings.measures:
        if name in measure.bands:
            text = _describe_band(name, measure)
    seen_as = build_emission(terminals, settings)[name] if checked.ok and settings.whole else {}
    if set(seen_as) <= {name}:
        return text + "."
    chances = [(spelling(symbol), chance) for symbol, chance in seen_as.items()]
    return f"{text}. It is seen as:\n\n{_choices(spelling(name), chances)}"


def _fenced(text: str) -> str:
    return f"```scfg\n{text}\n```"
