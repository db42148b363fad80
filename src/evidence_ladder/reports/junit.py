"""JUnit XML, in all the dialects that runners write.

The file is parsed a piece at a time, and each case is read and dropped once it is complete.
This module follows the suites and their totals. `junit_case` reads the cases.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, lru_cache, partial
from operator import attrgetter, countOf
from sys import intern
from xml.etree.ElementTree import Element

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
from evidence_ladder.reports.junit_case import read_case, read_failure, read_property, whole_number
from evidence_ladder.reports.stream import pieces_of, without_colours
from evidence_ladder.reports.xml import DEPTH_LIMIT, GrowingTree, made_legal, plain

_PIECE = 32 << 10  # so that a piece's elements are read while the processor's cache holds them
_SUITES = ("testsuites", "testsuite")
_OUTPUT = ("system-out", "system-err")
_ATTEMPTS = {
    tag.lower(): tag for tag in ("rerunFailure", "rerunError", "flakyFailure", "flakyError")
}
_WITH_TEXT = {"skipped", "failure", "error", "property", *_ATTEMPTS.values()}
_READ_WHOLE = {"testcase", *_OUTPUT, *_WITH_TEXT}
_TOTALS = "#totals"  # the element that stands for a comment of `node --test`

_PLAIN_ATTRIBUTES = {"classname", "name", "time"}
_PLAIN_DEFAULTS = TestResult("", "", Outcome.PASSED, TestSuite((), 0))[5:]
# Twice as quick as the constructor.
new_result: Callable[[tuple[object, ...]], TestResult] = partial(tuple.__new__, TestResult)

_JAVA_CLASS = re.compile(r"(?:\w+\.)*[A-Z][\w$]*")
_JAVA_REPORT = re.compile(rf"(?:^|/)TEST-({_JAVA_CLASS.pattern})\.xml$")
_NODE_TOTAL = re.compile(r"\s*(?:fail|cancelled) [1-9]\d*\s*")
_LEVEL = re.compile(r"\s*[Ll][1-3]\s*")
_SECONDS = re.compile(r"\d{1,12}(?:[.,]\d+)?", re.ASCII)


def read_junit(path: str, name: str) -> JUnitReport:
    """Read every case of a test report as written. `name` is what messages call the file."""
    shape = shape_of(path, name)
    if not isinstance(shape, Shape) or not shape.holds_tests:
        raise not_junit(name, shape)
    pieces = made_legal(pieces_of(path, name, _PIECE))
    if shape is Shape.JUNIT:
        return _JUnitReader(name).report(pieces)
    from evidence_ladder.reports.dotnet import read_dotnet

    return read_dotnet(shape, pieces, name)


class _JUnitReader(GrowingTree):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._results: list[TestResult] = []
        self._suite_failures: list[Failure] = []
        self._interrupted = False
        self._suites_seen = 0
        named = _JAVA_REPORT.search(name)
        self._java_class = named[1] if named else ""
        self._first_suite = ""
        self._run = _OpenSuite(TestSuite((), 0), "", 0, {})
        self._unfinished: dict[Element, _OpenSuite] = {}

    def report(self, pieces: Iterable[str]) -> JUnitReport:
        self.read(pieces)
        failures, seconds = tuple(self._suite_failures), self._run.seconds
        java_class = self._java_class or self._first_suite
        return JUnitReport(
            self.name,
            self._results,
            failures,
            self._interrupted,
            seconds,
            java_class=java_class if _JAVA_CLASS.fullmatch(java_class) else "",
        )

    def take_elements(self, is_complete: bool) -> None:
        self._take_children(self.document, self._run, 1, is_complete)

    def take_comment(self, text: str) -> None:
        """`node --test` gives its totals as comments, and a parent's own failure nowhere else."""
        if _NODE_TOTAL.fullmatch(text):
            self.builder.start(_TOTALS, {"text": text.strip()})
            self.builder.end(_TOTALS)

    def _take_children(
        self, parent: Element, suite: "_OpenSuite", depth: int, is_complete: bool
    ) -> None:
        """Read and remove the finished children, and what is finished within the last one."""
        finished = parent[:]
        if finished and depth > DEPTH_LIMIT:
            self.refuse_depth()
        unfinished = finished.pop() if finished and not is_complete else None
        del parent[: len(finished)]
        for child in self._after_plain_passes(finished, suite):
            self._take(child, suite, depth, is_complete=True)
        if unfinished is not None:
            self._take(unfinished, suite, depth, is_complete=False)

    def _after_plain_passes(
        self, elements: list[Element], suite: "_OpenSuite"
    ) -> Iterator[Element]:
        """Record the usual cases, which state no result, and yield every other element."""
        add, passed = self._results.append, Outcome.PASSED
        for element in elements:
            attributes = element.attrib
            is_plain = element.tag == "testcase" and attributes.keys() == _PLAIN_ATTRIBUTES
            if is_plain and (not len(element) or _has_only_output(element)):
                classname, name = attributes["classname"], attributes["name"]
                if "␛" not in name and "␛" not in classname:
                    fields = (intern(classname), name, passed, suite.test_suite, suite.file)
                    add(new_result(fields + _PLAIN_DEFAULTS))
                    continue
            yield element

    def _take(self, element: Element, suite: "_OpenSuite", depth: int, is_complete: bool) -> None:
        tag = _respell(element)
        if tag in _SUITES:
            self._take_suite(element, suite, depth, is_complete)
        elif tag == _TOTALS and depth == 2 and is_complete:
            self._take_totals(element.attrib["text"])
        elif tag not in _READ_WHOLE:
            self._take_children(element, suite, depth + 1, is_complete)
        elif is_complete and tag == "testcase":
            self._take_case(element, suite, depth)
        elif is_complete and tag in ("property", "failure", "error"):
            self._flatten(element, depth)
            self._take_suites_own(element, suite)

    def _take_suites_own(self, element: Element, suite: "_OpenSuite") -> None:
        """Take a property or a failure that is in no case."""
        if element.tag == "property":
            suite.add_property(*read_property(element))
            return
        message, text = read_failure(element)
        suite.failures_shown += 1
        outside = f"{suite.title} failed outside any test."
        self._suite_failures.append(Failure(message or outside, text))

    def _take_suite(
        self, element: Element, outer: "_OpenSuite", depth: int, is_complete: bool
    ) -> None:
        suite = self._unfinished.pop(element, None) or self._open_suite(element, outer)
        self._take_children(element, suite, depth + 1, is_complete)
        if not is_complete:
            self._unfinished[element] = suite
            return
        if failure := suite.unshown_failures():
            self._suite_failures.append(failure)
        suite.hand_down_properties(self._results)
        suite.mark_subtest_skips(self._results)
        outer.absorb(suite)

    def _open_suite(self, element: Element, outer: "_OpenSuite") -> "_OpenSuite":
        names = outer.test_suite.names
        if element.tag == "testsuite" and (name := without_colours(element.get("name", ""))):
            names += (name,)
            self._first_suite = self._first_suite or name
        self._suites_seen += 1
        file = element.get("file") or element.get("filepath") or outer.file
        test_suite = TestSuite(
            names,
            self._suites_seen,
            java_class=self._java_class,
            package=element.get("package", ""),
        )
        return _OpenSuite(test_suite, file, len(self._results), element.attrib)

    def _take_case(self, element: Element, suite: "_OpenSuite", depth: int) -> None:
        inner = self._tidy(element, depth)
        case = read_case(element, suite.test_suite, suite.file)
        self._interrupted |= "name" not in element.attrib
        suite.failures_shown += case.failures
        if case.skip_lines:
            suite.skip_lines[len(self._results)] = case.skip_lines
        self._results.append(case.result)
        for child in inner:
            self._take(child, suite, depth + 1, is_complete=True)

    def _tidy(self, parent: Element, depth: int) -> list[Element]:
        """Remove what junitparser would take for the case's own: output, and inner cases.

        Return the inner cases and suites.
        """
        if depth >= DEPTH_LIMIT and len(parent):
            self.refuse_depth()
        own, inner = [], []
        for child in parent[:]:
            tag = _respell(child)
            if tag == "testcase" or tag in _SUITES:
                inner.append(child)
            elif tag in _WITH_TEXT:
                self._flatten(child, depth + 1)
                own.append(child)
            elif tag not in _OUTPUT:
                inner += self._tidy(child, depth + 1)
                own.append(child)
        if len(own) < len(parent):
            parent[:] = own
        return inner

    def _flatten(self, element: Element, depth: int) -> None:
        """Replace the element's children by their text, but leave out captured output."""
        if not len(element):
            return
        if depth >= DEPTH_LIMIT:
            self.refuse_depth()
        texts = [element.text]
        for child in element:
            if _respell(child) not in _OUTPUT:
                self._flatten(child, depth + 1)
                texts.append(child.text)
            texts.append(child.tail)
        element.text = "".join(filter(None, texts))
        del element[:]

    def _take_totals(self, text: str) -> None:
        is_shown = self._suite_failures or any(case.outcome in FAILING for case in self._results)
        if not is_shown:
            message = f"The run's totals say {code(text)}, but no test case shows it."
            self._suite_failures.append(Failure(message, ""))


