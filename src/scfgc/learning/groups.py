"""Finds groups of symbols that seldom let another symbol in among them."""

from collections.abc import Mapping

import numpy as np

from .chains import Word

_LARGEST = 8


def tight_groups(words: Mapping[Word, int]) -> list[Word]:
    """Grow a group from each symbol. Keep those at which its breaks fall, the greatest fall first.

    A break is each run of the group's symbols in an example, after the first.
    """
    symbols = sorted({each for word in words for each in word})
    place, weights = {each: at for at, each in enumerate(symbols)}, np.array([*words.values()])
    counts, touches = np.zeros((len(symbols), len(words))), np.zeros((len(symbols),) * 2)
    for column, (word, weight) in enumerate(words.items()):
        codes = np.array([place[each] for each in word], int)
        np.add.at(counts[:, column], codes, 1)
        np.add.at(touches, (codes[:-1], codes[1:]), weight)
    alone, between = counts @ weights - touches.diagonal(), touches + touches.T
    falls: dict[Word, float] = {}
    for seed in range(len(symbols)):
        group, runs, most = [seed], alone[seed], 0.0
        while len(group) < min(_LARGEST, len(symbols) - 1):
            joins = between[group].sum(axis=0)
            breaks = runs + alone - joins - (counts + counts[group].sum(axis=0) > 0) @ weights
            breaks[group], breaks[joins == 0] = np.inf, np.inf
            if breaks[best := int(breaks.argmin())] == np.inf:
                break
            group, runs = [*group, best], runs + alone[best] - joins[best]
            if breaks[best] < most / 2:
                key = tuple(symbols[at] for at in sorted(group))
                falls[key], most = max(most - breaks[best], falls.get(key, 0)), 0.0
            most = max(most, breaks[best])
    return sorted(falls, key=lambda key: (len(key), -falls[key]))
