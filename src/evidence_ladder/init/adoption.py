"""Turning today's gaps into dated waivers, so that the gate starts green."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from evidence_ladder.gate import reach_verdict
from evidence_ladder.manifest import load_manifest
from evidence_ladder.manifest.editing import LawEdit, edit_laws, save
from evidence_ladder.model.findings import Finding, Weight
from evidence_ladder.model.laws import Manifest, Waiver
from evidence_ladder.model.request import Request
from evidence_ladder.model.verdict import Status, Verdict
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.worktree import WorkTree

Waivers = Mapping[str, Sequence[Waiver]]  # by the law's id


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
                *law.place,
            )
            for evidence, result in law.evidence.items()
            if result.is_gap and result.status is not Status.FAILED
        ]
        for law in verdict.laws
    }
    return {id: new for id, new in waivers.items() if new}


def add_waivers(tree: WorkTree, manifest: Manifest, waivers: Waivers) -> list[str]:
    """The files that were changed. None is, unless all read back with just these waivers more."""
    edits = [LawEdit(id, new=waiver) for id, new in waivers.items() for waiver in new]
    texts = edit_laws(tree, manifest, edits)
    save(tree, texts)
    return list(texts)
