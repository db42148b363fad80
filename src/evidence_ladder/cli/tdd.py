"""Judge one step of RED, GREEN, REFACTOR, guard an edit, or show or clear the cycle.

red expects the tests to fail, and the other steps to pass. Where the manifest has
no suite for a test, or there is no manifest, the runner is inferred.
"""

import sys
from argparse import ArgumentParser, Namespace
from datetime import UTC, datetime

from evidence_ladder.cli.output import (
    add_output_flags,
    add_project_flags,
    emit,
    emit_json,
    log,
    result_terminal,
)
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.render.terminal import Terminal
from evidence_ladder.repo.worktree import WorkTree

EXAMPLES = """\
  evidence-ladder tdd red tests/test_stock.py::test_rejects_an_oversell
  evidence-ladder tdd green --format json
  evidence-ladder tdd refactor --junit 'reports/*.xml'
  evidence-ladder tdd characterize tests/test_prices.py
  evidence-ladder tdd guard src/shop/stock.py

exit status: 0 SUCCESS or WARNING, 1 FAILURE, a refusal or a stop, 2 no test ran
"""
_TARGET = "a suite, a folder, a file or FILE::TEST"
_JUDGED = {
    "red": "check that a new test fails",
    "green": "check that the code makes it pass",
    "refactor": "check that every test still passes, and that none was removed",
    "characterize": "check that a test of existing code passes, and is able to fail",
}
_SUMMARIES = {
    **_JUDGED,
    "guard": "refuse to edit the code of an S0 or S1 law that has no test",
    "status": "show the last step, and how long the tests have been failing",
    "reset": "start a new cycle, also after a STOP",
}


def configure(parser: ArgumentParser) -> None:
    steps = parser.add_subparsers(dest="step", metavar="STEP", required=True)
    for name, summary in _SUMMARIES.items():
        step = steps.add_parser(name, help=summary, description=summary)
        if name in _JUDGED:
            is_optional = name != "characterize"
            step.add_argument(
                "target",
                metavar="TARGET",
                nargs="?" if is_optional else None,
                help=f"{_TARGET}; default: all" if is_optional else _TARGET,
            )
            step.add_argument(
                "--junit",
                metavar="GLOB",
                action="append",
                help="judge these reports, and run nothing",
            )
        elif name == "guard":
            step.add_argument("files", metavar="FILE", nargs="*", help="about to be edited")
            step.add_argument(
                "--hook",
                action="store_true",
                help="read the file from a coding agent's JSON on standard input; exit 2 refuses",
            )
        add_project_flags(step)
        more_formats = () if name == "guard" else ("markdown",)
        add_output_flags(step, *more_formats)


def now() -> datetime:
    return datetime.now(UTC)


def run(arguments: Namespace) -> int:
    """The guard runs before every edit, so each branch imports only what it needs."""
    tree = WorkTree(arguments.root)
    if arguments.step == "guard":
        return _guard(tree, arguments)
    from evidence_ladder.cli.tdd_cycle import run_step

    return run_step(tree, arguments, now)


def _guard(tree: WorkTree, arguments: Namespace) -> int:
    from evidence_ladder.tdd.guard import PlannedEdit, edit_in_hook_input, refusals

    if arguments.hook == bool(arguments.files):
        raise UnusableInput(
            "Wrong usage: give either FILE or --hook.", "See `evidence-ladder tdd guard --help`."
        )
    edits = list(map(PlannedEdit, arguments.files)) or [edit_in_hook_input(sys.stdin)]
    refused = refusals(tree, edits, arguments.manifest, now())
    terminal = Terminal() if arguments.hook else result_terminal(arguments)
    lines = []
    for refusal in refused:
        lines += terminal.paragraph(refusal.reason, "Refused: ", "  ")
        lines += terminal.paragraph(refusal.next, "Next: ", "  ")
    if arguments.hook:
        if refused:
            log("\n".join(lines))
        return 2 if refused else 0
    if arguments.format == "json":
        shown = [refusal._asdict() for refusal in refused]
        emit_json({"version": 1, "allowed": not refused, "refusals": shown}, arguments)
    else:
        emit("\n".join(lines) or "Allowed.", arguments)
    return 1 if refused else 0
