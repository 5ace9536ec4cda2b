"""Results as a frame, JSON Lines, CSV or Parquet."""

import csv
import json
import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

from .files import replacing

if TYPE_CHECKING:
    import polars as pl

    from ..runtime.stream import Next
    from ..runtime.tables import Floats

Item = TypeVar("Item")
Record = dict[str, Any]
# Gives the rows for one result, and is told its number, from 1.
Tabulator = Callable[[Item, int], Iterable[Record]]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Results(list[Item]):
    """A list of results."""

    def __init__(self, items: Iterable[Item], tabulator: Tabulator[Item]) -> None:
        super().__init__(items)
        self._tabulator = tabulator

    def to_frame(self) -> "pl.DataFrame":
        """Return a Polars frame, with the columns that the command's `-o` writes."""
        return to_frame(tabulate(self, self._tabulator))


def tabulate(items: Iterable[Item], tabulator: Tabulator[Item]) -> Iterator[Record]:
    return (row for number, item in enumerate(items, 1) for row in tabulator(item, number))


def as_it_is(record: Any, _: int) -> list[Record]:
    return [record]


def to_frame(records: Iterable[Record]) -> "pl.DataFrame":
    import polars as pl

    return pl.DataFrame(_columns(records), strict=False)


def to_json(record: Record) -> str:
    """The log of zero is null."""
    try:
        return json.dumps(record, allow_nan=False)
    except ValueError:
        return json.dumps(_finite(record))


def next_fields(found: "Next | None") -> Record:
    return {"next": found and found.terminals, "end": found and found.end}


def filled_fields(filled: "Floats | None", terminals: tuple[str, ...]) -> Record:
    if filled is None:
        return {"filled": None}
    return {"filled": [dict(zip(terminals, step, strict=True)) for step in filled.tolist()]}


def write_records(records: Iterable[Record], path: Path) -> None:
    with replacing(path) as draft:
        WRITERS[path.suffix.lower()](records, draft)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _write_json_lines(records: Iterable[Record], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(to_json(record) + "\n" for record in records)


def _columns(records: Iterable[Record]) -> dict[str, list[Any]]:
    """A map becomes a column for each key, such as `posterior.line`. Deeper values become JSON."""
    rows, maps = [], set()
    for record in map(_finite, records):
        row: Record = {}
        for key, value in record.items():
            if isinstance(value, dict):
                maps.add(key)
                row |= {f"{key}.{inner}": each for inner, each in value.items()}
            else:
                row[key] = value
        rows.append({k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in row.items()})
    names = dict.fromkeys(name for row in rows for name in row if name not in maps)
    return {name: [row.get(name) for row in rows] for name in names}


def as_cell(value: Any) -> Any:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def _write_csv(records: Iterable[Record], path: Path) -> None:
    columns = _columns(records)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        rows = (columns, *zip(*columns.values(), strict=True))
        csv.writer(file, lineterminator="\n").writerows(map(as_cell, row) for row in rows)


def _write_parquet(records: Iterable[Record], path: Path) -> None:
    write_frames([to_frame(records)], path)


def write_frames(frames: Iterable["pl.DataFrame"], path: Path) -> None:
    """Write one Parquet file. Each frame waits on disk, so that they are never all in memory."""
    import polars as pl

    with TemporaryDirectory() as folder, path.open("wb", buffering=0) as file:
        parts = []
        try:
            for number, frame in enumerate(frames):
                parts.append(Path(folder, str(number)))
                frame.write_ipc(parts[-1])
            pl.scan_ipc(parts, glob=False).sink_parquet(file)
        except pl.exceptions.PolarsError as error:
            raise OSError(str(error).rpartition("error: ")[2]) from None


WRITERS = {".csv": _write_csv, ".jsonl": _write_json_lines, ".parquet": _write_parquet}
