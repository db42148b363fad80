"""Show that the evidence is real. A test can carry a law's name, pass, and prove nothing.

The tests run in a copy of the project. What was shown is left in .evidence-ladder/ for `check`.
"""

import math
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace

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
from evidence_ladder.model.verdict import ProofKind
from evidence_ladder.prove.session import ProofRequest, prove
from evidence_ladder.render.proofs import Progress, proofs_json, proofs_text
from evidence_ladder.render.terminal import Terminal

EXAMPLES = """\
  evidence-ladder prove reach
  evidence-ladder prove red --base origin/main
  evidence-ladder prove mutants LAW-stock-non-negative --budget 120
  evidence-ladder prove telemetry --prometheus http://localhost:9090

exit status: 0 no finding is an error, 1 one is, 2 the proof could not be tried
"""

_SHOWS = {
    ProofKind.REACH: "each linked test executes some of its law's code",
    ProofKind.RED: "a law's new tests fail on the base's code",
    ProofKind.MUTANTS: "a law's own tests notice small bugs in its code",
    ProofKind.TELEMETRY: "a law's signal is being reported",
}
_DEFAULTS = ProofRequest._field_defaults


def configure(parser: ArgumentParser) -> None:
    proofs = parser.add_subparsers(dest="proof", metavar="PROOF", required=True)
    for kind, shows in _SHOWS.items():
        one = proofs.add_parser(kind.value, help=shows, description=f"Show that {shows}.")
        one.set_defaults(**_DEFAULTS, junit=[], coverage=[], base=None)
        one.add_argument("laws", metavar="LAW", nargs="*", help="default: all of them")
        _add_own_flags(one, kind)
        if kind is not ProofKind.TELEMETRY:
            one.add_argument(
                "--jobs",
                metavar="N",
                type=job_count,
                help="how many runs of safe suites at once; default: one for each processor",
            )
            add_report_flags(one)
        add_project_flags(one)
        add_output_flags(one)


def _add_own_flags(parser: ArgumentParser, kind: ProofKind) -> None:
    add = parser.add_argument
    match kind:
        case ProofKind.REACH:
            add("--each", action="store_true", help="outside pytest too, measure each test alone")
        case ProofKind.RED:
            add("--base", metavar="REF", required=True, help="the change starts at the merge base")
        case ProofKind.MUTANTS:
            add("--base", metavar="REF", help="mutate only the lines changed since the merge base")
            add("--budget", metavar="SECONDS", type=_seconds, help="default: %(default)s")
            add("--seed", metavar="N", type=int, help="orders the mutants; default: %(default)s")
        case ProofKind.TELEMETRY:
            about = "the server to ask; a token is taken from the environment"
            add("--prometheus", metavar="URL", required=True, help=about)


def run(arguments: Namespace) -> int:
    request = reports_request(arguments)._replace(base=arguments.base)
    options = {name: getattr(arguments, name) for name in _DEFAULTS}
    with Progress(show_progress, Terminal.of(sys.stderr), can_redraw()) as progress:
        result = prove(ProofRequest(ProofKind(arguments.proof), request, **options), progress)
    if arguments.format == "json":
        emit_json(proofs_json(result), arguments)
    else:
        emit(proofs_text(result, result_terminal(arguments)), arguments)
    return result.decision.exit_status


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise ArgumentTypeError("give a number of seconds above 0")
    return seconds
