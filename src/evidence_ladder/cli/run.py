"""Run the manifest's suites: the safe ones in parallel, then the rest one at a time.

The reports are left in .evidence-ladder/, where `check` finds them.
"""

import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from evidence_ladder.cli.output import (
    add_output_flags,
    add_project_flags,
    can_redraw,
    emit,
    emit_json,
    job_count,
    result_terminal,
    show_progress,
)
from evidence_ladder.manifest import load_manifest
from evidence_ladder.model.runs import Shard
from evidence_ladder.render.run import SuiteProgress, run_json, run_text
from evidence_ladder.render.terminal import Terminal
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.run.schedule import run_suites

EXAMPLES = """\
  evidence-ladder run && evidence-ladder check
  evidence-ladder run unit web --jobs 2
  evidence-ladder run --shard 1/3

exit status: 0 every suite passed, 1 one failed, 2 one left no report
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("suites", metavar="SUITE", nargs="*", help="default: all of them")
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=job_count,
        default=os.cpu_count() or 1,
        help="how many safe suites run at once; default: one for each processor",
    )
    parser.add_argument(
        "--shard", metavar="I/N", type=_shard, help="run part I of N, balanced by past run times"
    )
    add_project_flags(parser)
    add_output_flags(parser)


def run(arguments: Namespace) -> int:
    tree = WorkTree(arguments.root)
    manifest = load_manifest(tree, arguments.manifest)
    with SuiteProgress(show_progress, Terminal.of(sys.stderr), can_redraw()) as progress:
        result = run_suites(
            tree, manifest, progress, arguments.suites, arguments.jobs, arguments.shard
        )
    if arguments.format == "json":
        emit_json(run_json(result), arguments)
    else:
        emit(run_text(result, result_terminal(arguments)), arguments)
    return result.decision.exit_status


def _shard(text: str) -> Shard:
    found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ArgumentTypeError("give I/N with I from 1 to N, such as 2/3")
    return Shard(int(found[1]), int(found[2]))
