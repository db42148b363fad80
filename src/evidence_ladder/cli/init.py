"""Set the gate up: a first manifest, the steps in your CI workflow, and CODEOWNERS.

No file is replaced, every edit is shown, and each guess is listed. With --adopt, today's gaps
become dated waivers in the manifest, so that the gate starts green and can only improve.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from datetime import date, timedelta

from evidence_ladder.cli.check import reports_request
from evidence_ladder.cli.output import (
    add_output_flags,
    add_project_flags,
    emit,
    emit_json,
    log,
    result_terminal,
)
from evidence_ladder.init.adoption import Adoption, adopt
from evidence_ladder.init.drafts.laws import as_comments, draft_laws
from evidence_ladder.init.start import Start, start
from evidence_ladder.init.survey import Reports
from evidence_ladder.manifest import find_manifest, load_manifest
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.words import code, count, some
from evidence_ladder.render.terminal import Colour, Terminal, inert
from evidence_ladder.repo.clock import today
from evidence_ladder.repo.codeowners import account
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.json import finding_json

EXAMPLES = """\
  evidence-ladder init
  evidence-ladder init --owner shop/platform
  evidence-ladder init --library
  evidence-ladder init --adopt
  evidence-ladder init --adopt --junit 'build/*.xml' --owner shop/platform --until 2027-06-30
"""
_WAIVER_DAYS = 90


def configure(parser: ArgumentParser) -> None:
    add_project_flags(parser)
    for flag, name in (("--junit", "[LEVEL=]GLOB"), ("--coverage", "GLOB")):
        parser.add_argument(
            flag,
            action="append",
            default=[],
            metavar=name,
            help="reports; default: look in the usual places",
        )
    parser.add_argument(
        "--library", action="store_true", help="ask for no telemetry and no integration test"
    )
    parser.add_argument("--adopt", action="store_true", help="waive today's gaps")
    parser.add_argument(
        "--until",
        type=day,
        metavar="YYYY-MM-DD",
        help=f"when the last waiver ends; default: in {_WAIVER_DAYS} days",
    )
    parser.add_argument(
        "--owner",
        metavar="NAME",
        help="the user or ORG/TEAM who reviews amendments, and with --adopt owns the waivers",
    )
    add_output_flags(parser)


def day(text: str) -> date:
    """argparse calls a bad value by this function's name."""
    return date.fromisoformat(text)


def run(arguments: Namespace) -> int:
    until = _last_day(arguments)
    tree = WorkTree(arguments.root)
    given = Reports(tuple(arguments.junit), tuple(arguments.coverage))
    manifest = arguments.manifest and tree.relative(arguments.manifest)
    started = start(tree, manifest, given, arguments.library, _reviewer(arguments))
    try:
        adoption = _adopt(started, until, arguments) if arguments.adopt else None
    except UnusableInput:
        if started.written:  # the files stand, whatever comes next
            log(_text(started, None, Terminal()) + "\n")
        raise
    if arguments.format == "json":
        emit_json(_json(started, adoption), arguments)
    else:
        emit(_text(started, adoption, result_terminal(arguments)), arguments)
    return 1 if adoption and adoption.errors else 0


def print_drafts(arguments: Namespace) -> int:
    """Do `suggest --laws`: print what `init` drafts, for the code that has no law yet."""
    if arguments.laws or arguments.write:
        raise UnusableInput(
            "Wrong usage: --laws only prints drafts of new laws.", "Leave out LAW and --write."
        )
    tree = WorkTree(arguments.root)
    path = tree.relative(arguments.manifest) if arguments.manifest else find_manifest(tree)
    drafts = draft_laws(tree, load_manifest(tree, path, may_be_empty=True).laws if path else ())
    if arguments.format == "json":
        emit_json({"error": None, "drafts": [draft._asdict() for draft in drafts]}, arguments)
    elif drafts:
        how = "# Paste the drafts that you want under `laws`, and remove the `# ` before them."
        emit("\n".join(map(inert, [how, *as_comments(drafts)])), arguments)
    else:
        emit(
            "No laws to draft: no test is clearly about a function that has no law yet.", arguments
        )
    return 0


def _last_day(arguments: Namespace) -> date:
    now = today()
    until: date = arguments.until or now + timedelta(days=_WAIVER_DAYS)
    if arguments.until and not arguments.adopt:
        raise UnusableInput("Wrong usage: --until is for waivers.", "Add --adopt.")
    if until < now:
        raise UnusableInput(f"Wrong usage: --until {until} has passed.", "Name a later day.")
    return until


