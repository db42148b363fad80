"""What lost mutants decide of `test-weakened`: they can raise it, and they can clear it."""

from collections.abc import Iterable, Iterator, Mapping

from evidence_ladder.model.change import Change
from evidence_ladder.model.change_rules import TEST_WEAKENED
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.model.proofs import LostMutants
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import LawResult, ProofKind, ProofStatus
from evidence_ladder.rules.levels import weight_for_law
from evidence_ladder.rules.maintenance import fix_command

_CLEARED = (
    "No action is needed: the base's tests still pass on this code, and the new tests kill "
    "every mutant that "
    "those killed."
)


def findings(
    law: Law, lost: LostMutants, manifest: Manifest, change: Change | None
) -> Iterator[Finding]:
    """Report each mutant that the base's tests killed, and that the change's tests miss."""
    rule = TEST_WEAKENED.at(weight_for_law(TEST_WEAKENED, law, manifest, change))
    advice = None
    if change and any(selector in change.followed_selectors for selector in law.tests):
        advice = f"Its tests have moved: run {fix_command(change)}, and prove again."
    if rule.level is not Weight.OFF:
        for loss in lost.findings:
            action = advice or loss.next
            yield rule.finding(loss.message, action, loss.place, law.id, loss.detail, loss.edits)


def overruled(
    by_syntax: Iterable[Finding], compared: Mapping[str, LostMutants], laws: Mapping[str, LawResult]
) -> list[Finding]:
    """Make a weakening a warning where the proofs show that the tests check as much as before."""
    cleared = {law for law, lost in compared.items() if _lost_nothing(lost, laws[law])}
    result = []
    for finding in by_syntax:
        is_error = finding.rule == TEST_WEAKENED.id and finding.weight is Weight.ERROR
        if is_error and finding.law in cleared:
            result.append(replace(finding, weight=Weight.WARNING, next=_CLEARED))
        else:
            result.append(finding)
    return result


def _lost_nothing(lost: LostMutants, law: LawResult) -> bool:
    kept = law.proofs.get(ProofKind.KEPT)
    is_kept = kept is not None and kept.status is ProofStatus.PROVEN
    return is_kept and lost.compared > 0 and lost.is_whole and lost.count == 0
