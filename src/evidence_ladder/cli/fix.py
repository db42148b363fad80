"""Point the laws' `files` and selectors at where a change has taken their code and tests.

Only manifests are edited, with their comments and layout kept, and the diff is printed. No report
is read. The bar is never lowered: a law keeps all the code and tests that it had.
"""

from argparse import ArgumentParser, Namespace

from evidence_ladder.change.fixes import plan_fixes
from evidence_ladder.cli.output import add_project_flags, emit
from evidence_ladder.collect.change import read_change
from evidence_ladder.collect.facts import manifest_of, repository
from evidence_ladder.manifest import editing
from evidence_ladder.model.request import Request
from evidence_ladder.model.words import some
from evidence_ladder.render.terminal import inert
from evidence_ladder.repo.worktree import WorkTree

EXAMPLES = """\
  evidence-ladder fix --base origin/main
  evidence-ladder fix --base HEAD --dry-run
"""


def configure(parser: ArgumentParser) -> None:
    add_project_flags(parser)
    parser.add_argument(
        "--base", metavar="REF", required=True, help="follow the change since the merge base"
    )
    parser.add_argument("--dry-run", action="store_true", help="print the diff, and write nothing")


def run(arguments: Namespace) -> int:
    request = Request(arguments.root, arguments.manifest, base=arguments.base)
    tree = WorkTree(request.root)
    manifest = manifest_of(request, tree, tree)
    fixes = plan_fixes(read_change(request, repository(request), manifest, tree), manifest, tree)
    lines = editing.diff(tree, fixes.texts).splitlines()
    if fixes.texts and not arguments.dry_run:
        editing.save(tree, fixes.texts)
    if fixes.texts:
        lines.append(f"{'Would edit' if arguments.dry_run else 'Edited'} {some([*fixes.texts])}.")
    lines += [f"Left to you: {note}" for note in fixes.left]
    emit("\n".join(map(inert, lines or ["Nothing to fix."])), arguments)
    return 0
