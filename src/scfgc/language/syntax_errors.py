"""Says in plain words why a token cannot stand where it does."""

from lark import Token

from .builder import span_of
from .codes import Code
from .diagnostics import Findings
from .respelling import respell
from .source import Source

_RULE_FORM = "a rule is `Name -> alternative [p] | ...`"
_QUOTE_IT = "put it in quotes if it is a terminal"

_STRAY_HELP = {
    "'\"": "close the quote on this line; there are no escapes, so use the other kind inside",
    "‘’“”": "use straight quotes: ' or \"",
    "[]": "write a probability as [0.5]",
    "{}": "write a count as {3}, {2,5} or {3,}",
    ".": "to mean any one step, put spaces round it; put it in quotes if it is a terminal",
    ";": "put each rule on its own line, with nothing after it",
    "\\": "`\\` continues a rule only at the end of a line",
}
_TOKEN_HELP = {
    "COMMA": "separate symbols with spaces",
    "AND": "`&` stands between two single steps, before any repetition; quote it if it is a terminal",
    "NOT": "`!` stands before a symbol or a group in a rule; quote it if it is a terminal",
    "DOT": _QUOTE_IT,
    "CLOSE": "remove it, or open a group with `(`",
    "OPERATOR": "it must follow a symbol or a group; to repeat a repetition, write `(b+)?`",
    "COUNT": "it must follow a symbol or a group; to repeat a repetition, write `(b+){2}`",
    "CHANCE": "`@p` follows `+`, `*`, `?`, `{3,}` or `cycle(...)`; an alternative takes `[p]`",
    "DECIMAL": "a probability goes in square brackets: [0.5]",
    "DIRECTIVE": "a directive starts its own line; a comment starts with `#`",
    "BAR": "inside `cycle(...)`, put alternatives in a group of their own",
}


def report_unexpected(
    token: Token, statement: list[Token], source: Source, findings: Findings
) -> None:
    ended = token.type == "$END"
    at = len(statement) if ended else [id(each) for each in statement].index(id(token))
    span = span_of(source, statement[-1] if ended else token)
    message, help = _explain(at, statement)
    findings.add(Code.SYNTAX, span, message, help, respell(at, statement, source))


def _explain(at: int, statement: list[Token]) -> tuple[str, str]:
    first = statement[0]
    if at == 0:
        return (
            f"a statement cannot start with `{first}`",
            f"{_RULE_FORM}; a comment starts with `#`",
        )
    if at == 1 and first.type == "NAME":
        help = f"{_RULE_FORM}; to go on from the line above, start with `|` or end it with `\\`"
        return f"expected `->` after `{first}`", help
    if at == len(statement) and statement[-1].type in ("AND", "NOT"):
        return f"nothing follows `{statement[-1]}`", _TOKEN_HELP[statement[-1].type]
    if first.type == "NAME" and all(each.type != "ARROW" for each in statement[:at]):
        help = "a rule with parameters is `Name(a, b) -> alternative [p] | ...`"
        return f"expected parameters and then `->` after `{first}`", help
    if at == len(statement):
        return "a `(` is not closed", "add `)`; a rule goes on after a trailing `|` or `\\`"
    token, previous = statement[at], statement[at - 1]
    if token.type in ("STRAY", "DOT") and first.endswith("include") and first.type == "DIRECTIVE":
        return f"unexpected `{token}`", 'put the path in straight quotes: `%include "_sensor.scfg"`'
    if token.type == "STRAY":
        hints = (help for characters, help in _STRAY_HELP.items() if token in characters)
        return f"unexpected `{token}`", next(hints, _QUOTE_IT)
    if token.type == "ARROW":
        if previous.line != first.line and statement[at - 2].type == "BAR":
            message = f"the trailing `|` above joins `{previous}` to the rule for `{first}`"
            return message, "remove the `|`, or write `ε` after it for an empty alternative"
        return "a rule has one arrow", "start the next rule on a new line"
    if previous.type == "PROBABILITY" and token.type != "CLOSE":
        return (
            f"unexpected `{token}` after a probability",
            "a probability comes last: is `|` missing?",
        )
    return f"unexpected `{token}`", _TOKEN_HELP.get(token.type, _RULE_FORM)
