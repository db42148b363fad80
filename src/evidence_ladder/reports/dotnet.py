"""The test reports of .NET: Visual Studio's TRX, and NUnit 3's and xUnit.net's own XML."""

from collections.abc import Iterable
from sys import intern

from evidence_ladder.model.results import (
    FAILING,
    METHOD,
    PROPERTY_NAMES,
    TAG,
    Failure,
    JUnitReport,
    Outcome,
    TestResult,
    TestSuite,
)
from evidence_ladder.model.words import code
from evidence_ladder.reports.formats import Shape
from evidence_ladder.reports.stream import without_colours
from evidence_ladder.reports.xml import Attributes, Closer, Opener, XmlStream

# Any other outcome, such as inconclusive, not executed or a warning, is a skip.
_OUTCOMES = {
    **dict.fromkeys(("pass", "passed", "passedbutrunaborted"), Outcome.PASSED),
    **dict.fromkeys(("fail", "failed"), Outcome.FAILED),
    **dict.fromkeys(
        ("error", "timeout", "aborted", "notrunnable", "disconnected"), Outcome.ERRORED
    ),
}
_REASON_LIMIT = 200
_ONE_SUITE = TestSuite((), 0)


def read_dotnet(shape: Shape, pieces: Iterable[str], name: str) -> JUnitReport:
    reader = {Shape.TRX: _Trx, Shape.NUNIT: _NUnit, Shape.XUNIT: _XUnit}[shape](name)
    reader.xml.read(pieces)
    results = reader.results()
    return JUnitReport(name, results, tuple(reader.suite_failures), format=shape.name.lower())


def _outcome(text: str) -> Outcome:
    return _OUTCOMES.get(text.partition("(")[0].strip().lower(), Outcome.SKIPPED)


class _Entry:
    """An element that may hold a message, a stack trace and properties: a test, or a suite."""

    __slots__ = ("classname", "message", "method", "name", "outcome", "properties", "stack")

    def __init__(self, name: str = "", outcome: Outcome = Outcome.PASSED) -> None:
        self.name, self.outcome = without_colours(name), outcome
        self.classname = self.method = self.message = self.stack = ""
        self.properties: tuple[tuple[str, str], ...] = ()

    def add_property(self, name: str, value: str) -> None:
        name = name.strip().lower()
        if name in ("category", "testcategory") or name in PROPERTY_NAMES:
            self.properties += ((intern(name) if name in PROPERTY_NAMES else TAG, intern(value)),)

    def inherit(self, outer: "_Entry") -> None:
        """Take a suite's laws and categories, and its level and violation unless it has its own."""
        own = {name for name, _ in self.properties} - {"law", TAG}
        self.properties += tuple(pair for pair in outer.properties if pair[0] not in own)

    def result(self) -> TestResult:
        name = self.name.removeprefix(f"{self.classname}.")
        renamed = ((METHOD, self.method),) if not name.startswith(self.method) else ()
        return TestResult(
            intern(self.classname),
            name,
            self.outcome,
            _ONE_SUITE,
            properties=self.properties + renamed,
            failure=Failure(self.message, self.stack) if self.outcome in FAILING else None,
            skip_reason=self.message[:_REASON_LIMIT] if self.outcome is Outcome.SKIPPED else "",
        )


class _DotnetReader:
    """What the three formats share: texts belong to the innermost open entry."""

    def __init__(self, name: str) -> None:
        self.xml = XmlStream(name)
        self.suite_failures: list[Failure] = []
        self._tests: list[_Entry] = []
        self._open = [_Entry()]

    def results(self) -> list[TestResult]:
        return [test.result() for test in self._tests]

    def _enter(self, entry: _Entry) -> Closer:
        self._open.append(entry)
        return self._open.pop

    def _text_as(self, field: str) -> Opener:
        """An opener that keeps an element's text in a field of the open entry; the first stays."""

        def keep(text: str) -> None:
            setattr(self._open[-1], field, getattr(self._open[-1], field) or text)

        return lambda _: self.xml.capture(keep)

    def _open_property(self, attributes: Attributes) -> None:
        self._open[-1].add_property(attributes.get("name", ""), attributes.get("value", ""))

    def _open_run(self, failed: bool) -> Closer:
        """Open an element that may claim a failure which none of its tests shows."""
        run, first, said = _Entry(), len(self._tests), len(self.suite_failures)
        self._open.append(run)

        def close() -> None:
            self._open.pop()
            if failed and not self._shows_failure(first, said):
                message = run.message or "The run failed, but none of its tests did."
                self.suite_failures.append(Failure(message, run.stack))

        return close

    def _shows_failure(self, first_test: int, first_suite_failure: int) -> bool:
        tests = (self._tests[index] for index in range(first_test, len(self._tests)))
        is_said = len(self.suite_failures) > first_suite_failure
        return is_said or any(test.outcome in FAILING for test in tests)


