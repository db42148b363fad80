"""The job that the action runs in: what the runner says of it, and the files that it reads back."""

import os
import posixpath
from base64 import b64encode
from collections.abc import Mapping
from typing import NamedTuple

from evidence_ladder.github import certificates
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.render.terminal import printable

SUMMARY_LIMIT = 1 << 20  # bytes, for each step


class WorkflowJob(NamedTuple):
    """What the runner leaves unset is empty. No address has a default: a token goes there."""

    repository: str
    server_url: str
    api_url: str
    authorities: tuple[str, ...]  # files of certificate authorities to trust
    workspace: str
    temp: str
    mounts: Mapping[str, str]  # the runner's folders, and where the container sees them
    commit: str
    ref: str
    run: int
    event_name: str
    event_path: str
    summary_path: str
    output_path: str

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> "WorkflowJob":
        def variable(name: str) -> str:
            return environment.get(f"GITHUB_{name}", "")

        workspace, temp = variable("WORKSPACE") or ".", environment.get("RUNNER_TEMP", "")
        name = variable("REPOSITORY").rpartition("/")[2]
        above = environment.get("RUNNER_WORKSPACE") or f"/home/runner/work/{name}"
        mounts = {f"{above}/{name}": workspace, f"{posixpath.dirname(above)}/_temp": temp}
        is_composite = bool(environment.get("EVIDENCE_LADDER_COMPOSITE"))
        return cls(
            repository=variable("REPOSITORY"),
            server_url=variable("SERVER_URL").rstrip("/"),
            api_url=variable("API_URL").rstrip("/"),
            authorities=tuple({environment.get(name, "") for name in certificates.VARIABLES}),
            workspace=workspace,
            temp=temp,
            mounts={} if is_composite else {outer: to for outer, to in mounts.items() if to},
            commit=variable("SHA"),
            ref=variable("REF"),
            run=int(variable("RUN_ID")) if variable("RUN_ID").isdecimal() else 0,
            event_name=variable("EVENT_NAME"),
            event_path=variable("EVENT_PATH"),
            summary_path=variable("STEP_SUMMARY"),
            output_path=variable("OUTPUT"),
        )

    @property
    def is_on_gitea(self) -> bool:
        """Or on Forgejo, which began as a fork of it."""
        return self.api_url.endswith("/api/v1")

    def mounted(self, path: str) -> str:
        """A path of the runner's as we see it. The runner maps one only at a value's start."""
        for outer, inner in self.mounts.items():
            if f"{path}/".startswith(f"{outer}/"):
                return inner + path.removeprefix(outer)
        return path

    def files_page(self, commit: str) -> str | None:
        """Return the address below which a commit's files are shown."""
        return self._page(f"src/commit/{commit}/" if self.is_on_gitea else f"blob/{commit}/")

    def run_page(self, run: int) -> str | None:
        if self.is_on_gitea:  # its versions disagree on which number a run's address holds
            return self._page("actions")
        return self._page(f"actions/runs/{run}") if run else None

    def add_summary(self, markdown: str) -> None:
        _append(self.summary_path, markdown, "The job summary")

    def set_outputs(self, **outputs: object) -> None:
        """Write each on one line, since a second line would forge another output."""
        lines = [f"{name}={printable(str(value))}\n" for name, value in outputs.items()]
        _append(self.output_path, "".join(lines), "The step's outputs")

    def _page(self, path: str) -> str | None:
        if self.repository and self.server_url.startswith(("https://", "http://")):
            return f"{self.server_url}/{self.repository}/{path}"
        return None


def _append(path: str, text: str, subject: str) -> None:
    try:
        with open(path or os.devnull, "ab") as file:
            file.write(text.encode("utf-8", "replace"))
    except OSError as error:
        raise UnusableInput(
            f"{subject} could not be written to {path}: {error.strerror}.",
            "Check the runner's free space, and that no step replaced that file.",
        ) from None


class Token:
    def __init__(self, secret: str) -> None:
        self.secret = secret

    @property
    def basic(self) -> str:
        """As git's HTTP authentication spells it."""
        return b64encode(f"x-access-token:{self.secret}".encode()).decode()

    @property
    def spellings(self) -> tuple[str, ...]:
        """What to mask. The runner does that in the log, but not in a comment or a file."""
        return (self.secret, self.basic) if self.secret else ()
