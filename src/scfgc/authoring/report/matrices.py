"""The noise, closure and confusion matrices."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...compiler.exports.listings import closure_matrices
from ...compiler.passes.emission import build_emission
from ...compiler.passes.robustness import keep_reachable
from ...compiler.pipeline import Checked
from ...runtime.engine import count_work
from ...runtime.models import ModelSet
from ...simulation.sampling import Sample
from .capped import Capped, capped
from .samples import has_noise

MAX_SIDE = 24
MAX_CLOSURE_NAMES = 1_000

# In multiplications. Compiled, they take a second or a few.
_CONFUSION_BUDGET = 5e9
_FEWEST_DRAWS = 5


class Matrix(NamedTuple):
    """Sparse rows, of which the page shows the cells under `columns`."""

    rows: Capped[tuple[str, dict[str, float]]]
    columns: list[str]


class Confusion(NamedTuple):
    """`mistakes` are the shares off the diagonal, with their true and answered models, worst first."""

    matrix: Matrix
    draws: int
    accuracy: float
    mistakes: list[tuple[float, str, str]]


def noise_matrices(
    models: ModelSet, shown: Mapping[str, Checked]
) -> list[tuple[list[str], Matrix]]:
    """Return each distinct matrix, after the models that share it."""
    sharing: dict[object, list[str]] = {}
    for name in shown:
        if has_noise(models[name]):
            tables = models[name].tables
            noise = (
                models[name].symbols,
                tables.emissions.tobytes(),
                tables.emission_weights.tobytes(),
            )
            sharing.setdefault(noise, []).append(name)

    def matrix(name: str) -> Matrix:
        terminals, missing = models[name].terminals, models[name].tables.missing
        rows = capped(build_emission(terminals, shown[name].settings).items(), MAX_SIDE)
        return Matrix(rows, [*terminals[:MAX_SIDE], *filter(None, [missing])])

    return [(names, matrix(names[0])) for names in sharing.values()]


def closures(checked: Checked) -> dict[str, Matrix]:
    """Return R_L and R_U between the author's own names, or nothing if there are too many."""
    grammar = keep_reachable(checked.require_valid())
    if len(grammar.productions) > MAX_CLOSURE_NAMES:
        return {}
    matrices = closure_matrices(grammar)
    authored = [name for name in grammar.productions if name not in grammar.helpers]
    # A name that begins with no other has little to show, so it is the first to be left out.
    kept = set(sorted(authored, key=lambda name: -len(matrices["R_L"][name]))[:MAX_SIDE])
    names = Capped([name for name in authored if name in kept], len(authored))
    return {
        title: Matrix(
            Capped([(name, rows[name]) for name in names.items], names.total), names.items
        )
        for title, rows in matrices.items()
    }


def confusion(models: ModelSet, draws: Mapping[str, list[Sample]]) -> Confusion | None:
    """Classify as many of each model's noisy draws as is quick, if that is enough to tell."""
    draws = {name: own for name, own in draws.items() if own}
    count = min(map(len, draws.values()), default=0)

    def cost(count: int) -> float:
        lengths = [len(each.symbols) for own in draws.values() for each in own[:count]]
        return sum(
            count_work(each.tables, lengths, len(each.alphabet.orientations))
            for each in models.values()
        )

    while count >= _FEWEST_DRAWS and cost(count) > _CONFUSION_BUDGET:
        count //= 2
    if count < _FEWEST_DRAWS:
        return None
    rows: dict[str, dict[str, float]] = {}
    for name, own in draws.items():
        results = models.classify_many(each.symbols for each in own[:count])
        answers = Counter(each.best or "(none)" for each in results)
        rows[name] = {answer: times / count for answer, times in answers.items()}
    columns = list(dict.fromkeys([*rows, *(answer for row in rows.values() for answer in row)]))
    mistakes = [(p, name, a) for name, row in rows.items() for a, p in row.items() if a != name]
    return Confusion(
        Matrix(capped(rows.items(), len(rows)), columns),
        count,
        float(np.mean([row.get(name, 0) for name, row in rows.items()])),
        sorted(mistakes, key=lambda each: -each[0]),
    )
