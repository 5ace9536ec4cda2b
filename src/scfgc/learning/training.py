"""Inside-outside training. Each round writes the author's text anew and checks it, so what is
scored is always what will be saved.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Any, Unpack

from ..compiler import loading
from ..compiler.pipeline import Checked, build_parser, check_stored, robust_grammar
from ..formats.tracks import AS_SAVED, TrackOptions
from ..language.diagnostics import listing
from ..language.includes import Unit
from ..language.measures import geometry_file
from ..language.syntax import Directive, quote
from ..runtime.errors import InputError, warn
from ..runtime.models import Sightings
from ..runtime.parser import Parser
from ..tracking.cutting import Stepping
from ..workflows.progress import Progress, quietly
from ..workflows.targets import Source, StepOptions, is_source, read_targets
from .constraints import MarkedCorpus
from .counts import Corpus, Counts
from .noise import fit_noise, noise_directives, written_rates
from .numbers import Distribution, Parameter, choices_of, rewritten, settings_of

_EXACT_DIGITS = 17
_SAVED_DIGITS = (6, 9, 12, _EXACT_DIGITS)
# Fewer expected uses than this is rounding, and no evidence.
_UNUSED = 1e-9


@dataclass(frozen=True)
class Training:
    """`objectives` has the log-likelihood plus the pseudocounts' term, before and after each round."""

    _checked: Checked = field(repr=False)
    objectives: list[float]
    log_likelihood: float
    converged: bool
    sequences: int

    @property
    def text(self) -> str:
        return self._checked.unit.main.source.text

    @cached_property
    def parser(self) -> Parser:
        return build_parser(self._checked)


def train(
    grammar: loading.GrammarLike,
    sequences: "Iterable[Sightings] | Source",
    options: TrackOptions = AS_SAVED,
    *,
    iterations: int = 100,
    tolerance: float = 1e-7,
    pseudocount: float = 0.01,
    noise: bool = False,
    jobs: int | None = 1,
    progress: Progress = quietly,
    **steps: Unpack[StepOptions],
) -> Training:
    """Fit the main file's probabilities, and with `noise` those of the robustness directives.

    A fix that has a part allows only the parses in which its step lies in that name.
    """
    if not (0 <= pseudocount < math.inf and tolerance >= 0):
        raise InputError("the pseudocount and the tolerance must be numbers from 0 up")
    checked = loading.check(parser := loading.load(grammar))
    if noise:
        checked = _with_own_noise(checked)
    if checked.settings.normalize.get(checked.unit.main.source) == "global":
        # Such weights act on each other. As the probabilities that they stand for, they do not.
        _require_shared_numbers(checked)
        values = _as_they_are(checked, choices_of(checked, fewest_rivals=1))
        checked = _with_text(
            checked, rewritten(checked.unit.main.source.text, values, _EXACT_DIGITS)
        )
        parser = build_parser(checked)
    examples: Any = sequences
    stepping = Stepping(**steps)
    corpus: Corpus | MarkedCorpus
    targets = read_targets(parser, examples, options, stepping) if is_source(examples) else None
    if targets and any(track.parts for own in targets.tracks for track in own):
        corpus = MarkedCorpus(checked, parser, targets)
    else:
        own = examples if targets is None else (e.sensors for e in targets if not e.reason)
        corpus = Corpus(parser, own)
    if not corpus.size:
        raise InputError("there are no sequences to train on")
    objectives: list[float] = []
    for _ in progress(count(), iterations + 1, "rounds"):
        counts = corpus.count(parser, noise, jobs)
        uses, choices = _uses(checked, counts), list(choices_of(checked))
        if not objectives:
            used = [sum(uses[rival] for rival in choice.rivals) > _UNUSED for choice in choices]
            _warn(
                corpus,
                counts,
                [choice for choice, some in zip(choices, used, strict=True) if not some],
            )
        trained = [choice for choice, some in zip(choices, used, strict=True) if some]
        prior = sum(math.log(p) for choice in trained for p in choice.probabilities if p)
        objectives.append(counts.log_likelihood + pseudocount * prior)
        gain = objectives[-1] - objectives[-2] if len(objectives) > 1 else math.inf
        converged = gain <= tolerance * max(abs(objectives[-1]), 1)
        if converged or len(objectives) > iterations:
            break
        rates = fit_noise(checked, parser.tables, uses, counts.emissions) if noise else {}
        checked = _improved(checked, trained, uses, pseudocount, rates)
        parser = build_parser(checked)
    saved = _rounded(checked, trained, noise) if len(objectives) > 1 else checked
    return Training(
        saved,
        objectives,
        counts.log_likelihood,
        converged,
        corpus.size - counts.impossible,
    )


def _with_text(checked: Checked, text: str) -> Checked:
    texts = checked.unit.texts
    return check_stored(texts | {next(iter(texts)): text})


