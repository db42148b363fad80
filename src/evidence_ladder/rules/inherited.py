"""Gaps that the base has too, which `--only-new` makes warnings."""

from collections.abc import Container, Iterable, Iterator

from evidence_ladder.model.findings import Finding
from evidence_ladder.model.law_pairs import earlier_laws
from evidence_ladder.model.laws import Evidence, Law
from evidence_ladder.model.links import Status
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import LawResult
from evidence_ladder.rules.facts import Facts


def in_baseline(law: str, facts: Facts) -> LawResult | None:
    """Find a law's result in the baseline, under the id that it had there."""
    if facts.baseline is None:
        return None
    results = {result.id.casefold(): result for result in facts.baseline.laws}
    if law.casefold() in results:
        return results[law.casefold()]
    old = _in_base(law, facts)
    return results.get(old.id.casefold()) if old else None


def _in_base(law: str, facts: Facts) -> Law | None:
    base = facts.change.base_manifest if facts.change else None
    return earlier_laws(base, facts.manifest).get(law)


def marked_if_inherited(gap: Finding, kind: Evidence, facts: Facts) -> Finding:
    """Mark a law's `evidence-gap` for that kind of evidence, if the change did not cause it."""
    if gap.weight is Weight.NOTE or gap.law is None:
        return gap
    if facts.change is None:
        law = next(law for law in facts.manifest.laws if law.id == gap.law)
        if _has_expired_waiver(law, kind, facts):
            return gap  # some run must fail, or nobody would notice that it expired
    before = in_baseline(gap.law, facts)
    if before and before.evidence[kind].is_gap:
        return inherited(gap)
    if before and before.evidence[kind].status is not Status.WAIVED:
        return gap
    old = _in_base(gap.law, facts)
    if old and _has_expired_waiver(old, kind, facts):
        return replace(gap, inherited=True)
    return gap


def _has_expired_waiver(law: Law, kind: Evidence, facts: Facts) -> bool:
    ends = [waiver.until for waiver in law.waivers if waiver.evidence is kind]
    return bool(ends) and max(ends) < facts.today


def inherited(finding: Finding) -> Finding:
    message = f"{finding.message} The baseline has this gap too."
    return replace(finding, message=message, inherited=True)


def with_only_new(
    findings: Iterable[Finding], touched: Container[str], facts: Facts
) -> Iterator[Finding]:
    """Under `--only-new`, make inherited errors warnings, except those of a touched law."""
    for finding in findings:
        if not (facts.only_new and finding.inherited and finding.weight is Weight.ERROR):
            yield finding
        elif finding.law in touched:
            yield replace(finding, message=f"{finding.message} The change touches the law.")
        else:
            yield replace(finding, weight=Weight.WARNING)
