"""What the proofs decide of `test-weakened`: they can raise it, and they can clear it."""

from collections.abc import Iterable, Iterator, Mapping

from evidence_ladder.model.change import Change
from evidence_ladder.model.change_rules import TEST_WEAKENED
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.model.proofs import LostMutants
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import NO_TEST_EDITED, LawResult, ProofKind, ProofStatus
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.levels import weight_for_law
from evidence_ladder.rules.maintenance import fix_command
from evidence_ladder.rules.weakened_tests import reported_edits

_NONE_LOST = (
    "No action is needed: the base's tests still pass on this code, and the new tests kill "
    "every mutant that those killed."
)
_KEPT = (
    "The base's tests still pass on this code. Reviewer: check that the law still says what its "
    "tests now check."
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
    by_syntax: Iterable[Finding],
    compared: Mapping[str, LostMutants],
    laws: Mapping[str, LawResult],
    facts: Facts,
) -> Iterator[Finding]:
    """Make a weakening a warning where the proofs show that it hides no break of the law."""
    for finding in by_syntax:
        why = None
        if finding.law and finding.rule == TEST_WEAKENED.id and finding.weight is Weight.ERROR:
            why = _why_cleared(laws[finding.law], compared.get(finding.law), facts)
        yield replace(finding, weight=Weight.WARNING, next=why) if why else finding


def _why_cleared(law: LawResult, lost: LostMutants | None, facts: Facts) -> str | None:
    """Ask the mutants about a test that checks less. For one that is altered, `kept` will do."""
    kept = law.proofs.get(ProofKind.KEPT)
    if kept is None or kept.status is not ProofStatus.PROVEN or (lost and lost.count):
        return None
    if lost and lost.compared and lost.is_whole:
        return _NONE_LOST
    edits = reported_edits(law.id, facts, is_grave=True)
    if kept.summary == NO_TEST_EDITED or any(edit.weakens for edit in edits):
        return None
    return _KEPT
