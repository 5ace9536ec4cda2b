"""Every tree above a given probability, by the reference's equations over sets of trees."""

from support import reference


class Forests(dict):
    """By first position, last position and brackets: the best derivation's probability."""

    def __mul__(self, factor):
        return Forests({key: chance * factor for key, chance in self.items()})

    __rmul__ = __mul__

    def __truediv__(self, divisor):
        return self * (1 / divisor)


class _ForestAlgebra(reference.Algebra):
    def __init__(self, spec, size, floor):
        self.spec, self.floor = spec, floor
        self.one = Forests({(place, place, ""): 1.0 for place in range(size)})

    def _best(self, pairs):
        found = Forests()
        for key, chance in pairs:
            if chance > found.get(key, self.floor):
                found[key] = chance
        return found

    def plus(self, terms):
        return self._best(pair for term in terms for pair in term.items())

    def times(self, factors):
        product = self.one
        for factor in factors:
            product = self._best(
                ((first, last, left + right), p * q)
                for (first, middle, left), p in product.items()
                for (start, last, right), q in factor.items()
                if middle == start
            )
        return product

    def star(self, forests):
        total = self.one
        while (more := self.plus([self.one, self.times([total, forests])])) != total:
            total = more
        return total

    def shown(self, forests, pattern):
        return self._best(((i, j, pattern.format(text)), p) for (i, j, text), p in forests.items())


def trees_above(spec, steps, floor):
    """Return each tree's brackets, and the probability of its best derivation."""
    share = 1 / len(spec.poses) / reference.total_weight(spec)
    algebra, found = _ForestAlgebra(spec, len(steps) + 1, floor / share), []

    def reading(true):
        chances = (reference.likelihood(spec, true, step) for step in steps)
        return Forests({(at, at + 1, ""): chance for at, chance in enumerate(chances)})

    for pose in spec.poses:
        values = {("n", name): Forests() for name in spec.rules}
        for name in spec.terminals:
            leaf = algebra.terminal(spec.turned(name, *pose), reading)
            values["t", name] = algebra.shown(leaf, f" {name}")
        before = None
        while values != before:
            before = dict(values)
            for name, alternatives in spec.rules.items():
                bodies = algebra.choice(alternatives, values.__getitem__)
                values["n", name] = algebra.shown(bodies, f" ({name}{{}})")
        found.append(values["n", "S"])
    whole = algebra.plus(found).items()
    return {text[1:]: p * share for (i, j, text), p in whole if (i, j) == (0, len(steps))}
