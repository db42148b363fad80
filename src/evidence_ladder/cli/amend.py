"""Record that a change alters a law on purpose, so that the law's owner is asked to review it.

It writes one file for each law under .amendments/, which accepts exactly the edits that it lists.
Commit the file with the change. It needs only git, and uses reports and proofs if they are fresh.
"""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from evidence_ladder.cli.check import add_report_flags, reports_request
from evidence_ladder.cli.output import (
    add_output_flags,
    add_project_flags,
    emit,
    emit_json,
    result_terminal,
)
from evidence_ladder.collect.facts import collect, collect_without_reports
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.manifest.amendments import amendment_text
from evidence_ladder.model.amendments import GATE_FOLDER, Amendment
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.request import Request
from evidence_ladder.model.words import code, nearest, some
from evidence_ladder.render.terminal import Terminal
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.rules.amendments import AmendmentRecord
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.to_amend import findings_to_amend
from evidence_ladder.rules.verdict import judge

EXAMPLES = """\
  evidence-ladder amend --base origin/main --reason "Overdrafts were agreed with the risk team"
  evidence-ladder amend LAW-no-overdraft --base origin/main --reason "The limit is now 500"
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "laws",
        metavar="LAW",
        nargs="*",
        help="a law, or `gate` for the settings; default: all that need an amendment",
    )
    parser.add_argument(
        "--base",
        metavar="REF",
        required=True,
        help="the branch to compare with, from its merge base",
    )
    parser.add_argument("--reason", metavar="TEXT", required=True, help="why the law changes")
    add_project_flags(parser)
    add_report_flags(parser)
    add_output_flags(parser)


def run(arguments: Namespace) -> int:
    # An argument that is not valid UTF-8 could not be read back from YAML.
    reason = arguments.reason.strip().encode("utf-8", "replace").decode()
    if not reason:
        raise UnusableInput("The reason is empty.", "Say why the law changes, with `--reason`.")
    facts = _facts(reports_request(arguments)._replace(base=arguments.base))
    written: dict[str, Amendment] = {}
    owners: dict[str, tuple[str, ...]] = {}
    problems = []
    disk = WorkTree(arguments.root)
    if facts.change and facts.change.base_manifest and facts.amendments:
        record = AmendmentRecord(facts, facts.change, facts.amendments)
        named = _laws_named(arguments.laws, facts.manifest, facts.change.base_manifest)
        verdict = judge(facts._replace(amendments=None))
        for law, findings in findings_to_amend(verdict, facts, record, named).items():
            path = record.path_for(law, os.urandom(16))
            written[path] = record.draft(law, findings, reason)
            owners[path] = record.owners_of(path)
            write_atomically(disk.absolute(path), amendment_text(written[path]))
            if problem := record.why_unowned(law, path):
                problems.append(problem)
    if ignored := sorted(written.keys() - set(disk.paths)):
        problems.append(f"Git ignores {some([*map(code, ignored)])}. Correct `.gitignore`.")
    problems = list(dict.fromkeys(problems))
    if arguments.format == "json":
        emit_json({"written": list(written), "warnings": problems}, arguments)
    else:
        emit(_as_text(written, owners, problems, result_terminal(arguments)), arguments)
    return 0


def _facts(request: Request) -> Facts:
    """Read the reports only if they are fresh. One that a flag names must be there."""
    try:
        facts = collect(request)
    except UnusableInput:
        if request.junit or request.coverage:
            raise
        return collect_without_reports(request)
    return collect_without_reports(request) if facts.outdated else facts


def _laws_named(names: Sequence[str], manifest: Manifest, base: Manifest) -> list[str | None]:
    ids = [law.id for law in (*manifest.laws, *base.laws)]
    now, before = (IdIndex(law.id for law in side.laws) for side in (manifest, base))
    laws = []
    for name in names:
        found = now.find(name) or before.find(name)
        if found is None and name.lower() != GATE_FOLDER:
            close = nearest(name, ids)
            raise UnusableInput(
                f"{code(name)} is not a law of the manifest or of the base.",
                f"Did you mean {code(close)}?" if close else "Name a law, or none for all.",
            )
        laws.append(found)
    return laws


def _as_text(
    written: dict[str, Amendment],
    owners: dict[str, tuple[str, ...]],
    problems: Sequence[str],
    terminal: Terminal,
) -> str:
    if not written:
        return "Nothing to amend. Gaps, failed tests and uncovered changes cannot be amended."
    lines = []
    for path, amendment in written.items():
        lines += terminal.paragraph(f"Wrote {path}, which accepts that the change:")
        for item in amendment.items or amendment.related:
            lines += terminal.paragraph(item.what, "  - ")
        if owners[path]:
            lines += terminal.paragraph(f"Reviewers: {', '.join(owners[path])}", "  ")
        lines.append("")
    for problem in problems:
        lines += terminal.paragraph(problem, "Warning: ", "  ")
    lines.append(f"Commit {'these files' if len(written) > 1 else 'this file'} with the change.")
    return "\n".join(lines)
