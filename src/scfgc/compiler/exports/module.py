"""Writes grammars as a Python module."""

import ast
import inspect
from collections.abc import Mapping
from dataclasses import fields
from importlib import import_module
from typing import Any

import numpy as np

from ... import __version__
from ...runtime.stored import MODULE_FORMAT
from ...runtime.tables import LAYOUT, Tables
from ...templating import templates
from ..graphs import components
from ..pipeline import Checked, build_parser


def write_module(
    models: Mapping[str, Checked], *, as_set: bool = False, standalone: bool = False
) -> str:
    """Return the module's text. It exposes `models` if `as_set`, and else `parser`."""
    return (
        templates()
        .get_template("standalone.py.j2" if standalone else "module.py.j2")
        .render(
            version=__version__,
            format=MODULE_FORMAT,
            layout=LAYOUT,
            exposed="models" if as_set else "parser",
            sources={name: checked.unit.texts for name, checked in models.items()},
            tables={
                name: _describe(build_parser(checked).tables) for name, checked in models.items()
            },
            runtime=_runtime_source() if standalone else None,
        )
    )


def _describe(tables: Tables) -> dict[str, Any]:
    values = {field.name: getattr(tables, field.name) for field in fields(tables)}
    del values["sources"]
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            rows = (value[:, None] if value.ndim == 1 else value).tolist()
            lines = [" ".join(map(repr, row)) for row in rows]
            values[name] = {"type": value.dtype.name, "shape": value.shape, "lines": lines}
        else:
            values[name] = _literal(value)
    return values


def _literal(value: Any) -> Any:
    """A named tuple is stored as a plain one."""
    return tuple(map(_literal, value)) if isinstance(value, tuple) else value


def _runtime_source() -> dict[str, str]:
    """Return the runtime's files, each after those it imports and without those imports."""
    texts: dict[str, str] = {}

    def imports_of(module: str) -> list[str]:
        text = inspect.getsource(import_module(module))
        lines = text.splitlines(keepends=True)
        imports = [
            node for node in ast.parse(text).body if isinstance(node, ast.ImportFrom) and node.level
        ]
        for node in reversed(imports):
            del lines[node.lineno - 1 : node.end_lineno]
        texts[module] = "".join(lines)
        return [f"{module.rsplit('.', node.level)[0]}.{node.module}" for node in imports]

    return {name: texts[name] for [name] in components(["scfgc.runtime.stored"], imports_of)}
