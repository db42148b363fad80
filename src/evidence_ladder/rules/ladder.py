"""The six pieces of evidence of one law."""

from collections.abc import Sequence
from datetime import date

from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Evidence, Law, Need, Severity
from evidence_ladder.model.links import STATUS_RANKS, LinkedTest, Status
from evidence_ladder.model.records import replace
from evidence_ladder.model.verdict import EvidenceResult, LawResult, Signal, Waiver
from evidence_ladder.model.words import code
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.measure import Measure

TEST_EVIDENCE = (Evidence.L1, Evidence.VIOLATION, Evidence.L2, Evidence.L3)
# What is wrong with a test that is no evidence, and what to do about it.
WEAKNESSES = {
    Status.FAILED: ("failed", "Fix the code or the test, so that it passes."),
    Status.FLAKY: (
        "passed only on a retry",
        "Fix the flaky test: a pass on a retry does not count.",
    ),
    Status.HOLLOW: ("checks nothing", "Make it call the law's code and assert on the result."),
    Status.OFF_TARGET: (
        "runs none of the law's code",
        "Make it call that code, or correct its link or the law's `files`.",
    ),
    Status.SKIPPED: (
        "was skipped",
        "Make it run and pass: remove the skip, the todo, the expected failure or another test's "
        "`.only`, or provide what it needs to run.",
    ),
    Status.NOT_RUN: (
        "is in no report",
        "Run it, and give its JUnit report to the check. Look for a filter, an early stop or a "
        "file that failed to load.",
    ),
}


def climb(law: Law, measure: Measure, facts: Facts) -> LawResult:
    tests = facts.links.by_law[law.id]
    evidence = {kind: _tested(law, kind, tests) for kind in TEST_EVIDENCE}
    evidence[Evidence.L4] = _telemetry(
        law, wired=bool(law.signals) and not missing_signals(law, facts)
    )
    evidence[Evidence.COVERAGE] = coverage_evidence(law, facts.code[law.id], measure)
    if law.severity is Severity.S2:
        evidence |= _stand_in(evidence, Evidence.L1, Evidence.L4)
        evidence |= _stand_in(evidence, Evidence.L4, Evidence.L1)
    for waiver in waivers_in_force(law, facts.today):
        if evidence[waiver.evidence].status not in (Status.MET, Status.FAILED):
            evidence[waiver.evidence] = replace(evidence[waiver.evidence], status=Status.WAIVED)
    standings = {test.id: test.status for test in tests}
    return LawResult(
        id=law.id,
        severity=law.severity,
        statement=law.statement,
        owner=law.owner,
        file=law.place.file,
        line=law.place.line,
        evidence=evidence,
        tests=standings,
        waivers=law.waivers,
    )


def tests_for(kind: Evidence, tests: Sequence[LinkedTest]) -> list[LinkedTest]:
    if kind is Evidence.VIOLATION:
        return [test for test in tests if test.violation]
    level = kind.value
    return [test for test in tests if test.level == level]


def weakness(test: LinkedTest) -> tuple[str, str]:
    """Return what is wrong with a test that is no evidence, and the next action."""
    wrong, action = WEAKNESSES[test.status]
    reason = " ".join(test.skip_reason.split()) if test.status is Status.SKIPPED else ""
    return f"{wrong} ({code(reason, 100)})" if reason else wrong, action


def missing_signals(law: Law, facts: Facts) -> list[str]:
    return [signal for signal in law.signals if signal not in facts.signals]


def waivers_in_force(law: Law, today: date) -> list[Waiver]:
    return [waiver for waiver in law.waivers if waiver.until >= today]


def coverage_evidence(law: Law, found: LawCode, measure: Measure) -> EvidenceResult:
    threshold = law.bar.coverage
    is_inert = bool(found.files) and found.inert.issuperset(found.files)
    remark = None
    if not found.files or found.stale or measure.unmeasured:
        status = Status.UNMEASURED
    elif not measure.tally.total:
        status = Status.MET
        remark = "nothing to execute" if is_inert else "legacy: required only for changed lines"
    else:
        status = Status.MET if measure.reaches(threshold) else Status.BELOW
        remark = "none of its functions ran" if measure.is_idle else None
    tally = measure.tally if measure.tally.total or is_inert else None
    need = _coverage_need(law)
    return EvidenceResult(need, status, (), remark, threshold, tally, measure.uncovered)


def _coverage_need(law: Law) -> Need:
    if not law.bar.coverage:
        return Need.OPTIONAL
    return Need.REQUIRED if law.files or law.severity is Severity.S0 else Need.RECOMMENDED


def _tested(law: Law, kind: Evidence, tests: Sequence[LinkedTest]) -> EvidenceResult:
    linked = tests_for(kind, tests)
    status = min(
        [test.status for test in linked], key=STATUS_RANKS.__getitem__, default=Status.MISSING
    )
    return EvidenceResult(law.bar.needs[kind], status, tuple([test.id for test in linked]))


def _telemetry(law: Law, *, wired: bool) -> EvidenceResult:
    need = law.bar.needs[Evidence.L4]
    if wired:
        return EvidenceResult(need, Status.MET, signal=Signal.WIRED)
    return EvidenceResult(need, Status.MISSING)


def _stand_in(
    evidence: dict[Evidence, EvidenceResult], present: Evidence, absent: Evidence
) -> dict[Evidence, EvidenceResult]:
    result = evidence[absent]
    is_wanted = result.need is not Need.OPTIONAL and result.status not in (
        Status.MET,
        Status.FAILED,
    )
    if is_wanted and evidence[present].status is Status.MET:
        return {absent: replace(result, status=Status.MET, remark=f"{present} stands in for it")}
    return {}
