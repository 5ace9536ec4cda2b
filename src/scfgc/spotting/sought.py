"""A model as it is looked for: without its ways in and out."""

from typing import NamedTuple

from ..compiler.grammar import Grammar, Outcome, Terminal
from ..compiler.loading import check
from ..compiler.passes.robustness import add_robustness, keep_reachable
from ..compiler.pipeline import lower
from ..language.syntax import Cycle
from ..runtime.alphabet import Likelihoods
from ..runtime.parser import Parser

# A model's names for the way in and the way out, which are no part of a find.
APPROACHES = ("Entry", "Exit")
_NOTHING, _EMPTY, _STEPS = range(3)


class Sought(NamedTuple):
    name: str
    grammar: Grammar
    parser: Parser
    # Whether one symbol, repeated, can be all of it. Any piece of a line is a line, so such a
    # model has no size of its own.
    is_filler: bool
    names_still: bool
    has_laps: bool
    # Where each of its terminals is among the whole model's.
    columns: list[int]

    @staticmethod
    def of(name: str, whole: Parser) -> "Sought":
        checked = check(whole)
        plain = checked.require_valid()
        approaches = set(APPROACHES) & plain.productions.keys() - {plain.start}
        plain = plain.with_productions(plain.productions | {each: [] for each in approaches})
        for each in approaches:
            plain.add(each, ())
        plain = keep_reachable(plain)
        rules = [each for own in plain.productions.values() for each in own]
        used = {part.name for each in rules for part in each.body if isinstance(part, Terminal)}
        owners = (each.written_as.owner for each in rules if isinstance(each.written_as, Outcome))
        grammar = add_robustness(plain, checked.settings)
        parser = lower(grammar, checked.settings)
        return Sought(
            name,
            grammar,
            parser,
            is_filler=any(_derives_only(plain, each) for each in used),
            names_still=any(whole.tables.still in each.split("&") for each in used),
            has_laps=any(isinstance(each, Cycle) for each in owners),
            columns=[whole.alphabet.terminal_index[each] for each in parser.alphabet.terminals],
        )

    def own_columns(self, read: Likelihoods) -> Likelihoods:
        """`read` is some steps as the whole model sees them."""
        return Likelihoods(read.table[:, self.columns], read.log_scales)

    @property
    def names(self) -> list[str]:
        """The author's names that a find may have as its parts."""
        grammar = self.grammar
        shown = grammar.authored(
            each for each in grammar.productions if each not in grammar.helpers
        )
        return [each for each in shown if each not in APPROACHES]


def _derives_only(grammar: Grammar, terminal: str) -> bool:
    """Tell whether the grammar derives some steps with no other terminal."""
    most = dict.fromkeys(grammar.productions, _NOTHING)
    changed = True
    while changed:
        changed = False
        for name, productions in reversed(grammar.productions.items()):
            for each in productions:
                parts = [
                    most[part] if isinstance(part, str) else _STEPS * (part.name == terminal)
                    for part in each.body
                ]
                if all(parts) and (found := max(parts, default=_EMPTY)) > most[name]:
                    most[name], changed = found, True
    return most[grammar.start] == _STEPS
