"""Show that the evidence is real. A test can carry a law's name, pass, and prove nothing.

The tests run in a copy of the project. What was shown is left in .evidence-ladder/ for `check`.
"""

import math
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence

from evidence_ladder.cli.check import add_report_flags, reports_request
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
from evidence_ladder.collect.facts import collect_without_reports
from evidence_ladder.model.proofs import ProofRun
from evidence_ladder.model.request import Request
from evidence_ladder.model.verdict import ProofKind
from evidence_ladder.prove.session import ProofRequest, prove
from evidence_ladder.render.proofs import ProofProgress, proofs_json, proofs_text
from evidence_ladder.render.terminal import Terminal
from evidence_ladder.rules.amendments import is_amendable, with_amendments

EXAMPLES = """\
  evidence-ladder prove all --base origin/main
  evidence-ladder prove reach
  evidence-ladder prove red --base origin/main
  evidence-ladder prove mutants LAW-stock-non-negative --budget 120
  evidence-ladder prove telemetry --prometheus http://localhost:9090

exit status: 0 no finding is an error, 1 one is, 2 the proof could not be tried
"""

_SHOWS = {
    ProofKind.KEPT: "the base's tests of a law still pass on the change's code",
    ProofKind.REACH: "each linked test executes some of its law's code",
    ProofKind.RED: "a law's new tests fail on the base's code",
    ProofKind.MUTANTS: "a law's own tests notice small bugs in its code",
    ProofKind.TELEMETRY: "a law's signal is being reported",
}
_ALL = (ProofKind.KEPT, ProofKind.REACH, ProofKind.RED, ProofKind.MUTANTS)
_DEFAULTS = ProofRequest._field_defaults


def configure(parser: ArgumentParser) -> None:
    proofs = parser.add_subparsers(dest="proof", metavar="PROOF", required=True)
    commands = [("all", _ALL, f"a change passes {', '.join(_ALL[:-1])} and {_ALL[-1]}")]
    for name, kinds, shows in [*commands, *((kind, (kind,), _SHOWS[kind]) for kind in _SHOWS)]:
        command = proofs.add_parser(str(name), help=shows, description=f"Show that {shows}.")
        command.set_defaults(**_DEFAULTS, kinds=kinds, junit=[], coverage=[], base=None)
        about = "default: those that the change touches" if kinds[1:] else "default: all of them"
        command.add_argument("laws", metavar="LAW", nargs="*", help=about)
        _add_own_flags(command, kinds)
        add_project_flags(command)
        add_output_flags(command)


def _add_own_flags(parser: ArgumentParser, kinds: Sequence[ProofKind]) -> None:
    add = parser.add_argument
    if ProofKind.TELEMETRY in kinds:
        about = "the Prometheus server to query; a token is taken from the environment"
        add("--prometheus", metavar="URL", required=True, help=about)
        return
    if ProofKind.KEPT in kinds or ProofKind.RED in kinds:
        add(
            "--base",
            metavar="REF",
            required=True,
            help="the branch to compare with, from its merge base",
        )
    elif ProofKind.MUTANTS in kinds:
        add("--base", metavar="REF", help="mutate only the lines changed since the merge base")
    if ProofKind.KEPT in kinds:
        add("--accept-weakening", action="store_true", help="`law-changed` is only a warning")
    if ProofKind.REACH in kinds:
        add(
            "--each",
            action="store_true",
            help="measure each Go test separately, as is done in other languages",
        )
    if ProofKind.MUTANTS in kinds or ProofKind.KEPT in kinds:
        about = "the time limit for all test runs together; default: %(default)s"
        add("--budget", metavar="SECONDS", type=_seconds, help=about)
    if ProofKind.MUTANTS in kinds:
        add(
            "--seed",
            metavar="N",
            type=int,
            help="the random seed for the order of the mutants; default: %(default)s",
        )
    add_jobs_flag(parser)
    add_report_flags(parser)


def add_jobs_flag(parser: ArgumentParser) -> None:
    about = "how many runs of safe suites at once; default: one for each processor"
    parser.add_argument("--jobs", metavar="N", type=job_count, help=about)


def progress_on_stderr() -> ProofProgress:
    return ProofProgress(show_progress, Terminal.of(sys.stderr), can_redraw())


def run(arguments: Namespace) -> int:
    accepts = getattr(arguments, "accept_weakening", False)
    request = reports_request(arguments)._replace(base=arguments.base, accept_weakening=accepts)
    return prove_and_print(request, arguments)


def prove_and_print(request: Request, arguments: Namespace) -> int:
    """Run the proofs. The `prove` action calls this with a base that it has fetched."""
    options = {name: getattr(arguments, name) for name in _DEFAULTS}
    with progress_on_stderr() as progress:
        runs = prove(ProofRequest(arguments.kinds, request, **options), progress)
    runs = _amended(runs, request)
    if arguments.format == "json":
        emit_json(proofs_json(runs), arguments)
    else:
        emit(proofs_text(runs, result_terminal(arguments)), arguments)
    return max(run.decision.exit_status for run in runs)


def _amended(runs: list[ProofRun], request: Request) -> list[ProofRun]:
    """Apply the change's amendments as `check` does, so that both give one result."""
    findings = (finding for run in runs for finding in run.findings)
    if request.base is None or not any(map(is_amendable, findings)):
        return runs
    facts = collect_without_reports(request)
    return [
        run._replace(findings=tuple(with_amendments(run.findings, facts).findings)) for run in runs
    ]


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise ArgumentTypeError("give a number of seconds above 0")
    return seconds
