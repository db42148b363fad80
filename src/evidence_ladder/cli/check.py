"""Judge the JUnit and coverage reports against the laws, and give the verdict.

It only reads: it never imports or runs the project's code.
"""

import os
import sys
from argparse import ArgumentParser, Namespace

from evidence_ladder.cli.output import (
    add_output_flags,
    add_project_flags,
    emit,
    emit_json,
    log,
    result_terminal,
)
from evidence_ladder.gate import verdict_or_error
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import ReportPattern
from evidence_ladder.model.request import Request
from evidence_ladder.model.verdict import Decision, Verdict
from evidence_ladder.render.terminal import Terminal

EXAMPLES = """\
  evidence-ladder check
  evidence-ladder check --junit unit.xml --junit 'L2=api/*.xml' --coverage coverage.xml
  evidence-ladder check --base origin/main --baseline main.json
  evidence-ladder check --base origin/main --baseline auto --only-new
  evidence-ladder check --staged
  evidence-ladder check --format html --output ladder.html
"""


def configure(parser: ArgumentParser) -> None:
    add_project_flags(parser)
    add_report_flags(parser)
    add_output_flags(parser, "markdown", "html", "sarif", "badge")
    change = parser.add_argument_group("judging a change")
    change.add_argument("--base", metavar="REF", help="judge the change since the merge base")
    change.add_argument("--staged", action="store_true", help="judge what is staged")
    change.add_argument(
        "--commit-message",
        metavar="FILE",
        help="with --staged: the file with the commit message, for a commit-msg hook",
    )
    change.add_argument(
        "--baseline",
        metavar="VERDICT.json|auto",
        help="the base's stored verdict; with auto, the one that the action stored",
    )
    change.add_argument("--target-branch", metavar="NAME", help="default: the branch of --base")
    change.add_argument(
        "--accept-weakening",
        action="store_true",
        help="accept every weakening with no amendment, for your own approval system",
    )
    change.add_argument(
        "--only-new",
        action="store_true",
        help="only warn of a gap that the base has too, unless the change touches its law",
    )
    change.add_argument(
        "--affected",
        action="store_true",
        help="only the affected tests ran: take the other laws' evidence from the baseline",
    )


def add_report_flags(parser: ArgumentParser) -> None:
    for flag, shape in (("--junit", "[LEVEL=]GLOB"), ("--coverage", "GLOB")):
        parser.add_argument(
            flag,
            metavar=shape,
            action="extend",
            nargs="+",  # the shell may have expanded the pattern
            default=[],
            help="default: the manifest's `reports`, or the reports of the last `run`",
        )


def reports_request(arguments: Namespace) -> Request:
    junit = tuple(map(ReportPattern.parse, arguments.junit))
    coverage = tuple(map(ReportPattern, arguments.coverage))
    return Request(arguments.root, arguments.manifest, junit, coverage)


def run(arguments: Namespace) -> int:
    if arguments.commit_message and not arguments.staged:
        raise UnusableInput(
            "Wrong usage: --commit-message is for a staged change.", "Add --staged."
        )
    request = reports_request(arguments)._replace(
        base=arguments.base,
        staged=arguments.staged,
        baseline=arguments.baseline,
        target_branch=arguments.target_branch,
        accept_weakening=arguments.accept_weakening,
        only_new=arguments.only_new,
        affected=arguments.affected,
        commit_message=arguments.commit_message,
    )
    verdict = verdict_or_error(request)
    if verdict.decision is Decision.ERROR:
        log("\n".join(Terminal.of(sys.stderr).findings(verdict.findings)).rstrip("\n"))
    if verdict.decision is not Decision.ERROR or arguments.format != "text" or arguments.output:
        _write(verdict, arguments)
    return verdict.decision.exit_status


def _write(verdict: Verdict, arguments: Namespace) -> None:
    """Each format's libraries are imported only when it is asked for."""
    match arguments.format:
        case "json":
            from evidence_ladder.store.verdict import verdict_json

            emit_json(verdict_json(verdict), arguments)
        case "markdown":
            from evidence_ladder.render.markdown import render_markdown

            emit(render_markdown(verdict), arguments)
        case "html":
            from evidence_ladder.render.html import render_html

            emit(render_html(verdict), arguments)
        case "sarif":
            from evidence_ladder.render.sarif import render_sarif
            from evidence_ladder.repo.git import Git

            prefix = Git(os.path.realpath(arguments.root)).ask("rev-parse", "--show-prefix")
            emit(render_sarif(verdict, prefix or ""), arguments)
        case "badge":
            from evidence_ladder.render.badge import render_badge

            emit(render_badge(verdict), arguments)
        case _:
            from evidence_ladder.render.text import render_text

            emit(render_text(verdict, result_terminal(arguments)), arguments)
