"""Telling GitHub the verdict. A failure here is a warning, and never changes the exit status."""

from evidence_ladder.github.api import Api, ApiFailed
from evidence_ladder.github.comment import TEXT_LIMIT, put_comment
from evidence_ladder.github.outcome import Outcome, find_pull_request
from evidence_ladder.github.settings import Commenting, Settings
from evidence_ladder.model.errors import UnusableInput, as_unusable
from evidence_ladder.model.verdict import Decision
from evidence_ladder.model.words import shorten
from evidence_ladder.render.ladder import headline

_STATES = {Decision.PASS: "success", Decision.FAIL: "failure", Decision.ERROR: "error"}
_LONGEST_DESCRIPTION = 140


def post(outcome: Outcome, settings: Settings, api: Api) -> list[str]:
    """Returns the lines of one warning, or none if all went well."""
    failures, warning = [], []
    for put, subject, permission in (
        (_comment, "The comment", "pull-requests"),
        (_status, "The commit status", "statuses"),
    ):
        try:
            put(outcome, settings, api)
        except Exception as error:
            failures.append(as_unusable(error))
            cause = str(failures[-1]).rstrip(".")
            warning.append(f"{subject} was not posted: {cause}. It needs `{permission}: write`.")
    if failures:
        warning.append(f"Next: {_remedy(failures[0], settings)} The verdict is in the job summary.")
    return warning


def _comment(outcome: Outcome, settings: Settings, api: Api) -> None:
    inputs, event = settings.inputs, settings.event
    if inputs.comment is Commenting.OFF or not (branch := event.branch):
        return
    pull_request = event.pull_request or api.persist(
        lambda: find_pull_request(api, branch, event.head)
    )
    if not pull_request:
        return
    # With nothing worth a new comment, an earlier one is still brought up to date.
    is_quiet = inputs.comment is Commenting.FAILURE and outcome.verdict.decision is Decision.PASS
    is_refused = bool(inputs.publish) and not outcome.received
    text, new = outcome.markdown(settings, TEXT_LIMIT), not (is_quiet or is_refused)
    api.persist(lambda: put_comment(api, pull_request, event, inputs.key, text, new=new))


def _status(outcome: Outcome, settings: Settings, api: Api) -> None:
    verdict, name = outcome.verdict, settings.inputs.status
    commit = settings.event.head or verdict.commit
    is_a_strangers_word = settings.inputs.publish and settings.is_from_fork
    if not name or not commit or is_a_strangers_word:
        return
    api.persist(
        lambda: api.send(
            "POST",
            f"{api.repository}/statuses/{commit}",
            state=_STATES[verdict.decision],
            context=name,
            description=shorten(headline(verdict), _LONGEST_DESCRIPTION),
            target_url=settings.job.run_page(settings.event.run),
        )
    )


def _remedy(failure: UnusableInput, settings: Settings) -> str:
    if not (isinstance(failure, ApiFailed) and failure.is_for_want_of_permission):
        return failure.findings[0].next
    if settings.is_from_fork and not settings.inputs.publish:
        return "A fork's token is read-only: post from a `workflow_run` job, with `publish`."
    return (
        "Add that to the job's `permissions`. "
        "Dependabot's token is read-only until they say otherwise."
    )
