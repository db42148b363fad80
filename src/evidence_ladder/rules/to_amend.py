"""Which laws `amend` writes a file for.

It may run with no proofs, so it also takes the laws that a proof is likely to object to in CI.
"""

from collections.abc import Collection

from evidence_ladder.model.change_rules import TEST_WEAKENED
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import ProofKind, ProofStatus, Verdict
from evidence_ladder.rules.amendments import AmendmentRecord, is_amendable
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.weakened_tests import grave_laws


def findings_to_amend(
    verdict: Verdict, facts: Facts, record: AmendmentRecord, named: Collection[str | None]
) -> dict[str | None, list[Finding]]:
    """Return the findings of each law to amend. None stands for the gate's settings."""
    unproven = _unproven_laws(verdict, facts)
    chosen: dict[str | None, list[Finding]] = {}
    for finding in filter(is_amendable, verdict.findings):
        may_become_error = finding.rule == TEST_WEAKENED.id and finding.law in unproven
        if finding.weight is Weight.ERROR or may_become_error:
            chosen.setdefault(finding.law, []).append(finding)
    if named:
        laws = dict.fromkeys(map(record.id_now, named))
        return {
            law: chosen.get(law, [])
            for law in laws
            if law in chosen or record.edits.to_list(law, []).related
        }
    if facts.change and record.edits.has_unexplained_edits():
        for law in sorted(unproven.intersection(facts.change.edited_laws)):
            chosen.setdefault(law, [])
    return chosen


def _unproven_laws(verdict: Verdict, facts: Facts) -> set[str]:
    """Find the S0 and S1 laws of the base that no fresh proof has decided."""
    laws = grave_laws(facts)
    for result in verdict.laws:
        proofs = (result.proofs.get(kind) for kind in (ProofKind.KEPT, ProofKind.MUTANTS))
        if all(proof and proof.status is not ProofStatus.UNKNOWN for proof in proofs):
            laws.discard(result.id)
    return laws
