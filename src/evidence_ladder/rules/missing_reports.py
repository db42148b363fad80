"""`missing-report`: a shard's reports were lost, so its tests and their coverage look absent."""

import re
from collections.abc import Iterable, Mapping, Sequence

from evidence_ladder.model.change_rules import (
    COVERAGE_DROP,
    EVIDENCE_REMOVED,
    TEST_WEAKENED,
    UNCOVERED_CHANGE,
)
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.laws import Evidence
from evidence_ladder.model.links import LinkedTest, Status
from evidence_ladder.model.place import Place
from evidence_ladder.model.rule import Rule, SetBy, Weight
from evidence_ladder.model.verdict import LawResult
from evidence_ladder.model.words import code, count, some
from evidence_ladder.rules.coverage import COVERAGE_FLOOR
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.gaps import EVIDENCE_GAP
from evidence_ladder.rules.maintenance import WEAK_TEST

MISSING_REPORT = Rule(
    "missing-report",
    Weight.ERROR,
    meaning="The tests ran in numbered shards, and the reports of one seem to be missing.",
    remedy="Check that every shard finished and uploaded its reports, and that the shards "
    "together run every test.",
    details="The signs are a gap in the reports' numbering, a law's tests that are in no "
    "report, and far fewer tests than in the baseline. This one finding replaces those about "
    "missing tests and coverage, and lists them. It is a warning if none of them is an error.",
    set_by=SetBy.NOBODY,
)

# The 2 of `junit-2.xml`, `shard2/junit.xml` or `2-of-4.xml`, but not of `e2e`, `v2` or `py3.2`.
_SHARD_NUMBER = re.compile(
    r"(?:(?<![a-z0-9])|(?<=shard)|(?<=junit)|(?<=part))(?<!\d\.)"
    r"([0-9]{1,3})(?:[-_]?of[-_]?([0-9]{1,3}))?(?![a-z0-9]|\.\d)",
    re.IGNORECASE,
)
_NOT_A_SHARD = re.compile(r"(?:^|/)(?:TEST-|\.evidence-ladder/)")
_HIGHEST_FIRST_NUMBER = 3  # with more lost than that, the numbers are more likely versions
_FEWER_TESTS = 0.9  # of the baseline's
_ABOUT_COVERAGE = (COVERAGE_DROP.id, COVERAGE_FLOOR.id, UNCOVERED_CHANGE.id)
_ABOUT_TESTS = (EVIDENCE_REMOVED.id, TEST_WEAKENED.id, WEAK_TEST.id)
_MOST_LISTED = 10

_Series = dict[tuple[str, str], set[int]]  # by the text before and after the number


def with_missing_report(
    findings: list[Finding], laws: Mapping[str, LawResult], facts: Facts
) -> list[Finding]:
    """Replace the findings that a lost shard causes by one. The check fails if it did before."""
    if facts.affected or facts.run_broke_off:
        return findings
    junit, coverage = [report.path for report in facts.reports], facts.coverage_reports
    missing = _missing_paths(junit, coverage)
    sign = f"There is no {some([*map(code, missing)])}" if missing else _other_sign(junit, facts)
    if not sign:
        return findings
    caused: list[Finding] = []
    others: list[Finding] = []
    for finding in findings:
        group = caused if _may_be_caused(finding, laws, facts) else others
        group.append(finding)
    is_error = any(finding.weight is Weight.ERROR for finding in caused)
    if not is_error and not missing:
        return findings
    rule = MISSING_REPORT if is_error else MISSING_REPORT.at(Weight.WARNING)
    return [_finding(rule, sign, caused, junit), *others]


