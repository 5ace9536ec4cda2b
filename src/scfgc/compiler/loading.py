"""From a path, a shipped name, source text or a loaded object to a parser, or a set of them."""

import ast
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from ..language.diagnostics import GrammarError, distinct, nearest
from ..language.includes import UnreadableGrammar, is_grammar_name, read_text
from ..resources import data_folder
from ..runtime.errors import InputError
from ..runtime.models import ModelSet
from ..runtime.parser import Parser
from ..runtime.stored import restore_models, restore_parsers
from .pipeline import Checked, build_parser, check_stored, check_text

Item = TypeVar("Item")
Location = str | os.PathLike[str]
GrammarLike = Location | Parser | Checked
ModelsLike = GrammarLike | Mapping[str, GrammarLike]

_MODULE_NAMES = ("FORMAT", "LAYOUT", "SOURCES", "TABLES")


def compile(text: str) -> Parser:
    """Compile source text. Includes are relative to the current folder."""
    return build_parser(check_text(text))


def compile_stored(texts: Mapping[str, str]) -> Parser:
    return build_parser(check_stored(texts))


def load(grammar: GrammarLike) -> Parser:
    """Load a grammar file, a generated module or a shipped grammar such as "intent/arc"."""
    if isinstance(grammar, Parser):
        return grammar
    if not isinstance(grammar, Checked) and is_module(path := locate(grammar)):
        return _only(restore_parsers(*read_module(path)), path)
    return build_parser(valid(grammar))


def check(grammar: GrammarLike) -> Checked:
    """Check a grammar without compiling it. Its mistakes are in `.diagnostics`, not raised."""
    if isinstance(grammar, Checked | Parser):
        return grammar if isinstance(grammar, Checked) else check_stored(grammar.tables.sources)
    if is_module(path := locate(grammar)):
        return check_stored(_only(read_module(path)[2], path))
    if path.is_dir():
        raise InputError(f"{grammar} is a folder of grammars: name one of them")
    try:
        return check_text(read_text(path), path)
    except UnreadableGrammar as error:
        raise InputError(f"cannot read {path}: {error}") from error


def valid(grammar: GrammarLike) -> Checked:
    """Check a grammar, raise its errors and log its warnings."""
    [checked] = valid_models({"": grammar}).values()
    checked.require_valid()
    return checked


def load_models(models: ModelsLike) -> ModelSet:
    """Load a folder of grammars, a generated module, a shipped set such as "shapes", or a map.

    One grammar is a set of one.
    """
    if isinstance(models, ModelSet):
        return models
    if isinstance(models, str | os.PathLike):
        if is_module(path := locate(models)):
            return restore_models(*read_module(path))
        return ModelSet({name: build_parser(each) for name, each in valid_models(path).items()})
    return ModelSet({name: load(each) for name, each in _members(models).items()})


def check_models(models: ModelsLike) -> dict[str, Checked]:
    return {name: check(each) for name, each in _members(models).items()}


def valid_models(models: ModelsLike) -> dict[str, Checked]:
    """Check each model of a set. Raise all their errors together, and log their warnings."""
    checked = check_models(models)
    diagnostics = distinct(each for one in checked.values() for each in one.diagnostics)
    if not all(each.ok for each in checked.values()):
        raise GrammarError(diagnostics)
    for warning in diagnostics:
        logging.getLogger("scfgc").info("%s\n", warning)
    return checked


def _members(models: ModelsLike) -> Mapping[str, GrammarLike]:
    """A model is named by its file."""
    if isinstance(models, Mapping):
        return models
    if isinstance(models, Parser | Checked):
        texts = models.tables.sources if isinstance(models, Parser) else models.unit.texts
        return {Path(next(iter(texts))).stem.strip("<>"): models}
    if is_module(path := locate(models)):
        return {name: check_stored(texts) for name, texts in read_module(path)[2].items()}
    files: dict[str, Path] = {}
    for file in sorted(path.iterdir(), key=lambda each: each.name) if path.is_dir() else [path]:
        is_model = file == path or (is_grammar_name(file.name) and not file.name.startswith("_"))
        if is_model and files.setdefault(file.stem, file) != file:
            raise InputError(f"{models} has two grammars named {file.stem}: rename one")
    if not files:
        raise InputError(f"{models} holds no .scfg or .pcfg file")
    return files


def locate(name: Location) -> Path:
    """An existing path wins over a shipped name."""
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"a grammar is a path, a shipped name or a Parser, not {name!r}")
    if os.path.lexists(name):
        return Path(name)
    folder = data_folder("grammars")
    files = sorted(folder.rglob("*.scfg"))
    shipped = {
        path.relative_to(folder).with_suffix("").as_posix(): path
        for path in (*(file.parent for file in files if file.parent != folder), *files)
    }
    key = Path(name).as_posix().removesuffix(".scfg")
    if key in shipped:
        return shipped[key]
    guess = nearest(key, shipped) or next(
        (each for each in shipped if each.endswith(f"/{key}")), None
    )
    help = (
        f"did you mean {guess}?"
        if guess
        else f"those are {', '.join(k for k in shipped if '/' not in k)}"
    )
    raise InputError(f"{os.fspath(name)} is neither a file nor a shipped name; {help}")


def is_module(path: Path) -> bool:
    return path.suffix == ".py" and not path.is_dir()


def is_set(models: ModelsLike) -> bool:
    if not isinstance(models, str | os.PathLike):
        return isinstance(models, Mapping)
    path = locate(models)
    return path.is_dir() or (is_module(path) and len(read_module(path)[2]) > 1)


def read_module(path: Path) -> list[Any]:
    """Return a generated module's data, without running it."""
    try:
        found = {
            target.id: statement.value
            for statement in ast.parse(path.read_bytes()).body
            if isinstance(statement, ast.Assign)
            and isinstance(target := statement.targets[0], ast.Name)
        }
        return [ast.literal_eval(found[name]) for name in _MODULE_NAMES]
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (KeyError, SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not a module that `scfgc compile` wrote") from error


def _only(models: Mapping[str, Item], path: Path) -> Item:
    if len(models) != 1:
        raise InputError(f"{path} holds a set of models, and one grammar is needed here")
    return next(iter(models.values()))
