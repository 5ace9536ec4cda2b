"""Reads a grammar's main file and everything that it includes."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from .brackets import settle_brackets
from .codes import Code
from .diagnostics import Findings
from .measures import GEOMETRY_SUFFIXES, geometry_file
from .reader import read
from .source import Source
from .syntax import Directive, File, Statement, Symbol

GRAMMAR_SUFFIXES = (".scfg", ".pcfg")
MAX_FILE_BYTES = 20_000_000
MAX_INCLUDE_DEPTH = 50


class UnreadableGrammar(OSError):
    """The message says why, without the file's name."""


def grammar_files_in(folder: Path) -> list[Path]:
    """Return the grammar files at any depth, leaving out what is hidden."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "."]
        found += [Path(parent, name) for name in names if is_grammar_name(name)]
    return sorted(filter(Path.is_file, found))


def is_grammar_name(name: str) -> bool:
    return name[0] != "." and name.lower().endswith(GRAMMAR_SUFFIXES)


def read_text(path: Path | int) -> str:
    """Read a grammar's text from a path, or from a file descriptor."""
    try:
        with open(path, encoding="utf-8-sig", closefd=not isinstance(path, int)) as stream:
            text = stream.read(MAX_FILE_BYTES + 1)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UnreadableGrammar(f"line {line} is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise UnreadableGrammar(error.strerror) from error
    if len(text) > MAX_FILE_BYTES:
        raise UnreadableGrammar(f"it is past the limit of {MAX_FILE_BYTES // 10**6} MB")
    if "\0" in text:
        raise UnreadableGrammar("it is not UTF-8 text; save it as UTF-8")
    return text


@dataclass
class Unit:
    """A main file and its includes, by their paths from the main file's folder, main first."""

    files: dict[str, File] = field(default_factory=dict)
    # Every statement, with each file's standing where it is first included.
    statements: list[Statement] = field(default_factory=list)
    # The files that each one includes, directly or not.
    below: dict[Source, set[Source]] = field(default_factory=dict)
    # The file that each `%include` names.
    included: dict[Directive, Source] = field(default_factory=dict)
    # The text of each file that a distance is measured to, and the file that each measure names.
    geometries: dict[str, str] = field(default_factory=dict)
    geometry_of: dict[Directive, str] = field(default_factory=dict)
    # The words that touch a group, and that nothing defines or declares.
    before_brackets: list[Symbol] = field(default_factory=list)
    # False if an include failed or a directive is broken, when nothing can be said about what is not defined.
    whole: bool = True

    @property
    def main(self) -> File:
        return next(iter(self.files.values()))

    @property
    def texts(self) -> dict[str, str]:
        return {key: file.source.text for key, file in self.files.items()} | self.geometries


def read_included(path: Path) -> str:
    target = path.resolve()
    _require_suffix(
        target, GEOMETRY_SUFFIXES if path.suffix.lower() in GEOMETRY_SUFFIXES else GRAMMAR_SUFFIXES
    )
    if target.exists() and not target.is_file():
        raise UnreadableGrammar(
            "only .scfg and .pcfg files can be included"
            if target.suffix.lower() in GRAMMAR_SUFFIXES
            else "it is not a file"
        )
    return read_text(target)


def _require_suffix(path: PurePath, suffixes: tuple[str, ...]) -> None:
    if path.suffix.lower() not in suffixes:
        raise UnreadableGrammar(
            f"only {', '.join(suffixes[:-1])} and {suffixes[-1]} files can be included"
        )


def read_unit(
    text: str, path: Path, findings: Findings, fetch: Callable[[Path], str] = read_included
) -> Unit:
    """Read the grammar whose main file is at `path`. `fetch` gives the text of the others."""
    unit = Unit()
    open_files: list[str] = []

    def take(key: str, name: str, text: str) -> None:
        file = unit.files[key] = read(Source(name, text), findings)
        unit.whole &= file.whole
        unit.below[file.source] = set()
        open_files.append(key)
        for statement in file.statements:
            unit.statements.append(statement)
            if isinstance(statement, Directive) and statement.name == "include":
                try:
                    included = unit.included[statement] = include(statement).source
                    unit.below[file.source] |= {included, *unit.below[included]}
                except UnreadableGrammar as error:
                    help = 'write `%include "_sensor.scfg"`, with a path relative to this file'
                    findings.add(Code.BAD_INCLUDE, statement.span, f"cannot include: {error}", help)
                    unit.whole = False
            elif isinstance(statement, Directive) and (word := geometry_file(statement)):
                take_geometry(statement, word)
        open_files.pop()

    def key_of(word: Symbol) -> str:
        # By spelling and not by the disk, so that stored texts resolve just as the files did.
        return PurePath(os.path.normpath(PurePath(open_files[-1]).parent / word.name)).as_posix()

    def take_geometry(directive: Directive, word: Symbol) -> None:
        key = key_of(word)
        try:
            _require_suffix(PurePath(key), GEOMETRY_SUFFIXES)
            if key not in unit.geometries:
                unit.geometries[key] = fetch(path.parent / key)
            unit.geometry_of[directive] = key
        except (OSError, ValueError) as error:
            help = 'name a file beside the grammar, or write WKT such as "POINT (50 110)"'
            findings.add(
                Code.BAD_GEOMETRY, word.span, f"cannot read {path.parent / key}: {error}", help
            )

    def include(directive: Directive) -> File:
        if len(directive.words) != 1 or not directive.words[0].quoted:
            raise UnreadableGrammar("expected one file name, in quotes")
        key = key_of(directive.words[0])
        if key in open_files:
            raise UnreadableGrammar("the files form a cycle: " + " -> ".join([*open_files, key]))
        if len(open_files) > MAX_INCLUDE_DEPTH:
            raise UnreadableGrammar(f"includes are nested more than {MAX_INCLUDE_DEPTH} deep")
        if key not in unit.files:
            try:
                if PurePath(key).suffix.lower() in GEOMETRY_SUFFIXES:
                    _require_suffix(PurePath(key), GRAMMAR_SUFFIXES)
                take(key, str(path.parent / key), fetch(path.parent / key))
            except (OSError, ValueError) as error:
                raise UnreadableGrammar(f"{path.parent / key}: {error}") from error
        return unit.files[key]

    take(path.name, str(path), text)
    unit.before_brackets = settle_brackets(unit.statements, unit.whole, findings)
    return unit
