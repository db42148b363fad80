"""Finding the commit that a change starts from, with a checkout that has no history.

Missing commits go into a bare repository of our own: fetching into the checkout would change it,
and would obey its config.
"""

import contextlib
import os
import re
from collections.abc import Iterator
from urllib.parse import quote

from evidence_ladder.github.api import Api
from evidence_ladder.github.event import commit_id
from evidence_ladder.github.job import Job, Token
from evidence_ladder.github.settings import Settings
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.request import Request
from evidence_ladder.model.words import code
from evidence_ladder.repo.git import Git, GitFailed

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
_OPT_OUT = "or set `base: none` to judge without the change."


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


class History:
    """The checkout's history, wherever it has to come from. `folder` is ours to fill."""

    def __init__(self, settings: Settings, api: Api, folder: str) -> None:
        self._job, self._event, self._inputs = settings.job, settings.event, settings.inputs
        self._api, self._checkout = api, Git(settings.workspace.root)
        self._scratch = Scratch(folder, self._checkout, self._job, self._inputs.token)
        self._head = self._checkout.commit("HEAD")
        self._parents = self._checkout.parents(self._head) if self._head else []

    def with_change(self, request: Request) -> Request:
        self._require_the_proposed_code()
        ref = self._inputs.base or self._event.base
        if not ref or ref.lower() == "none":
            return request
        if not self._head:
            raise UnusableInput(
                "The change cannot be judged: the working-directory is not in a git checkout.",
                f"Run actions/checkout before this step, with git installed, {_OPT_OUT}",
            )
        base = self._merge_base(ref, self._head)
        if not self._checkout.commit(base):
            self._fetch_base(base)
        elif self._checkout.ask("config", "--get", "remote.origin.promisor"):
            self._try_to_fetch(base)  # a sparse or filtered checkout may lack its files
        if request.head and not self._checkout.commit(request.head):
            self._try_to_fetch(request.head)  # else `[prototype]` goes unseen, which is stricter
        return request._replace(
            base=base, base_is_merge_base=True, borrowed_objects=self._scratch.objects
        )

    def _require_the_proposed_code(self) -> None:
        """On `pull_request_target` the default checkout is the base, and its green is not ours."""
        if (
            self._job.event_name == "pull_request_target"
            and self._head == self._job.commit
            and self._event.head not in (self._head, *self._parents)
        ):
            raise UnusableInput(
                "The checkout is the base branch, and not the pull request's code.",
                "Run this workflow on `pull_request`. For forks, post with `publish`.",
            )

    def _merge_base(self, ref: str, head: str) -> str:
        event = self._event
        name = re.sub(r"^HEAD(?=$|[~^])", head, ref).removeprefix("origin/")
        if event.base and name in (event.base, event.target_branch):
            if self._is_test_merge():
                return self._parents[0]  # it may be newer than the event's base
            if not event.pull_request:
                return event.base  # a merge queue builds on its base
        if name in self._parents:
            return name
        for spelling in (ref, f"origin/{ref}"):
            if found := self._checkout.ask("merge-base", "--end-of-options", spelling, head):
                return found
        return self._remote_merge_base(name, head)

    def _is_test_merge(self) -> bool:
        if not self._event.pull_request or len(self._parents) != 2:
            return False
        is_the_events = self._head == self._job.commit and self._head != self._event.head
        return is_the_events or self._parents[1] == self._event.head

    def _remote_merge_base(self, name: str, head: str) -> str:
        """One request, where git would have to fetch the whole history of both."""
        path = f"{self._api.repository}/compare/{quote(name, safe='')}...{head}"
        try:
            compared = self._api.persist(lambda: self._api.get(path, per_page=1))
            return commit_id(compared["merge_base_commit"]["sha"])
        except UnusableInput as failure:
            with contextlib.suppress(GitFailed):
                return self._scratch.merge_base(name, head)
            raise UnusableInput(
                f"The merge base with {code(name)} is not in the checkout, "
                f"and {str(failure).rstrip('.')}.",
                f"Check that it exists and give actions/checkout `fetch-depth: 0`, {_OPT_OUT}",
            ) from None

    def _try_to_fetch(self, commit: str) -> None:
        with contextlib.suppress(GitFailed):
            self._scratch.fetch(commit)

    def _fetch_base(self, base: str) -> None:
        try:
            self._scratch.fetch(base)
        except GitFailed as refusal:
            depth = 2 if base in self._parents else 0
            raise UnusableInput(
                f"The base {base[:12]} is not in the checkout, and {str(refusal).rstrip('.')}.",
                "Give the job `contents: read`, or give actions/checkout "
                f"`fetch-depth: {depth}`, {_OPT_OUT}",
            ) from None
