"""Posting the verdict: one comment, edited in place, and a commit status.

A failure here is a warning, and never changes the exit status.
"""

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec import Struct

from evidence_ladder.github.api import Api, ApiFailed
from evidence_ladder.github.event import PullRequest, SourceBranch
from evidence_ladder.github.outcome import StepOutcome
from evidence_ladder.github.settings import Commenting, Settings
from evidence_ladder.model.errors import UnusableInput, as_unusable
from evidence_ladder.model.verdict import Decision
from evidence_ladder.model.words import shorten
from evidence_ladder.render.ladder import headline

_TEXT_LIMIT = 65_536 - 256  # leaves room for the marker and the stamp
_LONGEST_DESCRIPTION = 140
_STATES = {Decision.PASS: "success", Decision.FAIL: "failure", Decision.ERROR: "error"}
_STAMP = re.compile(r"\n<!-- run (\d{1,20}) commit (\w+) -->")
_RUN_PAGE = re.compile(r"/actions/runs/(\d{1,20})$")
_GITEA_JOB_USER = -2  # Gitea and Forgejo give no user a type, and the job's token this id


class _Author(Struct):
    login: str
    id: int | None = None
    type: str | None = None

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot" or self.id == _GITEA_JOB_USER


class _IssueComment(Struct):
    id: int
    user: _Author | None = None  # None once the account is gone
    body: str | None = None


class _CommitStatus(Struct):
    context: str
    target_url: str | None = None


class _OurComment(NamedTuple):
    id: int
    author: _Author
    run: int  # whose verdict it holds
    commit: str | None


def post(outcome: StepOutcome, settings: Settings, api: Api) -> tuple[str, str] | None:
    """Returns one warning's message and next action, or None if all went well."""
    poster = _Poster(outcome, settings, api)
    messages, remedies = [], []
    for put, subject, permission in (
        (poster.put_comment, "The comment", "pull-requests"),
        (poster.put_status, "The commit status", "statuses"),
    ):
        if failure := _failure_of(put, api):
            is_refusal = isinstance(failure, ApiFailed) and failure.is_refusal
            needs = f" It needs `{permission}: write`." if is_refusal else ""
            messages.append(f"{subject} was not posted: {str(failure).rstrip('.')}.{needs}")
            remedies.append(_how_to_permit(settings) if is_refusal else failure.findings[0].next)
    if not messages:
        return None
    return " ".join(messages), f"{remedies[0]} The verdict is in the job summary."


def _failure_of(put: Callable[[], None], api: Api) -> UnusableInput | None:
    try:
        api.with_retries(put)
    except Exception as error:
        return as_unusable(error)
    return None


def _how_to_permit(settings: Settings) -> str:
    if settings.is_from_fork and not settings.inputs.publish:
        return (
            "A pull request from a fork gets a read-only token. "
            "Post the verdict from a `workflow_run` job, with the input `publish`."
        )
    return (
        "Add that to the job's `permissions`. "
        "On Dependabot's pull requests, the token is read-only unless `permissions` grants more."
    )


def _latest(comments: list[_OurComment]) -> _OurComment | None:
    """Pick the latest run's comment. Two runs that see the same comments pick the same one."""
    return max(comments, key=lambda comment: (comment.run, -comment.id), default=None)


def _marked(comments: list[_IssueComment], marker: str) -> Iterator[_OurComment]:
    for comment in comments:
        if comment.user and comment.body and comment.body.startswith(marker):
            stamp = _STAMP.search(comment.body)
            run, commit = (int(stamp[1]), stamp[2]) if stamp else (0, None)
            yield _OurComment(comment.id, comment.user, run, commit)


