"""The slow reference, for measures, units, templates and operators.

Unlike the product it writes out every combination of the channels, tries every order of a
shuffle, and substitutes arguments as text would.
"""

import math
from dataclasses import dataclass, field
from itertools import permutations, product

import numpy as np

from support.reference import Algebra, Spec, Truly, emission


@dataclass
class RichSpec(Spec):
    """Its further items are ("any",), ("not", symbols), ("both", sides), ("shuffle", items),

    ("call", name, arguments), ("parameter", place), ("mirror", item),
    ("rotate", item, places or None) and ("lasts", item, least seconds, most or None, mean or None).
    """

    # Each is a source, its bands, and its noise.
    measures: list = field(default_factory=list)
    every: int = 2
    parameters: dict = field(default_factory=dict)
    # Whether a side of `&` chooses between channels, where the best tree picks one of them.
    crosses: bool = False

    @property
    def channels(self):
        return [own for own in (self.terminals, *(bands for _, bands, _ in self.measures)) if own]

    def moved(self, symbol, pose):
        for source, bands, _ in self.measures:
            if symbol in bands and source == "turn" and pose[1]:
                return bands[-1 - bands.index(symbol)]
        return self.turned(symbol, *pose)


def _likelihood(spec, true, step):
    """`true` has a symbol for each channel."""
    if isinstance(step, Truly):
        return (step.terminal in true) * _likelihood(spec, true, step.step)
    if step is None:
        return 1.0
    seen = dict.fromkeys(step.split("&"), 1.0) if isinstance(step, str) else step
    rates = {band: rate for _, bands, rate in spec.measures for band in bands}
    result = 1.0
    for symbol, own in zip(true, spec.channels, strict=True):
        if symbol in rates:
            chances = {s: 1 - rates[s] if s == symbol else rates[s] / (len(own) - 1) for s in own}
        else:
            chances = {each: emission(spec, symbol, each) for each in spec.symbols}
        if len(spec.channels) == 1 or chances.keys() & seen.keys():
            result *= sum(chance * seen.get(each, 0) for each, chance in chances.items())
    return result


def _substituted(item, arguments):
    if isinstance(item, tuple) and item[:1] == ("parameter",):
        return arguments[item[1]]
    if isinstance(item, tuple | list):
        return type(item)(_substituted(each, arguments) for each in item)
    return item


class RichAlgebra(Algebra):
    """In place of `leaf`, items are given the pose that they stand in."""

    def __init__(self, spec, steps, prefix, best):
        super().__init__(spec, len(steps) + 1, best)
        self.truths = list(product(*spec.channels))
        self.readings = np.array(
            [np.diag([_likelihood(spec, true, step) for step in steps], 1) for true in self.truths],
            float,
        )
        self.readings[:, -1, -1] = prefix
        self.values, self.bodies, self.steps = {}, {}, {}

    def item(self, item, pose):
        spec, (turn, mirrored) = self.spec, pose
        match item:
            case ("t", _) | ("both", _):
                return self._step(item, pose)
            case ("any",) if len(spec.channels) > 1:
                return self._step(item, pose)
            case ("any",):
                return self._one_of(spec.channels[0], pose)
            case ("not", symbols):
                return self._one_of(self._others(symbols), pose)
            case ("n", name):
                return self.item(("call", name, []), pose)
            case ("call", name, arguments):
                key = repr((name, arguments, pose))
                if key not in self.bodies:
                    self.bodies[key] = _substituted(spec.rules[name], arguments), pose
                return self.values.get(key, 0 * self.one)
            case ("mirror", inner):
                return self.item(inner, (turn, not mirrored))
            case ("rotate", inner, None):
                ring = range(len(spec.ring))
                return self.plus(self.item(("rotate", inner, k), pose) / len(ring) for k in ring)
            case ("rotate", inner, places):
                turn += -places if mirrored else places
                return self.item(inner, (turn % len(spec.ring), mirrored))
            case ("shuffle", items):
                orders = list(permutations([self.item(each, pose) for each in items]))
                return self.plus(self.times(order) / len(orders) for order in orders)
            case ("lasts", inner, least, most, mean):
                count = max(1, math.floor(least / spec.every + 0.5)) if least else 0
                if mean:
                    chance = 1 - 1 / (mean / spec.every - count + 1)
                    return self.item(("least", inner, count, chance), pose)
                return self.item(("between", inner, count, most // spec.every), pose)
        return super().item(item, pose)

    def _others(self, symbols):
        [own] = (each for each in self.spec.channels if symbols[0] in each)
        return [each for each in own if each not in symbols]

    def _one_of(self, symbols, pose):
        return self.plus(self._step(("t", each), pose) / len(symbols) for each in symbols)

    def _step(self, item, pose):
        """One terminal, with what goes wrong on the way to the sensor."""
        if (key := repr((item, pose))) not in self.steps:
            spec = self.spec
            density = self._density(item, pose)
            once = np.tensordot(density, self.readings, 1) / density.sum()
            anything = self.readings.mean(axis=0)
            if len(spec.channels) == 1:
                anything = self.plus(self.readings / len(self.truths))
            extra = self.plus([(1 - spec.spurious) * self.one, spec.spurious * anything])
            held = self.times([once, self.star(spec.repeat * once)]) * (1 - spec.repeat)
            kept = self.plus([spec.dropped * self.one, (1 - spec.dropped) * held])
            self.steps[key] = self.times([extra, kept]) * density.mean()
        return self.steps[key]

    def _density(self, item, pose):
        """Return each truth's probability in one step, over its probability under `.`."""
        spec = self.spec
        match item:
            case ("t", symbol):
                [own] = (each for each in spec.channels if symbol in each)
                return len(own) * np.array(
                    [spec.moved(symbol, pose) in t for t in self.truths], float
                )
            case ("any",):
                return np.ones(len(self.truths))
            case ("not", symbols):
                return np.mean([self._density(("t", s), pose) for s in self._others(symbols)], 0)
            case ("both", sides):
                return np.prod([self._density(each, pose) for each in sides], 0)
            case ("n", name):
                return self._density(("group", spec.rules[name]), pose)
            case ("group", choice):
                total = 1 if spec.normalize == "global" else sum(w for _, w in choice)
                return sum(w / total * self._density(only, pose) for [only], w in choice)
            case ("mirror", inner):
                return self._density(inner, (pose[0], not pose[1]))
            case ("rotate", inner, places):
                return self._density(inner, (pose[0] + (-places if pose[1] else places), pose[1]))
        raise AssertionError(item)

    def whole(self, rounds):
        """Return the start symbol's matrix, or None if the iteration does not settle."""
        for _ in range(rounds):
            starts = [self.item(("n", "S"), pose) for pose in self.spec.poses]
            known, settled = len(self.bodies), True
            for key, (alternatives, pose) in reversed(list(self.bodies.items())):
                new = self.choice(alternatives, pose)
                if not new.max() < 1e9:
                    return None
                settled &= bool((abs(new - self.values.get(key, -1)) <= 1e-13 * new).all())
                self.values[key] = new
            if settled and known == len(self.bodies):
                return self.plus(starts) / len(starts)
        return None


def total_weight(spec, rounds=3000):
    with np.errstate(all="ignore"):
        found = RichAlgebra(spec, [], prefix=True, best=False).whole(rounds)
    return None if found is None else found.item()


def probability(spec, steps, prefix=False, best=False):
    total = total_weight(spec) if spec.normalize == "global" else 1
    return RichAlgebra(spec, steps, prefix, best).whole(3000)[0, -1] / total
