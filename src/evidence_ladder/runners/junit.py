"""Writing JUnit for what has no writer of its own: FiveAM, and faults outside any test."""

# Part of junitparser has no annotations.
# mypy: allow-untyped-calls

import io
import re
from collections.abc import Iterable, Sequence

from junitparser import Error, Failure, JUnitXml, Properties, Property, Skipped, TestCase, TestSuite

from evidence_ladder.model import results
from evidence_ladder.model.results import FAILING, Outcome
from evidence_ladder.repo.files import write_atomically
from evidence_ladder.runners.lisp_results import LispTest

_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def plain(text: str) -> str:
    """Without colour codes, or characters that XML cannot hold."""
    return _NOT_XML.sub("\ufffd", _COLOUR.sub("", text))


def write_faults(path: str, name: str, faults: Iterable[results.Failure]) -> None:
    """Errors directly in the suite: they fail a `check`, and are not counted as tests."""
    suite = TestSuite(plain(name))
    for fault in faults:
        suite.append(_result(Error, fault.message, fault.text))
    _write(path, suite)


def write_lisp_tests(path: str, name: str, tests: Sequence[LispTest]) -> None:
    """Another suite's test is that suite's to report, unless it failed here as a dependency."""
    shown = (test for test in tests if test.own or _reasons(test, *FAILING))
    suite = TestSuite(plain(f"fiveam {name}"))  # the linker knows Lisp's names by this prefix
    suite.add_testcases([_lisp_case(test) for test in shown])
    _write(path, suite)


def _lisp_case(test: LispTest) -> TestCase:
    classname = ".".join(suite.name for suite in test.suites) or test.testable.package
    case = TestCase(plain(test.testable.name), plain(classname))
    if test.place:
        # junitparser has no attribute for either.
        case._elem.set("file", plain(test.place.file))
        if test.place.line:
            case._elem.set("line", str(test.place.line))
    properties = Properties()
    for testable in (*test.suites, test.testable):
        for line in filter(None, map(str.strip, testable.docstring.splitlines())):
            properties.add_property(Property("docstring", plain(line)))
    if any(check.signals for check in test.checks):
        properties.add_property(Property("violation", "true"))
    case.append(properties)
    if failed := _reasons(test, *FAILING):
        kind = Error if _reasons(test, Outcome.ERRORED) else Failure
        case.result = [_result(kind, " ".join(failed[0].split()), "\n\n".join(failed))]
    elif skipped := _reasons(test, Outcome.SKIPPED):
        case.result = [Skipped(plain(skipped[0]))]
    elif not test.checks:
        case.result = [Skipped("It made no check.")]
    return case


def _reasons(test: LispTest, *outcomes: Outcome) -> list[str]:
    return [check.reason for check in test.checks if check.outcome in outcomes]


def _result(kind: type[Error | Failure], message: str, text: str) -> Error | Failure:
    result = kind(plain(message))
    result.text = plain(text)
    return result


def _write(path: str, suite: TestSuite) -> None:
    report = JUnitXml()
    report.add_testsuite(suite)
    data = io.BytesIO()
    report.write(data)
    write_atomically(path, data.getvalue().decode())