class _Poster:
    """Both steps are safe to repeat: after a POST whose answer was lost, its comment is found."""

    def __init__(self, outcome: StepOutcome, settings: Settings, api: Api) -> None:
        self._outcome, self._settings, self._api = outcome, settings, api
        self._inputs, self._event = settings.inputs, settings.event
        self._marker = f"<!-- evidence-ladder {self._inputs.key} -->"
        self._is_outdated = False  # a later run has commented on this same commit

    def put_comment(self) -> None:
        """Leave one comment of ours, with the verdict of the latest run."""
        event = self._event
        if self._inputs.comment is Commenting.OFF or not event.source:
            return
        number = event.pull_request or self._find_pull_request(event.source)
        if not number:
            return
        thread = f"{self._api.repository}/issues/{number}/comments"
        comments = self._our_comments(thread)
        latest = _latest(comments)
        if latest and 0 < event.run < latest.run:
            self._is_outdated = latest.commit == event.head
            self._delete_others(comments, latest)
        elif edited := next(filter(self._edit, comments), None):
            self._delete_others(comments, edited)
        elif self._is_worth_a_comment():
            self._start_comment(thread)

    def _start_comment(self, thread: str) -> None:
        """Post a comment. If another run has just done the same, keep only the later run's."""
        self._send_text("POST", thread)
        with contextlib.suppress(UnusableInput):  # ours is posted, and the next run tidies up
            comments = self._our_comments(thread)
            if latest := _latest(comments):
                self._delete_others(comments, latest)

    def _delete_others(self, comments: list[_OurComment], kept: _OurComment) -> None:
        for comment in comments:
            if comment != kept:
                self._send_unless_deleted(lambda url: self._api.send("DELETE", url), comment)

    def put_status(self) -> None:
        verdict, name = self._outcome.verdict, self._inputs.status
        commit = self._event.head or verdict.commit
        is_from_a_fork = self._inputs.publish and self._settings.is_from_fork
        if not name or not commit or is_from_a_fork or self._has_later_status(commit):
            return
        self._api.send(
            "POST",
            f"{self._api.repository}/statuses/{commit}",
            state=_STATES[verdict.decision],
            context=name,
            description=shorten(headline(verdict), _LONGEST_DESCRIPTION),
            target_url=self._settings.job.run_page(self._event.run),
        )

    def _find_pull_request(self, source: SourceBranch) -> int | None:
        """Return the open one that stands at our commit. The event lists none for a fork's run."""
        if not source.repository:
            return None
        path, owner = f"{self._api.repository}/pulls", source.repository.partition("/")[0]
        pages = self._api.pages(
            path, list[PullRequest], state="open", head=f"{owner}:{source.name}"
        )
        for pull in (pull for page in pages for pull in page):
            if (pull.source, pull.head.sha) == (source, self._event.head):
                return pull.number
        return None

    def _our_comments(self, thread: str) -> list[_OurComment]:
        """List the comments with our marker that a bot wrote, or else the token's own user."""
        marked: list[_OurComment] = []
        bot = None
        for number, page in enumerate(self._api.pages(thread, list[_IssueComment]), 1):
            marked += _marked(page, self._marker)
            bot = next((comment.author.login for comment in marked if comment.author.is_bot), None)
            # A duplicate follows within seconds, so a long thread need not be read to its end.
            if bot and number > 1:
                break
        if not marked:
            return []
        login = bot or self._own_login()
        return [comment for comment in marked if comment.author.login == login]

    def _own_login(self) -> str | None:
        try:
            return self._api.get("/user", _Author).login
        except ApiFailed as failure:
            if failure.wait is not None:
                raise
            return None  # a job's token, like any App's, is refused here

    def _is_worth_a_comment(self) -> bool:
        """If not, an earlier comment is still brought up to date."""
        if self._inputs.publish and not self._outcome.received:
            return False
        is_pass = self._outcome.verdict.decision is Decision.PASS
        return self._inputs.comment is Commenting.ALWAYS or not is_pass

    def _edit(self, comment: _OurComment) -> bool:
        return self._send_unless_deleted(lambda url: self._send_text("PATCH", url), comment)

    def _send_unless_deleted(self, send: Callable[[str], None], comment: _OurComment) -> bool:
        try:
            send(f"{self._api.repository}/issues/comments/{comment.id}")
        except ApiFailed as failure:
            if failure.status == 404:
                return False
            raise
        return True

    def _send_text(self, verb: str, path: str) -> None:
        """Send the comment. If its text is what fails, send only the verdict, and still fail."""
        head = f"{self._marker}\n<!-- run {self._event.run} commit {self._event.head} -->\n\n"
        try:
            text = self._outcome.markdown(self._settings, _TEXT_LIMIT)
            self._api.send(verb, path, body=head + text)
        except Exception as error:
            if not isinstance(error, ApiFailed) or error.status in (413, 422):
                brief = f"Evidence Ladder: **{self._outcome.verdict.decision}**. See the job's log."
                self._api.send(verb, path, body=head + brief)
            raise

    def _has_later_status(self, commit: str) -> bool:
        """Return True if a later run has set the status. That run may have failed to comment."""
        if self._is_outdated:
            return True
        if not self._event.source:
            return False
        path = f"{self._api.repository}/commits/{commit}/statuses"
        with contextlib.suppress(UnusableInput):  # ours is better than a status that may be stale
            for status in self._api.get(path, list[_CommitStatus], per_page=100):
                run = _RUN_PAGE.search(status.target_url or "")
                if status.context == self._inputs.status and run:
                    return 0 < self._event.run < int(run[1])
        return False
