"""From the facts to the verdict.

The steps for a change, a baseline and proofs import their modules only when they have work to do.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from evidence_ladder.model.amendments import AmendmentResult, Draft
from evidence_ladder.model.findings import Finding, NotChecked
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import Comparison, Decision, Verdict
from evidence_ladder.rules import registry
from evidence_ladder.rules.coverage import project_coverage
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.inherited import with_only_new
from evidence_ladder.rules.ladder import climb
from evidence_ladder.rules.maintenance import STALE_FILES
from evidence_ladder.rules.measure import Measure, measure_code
from evidence_ladder.rules.missing_reports import with_missing_report
from evidence_ladder.rules.prototype import with_prototype
from evidence_ladder.rules.test_reports import EMPTY_REPORT, STALE_REPORT, TEST_FAILED

if TYPE_CHECKING:
    from evidence_ladder.model.change import Change

_WEIGHTS = list(Weight)
_OF_THE_RUN = (TEST_FAILED.id, EMPTY_REPORT.id, STALE_REPORT.id)


class _Ruling:
    """The parts of a verdict that its steps revise, one after another."""

    def __init__(self, facts: Facts, ladder: Ladder) -> None:
        self.laws = dict(ladder.laws)
        self.findings = sorted(registry.findings(facts, ladder), key=_precedence)
        self.not_checked = list(_not_checked(facts))
        self.touched: set[str] = set()
        self.comparison = Comparison() if facts.baseline else None
        self.amendments: tuple[AmendmentResult, ...] = ()
        self.drafts: tuple[Draft, ...] = ()


def judge(facts: Facts) -> Verdict:
    facts, carried = _with_stored_evidence(facts)
    coverage, missed = project_coverage(facts)
    ladder = _climbed(facts, carried, missed)
    ruling = _Ruling(facts, ladder)
    if facts.change:
        _review(ruling, facts, facts.change)
    _weigh(ruling, facts)
    if facts.proofs:
        _apply_proofs(ruling, facts)
    if facts.amendments:
        _apply_amendments(ruling, facts)
    findings = with_prototype(ruling.findings, facts, registry.all_rules())
    findings = with_missing_report(findings, ruling.laws, facts)
    failed = any(finding.weight is Weight.ERROR for finding in findings)
    shown = facts.manifest.laws if facts.reports or not facts.change else ()
    return Verdict(
        decision=Decision.FAIL if failed else Decision.PASS,
        date=facts.today,
        commit=facts.commit,
        base=facts.change.base if facts.change else None,
        tests=facts.links.counts,
        coverage=coverage,
        laws=tuple(ruling.laws[law.id] for law in shown),
        findings=tuple(sorted(findings, key=lambda finding: _WEIGHTS.index(finding.weight))),
        not_checked=tuple(ruling.not_checked),
        change=_full_comparison(ruling, facts),
        missed=ladder.missed,
        amendments=ruling.amendments,
        drafts=ruling.drafts,
    )


def _with_stored_evidence(facts: Facts) -> tuple[Facts, dict[str, Measure]]:
    """Take in what a `reach` proof and, under `--affected`, the baseline say of the tests."""
    if facts.proofs:
        from evidence_ladder.rules.proofs import with_reach

        facts = with_reach(facts)
    if not facts.affected:
        return facts, {}
    from evidence_ladder.rules.affected import with_carried_evidence

    return with_carried_evidence(facts)


def _review(ruling: _Ruling, facts: Facts, change: "Change") -> None:
    """Find the laws that the change touches, and what it edits of each."""
    from evidence_ladder.rules.amendments import is_amendable
    from evidence_ladder.rules.comparison import compare, touched_laws

    if not facts.reports:  # no code or test is staged: only the manifest is judged
        ruling.findings = [
            finding
            for finding in ruling.findings
            if finding.rule == STALE_FILES.id or is_amendable(finding)
        ]
    ruling.comparison = compare(facts.manifest, change)
    touched = touched_laws(facts, change, ruling.comparison, ruling.laws, ruling.findings)
    ruling.touched = set(touched)
    # These are shown too, but their old gaps are not the author's: the code only gets new names or
    # types, or the tests' helpers are rewritten and check as much as before.
    shown = [*change.edited_laws, *change.base_code, *facts.test_changes.edited]
    _show(ruling, [*touched, *shown], facts, change)


def _show(ruling: _Ruling, touched: Collection[str], facts: Facts, change: "Change") -> None:
    from evidence_ladder.rules.review import reviews

    for law, review in reviews(touched, facts, change).items():
        ruling.laws[law] = replace(ruling.laws[law], touched=True, review=review)


def _weigh(ruling: _Ruling, facts: Facts) -> None:
    """Give each finding its level: the manifest's, or less if the change did not cause it."""
    findings = _weighed(ruling.findings, facts.manifest)
    if facts.change:
        from evidence_ladder.rules.baseline import without_blame

        findings = without_blame(findings, facts)
    ruling.findings = list(with_only_new(findings, ruling.touched, facts))


