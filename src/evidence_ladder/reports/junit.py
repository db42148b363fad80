"""JUnit XML, in all the dialects that runners write.

The file is streamed. Most cases are only attributes; junitparser reads each one that holds more.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from operator import attrgetter, countOf
from sys import intern
from typing import Any, NamedTuple, cast

from evidence_ladder.model.results import (
    FAILING,
    PROPERTY_NAMES,
    Failure,
    JUnitReport,
    Outcome,
    Properties,
    TestResult,
    TestSuite,
)
from evidence_ladder.model.words import code, count
from evidence_ladder.reports.formats import Shape, not_junit, shape_of
from evidence_ladder.reports.stream import excerpt, pieces_of, without_colours
from evidence_ladder.reports.xml import (
    DEPTH_LIMIT,
    Attributes,
    Closer,
    Opener,
    XmlStream,
    made_legal,
)

# An element in a case: a result's tag, message, type and text; or a property's tag, name and value.
_Child = tuple[str, str, str, str]

_PASSED, _SKIPPED = Outcome.PASSED, Outcome.SKIPPED
_BEST_FIRST = (_PASSED, Outcome.FLAKY, _SKIPPED, Outcome.FAILED, Outcome.ERRORED)
_USUAL = {"classname", "name", "time"}
_NO_MORE = TestResult("", "", _PASSED, TestSuite((), 0))[5:]
_new_result: Callable[[tuple[object, ...]], TestResult] = partial(tuple.__new__, TestResult)
_OUTPUT = ("system-out", "system-err")
# A case's results, by their tags as junitparser spells them. The last four are attempts of a test
# that Surefire, Gradle, nextest or Playwright retried.
_RESULTS = {
    "skipped": _SKIPPED,
    "failure": Outcome.FAILED,
    "error": Outcome.ERRORED,
    **dict.fromkeys(("rerunFailure", "rerunError"), Outcome.FAILED),
    **dict.fromkeys(("flakyFailure", "flakyError"), Outcome.FLAKY),
}
_OUTCOMES = {tag.lower(): outcome for tag, outcome in _RESULTS.items()}
# The `status` or `result` attribute of googletest, CTest, Bazel, Behave and others.
_STATUSES = {
    **dict.fromkeys(("notrun", "disabled", "skipped", "ignored", "inconclusive"), _SKIPPED),
    **dict.fromkeys(("skip", "suppressed", "pending", "todo", "untested", "xfail"), _SKIPPED),
    **dict.fromkeys(("fail", "failed", "failure"), Outcome.FAILED),
    **dict.fromkeys(("error", "errored", "interrupted", "cancelled", "timeout"), Outcome.ERRORED),
}
_REASON_LIMIT = 200
_PLAYWRIGHT_FAIL = (
    "fail"  # the property that `test.fail()` leaves on a case that is shown as passed
)
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
_SKIP_LINE = re.compile(r"\.py:(\d{1,9}): ")
_NODE_TOTAL = re.compile(r"\s*(?:fail|cancelled) [1-9]\d*\s*")
_LEVEL = re.compile(r"\s*[Ll][1-3]\s*")
_COUNT = re.compile(r"\s*\+?(\d{1,18})\d*(?:\.0*)?\s*", re.ASCII)
_SECONDS = re.compile(r"\d{1,12}(?:[.,]\d+)?", re.ASCII)


def read_junit(path: str, name: str) -> JUnitReport:
    """Read every case of a test report as written. `name` is what messages call the file."""
    shape = shape_of(path, name)
    if not isinstance(shape, Shape) or not shape.holds_tests:
        raise not_junit(name, shape)
    pieces = made_legal(pieces_of(path, name))
    if shape is Shape.JUNIT:
        return _JUnitReader(name).report(pieces)
    from evidence_ladder.reports.dotnet import read_dotnet

    return read_dotnet(shape, pieces, name)


class _JUnitReader(XmlStream):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._results: list[TestResult] = []
        self._suite_failures: list[Failure] = []
        self._interrupted = False
        self._told = False  # whether a comment has claimed a failure
        self._suites_seen = 0
        self._suite = _OpenSuite(TestSuite((), 0), "", 0, {})
        self._open_cases: list[int] = []  # by their place in the results
        self._close_plain_case: Closer = self._open_cases.pop
        self._children: dict[int, list[_Child]] = {}  # of the open cases that have any
        self.listen_for_comments(self._comment)
        self._usual_openers: dict[str, Opener] = {
            "testsuites": partial(self._open_suite, False),
            "testsuite": partial(self._open_suite, True),
            "testcase": self._open_case,
            "property": self._open_property,
            **{tag.lower(): partial(self._open_result, tag) for tag in _RESULTS},
            **dict.fromkeys(_OUTPUT, self.ignore_content),
        }
        self.openers = self._usual_openers

    def report(self, pieces: Iterable[str]) -> JUnitReport:
        self.read(pieces)
        failures, seconds = tuple(self._suite_failures), self._suite.seconds
        return JUnitReport(self.name, self._results, failures, self._interrupted, seconds)

    def _start(self, tag: str, attributes: Attributes) -> None:
        """Take the usual case, a class, a name and a time, with no further call."""
        closers = self._closers
        if tag == "testcase" and attributes.keys() == _USUAL and len(closers) < DEPTH_LIMIT:
            classname, name, suite = attributes["classname"], attributes["name"], self._suite
            if self.openers is self._usual_openers and "␛" not in name and "␛" not in classname:
                self._open_cases.append(len(self._results))
                result = (intern(classname), name, _PASSED, suite.test_suite, suite.file)
                self._results.append(_new_result(result + _NO_MORE))
                closers.append(self._close_plain_case)
                return
        super()._start(tag, attributes)

    def _open_suite(self, named: bool, attributes: Attributes) -> Closer:
        outer = self._suite
        name = without_colours(attributes.get("name", "")) if named else ""
        names = (*outer.test_suite.names, name) if name else outer.test_suite.names
        self._suites_seen += 1
        self._suite = _OpenSuite(
            TestSuite(names, self._suites_seen),
            attributes.get("file") or attributes.get("filepath") or outer.file,
            len(self._results),
            attributes,
        )
        return partial(self._close_suite, outer)

    def _close_suite(self, outer: "_OpenSuite") -> None:
        suite, self._suite = self._suite, outer
        if failure := suite.unshown_failures():
            self._suite_failures.append(failure)
        suite.hand_down_properties(self._results)
        suite.mark_subtest_skips(self._results)
        outer.absorb(suite)

    def _open_case(self, attributes: Attributes) -> Closer:
        """Record the case as its attributes have it. What it holds may amend that."""
        self._interrupted |= "name" not in attributes
        result = _as_attributes_say(attributes, self._suite)
        self._suite.failures_shown += result.outcome in FAILING
        self._open_cases.append(len(self._results))
        self._results.append(result)
        return self._close_plain_case

    def _add_child(self, child: _Child) -> None:
        index = self._open_cases[-1]
        if index not in self._children:
            self._children[index] = []
            self.replace_closer(self._close_plain_case, self._close_full_case)
        self._children[index].append(child)

    def _close_full_case(self) -> None:
        """Amend the case by what it holds."""
        index = self._open_cases.pop()
        result, held = self._results[index], _read_case(*self._children.pop(index))
        outcome, failure, reason = result.outcome, result.failure, held.skip_reason
        self._suite.failures_shown += max(held.failures - (outcome in FAILING), 0)
        if _BEST_FIRST.index(held.outcome) >= _BEST_FIRST.index(outcome):
            outcome, failure = held.outcome, held.failure
        if held.is_marked_to_fail and outcome is _PASSED and _SCRIPT.search(result.classname):
            outcome, reason = _SKIPPED, "expected to fail"
        classname, name, _, suite, file, line, own = result[:7]
        self._results[index] = TestResult(
            classname, name, outcome, suite, file, line, own + held.properties, failure, reason
        )

    def _open_result(self, tag: str, attributes: Attributes) -> Closer:
        message = excerpt(attributes.get("message", ""))

        def keep(text: str) -> None:
            if self._open_cases and tag == "skipped":
                self._suite.skip_texts.setdefault(self._open_cases[-1], []).append(text)
                text = ""
            if self._open_cases:
                self._add_child((tag, message, attributes.get("type", ""), text))
            elif tag in ("failure", "error"):
                self._suite.failures_shown += 1
                outside = f"{self._suite.title} failed outside any test."
                self._suite_failures.append(Failure(message or outside, text))

        return self.capture(keep, _OUTPUT)

    def _open_property(self, attributes: Attributes) -> Closer | None:
        name = attributes.get("name", "").strip().lower()
        if name == "go.version":  # as gotestsum writes, before the cases
            self._suite.test_suite = self._suite.test_suite._replace(repeats_are_retries=True)
        if name not in PROPERTY_NAMES and name != _PLAYWRIGHT_FAIL:
            return None
        if "value" not in attributes:
            return self.capture(partial(self._add_property, name), _OUTPUT)
        self._add_property(name, attributes["value"])
        return None

    def _add_property(self, name: str, value: str) -> None:
        if self._open_cases:
            self._add_child(("property", name, value, ""))
        elif name in PROPERTY_NAMES:
            self._suite.properties.append((name, value))

    def _comment(self, text: str) -> None:
        """`node --test` gives its totals as comments, and a parent's own failure nowhere else."""
        if self.depth != 1 or not _NODE_TOTAL.fullmatch(text) or self._told:
            return
        self._told = True
        if not self._suite_failures and not any(one.outcome in FAILING for one in self._results):
            message = f"The run's totals say {code(text.strip())}, but no test case shows it."
            self._suite_failures.append(Failure(message, ""))


