"""The job that the action runs in, as the runner describes it and is told the results."""

from base64 import b64encode
from collections.abc import Mapping
from typing import NamedTuple

from evidence_ladder.render.terminal import printable

SUMMARY_LIMIT = 1 << 20  # bytes, for each step
_SHORTEST = 8  # below this it is a placeholder such as `x`, whose removal would only garble text


class Job(NamedTuple):
    """What the runner leaves unset is empty. No address has a default: a token goes there."""

    repository: str
    server_url: str
    api_url: str
    workspace: str
    runner_workspace: str  # the workspace as steps outside the container spell it
    commit: str
    run: int
    event_name: str
    event_path: str
    summary_path: str
    output_path: str

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> "Job":
        def variable(name: str) -> str:
            return environment.get(f"GITHUB_{name}", "")

        name = variable("REPOSITORY").rpartition("/")[2]
        above_workspace = environment.get("RUNNER_WORKSPACE") or f"/home/runner/work/{name}"
        return cls(
            repository=variable("REPOSITORY"),
            server_url=variable("SERVER_URL").rstrip("/"),
            api_url=variable("API_URL").rstrip("/"),
            workspace=variable("WORKSPACE") or ".",
            runner_workspace=f"{above_workspace}/{name}",
            commit=variable("SHA"),
            run=int(variable("RUN_ID")) if variable("RUN_ID").isdecimal() else 0,
            event_name=variable("EVENT_NAME"),
            event_path=variable("EVENT_PATH"),
            summary_path=variable("STEP_SUMMARY"),
            output_path=variable("OUTPUT"),
        )

    def page(self, path: str) -> str | None:
        """The address of one of the repository's web pages."""
        if self.repository and self.server_url.startswith(("https://", "http://")):
            return f"{self.server_url}/{self.repository}/{path}"
        return None

    def run_page(self, run: int) -> str | None:
        return self.page(f"actions/runs/{run}") if run else None

    def add_summary(self, markdown: str) -> None:
        _append(self.summary_path, markdown)

    def set_outputs(self, **outputs: object) -> None:
        """Each on one line, since a second line would forge another output."""
        lines = [f"{name}={printable(str(value))}\n" for name, value in outputs.items()]
        _append(self.output_path, "".join(lines))


def _append(path: str, text: str) -> None:
    if path:
        with open(path, "ab") as file:
            file.write(text.encode("utf-8", "replace"))


class Token:
    def __init__(self, secret: str) -> None:
        self.secret = secret

    @property
    def basic(self) -> str:
        """As git's HTTP authentication spells it."""
        return b64encode(f"x-access-token:{self.secret}".encode()).decode()

    def hide(self, text: str) -> str:
        """The runner masks a token in the log, but not in a comment or a file."""
        if len(self.secret) < _SHORTEST:
            return text
        return text.replace(self.secret, "***").replace(self.basic, "***")
