"""List what became of the laws since a commit or a tag, for a release's audit.

It shows the laws that were added, reworded, raised, lowered or removed, the amendments, and the
waivers that were opened or closed, each with its commit. It reads only git.
"""

from argparse import ArgumentParser, Namespace

from evidence_ladder.cli.output import (
    add_output_flags,
    add_project_flags,
    emit,
    emit_json,
    result_terminal,
)
from evidence_ladder.collect.law_log import read_log
from evidence_ladder.render.law_log import log_as_markdown, log_as_text
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.json import as_json

EXAMPLES = """\
  evidence-ladder log --since v1.4.0
  evidence-ladder log --since v1.4.0 --format markdown --output audit.md
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--since", metavar="REF", required=True, help="list the commits after this one, up to HEAD"
    )
    add_project_flags(parser)
    add_output_flags(parser, "markdown")


def run(arguments: Namespace) -> int:
    disk = WorkTree(arguments.root)
    manifest = arguments.manifest and disk.relative(arguments.manifest)
    log = read_log(Git(disk.root), arguments.since, manifest)
    if arguments.format == "json":
        emit_json(as_json(log), arguments)
    elif arguments.format == "markdown":
        emit(log_as_markdown(log), arguments)
    else:
        emit(log_as_text(log, result_terminal(arguments)), arguments)
    return 0
