"""Check the manifest alone, and report every error at once, each with its line and its fix.

An error is exit 2. What is only likely to be a mistake, such as a `files` entry that matches
nothing, is a warning. No report is read.
"""

from argparse import ArgumentParser, Namespace

from evidence_ladder.cli.output import (
    add_output_flags,
    add_project_flags,
    emit,
    emit_json,
    result_terminal,
)
from evidence_ladder.law_code.finder import CodeFinder
from evidence_ladder.manifest import load_manifest
from evidence_ladder.model.words import count
from evidence_ladder.render.terminal import Colour, inert
from evidence_ladder.repo.clock import today
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.rules.validation import manifest_warnings
from evidence_ladder.store.json import finding_json

EXAMPLES = """\
  evidence-ladder validate
  evidence-ladder validate --manifest docs/laws/catalog.md --format json
"""


def configure(parser: ArgumentParser) -> None:
    add_project_flags(parser)
    add_output_flags(parser)


def run(arguments: Namespace) -> int:
    tree = WorkTree(arguments.root)
    manifest = load_manifest(tree, arguments.manifest and tree.relative(arguments.manifest))
    finder = CodeFinder(tree, None)
    law_code = {law.id: finder.find(law.files) for law in manifest.laws}
    warnings = manifest_warnings(manifest, law_code, today())
    if arguments.format == "json":
        document = {
            "error": None,
            "findings": [finding_json(warning) for warning in warnings],
            "files": manifest.sources,
            "laws": [{"id": law.id, "severity": law.severity} for law in manifest.laws],
        }
        emit_json(document, arguments)
        return 0
    terminal = result_terminal(arguments)
    summary = f"{count(len(manifest.laws), 'law')} in {count(len(manifest.sources), 'file')}"
    if warnings:
        summary += f", {count(len(warnings), 'warning')}"
    headline = terminal.paint(inert(f"{manifest.path} is valid: {summary}."), Colour.GREEN)
    emit("\n".join([*terminal.findings(warnings), headline]), arguments)
    return 0
