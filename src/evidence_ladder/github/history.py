"""What a checkout with no history lacks: the commit that a change starts from, and its baseline."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct

from evidence_ladder.collect.baseline import AUTO, project_place
from evidence_ladder.github import certificates
from evidence_ladder.github.api import Api
from evidence_ladder.github.event import CommitId
from evidence_ladder.github.settings import Settings
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.request import Request
from evidence_ladder.model.verdict import Decision, Verdict
from evidence_ladder.model.words import code
from evidence_ladder.repo.git import Git, GitFailed
from evidence_ladder.repo.scratch import Remote, ScratchRepository, scratch_repository
from evidence_ladder.store.baselines import MOST_ANCESTORS, Baselines, ancestors, read_entry

_OPT_OUT = "or set `base: none` to judge without the change."
# Git asks for a username after a 401, and a server hides from a token what it may not read.
_REFUSAL = re.compile(r"(?i)error: 40[13]|denied|permission|not (allowed|found|granted)|username")


class _ComparedCommit(Struct):
    sha: CommitId


class _CompareReply(Struct):
    merge_base_commit: _ComparedCommit


class CheckoutHistory:
    """The checkout's history, wherever it has to come from.

    `warnings` gathers what went wrong without stopping the verdict: a message and a next action.
    """

    def __init__(self, settings: Settings, api: Api, checkout: Git, scratch: ScratchRepository):
        self.warnings: list[tuple[str, str]] = []
        self._job, self._event, self._inputs = settings.job, settings.event, settings.inputs
        self._api, self._checkout, self._scratch = api, checkout, scratch
        self._lacks_baseline = False
        self.head = checkout.commit("HEAD")
        self._parents = checkout.parents(self.head) if self.head else []

    def with_change(self, request: Request) -> Request:
        """The request with its base, whose commit and files can then be read."""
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
        # A sparse or filtered checkout may have a commit, and lack its files.
        is_partial = bool(self._checkout.ask("config", "--get", "remote.origin.promisor"))
        if not self._checkout.commit(base):
            self._fetch_base(base)
        elif is_partial:
            self._try_to_fetch(base)
        if is_partial:
            self._try_to_fetch(self.head)
        if request.head and not self._checkout.commit(request.head):
            self._try_to_fetch(request.head)  # else `[prototype]` goes unseen, which is stricter
        return request._replace(
            base=base, base_is_merge_base=True, borrowed_objects=self._scratch.objects
        )

    def with_baseline(self, request: Request) -> Request:
        """Replace `baseline: auto` by the file of the stored baseline, or by no baseline."""
        if request.baseline != AUTO:
            return request
        # A push has no base, and would be red for every gap that its branch has long had.
        commit = request.base or (self._event.before_push if request.only_new else None)
        return request._replace(baseline=commit and self._fetch_baseline(request, commit))

    def explain_missing_baseline(self, verdict: Verdict) -> None:
        """Warn if `only-new` may have failed the verdict only because a baseline is missing."""
        base, has_gaps = verdict.base, verdict.decision is Decision.FAIL and verdict.gaps
        if self._inputs.only_new and base and has_gaps and self._lacks_baseline:
            self.warnings.append(
                (
                    f"No baseline is stored for the base {base[:12]}, "
                    "so `only-new` may count old gaps as new ones.",
                    "Run this workflow on the base branch, by a push or by hand. "
                    "Then run this job again.",
                )
            )

    def store_baseline(self, request: Request, verdict: str) -> None:
        """Store a verdict's JSON, if it is the whole verdict on the tip of a branch."""
        if self._inputs.baseline != AUTO or request.affected:
            return
        if not self.head or self.head != self._event.branch_tip:
            return
        baselines = Baselines(project_place(request, self._checkout))
        try:
            baselines.store(self._scratch, self.head, self._inputs.key, verdict)
        except GitFailed as failure:
            self._warn("The baseline was not stored", failure, "contents: write")

    def lines_moved_by_merge(self, verdict: Verdict) -> dict[str, tuple[bytes, bytes]]:
        """Each file that a verdict cites and the test merge changed: as judged, and at the head."""
        head = self._event.head
        if not head or not self.head or not self._is_test_merge():
            return {}
        places = [*(f.place for f in verdict.findings), *(law.place for law in verdict.laws)]
        cited = {place.file for place in places if place}
        for law in verdict.laws:
            cited.update(gap.file for result in law.evidence.values() for gap in result.uncovered)
        borrowed = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": self._scratch.objects or ""}
        git = Git(self._checkout.folder, environment=borrowed)
        names = git.ask("diff-tree", "-r", "-z", "--name-only", "--relative", head, self.head)
        moved = cited if names is None else cited.intersection(names.split("\0"))
        return {path: (_blob(git, self.head, path), _blob(git, head, path)) for path in moved}

    def _require_the_proposed_code(self) -> None:
        """On `pull_request_target` the default checkout is the base, and its green is not ours."""
        if (
            self._job.event_name == "pull_request_target"
            and self.head == self._job.commit
            and self._event.head not in (self.head, *self._parents)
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
            merged = self._checkout.parents(self._job.commit)
            if merged[1:] == [event.head] and self._descends_from(self._job.commit):
                return merged[0]  # an earlier step has committed on top of the merge
        if name in self._parents:
            return name
        for spelling in (ref, f"origin/{ref}"):
            if found := self._checkout.ask("merge-base", "--end-of-options", spelling, head):
                return found
        pushed = event.head or self._job.commit  # the server knows no commit of an earlier step
        return self._remote_merge_base(name, pushed if self._descends_from(pushed) else head)

    def _descends_from(self, commit: str) -> bool:
        return self._checkout.ask("merge-base", "--is-ancestor", commit, "HEAD") is not None

    def _is_test_merge(self) -> bool:
        if not self._event.pull_request or len(self._parents) != 2:
            return False
        is_the_events = self.head == self._job.commit and self.head != self._event.head
        return is_the_events or self._parents[1] == self._event.head

    def _remote_merge_base(self, name: str, head: str) -> str:
        """Ask the API, and else git, which has to fetch the whole history of both."""
        api, scratch = self._api, self._scratch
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
            f"The merge base with {code(name)} is not in the checkout, and {_cause(causes[0])}.",
            f"Check that it exists and give actions/checkout `fetch-depth: 0`, {_OPT_OUT}",
        )

    def _try_to_fetch(self, commit: str) -> None:
        with contextlib.suppress(GitFailed):
            self._scratch.fetch_commit(commit)

    def _fetch_base(self, base: str) -> None:
        try:
            self._scratch.fetch_commit(base)
        except GitFailed as failure:
            depth = 2 if base in self._parents else 0
            raise UnusableInput(
                f"The base {base[:12]} is not in the checkout, and {_cause(failure)}.",
                f"{_remedy(failure, 'contents: read')} "
                f"Or give actions/checkout `fetch-depth: {depth}`, {_OPT_OUT}",
            ) from None

    def _fetch_baseline(self, request: Request, commit: str) -> str | None:
        """Fetch the commit's baseline into a file. For `only-new`, an ancestor's will do."""
        baselines, scratch = Baselines(project_place(request, self._checkout)), self._scratch
        key = self._inputs.key
        try:
            baselines.fetch(scratch, commit)
            self._lacks_baseline = key not in baselines.uses(scratch.git, commit)
            if self._lacks_baseline and request.only_new and commit.strip("0"):
                commit = baselines.fetch_nearest(scratch, self._ancestors(commit), key) or commit
        except GitFailed as failure:
            self._warn("The baseline was not fetched", failure, "contents: read")
            return None
        ref = baselines.uses(scratch.git, commit).get(key)
        if not ref:
            return None
        file = Path(scratch.folder, "baseline.json")
        file.write_bytes(read_entry(scratch.git, ref, commit)[1])
        return str(file)

    def _ancestors(self, commit: str) -> list[str]:
        if self._checkout.ask("rev-parse", "--is-shallow-repository") == "false":
            return ancestors(self._checkout, commit)
        with contextlib.suppress(GitFailed):  # a forced push may have replaced the commit
            self._scratch.fetch(f"+{commit}:refs/fetched", depth=MOST_ANCESTORS)
        return ancestors(self._scratch.git, commit)

    def _warn(self, what: str, failure: GitFailed, permission: str) -> None:
        self.warnings.append((f"{what}: {_cause(failure)}.", _remedy(failure, permission)))


