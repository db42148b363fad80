"""The steps of prove/action.yml, run as `python -m evidence_ladder.cli.prove_action STEP PLAN`.

`plan` finds the base, `prove` runs the proofs and then masks the job's secrets, and `mask` only
masks. What goes wrong is a warning, since the gate's verdict decides.
"""

import os
import sys
from collections.abc import Callable, Sequence

from evidence_ladder.cli import prove
from evidence_ladder.cli.output import Parser, log
from evidence_ladder.github.annotations import annotation
from evidence_ladder.github.certificates import forget_missing_files
from evidence_ladder.github.proving import mask_uploads, read_plan, write_plan
from evidence_ladder.github.settings import read_settings
from evidence_ladder.model.errors import as_unusable
from evidence_ladder.model.rule import Weight
from evidence_ladder.repo.secrets import Secrets

_NOT_PROVED = (
    "The proofs did not run, so the gate will judge this change from its source code alone."
)
_NOT_MASKED = "This job's secrets could not be masked in its reports."


def main(arguments: Sequence[str]) -> None:
    step, path = arguments
    if step == "plan":
        _or_warn(_plan, path, _NOT_PROVED)
        return
    if step == "prove":
        _or_warn(_prove, path, _NOT_PROVED)
    _or_warn(_mask, path, _NOT_MASKED)


def _plan(path: str) -> None:
    forget_missing_files(os.environ)
    write_plan(path, read_settings(os.environ), os.environ.get("INPUT_BUDGET", "").strip())


def _prove(path: str) -> None:
    plan = read_plan(path)
    if not plan.request.base:
        log("There is no base to compare with, so there is nothing to prove.")
        return
    flags = ["all", f"--base={plan.request.base}"]
    if plan.budget:
        flags.append(f"--budget={plan.budget}")
    parser = Parser(prog="evidence-ladder prove")
    prove.configure(parser)
    prove.prove_and_print(plan.request, parser.parse_args(flags))


def _mask(path: str) -> None:
    mask_uploads(read_plan(path).request, os.environ)


def _or_warn(step: Callable[[str], None], path: str, consequence: str) -> None:
    try:
        step(path)
    except Exception as error:
        finding, mask = as_unusable(error).findings[0], Secrets(os.environ).mask
        lines = (consequence, finding.message, f"Next: {finding.next}")
        log(annotation(Weight.WARNING, *map(mask, lines)))


if __name__ == "__main__":
    main(sys.argv[1:])