class _Trx(_DotnetReader):
    """Results and definitions are two lists, in either order, tied by the test's id."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._ids: list[str] = []  # of each test in `_tests`
        self._definitions: dict[str, _Entry] = {}
        self._summary = _Entry()
        self._key = ""
        self.xml.openers = {
            "unittestresult": self._open_result,
            "message": self._text_as("message"),
            "stacktrace": self._text_as("stack"),
            "unittest": self._open_definition,
            "testmethod": self._open_method,
            "testcategoryitem": self._open_category,
            "key": lambda _: self.xml.capture(lambda text: setattr(self, "_key", text)),
            "value": lambda _: self.xml.capture(self._add_value),
            "resultsummary": self._open_summary,
            "runinfo": self._open_run_info,
            "textmessages": self.xml.ignore_content,
        }

    def results(self) -> list[TestResult]:
        for test, id in zip(self._tests, self._ids, strict=True):
            if known := self._definitions.get(id):
                test.classname, test.method = known.classname, known.method
                test.properties = known.properties
        if self._summary.outcome in FAILING and not self._shows_failure(0, 0):
            message = self._summary.message or "The run failed, but none of its tests did."
            self.suite_failures.append(Failure(message, ""))
        return super().results()

    def _open_result(self, attributes: Attributes) -> Closer:
        test = _Entry(attributes.get("testname", ""), _outcome(attributes.get("outcome", "")))
        first = len(self._tests)
        self._open.append(test)

        def close() -> None:
            """A data-driven test holds its rows, and counts only for a failure that they lack."""
            self._open.pop()
            has_rows = len(self._tests) > first
            hidden = test.outcome in FAILING and not self._shows_failure(first, 0)
            if hidden or not has_rows:
                self._tests.append(test)
                self._ids.append(attributes.get("testid", ""))

        return close

    def _open_definition(self, attributes: Attributes) -> Closer:
        return self._enter(self._definitions.setdefault(attributes.get("id", ""), _Entry()))

    def _open_method(self, attributes: Attributes) -> None:
        definition = self._open[-1]
        definition.classname = attributes.get("classname", "").partition(", ")[0]  # its assembly
        definition.method = attributes.get("name", "").removeprefix(f"{definition.classname}.")

    def _open_category(self, attributes: Attributes) -> None:
        self._open[-1].add_property("category", attributes.get("testcategory", ""))

    def _add_value(self, text: str) -> None:
        self._open[-1].add_property(self._key, text)

    def _open_summary(self, attributes: Attributes) -> None:
        self._summary.outcome = _outcome(attributes.get("outcome", ""))

    def _open_run_info(self, attributes: Attributes) -> Closer | None:
        if _outcome(attributes.get("outcome", "")) not in FAILING or self._summary.message:
            return None
        return self.xml.capture(lambda text: setattr(self._summary, "message", text))


class _NUnit(_DotnetReader):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.xml.openers = {
            "test-run": lambda run: self._open_run(_outcome(run.get("result", "")) in FAILING),
            "test-suite": self._open_suite,
            "test-case": self._open_case,
            "property": self._open_property,
            "message": self._text_as("message"),
            "stack-trace": self._text_as("stack"),
            **dict.fromkeys(("output", "filter"), self.xml.ignore_content),
        }

    def _open_suite(self, attributes: Attributes) -> Closer:
        suite = _Entry(attributes.get("name", ""), _outcome(attributes.get("result", "")))
        first, said = len(self._tests), len(self.suite_failures)
        self._open.append(suite)

        def close() -> None:
            self._open.pop()
            if suite.properties:
                for test in self._tests[first:]:
                    test.inherit(suite)
            is_own = attributes.get("site") == "TearDown"
            if suite.outcome in FAILING and (is_own or not self._shows_failure(first, said)):
                message = f"The suite {code(suite.name)} failed: {suite.message}"
                self.suite_failures.append(Failure(message, suite.stack))

        return close

    def _open_case(self, attributes: Attributes) -> Closer:
        test = _Entry(attributes.get("name", ""), _outcome(attributes.get("result", "")))
        if test.outcome is Outcome.FAILED and attributes.get("label"):  # Error, Invalid, Cancelled
            test.outcome = Outcome.ERRORED
        test.classname = attributes.get("classname", "")
        test.method = attributes.get("methodname", "")
        self._tests.append(test)
        return self._enter(test)


class _XUnit(_DotnetReader):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.xml.openers = {
            "assembly": self._open_assembly,
            "test": self._open_test,
            "error": self._open_error,
            "trait": self._open_property,
            "message": self._text_as("message"),
            "reason": self._text_as("message"),
            "stack-trace": self._text_as("stack"),
            "output": self.xml.ignore_content,
        }

    def _open_assembly(self, attributes: Attributes) -> Closer:
        totals = (attributes.get(key, "") for key in ("failed", "errors"))
        return self._open_run(any(total.strip("0 ") for total in totals))

    def _open_test(self, attributes: Attributes) -> Closer:
        test = _Entry(attributes.get("name", ""), _outcome(attributes.get("result", "")))
        test.classname, test.method = attributes.get("type", ""), attributes.get("method", "")
        self._tests.append(test)
        return self._enter(test)

    def _open_error(self, attributes: Attributes) -> Closer:
        """A failure outside the tests, such as a fixture's cleanup."""
        error = _Entry(attributes.get("name") or attributes.get("type", ""))
        self._open.append(error)

        def close() -> None:
            self._open.pop()
            message = f"{code(error.name)} failed: {error.message}"
            self.suite_failures.append(Failure(message, error.stack))

        return close
