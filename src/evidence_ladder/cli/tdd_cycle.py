"""The steps of `tdd` that read or write the cycle: all but the guard."""

import sys
from argparse import Namespace
from collections.abc import Callable
from datetime import datetime

from evidence_ladder.cli.output import can_redraw, emit, emit_json, result_terminal, show_progress
from evidence_ladder.model.cycle import Cycle, Observation, Step
from evidence_ladder.render import cycle as render
from evidence_ladder.render.run import SuiteProgress
from evidence_ladder.render.terminal import Terminal
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.cycle import clear_cycle, read_cycle, write_cycle
from evidence_ladder.tdd.clock import read_clock


def run_step(tree: WorkTree, arguments: Namespace, now: Callable[[], datetime]) -> int:
    if arguments.step in list(Step):
        return _judge(tree, Step(arguments.step), arguments, now)
    if arguments.step == "reset":
        clear_cycle(tree)
    return _status(tree, arguments, now)


def _status(tree: WorkTree, arguments: Namespace, now: Callable[[], datetime]) -> int:
    cycle = read_cycle(tree)
    clock = read_clock(cycle, now())
    if arguments.format == "json":
        emit_json(render.status_json(cycle, clock), arguments)
    elif arguments.format == "markdown":
        emit(render.status_markdown(cycle, clock), arguments)
    else:
        emit(render.status_text(cycle, clock, result_terminal(arguments)), arguments)
    return 1 if clock.stop else 0


def _judge(tree: WorkTree, step: Step, arguments: Namespace, now: Callable[[], datetime]) -> int:
    from evidence_ladder.tdd.judgment import judge_step

    cycle = read_cycle(tree)
    judged, cycle = judge_step(step, _observe(tree, step, cycle, arguments), cycle, now())
    write_cycle(tree, cycle)
    if arguments.format == "json":
        emit_json(render.step_json(judged), arguments)
    elif arguments.format == "markdown":
        emit(render.step_markdown(judged), arguments)
    else:
        emit(render.step_text(judged, result_terminal(arguments)), arguments)
    return judged.exit_status


def _observe(tree: WorkTree, step: Step, cycle: Cycle, arguments: Namespace) -> Observation:
    from evidence_ladder.manifest import find_manifest, load_manifest
    from evidence_ladder.tdd.observe import observe_reports, observe_run
    from evidence_ladder.tdd.target import canonical

    target = canonical(tree, arguments.target)
    if arguments.junit:
        return observe_reports(tree, step, target, cycle, arguments.junit)
    path = arguments.manifest or find_manifest(tree)
    manifest = load_manifest(tree, path) if path else None
    with SuiteProgress(show_progress, Terminal.of(sys.stderr), can_redraw()) as progress:
        return observe_run(tree, step, target, cycle, manifest, progress)
