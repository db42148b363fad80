"""Find the tests that run each law's code, and the code that its tests run.

The suites run once, traced, in a copy of the project.
"""

from argparse import ArgumentParser, Namespace

from evidence_ladder.cli.output import (
    add_output_flags,
    add_project_flags,
    emit,
    emit_json,
    result_terminal,
)
from evidence_ladder.cli.prove import add_jobs_flag, progress_on_stderr
from evidence_ladder.collect.facts import manifest_of
from evidence_ladder.manifest.editing import edit_laws, save
from evidence_ladder.model.request import Request
from evidence_ladder.prove.suggest import edits_for, suggest
from evidence_ladder.render.proofs import suggestions_json, suggestions_text
from evidence_ladder.repo.worktree import WorkTree

EXAMPLES = """\
  evidence-ladder suggest
  evidence-ladder suggest LAW-stock-non-negative --write
  evidence-ladder suggest --laws

exit status: 0 also with nothing to suggest, 2 the suites could not be traced
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("laws", metavar="LAW", nargs="*", help="default: all of them")
    parser.add_argument("--write", action="store_true", help="add what is found to the manifest")
    parser.add_argument(
        "--laws",
        dest="drafts",
        action="store_true",
        help="draft new laws for code that has none; this runs no test",
    )
    add_jobs_flag(parser)
    add_project_flags(parser)
    add_output_flags(parser)


def run(arguments: Namespace) -> int:
    if arguments.drafts:
        from evidence_ladder.cli.init import print_drafts

        return print_drafts(arguments)
    tree = WorkTree(arguments.root)
    manifest = manifest_of(Request(arguments.root, arguments.manifest), tree, tree)
    with progress_on_stderr() as progress:
        suggestions = suggest(tree, manifest, arguments.laws, arguments.jobs, progress)
    edits = edits_for(suggestions, manifest)
    written = edit_laws(tree, manifest, edits) if arguments.write and edits else {}
    save(tree, written)
    if arguments.format == "json":
        emit_json(suggestions_json(suggestions, list(written)), arguments)
    else:
        emit(suggestions_text(suggestions, list(written), result_terminal(arguments)), arguments)
    return 0
