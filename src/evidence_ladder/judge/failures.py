"""`test-failed`, `empty-report` and `stale-report`: what the reports say of the run itself."""

from collections.abc import Iterator

from evidence_ladder.judge.facts import Facts
from evidence_ladder.model.links import FailedTest
from evidence_ladder.model.results import Failure
from evidence_ladder.model.rules import Finding, Place, Rule, Weight
from evidence_ladder.model.words import code, shorten, some

_MOST_DETAIL_LINES = 12


def failures(facts: Facts) -> Iterator[Finding]:
    if facts.outdated:
        report_path, newer = facts.outdated
        yield Finding(
            Rule.STALE_REPORT,
            Weight.WARNING,
            f"{code(report_path)} is older than {some([*map(code, newer)])}, so this verdict may "
            "be of earlier code.",
            "Run the tests again.",
            Place(report_path),
        )
    yield from map(_failed_test, facts.links.failed)
    for report in facts.reports:
        for fault in report.faults:
            yield Finding(
                Rule.TEST_FAILED,
                Weight.ERROR,
                f"{code(report.path)} shows a failure outside its tests{_gist(fault)}",
                "Read the runner's log for a file that did not build or load, or a hook that "
                "failed. Fix it, and run the tests again.",
                Place(report.path),
                detail=_detail(fault),
            )
        if not report.results and not report.faults:
            yield Finding(
                Rule.EMPTY_REPORT,
                Weight.WARNING,
                f"{code(report.path)} holds no test.",
                "Find out why that run had no tests, or leave the report out of the pattern.",
                Place(report.path),
            )


def _failed_test(test: FailedTest) -> Finding:
    verb = "errored" if test.errored else "failed"
    laws = f" It stands for {some(test.laws)}." if test.laws else ""
    return Finding(
        Rule.TEST_FAILED,
        Weight.ERROR,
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
