"""Merging the repeats of one test, from shards, a matrix or retries, into one outcome."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from evidence_ladder.model.results import Failure, JUnitReport, Outcome, TestResult
from evidence_ladder.model.verdict import TestCounts

_WORST_FIRST = (Outcome.ERRORED, Outcome.FAILED, Outcome.FLAKY, Outcome.PASSED, Outcome.SKIPPED)
NODE_CLASSNAME = "test"  # of every test that `node --test` reports
_SCRIPT = re.compile(r"(?:(?:/|[A-Za-z]:\\).*|\S+)\.[cm]?[jt]sx?")


class MergedTest(NamedTuple):
    result: TestResult  # its worst repeat, with the merged outcome and all their properties
    reports: tuple[str, ...]  # those that ran it, else that skipped it; first that of `result`
    runs: int = 1  # the most times that one report ran it

    @property
    def classname(self) -> str:
        return self.result.classname

    @property
    def name(self) -> str:
        return self.result.name

    @property
    def id(self) -> str:
        return f"{self.classname}::{self.name}" if self.classname else self.name

    @property
    def outcome(self) -> Outcome:
        return self.result.outcome

    @property
    def failure(self) -> Failure | None:
        return self.result.failure


# Twice as quick as the constructor.
_new_test: Callable[[tuple[object, ...]], MergedTest] = partial(tuple.__new__, MergedTest)


class TestClass(NamedTuple):
    """Tests that share a file and a class, which is most of what linking has to look at."""

    file: str  # for Go, the package's folder until the sources tell more; empty if unknown
    classname: str
    describes: tuple[str, ...]  # the suites, where they stand in for a class
    tests: dict[str, MergedTest]


Locate = Callable[[str, TestResult], str]  # a report's path and one of its cases, to a file


def merge_by_class(reports: Sequence[JUnitReport], locate: Locate) -> list[TestClass]:
    classes: dict[tuple[str, str, tuple[str, ...]], dict[str, MergedTest]] = {}
    repeats: dict[tuple[int, str], list[MergedTest]] = {}
    for report in sorted(reports, key=lambda report: report.path):
        origin = (report.path,)
        previous = None
        tests: dict[str, MergedTest] = {}
        for result in report.results:
            # Neighbours mostly share a class. With none, pytest's `name` is a whole module.
            owner = (result.classname or result.name, result.suite, result.file)
            if owner != previous:
                previous = owner
                key = (locate(report.path, result), result.classname, _describes(result))
                tests = classes.setdefault(key, {})
            test = _new_test((result, origin, 1))
            first = tests.setdefault(result.name, test)
            if first is not test:
                repeats.setdefault((id(tests), result.name), [first]).append(test)
    by_identity = {id(tests): tests for tests in classes.values()}
    for (identity, name), group in repeats.items():
        by_identity[identity][name] = _merged(group)
    merged = [TestClass(*key, tests) for key, tests in classes.items()]
    for test_class in merged:
        _discount_empty_passes(test_class)
    return merged


def merge_reports(reports: Sequence[JUnitReport]) -> list[MergedTest]:
    """For callers that have no need to know where in the repository a test is."""
    classes = merge_by_class(reports, lambda _, result: result.file)
    return [test for test_class in classes for test in test_class.tests.values()]


def count_tests(tests: Iterable[MergedTest]) -> TestCounts:
    outcomes = Counter([test.result.outcome for test in tests])
    return TestCounts(outcomes.total(), **{key.value: n for key, n in outcomes.items()})


def stands_for_a_file(result: TestResult) -> bool:
    """`node --test` reports a file in which no test finished as one case, named for the file."""
    return result.classname == NODE_CLASSNAME and bool(_SCRIPT.fullmatch(result.name))


def _describes(result: TestResult) -> tuple[str, ...]:
    if result.classname == NODE_CLASSNAME or not (result.classname or _is_pytest(result)):
        return result.suite.names
    return ()


def _is_pytest(result: TestResult) -> bool:
    """The suite's name can be set, so the shape of the names counts too."""
    return "pytest" in result.suite.names or (
        result.name.startswith("test_")
        and not result.file.endswith(".php")
        and result.classname != NODE_CLASSNAME
        and any(part.startswith("test") for part in result.classname.split("."))
        and result.classname.replace(".", "_").isidentifier()
    )


def _merged(repeats: list[MergedTest]) -> MergedTest:
    by_suite: dict[tuple[str, int], list[MergedTest]] = {}
    for test in repeats:
        by_suite.setdefault((test.reports[0], test.result.suite.number), []).append(test)
    attempts = [test for group in by_suite.values() for test in _less_retries(group)]
    worst = min(attempts, key=lambda test: _WORST_FIRST.index(test.outcome))
    properties = dict.fromkeys(pair for test in repeats for pair in test.result.properties)
    ran = [test for test in repeats if test.outcome is not Outcome.SKIPPED]
    reports = dict.fromkeys(test.reports[0] for test in (worst, *(ran or repeats)))
    runs = Counter(test.reports[0] for test in ran)
    return MergedTest(
        worst.result._replace(properties=tuple(properties)),
        tuple(reports),
        max(runs.values(), default=0),
    )


def _less_retries(in_one_suite: list[MergedTest]) -> list[MergedTest]:
    """pytest-rerunfailures writes each failed attempt as a clean case before the last one."""
    *earlier, last = in_one_suite
    if not earlier or not _is_pytest(last.result):
        return in_one_suite
    if last.outcome is Outcome.PASSED:
        last = _with_outcome(last, Outcome.FLAKY)
    return [*(test for test in earlier if test.outcome is not Outcome.PASSED), last]


def _discount_empty_passes(test_class: TestClass) -> None:
    """Some runners report a pass for a container in which nothing ran. That is a skip."""
    tests = test_class.tests
    if test_class.classname == NODE_CLASSNAME:
        empty = {name for name, test in tests.items() if stands_for_a_file(test.result)}
    elif next(iter(tests)).startswith(("Test", "Fuzz", "Example")):
        empty = _go_parents_of_skips(tests)
    else:
        return
    for name in empty:
        if tests[name].outcome is Outcome.PASSED:
            tests[name] = _with_outcome(tests[name], Outcome.SKIPPED)


def _go_parents_of_skips(tests: dict[str, MergedTest]) -> set[str]:
    ancestors = {name: [name[: at.start()] for at in re.finditer("/", name)] for name in tests}
    parents = {parent for above in ancestors.values() for parent in above if parent in tests}
    leaves_that_ran = (
        name
        for name, test in tests.items()
        if name not in parents and test.outcome is not Outcome.SKIPPED
    )
    return parents.difference(*(ancestors[name] for name in leaves_that_ran))


def _with_outcome(test: MergedTest, outcome: Outcome) -> MergedTest:
    return test._replace(result=test.result._replace(outcome=outcome))
