"""Every diagnostic's code, the reason for it, a grammar that draws it and that grammar mended."""

from enum import Enum
from textwrap import fill

_INTRODUCTION = """\
# Diagnostics

`scfgc check` reports every mistake that it finds. A code that starts with E is an error, and the
grammar does not compile. One that starts with W is a warning. `scfgc check --explain E009` prints
one section of this page, and `--explain all` prints the page.

`scfgc check --fix` rewrites the files that it is given, but not those that they only include. It
makes just these changes, where the meaning is sure:

| Written | Becomes |
| --- | --- |
| `[0,4]`, `[40%]`, and the same after `@` or a directive | `[0.4]`. `[1,000]` could be either, so it stays |
| `a 0.4`, `a (0.4)` at the end of an alternative | `a [0.4]` |
| `::=`, `:=`, `=>`, `-->`, `⇒`, `⟶`, or `>` after a long dash | `->` |
| `‘a’`, `“a”` | `'a'`, `"a"` |
| `;` at the end of a statement | nothing |
| `//` at the start of a line that is no rule | `#` |
| `%terminals a, b`, `%directions n, e, s, w` | the same without commas |
| `%include _sensor.scfg` | `%include "_sensor.scfg"` |
| `{1 min,}`, `%every 2 s` | `{1min,}`, `%every 2s` |
| `%Start`, `%normalise` | `%start`, `%normalize` |

Guesses, such as the nearest name to a misspelt one, are quick fixes in [an editor](editors.md)."""


