"""Grammars for sequences of actions: as one chain, or as blocks that are each a chain."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby

import numpy as np

from ..compiler.loading import compile_stored
from ..language.printer import format_text
from .blocks import Tally, find_blocks
from .chains import DISCOUNT, Chain, Word
from .spelling import Names, chance, choice, lasting, spelt, title, words_of
from .training import train
from .vocabulary import SHARED, heading

MOST_LINES = 80
DEPTH = 3
_MOST_CONTEXTS = 40
# Examples are frame by frame if a symbol lasts this many steps, on average.
_FRAMES = 3
_MOST_STAGES = 3
_BLOCK_CONTEXTS = 6
_PSEUDOCOUNT = 0.3
_ROUNDS = 2
# A weight or an `@p`, unless it is in a comment or in quotes.
_NUMBERS = re.compile(r"""#.*|'[^']*'|"[^"]*"|\[([\d.e+-]+)]|@([\d.e-]+)""")

# Spells a symbol.
Item = Callable[[str], str]
# Yields rules, given the room for longer contexts.
Rules = Callable[[int, Names, Item], Iterator[str]]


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
        def rules(room: int, names: Names, item: Item) -> Iterator[str]:
            return Chain(self._words, depth, room).rules("Start", names, item, is_open=True)

        remark = "`_A` is the step a and all that follows it, and `_A/B` is b just after a."
        return self._short(remark, rules, range(_MOST_CONTEXTS * (depth > 1), -1, -2))

    def as_blocks(self, shared: str) -> str | None:
        if not (tally := find_blocks(self._words)):
            return None
        remark = "Each sub-activity has one turn, and `shuffle` lets those come in any order."
        text = self._short(
            remark, partial(_block_rules, tally, "Start"), range(_BLOCK_CONTEXTS, -1, -1)
        )
        return text if self._durations else _trained(text, shared, self._words)

    def _short(self, remark: str, rules: Rules, rooms: range) -> str:
        """Longer contexts are dropped, the least useful first, until the grammar is short."""
        for room in rooms:
            if (text := self._text(remark, rules, room)).count("\n") <= MOST_LINES:
                break
        return text

    def _text(self, remark: str, rules: Rules, room: int) -> str:
        names = Names()
        names.new("Start")
        actions = {each: names.new(title(each)) for each in sorted(self._durations)}
        lines = [self._heading, f"# {remark}"]
        lines += rules(room, names, lambda each: actions.get(each) or spelt(each))
        lines += ["\n# How long each action lasts."] * bool(actions)
        for each, name in actions.items():
            steps = np.array(self._durations[each])
            usual = lasting(spelt(each), steps, _MOST_STAGES)
            # The second alternative allows any length.
            other = f"{spelt(each)}+@{chance(1 - 1 / (steps.mean() + 1))}"
            weights = [(usual, len(steps)), (other, DISCOUNT)]
            lines.append(choice(f"{name} -> ", weights) + f"  # about {steps.mean():.0f} steps")
        return format_text("\n".join(lines))


def _trained(text: str, shared: str, words: Counter[Word]) -> str:
    """The search counts one derivation of each example. Training counts them all."""
    parser = compile_stored({"learnt.scfg": text, SHARED: shared})
    with warnings.catch_warnings(action="ignore"):  # of the choices that no example uses
        done = train(
            parser, map(list, words.elements()), iterations=_ROUNDS, pseudocount=_PSEUDOCOUNT
        )

    def shorter(found: re.Match[str]) -> str:
        if found[2]:
            return f"@{chance(float(found[2]))}"
        return f"[{float(found[1]):.3g}]" if found[1] else found[0]

    return format_text(_NUMBERS.sub(shorter, done.text))


def _block_rules(tally: Tally, head: str, room: int, names: Names, item: Item) -> Iterator[str]:
    """Only the outermost blocks allow for a symbol that no example had."""
    is_outermost = head == "Start"
    order = [block for stage in tally.stages for block in stage]
    everything = [each for own in tally.plan.blocks for each in own]
    called = {block: names.new(_name_of(tally.runs[block], everything)) for block in order}
    turns = {block: names.new(f"_{called[block]}Turn") for block in order}
    extra = names.new("_Extra" if is_outermost else f"_{head}Extra")
    # A block that is only ever one symbol needs no rule.
    alone = {
        at: item(*run)
        for at in order
        for run in tally.runs[at]
        if len(tally.runs[at]) == len(run) == 1
    }
    called |= alone

    def extras(block: int, turns: int) -> str:
        count = tally.extras_after[block] + 0.5
        return f"{extra}*@{chance(count / (count + turns + 0.5))}"

    stages = [
        f"shuffle({' '.join(turns[block] for block in stage)})" if stage[1:] else turns[stage[0]]
        for stage in tally.stages
    ]
    yield f"{head} -> " + " \\\n".join([extras(-1, tally.examples), *stages])
    for block in order:
        share = chance((tally.turns[block] + 0.5) / (tally.examples + 1))
        yield f"{turns[block]} -> ({called[block]} {extras(block, tally.turns[block])})?@{share}"
    weights = [(called[block], tally.extras[block] + 0.5) for block in order]
    yield choice(f"{extra} -> ", weights + [(".", 0.5)] * is_outermost)
    for block in (each for each in order if each not in alone):
        runs = tally.runs[block]
        if len(runs) == 1:
            yield f"{called[block]} -> {' '.join(map(item, *runs))}"
        elif inner := tally.inner[block]:
            yield from _block_rules(inner, called[block], room, names, item)
        else:
            yield from Chain(runs, DEPTH, room).rules(called[block], names, item)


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
