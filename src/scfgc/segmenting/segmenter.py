"""A grammar, made ready to cut sequences into parts."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..compiler.combining import add_prefixes
from ..compiler.grammar import Grammar
from ..compiler.loading import GrammarLike, valid
from ..compiler.one_step import one_step_names
from ..compiler.passes.robustness import keep_reachable
from ..compiler.pipeline import Checked, build_parser, check_stored, lower, robust_grammar
from ..language.diagnostics import nearest
from ..runtime.alphabet import Steps
from ..runtime.errors import InputError, option, warn
from ..runtime.kernels.arithmetic import WIDE
from ..runtime.parser import Parser
from ..runtime.tables import Floats
from .blocks import Blocks, orientation_logs, width_of
from .outlines import Occurrence
from .paths import Outliner
from .posteriors import Posteriors, likely_orientations

_KEPT_GRAMMARS = 8


class Division(NamedTuple):
    """The best parse's occurrences, and for each of their names, each step's posterior."""

    occurrences: list[Occurrence]
    posteriors: dict[str, Floats]


class Segmenter:
    """It can be pickled, and shared between threads."""

    def __init__(self, checked: Checked, names: tuple[str, ...] | None, unfinished: bool) -> None:
        self.parser = scored = build_parser(checked)
        self._arguments = (tuple(checked.unit.texts.items()), names, unfinished)
        grammar = robust_grammar(checked)
        self.names = _chosen(checked, grammar, names)
        if unfinished:
            grammar = _cut_anywhere(grammar)
            scored = lower(grammar, checked.settings)
        # Otherwise a long gap would go to the name that has the likeliest single symbol.
        scored.engine.encoder.sums_unseen = True
        self.outliner = Outliner(scored, self.names)
        self.posteriors = Posteriors(grammar, scored.alphabet, self.names)
        self.unfinished = unfinished
        self._width = width_of(scored) + len(scored.alphabet.terminals) + len(scored.symbols)

    @staticmethod
    def of(
        grammar: GrammarLike, names: Iterable[str] | None = None, unfinished: bool = False
    ) -> "Segmenter":
        """The latest few are kept, as compiling costs more than a short input does."""
        texts: Mapping[str, str]
        texts = grammar.tables.sources if isinstance(grammar, Parser) else valid(grammar).unit.texts
        if isinstance(names, str):
            names = [names]
        found = _build(tuple(texts.items()), None if names is None else tuple(names), unfinished)
        if not found.names:
            warn(f"no name of the grammar is a part by default: choose some with {option('parts')}")
        return found

    def for_finished(self) -> "Segmenter":
        return _build(*self._arguments[:2], False)

    def occurrences(self, steps: Steps) -> list[Occurrence] | None:
        """Return those of the best parse, without the cost of their posteriors."""
        return self.outliner.occurrences(Blocks(self.outliner.parser, steps, self._width))

    def divide(self, steps: Steps) -> Division | None:
        """Return None if there is no parse."""
        parser, width = self.outliner.parser, self._width
        blocks = Blocks(parser, steps, width)
        if not (occurrences := self.outliner.occurrences(blocks)):
            fits = occurrences is not None or (self.unfinished and not len(steps))
            return Division([], {}) if fits else None
        orientations = likely_orientations(orientation_logs(parser, blocks, WIDE))
        posteriors = dict[str, Floats]()
        for copy in self.posteriors.copies({each.name for each in occurrences}):
            if (own := width_of(copy.parser) + len(copy.parser.symbols)) > 2 * width:
                blocks = Blocks(parser, steps, width := own)
            table = np.zeros((len(steps), len(copy.names)))
            for orientation, share in orientations:
                table += share * copy.posterior(blocks, orientation)
            posteriors |= zip(copy.names, table.T, strict=True)
        return Division(occurrences, posteriors)

    def __reduce__(self) -> tuple[Any, ...]:
        return _build, self._arguments


@lru_cache(_KEPT_GRAMMARS)
def _build(
    texts: tuple[tuple[str, str], ...], names: tuple[str, ...] | None, unfinished: bool
) -> Segmenter:
    return Segmenter(check_stored(dict(texts)), names, unfinished)


def _chosen(checked: Checked, grammar: Grammar, names: Iterable[str] | None) -> tuple[str, ...]:
    start, written = checked.names.start, checked.names.rules
    shown = grammar.authored(name for name in grammar.productions if name not in grammar.helpers)
    if names is None:
        hidden = {start, *one_step_names(keep_reachable(checked.require_valid()))}
        return tuple(name for name in shown if name not in hidden and not name.startswith("_"))
    if not (names := tuple(dict.fromkeys(names))):
        raise InputError(f"{option('parts')} names nothing: give some of {', '.join(shown)}")
    for name in names:
        if name not in written:
            guess = nearest(name, written)
            help = f"did you mean {guess}?" if guess else f"those are {', '.join(shown[:20])}"
            raise InputError(f"{option('parts')}: {name!r} is no name of the grammar; {help}")
        if name not in shown:
            where = "use it in a rule" + " and not only beside `&` or `!`" * bool(grammar.channels)
            raise InputError(f"{start} never leads to {name}: {where}, or leave it out")
    return names


def _cut_anywhere(whole: Grammar) -> Grammar:
    grammar = whole.with_productions(dict(whole.productions))
    cut = add_prefixes(grammar)
    grammar.shown_as |= {cut[n]: whole.author_of(n) for n in cut if n not in whole.helpers}
    grammar.start = cut.get(whole.start, whole.start)
    return keep_reachable(grammar)
