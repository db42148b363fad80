"""A bare repository of our own, for the commits that the checkout lacks.

Fetching into the checkout would change it, and would obey its config.
"""

import os
from collections.abc import Iterator

from evidence_ladder.git.command import Git, GitFailed
from evidence_ladder.github.job import Job
from evidence_ladder.github.token import Token

_TIMEOUT = 300
_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,  # earlier steps can write to the container's home
    "GIT_DIR": ".",
    "GIT_ASKPASS": "",
    "GIT_NO_LAZY_FETCH": "1",
}
_SETTINGS = {
    "credential.helper": "",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "http.followRedirects": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "60",
}
# Git drops our settings for the process that serves a local path, which may be another user's.
_LOCAL_SERVER = "--upload-pack=git -c 'safe.directory=*' upload-pack"


class Scratch:
    def __init__(self, folder: str, checkout: Git, job: Job, token: Token) -> None:
        self.objects: str | None = None  # the folder that holds them, once there are any
        self._git = Git(folder, _SETTINGS, _ENVIRONMENT)
        self._checkout, self._job, self._token = checkout, job, token

    def fetch(self, ref: str, *, history: bool = False) -> str:
        """Fetch a commit from the first source that has it, and return its id."""
        if not self.objects:
            self._git.run("init", "--quiet", "--bare", "--template=")
            self.objects = os.path.join(self._git.folder, "objects")
        failures = []
        for url in dict.fromkeys(self._sources()):
            try:
                return self._fetch(url, ref, history)
            except GitFailed as failure:
                failures.append(failure)
        raise failures[0] if failures else GitFailed("GITHUB_SERVER_URL is not set", "Set it.")

    def merge_base(self, ref: str, head: str) -> str:
        """Ask before any other fetch: one without history would cut the graph short."""
        self.fetch(head, history=True)
        tip = self._git.commit(ref) or self.fetch(ref, history=True)
        return self._git.run("merge-base", tip, head).decode().strip()

    def _sources(self) -> Iterator[str]:
        """The checkout's config is not trusted to name a host, only a folder or our own server."""
        server = self._job.server_url
        origin = self._checkout.ask("remote", "get-url", "origin") or ""
        if origin.startswith(("/", "file://")) or (server and origin.startswith(f"{server}/")):
            yield origin
        if server and self._job.repository:
            yield f"{server}/{self._job.repository}"

    def _fetch(self, url: str, ref: str, history: bool) -> str:
        protocol = url.partition("://")[0] if url.startswith(("https://", "http://")) else "file"
        settings = dict(_SETTINGS)
        options = ["--quiet", "--no-tags", "--no-recurse-submodules"]
        options += [] if history else ["--depth=1"]
        if protocol == "file":
            options.append(_LOCAL_SERVER)
        elif self._token.secret:
            header = f"Authorization: Basic {self._token.basic}"
            settings[f"http.{self._job.server_url}/.extraHeader"] = header
        git = Git(self._git.folder, settings, {**_ENVIRONMENT, "GIT_ALLOW_PROTOCOL": protocol})
        # With a ref to the last fetch, the server sends only what differs from it.
        git.run("fetch", *options, "--", url, f"+{ref}:refs/fetched", timeout=_TIMEOUT)
        return git.run("rev-parse", "refs/fetched^{commit}").decode().strip()
