"""Posting the verdict: one comment, edited in place, and a commit status.

A failure here is a warning, and never changes the exit status.
"""

import contextlib
import re
from collections.abc import Callable
from enum import Enum, auto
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


class _LaterRun(Enum):
    """What the comment tells of a later run's verdict on this commit."""

    POSTED = auto()
    NONE = auto()
    UNKNOWN = auto()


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
        return "A fork's token is read-only: post from a `workflow_run` job, with `publish`."
    return (
        "Add that to the job's `permissions`. "
        "Dependabot's token is read-only until they say otherwise."
    )


class _Poster:
    """Both steps are safe to repeat: after a POST whose answer was lost, its comment is found."""

    def __init__(self, outcome: StepOutcome, settings: Settings, api: Api) -> None:
        self._outcome, self._settings, self._api = outcome, settings, api
        self._inputs, self._event = settings.inputs, settings.event
        self._marker = f"<!-- evidence-ladder {self._inputs.key} -->"
        self._later_run = _LaterRun.UNKNOWN

    def put_comment(self) -> None:
        """Leave one comment of ours, with the verdict of the latest run."""
        api, event = self._api, self._event
        if self._inputs.comment is Commenting.OFF or not event.source:
            return
        number = event.pull_request or self._find_pull_request(event.source)
        if not number:
            return
        thread = f"{api.repository}/issues/{number}/comments"
        ours = self._our_comments(thread)
        latest = max(ours, key=lambda comment: comment.run, default=None)
        kept: _OurComment | None
        if latest and 0 < event.run < latest.run:
            kept = latest
            self._later_run = _LaterRun.POSTED if latest.commit == event.head else _LaterRun.NONE
        else:
            kept = next(filter(self._edit, ours), None)
            if not kept and self._is_worth_a_comment():
                self._send_text("POST", thread)
        for twin in ours:  # two runs that found no comment have each started one
            if kept and twin != kept:
                self._send_unless_deleted(lambda url: api.send("DELETE", url), twin)

    def put_status(self) -> None:
        verdict, name = self._outcome.verdict, self._inputs.status
        commit = self._event.head or verdict.commit
        is_a_strangers_word = self._inputs.publish and self._settings.is_from_fork
        if not name or not commit or is_a_strangers_word or self._has_later_status(commit):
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
        """The open one that stands at our commit. The event lists none for a fork's run."""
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
        """Those with our marker that are the first such bot's, or the token's own user's."""
        marked: list[_OurComment] = []
        for page in self._api.pages(thread, list[_IssueComment]):
            for comment in page:
                if comment.user and comment.body and comment.body.startswith(self._marker):
                    stamp = _STAMP.search(comment.body)
                    run, commit = (int(stamp[1]), stamp[2]) if stamp else (0, None)
                    marked.append(_OurComment(comment.id, comment.user, run, commit))
            # A twin follows within seconds, so a long thread need not be read to its end.
            if self._api.requests_sent > 1 and any(one.author.is_bot for one in marked):
                break
        authors = [one.author.login for one in marked if one.author.is_bot][:1]
        if marked and not authors:
            authors = self._own_login()
        return [one for one in marked if one.author.login in authors]

    def _own_login(self) -> list[str]:
        try:
            return [self._api.get("/user", _Author).login]
        except ApiFailed as failure:
            if failure.wait is not None:
                raise
            return []  # a job's token, like any App's, is refused here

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
        if verb == "PATCH" or self._inputs.comment is Commenting.ALWAYS:  # a pass may start none
            self._later_run = _LaterRun.NONE
        try:
            text = self._outcome.markdown(self._settings, _TEXT_LIMIT)
            self._api.send(verb, path, body=head + text)
        except Exception as error:
            if not isinstance(error, ApiFailed) or error.status in (413, 422):
                brief = f"Evidence Ladder: **{self._outcome.verdict.decision}**. See the job's log."
                self._api.send(verb, path, body=head + brief)
            raise

    def _has_later_status(self, commit: str) -> bool:
        """Whether a later run has set the status. It is asked for only if no comment tells."""
        if self._later_run is not _LaterRun.UNKNOWN or not self._event.source:
            return self._later_run is _LaterRun.POSTED
        path = f"{self._api.repository}/commits/{commit}/statuses"
        with contextlib.suppress(UnusableInput):  # ours is better than a status that may be stale
            for status in self._api.get(path, list[_CommitStatus], per_page=100):
                run = _RUN_PAGE.search(status.target_url or "")
                if status.context == self._inputs.status and run:
                    return 0 < self._event.run < int(run[1])
        return False
