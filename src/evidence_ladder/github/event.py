"""The event that started the job: which commit a verdict is about, and which pull request."""

from typing import Annotated, NamedTuple, TypeVar

from msgspec import Meta, Struct

from evidence_ladder.github.job import WorkflowJob
from evidence_ladder.store.json import read_json

CommitId = Annotated[str, Meta(pattern=r"\A([0-9a-f]{40}|[0-9a-f]{64})\Z")]

_BRANCHES = "refs/heads/"
_Payload = TypeVar("_Payload")


class SourceBranch(NamedTuple):
    """Where a change is proposed from."""

    repository: str | None  # in lower case; None once a fork has been deleted
    name: str


class Event(NamedTuple):
    run: int  # the run that judged
    head: str | None = None  # the commit that a status belongs on
    source: SourceBranch | None = None
    pull_request: int | None = None
    base: str | None = None
    target_branch: str | None = None
    branch_tip: str | None = None  # the commit, in a run on a branch and not on a change
    before_push: str | None = None  # where the branch stood


class _NamedRepository(Struct):
    full_name: str = ""


class _PullRequestEnd(Struct):
    sha: CommitId
    ref: str | None = None
    repo: _NamedRepository | None = None


class PullRequest(Struct):
    """What we read of one that the API lists."""

    number: int
    head: _PullRequestEnd

    @property
    def source(self) -> SourceBranch:
        return _source(self.head.repo, self.head.ref)


class _PullRequestWithBase(PullRequest):
    base: _PullRequestEnd


class _PullRequestPayload(Struct):
    pull_request: _PullRequestWithBase


class _MergeGroup(Struct):
    head_sha: CommitId
    base_sha: CommitId
    base_ref: str


class _MergeGroupPayload(Struct):
    merge_group: _MergeGroup


class _PushPayload(Struct):
    ref: str | None = None
    before: str | None = None


class _WorkflowRun(Struct):
    id: int
    head_sha: CommitId
    head_branch: str | None = None
    head_repository: _NamedRepository | None = None


class _WorkflowRunPayload(Struct):
    workflow_run: _WorkflowRun


def read_event(job: WorkflowJob, publishing: bool) -> Event:
    if job.event_name.startswith("pull_request"):
        pull = _payload(job, _PullRequestPayload).pull_request
        return Event(job.run, pull.head.sha, pull.source, pull.number, pull.base.sha, pull.base.ref)
    if job.event_name == "merge_group":
        group = _payload(job, _MergeGroupPayload).merge_group
        target = group.base_ref.removeprefix(_BRANCHES)
        return Event(job.run, group.head_sha, base=group.base_sha, target_branch=target)
    if job.event_name == "push":
        return _push_event(job)
    if job.event_name in ("workflow_dispatch", "schedule"):
        return Event(job.run, branch_tip=_branch_tip(job, job.ref))
    # Unless it publishes, such a job judges its own checkout, and not the other run's commit.
    if job.event_name == "workflow_run" and publishing:
        run = _payload(job, _WorkflowRunPayload).workflow_run
        return Event(run.id, run.head_sha, _source(run.head_repository, run.head_branch))
    return Event(job.run)


def _payload(job: WorkflowJob, shape: type[_Payload]) -> _Payload:
    remedy = "Run this as a step of a workflow, whose runner sets GITHUB_EVENT_PATH."
    return read_json(job.event_path, job.event_path or "The event", shape, remedy)


def _push_event(job: WorkflowJob) -> Event:
    push = _payload(job, _PushPayload)
    ref, before = push.ref or "", push.before or ""
    return Event(
        job.run,
        job.commit or None,
        target_branch=ref.removeprefix(_BRANCHES) or None,
        branch_tip=_branch_tip(job, ref),
        before_push=before if before.isalnum() else None,
    )


def _branch_tip(job: WorkflowJob, ref: str) -> str | None:
    return None if ref.startswith("refs/tags/") else job.commit


def _source(repository: _NamedRepository | None, branch: str | None) -> SourceBranch:
    return SourceBranch(repository.full_name.lower() if repository else None, branch or "")
