"""Judge one step of RED, GREEN, REFACTOR, or show or clear the cycle.

red expects the tests to fail, green and refactor to pass. Where the manifest has
no suite for a test, or there is no manifest, the runner is inferred.
"""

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
from evidence_ladder.manifest import find_manifest, load_manifest
from evidence_ladder.model.cycle import Observation, Step
from evidence_ladder.render import cycle as render
from evidence_ladder.render.terminal import inert
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.cycle import clear_cycle, read_cycle, write_cycle
from evidence_ladder.tdd.judgment import judge_step, read_clock
from evidence_ladder.tdd.observe import observe_report, observe_run
from evidence_ladder.tdd.target import canonical

EXAMPLES = """\
  evidence-ladder tdd red tests/test_stock.py::test_rejects_an_oversell
  evidence-ladder tdd green --format json
  evidence-ladder tdd refactor --junit reports/junit.xml
  evidence-ladder tdd status

exit status: 0 SUCCESS or WARNING, 1 FAILURE or a stop, 2 no test ran
"""


def configure(parser: ArgumentParser) -> None:
    steps = parser.add_subparsers(dest="step", metavar="STEP", required=True)
    for name, summary in {
        "red": "a new test fails",
        "green": "the code makes it pass",
        "refactor": "every test still passes, and none has gone",
        "status": "show the cycle and its RED clock",
        "reset": "clear the cycle, and any stop",
    }.items():
        step = steps.add_parser(name, help=summary, description=summary)
        if name in list(Step):
            step.add_argument(
                "target",
                metavar="TARGET",
                nargs="?",
                help="a suite, a folder, a file or FILE::TEST; default: all suites",
            )
            step.add_argument("--junit", metavar="FILE", help="judge this report, and run nothing")
        add_project_flags(step)
        add_output_flags(step, "markdown")


def now() -> datetime:
    return datetime.now(UTC)


def run(arguments: Namespace) -> int:
    tree = WorkTree(arguments.root)
    if arguments.step in list(Step):
        return _judge(tree, Step(arguments.step), arguments)
    if arguments.step == "reset":
        clear_cycle(tree)
    cycle = read_cycle(tree)
    clock = read_clock(cycle, now())
    if arguments.format == "json":
        emit_json(render.status_json(cycle, clock), arguments)
    elif arguments.format == "markdown":
        emit(render.status_markdown(cycle, clock), arguments)
    else:
        emit(render.status_text(cycle, clock, result_terminal(arguments)), arguments)
    return 0


def _judge(tree: WorkTree, step: Step, arguments: Namespace) -> int:
    cycle = read_cycle(tree)
    judged, cycle = judge_step(step, _observe(tree, step, arguments), cycle, now())
    write_cycle(tree, cycle)
    if arguments.format == "json":
        emit_json(render.step_json(judged), arguments)
    elif arguments.format == "markdown":
        emit(render.step_markdown(judged), arguments)
    else:
        emit(render.step_text(judged, result_terminal(arguments)), arguments)
    return judged.exit_status


def _observe(tree: WorkTree, step: Step, arguments: Namespace) -> Observation:
    target = canonical(tree, arguments.target)
    if arguments.junit:
        return observe_report(tree, step, target, arguments.junit)
    manifest = arguments.manifest or find_manifest(tree)
    suites = load_manifest(tree, manifest).suites if manifest else ()
    return observe_run(
        tree, step, target, suites, lambda suite: log(inert(f"{suite.name}: started"))
    )