def _as_they_are(checked: Checked, choices: Iterable[Distribution]) -> dict[Parameter, float]:
    return dict(
        each for choice in choices for each in settings_of(checked, choice, choice.probabilities)
    )


def _require_shared_numbers(checked: Checked) -> None:
    grammar, firsts = checked.require_valid(), dict[object, Fraction]()
    for name, productions in grammar.productions.items():
        for each in productions:
            own = grammar.spans[name].source is checked.unit.main.source and each.written_as
            if own and not math.isclose(firsts.setdefault(own, each.probability), each.probability):
                raise InputError(
                    f"under `%normalize global` the instances of {grammar.author_of(name)} have "
                    "different probabilities, which one rule cannot hold: use plain `%normalize`"
                )


def _with_own_noise(checked: Checked) -> Checked:
    """Included files are not rewritten, so the main file gets directives that win over theirs."""
    main = checked.unit.main.source
    others = [each for each in noise_directives(checked) if each.span.source is not main]
    if not others:
        return checked
    lines = [each.span.text + "\n" for each in others if each.name != "measure"]
    # A measure goes last, as its first mention fixes the order of the symbols.
    measures = [_from_main_file(each, checked.unit) for each in others if each.name == "measure"]
    before = ["# The noise, as fitted.\n", *lines, "\n"] * bool(lines)
    after = ["\n# The measures, with their noise as fitted.\n", *measures] * bool(measures)
    ending = "\n" * bool(after and not main.text.endswith("\n"))
    return _with_text(checked, "".join([*before, main.text, ending, *after]))


def _from_main_file(measure: Directive, unit: Unit) -> str:
    span = measure.span
    if word := geometry_file(measure):
        before, after = span._replace(end=word.span.start), span._replace(start=word.span.end)
        return f"{before.text}{quote(unit.geometry_of[measure])}{after.text}\n"
    return span.text + "\n"


def _uses(checked: Checked, counts: Counts) -> dict[object, float]:
    uses: dict[object, float] = defaultdict(float)
    grammar = robust_grammar(checked)
    productions = (each for own in grammar.productions.values() for each in own)
    for production, used in zip(productions, counts.productions.tolist(), strict=True):
        uses[production.written_as] += used
    # The choices on the sides of `&` are counted through the terminals that were made of them.
    place = {symbol: at for at, symbol in enumerate(grammar.true_symbols)}
    for conjunction, row in zip(grammar.conjunctions.values(), counts.true_symbols, strict=True):
        options = [(o.uses, row[place[o.symbol]]) for factor in conjunction.factors for o in factor]
        for choices, used in [(conjunction.uses, row.sum() / len(grammar.channels)), *options]:
            for choice, times in choices:
                uses[choice] += float(used) * float(times)
    return uses


def _warn(corpus: Corpus | MarkedCorpus, counts: Counts, unused: list[Distribution]) -> None:
    if counts.impossible == corpus.size:
        if isinstance(corpus, MarkedCorpus):
            raise InputError(
                "the grammar can produce none of the tracks with their parts: allow the parts' order "
                "and their shortest stays, or leave the column out"
            )
        raise InputError("the grammar can produce none of the sequences: `scfgc parse` says why")
    if counts.impossible:
        warn(
            f"left out {counts.impossible:,} of {corpus.size:,} sequences that the grammar cannot produce"
        )
    if unused:
        names = listing(dict.fromkeys(choice.name for choice in unused))
        warn(f"the data never uses a choice of {names}, so its probabilities stay")


def _improved(
    checked: Checked,
    trained: list[Distribution],
    uses: dict[object, float],
    pseudocount: float,
    rates: dict[Parameter, float],
) -> Checked:
    """The M step. Pseudocounts can favour endless recursion, and then a shorter step is taken."""
    for stride in (*(0.5**halvings for halvings in range(20)), 0):
        values = dict(rates)
        for choice in trained:
            masses = [
                uses[rival] + pseudocount if old else 0
                for rival, old in zip(choice.rivals, choice.probabilities, strict=True)
            ]
            total = sum(masses)
            steps = zip(masses, choice.probabilities, strict=True)
            moved = [old + stride * (mass / total - old) if total else old for mass, old in steps]
            values.update(settings_of(checked, choice, [max(each, 0.0) for each in moved]))
        if (
            trial := _with_text(
                checked, rewritten(checked.unit.main.source.text, values, _EXACT_DIGITS)
            )
        ).ok:
            return trial
    return checked


def _rounded(checked: Checked, trained: list[Distribution], noise: bool) -> Checked:
    """Return the grammar with as few digits as leave its checks as they are."""
    values = _as_they_are(checked, trained)
    if noise:
        values |= written_rates(checked)
    trials = (
        _with_text(checked, rewritten(checked.unit.main.source.text, values, digits))
        for digits in _SAVED_DIGITS
    )
    return next(
        (each for each in trials if each.ok and len(each.findings) <= len(checked.findings)),
        checked,
    )
