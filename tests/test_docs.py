"""The manual's commands and code run, and print what it says that they print."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from scfgc.cli import app

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def shell(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command,
        shell=True,
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return re.sub(r"compiling the \w+ kernel.*\n", "", done.stdout)


@pytest.mark.parametrize(
    "name", ["README.md", "docs/tutorial.md", "docs/parts.md", "docs/python.md", "docs/recipes.md"]
)
def test_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, checked = {}, 0
    for language, file, text in BLOCK.findall((TOP / name).read_text(encoding="utf-8")):
        if file:
            Path(file).parent.mkdir(exist_ok=True)
            Path(file).write_text(text, encoding="utf-8")
        elif language == "console":
            for command, expected in COMMAND.findall(text):
                assert shell(command) == expected, command
                checked += 1
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, names, name, name, 0)
            failed, tried = doctest.DocTestRunner().run(test, clear_globs=False)
            assert not failed
            names, checked = test.globs, checked + tried
    assert checked


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text(encoding="utf-8"))
    links = re.findall(r"\]\((?!https?:)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_references_name_every_page_command_and_python_name():
    import scfgc

    readme, commands, python = (
        (TOP / name).read_text(encoding="utf-8")
        for name in ("README.md", "docs/commands.md", "docs/python.md")
    )
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [
        each for each in app.registered_commands if f"`{each.callback.__name__}" not in commands
    ] == []
    assert [name for name in scfgc.__all__ if not re.search(rf"`{name}\b", python)] == []
