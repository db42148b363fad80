"""The command line: one module for each command, imported only when that command is run.

A command's module has `configure(parser)` and `run(arguments)`, which returns the exit status.
Its docstring is its help, and its `EXAMPLES` end that help.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from evidence_ladder import __version__
from evidence_ladder.cli.output import Parser, report_error
from evidence_ladder.model.errors import UnusableInput, as_unusable

COMMANDS = {
    "check": "judge the reports against the laws, and give the verdict",
    "init": "write a first manifest and workflow for this repository",
    "validate": "check the manifest for mistakes",
    "fix": "update the manifest after a change moves code or tests",
    "amend": "record that a change alters a law on purpose, for its owner to review",
    "explain": "explain a law's status, a rule, or the laws of a file",
    "log": "list the changes to the laws since a commit, for a release audit",
    "inspect": "show what one test or coverage report contains",
    "run": "run the manifest's test suites, in parallel where that is safe",
    "tdd": "judge a step of RED, GREEN, REFACTOR, or guard an edit",
    "prove": "show that a law's tests and telemetry are real evidence",
    "suggest": "find the tests that run a law's code, and the code that its tests run",
    "action": "the GitHub Action's entry point",
    "schema": "print the JSON Schema of the manifest, the verdict or an amendment",
}
_EXAMPLES = """\
examples:
  evidence-ladder init
  evidence-ladder check --junit 'reports/*.xml' --coverage coverage.xml
  evidence-ladder explain LAW-stock-non-negative
  evidence-ladder check --help

exit status: 0 pass, 1 fail, 2 no verdict could be reached
"""


def main(argv: Sequence[str] | None = None) -> int:
    """The one boundary that turns errors into messages and an exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = argparse.Namespace(command=None, format="text", output=None)
    try:
        _parser(words[0] if words else "").parse_args(words or ["--help"], arguments)
        status: int = import_module(f"{__name__}.{arguments.command}").run(arguments)
        return status
    except KeyboardInterrupt:
        report_error(UnusableInput("Interrupted.", "Run the command again."), arguments)
    except Exception as error:
        if os.environ.get("EVIDENCE_LADDER_TRACEBACK"):
            raise
        report_error(as_unusable(error), arguments)
    return 2


def _parser(chosen: str) -> Parser:
    parser = Parser(
        prog="evidence-ladder",
        description="A merge gate that fails when a system's laws lack their tests.",
        epilog=_EXAMPLES,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    if chosen in COMMANDS:
        module = import_module(f"{__name__}.{chosen}")
        examples = f"examples:\n{module.EXAMPLES}"
        module.configure(commands.add_parser(chosen, description=module.__doc__, epilog=examples))
    else:
        for name, summary in COMMANDS.items():
            commands.add_parser(name, help=summary)
    return parser
