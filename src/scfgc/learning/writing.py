"""From one label's forms to the text of its grammar."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..language.printer import format_text
from .forms import Mixture
from .legs import Cuts, Indices
from .matching import matched_legs
from .spelling import NEGLIGIBLE, again, lasting, run, spelt
from .vocabulary import Vocabulary, heading

# Legs within this many degrees of the first of them make a stretch.
_GENTLE = 30
_MOST_STAGES = 40
# Tracks often come from a few movers, and the next one's legs differ by about this share.
_TRACK_DRIFT = 0.1


class _Item(NamedTuple):
    code: str
    remark: str = ""


def grammar_text(label: str, mixture: Mixture) -> str:
    return format_text("\n".join(_lines(label, mixture)))


def _lines(label: str, mixture: Mixture) -> Iterator[str]:
    vocabulary, lengths = mixture.examples.vocabulary, mixture.examples.lengths
    forms = {
        f"{'Lap' if own.form.lap else 'Form'}{at}": own for at, own in enumerate(mixture.forms, 1)
    }
    yield heading(label, len(lengths))
    if any(leg.mean > 2 for own in mixture.forms for leg in own.form.legs):
        yield "# A leg `(a+@p){k}` is at least k steps of a, and k/(1 - p) on average."
    stray = "Stray" * vocabulary.for_tracks
    choices = [f"{stray} {name} {stray} [{len(own.rows)}]" for name, own in forms.items()]
    spare = 0.01 if vocabulary.for_tracks else 0.5
    anything = "Any" if (mixture.counts == 1).all() else "Usual"
    choices.append(
        f"{anything}*@{again(lengths.mean() + 0.5)} [{mixture.unexplained + spare}]  # any other"
    )
    yield "Start -> " + "\n| ".join(choices)
    for name, own in forms.items():
        yield from _form_rules(name, own, vocabulary)
    if anything == "Usual":
        seen = sorted(zip(-mixture.counts, vocabulary.terminals, strict=True))
        yield "\n# The symbols, as often as the examples have them."
        yield "Usual -> " + " | ".join(f"{spelt(each)} [{-n}]" for n, each in seen if n)


def _form_rules(name: str, cuts: Cuts, vocabulary: Vocabulary) -> Iterator[str]:
    measured = [(leg.terminal, cuts.durations(at)) for at, leg in enumerate(cuts.form.legs)]
    places = [terminal for terminal, own in measured if own.any()]
    durations = [own for _, own in measured if own.any()]
    symbols, turns = [spelt(vocabulary.terminals[at]) for at in places], _turns(places, vocabulary)
    leg = partial(_leg, drift=_TRACK_DRIFT * vocabulary.for_tracks)
    items = list(map(leg, symbols, durations, turns, _steadiness(places, durations, cuts)))
    if cuts.form.lap and len(items) > 1:
        extra = max(cuts.legs_passed.mean() - len(items), 0) + len(items) / 4
        yield "\n# It starts on any leg, and goes round at least once."
        items[0] = items[0]._replace(code=f"cycle({items[0].code}")
        items[-1] = items[-1]._replace(code=f"{items[-1].code})@{again(extra)}")
        yield f"{name} -> {_chain(items)}"
        return
    pairs = []
    for number, (first, last) in enumerate(matched_legs(durations, vocabulary.for_tracks), 1):
        pair, one, other = f"{name}Pair{number}", symbols[first], symbols[last]
        leasts, slack, more = _pair_lengths(durations[first], durations[last])
        opening = _Item(run(one, leasts[0], slack), turns[first])
        closing = _Item(run(other, leasts[1], slack), turns[last])
        weights = max(round(more * len(cuts.rows)), 1), len(cuts.rows)
        core = _chain(
            [
                opening,
                *items[first + 1 : last],
                closing._replace(code=f"{closing.code} [{weights[1]}]"),
            ]
        )
        pairs.append(
            f"\n# The legs of {one} and {other} grow together.\n{pair} -> {one} {pair} {other} [{weights[0]}]\n| {core}"
        )
        items[first : last + 1] = [_Item(pair), *[_Item("")] * (last - first)]
    yield f"\n{name} -> {_chain(items)}"
    yield from reversed(pairs)


def _chain(items: list[_Item]) -> str:
    """Give each item its own line, if any has a remark."""
    items = [item for item in items if item.code]
    if not any(item.remark for item in items):
        return " ".join(item.code for item in items)
    ends = [" \\"] * (len(items) - 1) + [""]
    return "\n".join(
        code + end + f"  # {remark}" * bool(remark)
        for (code, remark), end in zip(items, ends, strict=True)
    )


def _turns(places: list[int], vocabulary: Vocabulary) -> list[str]:
    """Describe the turn into each leg."""
    ring, turns = len(vocabulary.directions), [""] * len(places)
    for at in range(1, len(places)):
        if max(places[at - 1 : at + 1]) < ring and (change := places[at] - places[at - 1]):
            degrees = round(360 * change / ring + 180) % 360 - 180
            turns[at] = (
                "back"
                if degrees == -180
                else f"{'right' if degrees > 0 else 'left'} {abs(degrees)} degrees"
            )
    return turns


def _steadiness(places: list[int], durations: list[Indices], cuts: Cuts) -> list[float]:
    """Return the share of each leg's variance to keep.

    Where a gentle bend falls is vague, so the legs of a nearly straight stretch vary more than it.
    """
    ring = len(cuts.examples.vocabulary.directions)
    if cuts.form.lap or not ring or max(places) >= ring:
        return [1.0] * len(places)
    firsts = [0]
    for at, place in enumerate(places):
        apart = abs(place - places[firsts[-1]])
        if 360 * min(apart, ring - apart) > _GENTLE * ring:
            firsts.append(at)
    shares = []
    for stretch in np.split(np.array(durations), firsts[1:]):
        whole, parts = stretch.sum(axis=0).var(), stretch.var(axis=1).sum()
        shares += [whole / parts if whole < parts else 1.0] * len(stretch)
    return shares


def _leg(symbol: str, durations: Indices, turn: str, steadiness: float, drift: float) -> _Item:
    present = durations[durations > 0]
    mean, code = present.mean(), lasting(symbol, present, _MOST_STAGES, steadiness, drift)
    remarks = [turn, f"about {mean:.0f} steps" * (round(mean) > 1)]
    if (share := len(present) / len(durations)) < 1 - NEGLIGIBLE:
        code = f"{code if code == symbol else f'({code})'}?@{max(share, 0.01):.2f}"
    return _Item(code, ", ".join(filter(None, remarks)))


def _pair_lengths(one: Indices, other: Indices) -> tuple[tuple[int, int], float, float]:
    """Return the legs' least lengths, the mean steps that each adds alone, and that both add."""
    differences, shorter = one - other, np.minimum(one, other)
    variance = (differences.var() + 0.5 / len(one)) / 2
    slack, offset = (math.sqrt(1 + 4 * variance) - 1) / 2, round(differences.mean())
    least = max(round(shorter.mean() - 3 * shorter.std()), 1)
    more = max(min(one.mean(), other.mean()) - least - slack, 0.5)
    return (least + max(offset, 0), least + max(-offset, 0)), slack, more