class _Held(NamedTuple):
    """What the children of a case come to."""

    outcome: Outcome
    failure: Failure | None
    failures: int
    skip_reason: str
    properties: Properties
    is_marked_to_fail: bool


@lru_cache(1 << 12)  # many cases hold the same law, or the same reason for a skip
def _read_case(*children: _Child) -> _Held:
    """Have junitparser read a case. It is slow to import, and plain passes do not need it."""
    from xml.etree.ElementTree import Element, SubElement

    from junitparser import Skipped, xunit2

    element = Element("testcase")
    listed = SubElement(element, "properties")
    for tag, first, second, text in children:
        if tag == "property":
            SubElement(listed, tag, name=first, value=second)
        else:
            SubElement(element, tag, message=first, type=second).text = text
    case = cast("Any", xunit2.TestCase).fromelem(element)
    results = list(case)
    properties = [(one.name, one.value) for one in case.properties()]
    skips = [result for result in results if isinstance(result, Skipped)]
    outcomes = [_OUTCOMES[type(result).__name__.lower()] for result in results]
    outcome = max(outcomes, key=_BEST_FIRST.index, default=_PASSED)
    if outcome is Outcome.FAILED and any(map(_expects_failure, skips)):
        outcome = _SKIPPED
    worst = None if outcome in (_PASSED, _SKIPPED) else results[outcomes.index(outcome)]
    return _Held(
        outcome,
        None if worst is None else Failure(worst.message, worst.text),
        len(results) - len(skips),
        skips[0].message[:_REASON_LIMIT] if skips else "",
        tuple(one for one in properties if one[0] in PROPERTY_NAMES),
        _PLAYWRIGHT_FAIL in dict(properties),
    )