@contextlib.contextmanager
def checkout_history(settings: Settings, api: Api) -> Iterator[CheckoutHistory]:
    checkout = Git(settings.workspace.root)
    with scratch_repository(checkout, remotes_of(settings, checkout)) as scratch:
        yield CheckoutHistory(settings, api, checkout, scratch)


def remotes_of(settings: Settings, checkout: Git) -> list[Remote]:
    """The checkout's config is not trusted to name a host, only a folder or our own server."""
    job, token = settings.job, settings.inputs.token
    server = job.server_url
    origin = checkout.ask("remote", "get-url", "origin") or ""
    is_trusted = Remote(origin).is_local or (server and origin.startswith(f"{server}/"))
    urls = [origin] if is_trusted else []
    urls += [f"{server}/{job.repository}"] if server and job.repository else []
    config = {"credential.helper": "", "http.followRedirects": "false"}
    if server and token.secret:
        config[f"http.{server}/.extraHeader"] = f"Authorization: Basic {token.basic}"
    environment = {
        "GIT_CONFIG_GLOBAL": os.devnull,  # earlier steps can write to the container's home
        "GIT_ASKPASS": "",
        "GIT_ALLOW_PROTOCOL": "file:http:https",
    }
    if server.startswith("https://") and (bundle := certificates.bundle(job.authorities)):
        environment["GIT_SSL_CAINFO"] = bundle
    return [Remote(url, config, environment) for url in dict.fromkeys(urls)]


def _blob(git: Git, commit: str, path: str) -> bytes:
    """A file's content at a commit. Empty if it has none, or cannot be had."""
    try:
        return git.run("cat-file", "blob", f"{commit}:./{path}")
    except GitFailed:
        return b""


def _cause(failure: UnusableInput) -> str:
    return str(failure).rstrip(".")


def _remedy(failure: GitFailed, permission: str) -> str:
    """Only a refusal names a permission."""
    if certificates.is_about_a_certificate(failure):
        return certificates.HOW_TO_TRUST
    if _REFUSAL.search(str(failure)):
        return f"Give the job `{permission}`."
    return "Run the job again when the server can be reached."
