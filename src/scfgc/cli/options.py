"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Grammar = Annotated[
    str,
    Argument(
        metavar="GRAMMAR",
        help="A grammar file, a generated module, or a shipped name such as intent/arc.",
    ),
]
Input = Annotated[
    list[str] | None, Argument(metavar="[INPUT]...", help="Files, or - for standard input.")
]
Text = Annotated[str | None, Option("--text", help='One sequence inline, such as "a a b c c".')]
Json = Annotated[bool, Option("--json", help="Print JSON Lines.")]
Output = Annotated[
    Path | None, Option("--output", "-o", help="Write to a .csv, .jsonl or .parquet file.")
]
MapOutput = Annotated[
    Path | None,
    Option("--output", "-o", help="Write to a .csv, .jsonl, .parquet or .geojson file."),
]
TextOutput = Annotated[
    Path | None, Option("--output", "-o", help="Write here, not to standard output.")
]
Tracks = Annotated[
    list[str], Argument(metavar="INPUT...", help="Position files, or - for standard input.")
]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw a picture: .png, .svg or .pdf.")]
Live = Annotated[bool, Option("--live", help="Answer each step as it arrives.")]
Next = Annotated[bool, Option("--next", help="Predict the next step's true terminal.")]
Fill = Annotated[bool, Option("--fill", help="Give the posterior of what each step really was.")]
Beam = Annotated[
    float | None,
    Option(
        metavar="RATIO",
        help="Drop items below this share of the forward probability, such as 1e-12. Not exact.",
    ),
]
Jobs = Annotated[
    int | None, Option(min=1, metavar="N", help="Threads to use.  [default: each core]")
]
Seed = Annotated[int, Option(min=0, help="The seed for everything random.")]
Models = Annotated[
    str,
    Argument(
        metavar="MODELS", help="A folder of grammars, a generated module, or shapes or intent."
    ),
]
Scheduler = Annotated[
    str | None,
    Option(
        metavar="ADDRESS", help="Share a folder of Parquet files among this Dask cluster's workers."
    ),
]
GrammarOrModels = Annotated[
    str,
    Argument(
        metavar="GRAMMAR|MODELS",
        help="A grammar, a folder of them, a generated module, or a shipped name such as intent.",
    ),
]
Count = Annotated[int, Option("--count", "-n", min=1, metavar="N", help="How many to draw.")]
Length = Annotated[int | None, Option(min=0, metavar="STEPS", help="Draw exactly this many steps.")]
MaxLength = Annotated[
    int | None,
    Option(min=0, metavar="STEPS", help="Draw again past this many steps.  [default: 10000]"),
]
Idle = Annotated[
    float | None,
    Option(min=0, metavar="PERIOD", help="Under --live, finish a track that is silent this long."),
]
