"""One <testcase> element of JUnit XML. junitparser reads its results and its properties."""

import re
from functools import cache
from sys import intern
from types import ModuleType
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from evidence_ladder.model.results import (
    FAILING,
    PROPERTY_NAMES,
    Failure,
    Outcome,
    TestResult,
    TestSuite,
)
from evidence_ladder.reports.stream import excerpt, without_colours

# From the best to the worst. A case has the worst outcome that it shows.
_RANKS = {
    Outcome.PASSED: 0,
    Outcome.FLAKY: 1,
    Outcome.SKIPPED: 2,
    Outcome.FAILED: 3,
    Outcome.ERRORED: 4,
}
# The `status` or `result` attribute of googletest, CTest, Bazel, Behave and others.
_STATUSES = {
    **dict.fromkeys(("notrun", "disabled", "skipped", "ignored", "inconclusive"), Outcome.SKIPPED),
    **dict.fromkeys(("skip", "suppressed", "pending", "todo", "untested"), Outcome.SKIPPED),
    "xfail": Outcome.SKIPPED,
    **dict.fromkeys(("fail", "failed", "failure"), Outcome.FAILED),
    **dict.fromkeys(("error", "errored", "interrupted", "cancelled", "timeout"), Outcome.ERRORED),
}
_REASON_LIMIT = 200
_PLAYWRIGHT_FAIL = "fail"  # the property that `test.fail()` leaves on a case shown as passed
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_COUNT = re.compile(r"\s*\+?(\d{1,18})\d*(?:\.0*)?\s*", re.ASCII)


class Case(NamedTuple):
    result: TestResult
    failures: int  # how many of its suite's failures and errors it accounts for
    skip_texts: list[str]


@cache
def _junitparser() -> ModuleType:
    """Import it late: it may load lxml, and a report of plain passes needs neither."""
    import junitparser.xunit2

    return junitparser


@cache
def _outcomes() -> dict[type, Outcome]:
    """Give the outcome for each of junitparser's results. The last four are retried attempts."""
    library = _junitparser()
    return {
        library.Skipped: Outcome.SKIPPED,
        library.Failure: Outcome.FAILED,
        library.Error: Outcome.ERRORED,
        library.xunit2.RerunFailure: Outcome.FAILED,
        library.xunit2.RerunError: Outcome.FAILED,
        library.xunit2.FlakyFailure: Outcome.FLAKY,
        library.xunit2.FlakyError: Outcome.FLAKY,
    }


def read_case(element: Element, suite: TestSuite, suite_file: str) -> Case:
    """Read a case whose tags are spelled as usual, and that holds no output and no other case."""
    get = element.get
    classname = intern(without_colours(get("classname") or get("class", "")))
    # googletest's RecordProperty writes attributes.
    properties = [pair for pair in element.items() if pair[0] in PROPERTY_NAMES]
    results: list[Any] = []
    is_marked_to_fail = False
    if len(element):
        results = list(_junitparser().xunit2.TestCase.fromelem(element))
        for name, value in map(read_property, element.iter("property")):
            if name in PROPERTY_NAMES:
                properties.append((name, value))
            is_marked_to_fail |= name == _PLAYWRIGHT_FAIL
    skips = [result for result in results if _outcomes()[type(result)] is Outcome.SKIPPED]
    outcome, failure = _worst_result(results, skips)
    reason = excerpt(skips[0].message or "")[:_REASON_LIMIT] if skips else ""
    stated = _stated_outcome(element)
    if _RANKS[stated] > _RANKS[outcome]:
        outcome, failure = stated, Failure("", "") if stated in FAILING else None
    if is_marked_to_fail and outcome is Outcome.PASSED and _SCRIPT.search(classname):
        outcome, reason = Outcome.SKIPPED, "expected to fail"
    result = TestResult(
        classname,
        without_colours(get("name", "")),
        outcome,
        suite,
        intern(get("file") or suite_file),
        whole_number(get("line", "")),
        tuple(properties),
        failure,
        reason,
    )
    failures = max(len(results) - len(skips), int(stated in FAILING))
    return Case(result, failures, [excerpt(skip.text or "") for skip in skips])


def read_property(element: Element) -> tuple[str, str]:
    """Return a property's name in lower case, and its value, which may be its text."""
    stated = _junitparser().Property.fromelem(element)
    value = stated.value if stated.value is not None else excerpt(element.text or "")
    return intern((stated.name or "").strip().lower()), value


def read_failure(element: Element) -> Failure:
    """Read a <failure> or an <error> that is in no case."""
    return _failure(_junitparser().Failure.fromelem(element))


def whole_number(text: str) -> int | None:
    found = _COUNT.fullmatch(text) if text else None
    return int(found[1]) if found else None


def _worst_result(results: list[Any], skips: list[Any]) -> tuple[Outcome, Failure | None]:
    if not results:
        return Outcome.PASSED, None
    worst = max(results, key=lambda result: _RANKS[_outcomes()[type(result)]])
    outcome = _outcomes()[type(worst)]
    is_expected = outcome is Outcome.FAILED and any(map(_expects_failure, skips))
    if outcome is Outcome.SKIPPED or is_expected:
        return Outcome.SKIPPED, None
    return outcome, _failure(worst)


def _failure(result: Any) -> Failure:
    return Failure(excerpt(result.message or ""), excerpt(result.text or ""))


def _expects_failure(skip: Any) -> bool:
    """`node --test` and Catch2 write an expected failure as a failure beside such a skip."""
    return bool(skip.type == "todo" or (skip.message or "").endswith("!mayfail"))


def _stated_outcome(element: Element) -> Outcome:
    worst = Outcome.PASSED
    for key in ("status", "result"):
        if word := element.get(key):
            stated = _STATUSES.get(word.strip().lower(), Outcome.PASSED)
            worst = max(worst, stated, key=_RANKS.__getitem__)
    return worst
