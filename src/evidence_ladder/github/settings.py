"""The action's inputs, and with them all that the runner tells it."""

import re
from collections.abc import Mapping
from enum import StrEnum
from hashlib import sha256
from typing import NamedTuple

from evidence_ladder.github.event import Event, read_event
from evidence_ladder.github.job import Token, WorkflowJob
from evidence_ladder.github.workspace import Workspace
from evidence_ladder.model.errors import UnusableInput, as_unusable
from evidence_ladder.model.laws import ReportPattern
from evidence_ladder.model.request import Request
from evidence_ladder.model.words import code
from evidence_ladder.repo.secrets import Secrets


class Commenting(StrEnum):
    ALWAYS = "always"
    FAILURE = "failure"
    OFF = "off"


class Inputs(NamedTuple):
    manifest: str | None
    junit: tuple[ReportPattern, ...]
    coverage: tuple[ReportPattern, ...]
    artifacts: str | None
    tests_result: tuple[str, ...]
    working_directory: str
    token: Token
    name: str | None
    comment: Commenting
    status: str | None
    base: str | None
    baseline: str | None
    only_new: bool
    affected: bool
    accept_weakening: bool
    publish: str | None
    fail: bool
    html: str | None
    sarif: str | None
    badge: str | None

    @property
    def key(self) -> str:
        """What stands for this use of the action, in a file's name and in the comment's marker."""
        if not self.name:
            return "verdict"
        plain = "-".join(re.findall(r"[A-Za-z0-9]+", self.name))[:60]
        if plain != self.name:  # `a/b` and `a b` must stay apart
            plain += "." + sha256(self.name.encode("utf-8", "replace")).hexdigest()[:8]
        return f"verdict-{plain}"


def read_inputs(
    environment: Mapping[str, str], job: WorkflowJob
) -> tuple[Inputs, list[UnusableInput]]:
    """A bad value reads as the default, so that its error can be posted as any other is."""
    given = _InputReader(environment, job)
    inputs = Inputs(
        manifest=given.path("manifest"),
        junit=tuple(map(given.junit_pattern, given.lines("junit"))),
        coverage=tuple(ReportPattern(job.mounted(line)) for line in given.lines("coverage")),
        artifacts=given.path("artifacts"),
        tests_result=tuple(" ".join(given.lines("tests-result")).lower().replace(",", " ").split()),
        working_directory=given.path("working-directory") or ".",
        token=Token(given.token()),
        name=given.line("name"),
        comment=Commenting(given.choice("comment", *Commenting)),
        status=given.line("status"),
        base=given.line("base"),
        baseline=given.path("baseline"),
        only_new=given.is_on("only-new"),
        affected=given.is_on("affected"),
        accept_weakening=given.is_on("accept-weakening"),
        publish=given.path("publish"),
        fail=given.choice("fail", "true", "false") == "true",
        html=given.path("html"),
        sarif=given.path("sarif"),
        badge=given.path("badge"),
    )
    return inputs, given.errors


class _InputReader:
    def __init__(self, environment: Mapping[str, str], job: WorkflowJob) -> None:
        self._environment, self._job = environment, job
        self.errors: list[UnusableInput] = []

    def lines(self, name: str) -> list[str]:
        text = self._environment.get(f"INPUT_{name.upper()}", "")
        return [line.strip() for line in text.splitlines() if line.strip()]

    def line(self, name: str) -> str | None:
        lines = self.lines(name)
        if len(lines) > 1:
            self._refuse(name, "has several lines", "one line")
        return lines[0] if len(lines) == 1 else None

    def choice(self, name: str, default: str, *others: str) -> str:
        word = self.line(name) or default
        if word.lower() in (default, *others):
            return word.lower()
        self._refuse(name, f"is {code(word, 60)}", "one of " + ", ".join((default, *others)))
        return default

    def is_on(self, name: str) -> bool:
        return self.choice(name, "false", "true") == "true"

    def token(self) -> str:
        token = self.line("token") or ""
        if re.fullmatch(r"[!-~]*", token):
            return token
        self._refuse(
            "token",
            "contains a space or another character that a token cannot have",
            "`${{ github.token }}`",
        )
        return ""

    def path(self, name: str) -> str | None:
        path = self.line(name)
        return path and self._job.mounted(path)

    def junit_pattern(self, line: str) -> ReportPattern:
        pattern = ReportPattern.parse(line)
        return pattern._replace(glob=self._job.mounted(pattern.glob))

    def _refuse(self, name: str, problem: str, wanted: str) -> None:
        self.errors.append(
            UnusableInput(
                f"The action's input `{name}` {problem}.", f"In the workflow, set it to {wanted}."
            )
        )


class Settings(NamedTuple):
    job: WorkflowJob
    inputs: Inputs
    event: Event
    workspace: Workspace
    secrets: Secrets
    error: UnusableInput | None

    @property
    def is_from_fork(self) -> bool:
        source = self.event.source
        return bool(source and source.repository != self.job.repository.lower())

    def request(self) -> Request:
        """Say what to judge. The base and the stored baseline are still to be found."""
        inputs = self.inputs
        return Request(
            self.workspace.root,
            inputs.manifest,
            inputs.junit,
            inputs.coverage,
            baseline=inputs.baseline,
            only_new=inputs.only_new,
            affected=inputs.affected,
            target_branch=self.event.target_branch,
            accept_weakening=inputs.accept_weakening,
            head=self.event.head,
            expects_proofs=True,
            committed_only=True,
            mounts=tuple(self.job.mounts.values()),
        )


def read_settings(environment: Mapping[str, str]) -> Settings:
    """An error is kept and not raised: its verdict has to replace an earlier green comment."""
    job = WorkflowJob.of(environment)
    inputs, errors = read_inputs(environment, job)
    event, workspace = Event(job.run), Workspace(job)
    try:
        event = read_event(job, publishing=bool(inputs.publish))
        workspace.enter(inputs.working_directory)
    except Exception as error:
        errors.append(as_unusable(error))
    secrets = Secrets(environment, inputs.token.spellings)
    return Settings(job, inputs, event, workspace, secrets, errors[0] if errors else None)
