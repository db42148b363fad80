"""What one run of some tests in a copy came to."""

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.results import Outcome
from evidence_ladder.model.rules import Place
from evidence_ladder.model.words import code, some
from evidence_ladder.prove.workshop import Batch
from evidence_ladder.suites.attempt import Attempt

_LAST_LINES = 20


def went_red(attempt: Attempt) -> bool:
    """A test failed, or the run crashed or never ended. Raises if the runner did not start."""
    if attempt.error and not attempt.ran:
        raise attempt.error
    return bool(attempt.failed or attempt.faults or attempt.error)


def timed_out(attempt: Attempt) -> bool:
    return bool(attempt.ran and attempt.ran.finished.timed_out)


def patience(clean_seconds: float) -> float:
    """How long tests that took so long may run on other code, before that is an endless loop."""
    return 3 * clean_seconds + 5


def require_green(attempt: Attempt, batch: Batch, whose: str, when: str) -> None:
    """Tests that fail anyway would seem to notice every fault."""
    place = Place(batch.picks[0].file)
    if went_red(attempt):
        names = some([code(test.id) for test in attempt.failed])
        raise refusal(f"{whose} fail {when}{f': {names}' if names else ''}.", attempt, place)
    ran = sum(test.outcome is not Outcome.SKIPPED for test in attempt.tests)
    if ran < len({pick._replace(cases=()) for pick in batch.picks}):
        raise refusal(
            f"{whose} did not all run in a copy of the project: {ran:,} of {len(batch.picks):,}.",
            attempt,
            place,
            "Run `prove` where the tests run, with all that keeps them from being skipped.",
        )


def refusal(message: str, attempt: Attempt, place: Place, action: str = "") -> UnusableInput:
    """With the end of what the runner printed."""
    action = action or (
        "Make them pass. If they pass in the project, they need something that its copy lacks, "
        "such as `.git`, or they depend on other tests."
    )
    if attempt.error:
        message, action = f"{message} {attempt.error}", attempt.error.findings[0].next
    error = UnusableInput(message, action, place)
    output = "\n".join(attempt.output.strip().split("\n")[-_LAST_LINES:])
    error.findings = (error.findings[0]._replace(detail=output or None),)
    return error
