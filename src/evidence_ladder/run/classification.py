"""Every test is in a suite, every suite says whether it is safe, and none leans on another."""

import re
from collections.abc import Iterator, Mapping, Sequence

from evidence_ladder.model.findings import Finding, Place
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.suite_rules import CROSS_SUITE_DEPENDENCY, UNCLASSIFIED_TESTS
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, count, some
from evidence_ladder.runners.attempt import Attempt
from evidence_ladder.runners.detect import holds, is_test_file, reads, runners_of
from evidence_ladder.runners.job import ListedTest

_MOST_NAMED = 10


def misclassified(
    tree: Tree, suites: Sequence[Suite], attempts: Mapping[str, Attempt]
) -> Iterator[Finding]:
    """`suites` are all of the manifest's, and `attempts` are of those that ran."""
    for suite in suites:
        if suite.safe is None:
            yield _unclassified(
                f"Suite {code(suite.name)} does not say whether it is `safe`, so it runs alone.",
                "Add `safe: true` if it shares no file, port or database, else `safe: false`.",
                suite.place,
            )
    if files := _files_in_no_suite(tree, suites, attempts):
        yield _unclassified(
            f"No suite runs {count(len(files), 'test file')}: {_listed(files)}.",
            "Add each to a suite's `paths`, or give it a suite of its own.",
            Place(files[0]),
            files,
        )
    systems = [
        (suite, attempt.ran.listed)
        for suite in suites
        if (attempt := attempts.get(suite.name)) and attempt.ran
    ]
    if left_out := _tests_in_no_suite(suites, systems):
        names = [test.name for test in left_out]
        yield _unclassified(
            f"No suite runs {count(len(names), 'FiveAM test')}: {_listed(names)}.",
            "Put each in a FiveAM suite that the manifest names. A second `def-suite` of one "
            "name drops the tests before it.",
            left_out[0].place,
            names,
        )
    for suite, tests in systems:
        yield from _crossings(suite, tests)


def _files_in_no_suite(
    tree: Tree, suites: Sequence[Suite], attempts: Mapping[str, Attempt]
) -> list[str]:
    # Only its report shows what a command with no `paths` runs.
    commands = [attempts.get(suite.name) for suite in suites if suite.run and not suite.paths]
    if not all(attempt and attempt.tests for attempt in commands):
        return []
    reported = {word for attempt in commands if attempt for word in _words(attempt)}
    by_test = [suite for suite in suites if suite.system]  # these list their tests themselves
    return [
        path
        for path in tree.paths
        if is_test_file(path)
        and not any(reads(suite, path) for suite in by_test)
        and not any(holds(suite, path) for suite in suites)
        and not any(runner.reported_as(path) in reported for runner in runners_of(path))
    ]


def _words(attempt: Attempt) -> set[str]:
    results = [test.result for test in attempt.tests]
    names = {name for one in results for name in (one.file, one.classname, *one.suite.names)}
    return {word for name in names for word in re.split(r"[./\\]", name)}


def _tests_in_no_suite(
    suites: Sequence[Suite], systems: Sequence[tuple[Suite, Sequence[ListedTest]]]
) -> list[ListedTest]:
    run = {test.id for _, tests in systems for test in tests if test.own}
    left_out = {
        test.id: test
        for loader, tests in systems
        for test in tests
        if test.place
        and test.id not in run
        and not any(_takes(suite, test, loader.system) for suite in suites)
    }
    return list(left_out.values())


def _takes(suite: Suite, test: ListedTest, system: str | None) -> bool:
    if not suite.suite:
        return suite.system == system
    return suite.suite.rpartition(":")[2].lower() in test.groups


def _crossings(suite: Suite, tests: Sequence[ListedTest]) -> Iterator[Finding]:
    for test in tests:
        if test.own and test.depends_on:
            yield CROSS_SUITE_DEPENDENCY.finding(
                f"{code(test.name)} depends on {_listed(test.depends_on)}, outside its "
                f"suite {code(suite.name)}.",
                "Move them into one suite, or share a fixture instead.",
                test.place,
            )


def _listed(names: Sequence[str]) -> str:
    return some([code(name) for name in names], _MOST_NAMED)


def _unclassified(
    message: str, next: str, place: Place | None, names: Sequence[str] = ()
) -> Finding:
    detail = "\n".join(names) if len(names) > _MOST_NAMED else None
    return UNCLASSIFIED_TESTS.finding(message, next, place, detail=detail)
