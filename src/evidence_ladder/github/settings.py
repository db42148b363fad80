"""All that the runner tells the action."""

import re
from collections.abc import Mapping
from enum import StrEnum
from hashlib import sha256
from typing import NamedTuple

from evidence_ladder.github.event import Event, read_event
from evidence_ladder.github.job import Job, Token
from evidence_ladder.github.workspace import Workspace
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import ReportPattern
from evidence_ladder.model.words import code


class Commenting(StrEnum):
    ALWAYS = "always"
    FAILURE = "failure"
    OFF = "off"


class Inputs(NamedTuple):
    manifest: str | None
    junit: tuple[ReportPattern, ...]
    coverage: tuple[ReportPattern, ...]
    working_directory: str
    token: Token
    name: str | None
    comment: Commenting
    status: str | None
    base: str | None
    baseline: str | None
    accept_weakening: bool
    publish: str | None
    fail: bool
    html: str | None
    sarif: str | None
    badge: str | None

    @property
    def key(self) -> str:
        """Stands for this use of the action, in a file's name and in the comment's marker."""
        if not self.name:
            return "verdict"
        plain = "-".join(re.findall(r"[A-Za-z0-9]+", self.name))[:60]
        if plain != self.name:  # `a/b` and `a b` must stay apart
            plain += "." + sha256(self.name.encode("utf-8", "replace")).hexdigest()[:8]
        return f"verdict-{plain}"


def read_inputs(environment: Mapping[str, str], job: Job) -> tuple[Inputs, list[UnusableInput]]:
    """A bad value reads as the default, so that its fault can be posted as any other is."""
    given = _Given(environment, job)
    inputs = Inputs(
        manifest=given.path("manifest"),
        junit=tuple(map(given.junit_pattern, given.lines("junit"))),
        coverage=tuple(ReportPattern(given.mapped(line)) for line in given.lines("coverage")),
        working_directory=given.path("working-directory") or ".",
        token=Token(given.token()),
        name=given.line("name"),
        comment=Commenting(given.choice("comment", *Commenting)),
        status=given.line("status"),
        base=given.line("base"),
        baseline=given.path("baseline"),
        accept_weakening=given.choice("accept-weakening", "false", "true") == "true",
        publish=given.path("publish"),
        fail=given.choice("fail", "true", "false") == "true",
        html=given.path("html"),
        sarif=given.path("sarif"),
        badge=given.path("badge"),
    )
    return inputs, given.faults


class _Given:
    def __init__(self, environment: Mapping[str, str], job: Job) -> None:
        self._environment, self._job = environment, job
        self.faults: list[UnusableInput] = []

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

    def token(self) -> str:
        token = self.line("token") or ""
        if re.fullmatch(r"[!-~]*", token):
            return token
        self._refuse("token", "holds characters that no token has", "`${{ github.token }}`")
        return ""

    def path(self, name: str) -> str | None:
        path = self.line(name)
        return path and self.mapped(path)

    def junit_pattern(self, line: str) -> ReportPattern:
        pattern = ReportPattern.parse(line)
        return pattern._replace(glob=self.mapped(pattern.glob))

    def mapped(self, path: str) -> str:
        """The runner maps `${{ github.workspace }}` into the container only at a value's start."""
        outside = self._job.runner_workspace
        if f"{path}/".startswith(f"{outside}/"):
            return self._job.workspace + path.removeprefix(outside)
        return path

    def _refuse(self, name: str, fault: str, wanted: str) -> None:
        self.faults.append(
            UnusableInput(
                f"The action's input `{name}` {fault}.", f"In the workflow, set it to {wanted}."
            )
        )


class Settings(NamedTuple):
    job: Job
    inputs: Inputs
    event: Event
    workspace: Workspace
    fault: UnusableInput | None

    @property
    def is_from_fork(self) -> bool:
        return bool(self.event.branch and not self.event.branch.is_in(self.job.repository))


def read_settings(environment: Mapping[str, str]) -> Settings:
    """A fault is kept and not raised: its error verdict has to replace an earlier green comment."""
    job = Job.of(environment)
    inputs, faults = read_inputs(environment, job)
    event, workspace = Event(job.run), Workspace(job.workspace)
    try:
        event = read_event(job, publishing=bool(inputs.publish))
        workspace.enter(inputs.working_directory)
    except UnusableInput as fault:
        faults.append(fault)
    return Settings(job, inputs, event, workspace, faults[0] if faults else None)
