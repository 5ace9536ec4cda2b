"""A network of phases, as rules. Their names begin with `_`, so `segment` passes over them."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..language.syntax import EPSILON
from .gauges import Gauges
from .phases import MOVE_PRIOR, Network
from .spelling import Names, choice, spelt

# A symbol with less of a phase than this is left to the channel's noise.
_RARE = 0.01


class PhaseWriter:
    """Writes one grammar. `names` holds those that it may not take."""

    def __init__(self, network: Network, gauges: Gauges, names: Names) -> None:
        self._network, self._gauges, self._names = network, gauges, names

    def track(self, parts: Sequence[str]) -> Iterator[str]:
        """Yield a whole track's rules. A part with several roles takes its phases as an argument."""
        roles, order, new = self._network.roles, self._network.weights.order, self._names.new
        pairs = list(zip(roles.befores[:-1].tolist(), roles.parts[:-1].tolist(), strict=True))
        varied = [part for part in range(len(parts)) if (roles.parts == part).sum() > 1]
        stems = [
            f"{parts[part]}After{parts[before]}" if part in varied else parts[part]
            for before, part in pairs
        ]
        onwards = [*(new(f"_From{stem}") for stem in stems), EPSILON]
        heads = [
            new(f"_{stem}") if part in varied else parts[part]
            for stem, (_, part) in zip(stems, pairs, strict=True)
        ]

        def ways(role: int) -> list[tuple[str, float]]:
            return [(onwards[to], order[role, to]) for to in np.flatnonzero(order[role])]

        yield "\n# The order of the parts. `_FromA` is the part A and all that follows it."
        yield choice(f"{new('Track')} -> ", ways(-1))
        for role, (_, part) in enumerate(pairs):
            stay = f"{parts[part]}({heads[role]})" if part in varied else parts[part]
            yield choice(f"{onwards[role]} -> {stay} ", ways(role))
        if varied:
            phases = new("Phases")
            yield "\n# Which phases these parts go through depends on what came before."
            yield from (f"{parts[part]}({phases}) -> {phases}" for part in varied)
        for role, (head, stem) in enumerate(zip(heads, stems, strict=True)):
            yield from self.role(role, head, stem)

    def role(self, role: int, head: str, stem: str) -> Iterator[str]:
        """Yield `head`, which enters one of a role's phases, and the rules of those."""
        within, leaving, _, entering = self._network.weights
        states = np.flatnonzero(self._network.owners == role).tolist()
        called = {at: self._names.new(f"_{stem}{n}") for n, at in enumerate(states, 1)}
        yield choice(f"\n{head} -> ", [(called[at], entering[at]) for at in states])
        for at in states:
            others = [to for to in states if to != at and within[at, to] > 4 * MOVE_PRIOR]
            ways = [*((called[to], within[at, to]) for to in others), (EPSILON, leaving[at])]
            step = self._names.new(f"{called[at]}Step")
            more = max(within[at, at] / sum(weight for _, weight in ways), 0.01)
            stay = f"{called[at]} -> {step}+@{self._gauges.mean(more)}"
            yield choice(f"{stay} ", ways) if others else stay
            yield self._step(step, at)

    def _step(self, name: str, state: int) -> str:
        text, channels = f"{name} -> ", self._network.layout.channels
        for number, (key, mixes) in enumerate(zip(channels, self._network.mixes, strict=True)):
            shares = zip(map(spelt, key), mixes[state].round(3).tolist(), strict=True)
            usual = [each for each in shares if each[1] >= min(_RARE, mixes[state].max() / 2)]
            text = choice(text + f" \\\n{' ' * len(name)}    & " * bool(number), usual)
        return text
