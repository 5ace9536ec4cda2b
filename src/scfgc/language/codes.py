"""Every diagnostic's code, the reason for it, a grammar that draws it and that grammar mended."""

from enum import Enum
from textwrap import fill

_INTRODUCTION = """\
# Diagnostics

To find the mistakes in a grammar, run `scfgc check`. It reports them all in one run, and says
where each is and how to mend it.

```scfg file=route.scfg
Route -> north Turn [0.6] | south Trun
Turn -> east
```

```console
$ scfgc check route.scfg
error[E009]: `Trun` has no rules
 --> route.scfg:1:35
  |
1 | Route -> north Turn [0.6] | south Trun
  |                                   ^^^^
  = help: did you mean `Turn`?

route.scfg: 1 error
```

A code that starts with E is an error, and the grammar does not compile. One that starts with W is
a warning. Each code has a section below, which gives the rule, a grammar that breaks it, and that
grammar mended. `scfgc check --explain E009` prints one section, and `--explain all` prints this
page. [The language](language.md) explains the terms.

## Mending automatically

`scfgc check --fix` mends the mistakes below, because their meaning is sure. It rewrites the files
that you give it, but not the files that they include.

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

It never applies a guess, such as the nearest name to a misspelt one. [An editor](editors.md) offers
those as quick fixes."""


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
        "A number is written `0.4`, `.4`, `4e-1` or `2/5`. It cannot be negative, and the p of `@p` or of a "
        "directive cannot be above 1.",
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
        "A count is written `{3}`, `{2,5}` or `{3,}`, with the lower number first. `@p`, the "
        "probability of going on, may follow only `+`, `*`, `?`, `{3,}` and `cycle(...)`.",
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
        "A directive cannot be given two different values, and a name cannot have rules in two "
        "files. Otherwise the order of the lines would change the meaning.",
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
        "A name without quotes needs rules, or a declaration such as `%terminals`. The exception "
        "is a grammar that declares and quotes no terminal. There, a name with no rules is a "
        "terminal if it starts with a lower-case letter.",
        "S -> n Turn | s Trun\nTurn -> e",
        "S -> n Turn | s Turn\nTurn -> e",
    )
    BAD_ALPHABET = (
        "E010",
        "Once a grammar declares terminals, its rules can use no others. A directive that works on "
        "headings needs `%directions`. The symbol of `%missing` cannot also be a terminal.",
        "%terminals a b\nS -> a 'c'",
        "%terminals a b c\nS -> a 'c'",
    )
    IMPROPER = (
        "E011",
        "The probabilities of a name's alternatives must sum to 1. A sum from 0.99 to 1.01 is "
        "taken for rounding, and rescaled.",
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
        "Every alternative of the name leads back to it, so it can never finish.",
        "S -> n [0.7] | Loop [0.3]\nLoop -> e Loop",
        "S -> n [0.7] | Loop [0.3]\nLoop -> e Loop | e",
    )
    INCONSISTENT = (
        "E014",
        "The rules make new names faster than they finish them. Some derivations then go on for "
        "ever, and the probabilities of all the strings sum to less than 1. The message gives that "
        "sum, which is the termination probability. It also gives the spectral radius, which is the "
        "factor by which the number of unfinished names grows in each round of expansion.",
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
        "The grammar is past one of the [limits](limits.md), which are set well above real use.",
        "S -> a{1000000}",
        "S -> a+@0.999999",
    )
    BAD_MEASURE = (
        "E017",
        "A measure cuts a quantity such as `speed` into named ranges, called bands. The edges "
        "between them must rise from left to right, and no other terminal may have a band's name. "
        "A grammar with a measure cannot have `%repeat`.",
        "%measure speed in kn: fast < 6 < medium < 2 < slow\nS -> slow+ fast",
        "%measure speed in kn: slow < 2 < medium < 6 < fast\nS -> slow+ fast",
    )
    BAD_GEOMETRY = (
        "E018",
        "A distance is measured to a point, a line or an area. Write it in quotes as well-known "
        "text (WKT), or name a `.geojson`, `.json` or `.wkt` file beside the grammar. The geometry "
        "must be valid, and not empty.",
        '%measure distance to "POINT (50)": near < 20 < far\nS -> far+ near',
        '%measure distance to "POINT (50 110)": near < 20 < far\nS -> far+ near',
    )
    BAD_UNIT = (
        "E019",
        "A unit follows its number with no space. A rule can speak of time only if `%every` says "
        "how long a step lasts, and of length only if `%step` says how far it goes. That directive "
        "needs a unit too. A mean, as in `{1min,}@3min`, cannot be below the least count.",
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
        "Each measure is a channel, and the other terminals make one more. A step has one symbol "
        "in each channel, so the two sides of `&` must use different channels. What follows `!` must "
        "be in one channel, and cannot be all of its symbols.",
        "%measure climb: sink < 0 < lift\n%terminals a b\nS -> a & b",
        "%measure climb: sink < 0 < lift\n%terminals a b\nS -> a & lift",
    )
    BAD_CALL = (
        "E022",
        "A call gives one argument for each of the rule's parameters, with no space before the "
        "bracket. A rule with parameters cannot be the start symbol, and it cannot call itself with "
        "arguments that grow without end.",
        "S -> Pair(a)\nPair(x, y) -> x y",
        "S -> Pair(a, b)\nPair(x, y) -> x y",
    )
    BAD_TURN = (
        "E023",
        "`rotate` needs `%directions`, and its angle must be a multiple of the angle between them. "
        "`mirror` needs `%directions` or a measure of `turn`, and the edges of that measure must be "
        "symmetric about 0.",
        "%directions n e s w\nS -> n rotate(n, 45)",
        "%directions n e s w\nS -> n rotate(n, 90)",
    )
    RESCALED = (
        "W001",
        "A name's probabilities miss 1 by more than 0.001. They are rescaled to sum to 1, but "
        "check that this is rounding and not a slip.",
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
        "The rules make new names exactly as fast as they finish them. Every derivation still "
        "ends, but the expected length of a string is infinite.",
        "S -> S S [0.5] | n [0.5]",
        "S -> S S [0.45] | n [0.55]",
    )
    LIKE_A_CALL = (
        "W005",
        "A word is followed at once by a bracket, as in a call, but it has no rules with "
        "parameters. It is read as a terminal and then a group. If you meant that, add a space.",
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
