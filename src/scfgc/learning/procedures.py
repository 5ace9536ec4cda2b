"""Grammars for sequences of actions: as one chain, or as blocks that are each a chain."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import numpy as np

from ..language.printer import format_text
from .blocks import Tally, find_blocks
from .chains import DISCOUNT, Chain, Word
from .spelling import Names, chance, choice, lasting, spelt, title, words_of
from .vocabulary import heading

MOST_LINES = 80
DEPTH = 3
_MOST_CONTEXTS = 40
# Examples are frame by frame if a symbol lasts this many steps, on average.
_FRAMES = 3
_MOST_STAGES = 3


class Procedure:
    """One label's examples. If they are frame by frame, each run of a symbol is one action."""

    def __init__(self, label: str, examples: Sequence[Word]) -> None:
        self._heading = heading(label, len(examples))
        runs = [[(each, len(list(own))) for each, own in groupby(word)] for word in examples]
        self._durations: dict[str, list[int]] = defaultdict(list)
        if sum(map(len, examples)) >= _FRAMES * sum(map(len, runs)):
            examples = [tuple(each for each, _ in own) for own in runs]
            for each, steps in (run for own in runs for run in own):
                self._durations[each].append(steps)
        self._words = Counter(examples)

    def as_chain(self, depth: int) -> str:
        """Longer contexts are dropped, the least useful first, until the grammar is short."""
        for room in range(_MOST_CONTEXTS * (depth > 1), -1, -2):
            chain = Chain(self._words, depth, room)
            text = self._text(
                "`_A` is the step a and all that follows it, and `_A/B` is b just after a.",
                lambda names, item: chain.rules("Start", names, item, is_open=True),  # noqa: B023
            )
            if text.count("\n") <= MOST_LINES:
                break
        return text

    def as_blocks(self) -> str | None:
        tally = find_blocks(self._words)
        return tally and self._text(
            "Each sub-activity has one turn, and `shuffle` lets those come in any order.",
            lambda names, item: _block_rules(tally, names, item),
        )

    def _text(
        self, remark: str, rules: Callable[[Names, Callable[[str], str]], Iterator[str]]
    ) -> str:
        names = Names()
        names.new("Start")
        actions = {each: names.new(title(each)) for each in sorted(self._durations)}
        lines = [self._heading, f"# {remark}"]
        lines += rules(names, lambda each: actions.get(each) or spelt(each))
        lines += ["\n# How long each action lasts."] * bool(actions)
        for each, name in actions.items():
            steps = np.array(self._durations[each])
            usual = lasting(spelt(each), steps, _MOST_STAGES)
            # The second alternative allows any length.
            other = f"{spelt(each)}+@{chance(1 - 1 / (steps.mean() + 1))}"
            weights = [(usual, len(steps)), (other, DISCOUNT)]
            lines.append(choice(f"{name} -> ", weights) + f"  # about {steps.mean():.0f} steps")
        return format_text("\n".join(lines))


def _block_rules(tally: Tally, names: Names, item: Callable[[str], str]) -> Iterator[str]:
    order = [block for stage in tally.stages for block in stage]
    everything = [each for own in tally.plan.blocks for each in own]
    called = {block: names.new(_name_of(tally.runs[block], everything)) for block in order}
    turns = {block: names.new(f"_{called[block]}Turn") for block in order}
    extra = names.new("_Extra")

    def extras(block: int, turns: int) -> str:
        count = tally.extras_after[block] + 0.5
        return f"{extra}*@{chance(count / (count + turns + 0.5))}"

    stages = [
        f"shuffle({' '.join(turns[block] for block in stage)})" if stage[1:] else turns[stage[0]]
        for stage in tally.stages
    ]
    yield "Start -> " + " \\\n".join([extras(-1, tally.examples), *stages])
    for block in order:
        share = chance((tally.turns[block] + 0.5) / (tally.examples + 1))
        yield f"{turns[block]} -> ({called[block]} {extras(block, tally.turns[block])})?@{share}"
    weights = [(called[block], tally.extras[block] + 0.5) for block in order]
    yield choice(f"{extra} -> ", [*weights, (".", 0.5)])
    for block in order:
        runs = tally.runs[block]
        if len(runs) == 1:
            yield f"{called[block]} -> {' '.join(map(item, *runs))}"
        else:
            yield from Chain(runs).rules(called[block], names, item)


def _name_of(runs: Counter[Word], everything: list[str]) -> str:
    """Name a block by a word that most of its symbols share, or else by its usual first and last."""
    symbols = sorted({each for run in runs for each in run})
    inside = Counter(word for each in symbols for word in dict.fromkeys(words_of(each)))
    anywhere = Counter(word for each in everything for word in set(words_of(each)))
    shared = [
        word for word, n in inside.items() if n > 1 and 2 * n > max(len(symbols), anywhere[word])
    ]
    if shared:
        return title(max(shared, key=lambda word: inside[word] ** 2 / anywhere[word]))
    [(usual, _)] = runs.most_common(1)
    return "To".join(map(title, dict.fromkeys((usual[0], usual[-1]))))
