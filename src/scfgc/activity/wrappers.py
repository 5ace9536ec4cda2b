"""The grammars that are put round the activities, so that the chart can tell them apart.

Robustness and orientations are written out, so each activity of a stream turns on its own. Noise
stays outside: a wrapper reads the likelihoods of the author's terminals.
"""

from fractions import Fraction
from functools import cache, partial
from typing import Literal

import numpy as np

from ..compiler.combining import add_orientations, add_prefixes
from ..compiler.grammar import Grammar, Terminal, TooLarge
from ..compiler.pipeline import lower
from ..runtime.alphabet import Alphabet, Likelihoods, Step
from ..runtime.errors import LimitError
from ..runtime.evidence import Evidence
from ..runtime.groups import NO_GROUP, Groups
from ..runtime.kernels.arithmetic import WIDE, Numbers
from .definitions import Activities, Activity

# One activity and then a mark, which is the only terminal that it owns; one activity after
# another, each with its own terminals; or the same, stopping at any step.
Form = Literal["single", "series", "cut short"]

# Steps such as `left&lift` can be countless.
_MOST_KEPT_ROWS = 50_000


class Wrapper:
    """Each terminal stands for one of the author's, its `source`, and may have an `owner`."""

    def __init__(
        self, activities: Activities, alphabet: Alphabet, form: Form, beam: float | None = None
    ) -> None:
        self.alphabet, self._authored = alphabet, activities.grammar
        self._grammar = Grammar()
        self._meanings: list[tuple[int, int]] = []
        # The only names that trees show, apart from the start.
        self.activity_of: dict[str, int] = {}
        self.marks: list[str] = []
        try:
            self._build(activities.each, form)
        except TooLarge as error:
            copies = "once they are copied for each activity and orientation,"
            raise LimitError(f"{copies} {error}: name fewer activities") from error
        self.parser = lower(self._grammar).with_beam(beam)
        self.owners, self.sources = np.array(self._meanings, np.int32).T
        self.groups = Groups(
            self.parser, self.owners, len(activities.each), self.sources, len(alphabet.terminals)
        )
        self._symbol_rows: dict[str | None, Numbers] = {}

    def row(self, step: Step) -> Numbers:
        if isinstance(step, str) and step in self._symbol_rows:
            return self._symbol_rows[step]
        if step is None or (
            isinstance(step, str)
            and self.alphabet.columns_of(step)
            and len(self._symbol_rows) < _MOST_KEPT_ROWS
        ):
            if step not in self._symbol_rows:
                self._symbol_rows[step] = self.rows(self.alphabet.weigh([step]))
            return self._symbol_rows[step]
        return self.rows(self.alphabet.weigh([step]))

    def rows(self, steps: Likelihoods) -> Numbers:
        if steps.logs is None:
            return self.groups.rows(steps.table)
        evidence = Evidence.of_parts([steps.columns_at(self.sources)])
        return self.parser.engine.encoder.rows(evidence, WIDE)

    def _build(self, activities: list[Activity], form: Form) -> None:
        grammar = self._grammar
        start = grammar.start = grammar.add_name("Stream")
        if form == "single":
            for owner, name in enumerate(self._copy(activities, NO_GROUP)):
                mark = self._terminal(owner, 0)
                grammar.add(start, (name, mark), activities[owner].prior)
                self.marks.append(mark.name)
            return
        # Going on and stopping both weigh 1: the stream's length is no evidence.
        rest = grammar.add_helper(start)
        for owner, activity in enumerate(activities):
            [name] = self._copy([activity], owner)
            self.activity_of[name] = owner
            grammar.add(rest, (name, rest), activity.prior)
        grammar.add(rest, ())
        if form == "cut short":
            cut = add_prefixes(grammar)
            self.activity_of |= {cut[n]: owner for n, owner in self.activity_of.items() if n in cut}
            rest = cut[rest]
        grammar.add(start, (rest,))

    def _copy(self, activities: list[Activity], owner: int) -> list[str]:
        """Return a name for each activity, which derives it in any orientation."""
        grammar, bodies = self._grammar, [each.body for each in activities]
        own_terminal = cache(partial(self._terminal, owner))
        copies = add_orientations(grammar, self._authored, bodies, self.alphabet, own_terminal)
        names = [grammar.add_name(each.name) for each in activities]
        for own in copies:
            for name, body in zip(names, own, strict=True):
                grammar.add(name, body, Fraction(1, len(copies)))
        return names

    def _terminal(self, owner: int, source: int) -> Terminal:
        self._meanings.append((owner, source))
        return self._grammar.add_terminal(str(len(self._meanings)))
