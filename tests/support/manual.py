"""The examples in the manual's pages.

A block that is marked `file=NAME` is a file for the examples after it. A `console` block holds
commands and a `pycon` block Python, each with its output, in which `...` stands for any text.
"""

import re
import shutil
from pathlib import Path

TOP = Path(__file__).parents[2]
PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def blocks(page):
    """Return each block's language, file name and text."""
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def has_examples(page):
    return any(language in ("console", "pycon") for language, _, _ in blocks(page))


def examples(page, folder):
    """Yield each example's language and text, once the files before it are in `folder`."""
    for name in ("docs/examples", "grammars"):
        shutil.copytree(TOP / name, folder / name)
    for language, file, text in blocks(page):
        if file:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_text(text, encoding="utf-8")
        elif language in ("console", "pycon"):
            yield language, text
