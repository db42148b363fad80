"""What every format tells a reviewer about amendments and touched laws."""

from collections.abc import Iterable
from typing import NamedTuple

from evidence_ladder.model.amendments import AmendmentResult
from evidence_ladder.model.change_rules import GATE_WEAKENED
from evidence_ladder.model.findings import Finding, fault_of
from evidence_ladder.model.laws import Severity
from evidence_ladder.model.place import Place
from evidence_ladder.model.proof_rules import LAW_CHANGED
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import (
    NO_TEST_EDITED,
    LawResult,
    Proof,
    ProofKind,
    ProofStatus,
    Verdict,
)
from evidence_ladder.model.words import some
from evidence_ladder.render.causes import Cause

MOST_EDITS = 10  # in one list
_PROOFS_OF_A_CHANGE = (ProofKind.KEPT, ProofKind.REACH, ProofKind.RED, ProofKind.MUTANTS)
_NOTHING_COMPARED = (
    "none of its tests was edited. Behaviour that no test checks may still have changed"
)


def touched_laws(verdict: Verdict) -> list[LawResult]:
    """List the touched laws that are S0 or S1, before or after the change. S0 comes first."""
    laws = [law for law in verdict.laws if is_reviewed(law)]
    return sorted(laws, key=_gravest)


def is_reviewed(law: LawResult) -> bool:
    return law.review is not None and _gravest(law) <= Severity.S1


def split_gate_findings(causes: Iterable[Cause]) -> tuple[list[Cause], list[Cause]]:
    """Return those to show in the open, and those that the amendments above them have listed.

    Where laws share code, an edit that each of them objects to is shown once.
    """
    groups: dict[object, list[Finding]] = {}
    for cause in causes:
        groups.setdefault(fault_of(cause.lead), []).append(cause.lead)
    shown: list[Cause] = []
    amended: list[Cause] = []
    for lead, *others in sorted(groups.values(), key=lambda group: _rank(group[0])):
        # The finding about a removed law is the only place that still has its statement.
        is_listed = lead.amended and not (lead.rule == GATE_WEAKENED.id and lead.detail)
        (amended if is_listed else shown).append(Cause(lead, others))
    return shown, amended


def _rank(finding: Finding) -> tuple[bool, bool]:
    """Put errors first, and among them what a proof has shown."""
    return finding.weight is not Weight.ERROR, finding.rule != LAW_CHANGED.id


def _gravest(law: LawResult) -> Severity:
    return min(law.severity, law.review.severity) if law.review else law.severity


def severity(law: LawResult) -> str:
    if law.review and law.review.severity is not law.severity:
        return f"{law.review.severity} → {law.severity}"
    return law.severity


def statements(verdict: Verdict) -> dict[str, str]:
    """Return each law's statement as the base has it, since the change may reword it."""
    found = {}
    for law in verdict.laws:
        if statement := (law.review and law.review.statement) or law.statement:
            found[law.id] = statement
    return found


def statement_of(amendment: AmendmentResult, verdict: Verdict) -> str | None:
    return statements(verdict).get(amendment.law or "")


def place_of(amendment: AmendmentResult) -> Place:
    return Place(amendment.file)


def reviewers(amendment: AmendmentResult) -> str:
    """Name the code owners without `@`, so that no forge takes it for a mention."""
    return some([owner.removeprefix("@") for owner in amendment.owners], MOST_EDITS)


class ShownProof(NamedTuple):
    kind: ProofKind
    status: ProofStatus  # for its mark
    outcome: str  # in a word or two
    summary: str


def proofs(law: LawResult) -> list[ShownProof]:
    """List the law's fresh proofs, with `kept` first: it says whether the law changed."""
    kept = law.proofs.get(ProofKind.KEPT)
    kinds = sorted(law.proofs, key=lambda kind: kind is not ProofKind.KEPT)
    return [shown_proof(kind, law.proofs[kind], kept) for kind in kinds]


def shown_proof(kind: ProofKind, proof: Proof, kept: Proof | None) -> ShownProof:
    """Give no tick to a proof that holds, but is no sign that the law is kept."""
    is_changed = kept is not None and kept.status is ProofStatus.REFUTED
    if kind is ProofKind.KEPT and proof.summary == NO_TEST_EDITED:
        return ShownProof(kind, ProofStatus.EXEMPT, "not needed", _NOTHING_COMPARED)
    if kind is ProofKind.RED and proof.status is ProofStatus.PROVEN and is_changed:
        summary = f"{proof.summary}, but so does any test that is edited to fit new behaviour"
        return ShownProof(kind, ProofStatus.EXEMPT, "is no assurance", summary)
    return ShownProof(kind, proof.status, proof.status, proof.summary)


def proofs_not_run(law: LawResult) -> str | None:
    """Name the proofs that have no fresh result for the law."""
    missing = [kind for kind in _PROOFS_OF_A_CHANGE if kind not in law.proofs]
    if not law.proofs:
        return "none ran"
    return f"not run: {', '.join(missing)}" if missing else None
