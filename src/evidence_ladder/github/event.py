"""The event that started the job: which commit a verdict is about, and which pull request."""

import re
from typing import NamedTuple

from evidence_ladder.github.job import Job
from evidence_ladder.store.json import Field, load


class Branch(NamedTuple):
    repository: str | None  # None once a fork has been deleted
    name: str

    @classmethod
    def of_pull_request(cls, head: Field) -> "Branch":
        return cls(head["repo"].optional(_full_name), head["ref"].optional(Field.text) or "")

    def is_in(self, repository: str) -> bool:
        return self.repository == repository.lower()


class Event(NamedTuple):
    run: int  # the run that judged
    head: str | None = None  # the commit that a status belongs on
    branch: Branch | None = None  # where `head` is proposed from
    pull_request: int | None = None
    base: str | None = None
    target_branch: str | None = None


def read_event(job: Job, publishing: bool) -> Event:
    if not job.event_path and not job.event_name:
        return Event(job.run)
    remedy = "Run this as a step of a workflow, whose runner sets GITHUB_EVENT_PATH."
    payload = load(job.event_path, job.event_path or "The event", remedy)
    if job.event_name.startswith("pull_request"):
        return _pull_request(payload["pull_request"], job)
    if job.event_name == "merge_group":
        group = payload["merge_group"]
        return Event(
            job.run,
            head=commit_id(group["head_sha"]),
            base=commit_id(group["base_sha"]),
            target_branch=_branch_name(group["base_ref"]),
        )
    if job.event_name == "push":
        return Event(
            job.run, job.commit or None, target_branch=payload["ref"].optional(_branch_name)
        )
    # What such a job judges itself is its own checkout, and not the other run's commit.
    if job.event_name == "workflow_run" and publishing:
        return _workflow_run(payload["workflow_run"])
    return Event(job.run)


def commit_id(field: Field) -> str:
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", field.text()):
        field.refuse("a commit's id")
    return field.text()


def _pull_request(pull: Field, job: Job) -> Event:
    return Event(
        job.run,
        head=commit_id(pull["head"]["sha"]),
        branch=Branch.of_pull_request(pull["head"]),
        pull_request=pull["number"].count(),
        base=commit_id(pull["base"]["sha"]),
        target_branch=pull["base"]["ref"].optional(Field.text),
    )


def _workflow_run(run: Field) -> Event:
    repository = run["head_repository"].optional(_full_name)
    branch = Branch(repository, run["head_branch"].optional(Field.text) or "")
    return Event(run["id"].count(), commit_id(run["head_sha"]), branch)


def _full_name(repository: Field) -> str:
    return repository["full_name"].text().lower()


def _branch_name(ref: Field) -> str:
    return ref.text().removeprefix("refs/heads/")
