"""Tables as a generated module holds them: literals, with each array as lines of numbers.

`restore_parser`, `restore_models` and the four names that they take are format 1, which every
later release reads.
"""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np

from .errors import InputError
from .models import ModelSet
from .parser import Parser
from .tables import LAYOUT, Amount, Measure, Tables

MODULE_FORMAT = 1

# By model: each file's text, and each field of the tables.
Sources = Mapping[str, Mapping[str, str]]
StoredTables = Mapping[str, Mapping[str, Any]]


def restore_parsers(
    format: int, layout: int, sources: Sources, tables: StoredTables
) -> dict[str, Parser]:
    if format > MODULE_FORMAT:
        raise InputError(f"the module has format {format}, from a later scfgc: upgrade scfgc")
    if layout == LAYOUT:
        return {
            name: Parser(_read_tables(sources[name], stored)) for name, stored in tables.items()
        }
    # The runtime's one use of the compiler, and why no code is kept for old layouts.
    recompile = import_module("scfgc.compiler.loading").compile_stored
    return {name: recompile(texts) for name, texts in sources.items()}


def restore_parser(format: int, layout: int, sources: Sources, tables: StoredTables) -> Parser:
    [parser] = restore_parsers(format, layout, sources, tables).values()
    return parser


def restore_models(format: int, layout: int, sources: Sources, tables: StoredTables) -> ModelSet:
    return ModelSet(restore_parsers(format, layout, sources, tables))


def _read_tables(sources: Mapping[str, str], stored: Mapping[str, Any]) -> Tables:
    values = dict(stored)
    for name, value in values.items():
        if isinstance(value, dict):
            values[name] = np.array(value["rows"].split(), value["type"]).reshape(value["shape"])
    for name in ("step", "every"):
        values[name] = values[name] and Amount(*values[name])
    measures = (Measure(*each) for each in values["measures"])
    values["measures"] = tuple(m._replace(over=m.over and Amount(*m.over)) for m in measures)
    return Tables(sources, **values)
