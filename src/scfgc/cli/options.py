"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .help import LIVE, OUTPUT, SPEED


def output_option(help: str) -> Any:
    return Option("--output", "-o", metavar="FILE", help=help, rich_help_panel=OUTPUT)


def live_option(help: str) -> Any:
    return Option("--live", help=help, rich_help_panel=LIVE)


Grammar = Annotated[
    str,
    Argument(
        metavar="GRAMMAR",
        help="A grammar file, a module that `compile` wrote, or a shipped name such as soaring, "
        "lobby or intent/arc.",
    ),
]
Models = Annotated[
    str,
    Argument(
        metavar="MODELS",
        help="The grammars to choose between: a folder of them, a module that `compile` wrote, "
        "or one of the shipped sets, shapes and intent.",
    ),
]
GrammarOrModels = Annotated[
    str,
    Argument(
        metavar="GRAMMAR|MODELS",
        help="A grammar file, a folder of them, a module that `compile` wrote, or a shipped name "
        "such as intent or intent/arc.",
    ),
]
Input = Annotated[
    list[str] | None,
    Argument(metavar="[INPUT]...", help="Files of positions or symbols, or - for standard input."),
]
Tracks = Annotated[
    list[str], Argument(metavar="INPUT...", help="Files of positions, or - for standard input.")
]
Text = Annotated[
    str | None,
    Option(metavar="SYMBOLS", help='Read this one sequence, such as "a a b c c", and no file.'),
]
Next = Annotated[
    bool, Option("--next", help="Give each terminal's probability of being the next step.")
]
Fill = Annotated[
    bool, Option("--fill", help="Say what each step most likely was, despite noise and gaps.")
]
Seed = Annotated[int, Option(min=0, metavar="N", help="The same seed gives the same output.")]
Count = Annotated[int, Option("--count", "-n", min=1, metavar="N", help="Draw this many.")]
Length = Annotated[
    int | None, Option(min=0, metavar="STEPS", help="Give each draw exactly this many steps.")
]
MaxLength = Annotated[
    int | None,
    Option(min=0, metavar="STEPS", help="Draw again if a draw grows past this.  [default: 10000]"),
]

Json = Annotated[
    bool, Option("--json", help="Print each result as a line of JSON.", rich_help_panel=OUTPUT)
]
Output = Annotated[Path | None, output_option("Write to a .csv, .jsonl or .parquet file.")]
MapOutput = Annotated[
    Path | None, output_option("Write to a .csv, .jsonl, .parquet or .geojson file.")
]
TextOutput = Annotated[Path | None, output_option("Write to this file, not to standard output.")]
Plot = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="Draw a picture in a .png, .svg or .pdf file.", rich_help_panel=OUTPUT
    ),
]

Live = Annotated[bool, live_option("Follow a pipe, and answer each step as it arrives.")]
Idle = Annotated[
    float | None,
    Option(
        min=0,
        metavar="PERIOD",
        help="Finish a track once it has been silent for this many seconds or frames.  "
        "[default: 1000 of its usual intervals]",
        rich_help_panel=LIVE,
    ),
]

Beam = Annotated[
    float | None,
    Option(
        metavar="RATIO",
        help="Drop partial parses that hold less than this share of the probability, such as "
        "1e-12. This can be faster, but it is not exact.",
        rich_help_panel=SPEED,
    ),
]
Jobs = Annotated[
    int | None,
    Option(
        min=1,
        metavar="N",
        help="Use this many threads.  [default: one for each core]",
        rich_help_panel=SPEED,
    ),
]
Scheduler = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        help="Share a folder of Parquet files among the workers of this Dask cluster.",
        rich_help_panel=SPEED,
    ),
]