class Code(Enum):
    """A code that starts with E is an error, and one that starts with W is a warning."""

    SYNTAX = (
        "E001",
        "A statement is a rule, `Name -> alternative [p] | ...`, or a directive such as `%start S`.",
        "S = a b",
        "S -> a b",
    )
    BAD_NUMBER = (
        "E002",
        "Numbers are written `0.4`, `.4`, `4e-1` or `2/5`, and each has a range that makes sense.",
        "S -> a [0,4] | b [0.6]",
        "S -> a [0.4] | b [0.6]",
    )
    EMPTY_TERMINAL = (
        "E003",
        "A terminal with no characters could never be seen. An empty alternative, or `ε`, "
        "derives the empty string.",
        "S -> 'go' ''",
        "S -> 'go' ε",
    )
    BAD_REPETITION = (
        "E004",
        "Counts are `{3}`, `{2,5}` or `{3,}`. Only `+`, `*`, `?`, `{3,}` and `cycle` take `@p`.",
        "S -> a{5,2}",
        "S -> a{2,5}",
    )
    BAD_DIRECTIVE = (
        "E005",
        "The directive is unknown, or its arguments do not have the form that it needs.",
        "%noise 0.1\nS -> a | b",
        "%noise uniform 0.1\nS -> a | b",
    )
    CONFLICT = (
        "E006",
        "A setting has one value and a name has its rules in one file, so that the order of "
        "lines never matters.",
        "%dropped 0.1\n%dropped 0.2\nS -> a",
        "%dropped 0.2\nS -> a",
    )
    BAD_INCLUDE = (
        "E007",
        "`%include` takes a readable `.scfg` or `.pcfg` file, relative to the including file, "
        "that does not include it back.",
        '%include "notes.txt"\nS -> a',
        '%include "_sensor.scfg"\nS -> a',
    )
    NO_RULES = (
        "E008",
        "A grammar needs a rule to start from.",
        "%terminals a b",
        "%terminals a b\nS -> a S | b",
    )
    UNDEFINED = (
        "E009",
        "A bare name needs rules or a declaration. It is a terminal by itself only if it starts "
        "with a lower-case letter, in a grammar that declares and quotes nothing.",
        "S -> n Turn | s Trun\nTurn -> e",
        "S -> n Turn | s Turn\nTurn -> e",
    )
    BAD_ALPHABET = (
        "E010",
        "Once terminals are declared, they are the whole alphabet. Directives that work on "
        "headings need `%directions`, and the missing symbol is not a terminal.",
        "%terminals a b\nS -> a 'c'",
        "%terminals a b c\nS -> a 'c'",
    )
    IMPROPER = (
        "E011",
        "A name's probabilities sum to 1. A sum within 0.01 of it is taken for rounding.",
        "Run -> Run n [1.0] | n [1.0]",
        "Run -> Run n [0.5] | n [0.5]",
    )
    NOTHING_LEFT = (
        "E012",
        "Alternatives without a probability share what the others leave, so something must "
        "be left.",
        "S -> n [1.0] | e",
        "S -> n [0.9] | e",
    )
    NEVER_ENDS = (
        "E013",
        "Every alternative of the name leads back to it, so it derives no string.",
        "S -> n [0.7] | Loop [0.3]\nLoop -> e Loop",
        "S -> n [0.7] | Loop [0.3]\nLoop -> e Loop | e",
    )
    INCONSISTENT = (
        "E014",
        "The rules make names faster than they finish them, so some derivations go on for ever "
        "and the strings' probabilities sum to less than 1.",
        "S -> S S [0.6] | n [0.4]",
        "S -> S S [0.4] | n [0.6]",
    )
    DIVERGES = (
        "E015",
        "`%normalize global` divides by the total weight of all trees, which must be finite.",
        "%normalize global\nS -> S S [1] | a [1]",
        "%normalize global\nS -> S S [0.2] | a [1]",
    )
    TOO_LARGE = (
        "E016",
        "The grammar is past one of the limits, which are set well above real use.",
        "S -> a{1000000}",
        "S -> a+@0.999999",
    )
    BAD_MEASURE = (
        "E017",
        "A measure cuts one of the known sources into bands, at edges that rise. Each band's name "
        "belongs to that measure alone. A grammar with a measure cannot have `%repeat`.",
        "%measure speed in kn: fast < 6 < medium < 2 < slow\nS -> slow+ fast",
        "%measure speed in kn: slow < 2 < medium < 6 < fast\nS -> slow+ fast",
    )
    BAD_GEOMETRY = (
        "E018",
        "A distance is measured to WKT in quotes, or to a `.geojson`, `.json` or `.wkt` file "
        "beside the grammar. The geometry must be valid, and not empty.",
        '%measure distance to "POINT (50)": near < 20 < far\nS -> far+ near',
        '%measure distance to "POINT (50 110)": near < 20 < far\nS -> far+ near',
    )
    BAD_UNIT = (
        "E019",
        "A unit touches its number. A count or a mean in time needs `%every`, and one in length "
        "needs `%step`, with a unit. A mean cannot be below the least count.",
        "%step 50m\nS -> a{1min,}",
        "%every 2s\nS -> a{1min,}",
    )
    NOT_ONE_STEP = (
        "E020",
        "Each side of `&`, what follows `!`, and whatever is repeated for a time or a length "
        "must always derive exactly one step.",
        "%every 2s\nS -> (a b)+@1min",
        "%every 2s\nS -> (a | b)+@1min",
    )
    BAD_CHANNELS = (
        "E021",
        "The sides of `&` speak of different channels. What follows `!` speaks of one channel, "
        "and leaves some of its symbols.",
        "%measure climb: sink < 0 < lift\n%terminals a b\nS -> a & b",
        "%measure climb: sink < 0 < lift\n%terminals a b\nS -> a & lift",
    )
    BAD_CALL = (
        "E022",
        "A rule with parameters is called with one argument for each, in a bracket that touches "
        "its name. It cannot be the start symbol, and its instances must be finite in number.",
        "S -> Pair(a)\nPair(x, y) -> x y",
        "S -> Pair(a, b)\nPair(x, y) -> x y",
    )
    BAD_TURN = (
        "E023",
        "`rotate` needs `%directions`, and an angle that lands on them. A reflection needs "
        "directions or a measure of `turn`, whose edges must be symmetric about 0.",
        "%directions n e s w\nS -> n rotate(n, 45)",
        "%directions n e s w\nS -> n rotate(n, 90)",
    )
    RESCALED = (
        "W001",
        "The probabilities miss 1 by more than 0.001, which may be a slip and not rounding.",
        "S -> n S [0.9] | e [0.109]",
        "S -> n S [0.9] | e",
    )
    UNREACHABLE = (
        "W002",
        "No derivation from the start symbol uses the name. The start symbol is the first "
        "rule's name unless `%start` says otherwise.",
        "Leg -> n [0.6] | e [0.4]\nRoute -> Leg Leg",
        "%start Route\nLeg -> n [0.6] | e [0.4]\nRoute -> Leg Leg",
    )
    DUPLICATE = (
        "W003",
        "The same alternative is written twice. The two act as one, with their probabilities "
        "added.",
        "S -> a [0.3] | b [0.4] | a [0.3]",
        "S -> a [0.6] | b [0.4]",
    )
    CRITICAL = (
        "W004",
        "Derivations end, but only just: the expected length of a string is infinite.",
        "S -> S S [0.5] | n [0.5]",
        "S -> S S [0.45] | n [0.55]",
    )
    LIKE_A_CALL = (
        "W005",
        "A word touches a bracket as a call does, but it has no rules with parameters. It is read "
        "as a terminal, followed by a group.",
        "S -> shufle(a b)",
        "S -> shuffle(a b)",
    )

    def __init__(self, number: str, reason: str, example: str, mended: str) -> None:
        self.number = number
        self.reason = reason
        self.example = example
        self.mended = mended

    @property
    def severity(self) -> str:
        return "error" if self.number.startswith("E") else "warning"

    def explain(self) -> str:
        """Return this code's section of the manual, in Markdown."""
        return (
            f"## {self.number}: {self.name.lower().replace('_', ' ')}\n\n"
            f"{fill(self.reason, 96)}\n\n"
            f"```scfg\n{self.example}\n```\n\nMended:\n\n```scfg\n{self.mended}\n```"
        )


def explain_all() -> str:
    """Return the text of docs/diagnostics.md."""
    return "\n\n".join([_INTRODUCTION, *(code.explain() for code in Code)])
