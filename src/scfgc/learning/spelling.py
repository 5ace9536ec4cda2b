"""The pieces that learnt grammars are written with: names, choices and lengths."""

import math
import re
from collections.abc import Iterable

from ..language.syntax import quote
from ..tracking.arrays import Indices

WIDTH = 100
NEGLIGIBLE = 0.02
# As if this many more examples had been seen, whose lengths vary by this share.
PRIOR_EXAMPLES = 3
PRIOR_SPREAD = 0.25


class Names:
    """Hands out names for rules. No two are alike, even without regard to case."""

    def __init__(self, terminals: Iterable[str] = ()) -> None:
        self._terminals, self._taken = set(terminals), set[str]()

    def new(self, wanted: str) -> str:
        name, number = wanted, 1
        while name.casefold() in self._taken or name in self._terminals:
            name = f"{wanted}_{(number := number + 1)}"
        self._taken.add(name.casefold())
        return name


def words_of(symbol: str) -> list[str]:
    return re.findall(r"[^\W_]+", symbol)


def title(symbol: str) -> str:
    """Turn `cut_tomato` into `CutTomato`."""
    name = "".join(word[0].upper() + word[1:] for word in words_of(symbol))
    return name if name[:1].isupper() else f"Step{name}"


def spelt(terminal: str) -> str:
    """Only a lower-case word goes bare, and no terminal can be taken for a rule's name."""
    bare = re.fullmatch("[a-z][a-z0-9_]*", terminal) and terminal != "cycle"
    return terminal if bare else quote(terminal)


def choice(before: str, weights: Iterable[tuple[str, float]]) -> str:
    """Return `before` and then a group of alternatives, the commonest first, in full lines."""
    ranked = sorted(weights, key=lambda each: -each[1])
    if len(ranked) == 1:
        return before + ranked[0][0]
    lines, margin = [before + "("], len(before.rpartition("\n")[2])
    for place, (code, weight) in enumerate(ranked):
        item = f"{code} [{weight:.0f}]" if weight >= 100 else f"{code} [{weight:.3g}]"
        if place and len(lines[-1].rpartition("\n")[2]) + len(item) + 4 > WIDTH:
            lines.append(" " * margin + f"| {item}")
        else:
            lines[-1] += " | " * bool(place) + item
    return "\n".join(lines) + ")"


def lasting(
    symbol: str, durations: Indices, most_stages: int, steadiness: float = 1.0, drift: float = 0.0
) -> str:
    """A length is a sum of geometric stages, as many as give it the variance that was seen.

    In new examples it may be off by a further share, the `drift`, however many were seen.
    """
    mean, count = durations.mean(), len(durations)
    prior = PRIOR_EXAMPLES * (PRIOR_SPREAD * mean) ** 2
    variance = (steadiness * durations.var() * count + prior) / (count + PRIOR_EXAMPLES)
    variance += (drift * mean) ** 2
    stages = min(max(round(mean**2 / (variance + mean)), 1), math.floor(mean), most_stages)
    code = run(symbol, 1, mean / stages - 1)
    return code if stages == 1 else f"{code if code == symbol else f'({code})'}{{{stages}}}"


def run(symbol: str, least: int, more: float) -> str:
    if more < NEGLIGIBLE:
        return symbol if least == 1 else f"{symbol}{{{least}}}"
    return f"{symbol}{'+' if least == 1 else f'{{{least},}}'}@{again(more)}"


def again(mean: float) -> str:
    """Spell the `@p` that repeats something this many more times, on average."""
    return str(round(mean / (mean + 1), 1 + max(math.ceil(math.log10(mean + 1)), 1)))


def chance(share: float) -> str:
    """Spell a probability that is neither 0 nor 1, with two digits of its smaller side."""
    return f"{share:.{1 - math.floor(math.log10(min(share, 1 - share)))}f}"