def _apply_proofs(ruling: _Ruling, facts: Facts) -> None:
    from evidence_ladder.rules.lost_mutants import overruled
    from evidence_ladder.rules.moved_code import with_proven_moves
    from evidence_ladder.rules.proofs import with_proofs

    proven = with_proofs(ruling.laws, facts)
    ruling.laws = proven.laws
    if facts.change:  # an edit of their tests' helpers or settings touches them too
        _show(
            ruling,
            [law for law in proven.rerun if not ruling.laws[law].touched],
            facts,
            facts.change,
        )
    findings = with_proven_moves(ruling.findings, proven.laws, facts)
    ruling.findings = [*overruled(findings, proven.compared, proven.laws, facts), *proven.findings]
    ruling.not_checked += proven.not_checked


def _apply_amendments(ruling: _Ruling, facts: Facts) -> None:
    from evidence_ladder.rules.amendments import with_amendments

    ruling.findings, ruling.amendments, ruling.drafts = with_amendments(ruling.findings, facts)


def _full_comparison(ruling: _Ruling, facts: Facts) -> Comparison | None:
    if ruling.comparison is None:
        return None
    from evidence_ladder.rules.baseline import with_baseline

    return with_baseline(ruling.comparison, facts, ruling.laws)


def _climbed(facts: Facts, carried: Mapping[str, Measure], missed: Mapping[str, int]) -> Ladder:
    laws = sorted(facts.manifest.laws, key=lambda law: law.severity)
    legacy = facts.manifest.legacy
    measures = {law.id: measure_code(facts.code[law.id], facts.coverage, legacy) for law in laws}
    measures |= carried
    results = {law.id: climb(law, measures[law.id], facts) for law in laws}
    results |= {law: replace(results[law], carried=True) for law in carried}
    return Ladder(results, measures, missed)


def _precedence(finding: Finding) -> tuple[bool, bool]:
    """Weakenings first. Then a failure of no law: a file that did not load may cause every gap."""
    is_of_the_run = not finding.law and finding.rule in _OF_THE_RUN
    return not registry.is_weakening(finding.rule), not is_of_the_run


def _weighed(findings: Iterable[Finding], manifest: Manifest) -> Iterator[Finding]:
    """Give findings the levels that the manifest's `rules` set. A note stays a note."""
    for finding in findings:
        weight = None if registry.is_weakening(finding.rule) else manifest.rules.get(finding.rule)
        if weight is None or (finding.weight is Weight.NOTE and weight is not Weight.OFF):
            yield finding
        elif weight is not Weight.OFF:
            yield replace(finding, weight=weight)


def _not_checked(facts: Facts) -> Iterator[NotChecked]:
    for skipped in (*registry.not_checked(facts), *facts.not_checked):
        is_off = facts.manifest.rules.get(skipped.rule) is Weight.OFF
        if registry.is_weakening(skipped.rule) or not is_off:
            yield skipped