def _finding(rule: Rule, sign: str, caused: Sequence[Finding], junit: Sequence[str]) -> Finding:
    """Say what shows the loss, and list the findings that this one replaces."""
    message = f"The reports of a test shard seem to be missing. {sign}."
    if names := list(dict.fromkeys(finding.law for finding in caused if finding.law)):
        message += f" Without them, {some(names)} cannot be judged."
    lines = [f"{finding.rule}: {finding.message}" for finding in caused[:_MOST_LISTED]]
    if len(caused) > _MOST_LISTED:
        lines.append(f"and {len(caused) - _MOST_LISTED:,} more")
    place = Place(min(junit)) if junit else None
    return rule.finding(message, rule.remedy, place, detail="\n".join(lines) or None)


def _series(paths: Iterable[str]) -> _Series:
    """Group the paths that differ only in a number. Of an absolute path, only the end counts."""
    series: _Series = {}
    for path in paths:
        if _NOT_A_SHARD.search(path):
            continue
        start = path.rfind("/", 0, path.rfind("/")) if path.startswith("/") else 0
        for found in _SHARD_NUMBER.finditer(path, max(start, 0)):
            around = path[: found.start(1)], path[found.end(1) :]
            series.setdefault(around, set()).add(int(found[1]))
    return {
        key: numbers for key, numbers in series.items() if min(numbers) <= _HIGHEST_FIRST_NUMBER
    }


def _missing_paths(junit: Sequence[str], coverage: Sequence[str]) -> list[str]:
    """Find the reports that the numbers of the others call for."""
    series = _series(junit) | _series(coverage)
    # Where each shard leaves one report of each kind, either kind shows which shards there are.
    is_paired = len(series) == 2 and len(_series(junit)) == 1
    missing = []
    for (before, after), numbers in series.items():
        known = set[int]().union(*series.values()) if is_paired else numbers
        first, last = min(known), max(known)
        if total := re.match(r"[-_]?of[-_]?([0-9]{1,3})", after, re.IGNORECASE):
            first = min(first, 1)
            last = first + int(total[1]) - 1
        absent = [number for number in range(first, last + 1) if number not in numbers]
        if total or len(absent) <= len(numbers):
            missing += [f"{before}{number}{after}" for number in absent]
    return missing


def _other_sign(junit: Sequence[str], facts: Facts) -> str | None:
    """Describe what shows a loss where the numbers do not, as when the last shard is lost."""
    series = _series(junit)
    if not series or (facts.change and facts.change.has_test_config):
        return None
    linked = (test for tests in facts.links.by_law.values() for test in tests)
    unreported = sorted({test.id for test in linked if _is_lost(test, facts)})
    if unreported:
        return f"No report has {some([*map(code, unreported)])}"
    before = facts.baseline.tests.total if facts.baseline and facts.baseline.tests else 0
    now = facts.links.counts.total
    if now < before * _FEWER_TESTS and not _removes_tests(facts):
        return f"They have {count(now, 'test')}, and the baseline has {before:,}"
    return None


def _is_lost(test: LinkedTest, facts: Facts) -> bool:
    """Return True for a test that is in no report, though nothing suggests that it never runs."""
    if test.status is not Status.NOT_RUN:
        return False
    earlier = facts.baseline.laws if facts.baseline else ()
    if any(law.tests.get(test.id) is Status.NOT_RUN for law in earlier):
        return False
    return not (facts.change and facts.change.edits_test(test))


def _removes_tests(facts: Facts) -> bool:
    return any(test.now is None for test in facts.test_changes.all_edited)


def _may_be_caused(finding: Finding, laws: Mapping[str, LawResult], facts: Facts) -> bool:
    if finding.weight is Weight.NOTE:
        return False
    if finding.rule in _ABOUT_COVERAGE:
        return True
    if not finding.law or finding.law not in laws:
        return False
    law, tests = laws[finding.law], facts.links.by_law[finding.law]
    if finding.rule == EVIDENCE_GAP.id:
        gaps = {kind: result for kind, result in law.evidence.items() if result.is_gap}
        gaps.pop(Evidence.COVERAGE, None)
        return all(result.status is Status.NOT_RUN for result in gaps.values())
    if finding.rule in _ABOUT_TESTS:
        return any(_is_lost(test, facts) and test.place == finding.place for test in tests)
    return False
