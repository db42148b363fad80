"""From the facts to the verdict."""

from collections.abc import Iterable, Iterator, Mapping

from evidence_ladder.judge.advice import Adviser
from evidence_ladder.judge.baseline import (
    baseline_doubts,
    baseline_findings,
    with_baseline,
    with_other_tests,
)
from evidence_ladder.judge.facts import Facts
from evidence_ladder.judge.failures import failures
from evidence_ladder.judge.floor import coverage_floor
from evidence_ladder.judge.gaps import evidence_gaps
from evidence_ladder.judge.ladder import climb
from evidence_ladder.judge.measure import measure_code
from evidence_ladder.judge.prototype import with_prototype
from evidence_ladder.judge.upkeep import upkeep
from evidence_ladder.model.change import Change
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.rules import Finding, NotChecked, Rule, Weight
from evidence_ladder.model.verdict import Comparison, Decision, LawResult, Verdict

_CHANGE_RULES = (Rule.UNTESTED_CHANGE, Rule.UNCOVERED_CHANGE, Rule.GATE_WEAKENED)
_WEIGHTS = list(Weight)


def judge(facts: Facts) -> Verdict:
    manifest, change, adviser = facts.manifest, facts.change, Adviser(facts)
    results: dict[str, LawResult] = {}
    # A failure of no law comes first: a file that did not load may be the cause of every gap.
    of_the_run = list(failures(facts))
    findings = [finding for finding in of_the_run if not finding.law]
    for law in sorted(manifest.laws, key=lambda law: law.severity):
        measure = measure_code(facts.code[law.id], facts.coverage, manifest.legacy)
        results[law.id] = climb(law, measure, facts)
        findings += evidence_gaps(law, results[law.id], measure, facts, adviser)
    missed = _missed(facts)
    findings += [finding for finding in of_the_run if finding.law]
    findings += [*coverage_floor(facts, missed), *upkeep(facts, results)]
    findings += baseline_findings(facts, results, missed)
    comparison = Comparison() if facts.baseline else None
    weakenings: list[Finding] = []
    if change:
        from evidence_ladder.judge.changes import change_findings, touches
        from evidence_ladder.judge.weakening import gate_weakened

        findings += change_findings(facts, change, results)
        weakenings = list(gate_weakened(facts, change, results))
        comparison = _compared(manifest, change)
        edited = {*comparison.laws_added, *(finding.law for finding in weakenings)}
        edited.update(with_other_tests(facts.baseline, results) if facts.baseline else ())
        for law in manifest.laws:
            if law.id in edited or touches(law, facts, change):
                results[law.id] = results[law.id]._replace(touched=True)
    findings = [*weakenings, *_weighed(findings, manifest)]
    not_checked = list(_not_checked(facts))
    if facts.proofs:
        from evidence_ladder.judge.proofs import with_proofs

        proven = with_proofs(results, facts)
        results = proven.laws
        findings += proven.findings
        not_checked += proven.not_checked
    findings = with_prototype(findings, facts)
    failed = any(finding.weight is Weight.ERROR for finding in findings)
    return Verdict(
        Decision.FAIL if failed else Decision.PASS,
        facts.today,
        facts.commit,
        change.base if change else None,
        facts.links.counts,
        facts.coverage.total if facts.coverage else None,
        tuple(results[law.id] for law in manifest.laws),
        tuple(sorted(findings, key=lambda finding: _WEIGHTS.index(finding.weight))),
        tuple(not_checked),
        with_baseline(comparison, facts, results) if comparison else None,
        missed,
    )


def _weighed(findings: Iterable[Finding], manifest: Manifest) -> Iterator[Finding]:
    """Each rule gives its default weight, which `rules` may change. A note stays a note."""
    for finding in findings:
        weight = manifest.rules.get(finding.rule)
        if weight is None or (finding.weight is Weight.NOTE and weight is not Weight.OFF):
            yield finding
        elif weight is not Weight.OFF:
            yield finding._replace(weight=weight)


def _missed(facts: Facts) -> Mapping[str, int]:
    files = sorted(facts.coverage.files.items()) if facts.coverage else []
    return {path: missed for path, file in files if (missed := file.tally().missed)}


def _compared(manifest: Manifest, change: Change) -> Comparison:
    earlier = change.base_manifest.laws if change.base_manifest else ()
    before, now = ({law.id.casefold(): law.id for law in laws} for laws in (earlier, manifest.laws))
    return Comparison(
        len(change.files) + len(change.deleted),
        tuple(law for key, law in now.items() if key not in before),
        tuple(law for key, law in before.items() if key not in now),
    )


def _not_checked(facts: Facts) -> Iterator[NotChecked]:
    if facts.change:
        doubts = list(facts.change.not_checked)
    else:
        doubts = [NotChecked(rule, "no base") for rule in _CHANGE_RULES]
    for doubt in (*doubts, *baseline_doubts(facts), *facts.not_checked):
        if doubt.rule is Rule.GATE_WEAKENED or facts.manifest.weight(doubt.rule) is not Weight.OFF:
            yield doubt
