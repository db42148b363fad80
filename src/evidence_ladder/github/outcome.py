"""The verdict that this step stands for, and the files that hold it."""

import contextlib
import os
from tempfile import TemporaryDirectory
from typing import NamedTuple

from evidence_ladder.gate import error_verdict, reach_verdict
from evidence_ladder.github.api import Api
from evidence_ladder.github.base import History
from evidence_ladder.github.event import Branch, Event
from evidence_ladder.github.settings import Settings
from evidence_ladder.model.errors import UnusableInput, as_unusable
from evidence_ladder.model.request import Request
from evidence_ladder.model.verdict import Decision, Verdict
from evidence_ladder.model.words import code
from evidence_ladder.render.badge import render_badge
from evidence_ladder.render.html import render_html
from evidence_ladder.render.markdown import Links, render_markdown
from evidence_ladder.render.sarif import render_sarif
from evidence_ladder.repo.files import MIB
from evidence_ladder.store.json import dumps
from evidence_ladder.store.verdict import load_verdict, verdict_json

_PROVENANCE = (
    "\n\n<sub>This verdict came from the pull request's own run, which its author controls. "
    "It was posted as received, and not judged again.</sub>\n"
)
SIZE_LIMIT = 32 * MIB


class Outcome(NamedTuple):
    verdict: Verdict
    report: str = ""  # the JSON's path from the workspace; empty if it could not be written
    received: bool = False  # from another run, through `publish`

    def markdown(self, settings: Settings, limit: int) -> str:
        job, commit = settings.job, self.verdict.commit
        blob = job.page(f"blob/{commit}/{settings.workspace.prefix}") if commit else None
        footer = _PROVENANCE if self.received else ""
        text = render_markdown(
            self.verdict,
            limit=limit - len(footer),
            name=settings.inputs.name,
            links=Links(blob, job.run_page(settings.event.run)),
        )
        return settings.inputs.token.hide(text) + footer


def reach_outcome(settings: Settings, api: Api) -> Outcome:
    """Whatever goes wrong is an error verdict, so that no earlier green is left standing."""
    try:
        verdict = _verdict(settings, api)
        _write_views(settings, verdict)
        return Outcome(verdict, _write_report(settings, verdict), bool(settings.inputs.publish))
    except Exception as error:
        verdict = error_verdict(as_unusable(error), settings.event.head)
    # Writing may be what went wrong.
    with contextlib.suppress(UnusableInput, OSError):
        _write_views(settings, verdict)
    with contextlib.suppress(UnusableInput, OSError):
        return Outcome(verdict, _write_report(settings, verdict))
    return Outcome(verdict)


def _verdict(settings: Settings, api: Api) -> Verdict:
    inputs, event, workspace = settings.inputs, settings.event, settings.workspace
    if settings.fault:
        raise settings.fault
    if inputs.publish:
        return load_published(workspace.root, inputs.publish, event)
    request = Request(
        workspace.root,
        inputs.manifest,
        inputs.junit,
        inputs.coverage,
        baseline=inputs.baseline,
        target_branch=event.target_branch,
        accept_weakening=inputs.accept_weakening,
        head=event.head,
        workspace=workspace.top,
    )
    with TemporaryDirectory(prefix="evidence-ladder-") as folder:
        return reach_verdict(History(settings, api, folder).with_change(request))


def _write_report(settings: Settings, verdict: Verdict) -> str:
    text = settings.inputs.token.hide(dumps(verdict_json(verdict)))
    return settings.workspace.keep(f"{settings.inputs.key}.json", text + "\n")


def _write_views(settings: Settings, verdict: Verdict) -> None:
    inputs, workspace = settings.inputs, settings.workspace
    if inputs.html:
        workspace.write(inputs.html, inputs.token.hide(render_html(verdict)))
    if inputs.sarif:
        workspace.write(inputs.sarif, inputs.token.hide(render_sarif(verdict, workspace.prefix)))
    if inputs.badge:
        workspace.write(inputs.badge, render_badge(verdict))


def load_published(root: str, path: str, event: Event) -> Verdict:
    if not event.head:
        raise UnusableInput(
            "`publish` needs an event that names the commit that was judged.",
            "Run this workflow on `workflow_run`.",
        )
    verdict = load_verdict(os.path.join(root, path), path, SIZE_LIMIT)
    if verdict.commit != event.head:
        raise UnusableInput(
            f"{code(path)} is a verdict for another commit than this event's, {event.head[:12]}.",
            "Download the artifact of the run that started this one: give its `run-id`.",
        )
    if verdict.decision is Decision.PASS and not verdict.laws:
        raise UnusableInput(
            f"{code(path)} claims a pass without a single law.",
            "Upload the file that the action's `report` output names, as it is.",
        )
    return verdict


def find_pull_request(api: Api, branch: Branch, commit: str | None) -> int | None:
    """The open one that stands at this commit. The event lists none for a fork's run."""
    if not branch.repository:
        return None
    owner = branch.repository.partition("/")[0]
    for pull in api.each(f"{api.repository}/pulls", state="open", head=f"{owner}:{branch.name}"):
        if Branch.of_pull_request(pull["head"]) == branch and pull["head"]["sha"].text() == commit:
            return pull["number"].count()
    return None
