"""Finds the few forms that explain one label's examples. Each leg must pay for its place."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..runtime.tables import Floats
from .legs import Cuts, Examples, Form, Indices, geometric_logs, log_of
from .search import climb, spread
from .seeds import MOST_LEGS, seeds_from

MOST_FORMS = 6
SEEDS = 16
# In nats. A leg costs so much to write down, and a little for each example, so that a grammar
# stays short however many there are.
LEG_COST = 3.0
LEG_COST_EACH = 0.05
# What a track must gain by being a lap, if which way it faces is known: its start then tells much.
LAP_COST = 6.0
# If it may face any way, a circuit is taken to start anywhere, though few examples show that.
CIRCUIT_BONUS = 10.0
# What it costs an example to have no form.
_LAST_RESORT = 2.0
# The weights that a new form is tried at.
_SHARES = np.array([[0.03], [0.1], [0.3], [0.5], [0.8], [0.98]])


class Mixture(NamedTuple):
    """Each form with its own examples, the commonest first. `unexplained` fit none of them."""

    examples: Examples
    forms: list[Cuts]
    unexplained: int
    # How often each terminal is seen, where the examples have no ring.
    counts: Indices


def find_forms(examples: Examples) -> Mixture:
    """Add the form that gains most, for as long as one gains more than it costs."""
    counts, background = _background(examples)
    forms: list[Form] = []
    fits = [background]
    seeds: dict[Form, Floats] = {}
    tried: set[int] = set()
    for _ in range(MOST_FORMS):
        best = np.max(fits, axis=0)
        # The first seeds are spread over the examples. Later ones are those explained worst.
        order = np.argsort((best - background) / (examples.lengths + 1), kind="stable").tolist()
        rows = (
            spread(order[: max(len(order) // 3, SEEDS // 2)], SEEDS // 2)
            if forms
            else spread(order, SEEDS)
        )
        for row in sorted(set(rows) - tried):
            fresh = seeds_from(examples.tables[row], examples.vocabulary)
            seeds |= {seed: _fits(examples, seed) for seed in fresh if seed not in seeds}
        tried.update(rows)
        found = _best_addition(examples, seeds, forms, fits)
        if not found:
            break
        forms, fits = [*forms, found], [*fits, _fits(examples, found)]
        for reshape in (False, True):
            refined = [_refined(own, reshape).form for own in _share_out(examples, forms, fits)]
            # Forms that differ only in their lengths are one form, whose lengths may be matched.
            forms = [
                *{
                    (form.lap, *(leg.terminal for leg in form.legs)): form for form in refined[::-1]
                }.values()
            ][::-1]
            fits = [background, *(_fits(examples, form) for form in forms)]
    shared_out = sorted(_share_out(examples, forms, fits), key=lambda own: -len(own.rows))
    return Mixture(examples, shared_out, int((np.argmax(fits, axis=0) == 0).sum()), counts)


def _fits(examples: Examples, form: Form) -> Floats:
    vocabulary, fits = examples.vocabulary, examples.cut(form, examples.everyone).fits
    if not form.lap:
        return fits
    if not vocabulary.for_tracks:
        return fits - 1
    if "rotation" not in vocabulary.invariant:
        return fits - LAP_COST
    return fits + CIRCUIT_BONUS * _is_circuit(form, len(vocabulary.directions))


def _is_circuit(form: Form, ring: int) -> bool:
    """Tell whether the legs turn once round the ring, with no doubling back."""
    headings = np.array([leg.terminal for leg in form.legs if leg.terminal < ring])
    turns = (np.roll(headings, -1) - headings + ring // 2) % ring - ring // 2
    return bool(abs(turns.sum()) == ring and np.abs(turns).max() <= 0.375 * ring)


def _cost(form: Form, examples: int) -> float:
    return len(form.legs) * (LEG_COST + LEG_COST_EACH * examples)


def _background(examples: Examples) -> tuple[Indices, Floats]:
    """Return the terminals' counts, and each example's score as independent draws by them."""
    steps = np.concatenate(examples.tables)
    counts = np.bincount(
        steps[np.ptp(steps, axis=1) > 1e-6].argmax(axis=1), minlength=steps.shape[1]
    )
    if examples.vocabulary.directions or not counts.any():
        counts[:] = 1
    shares = counts / counts.sum()
    logs = np.array([log_of(np.einsum("st,t->s", own, shares)).sum() for own in examples.tables])
    return counts, logs + geometric_logs(examples.lengths) - _LAST_RESORT


def _best_addition(
    examples: Examples, seeds: dict[Form, Floats], forms: list[Form], fits: list[Floats]
) -> Form | None:
    """Refine the best open seed and the best lap, on the examples that they fit best of all."""
    owned = np.bincount(np.argmax(fits, axis=0), minlength=len(fits)) + 0.5
    now = np.logaddexp.reduce(fits + np.log(owned / owned.sum())[:, None])
    bar = np.max(fits, axis=0)

    def worth(form: Form, own: Floats) -> float:
        mixed = np.logaddexp(own - now + np.log(_SHARES), np.log1p(-_SHARES))
        return mixed.sum(axis=1).max() - _cost(form, len(own))

    worths = {}
    for lap in (False, True):
        if useful := [seed for seed in seeds if seed.lap == lap and (seeds[seed] > bar).any()]:
            seed = max(useful, key=lambda seed: worth(seed, seeds[seed]))
            form = _refined(examples.cut(seed, examples.everyone[seeds[seed] > bar]), True).form
            worths[form] = worth(form, _fits(examples, form))
    best = max(worths, key=worths.__getitem__, default=None)
    return best if best and (not forms or worths[best] > 0) else None


def _share_out(examples: Examples, forms: list[Form], fits: list[Floats]) -> list[Cuts]:
    """Give each example to its best form, and drop the forms that get none."""
    owners = np.argmax(fits, axis=0)
    return [
        examples.cut(form, examples.everyone[owners == at])
        for at, form in enumerate(forms, 1)
        if at in owners
    ]


def _refined(cuts: Cuts, reshape: bool) -> Cuts:
    """Measure the legs again and, to reshape, add and then drop legs for as long as that pays."""

    def settled(own: Cuts) -> Cuts:
        for _ in range(2):
            own = own.again(own.measured())
        return own

    def worth(own: Cuts) -> float:
        return own.fits.sum() - _cost(own.form, len(own.rows))

    def longer(own: Cuts) -> Iterator[Cuts]:
        yield settled(own.again(own.with_another_leg()) if len(own.form.legs) < MOST_LEGS else own)

    def shorter(own: Cuts) -> Iterator[Cuts]:
        legs, lap = own.form
        fewer = (Form(legs[:at] + legs[at + 1 :], lap) for at in range(len(legs)) if len(legs) > 1)
        yield settled(max(map(own.again, fewer), key=lambda each: each.scores.sum(), default=own))

    moves = (longer, shorter) * reshape
    return climb(settled(cuts), moves, lambda new, old: worth(new) - worth(old) - 0.1)
