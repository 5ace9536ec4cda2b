"""What the commands share: checking their inputs and flags, and giving results."""

import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..formats.files import check_output, write_text
from ..formats.results import WRITERS, Record, to_json, write_records
from ..runtime.errors import InputError, InputWarning
from .console import say

if TYPE_CHECKING:
    from ..compiler.pipeline import Checked


def given_input(sources: list[str] | None, text: str | None = None) -> Any:
    """Return the one file, the list of several, or the inline sequence as a target."""
    from ..formats.sequences import Target

    if bool(sources) == (text is not None):
        raise InputError('give either an input file (- for standard input) or --text "a b c"')
    if not sources:
        return Target(1, {None: text})  # type: ignore[dict-item]
    return sources if sources[1:] else sources[0]


def files_of(models: Mapping[str, "Checked"]) -> list[Path]:
    """List the grammars' own files, those that they include and their geometries."""
    units = (checked.unit for checked in models.values())
    return [Path(unit.main.source.name).parent / key for unit in units for key in unit.texts]


def check_map_output(output: Path | None, models: str, inputs: list[Any]) -> Path | None:
    """Check an output that may be GeoJSON, and return it if it is."""
    from ..compiler.loading import check_models

    as_map = output if output and output.suffix.lower() == ".geojson" else None
    geometries = files_of(check_models(models)) if as_map and as_map.exists() else []
    check_output(output, [models, *inputs, *geometries], [*WRITERS, ".geojson"])
    return as_map


def live_input(sources: list[str]) -> str:
    """Get ready for an input that may never end, and return its name."""
    if sources[1:]:
        raise InputError("--live follows one input: give one file, or - for standard input")
    # Or Python would remember every warning, to show each once.
    warnings.simplefilter("always", InputWarning)
    return sources[0]


def refuse_beside(flag: str, reason: str, others: Mapping[str, object]) -> None:
    """Stop if any of the other flags was given, and name those that were."""
    if given := [name for name, value in others.items() if value]:
        raise InputError(f"{flag} cannot be used with {' or '.join(given)}, as {reason}")


def refuse_beside_live(output: Path | None, others: Mapping[str, object]) -> None:
    reason = "it prints each answer as the input arrives"
    refuse_beside("--live", reason, others)
    refuse_beside("--live", f"{reason}: redirect --json to a file instead", {"-o": output})


def refuse_beside_scheduler(others: Mapping[str, object]) -> None:
    refuse_beside("--scheduler", "the tracks stay on the cluster's workers", others)


def give_results(
    records: Iterable[Record], describe: Callable[[Record], str], as_json: bool, output: Path | None
) -> None:
    if output:
        write_records(records, output)
    else:
        for record in records:
            say(to_json(record) if as_json else describe(record))


def give_text(text: str, output: Path | None) -> None:
    if output:
        write_text(output, text)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())
