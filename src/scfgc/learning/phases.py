"""Parts that each pass through some phases. A phase has its own mix of every channel's symbols.

A label on a whole track is a part that never changes. The counting is the engine's: the examples
are laid end to end, with a step of one more part between them, and parsed as one sequence.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..compiler.grammar import Grammar
from ..compiler.pipeline import lower
from ..runtime.alphabet import Likelihoods
from ..runtime.tables import Floats
from ..tracking.arrays import Indices
from .counts import production_counts
from .spelling import Names, again, choice, spelt

UNKNOWN = -1
# Added to the count of every move between phases, and shared among each channel's symbols.
_MOVE_PRIOR = 0.05
_SYMBOL_PRIOR = 1.0
# A symbol with less of a phase than this is left to the channel's noise.
_RARE = 0.01


class Example(NamedTuple):
    """Tables with a row for each step. A channel goes by its symbols."""

    channels: Mapping[tuple[str, ...], Floats]
    # How much of each part's truth lies in the step.
    truth: Floats

    @property
    def parts(self) -> Indices:
        return np.where(self.truth.any(axis=1), self.truth.argmax(axis=1), UNKNOWN)

    def piece(self, steps: Indices) -> "Example":
        return Example({key: own[steps] for key, own in self.channels.items()}, self.truth[steps])


class Layout(NamedTuple):
    channels: tuple[tuple[str, ...], ...]
    phases: int
    # Whether one part may follow another.
    changes: bool
    # The channels whose symbols count alike from either end, as a mirror's turns do.
    mirrored: frozenset[tuple[str, ...]] = frozenset()
    # Whether the phases start as bands of the first channel, and not as stretches of time.
    by_band: bool = False


class Batch:
    """Examples end to end, each followed by a step in the part that stands between them."""

    def __init__(self, examples: Sequence[Example], layout: Layout) -> None:
        def joined(tables: list[Floats]) -> Floats:
            return np.vstack([row for own in tables for row in (own, np.zeros(own.shape[1]))])

        self.truth = joined([each.truth for each in examples])
        self.tables = [joined([each.channels[key] for each in examples]) for key in layout.channels]
        self.between = self.truth.shape[1]
        self.parts = np.concatenate([np.append(each.parts, self.between) for each in examples])


@dataclass(frozen=True)
class Network:
    """Expected counts. A state is a part's phase, and the last stands between examples."""

    layout: Layout
    # States by states, and for each channel, states by symbols.
    moves: Floats
    symbols: list[Floats]

    @staticmethod
    def fitted(batch: Batch, layout: Layout, rounds: int) -> "Network":
        """The first guess gives each phase an equal share of each stay in a part."""
        known, count = np.flatnonzero(batch.parts != UNKNOWN), batch.between * layout.phases + 1
        parts = batch.parts[known]
        firsts = np.flatnonzero(np.diff(parts, prepend=UNKNOWN))
        sizes = np.diff(firsts, append=len(parts))
        along = (np.arange(len(parts)) - firsts.repeat(sizes) + 0.5) / sizes.repeat(sizes)
        for part in range(batch.between * layout.by_band):
            table = batch.tables[0][known[parts == part]]
            bands = _shares(table) @ np.arange(table.shape[1])
            along[parts == part] = bands.argsort(kind="stable").argsort() / len(bands)
        states = np.minimum(parts * layout.phases + (along * layout.phases).astype(int), count - 1)
        moves, chosen = np.zeros((count, count)), np.eye(count)[states]
        np.add.at(moves, (np.roll(states, 1), states), 1)
        symbols = [chosen.T @ _shares(table[known] + 1e-300) for table in batch.tables]
        network = Network(layout, moves, symbols)
        for _ in range(rounds):
            network = network._counted(batch, batch.parts)[0]
        return network

    def posterior(self, batch: Batch, told: bool = False) -> Floats:
        """Return each step's chance of each part. Unless it is `told`, it sees no labels."""
        parts = np.where(told | (batch.parts == batch.between), batch.parts, UNKNOWN)
        return self._counted(batch, parts)[1] @ np.eye(batch.between + 1)[self._owners, :-1]

    @property
    def _owners(self) -> Indices:
        return np.arange(len(self.moves)) // self.layout.phases

    def _mixes(self) -> list[Floats]:
        return [
            _shares(own + own[:, ::-1] * (key in self.layout.mirrored) + _SYMBOL_PRIOR / len(key))
            for key, own in zip(self.layout.channels, self.symbols, strict=True)
        ]

    def _weights(self) -> tuple[Floats, Floats, Floats]:
        """Return the weights of moves within a part, and of leaving and entering one at a state."""
        same = self._owners[:, None] == self._owners
        within, across = (self.moves + _MOVE_PRIOR) * same, self.moves * ~same
        within[-1] = 0
        return within, across.sum(axis=1) + _MOVE_PRIOR, across.sum(axis=0) + _MOVE_PRIOR

    def _chances(self) -> Floats:
        """How a part is entered does not depend on the one before, so that it can be a rule."""
        owners, (within, leaving, entering) = self._owners, self._weights()
        members = np.eye(owners[-1] + 1)[owners]
        allowed = np.full((len(members.T),) * 2, self.layout.changes)
        allowed[-1] = allowed[:, -1] = True
        np.fill_diagonal(allowed, False)
        order = _shares((members.T @ self.moves @ members + _MOVE_PRIOR) * allowed)
        entries = entering / (entering @ members)[owners]
        return _shares(within + leaving[:, None] * order[owners][:, owners] * entries)

    def _counted(self, batch: Batch, parts: Indices) -> tuple["Network", Floats]:
        """One round of EM. Also return each step's posterior over the states."""
        chances, mixes, owners = self._chances(), self._mixes(), self._owners
        grammar = Grammar()
        names = [grammar.add_name(f"S{state}") for state in range(len(owners))]
        steps = [grammar.add_terminal(name) for name in names]
        moves = np.nonzero(chances)
        for state, to in zip(*moves, strict=True):
            chance = Fraction(chances[state, to]) / (2 if state == len(names) - 1 else 1)
            grammar.add(names[state], (steps[to], names[to]), chance)
        grammar.start = names[-1]
        grammar.add(grammar.start, (), Fraction(1, 2))
        parser = lower(grammar)
        fits = [table @ mix.T for table, mix in zip(batch.tables, mixes, strict=True)]
        table = np.prod(fits, axis=0) * ((parts[:, None] == owners) | (parts == UNKNOWN)[:, None])
        table[:, -1] = parts == batch.between
        evidence = parser.encode(Likelihoods(_shares(table), np.zeros(len(table))))
        found = parser.inside_outside.expect(evidence)
        counts = np.zeros_like(chances)
        counts[moves] = production_counts(parser.tables, *found[1:3])[:-1]
        symbols = [
            mix * ((found.filled / np.maximum(fit, 1e-300)).T @ own)
            for own, mix, fit in zip(batch.tables, mixes, fits, strict=True)
        ]
        return Network(self.layout, counts, symbols), found.filled

    def rules(self, part: int, head: str, stem: str, names: Names) -> Iterator[str]:
        """Yield a part's rule and those of its phases, whose names begin with `_`."""
        (within, leaving, entering), mixes = self._weights(), self._mixes()
        states = np.flatnonzero(self._owners == part).tolist()
        called = {at: names.new(f"_{stem}{number}") for number, at in enumerate(states, 1)}
        yield choice(f"\n{head} -> ", [(called[at], entering[at]) for at in states])
        for at in states:
            others = [to for to in states if to != at and within[at, to] > 4 * _MOVE_PRIOR]
            ways = [*((called[to], within[at, to]) for to in others), ("ε", leaving[at])]
            step = names.new(f"{called[at]}Step")
            stay = f"{called[at]} -> {step}+@{again(max(within[at, at] / sum(n for _, n in ways), 0.01))}"
            yield choice(f"{stay} ", ways) if others else stay
            text = f"{step} -> "
            for number, (key, mix) in enumerate(zip(self.layout.channels, mixes, strict=True)):
                shares = zip(map(spelt, key), mix[at].round(3).tolist(), strict=True)
                usual = [each for each in shares if each[1] >= min(_RARE, mix[at].max() / 2)]
                text = choice(text + f" \\\n{' ' * len(step)}    & " * bool(number), usual)
            yield text


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum(axis=1, keepdims=True)
