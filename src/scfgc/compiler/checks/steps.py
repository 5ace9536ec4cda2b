"""Checks `&`, `!` and `.`, and whatever is counted in units: each is about single steps."""

from fractions import Fraction

from ...language.codes import Code
from ...language.diagnostics import Findings, listing
from ..conjunctions import ANY_STEP
from ..draft import Draft
from ..grammar import Body, Part, Terminal
from ..graphs import components
from ..one_step import ONE, step_counts

_SUBJECTS = {
    "both": "each side of `&`",
    "not": "what follows `!`",
    "timed": "whatever is repeated for a time or a length",
}
# Stands for `.` among the symbols that a part names.
_FREE = Terminal("")


def check_steps(draft: Draft, faulty: set[str], findings: Findings) -> None:
    """Give each operation its productions. Those of `&` are its sides, until they are joined.

    The author of an operation with a mistake is added to `faulty`.
    """
    if draft.operations:
        _Steps(draft, faulty, findings).check()


class _Steps:
    def __init__(self, draft: Draft, faulty: set[str], findings: Findings) -> None:
        self.draft, self.grammar = draft, draft.grammar
        self.faulty, self.findings = faulty, findings
        self.channels = self.grammar.channels or (self.grammar.true_symbols,)
        self.channel_of = {Terminal(s): at for at, own in enumerate(self.channels) for s in own}
        # The symbols that each name speaks of, or None after a mistake in it.
        self.named: dict[Part, frozenset[Terminal] | None] = {}

    def check(self) -> None:
        draft, grammar = self.draft, self.grammar
        for name in draft.names_of("both", "timed"):
            grammar.add(name, draft.operations[name].operands)
        operands = [
            p for each in draft.operations.values() for p in each.operands if isinstance(p, str)
        ]
        counts = step_counts(grammar, operands, set(draft.names_of("both", "not", "anything")))
        for name, operation in draft.operations.items():
            # No count at all is a name that never ends, or has no rules, which is reported anyway.
            if any(isinstance(p, str) and counts[p] - ONE for p in operation.operands):
                message = f"{_SUBJECTS[operation.kind]} must always derive one step"
                help = "write one symbol or a choice of symbols there, and any repetition outside"
                self._report(name, Code.NOT_ONE_STEP, message, help)
        roots: list[Part] = [*draft.names_of("both", "not", "anything")]
        for group in components(roots, draft.parts_of):
            self._look_at(group)
        for name in draft.operations:
            if self.named.get(name, ()) is None:
                self.faulty.add(grammar.author_of(name))
                grammar.productions[name] = []
                grammar.add(name, ())

    def _look_at(self, group: list[Part]) -> None:
        part = group[0]
        if isinstance(part, Terminal):
            self.named[part] = frozenset([part]) if part in self.channel_of else None
        elif any(each in self.named for each in group):
            self.named.update(dict.fromkeys(group))
        elif len(group) > 1 or part in self.draft.parts_of(part):
            names = [each for each in group if isinstance(each, str)]
            self.named.update(dict.fromkeys(group))
            if not self.findings.has_errors:
                authors = self.grammar.authored(names)
                message = f"{listing(authors)} is recursive, so it cannot stand beside `&` or `!`"
                self._report(authors[0], Code.NOT_ONE_STEP, message, "list its symbols as a choice")
        else:
            inner = [self.named[each] for each in self.draft.parts_of(part)]
            known = [each for each in inner if each is not None]
            sound = len(known) == len(inner) and self.grammar.author_of(part) not in self.faulty
            self.named[part] = self._symbols(part, known) if sound else None

    def _symbols(self, name: str, inner: list[frozenset[Terminal]]) -> frozenset[Terminal] | None:
        named = frozenset[Terminal]().union(*inner)
        if self.draft.operation(name, "anything"):
            if not self.channel_of:
                help = "declare the alphabet with `%terminals`"
                self._report(
                    name,
                    Code.BAD_CHANNELS,
                    f"`{ANY_STEP}` stands for any terminal, but the grammar has none",
                    help,
                )
                return None
            self._choose(name, [] if self.grammar.channels else [*self.channel_of])
            return frozenset([_FREE])
        if self.draft.operation(name, "not"):
            return self._complement(name, named)
        if both := self.draft.operation(name, "both"):
            used = [at for side in inner[: len(both.operands)] for at in self._channels_of(side)]
            shared = [at for at in used if used.count(at) > 1] if self.grammar.channels else [0]
            if shared:
                message = (
                    f"the sides of `&` share the channel of {listing(self.channels[shared[0]], 4)}"
                )
                help = "a step has one symbol in each channel: for either of two, write `(a | b)`"
                self._report(name, Code.BAD_CHANNELS, message, help)
                return None
        return named

    def _complement(self, name: str, named: frozenset[Terminal]) -> frozenset[Terminal] | None:
        channels = self._channels_of(named)
        if len(channels) > 1:
            help = "give each channel its own `!`, as in `!left & !lift`"
            self._report(name, Code.BAD_CHANNELS, "`!` is given more than one channel", help)
            return None
        others = [t for at in channels for t in map(Terminal, self.channels[at]) if t not in named]
        if not others or _FREE in named:
            help = "declare the rest of the alphabet with `%terminals`, or rule out less"
            self._report(name, Code.BAD_CHANNELS, "`!` rules out every symbol", help)
            return None
        self._choose(name, others)
        return frozenset(others)

    def _channels_of(self, named: frozenset[Terminal]) -> set[int]:
        return {self.channel_of[each] for each in named if each != _FREE}

    def _choose(self, name: str, terminals: list[Terminal]) -> None:
        """With no terminals it says nothing of any channel."""
        bodies: list[Body] = [(each,) for each in terminals]
        for body in bodies or [()]:
            self.grammar.add(name, body, Fraction(1, len(terminals) or 1))

    def _report(self, name: str, code: Code, message: str, help: str) -> None:
        self.findings.add(code, self.grammar.spans[name], message, help)
        self.named[name] = None