def _as_attributes_say(attributes: Attributes, suite: "_OpenSuite") -> TestResult:
    get = attributes.get
    outcome = _PASSED
    if "status" in attributes or "result" in attributes:
        stated = (get(key, "").strip().lower() for key in ("status", "result"))
        outcome = max((_STATUSES.get(one, _PASSED) for one in stated), key=_BEST_FIRST.index)
    return TestResult(
        intern(without_colours(get("classname") or get("class", ""))),
        without_colours(get("name", "")),
        outcome,
        suite.test_suite,
        intern(get("file") or suite.file),
        _whole_number(attributes["line"]) if "line" in attributes else None,
        # googletest's RecordProperty
        tuple([pair for pair in attributes.items() if pair[0] in PROPERTY_NAMES]),
        Failure("", "") if outcome in FAILING else None,
    )


def _expects_failure(skip: Any) -> bool:
    """`node --test` and Catch2 write an expected failure as a failure beside such a skip."""
    return bool(skip.type == "todo" or skip.message.endswith("!mayfail"))


def _whole_number(text: str) -> int | None:
    found = _COUNT.fullmatch(text)
    return int(found[1]) if found else None


class _OpenSuite:
    """What is gathered of a <testsuite> or <testsuites> until it closes."""

    def __init__(
        self, test_suite: TestSuite, file: str, first: int, attributes: Attributes
    ) -> None:
        self.test_suite = test_suite
        self.file = file
        self.failures_shown = 0
        self.skip_texts: dict[int, list[str]] = {}  # by the case's place in the results
        self.properties: list[tuple[str, str]] = []
        self._first = first  # the place of its first result
        self._tests, self._skipped, self._failures, self._errors = (
            _whole_number(attributes.get(key, "")) or 0
            for key in ("tests", "skipped", "failures", "errors")
        )
        time = _SECONDS.fullmatch(attributes.get("time", ""))
        self._timed = bool(time)
        self.seconds = float(time[0].replace(",", ".")) if time else None

    @property
    def title(self) -> str:
        names = self.test_suite.names
        return f"The suite {code(names[-1])}" if names else "The run"

    def unshown_failures(self) -> Failure | None:
        """Totals may be all that tells of a failure, as when a Go package does not compile."""
        if self._failures + self._errors <= self.failures_shown:
            return None
        totals = ((self._failures, "failure"), (self._errors, "error"))
        claim = " and ".join(count(number, noun) for number, noun in totals if number)
        shown = f"only {self.failures_shown:,}" if self.failures_shown else "none"
        return Failure(f"{self.title} counts {claim}, but its test cases show {shown}.", "")

    def absorb(self, inner: "_OpenSuite") -> None:
        """Take in an inner suite's figures, so that what was said of it is not said again."""
        self.failures_shown += max(inner.failures_shown, inner._failures + inner._errors)
        if inner.seconds is not None and not self._timed:
            self.seconds = (self.seconds or 0) + inner.seconds

    def mark_subtest_skips(self, results: list[TestResult]) -> None:
        """Note where each case skipped, if the totals leave room for subtests that passed.

        pytest writes a subtest's skip as its test's, and counts the passes only in the totals.
        """
        if not self.skip_texts:
            return
        passes = self._tests - self._skipped - self._failures - self._errors
        shown = countOf(map(attrgetter("outcome"), results[self._first :]), _PASSED)
        for index, texts in self.skip_texts.items() if passes - shown > 1 else ():
            lines = [int(at[1]) if (at := _SKIP_LINE.search(text)) else 0 for text in texts]
            results[index] = results[index]._replace(skip_lines=tuple(lines))

    def hand_down_properties(self, results: list[TestResult]) -> None:
        """Give each case its suite's laws, and its level and violation unless it has its own."""
        handed = tuple(dict.fromkeys(one for one in self.properties if self._is_for_cases(*one)))
        if not handed:
            return

        @cache
        def joined(own: Properties) -> Properties:
            stated = {name for name, _ in own if name != "law"}
            return own + tuple(pair for pair in handed if pair[0] not in stated)

        for index in range(self._first, len(results)):
            results[index] = results[index]._replace(properties=joined(results[index].properties))

    def _is_for_cases(self, name: str, value: str) -> bool:
        if name == "level":  # Surefire lists every system property here
            return bool(_LEVEL.fullmatch(value))
        # pytest's one suite is the whole run, and any single test can set a property on it.
        return name != "docstring" and self.test_suite.names != ("pytest",)
