"""Finding the commit that a change starts from, in a checkout that has no history."""

import contextlib
import re
from collections.abc import Iterator
from urllib.parse import quote

from msgspec import Struct

from evidence_ladder.github.api import Api
from evidence_ladder.github.event import CommitId
from evidence_ladder.github.remote import cause_of, remedy_for, remotes_of
from evidence_ladder.github.settings import Settings
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.request import Request
from evidence_ladder.model.verdict import Verdict
from evidence_ladder.model.words import code
from evidence_ladder.repo.git import Git, GitFailed
from evidence_ladder.repo.scratch import ScratchRepository, scratch_repository

_OPT_OUT = "or set `base: none` to skip the rules about a change."


class _ComparedCommit(Struct):
    sha: CommitId


class _CompareReply(Struct):
    merge_base_commit: _ComparedCommit


class CheckoutHistory:
    """The checkout's history. What the checkout lacks is fetched into `scratch`."""

    def __init__(self, settings: Settings, api: Api, checkout: Git, scratch: ScratchRepository):
        self._job, self._event, self._inputs = settings.job, settings.event, settings.inputs
        self._api, self.checkout, self.scratch = api, checkout, scratch
        self.head = checkout.commit("HEAD")
        self._parents = checkout.parents(self.head) if self.head else []

    def with_change(self, request: Request) -> Request:
        """Add the base to the request, and make sure that its files can be read."""
        self._require_the_proposed_code()
        ref = self._inputs.base or self._event.base
        if not ref or ref.lower() == "none":
            return request
        if not self.head:
            raise UnusableInput(
                "The change cannot be judged: the working-directory is not in a git checkout.",
                f"Run actions/checkout before this step, with git installed, {_OPT_OUT}",
            )
        base = self._merge_base(ref, self.head)
        self._fetch_what_is_missing(base, self.head, request.head)
        return request._replace(
            base=base, base_is_merge_base=True, borrowed_objects=self.scratch.objects
        )

    def lines_moved_by_merge(self, verdict: Verdict) -> dict[str, tuple[bytes, bytes]]:
        """Read each cited file that the test merge changed: as it was judged, and at the head."""
        head = self._event.head
        if not head or not self.head or not self._is_test_merge():
            return {}
        borrowed = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": self.scratch.objects or ""}
        git = Git(self.checkout.folder, environment=borrowed)
        moved = _cited_files(verdict)
        names = git.ask("diff-tree", "-r", "-z", "--name-only", "--relative", head, self.head)
        if names is not None:
            moved.intersection_update(names.split("\0"))
        return {path: (_blob(git, self.head, path), _blob(git, head, path)) for path in moved}

    def _fetch_what_is_missing(self, base: str, head: str, proposed: str | None) -> None:
        # A sparse or filtered checkout may have a commit, and lack its files.
        is_partial = bool(self.checkout.ask("config", "--get", "remote.origin.promisor"))
        if not self.checkout.commit(base):
            self._fetch_base(base)
        elif is_partial:
            self._try_to_fetch(base)
        if is_partial:
            self._try_to_fetch(head)
        if proposed and not self.checkout.commit(proposed):
            self._try_to_fetch(proposed)  # else `[prototype]` goes unseen, which is stricter

    def _require_the_proposed_code(self) -> None:
        """On `pull_request_target` the default checkout is the base, and its green is not ours."""
        if (
            self._job.event_name == "pull_request_target"
            and self.head == self._job.commit
            and self._event.head not in (self.head, *self._parents)
        ):
            raise UnusableInput(
                "The checkout is the base branch, and not the pull request's code.",
                "Run this workflow on `pull_request`. To comment on forks, use `publish`.",
            )

    def _merge_base(self, ref: str, head: str) -> str:
        event = self._event
        name = re.sub(r"^HEAD(?=$|[~^])", head, ref).removeprefix("origin/")
        if name in (event.base, event.target_branch) and (base := self._base_of_the_event()):
            return base
        if name in self._parents:
            return name
        for spelling in (ref, f"origin/{ref}"):
            if found := self.checkout.ask("merge-base", "--end-of-options", spelling, head):
                return found
        pushed = event.head or self._job.commit  # the server knows no commit of an earlier step
        return self._remote_merge_base(name, pushed if self._descends_from(pushed) else head)

    def _base_of_the_event(self) -> str | None:
        """Find the commit that the server merged the change into, if the checkout is that merge."""
        event = self._event
        if self._is_test_merge():
            return self._parents[0]  # it may be newer than the event's base
        if not event.pull_request:
            return event.base  # a merge queue builds on its base
        merged = self.checkout.parents(self._job.commit)
        if merged[1:] == [event.head] and self._descends_from(self._job.commit):
            return merged[0]  # an earlier step has committed on top of the merge
        return None

    def _descends_from(self, commit: str) -> bool:
        return self.checkout.ask("merge-base", "--is-ancestor", commit, "HEAD") is not None

    def _is_test_merge(self) -> bool:
        if not self._event.pull_request or len(self._parents) != 2:
            return False
        is_the_events = self.head == self._job.commit and self.head != self._event.head
        return is_the_events or self._parents[1] == self._event.head

    def _remote_merge_base(self, name: str, head: str) -> str:
        """Ask the API, and else git, which has to fetch the whole history of both."""
        api, scratch = self._api, self.scratch
        path = f"{api.repository}/compare/{quote(name, safe='')}...{head}"
        causes = []
        try:
            if not self._job.is_on_gitea:  # whose reply names no merge base
                reply = api.with_retries(lambda: api.get(path, _CompareReply, per_page=1))
                return reply.merge_base_commit.sha
        except UnusableInput as failure:
            causes.append(failure)
        try:
            scratch.fetch_commit(head, history=True)  # first: a shallow fetch cuts the graph short
            tip = scratch.git.commit(name) or scratch.fetch_commit(name, history=True)
            return scratch.git.run("merge-base", tip, head).decode().strip()
        except GitFailed as failure:
            causes.append(failure)
        raise UnusableInput(
            f"The merge base with {code(name)} is not in the checkout, and {cause_of(causes[0])}.",
            f"Check that it exists. Set `fetch-depth: 0` in actions/checkout, {_OPT_OUT}",
        )

    def _try_to_fetch(self, commit: str) -> None:
        with contextlib.suppress(GitFailed):
            self.scratch.fetch_commit(commit)

    def _fetch_base(self, base: str) -> None:
        try:
            self.scratch.fetch_commit(base)
        except GitFailed as failure:
            depth = 2 if base in self._parents else 0
            raise UnusableInput(
                f"The base {base[:12]} is not in the checkout, and {cause_of(failure)}.",
                f"{remedy_for(failure, 'contents: read')} "
                f"Or set `fetch-depth: {depth}` in actions/checkout, {_OPT_OUT}",
            ) from None


@contextlib.contextmanager
def checkout_history(settings: Settings, api: Api) -> Iterator[CheckoutHistory]:
    checkout = Git(settings.workspace.root)
    with scratch_repository(checkout, remotes_of(settings, checkout)) as scratch:
        yield CheckoutHistory(settings, api, checkout, scratch)


def _cited_files(verdict: Verdict) -> set[str]:
    files = {finding.place.file for finding in verdict.findings if finding.place}
    for law in verdict.laws:
        files.add(law.place.file)
        for result in law.evidence.values():
            files.update(gap.file for gap in result.uncovered)
    return files


def _blob(git: Git, commit: str, path: str) -> bytes:
    """Return a file's content at a commit. Empty if it has none, or cannot be had."""
    try:
        return git.run("cat-file", "blob", f"{commit}:./{path}")
    except GitFailed:
        return b""
