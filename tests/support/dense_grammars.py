"""Seeded grammars in Chomsky form, with nearly all the rules that they could have."""

import random

from support import reference


def dense_spec(seed):
    """Every name has every pair of names, or all but a few, and every terminal."""
    generator = random.Random(seed)
    names, ring = list("SABCDE"[: 4 + seed % 3]), list("abc")

    def alternatives():
        pairs = [[("n", left), ("n", right)] for left in names for right in names]
        kept = generator.sample(pairs, len(pairs) - 2 * (seed % 2))
        weights = [(body, generator.randint(1, 9)) for body in kept]
        weights += (([("t", each)], generator.randint(5, 9) * len(pairs)) for each in ring)
        if seed % 4 == 3:
            weights.append(([("n", generator.choice(names))], len(pairs)))
        return weights

    rules = {name: alternatives() for name in names}
    return reference.Spec(rules, ring, normalize="local", rotation=seed % 4 == 2)
