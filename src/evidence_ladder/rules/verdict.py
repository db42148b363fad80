"""From the facts to the verdict."""

from collections.abc import Iterable, Iterator, Mapping

from evidence_ladder.model.change import Change
from evidence_ladder.model.findings import Finding, NotChecked, Weight
from evidence_ladder.model.law_pairs import earlier_laws, removed_laws
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.records import replace
from evidence_ladder.model.verdict import Comparison, Decision, LawResult, Verdict
from evidence_ladder.rules import registry
from evidence_ladder.rules.affected import with_carried_evidence
from evidence_ladder.rules.amendments import is_amendable, with_amendments
from evidence_ladder.rules.baseline import laws_with_other_tests, with_baseline, without_blame
from evidence_ladder.rules.changes import touches
from evidence_ladder.rules.coverage import project_coverage
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.inherited import with_only_new
from evidence_ladder.rules.ladder import climb
from evidence_ladder.rules.lost_mutants import overruled
from evidence_ladder.rules.maintenance import STALE_FILES
from evidence_ladder.rules.measure import Measure, measure_code
from evidence_ladder.rules.missing_reports import with_missing_report
from evidence_ladder.rules.moved_code import with_proven_moves
from evidence_ladder.rules.proofs import with_proofs, with_reach
from evidence_ladder.rules.prototype import with_prototype
from evidence_ladder.rules.review import reviews
from evidence_ladder.rules.test_reports import EMPTY_REPORT, STALE_REPORT, TEST_FAILED

_WEIGHTS = list(Weight)
_OF_THE_RUN = (TEST_FAILED.id, EMPTY_REPORT.id, STALE_REPORT.id)


def judge(facts: Facts) -> Verdict:
    facts, carried = with_carried_evidence(with_reach(facts))
    coverage, missed = project_coverage(facts)
    manifest, change, ladder = facts.manifest, facts.change, _climbed(facts, carried, missed)
    findings = sorted(registry.findings(facts, ladder), key=_precedence)
    if not facts.reports and change:  # no code or test is staged: only the manifest is judged
        findings = [
            finding
            for finding in findings
            if finding.rule == STALE_FILES.id or is_amendable(finding)
        ]
    comparison = Comparison() if facts.baseline else None
    results, touched = dict(ladder.laws), []
    if change:
        comparison = _compared(manifest, change)
        touched = _touched(facts, change, comparison, results, findings)
        # A law whose code only gets a new name is shown, but its old gaps are not the author's.
        for law, review in reviews([*touched, *change.base_code], facts, change).items():
            results[law] = replace(results[law], touched=True, review=review)
    findings = list(
        with_only_new(without_blame(_weighed(findings, manifest), facts), set(touched), facts)
    )
    not_checked = list(_not_checked(facts))
    if facts.proofs:
        proven = with_proofs(results, facts)
        results = proven.laws
        findings = overruled(with_proven_moves(findings, results, facts), proven.compared, results)
        findings += proven.findings
        not_checked += proven.not_checked
    amended = with_amendments(findings, facts)
    findings = with_prototype(amended.findings, facts, registry.all_rules())
    findings = with_missing_report(findings, results, facts)
    failed = any(finding.weight is Weight.ERROR for finding in findings)
    return Verdict(
        decision=Decision.FAIL if failed else Decision.PASS,
        date=facts.today,
        commit=facts.commit,
        base=change.base if change else None,
        tests=facts.links.counts,
        coverage=coverage,
        laws=tuple(results[law.id] for law in manifest.laws if facts.reports or not change),
        findings=tuple(sorted(findings, key=lambda finding: _WEIGHTS.index(finding.weight))),
        not_checked=tuple(not_checked),
        change=with_baseline(comparison, facts, results) if comparison else None,
        missed=ladder.missed,
        amendments=amended.amendments,
        drafts=amended.drafts,
    )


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
    return not registry.is_weakening(finding.rule), bool(
        finding.law
    ) or finding.rule not in _OF_THE_RUN


def _touched(
    facts: Facts,
    change: Change,
    comparison: Comparison,
    results: Mapping[str, LawResult],
    findings: Iterable[Finding],
) -> list[str]:
    """The laws whose code, tests or entry the change edits."""
    edited = {
        *comparison.laws_added,
        *(one.law for one in findings if registry.is_weakening(one.rule)),
    }
    edited.update(facts.test_changes.edited, laws_with_other_tests(facts, results))
    laws = facts.manifest.laws
    return [law.id for law in laws if law.id in edited or touches(law, facts, change)]


def _weighed(findings: Iterable[Finding], manifest: Manifest) -> Iterator[Finding]:
    """Give findings the levels that the manifest's `rules` set. A note stays a note."""
    for finding in findings:
        weight = None if registry.is_weakening(finding.rule) else manifest.rules.get(finding.rule)
        if weight is None or (finding.weight is Weight.NOTE and weight is not Weight.OFF):
            yield finding
        elif weight is not Weight.OFF:
            yield replace(finding, weight=weight)


def _compared(manifest: Manifest, change: Change) -> Comparison:
    earlier = earlier_laws(change.base_manifest, manifest)
    return Comparison(
        len(change.files) + len(change.deleted),
        tuple(law.id for law in manifest.laws if law.id not in earlier),
        tuple(law.id for law in removed_laws(change.base_manifest, manifest)),
    )


def _not_checked(facts: Facts) -> Iterator[NotChecked]:
    of_the_change = facts.change.not_checked if facts.change else ()
    for one in (*of_the_change, *registry.not_checked(facts), *facts.not_checked):
        if registry.is_weakening(one.rule) or facts.manifest.rules.get(one.rule) is not Weight.OFF:
            yield one
