"""One <testcase> element of JUnit XML. junitparser reads its results and its properties.

What is left for us is what junitparser does not know: which of several results counts, and the
`status` and `result` attributes that some runners write in place of an element.
"""

import re
from collections.abc import Mapping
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
_SKIP_LINE = re.compile(r"\.py:(\d{1,9}): ")
_COUNT = re.compile(r"\s*\+?(\d{1,18})\d*(?:\.0*)?\s*", re.ASCII)


class Case(NamedTuple):
    result: TestResult
    failures: int  # how many of its suite's failures and errors it accounts for
    skip_lines: tuple[int, ...]  # where each skip happened, or 0


class _Shown(NamedTuple):
    """What the results of a case amount to."""

    outcome: Outcome
    failure: Failure | None = None
    failures: int = 0
    skip_reason: str = ""
    skip_lines: tuple[int, ...] = ()


_PASS = _Shown(Outcome.PASSED)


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
    attributes = element.attrib
    classname = intern(without_colours(attributes.get("classname") or attributes.get("class", "")))
    properties = _properties(element)
    shown = _read_results(element)
    if "status" in attributes or "result" in attributes:
        shown = _with_stated_outcome(shown, attributes)
    if _PLAYWRIGHT_FAIL in dict(properties):
        properties = [pair for pair in properties if pair[0] != _PLAYWRIGHT_FAIL]
        if shown.outcome is Outcome.PASSED and _SCRIPT.search(classname):
            shown = shown._replace(outcome=Outcome.SKIPPED, skip_reason="expected to fail")
    result = TestResult(
        classname,
        without_colours(attributes.get("name", "")),
        shown.outcome,
        suite,
        intern(attributes.get("file") or suite_file),
        whole_number(attributes["line"]) if "line" in attributes else None,
        tuple(properties),
        shown.failure,
        shown.skip_reason,
    )
    return Case(result, shown.failures, shown.skip_lines)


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


def _properties(case: Element) -> list[tuple[str, str]]:
    # googletest's RecordProperty writes attributes.
    properties = [pair for pair in case.items() if pair[0] in PROPERTY_NAMES]
    for element in case.iter("property"):
        name, value = read_property(element)
        if name in PROPERTY_NAMES or name == _PLAYWRIGHT_FAIL:
            properties.append((name, value))
    return properties


def _read_results(case: Element) -> _Shown:
    results = list(_junitparser().xunit2.TestCase.fromelem(case)) if len(case) else []
    if not results:
        return _PASS
    outcomes = [_outcomes()[type(result)] for result in results]
    skips = [result for result in results if isinstance(result, _junitparser().Skipped)]
    outcome = max(outcomes, key=_RANKS.__getitem__)
    if outcome is Outcome.FAILED and any(map(_expects_failure, skips)):
        outcome = Outcome.SKIPPED
    return _Shown(
        outcome,
        None if outcome is Outcome.SKIPPED else _failure(results[outcomes.index(outcome)]),
        len(results) - len(skips),
        excerpt(skips[0].message or "")[:_REASON_LIMIT] if skips else "",
        tuple(map(_skip_line, skips)),
    )


def _failure(result: Any) -> Failure:
    return Failure(excerpt(result.message or ""), excerpt(result.text or ""))


def _skip_line(skip: Any) -> int:
    place = _SKIP_LINE.search(without_colours(skip.text or ""))
    return int(place[1]) if place else 0


def _expects_failure(skip: Any) -> bool:
    """`node --test` and Catch2 write an expected failure as a failure beside such a skip."""
    return bool(skip.type == "todo" or (skip.message or "").endswith("!mayfail"))


def _with_stated_outcome(shown: _Shown, attributes: Mapping[str, str]) -> _Shown:
    """Take in the `status` and `result` attributes, which can only make the outcome worse."""
    for key in ("status", "result"):
        stated = _STATUSES.get(attributes.get(key, "").strip().lower(), Outcome.PASSED)
        if _RANKS[stated] > _RANKS[shown.outcome]:
            failure = Failure("", "") if stated in FAILING else None
            failures = max(shown.failures, int(stated in FAILING))
            shown = shown._replace(outcome=stated, failure=failure, failures=failures)
    return shown
