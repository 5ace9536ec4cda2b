"""The layout of `--help`: whole summaries, and commands and options under headings.

Typer shows headings (its `rich_help_panel`) only through Rich, which is slow to import.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from typer.core import TyperCommand, TyperGroup

LIVE = "Live input"
POSITIONS = "Reading positions"
STEPS = "Cutting tracks into steps"
SEQUENCES = "Reading sequences"
SPEED = "Speed"
OUTPUT = "Output"
_SHARED_HEADINGS = [OUTPUT, LIVE, POSITIONS, STEPS, SEQUENCES, SPEED]


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*(each.metavar for each in self._of_kind("argument", ctx)), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows = [("Arguments", (each.metavar, each.help)) for each in self._of_kind("argument", ctx)]
        for heading in (None, *_SHARED_HEADINGS):
            rows += [
                (heading or "Options", each.get_help_record(ctx))
                for each in self._of_kind("option", ctx)
                if getattr(each, "rich_help_panel", None) == heading
            ]
        _write_sections(rows, formatter)

    def _of_kind(self, kind: str, ctx: Any) -> list[Any]:
        everything: list[Any] = self.get_params(ctx)
        return [each for each in everything if each.param_type_name == kind and not each.hidden]


class Commands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        commands: dict[str, Any] = dict(self.commands)
        rows = (
            (each.rich_help_panel, (name, each.help.partition("\n\n")[0]))
            for name, each in commands.items()
        )
        _write_sections(rows, formatter)


def _write_sections(rows: Iterable[tuple[str, tuple[str, str]]], formatter: Any) -> None:
    sections = defaultdict(list)
    for heading, row in rows:
        sections[heading].append(row)
    for heading, own in sections.items():
        with formatter.section(heading):
            formatter.write_dl(own, col_max=22)
