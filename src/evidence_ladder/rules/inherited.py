"""Gaps that the baseline has too, which `--only-new` makes warnings."""

from collections.abc import Iterable, Iterator, Mapping

from evidence_ladder.model.findings import Finding, Weight
from evidence_ladder.model.laws import Evidence
from evidence_ladder.model.records import replace
from evidence_ladder.model.verdict import LawResult
from evidence_ladder.rules.facts import Facts


def in_baseline(law: str, facts: Facts) -> LawResult | None:
    laws = facts.baseline.laws if facts.baseline else ()
    return next((one for one in laws if one.id.casefold() == law.casefold()), None)


def marked_if_inherited(gap: Finding, kind: Evidence, facts: Facts) -> Finding:
    """Mark a law's `evidence-gap` for that kind of evidence, if the baseline has it too."""
    before = in_baseline(gap.law or "", facts) if gap.weight is not Weight.NOTE else None
    return inherited(gap) if before and before.evidence[kind].is_gap else gap


def inherited(finding: Finding) -> Finding:
    message = f"{finding.message} The baseline has this gap too."
    return replace(finding, message=message, inherited=True)


def with_only_new(
    findings: Iterable[Finding], results: Mapping[str, LawResult], facts: Facts
) -> Iterator[Finding]:
    """Under `--only-new`, make inherited errors warnings, except those of a touched law."""
    for finding in findings:
        if not (facts.only_new and finding.inherited and finding.weight is Weight.ERROR):
            yield finding
        elif finding.law and results[finding.law].touched:
            yield replace(finding, message=f"{finding.message} The change touches the law.")
        else:
            yield replace(finding, weight=Weight.WARNING)
