"""The manual's commands and code run, and print what it says that they print."""

import doctest
import os
import re
import runpy
import shlex
import subprocess
import sys
from contextlib import redirect_stderr
from pathlib import Path

import pytest
from support.manual import BLOCK, COMMAND, PAGES, TOP, blocks, examples, has_examples

from scfgc.cli import app

NEEDS_A_SHELL = re.compile(r"^(?!scfgc )|[|<>;&*?$]")


@pytest.fixture
def printed(run, monkeypatch):
    """Return a command's status and output. A plain one runs in this process, for speed."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def output(command):
        if NEEDS_A_SHELL.search(command):
            joined = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            done = subprocess.run(command, shell=True, encoding="utf-8", **joined)
            status, text = done.returncode, done.stdout
        else:
            with redirect_stderr(sys.stdout):
                done = run(*shlex.split(command, comments=True)[1:])
            status, text = done.status, done.out
        return status, re.sub(r"compiling the \w+ kernel.*\n", "", text)

    return output


@pytest.mark.parametrize("page", [*filter(has_examples, PAGES)], ids=lambda page: page.name)
def test_examples(page, printed, tmp_path):
    names = {}
    for language, text in examples(page, tmp_path):
        if language == "console":
            assert text.startswith("$ ")
            for command, expected in COMMAND.findall(text):
                status, output = printed(command)
                assert not status or "error" in expected, output  # `...` must not hide a failure.
                if not doctest.OutputChecker().check_output(expected, output, doctest.ELLIPSIS):
                    assert output == expected, command
        else:
            test = doctest.DocTestParser().get_doctest(text, names, page.name, page.name, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            failed, tried = runner.run(test, clear_globs=False)
            assert tried and not failed
            names = test.globs


def test_the_projects_files_are_shown_as_they_are():
    every = (block for page in PAGES for block in blocks(page))
    shown = {
        file: text for _, file, text in every if file.startswith(("docs/examples/", "grammars/"))
    }
    assert shown and shown == {file: (TOP / file).read_text(encoding="utf-8") for file in shown}


def test_the_example_logs_are_what_their_script_makes():
    for name, lines in runpy.run_path(TOP / "docs" / "examples" / "make.py")["logs"]().items():
        assert (TOP / "docs" / "examples" / name).read_text().splitlines() == list(lines), name


def test_the_readme_installs_and_runs_its_first_example_and_tests_as_ci_does():
    readme = blocks(TOP / "README.md")
    install, test = (text.strip() for language, _, text in readme if language == "sh")
    first = next(text for language, _, text in readme if language == "console")
    assert install.endswith(f" && .venv/bin/{COMMAND.match(first)[1]}")
    assert test in (TOP / ".ci" / "run").read_text()


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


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
