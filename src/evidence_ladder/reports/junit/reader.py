"""One pass over a JUnit report's elements."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from sys import intern

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.results import (
    FAILING,
    Failure,
    JUnitReport,
    Outcome,
    TestResult,
    TestSuite,
)
from evidence_ladder.model.words import code
from evidence_ladder.reports.colours import without_colours
from evidence_ladder.reports.junit.elements import (
    PROPERTY_NAMES,
    Case,
    Excerpt,
    Suite,
    excerpt,
)
from evidence_ladder.reports.junit.skim import NotSkimmable, Skimmer
from evidence_ladder.reports.xml import DEPTH_LIMIT, Attributes, Closer, Document, Opener

_NODE_TOTAL = re.compile(r"\s*(?:fail|cancelled) [1-9]\d*\s*")
_PASSED = Outcome.PASSED
_new_result: Callable[[tuple[object, ...]], TestResult] = partial(tuple.__new__, TestResult)


class Reader:
    def __init__(self, name: str) -> None:
        self._results: list[TestResult] = []
        self._faults: list[Failure] = []
        self._interrupted = False
        self._told = False  # whether a comment has claimed a failure
        self._suites_seen = 0
        self._suite = Suite(TestSuite((), 0), "", 0, {})
        # The open cases. Most never hold more than their attributes, and need no Case.
        self._cases: list[int | Case] = []
        self._document = Document(name)
        self._document.listen_for_comments(self._comment)
        self._openers: dict[str, Opener] = {
            "testsuites": partial(self._open_suite, False),
            "testsuite": partial(self._open_suite, True),
            "testcase": self._open_case,
            "error": partial(self._open_failure, Outcome.ERRORED),
            "failure": partial(self._open_failure, Outcome.FAILED),
            "rerunerror": partial(self._open_attempt, Outcome.FAILED),
            "rerunfailure": partial(self._open_attempt, Outcome.FAILED),
            "flakyerror": partial(self._open_attempt, Outcome.FLAKY),
            "flakyfailure": partial(self._open_attempt, Outcome.FLAKY),
            "skipped": self._open_skip,
            "property": self._open_property,
            "system-out": self._open_output,
            "system-err": self._open_output,
        }
        self._resume()

    def read(self, pieces: Iterable[str]) -> JUnitReport:
        self._document.read(pieces)
        return JUnitReport(
            self._document.name,
            self._results,
            tuple(self._faults),
            self._interrupted,
            self._suite.seconds,
        )

    def skim(self, pieces: Iterable[str]) -> JUnitReport:
        """As `read`, but quicker. It raises NotSkimmable unless it is sure of the same result."""
        skimmer = Skimmer()
        self._document.listen_for_instructions(lambda one: self._add_passes(skimmer.take(one)))
        try:
            report = self.read(skimmer.skimmed(pieces))
        except UnusableInput:
            raise NotSkimmable from None  # the message needs the text's own lines
        skimmer.finish()
        return report

    def _add_passes(self, passes: Iterable[tuple[str, str]]) -> None:
        document = self._document
        if document.openers is not self._openers or not 0 < document.depth < DEPTH_LIMIT:
            raise NotSkimmable
        suite, file = self._suite.test_suite, self._suite.file
        self._results += [
            _new_result((intern(classname), name, _PASSED, suite, file, None, (), None, ""))
            for classname, name in passes
        ]

    def _open_suite(self, named: bool, attributes: Attributes) -> Closer:
        outer = self._suite
        name = without_colours(attributes.get("name", "")) if named else ""
        names = (*outer.test_suite.names, name) if name else outer.test_suite.names
        self._suites_seen += 1
        self._suite = Suite(
            TestSuite(names, self._suites_seen),
            attributes.get("file") or attributes.get("filepath") or outer.file,
            len(self._results),
            attributes,
        )
        return partial(self._close_suite, outer)

    def _close_suite(self, outer: Suite) -> None:
        suite, self._suite = self._suite, outer
        if fault := suite.unshown_failures():
            self._faults.append(fault)
        suite.hand_down_properties(self._results)
        outer.absorb(suite)

    def _open_case(self, attributes: Attributes) -> Closer:
        """The case is recorded as a pass, and amended if there is more to it."""
        name = attributes.get("name")
        classname = attributes.get("classname")
        is_plain = len(attributes) == 3 and "time" in attributes
        if name is None or classname is None:
            self._interrupted |= name is None
            name, classname, is_plain = name or "", classname or attributes.get("class", ""), False
        if "␛" in name or "␛" in classname:
            name, classname = without_colours(name), without_colours(classname)
        suite, results = self._suite, self._results
        self._cases.append(len(results))
        results.append(
            _new_result(
                (intern(classname), name, _PASSED, suite.test_suite, suite.file, None, (), None, "")
            )
        )
        if not is_plain:
            self._case().take_attributes(attributes)
        return self._close_case

    def _close_case(self) -> None:
        case = self._cases.pop()
        if not isinstance(case, int):
            self._results[case.index] = case.amend(self._results[case.index])
            self._suite.failures_shown += case.failures_shown

    def _case(self) -> Case:
        case = self._cases[-1]
        if isinstance(case, int):
            case = self._cases[-1] = Case(case)
        return case

    def _open_failure(self, outcome: Outcome, attributes: Attributes) -> Closer:
        message = excerpt(attributes.get("message") or "")
        if self._cases:
            return self._capture(lambda text: self._case().fail(outcome, Failure(message, text)))
        self._suite.failures_shown += 1
        message = message or f"{self._suite.title} failed outside any test."
        return self._capture(lambda text: self._faults.append(Failure(message, text)))

    def _open_attempt(self, outcome: Outcome, attributes: Attributes) -> Closer:
        """A failed attempt of a test that Surefire or nextest retried. It holds captured output."""
        if self._cases:
            self._case().fail(outcome, Failure(excerpt(attributes.get("message", "")), ""))
        return self._open_output(attributes)

    def _open_skip(self, attributes: Attributes) -> None:
        if self._cases:
            self._case().skip(attributes.get("type", ""), attributes.get("message", ""))

    def _open_property(self, attributes: Attributes) -> Closer | None:
        name = attributes.get("name", "").strip().lower()
        if name not in PROPERTY_NAMES:
            return None
        properties = self._case().properties if self._cases else self._suite.properties
        if "value" not in attributes:
            return self._capture(lambda text: properties.append((intern(name), text)))
        properties.append((intern(name), intern(attributes["value"])))
        return None

    def _open_output(self, _: Attributes) -> Closer:
        """What a test printed says nothing, even if it looks like markup."""
        self._document.openers = {}
        return self._resume

    def _resume(self) -> None:
        self._document.openers = self._openers

    def _capture(self, take: Callable[[str], object]) -> Closer:
        """Hand the element's text to `take` when it closes."""
        text = Excerpt()

        def mute(_: Attributes) -> Closer:
            self._document.listen(None)
            return partial(self._document.listen, text.add)

        def close() -> None:
            self._document.listen(None)
            self._resume()
            take(str(text))

        self._document.openers = {"system-out": mute, "system-err": mute}
        self._document.listen(text.add)
        return close

    def _comment(self, text: str) -> None:
        """`node --test` gives its totals as comments, and a parent's own failure nowhere else."""
        if self._document.depth != 1 or not _NODE_TOTAL.fullmatch(text) or self._told:
            return
        self._told = True
        if not self._faults and not any(result.outcome in FAILING for result in self._results):
            message = f"The run's totals say {code(text.strip())}, but no test case shows it."
            self._faults.append(Failure(message, ""))
