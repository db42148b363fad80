"""Merging the repeats of one test, from shards, a matrix or retries, into one outcome."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple, Protocol

from evidence_ladder.languages.naming import NODE_CLASSNAME, Address
from evidence_ladder.linking.locate import naming_of, stands_for_a_file
from evidence_ladder.model.results import ALL_SUBTESTS, Failure, JUnitReport, Outcome, TestResult

if TYPE_CHECKING:
    from evidence_ladder.model.verdict import TestCounts


_WORST_FIRST = (Outcome.ERRORED, Outcome.FAILED, Outcome.FLAKY, Outcome.PASSED, Outcome.SKIPPED)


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

    file: str  # a package's folder, ending in a slash, until the sources tell more; or empty
    classname: str
    describes: tuple[str, ...]  # the suites, where they stand in for a class
    tests: dict[str, MergedTest]

    @property
    def is_named_by_title(self) -> bool:
        """jest-junit gives a test's whole title as its class too, with spaces between the parts."""
        return self.classname in self.tests and self.classname != self.file

    @property
    def address(self) -> Address:
        if self.is_named_by_title:
            return Address(self.file, joint=" ")
        classname = self.classname or ("" if self.file else next(iter(self.tests)))
        return naming_of(self.file).address(self.file, classname, self.describes)


class Locate(Protocol):
    def __call__(self, report: str, *results: TestResult) -> str:
        """Find the file of some cases of a report."""


def merge_by_class(reports: Sequence[JUnitReport], locate: Locate) -> list[TestClass]:
    """Group the cases of all reports by file and class, with one test for each name."""
    classes: dict[tuple[str, str, tuple[str, ...]], dict[str, MergedTest]] = {}
    repeats: dict[tuple[int, str], list[MergedTest]] = {}
    for report in sorted(reports, key=lambda report: report.path):
        origin = (report.path,)
        for results in _neighbours(report.results):
            file = locate(report.path, *results)
            tests = classes.setdefault(
                (file, results[0].classname, _describes(results[0], file)), {}
            )
            for result in results:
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
    """Merge the tests without finding where in the repository each is."""
    classes = merge_by_class(reports, lambda report, *results: results[0].file)
    return [test for test_class in classes for test in test_class.tests.values()]


def count_tests(tests: Iterable[MergedTest]) -> "TestCounts":
    from evidence_ladder.model.verdict import TestCounts

    outcomes = Counter(map(attrgetter("result.outcome"), tests))
    return TestCounts(outcomes.total(), **{key.value: n for key, n in outcomes.items()})


def _neighbours(results: Iterable[TestResult]) -> Iterator[list[TestResult]]:
    """Runs of cases that are surely from one file."""
    for (classname, _, _), group in groupby(results, attrgetter("classname", "suite", "file")):
        run = list(group)
        # With no class, pytest's name is a whole module. nextest's class is a whole binary, and
        # its name starts with the module.
        if not classname:
            yield from ([result] for result in run)
        elif "::" in "".join(map(attrgetter("name"), run)):
            yield from (
                list(part) for _, part in groupby(run, lambda case: case.name.rpartition("::")[0])
            )
        else:
            yield run


def _describes(result: TestResult, file: str) -> tuple[str, ...]:
    if result.classname:
        return naming_of(file).describes(result)
    return () if _is_pytest(result) else result.suite.names


def _is_pytest(result: TestResult) -> bool:
    """Say if pytest wrote a case. Its suite's name can be set, so the names' shape counts too."""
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
    """Leave out the attempts that a retry made up for. A test that needed one is flaky."""
    *earlier, last = in_one_suite
    if last.result.suite.repeats_are_retries:
        failed = [test for test in in_one_suite if test.outcome is Outcome.FAILED]
        if failed and any(test.outcome is Outcome.PASSED for test in in_one_suite):
            return [_with_outcome(failed[0], Outcome.FLAKY)]
    # pytest-rerunfailures writes each failed attempt as a clean case before the last one.
    if not earlier or not _is_pytest(last.result):
        return in_one_suite
    if last.outcome is Outcome.PASSED:
        last = _with_outcome(last, Outcome.FLAKY)
    return [*(test for test in earlier if test.outcome is not Outcome.PASSED), last]


def _discount_empty_passes(test_class: TestClass) -> None:
    """Make a skip of the pass that some runners report for a container in which nothing ran."""
    tests = test_class.tests
    if test_class.classname == NODE_CLASSNAME:
        empty = {name for name, test in tests.items() if stands_for_a_file(test.result)}
    elif next(iter(tests)).startswith(("Test", "Fuzz", "Example")):
        empty = _go_parents_of_skips(tests)
    else:
        return
    for name in empty:
        if tests[name].outcome is Outcome.PASSED:
            result = tests[name].result._replace(
                outcome=Outcome.SKIPPED, skip_lines=(ALL_SUBTESTS,)
            )
            tests[name] = tests[name]._replace(result=result)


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
