"""Finding the commit that a change starts from, with a checkout that has no history."""

import contextlib
import re
from urllib.parse import quote

from evidence_ladder.git.command import Git, GitFailed
from evidence_ladder.github.api import Api
from evidence_ladder.github.event import commit_id
from evidence_ladder.github.scratch import Scratch
from evidence_ladder.github.settings import Settings
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.request import Request
from evidence_ladder.model.words import code

_OPT_OUT = "or set `base: none` to judge without the change."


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
