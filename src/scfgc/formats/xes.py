"""XES, the XML format of event logs, as a table."""

import re
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from .opening import File, display_name, parse_xml, read_bytes

if TYPE_CHECKING:
    from .tracks.table import Table


def is_xes(head: str) -> bool:
    return bool(re.match(r"(?s)\s*(<[?!].*?)?<log\b", head))


def read_xes(file: File) -> "Table":
    """Each event is a row. Its trace's attributes are columns such as `case:concept:name`."""
    import polars as pl

    from .tracks.table import Table

    name, rows = display_name(file), []
    traces = parse_xml(read_bytes(file), name).findall("{*}trace")
    is_numbered = not all("concept:name" in _attributes(each) for each in traces)
    for number, trace in enumerate(traces, 1):
        case = {"case:concept:name": str(number)} | _attributes(trace, "case:")
        rows += [case | _attributes(event) for event in trace.iterfind("{*}event")]
    schema = dict.fromkeys((column for row in rows for column in row), pl.String)
    frame = pl.DataFrame(rows, schema)
    return Table(frame, name, lambda at: f"event {at + 1}", in_utc=True, local_ids=is_numbered)


def _attributes(element: Element, prefix: str = "") -> dict[str, str | None]:
    return {prefix + key: each.get("value") for each in element if (key := each.get("key"))}
