"""Turning today's gaps into dated waivers, so that the gate starts green."""

from datetime import date
from typing import NamedTuple

from evidence_ladder.adopt.waivers import Waivers, add_waivers
from evidence_ladder.gate import reach_verdict
from evidence_ladder.git.command import Git
from evidence_ladder.manifest import load_manifest
from evidence_ladder.model.laws import Waiver
from evidence_ladder.model.request import Request
from evidence_ladder.model.rules import Finding, Weight
from evidence_ladder.model.verdict import Status, Verdict
from evidence_ladder.project.worktree import WorkTree


class Adoption(NamedTuple):
    until: date
    waivers: Waivers
    changed: list[str]
    errors: list[Finding]  # what fails the check even so


def adopt(request: Request, until: date, owner: str | None) -> Adoption:
    tree = WorkTree(request.root)
    verdict = reach_verdict(request)
    author = (Git(tree.root).ask("config", "user.name") or "").strip() or "maintainers"
    waivers = _waivers_for(verdict, until, owner, author)
    changed = add_waivers(tree, load_manifest(tree, request.manifest), waivers)
    findings = (reach_verdict(request) if changed else verdict).findings
    return Adoption(until, waivers, changed, [f for f in findings if f.weight is Weight.ERROR])


def _waivers_for(verdict: Verdict, until: date, owner: str | None, author: str) -> Waivers:
    """The owner is `owner`, else the law's, else `author`. No waiver excuses a failing test."""
    waivers = {
        law.id: [
            Waiver(
                evidence,
                f"Already a gap on {verdict.date}",
                owner or law.owner or author,
                until,
                law.place,
            )
            for evidence, result in law.evidence.items()
            if result.is_gap and result.status is not Status.FAILED
        ]
        for law in verdict.laws
    }
    return {id: new for id, new in waivers.items() if new}
