"""`baseline: auto`: fetching the base's stored verdict, and storing that of a branch."""

import contextlib
from pathlib import Path

from evidence_ladder.collect.baseline import AUTO, project_place
from evidence_ladder.github.history import CheckoutHistory
from evidence_ladder.github.masking import without_failure_text
from evidence_ladder.github.remote import cause_of, remedy_for
from evidence_ladder.github.settings import Settings
from evidence_ladder.model.request import Request
from evidence_ladder.model.verdict import Decision, Verdict
from evidence_ladder.repo.git import GitFailed
from evidence_ladder.store.baselines import MOST_ANCESTORS, Baselines, ancestors, read_entry
from evidence_ladder.store.json_text import dumps
from evidence_ladder.store.verdict import verdict_json


class StoredBaseline:
    """`warnings` gathers what went wrong without stopping the verdict: a message and a remedy."""

    def __init__(self, settings: Settings, history: CheckoutHistory) -> None:
        self.warnings: list[tuple[str, str]] = []
        self._event, self._inputs = settings.event, settings.inputs
        self._head, self._checkout, self._scratch = history.head, history.checkout, history.scratch
        self._baselines = Baselines(project_place(settings.request(), history.checkout))
        self._is_missing = False

    def added_to(self, request: Request) -> Request:
        """Replace the request's `auto` by the file of the stored baseline, or by no baseline."""
        if request.baseline != AUTO:
            return request
        commit = request.base
        if not commit and request.only_new:  # else a push would fail for its branch's old gaps
            commit = self._event.before_push
        return request._replace(baseline=commit and self._download(commit))

    def warn_if_missing(self, verdict: Verdict) -> None:
        """Warn if `only-new` may have failed the verdict only because a baseline is missing."""
        has_gaps = verdict.decision is Decision.FAIL and verdict.gaps
        if self._inputs.only_new and self._is_missing and verdict.base and has_gaps:
            message = (
                f"No baseline is stored for the base {verdict.base[:12]}, "
                "so `only-new` may count old gaps as new ones."
            )
            remedy = "Run this workflow on the base branch, and then run this job again."
            self.warnings.append((message, remedy))

    def store(self, verdict: Verdict) -> None:
        """Store the verdict, if all the tests ran, and on the tip of a branch."""
        inputs = self._inputs
        did_all_tests_run = not inputs.affected and {*inputs.tests_result} <= {"success", "failure"}
        if inputs.baseline != AUTO or not did_all_tests_run:
            return
        if not self._head or self._head != self._event.branch_tip:
            return
        text = dumps(verdict_json(without_failure_text(verdict))) + "\n"
        try:
            self._baselines.store(self._scratch, self._head, inputs.key, text)
        except GitFailed as failure:
            self._warn("The baseline was not stored", failure, "contents: write")

    def _download(self, commit: str) -> str | None:
        """Write the commit's baseline to a file, and return its path."""
        try:
            commit = self._fetch(commit)
        except GitFailed as failure:
            self._warn("The baseline was not fetched", failure, "contents: read")
            return None
        ref = self._ref_of(commit)
        if not ref:
            return None
        file = Path(self._scratch.folder, "baseline.json")
        file.write_bytes(read_entry(self._scratch.git, ref, commit)[1])
        return str(file)

    def _fetch(self, commit: str) -> str:
        """Fetch the commit's entries, or for `only-new` an ancestor's. Return whose they are."""
        self._baselines.fetch(self._scratch, commit)
        self._is_missing = not self._ref_of(commit)
        is_new_branch = not commit.strip("0")
        if not self._is_missing or not self._inputs.only_new or is_new_branch:
            return commit
        earlier = self._ancestors(commit)
        return self._baselines.fetch_nearest(self._scratch, earlier, self._inputs.key) or commit

    def _ref_of(self, commit: str) -> str | None:
        return self._baselines.uses(self._scratch.git, commit).get(self._inputs.key)

    def _ancestors(self, commit: str) -> list[str]:
        if self._checkout.ask("rev-parse", "--is-shallow-repository") == "false":
            return ancestors(self._checkout, commit)
        with contextlib.suppress(GitFailed):  # a forced push may have replaced the commit
            self._scratch.fetch(f"+{commit}:refs/fetched", depth=MOST_ANCESTORS)
        return ancestors(self._scratch.git, commit)

    def _warn(self, what: str, failure: GitFailed, permission: str) -> None:
        self.warnings.append((f"{what}: {cause_of(failure)}.", remedy_for(failure, permission)))
