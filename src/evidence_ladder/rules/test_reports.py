"""`test-failed`, `empty-report` and `stale-report`: what the reports say of the run itself."""

from collections.abc import Iterator, Sequence

from evidence_ladder.model.findings import Finding, Place, Rule, Weight
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.links import FailedTest, Links
from evidence_ladder.model.results import Failure, JUnitReport
from evidence_ladder.model.words import code, shorten, some
from evidence_ladder.rules.facts import Facts, Ladder

TEST_FAILED = Rule(
    "test-failed",
    Weight.ERROR,
    meaning="A test failed or errored, or a suite failed outside its tests.",
    remedy="Fix the code or the test, and run the tests again.",
    details="This holds for tests of no law too, and for a report whose totals claim a failure "
    "that no case shows.",
    holds_in_prototypes=True,
)

EMPTY_REPORT = Rule(
    "empty-report",
    Weight.WARNING,
    meaning="A JUnit report holds no test, though others do.",
    remedy="Find out why that run had no tests, or leave the report out of the pattern.",
)

STALE_REPORT = Rule(
    "stale-report",
    Weight.WARNING,
    meaning="A law's code, its tests or a changed source was edited after a report was written.",
    remedy="Run the tests again, so that the verdict is of the code as it is now.",
    details="It goes by the files' times, with two seconds of slack. A copy can change those, "
    "so it is only a warning, and it is silent in a fresh checkout, where every file is"
    " newer. With `--staged`, and for the reports that `run` leaves, a stale report is "
    "exit 2.",
)


_MOST_DETAIL_LINES = 12


def fails_the_check(reports: Sequence[JUnitReport], links: Links, manifest: Manifest) -> bool:
    """Whether `test-failed` is sure to give an error."""
    has_failure = links.failed or any(report.suite_failures for report in reports)
    return bool(has_failure) and manifest.weight(TEST_FAILED) is Weight.ERROR


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    if facts.outdated:
        report_path, newer = facts.outdated
        yield STALE_REPORT.finding(
            f"{code(report_path)} is older than {some([*map(code, newer)])}, so this verdict may "
            "be of earlier code.",
            "Run the tests again.",
            Place(report_path),
        )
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
        if not (report.results or report.suite_failures or facts.affected):
            yield EMPTY_REPORT.finding(
                f"{code(report.path)} holds no test.",
                "Find out why that run had no tests, or leave the report out of the pattern.",
                Place(report.path),
            )


def _failed_test(test: FailedTest) -> Finding:
    verb = "errored" if test.errored else "failed"
    laws = f" It stands for {some(test.laws)}." if test.laws else ""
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
