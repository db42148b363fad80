import shlex

import pytest

from evidence_ladder import __version__
from evidence_ladder.cli import COMMANDS, _parser


def test_version(project):
    assert project.cli("--version").out == f"evidence-ladder {__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_that_the_command_accepts(project, command):
    examples = project.cli(command, "--help").out.partition("examples:\n")[2].splitlines()
    lines = [line.partition("evidence-ladder ")[2] for line in examples]
    own = [
        shlex.split(line.split(" && ")[0].split(" > ")[0], comments=True)
        for line in lines
        if line.startswith(command)
    ]
    assert {_parser(command).parse_args(words).command for words in own} == {command}


@pytest.mark.parametrize("words", [["chek"], ["check", "--jun", "x"], ["explain"]])
def test_wrong_usage_is_exit_2_with_where_to_look(project, words):
    ran = project.cli(*words)
    assert (ran.status, "--help" in ran.err) == (2, True)
