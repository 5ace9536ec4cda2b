"""The manual's commands and code run, and print what it says that they print."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stderr
from pathlib import Path

import pytest
from support.manual import BLOCK, COMMAND, PAGES, TOP, examples, has_examples

from scfgc.cli import app

NEEDS_A_SHELL = re.compile(r"^(?!scfgc )|[|<>;&*?$]")


@pytest.fixture
def printed(run, monkeypatch):
    """Return what a command shows. A plain one runs in this process, which is far quicker."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def output(command):
        if NEEDS_A_SHELL.search(command):
            joined = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            text = subprocess.run(command, shell=True, encoding="utf-8", **joined).stdout
        else:
            with redirect_stderr(sys.stdout):
                text = run(*shlex.split(command, comments=True)[1:]).out
        return re.sub(r"compiling the \w+ kernel.*\n", "", text)

    return output


@pytest.mark.parametrize("page", [*filter(has_examples, PAGES)], ids=lambda page: page.name)
def test_examples(page, printed, tmp_path):
    names = {}
    for language, text in examples(page, tmp_path):
        if language == "console":
            assert text.startswith("$ ")
            for command, expected in COMMAND.findall(text):
                if "lbpugt.xml" in command:  # A CAVIAR clip, which is not part of the project.
                    continue
                output = printed(command)
                if not doctest.OutputChecker().check_output(expected, output, doctest.ELLIPSIS):
                    assert output == expected, command
        else:
            test = doctest.DocTestParser().get_doctest(text, names, page.name, page.name, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            failed, tried = runner.run(test, clear_globs=False)
            assert tried and not failed
            names = test.globs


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
