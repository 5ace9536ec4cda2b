"""Parts that each pass through some phases. A phase has its own mix of every channel's symbols.

A label on a whole track is a part that never changes. The counting is the engine's: the examples
are laid end to end, with a step of one more part between them, and parsed as one sequence.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..compiler.grammar import Body, Grammar
from ..compiler.pipeline import lower
from ..runtime.alphabet import Likelihoods
from ..runtime.parser import Parser
from ..runtime.tables import Floats
from ..tracking.arrays import Indices
from .batches import UNKNOWN, Batch, Example, Layout, Roles
from .counts import production_counts

# Added to the count of every move.
MOVE_PRIOR = 0.05
# So many steps are shared evenly among the symbols of each mix.
_SYMBOL_PRIOR = 8.0
_LIKELIHOOD_ROUNDS = 6
_CONTRAST_ROUNDS = 8
# Rounds end early once a usual step's mix changes by less than this.
_SETTLED = 0.001
# Neighbouring steps are alike, so each is worth only this much of an independent one.
_STEP_WORTH = 0.2
# A symbol needs about this many steps for a contrast to move it.
_CONTRAST_PRIOR = 10


class Moves(NamedTuple):
    """Counts or weights. A state is one of a role's phases.

    How a role is entered does not depend on the one before, so that it can be a rule.
    """

    # From state to state within a role, and out of the role at each state.
    within: Floats
    leaving: Floats
    # From role to role, and into the role at each state.
    order: Floats
    entering: Floats


@dataclass(frozen=True)
class Network:
    layout: Layout
    roles: Roles
    # Each state's role.
    owners: Indices
    moves: Moves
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
        owners, pairs = np.arange(count) // layout.phases, np.zeros((count, count))
        np.add.at(pairs, (np.roll(states, 1), states), 1)
        within, members = pairs * (owners[:, None] == owners), np.eye(len(roles.parts))[owners]
        across = pairs - within
        moves = Moves(within, across.sum(axis=1), members.T @ across @ members, across.sum(axis=0))
        chosen = np.eye(count)[states]
        symbols = [chosen.T @ _shares(table[batch.known] + 1e-300) for table in batch.tables]
        return Network(layout, roles, owners, moves, _mixes(symbols))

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
    def weights(self) -> Moves:
        """Zero for a move that is not allowed. A recording may begin and end in any role."""
        parts, same = self.roles.parts, self.owners[:, None] == self.owners
        same[-1] = False
        follows = (self.roles.after[parts][:, parts] == np.arange(len(parts))) & self.layout.changes
        follows[-1] = follows[:, -1] = True
        follows &= parts[:, None] != parts
        within, leaving, order, entering = (each + MOVE_PRIOR for each in self.moves)
        return Moves(within * same, leaving, order * follows, entering)

    @cached_property
    def _chances(self) -> Floats:
        """Names by bodies. The names are the states, then each role's way out, then its way in."""
        (within, leaving, order, entering), members = self.weights, self._members
        count, roles = members.shape
        return _shares(
            np.block(
                [
                    [within, members * leaving[:, None], np.zeros((count, roles))],
                    [np.zeros((roles, count + roles)), order],
                    [members.T * entering, np.zeros((roles, 2 * roles))],
                ]
            )
        )

    @property
    def _members(self) -> Floats:
        return np.eye(len(self.roles.parts))[self.owners]

    def _parser(self, power: float) -> Parser:
        """To come to a state is to take a step in it, which is a terminal. The input ends in the last."""
        grammar, count = Grammar(), len(self.owners)
        names = [grammar.add_name(f"N{at}") for at in range(len(self._chances))]
        bodies: list[Body] = [(grammar.add_terminal(name), name) for name in names[:count]]
        bodies += ((name,) for name in names[count:])
        for at, to in zip(*np.nonzero(self._chances), strict=True):
            grammar.add(names[at], bodies[to], Fraction(self._chances[at, to] ** power))
        grammar.start = names[count - 1]
        grammar.add(grammar.start, (), Fraction(1))
        return lower(grammar)

    def _as_moves(self, productions: Floats) -> Moves:
        """Sort out the counts of the parser's productions."""
        count, roles = self._members.shape
        table, ending = np.zeros_like(self._chances), np.count_nonzero(self._chances[:count])
        table[np.nonzero(self._chances)] = np.delete(productions, ending)
        states, exits, entries = np.split(table, [count, count + roles])
        leaving, entering = states[:, count:].sum(axis=1), entries[:, :count].sum(axis=0)
        return Moves(states[:, :count], leaving, exits[:, -roles:], entering)

    def _counts(
        self, parser: Parser, batch: Batch, told: bool, power: float = 1.0
    ) -> tuple[Moves, list[Floats]]:
        """Return the expected moves and symbols. Unless it is `told`, it sees no labels."""
        fits = [table @ mix.T for table, mix in zip(batch.tables, self.mixes, strict=True)]
        table, parts = np.prod(fits, axis=0) ** power, batch.parts[:, None]
        ends = parts == batch.between
        free = (parts == UNKNOWN) if told else ~ends
        table *= (parts == self.roles.parts[self.owners]) | free
        table[:, -1:] = ends
        evidence = parser.encode(Likelihoods(_shares(table), np.zeros(len(table))))
        found = parser.inside_outside.expect(evidence, wide=True)
        moves = self._as_moves(production_counts(parser.tables, *found[1:3]))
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
        steps = network.moves.within.sum(axis=1) + network.moves.leaving
        if np.average(change, weights=steps) < _SETTLED:
            break
    return network


def _mixes(symbols: list[Floats]) -> list[Floats]:
    return [_shares(own + _SYMBOL_PRIOR / own.shape[1]) for own in symbols]


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum(axis=1, keepdims=True)
