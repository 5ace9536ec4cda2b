"""Gives each call of a rule with parameters its instance: a copy with the arguments in it."""

from collections import defaultdict

from ...language.codes import Code
from ...language.diagnostics import Findings
from ..draft import Copies, Draft
from ..grammar import Part
from ..graphs import reachable

MAX_INSTANCES = 5_000

# Parameters, each with its argument.
Arguments = tuple[tuple[str, Part], ...]


class _Endless(Exception):
    """It holds the template that passed the limit."""


def expand_templates(draft: Draft, findings: Findings) -> bool:
    """Return False, after reporting it, if there is no end to the instances."""
    if not draft.parameters:
        return True
    try:
        _Instances(draft).copies.rewrite()
    except _Endless as error:
        [name] = error.args
        message = f"the instances of `{name}` multiply without end, or past {MAX_INSTANCES:,}"
        help = "in a recursive call, pass a parameter on as it is, and not inside something larger"
        findings.add(Code.BAD_CALL, draft.grammar.spans[name], message, help)
        return False
    return True


class _Instances:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.count = draft, 0
        self.copies: Copies[Arguments] = Copies(draft, (), self._translate)
        # A helper is copied only for the parameters that it holds, so a constant argument is one.
        self._held: dict[Part, set[str]] = defaultdict(set)
        users = draft.users(draft.grammar.helpers)
        for parameter in (each for own in draft.parameters.values() for each in own):
            roots: list[Part] = [parameter]
            for helper in reachable(roots, users.__getitem__):
                self._held[helper].add(parameter)

    def _translate(self, part: Part, arguments: Arguments) -> Part:
        draft = self.draft
        if not isinstance(part, str):
            return part
        own = tuple(each for each in arguments if each[0] in self._held[part])
        if own and own[0][0] == part:
            return own[0][1]
        if turn := draft.operation(part, "turn"):
            operand = self._translate(turn.operands[0], own)
            return draft.turned(operand, turn.places, turn.mirrored, like=part)
        if call := draft.operation(part, "call"):
            given = (self._translate(each, own) for each in call.operands)
            own = tuple(zip(draft.parameters[call.template], given, strict=True))
            self.count += (call.template, own) not in self.copies
            if self.count > MAX_INSTANCES:
                raise _Endless(call.template)
            return self.copies.of(call.template, own, str(self.count))
        return self.copies.of(part, own)