def _has_only_output(case: Element) -> bool:
    return len(case) <= 2 and case[0].tag in _OUTPUT and case[-1].tag in _OUTPUT


def _respell(element: Element) -> str:
    """Spell the tag and the attributes' names as junitparser expects, and return the tag."""
    element.tag = tag = _usual_tag(element.tag)
    if (names := element.keys()) and not "".join(names).islower():
        element.attrib = {name.lower(): value for name, value in element.items()}
    return tag


@lru_cache(256)
def _usual_tag(tag: str) -> str:
    return _ATTEMPTS.get(plain(tag), plain(tag))


class _OpenSuite:
    """What is gathered of a <testsuite> or <testsuites> until it closes."""

    def __init__(
        self, test_suite: TestSuite, file: str, first: int, attributes: Mapping[str, str]
    ) -> None:
        self.test_suite = test_suite
        self.file = file
        self.failures_shown = 0
        self.skip_lines: dict[int, tuple[int, ...]] = {}  # by the case's place in the results
        self.properties: list[tuple[str, str]] = []
        self._first = first  # the place of its first result
        self._tests, self._skipped, self._failures, self._errors = (
            whole_number(attributes.get(key, "")) or 0
            for key in ("tests", "skipped", "failures", "errors")
        )
        time = _SECONDS.fullmatch(attributes.get("time", ""))
        self._timed = bool(time)
        self.seconds = float(time[0].replace(",", ".")) if time else None

    @property
    def title(self) -> str:
        names = self.test_suite.names
        return f"The suite {code(names[-1])}" if names else "The run"

    def add_property(self, name: str, value: str) -> None:
        if name == "go.version":  # as gotestsum writes, before the cases
            self.test_suite = self.test_suite._replace(repeats_are_retries=True)
        elif name in PROPERTY_NAMES:
            self.properties.append((name, value))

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
        if not self.skip_lines:
            return
        passes = self._tests - self._skipped - self._failures - self._errors
        shown = countOf(map(attrgetter("outcome"), results[self._first :]), Outcome.PASSED)
        if passes - shown <= 1:
            return
        for index, lines in self.skip_lines.items():
            results[index] = results[index]._replace(skip_lines=lines)

    def hand_down_properties(self, results: list[TestResult]) -> None:
        """Give each case its suite's laws, and its level and violation unless it has its own."""
        handed = tuple(dict.fromkeys(pair for pair in self.properties if self._is_for_cases(*pair)))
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
