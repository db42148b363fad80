"""Write a first manifest and workflow, from the runners, reports and laws that are already here.

No file is overwritten, and each guess is listed. With --adopt, today's gaps become dated waivers
in the manifest, so that the gate starts green and can only improve.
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
from evidence_ladder.init.start import Start, start
from evidence_ladder.init.survey import Reports
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.words import count, some
from evidence_ladder.render.terminal import Colour, Terminal, inert
from evidence_ladder.repo.clock import today
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.json import finding_json

EXAMPLES = """\
  evidence-ladder init
  evidence-ladder init --library
  evidence-ladder init --adopt
  evidence-ladder init --adopt --junit 'build/*.xml' --owner shop/platform --until 2027-06-30
"""
_WAIVER_DAYS = 90


def configure(parser: ArgumentParser) -> None:
    add_project_flags(parser)
    for flag, name in (("--junit", "[LEVEL=]GLOB"), ("--coverage", "GLOB")):
        parser.add_argument(
            flag, action="append", default=[], metavar=name, help="reports, instead of a guess"
        )
    parser.add_argument(
        "--library", action="store_true", help="ask for no telemetry and no integration test"
    )
    parser.add_argument("--adopt", action="store_true", help="waive today's gaps")
    parser.add_argument(
        "--until",
        type=day,
        metavar="YYYY-MM-DD",
        help=f"the waivers' last day; default: in {_WAIVER_DAYS} days",
    )
    parser.add_argument(
        "--owner", metavar="NAME", help="the waivers' owner; default: the law's, else git's user"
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
    started = start(tree, manifest, given, arguments.library)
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


def _last_day(arguments: Namespace) -> date:
    now = today()
    until: date = arguments.until or now + timedelta(days=_WAIVER_DAYS)
    if (arguments.until or arguments.owner) and not arguments.adopt:
        raise UnusableInput("Wrong usage: --until and --owner are for waivers.", "Add --adopt.")
    if until < now:
        raise UnusableInput(f"Wrong usage: --until {until} has passed.", "Name a later day.")
    return until


def _adopt(started: Start, until: date, arguments: Namespace) -> Adoption:
    request = reports_request(arguments)._replace(manifest=started.manifest.path)
    return adopt(request, until, (arguments.owner or "").strip())


def _next(started: Start, adoption: Adoption | None) -> list[str]:
    if adoption is None:
        run_tests = "Run the tests, so that they write the reports:"
        return [
            *started.next,
            *(["\n".join([run_tests, *started.test_commands])] if started.test_commands else []),
            "Run `evidence-ladder check`. `evidence-ladder init --adopt` waives today's gaps.",
        ]
    steps = list(started.next)
    if adoption.errors:
        steps.insert(0, "Fix the errors above, which no waiver excuses, and run this again.")
    if adoption.waivers:
        steps.append(f"Close each gap by {adoption.until}, and remove its waiver.")
    if set(adoption.changed) - set(started.written):
        steps.append("If the gate is on your main branch already, run `evidence-ladder amend` too.")
    return steps


def _json(started: Start, adoption: Adoption | None) -> dict[str, object]:
    return {
        "error": None,
        "findings": [finding_json(finding) for finding in (adoption.errors if adoption else ())],
        "written": started.written,
        "kept": started.kept,
        "ignored": started.ignored,
        "guesses": started.guesses,
        "waivers": [
            {"law": id, "evidence": waiver.evidence, "until": str(waiver.until)}
            for id, waivers in (adoption.waivers.items() if adoption else ())
            for waiver in waivers
        ],
        "next": _next(started, adoption),
    }


def _text(started: Start, adoption: Adoption | None, terminal: Terminal) -> str:
    lines = [terminal.paint(inert(f"Wrote {path}"), Colour.GREEN) for path in started.written]
    lines += [inert(f"Told git to ignore {one}/, in {one}/.gitignore") for one in started.ignored]
    lines += [inert(f"Kept {path}, which was there already") for path in started.kept]
    lines += _section("Guessed", (("  - ", guess) for guess in started.guesses), terminal)
    if adoption:
        lines += _adopted(adoption, terminal)
    steps = enumerate(_next(started, adoption), 1)
    lines += _section("Next", ((f"  {number}. ", step) for number, step in steps), terminal)
    return "\n".join(lines)


def _adopted(adoption: Adoption, terminal: Terminal) -> list[str]:
    gaps = [
        ("  - ", f"{id}: {', '.join(waiver.evidence for waiver in waivers)}")
        for id, waivers in adoption.waivers.items()
    ]
    number = count(sum(map(len, adoption.waivers.values())), "gap")
    title = f"Waived {number} until {adoption.until}, in {some(adoption.changed)}"
    lines = _section(title, gaps, terminal) or ["", "No gap needs a waiver."]
    return lines + ["", *terminal.findings(adoption.errors)][:-1]


def _section(title: str, items: Iterable[tuple[str, str]], terminal: Terminal) -> list[str]:
    """An item's later lines are commands, which are never wrapped, so that they can be pasted."""
    lines = []
    for mark, item in items:
        first, *commands = item.split("\n")
        lines += [*terminal.paragraph(first, mark), *(inert(f"       {one}") for one in commands)]
    return ["", terminal.paint(inert(f"{title}:"), Colour.BOLD), *lines] if lines else []
