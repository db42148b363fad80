"""The verdict that this step stands for, and the files that hold it."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.gate import error_verdict, reach_verdict
from evidence_ladder.github.api import Api
from evidence_ladder.github.artifacts import unpack_artifacts
from evidence_ladder.github.baseline import StoredBaseline
from evidence_ladder.github.event import Event
from evidence_ladder.github.history import checkout_history
from evidence_ladder.github.masking import masked_verdict
from evidence_ladder.github.reviews import review_warnings
from evidence_ladder.github.settings import Settings
from evidence_ladder.model.errors import UnusableInput, as_unusable
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import Decision, Verdict
from evidence_ladder.model.words import code
from evidence_ladder.render.badge import render_badge
from evidence_ladder.render.html import render_html
from evidence_ladder.render.markdown import Permalinks, render_markdown
from evidence_ladder.render.sarif import render_sarif
from evidence_ladder.repo.files import MIB
from evidence_ladder.rules.test_reports import TEST_FAILED
from evidence_ladder.store.json_text import dumps
from evidence_ladder.store.verdict import load_verdict, verdict_json

SIZE_LIMIT = 32 * MIB  # of a verdict to publish
_JOB_ENDINGS = {"failure": "failed", "cancelled": "was cancelled", "skipped": "was skipped"}
_PROVENANCE = (
    "\n\n<sub>This verdict came from the pull request's own run, which its author controls. "
    "It was posted as received, and not judged again.</sub>\n"
)


class StepOutcome(NamedTuple):
    verdict: Verdict
    report: str = ""  # the JSON's path from the workspace; empty if it could not be written
    received: bool = False  # from another run, through `publish`
    moved: Mapping[str, tuple[bytes, bytes]] = {}  # files as they were judged, and at the head
    warnings: Sequence[tuple[str, str]] = ()  # about the step, and no part of the verdict
    of_reviews: Sequence[tuple[str, str]] = ()  # those of them that the comment has too

    def markdown(self, settings: Settings, limit: int) -> str:
        job, prefix = settings.job, settings.workspace.prefix
        commit = self.verdict.checkout or self.verdict.commit
        files = job.files_page(commit) if commit and commit.isalnum() else None
        footer = _PROVENANCE if self.received else ""
        text = render_markdown(
            self.verdict,
            limit=limit - len(footer),
            name=settings.inputs.name,
            links=Permalinks(files and files + prefix, job.run_page(settings.event.run), prefix),
            cautions=[" ".join(warning) for warning in self.of_reviews],
        )
        return text + footer


def reach_outcome(settings: Settings, api: Api) -> StepOutcome:
    """Judge or receive a verdict, and write its files.

    Whatever goes wrong is an error verdict, so that no earlier green is left standing.
    """
    try:
        if settings.error:
            raise settings.error
        if path := settings.inputs.publish:
            received = _load_published(settings.workspace.root, path, settings.event)
            verdict = masked_verdict(received, settings.secrets)
            return StepOutcome(verdict, _write_files(settings, verdict), received=True)
        return _judge(settings, api)
    except Exception as error:
        verdict = error_verdict(as_unusable(error), settings.event.head)
    verdict = masked_verdict(verdict, settings.secrets)
    # Writing may be what went wrong.
    with contextlib.suppress(Exception):
        _write_views(settings, verdict)
    with contextlib.suppress(Exception):
        return StepOutcome(verdict, _write_report(settings, verdict))
    return StepOutcome(verdict)


def _judge(settings: Settings, api: Api) -> StepOutcome:
    inputs, request = settings.inputs, settings.request()
    if inputs.artifacts:
        request = unpack_artifacts(inputs.artifacts, request, settings.workspace)
    with checkout_history(settings, api) as history:
        baseline = StoredBaseline(settings, history)
        verdict = reach_verdict(baseline.added_to(history.with_change(request)))
        if moved := history.lines_moved_by_merge(verdict):
            verdict = replace(verdict, checkout=history.head)
        verdict = masked_verdict(_with_test_jobs(verdict, inputs.tests_result), settings.secrets)
        report = _write_files(settings, verdict)
        baseline.warn_if_missing(verdict)
        baseline.store(verdict)
    of_reviews = review_warnings(verdict, settings, api)
    warnings = [*of_reviews, *baseline.warnings]
    return StepOutcome(verdict, report, moved=moved, warnings=warnings, of_reviews=of_reviews)


def _with_test_jobs(verdict: Verdict, results: Sequence[str]) -> Verdict:
    """Fail the verdict if a test job did not succeed, and no failed test already says why."""
    others = [result for result in results if result != "success"]
    errors = {finding.rule for finding in verdict.findings if finding.weight is Weight.ERROR}
    if not others or TEST_FAILED.id in errors:
        return verdict
    ending = _JOB_ENDINGS.get(others[0], f"ended as {code(others[0])}")
    finding = TEST_FAILED.finding(
        f"A test job {ending}, so its reports may be incomplete.",
        "Read that job's log, fix what stopped it, and run it again.",
    )
    return replace(verdict, decision=Decision.FAIL, findings=(finding, *verdict.findings))


def _load_published(root: str, path: str, event: Event) -> Verdict:
    if not event.head:
        raise UnusableInput(
            "`publish` needs an event that names the commit that was judged.",
            "Run this workflow on `workflow_run`.",
        )
    verdict = load_verdict(os.path.join(root, path), path, SIZE_LIMIT)
    if verdict.commit != event.head:
        raise UnusableInput(
            f"{code(path)} is a verdict for another commit. This event is about {event.head[:12]}.",
            "Download the artifact of the run that started this one, by setting `run-id`.",
        )
    if verdict.decision is Decision.PASS and not verdict.laws:
        raise UnusableInput(
            f"{code(path)} says that the check passed, but lists no law.",
            "Upload the file that the action's `report` output names, without editing it.",
        )
    return verdict


def _write_files(settings: Settings, verdict: Verdict) -> str:
    _write_views(settings, verdict)
    return _write_report(settings, verdict)


def _write_views(settings: Settings, verdict: Verdict) -> None:
    inputs, workspace = settings.inputs, settings.workspace
    if inputs.html:
        workspace.write(inputs.html, render_html(verdict))
    if inputs.sarif:
        workspace.write(inputs.sarif, render_sarif(verdict, workspace.prefix))
    if inputs.badge:
        workspace.write(inputs.badge, render_badge(verdict))


def _write_report(settings: Settings, verdict: Verdict) -> str:
    text = dumps(verdict_json(verdict)) + "\n"
    return settings.workspace.write_state(f"{settings.inputs.key}.json", text)
