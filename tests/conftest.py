import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from scfgc import InputError, InputWarning
from scfgc.cli import main
from scfgc.runtime.kernels.jit import Runner


@pytest.fixture(scope="session")
def shared():
    """The folder of reference workloads and real data, which is not part of the project."""
    folder = Path(os.environ.get("SCFGC_SHARED", Path(__file__).parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip(f"no reference data at {folder}: set SCFGC_SHARED")
    return folder.resolve()


@pytest.fixture(params=["never", "always"], ids=["interpreted", "compiled"])
def either_path(request, monkeypatch):
    """Run a test on the interpreted kernels, and again on the compiled ones."""
    monkeypatch.setattr(Runner, "policy", request.param)


@pytest.fixture
def with_flags(monkeypatch):
    """Spell errors and warnings as the commands do."""
    for kind in (InputError, InputWarning):
        monkeypatch.setattr(kind, "__str__", lambda self: self.with_flags)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def records(self):
        assert self.status == 0, self.err
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, stdin=""):
        (tmp_path / ".stdin").write_text(stdin, encoding="utf-8")
        with (tmp_path / ".stdin").open() as piped, pytest.raises(SystemExit) as stopped:
            monkeypatch.setattr(sys, "stdin", piped)
            main(list(map(str, arguments)))
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    return command


@pytest.fixture
def write(tmp_path):
    def file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return file
