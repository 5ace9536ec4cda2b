import re
import shlex

import pytest
from typer.main import get_command

from scfgc.cli import app

COMMANDS = get_command(app).commands


@pytest.fixture
def help_of(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def text(*command):
        outcome = run(*command, "--help")
        assert outcome.status == 0
        assert max(map(len, outcome.out.splitlines())) <= 80
        return " ".join(outcome.out.split())

    return text


@pytest.mark.parametrize("name", COMMANDS)
def test_the_list_of_commands_gives_each_summary_whole(name, help_of):
    summary = " ".join(COMMANDS[name].help.partition("\n\n")[0].split())
    assert summary.endswith(".")
    assert f" {name} {summary}" in help_of()


@pytest.mark.parametrize("name", COMMANDS)
def test_every_argument_and_option_is_shown_and_explained(name, help_of):
    shown = help_of(name)
    for parameter in COMMANDS[name].params:
        if not parameter.hidden:
            is_option = parameter.param_type_name == "option"
            assert (parameter.opts[0] if is_option else parameter.metavar) in shown
            assert parameter.help.split("  [default")[0].endswith(".")


def test_the_examples_are_commands_that_would_be_accepted():
    examples = [each for one in COMMANDS.values() for each in re.findall("Example: (.*)", one.help)]
    assert examples
    for example in examples:
        _, name, *arguments = shlex.split(example)
        COMMANDS[name].make_context(name, arguments)
