"""`test-failed`, `empty-report` and `stale-report`: what the reports say of the run itself."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from evidence_ladder.model.findings import Finding
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.links import FailedTest, Links
from evidence_ladder.model.place import Place
from evidence_ladder.model.results import Failure, JUnitReport
from evidence_ladder.model.rule import Rule, Weight
from evidence_ladder.model.words import code, shorten, some
from evidence_ladder.rules.facts import Facts, Ladder

if TYPE_CHECKING:
    from evidence_ladder.repo.times import Outdated

TEST_FAILED = Rule(
    "test-failed",
    Weight.ERROR,
    meaning="A test failed or errored, or a suite failed outside its tests.",
    remedy="Fix the code or the test, and run the tests again.",
    details="This includes tests that are linked to no law, and a report whose totals count a "
    "failure "
    "that no case shows.",
    holds_in_prototypes=True,
)

EMPTY_REPORT = Rule(
    "empty-report",
    Weight.WARNING,
    meaning="A JUnit report contains no tests, though others do.",
    remedy="Find out why that run had no tests, or leave the report out of the pattern.",
)

STALE_REPORT = Rule(
    "stale-report",
    Weight.ERROR,
    meaning="Code was edited after a report on it was written.",
    remedy="Run the tests again, so that the reports describe the current code.",
    details="It compares file times, and allows two seconds. It is an error if an S0 or S1 law's "
    "code is newer than that law's reports, and differs from the commit that was checked out "
    "when they were written. It is a warning for any other code or linked test that is newer. "
    "It is silent in a fresh checkout, where every file is newer. With `--staged`, and for the "
    "reports that `run` writes, a stale report is exit 2.",
)


_MOST_DETAIL_LINES = 12


def fails_the_check(reports: Sequence[JUnitReport], links: Links, manifest: Manifest) -> bool:
    """Return True if `test-failed` is sure to give an error."""
    has_failure = links.failed or any(report.suite_failures for report in reports)
    return bool(has_failure) and manifest.weight(TEST_FAILED) is Weight.ERROR


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    yield from map(_stale_report, facts.outdated)
    yield from map(_failed_test, facts.links.failed)
    for report in facts.reports:
        for failure in report.suite_failures:
            yield TEST_FAILED.finding(
                f"{code(report.path)} shows a failure outside its tests{_gist(failure)}",
                "Read the runner's log for a file that did not build or load, or a hook that "
                "failed. Fix it, and run the tests again.",
                Place(report.path),
                detail=_detail(failure),
            )
    if not facts.affected:
        for report in _empty_reports(facts.reports):
            message = f"{code(report.path)} contains no tests."
            yield EMPTY_REPORT.finding(message, EMPTY_REPORT.remedy, Place(report.path))


def _stale_report(outdated: "Outdated") -> Finding:
    older = f"{code(outdated.report)} is older than {some([*map(code, outdated.newer)])}"
    if outdated.law:
        rule, message = STALE_REPORT, f"{older}, so the current code of {outdated.law} is untested."
    else:
        rule, message = STALE_REPORT.at(Weight.WARNING), f"{older}, so it may be out of date."
    return rule.finding(message, "Run the tests again.", Place(outdated.report), outdated.law)


def _empty_reports(reports: Sequence[JUnitReport]) -> list[JUnitReport]:
    """Find the reports with no tests. A Java class may have all of its tests in a nested class."""
    empty = [report for report in reports if not (report.results or report.suite_failures)]
    if not any(report.java_class for report in empty):
        return empty
    names = {report.java_class for report in reports if report.results}
    names.update(result.classname for report in reports for result in report.results)
    tested = {name.partition("$")[0] for name in names if name}
    return [report for report in empty if report.java_class.partition("$")[0] not in tested]


def _failed_test(test: FailedTest) -> Finding:
    verb = "errored" if test.errored else "failed"
    laws = f" It is a test of {some(test.laws)}." if test.laws else ""
    return TEST_FAILED.finding(
        f"{code(test.id)} {verb} in {code(test.report)}{_gist(test.failure)}{laws}",
        "Fix the code or the test, and run the tests again.",
        test.place or Place(test.report),
        test.laws[0] if test.laws else None,
        _detail(test.failure),
    )


def _gist(failure: Failure | None) -> str:
    lines = (failure.message or failure.text).strip().splitlines() if failure else []
    return f": {code(lines[0].strip().removesuffix('.'))}." if lines else "."


def _detail(failure: Failure | None) -> str | None:
    """Runners put the cause first or last, so the middle is what goes."""
    lines = failure.text.strip("\n").rstrip().splitlines() if failure else []
    if len(lines) > _MOST_DETAIL_LINES:
        lines = [*lines[:4], "…", *lines[5 - _MOST_DETAIL_LINES :]]
    return "\n".join(shorten(line, 200) for line in lines) if lines[1:] else None
