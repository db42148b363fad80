"""Turning today's gaps into dated waivers, so that the gate starts green."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from evidence_ladder.gate import reach_verdict
from evidence_ladder.manifest import load_manifest
from evidence_ladder.manifest.editing import LawEdit, edit_laws, save
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.laws import Evidence, Manifest
from evidence_ladder.model.links import Status
from evidence_ladder.model.request import Request
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import LawResult, Verdict, Waiver
from evidence_ladder.repo.clock import today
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
    """Waive each gap but a failing test. The owner is `owner`, else the law's, else `author`."""
    laws = [law for law in verdict.laws if _gaps(law)]
    laws.sort(key=lambda law: law.severity)
    reason = f"Already a gap on {verdict.date}"
    waivers = {}
    for law, last_day in zip(laws, _spread(len(laws), today(), until), strict=True):
        whose = owner or law.owner or author
        waivers[law.id] = [Waiver(gap, reason, whose, last_day, *law.place) for gap in _gaps(law)]
    return waivers


def _gaps(law: LawResult) -> list[Evidence]:
    return [
        evidence
        for evidence, result in law.evidence.items()
        if result.is_gap and result.status is not Status.FAILED
    ]


def _spread(number: int, start: date, until: date) -> list[date]:
    """Space days evenly up to `until`, so that the waivers do not all run out at once.

    None is in the first third of the period, which leaves time to close the first gap.
    """
    days = (until - start).days * 2 / 3
    step = days / max(number, 1)
    return [until - timedelta(days=round(step * later)) for later in reversed(range(number))]


def add_waivers(tree: WorkTree, manifest: Manifest, waivers: Waivers) -> list[str]:
    """Return the files that changed. None does, unless all read back with just these additions."""
    edits = [LawEdit(id, new=waiver) for id, new in waivers.items() for waiver in new]
    texts = edit_laws(tree, manifest, edits)
    save(tree, texts)
    return list(texts)
