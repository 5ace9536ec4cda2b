"""Rewrites `X -> a+ X c` as `X -> a R`, `R -> a R | X c`, with R called.

A loop before a call lets every earlier origin wait at once, which costs O(n^3) time and O(n^2)
memory. After this pass each call has a fixed distance from its origin, as it had before
`%repeat` made every terminal a loop.
"""

from .rules import Rule, RuleSet, Symbol

# Each new name costs a pass over all origins at each step, so a long lead-in is left alone.
_MAX_NEW_NAMES = 12

Body = tuple[Symbol, ...]


def narrow_calls(given: RuleSet, called: set[str]) -> tuple[RuleSet, set[str]]:
    looping: set[str] = set()
    unbounded: set[Symbol] = set()
    calling: set[Symbol] = set(called)
    for group in given.components():
        children = [child for name in group for child in given.children(name)]
        if given.is_recursive(group):
            looping.update(group)
        if group[0] in looping or not unbounded.isdisjoint(children):
            unbounded.update(group)
        if not calling.isdisjoint(children):
            calling.update(group)

    def detach(body: Body, call: int, prefix: str) -> dict[str, list[Rule]] | None:
        """Return rules for `body`, under the name `prefix`, with a name for each point in a loop."""
        names: dict[Body, str] = {}
        pending: list[Body] = []

        def cut(lead: Body) -> Body:
            at = next((i for i, symbol in enumerate(lead) if symbol in unbounded), None)
            if at is None:
                return lead + body[call:]
            if lead[at:] not in names:
                names[lead[at:]] = f"{prefix} part {len(names)}"
                pending.append(lead[at:])
            return (*lead[:at], names[lead[at:]])

        made = {prefix: [Rule(cut(body[:call]), 1.0, ())]}
        for lead in pending:
            if len(names) > _MAX_NEW_NAMES:
                return None
            made[names[lead]] = [
                rule._replace(body=cut(rule.body + lead[1:])) for rule in given.rules[str(lead[0])]
            ]
        now_called.update(name for lead, name in names.items() if lead[0] in looping)
        return made

    rules, now_called = dict(given.rules), set(called)
    for name in sorted(called):
        rules[name] = list(rules[name])
        for index, rule in enumerate(given.rules[name]):
            call = next((i for i, symbol in enumerate(rule.body) if symbol in calling), 0)
            prefix = f"{name} rule {index}"
            if not unbounded.isdisjoint(rule.body[:call]) and (
                made := detach(rule.body, call, prefix)
            ):
                rules[name][index] = rule._replace(body=made.pop(prefix)[0].body)
                rules.update(made)
    return RuleSet(given.start, rules, given.scans), now_called
