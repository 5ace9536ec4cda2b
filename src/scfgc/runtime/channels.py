"""Steps with a true symbol in each of several channels, and the terminals that describe them.

A terminal gives each channel a distribution, its *factor*. Its likelihood is the product of one
number for each channel, so the product of the channels is never written out.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise

import numpy as np

from .kernels.arithmetic import quiet_log
from .tables import Floats, Tables

# A product of matrices this small stays in the cache, and a BLAS starts no threads for it.
_PRODUCT_CELLS = 1 << 18


def in_small_products(left: Floats, right: Floats) -> Floats:
    """Return `left @ right`, where `left` is tall."""
    found = np.empty((len(left), right.shape[1]))
    rows = max(_PRODUCT_CELLS // max(right.size, 1), 1)
    for first in range(0, len(left), rows):
        np.matmul(left[first : first + rows], right, out=found[first : first + rows])
    return found


class Conjunctions:
    """Tables named `true` have a row for each step, and a column for each true symbol."""

    def __init__(self, tables: Tables) -> None:
        bounds = list(accumulate(map(len, tables.channels), initial=0))
        self.spans = [slice(*pair) for pair in pairwise(bounds)]
        # Terminals by true symbols. Each channel's part of a row sums to 1.
        self.chances = np.zeros((len(tables.terminals), bounds[-1]))
        self.chances[tables.factors[:, 0], tables.factors[:, 1]] = tables.factor_weights
        distinct: list[Floats] = []
        self._factor_of = []
        for span in self.spans:
            own = self.chances[:, span]
            own[~own.any(axis=1)] = 1 / own.shape[1]
            factors, places = np.unique(own, axis=0, return_inverse=True)
            self._factor_of.append(places.ravel() + sum(map(len, distinct)))
            distinct.append(np.pad(factors, ((0, 0), (span.start, bounds[-1] - span.stop))))
        # True symbols by the distinct factors.
        self.factors = np.concatenate(distinct).T.copy()

    def multiply(self, by_factor: Floats, combine: np.ufunc = np.multiply) -> Floats:
        """Return each terminal's likelihood, from each factor's."""
        first, *others = self._factor_of
        found = by_factor[:, first]
        for places in others:
            combine(found, by_factor[:, places], out=found)
        return found

    def logs(self, true_logs: Floats) -> Floats:
        """Return the log of each terminal's likelihood, whatever the range."""
        by_factor = [
            np.logaddexp.reduce(true_logs[:, own > 0] + quiet_log(own[own > 0]), axis=1)
            for own in self.factors.T
        ]
        return self.multiply(np.reshape(by_factor, (len(by_factor), len(true_logs))).T, np.add)

    def fill(self, filled: Floats, true: Floats) -> Floats:
        """From each step's posterior over the terminals, return each channel's own."""
        parts = [ratios @ self.chances[:, span] for span, ratios in self._ratios(filled, true)]
        return np.concatenate(parts, axis=1) * true

    def counts(self, filled: Floats, true: Floats) -> Floats:
        """Return how often each terminal is expected to have been each true symbol."""
        parts = [ratios.T @ true[:, span] for span, ratios in self._ratios(filled, true)]
        return np.concatenate(parts, axis=1) * self.chances

    def _ratios(self, filled: Floats, true: Floats) -> Iterator[tuple[slice, Floats]]:
        for span in self.spans:
            totals = in_small_products(true[:, span], self.chances[:, span].T)
            yield span, filled / np.where(totals > 0, totals, 1)
