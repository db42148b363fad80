"""A temporary bare repository, through which all fetching and pushing goes.

Fetching into the checkout would change it, and would obey its config.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.repo.git import Git, GitFailed
from evidence_ladder.repo.temporary import temporary_folder

_TIMEOUT = 300
_ENVIRONMENT = {"GIT_DIR": ".", "GIT_NO_LAZY_FETCH": "1"}
_SETTINGS = {
    "gc.auto": "0",
    "maintenance.auto": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "60",
}
_FETCH = ("--quiet", "--no-tags", "--no-recurse-submodules")


class Remote(NamedTuple):
    """A repository's address, with the git config and the environment that reaching it takes."""

    url: str
    settings: Mapping[str, str] = {}
    environment: Mapping[str, str] = {}

    @property
    def is_local(self) -> bool:
        return self.url.startswith("file://") or os.path.isabs(self.url)


class ScratchRepository:
    """`remotes` are ways to the checkout's repository. The first that answers is used."""

    def __init__(self, folder: str, checkout: Git, remotes: Sequence[Remote]) -> None:
        self.folder = folder
        self._checkout, self._remotes = checkout, remotes

    @cached_property
    def git(self) -> Git:
        git = Git(self.folder, _SETTINGS, {**_ENVIRONMENT, "GIT_CONFIG_GLOBAL": os.devnull})
        algorithm = self._checkout.ask("rev-parse", "--show-object-format") or "sha1"
        git.run("init", "--quiet", "--bare", "--template=", f"--object-format={algorithm}")
        return git

    @property
    def objects(self) -> str | None:
        """The folder from which the checkout can borrow, once there is one."""
        folder = os.path.join(self.folder, "objects")
        return folder if os.path.isdir(folder) else None

    def fetch(self, refspec: str, *, history: bool = False, depth: int = 1) -> None:
        self._exchange("fetch", _FETCH if history else (*_FETCH, f"--depth={depth}"), [refspec])

    def fetch_commit(self, ref: str, *, history: bool = False) -> str:
        """Fetch what `ref` names, and return the commit's id."""
        # With a ref to the last fetch, the server sends only what differs from it.
        self.fetch(f"+{ref}:refs/fetched", history=history)
        return self.git.run("rev-parse", "refs/fetched^{commit}").decode().strip()

    def push(self, *refspecs: str) -> None:
        self._exchange("push", ("--quiet", "--no-verify"), refspecs)

    def remote_refs(self, *patterns: str) -> dict[str, str]:
        """Return the commit of each ref that matches."""
        listing = self._exchange("ls-remote", ("--refs",), patterns).decode("utf-8", "replace")
        rows = (line.partition("\t") for line in listing.split("\n") if line)
        return {ref: commit for commit, _, ref in rows}

    def _exchange(self, verb: str, options: Sequence[str], refs: Sequence[str]) -> bytes:
        failures = []
        for remote in self._remotes:
            # Git drops our settings for the process that serves a folder, which may be another's.
            server = "receive-pack" if verb == "push" else "upload-pack"
            local = [f"--{server}=git -c 'safe.directory=*' {server}"] if remote.is_local else []
            protocols = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}
            git = Git(
                self.git.folder,
                {**_SETTINGS, **remote.settings},
                {**_ENVIRONMENT, **protocols, **remote.environment},
            )
            try:
                return git.run(verb, *options, *local, "--", remote.url, *refs, timeout=_TIMEOUT)
            except GitFailed as failure:
                failures.append(failure)
        raise failures[0] if failures else GitFailed("no remote is known", "Add one.")


@contextmanager
def scratch_repository(checkout: Git, remotes: Sequence[Remote]) -> Iterator[ScratchRepository]:
    with temporary_folder() as folder:
        yield ScratchRepository(folder, checkout, remotes)
