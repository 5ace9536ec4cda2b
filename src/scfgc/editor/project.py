"""The grammars as the editor has them: open buffers first, and then the disk."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..compiler.pipeline import Checked, check_unit
from ..language.codes import Code
from ..language.diagnostics import Diagnostic, Findings
from ..language.includes import (
    GRAMMAR_SUFFIXES,
    Unit,
    grammar_files_in,
    is_grammar_name,
    read_included,
    read_unit,
)
from ..language.source import Source


def path_of(source: Source) -> Path:
    return real_path(source.name)


def real_path(name: str | Path) -> Path:
    """One file has one path here, however includes and editors spell it."""
    return Path(os.path.realpath(name))


@dataclass
class Project:
    buffers: dict[Path, str] = field(default_factory=dict)
    _checked: dict[Path, Checked] = field(default_factory=dict)

    def check(self, path: Path) -> Checked:
        """Check an open file, unless neither it nor what it includes has changed."""
        known = self._checked.get(path)
        unread = known and any(each.kind is Code.BAD_GEOMETRY for each in known.findings)
        if unread or not (known and known.unit.whole and self._is_current(known.unit)):
            findings = Findings()
            known = self._checked[path] = check_unit(self._read(path, findings), findings)
        assert known
        return known

    def diagnostics(self) -> list[Diagnostic]:
        """Return the open grammars' mistakes, each once, wherever they are."""
        found = [each for path in self.buffers for each in _with_pointers(self.check(path))]
        paths = {source: path_of(source) for source in {each.span.source for each in found}}
        return list({(paths[d.span.source], d.span.start, d.message): d for d in found}.values())

    def close(self, path: Path) -> None:
        self.buffers.pop(path, None)
        self._checked.pop(path, None)

    def units_near(self, path: Path, roots: Iterable[Path]) -> Iterator[Unit]:
        """Yield an open file's grammar, and then each other that might share a file with it."""
        unit = self.check(path).unit
        yield unit
        folders = {path_of(file.source).parent for file in unit.files.values()}
        found = [
            *self.buffers,
            *(
                each
                for folder in folders
                for each in folder.glob("*")
                if is_grammar_name(each.name)
            ),
            *(each for root in roots for each in grammar_files_in(root)),
        ]
        for other in sorted(set(map(real_path, found)) - {path}):
            with suppress(OSError):
                if "include" in self._text(other):
                    yield self._read(other, Findings())

    def _read(self, path: Path, findings: Findings) -> Unit:
        return read_unit(self._text(path), path, findings, self._included)

    def _text(self, path: Path) -> str:
        return self.buffers[path] if path in self.buffers else read_included(path)

    def _included(self, path: Path) -> str:
        real = real_path(path)
        grammar = all(each.suffix.lower() in GRAMMAR_SUFFIXES for each in (path, real))
        return self._text(real) if grammar else read_included(path)

    def _is_current(self, unit: Unit) -> bool:
        sources = [file.source for file in unit.files.values()]
        folder = Path(unit.main.source.name).parent
        with suppress(OSError):
            return all(Source("", self._text(path_of(s))).text == s.text for s in sources) and all(
                read_included(folder / name) == text for name, text in unit.geometries.items()
            )
        return False


def _with_pointers(checked: Checked) -> Iterator[Diagnostic]:
    """An error in an included file also shows at the `%include`, as that file may not be open."""
    yield from checked.diagnostics
    unit = checked.unit
    errors = [each for each in checked.diagnostics if each.severity == "error"]
    for directive in unit.main.directives:
        if source := unit.included.get(directive):
            inside = {source, *unit.below[source]}
            if first := next((each for each in errors if each.span.source in inside), None):
                message = f"{first.span.place} has an error: {first.message}"
                yield Diagnostic(Code.BAD_INCLUDE, directive.span, message, first.help)
