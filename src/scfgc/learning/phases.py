"""Parts that each pass through some phases. A phase has its own mix of every channel's symbols.

A label on a whole track is a part that never changes. The counting is the engine's: the examples
are laid end to end, with a step of one more part between them, and parsed as one sequence.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..compiler.grammar import Grammar
from ..compiler.pipeline import lower
from ..runtime.alphabet import Likelihoods
from ..runtime.parser import Parser
from ..runtime.tables import Floats
from ..tracking.arrays import Indices
from .counts import production_counts

UNKNOWN = -1
# Added to the count of every move between phases, and shared among each channel's symbols.
MOVE_PRIOR = 0.05
_SYMBOL_PRIOR = 8.0
_LIKELIHOOD_ROUNDS = 6
_CONTRAST_ROUNDS = 8
# Rounds end early once a usual step's mix changes by less than this.
_SETTLED = 0.001
# Neighbouring steps are alike, so each is worth only this much of an independent one.
_STEP_WORTH = 0.2
# A symbol needs about this many steps for a contrast to move it.
_CONTRAST_PRIOR = 10
# A part gets phases of its own after another part if it follows that one so often.
_LEAST_STAYS = 3
_MOST_ROLES = 8


class Example(NamedTuple):
    """Tables with a row for each step. A channel goes by its symbols."""

    channels: Mapping[tuple[str, ...], Floats]
    # How much of each part's truth lies in the step.
    truth: Floats

    @property
    def parts(self) -> Indices:
        return np.where(self.truth.any(axis=1), self.truth.argmax(axis=1), UNKNOWN)

    def piece(self, steps: slice) -> "Example":
        return Example({key: own[steps] for key, own in self.channels.items()}, self.truth[steps])


class Layout(NamedTuple):
    channels: tuple[tuple[str, ...], ...]
    phases: int
    # Whether one part may follow another.
    changes: bool
    # Whether the mixes are shifted to tell the parts apart.
    contrasts: bool
    # The channels whose symbols count alike from either end, as a mirror's turns do.
    mirrored: frozenset[tuple[str, ...]] = frozenset()


class Batch:
    """Examples end to end, each followed by a step in the part that stands between them."""

    def __init__(self, examples: Sequence[Example], layout: Layout) -> None:
        def joined(tables: list[Floats]) -> Floats:
            return np.vstack([row for own in tables for row in (own, np.ones(own.shape[1]))])

        self.tables = [joined([each.channels[key] for each in examples]) for key in layout.channels]
        self.between = examples[0].truth.shape[1]
        self.parts = np.concatenate([np.append(each.parts, self.between) for each in examples])
        self.known = np.flatnonzero(self.parts != UNKNOWN)
        # Where each stay in a part begins, among the known steps.
        self.firsts = np.flatnonzero(np.diff(self.parts[self.known], prepend=UNKNOWN))
        self.stays = self.parts[self.known[self.firsts]]


class Roles:
    """A role is a part as it goes after one other part. The last stands between examples."""

    def __init__(self, batch: Batch) -> None:
        stays, between = batch.stays.tolist(), batch.between
        counts = Counter(pair for pair in pairwise(stays) if between not in pair)
        # A part's commonest role also serves after any part that has none for it.
        usual = dict.fromkeys(range(between), between)
        usual |= {part: before for (before, part), _ in counts.most_common()[::-1]}
        pairs = {(usual[part], part) for part in range(between)}
        for (before, part), count in counts.most_common():
            if count >= _LEAST_STAYS and len(pairs) < _MOST_ROLES:
                pairs.add((before, part))
        pairs = {(between, between), *pairs}
        self.befores, self.parts = np.array(sorted(pairs, key=lambda pair: pair[::-1])).T
        # For each part before and each part, the role.
        self.after = np.empty((between + 1, between + 1), int)
        for role, (before, part) in enumerate(zip(self.befores, self.parts, strict=True)):
            if before == usual.get(part) or part == between:
                self.after[:, part] = role
        self.after[self.befores, self.parts] = np.arange(len(self.parts))


@dataclass(frozen=True)
class Network:
    """A state is one of a role's phases."""

    layout: Layout
    roles: Roles
    # The expected count of each move from state to state.
    moves: Floats
    # For each channel, each state's chance of each symbol.
    mixes: list[Floats]

    @staticmethod
    def fitted(examples: Sequence[Example], layout: Layout) -> "Network":
        """Fit each part's phases to its steps, and then set the parts against each other."""
        batch = Batch(examples, layout)
        network = Network._first_guess(batch, layout)
        network = _settled(network, lambda own: own._likelier(batch), _LIKELIHOOD_ROUNDS)
        if not layout.contrasts:
            return network
        parser = network._parser(_STEP_WORTH)
        return _settled(network, lambda own: own._contrasted(parser, batch), _CONTRAST_ROUNDS)

    @staticmethod
    def _first_guess(batch: Batch, layout: Layout) -> "Network":
        """Give each phase an equal share of each stay in a part."""
        roles, sizes = Roles(batch), np.diff(batch.firsts, append=len(batch.known))
        along = (np.arange(sizes.sum()) - batch.firsts.repeat(sizes) + 0.5) / sizes.repeat(sizes)
        own = roles.after[np.roll(batch.stays, 1), batch.stays].repeat(sizes)
        count = (len(roles.parts) - 1) * layout.phases + 1
        states = np.minimum(own * layout.phases + (along * layout.phases).astype(int), count - 1)
        moves, chosen = np.zeros((count, count)), np.eye(count)[states]
        np.add.at(moves, (np.roll(states, 1), states), 1)
        symbols = [chosen.T @ _shares(table[batch.known] + 1e-300) for table in batch.tables]
        return Network(layout, roles, moves, _mixes(symbols))

    def _likelier(self, batch: Batch) -> "Network":
        moves, symbols = self._counts(self._parser(1), batch, told=True)
        return replace(self, moves=moves, mixes=_mixes(symbols))

    def _contrasted(self, parser: Parser, batch: Batch) -> "Network":
        """Raise a symbol where the labels put more of it than the network would by itself.

        This climbs the likelihood of the labels, given the steps, and not that of the steps.
        """
        wanted, found = (self._counts(parser, batch, e, _STEP_WORTH)[1] for e in (True, False))
        mixes = [
            _shares(mix * np.sqrt((ours + _CONTRAST_PRIOR) / (theirs + _CONTRAST_PRIOR)))
            for mix, ours, theirs in zip(self.mixes, wanted, found, strict=True)
        ]
        return replace(self, mixes=mixes)

    @cached_property
    def owners(self) -> Indices:
        """Each state's role."""
        return np.arange(len(self.moves)) // self.layout.phases

    @cached_property
    def weights(self) -> tuple[Floats, Floats, Floats]:
        """Those of the moves within a role, and of leaving and entering one at each state."""
        same = self.owners[:, None] == self.owners
        within, across = (self.moves + MOVE_PRIOR) * same, self.moves * ~same
        within[-1] = 0
        return within, across.sum(axis=1) + MOVE_PRIOR, across.sum(axis=0) + MOVE_PRIOR

    @cached_property
    def order(self) -> Floats:
        """The weight of each role's going on to each. A recording may begin in any."""
        roles, members = self.roles, np.eye(len(self.roles.parts))[self.owners]
        allowed = roles.after[roles.parts][:, roles.parts] == np.arange(len(roles.parts))
        allowed &= self.layout.changes
        allowed[-1] = allowed[:, -1] = True
        allowed &= roles.parts[:, None] != roles.parts
        return (members.T @ self.moves @ members + MOVE_PRIOR) * allowed

    @cached_property
    def _chances(self) -> Floats:
        """How a role is entered does not depend on the one before, so that it can be a rule."""
        owners, (within, leaving, entering) = self.owners, self.weights
        entries = entering / np.bincount(owners, entering)[owners]
        return _shares(within + leaving[:, None] * _shares(self.order)[owners][:, owners] * entries)

    def _parser(self, power: float) -> Parser:
        """A terminal is a step in a state. Every path has as many moves, so any scale will do."""
        weights = self._chances**power
        weights /= 2 * weights.sum(axis=1).max()
        grammar = Grammar()
        names = [grammar.add_name(f"S{state}") for state in range(len(weights))]
        steps = [grammar.add_terminal(name) for name in names]
        for state, to in zip(*np.nonzero(weights), strict=True):
            grammar.add(names[state], (steps[to], names[to]), Fraction(weights[state, to]))
        grammar.start = names[-1]
        grammar.add(grammar.start, (), Fraction(1, 2))
        return lower(grammar)

    def _counts(
        self, parser: Parser, batch: Batch, told: bool, power: float = 1.0
    ) -> tuple[Floats, list[Floats]]:
        """Return the expected moves and symbols. Unless it is `told`, it sees no labels."""
        fits = [table @ mix.T for table, mix in zip(batch.tables, self.mixes, strict=True)]
        table, parts = np.prod(fits, axis=0) ** power, batch.parts[:, None]
        ends = parts == batch.between
        free = (parts == UNKNOWN) if told else ~ends
        table *= (parts == self.roles.parts[self.owners]) | free
        table[:, -1:] = ends
        evidence = parser.encode(Likelihoods(_shares(table), np.zeros(len(table))))
        found = parser.inside_outside.expect(evidence, wide=True)
        moves = np.zeros_like(self.moves)
        moves[np.nonzero(self._chances)] = production_counts(parser.tables, *found[1:3])[:-1]
        symbols = [
            mix * ((found.filled / np.maximum(fit, 1e-300)).T @ own)
            for own, mix, fit in zip(batch.tables, self.mixes, fits, strict=True)
        ]
        return moves, [
            own + own[:, ::-1] if key in self.layout.mirrored else own
            for key, own in zip(self.layout.channels, symbols, strict=True)
        ]


def _settled(network: Network, improve: Callable[[Network], Network], rounds: int) -> Network:
    for _ in range(rounds):
        before, network = network, improve(network)
        change = np.abs(np.hstack(network.mixes) - np.hstack(before.mixes)).max(axis=1)
        if np.average(change, weights=network.moves.sum(axis=1)) < _SETTLED:
            break
    return network


def _mixes(symbols: list[Floats]) -> list[Floats]:
    return [_shares(own + _SYMBOL_PRIOR / own.shape[1]) for own in symbols]


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum(axis=1, keepdims=True)
