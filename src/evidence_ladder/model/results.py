"""What a test report says, as written: nothing is merged or mapped yet."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERRORED = "errored"
    SKIPPED = "skipped"
    FLAKY = "flaky"


FAILING = (Outcome.FAILED, Outcome.ERRORED)


class Failure(NamedTuple):
    """Both texts are free of colour codes, and cut to a bounded length."""

    message: str
    text: str


Properties = tuple[tuple[str, str], ...]
PROPERTY_NAMES = ("law", "level", "violation", "docstring")  # those that are read
TAG = "tag"  # the property that stands for a category of .NET's
METHOD = "method"  # and for the method of a test that is shown under another name


ALL_SUBTESTS = -1  # among the lines of skips: the test passed, and all of its subtests skipped


class TestSuite(NamedTuple):
    """One <testsuite> element, shared by the cases directly in it."""

    names: tuple[str, ...]  # its own and those of the suites around it, outermost first
    number: int  # tells apart two elements of one report that have the same names
    repeats_are_retries: bool = False  # its runner writes each attempt of a test as a case
    java_class: str = ""  # from a file name such as TEST-shop.StockTest$Empty.xml
    package: str = ""  # Ginkgo's, as the full path of its folder


class TestResult(NamedTuple):
    """One <testcase> element."""

    classname: str
    name: str
    outcome: Outcome
    suite: TestSuite
    file: str = ""  # its own attribute, else the nearest suite's
    line: int | None = None
    properties: Properties = ()  # only those named above, in lower case
    failure: Failure | None = None
    skip_reason: str = ""
    skip_lines: tuple[int, ...] = ()  # where it skipped, if only some of its subtests may have


class JUnitReport(NamedTuple):
    path: str
    results: Sequence[TestResult]
    suite_failures: tuple[Failure, ...] = ()  # of a suite or of the run, which no case shows
    interrupted: bool = False  # it holds a case with no name
    seconds: float | None = None
    format: str = "junit"
    java_class: str = ""  # the class that it is the report of, by its file name or its one suite