def _reviewer(arguments: Namespace) -> str | None:
    """Return --owner as CODEOWNERS spells it. A waiver's owner may also be any other name."""
    reviewer = account((arguments.owner or "").strip())
    if arguments.owner and not reviewer and not arguments.adopt:
        raise UnusableInput(
            f"Wrong usage: --owner {code(arguments.owner)} is not a user or a team.",
            "Write it as `name` or `org/team`.",
        )
    return reviewer


def _adopt(started: Start, until: date, arguments: Namespace) -> Adoption:
    request = reports_request(arguments)._replace(manifest=started.manifest.path)
    return adopt(request, until, (arguments.owner or "").strip())


def _next(started: Start, adoption: Adoption | None) -> list[str]:
    """List the steps to a verdict on the user's own machine."""
    steps = list(started.next)
    if adoption is None:
        if started.test_commands:
            run_tests = f"Run the tests, so that they write their reports.{started.needs_of_tests}"
            steps.append("\n".join([run_tests, *started.test_commands]))
        verdict = "Get the verdict. To start green instead, `evidence-ladder init --adopt` gives "
        return [*steps, f"{verdict}each of today's gaps a dated waiver.\nevidence-ladder check"]
    if adoption.errors:
        steps.insert(0, "Fix the errors above, which no waiver excuses, and run this again.")
    if adoption.waivers:
        steps.append("Close each gap before its waiver ends, and then remove the waiver.")
    if set(adoption.changed) - set(started.written):
        steps.append(
            "If these laws are on your main branch already, record the new waivers with "
            "`evidence-ladder amend`."
        )
    return steps


def _json(started: Start, adoption: Adoption | None) -> dict[str, object]:
    findings, waivers = [], []
    if adoption:
        findings = [finding_json(finding) for finding in adoption.errors]
        for id, of_law in adoption.waivers.items():
            for waiver in of_law:
                waivers.append({"law": id, "evidence": waiver.evidence, "until": str(waiver.until)})
    return {
        "error": None,
        "findings": findings,
        "written": started.written,
        "edited": started.edited,
        "diff": started.diff,
        "kept": started.kept,
        "ignored": started.ignored,
        "guesses": started.guesses,
        "waivers": waivers,
        "next": [*_next(started, adoption), *started.gate_steps],
    }


def _text(started: Start, adoption: Adoption | None, terminal: Terminal) -> str:
    lines = _diff(started.diff, terminal)
    for verb, paths in (("Wrote", started.written), ("Edited", started.edited)):
        lines += [terminal.paint(inert(f"{verb} {path}"), Colour.GREEN) for path in paths]
    for folder in started.ignored:
        lines.append(inert(f"Told git to ignore {folder}/, in {folder}/.gitignore"))
    lines += [inert(f"Kept {path}, which was there already") for path in started.kept]
    lines += _section("Guessed", [("  - ", guess) for guess in started.guesses], terminal)
    if adoption:
        lines += _adopted(adoption, terminal)
    steps = _next(started, adoption)
    numbered = [(f"  {n}. ", step) for n, step in enumerate([*steps, *started.gate_steps], 1)]
    lines += _section("Next", numbered[: len(steps)], terminal)
    lines += _section("Then, for pull requests", numbered[len(steps) :], terminal)
    return "\n".join(lines)


def _diff(diff: str, terminal: Terminal) -> list[str]:
    colours = {"+": Colour.GREEN, "-": Colour.RED}
    lines = [terminal.paint(inert(line), colours.get(line[:1])) for line in diff.splitlines()]
    return [*lines, ""] if lines else []


def _adopted(adoption: Adoption, terminal: Terminal) -> list[str]:
    gaps = []
    for id, waivers in adoption.waivers.items():
        evidence = ", ".join(waiver.evidence for waiver in waivers)
        gaps.append(("  - ", f"{id}: {evidence}, until {waivers[0].until}"))
    number = count(sum(map(len, adoption.waivers.values())), "gap")
    title = f"Waived {number} in {some(adoption.changed)}"
    lines = _section(title, gaps, terminal) or ["", "No gap needs a waiver."]
    if adoption.errors:
        lines += ["", *terminal.findings(adoption.errors)[:-1]]  # less the blank line at their end
    return lines


def _section(title: str, items: Iterable[tuple[str, str]], terminal: Terminal) -> list[str]:
    """Write a list under a title. An item's later lines are to be pasted, so are never wrapped."""
    lines = []
    for mark, item in items:
        first, *commands = item.split("\n")
        lines += [*terminal.paragraph(first, mark), *(inert(f"       {line}") for line in commands)]
    return ["", terminal.paint(inert(f"{title}:"), Colour.BOLD), *lines] if lines else []
