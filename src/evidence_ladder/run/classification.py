"""Every test is in a suite, every suite says whether it is safe, and none leans on another."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from evidence_ladder.model.findings import Finding
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.place import Place
from evidence_ladder.model.suite_rules import CROSS_SUITE_DEPENDENCY, UNCLASSIFIED_TESTS
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, count, some
from evidence_ladder.runners.attempt import Attempt
from evidence_ladder.runners.detect import holds, is_test_file, reads, runners_of
from evidence_ladder.runners.job import ListedTest

_MOST_NAMED = 5


def misclassified(
    tree: Tree, suites: Sequence[Suite], attempts: Mapping[str, Attempt]
) -> Iterator[Finding]:
    """`suites` are all of the manifest's, and `attempts` are of those that ran."""
    for suite in suites:
        if suite.safe is None:
            yield UNCLASSIFIED_TESTS.finding(
                f"Suite {code(suite.name)} does not say whether it is `safe`, so it runs alone.",
                "Add `safe: true` if it shares no file, port or database, else `safe: false`.",
                suite.place,
            )
    if files := _files_in_no_suite(tree, suites, attempts):
        yield UNCLASSIFIED_TESTS.finding(
            f"No suite runs {count(len(files), 'test file')}: {_by_folder(files)}.",
            "Add them to a suite's `paths`, or give them a suite of their own.",
            Place(files[0]),
        )
    systems = [
        (suite, attempt.ran.listed)
        for suite in suites
        if (attempt := attempts.get(suite.name)) and attempt.ran
    ]
    if left_out := _tests_in_no_suite(suites, systems):
        names = [test.name for test in left_out]
        yield UNCLASSIFIED_TESTS.finding(
            f"No suite runs {count(len(names), 'FiveAM test')}: {_listed(names)}.",
            "Put each in a FiveAM suite that the manifest names. A second `def-suite` of one "
            "name drops the tests before it.",
            left_out[0].place,
        )
    for suite, tests in systems:
        yield from _crossings(suite, tests)


def _files_in_no_suite(
    tree: Tree, suites: Sequence[Suite], attempts: Mapping[str, Attempt]
) -> list[str]:
    reported: set[str] = set()
    for suite in suites:
        if suite.run and not suite.paths:  # only its report shows what such a command runs
            attempt = attempts.get(suite.name)
            if not (attempt and attempt.tests):
                return []
            reported |= _words(attempt)
    files = filter(is_test_file, tree.paths)
    return [path for path in files if not _is_in_a_suite(path, suites, reported)]


def _is_in_a_suite(path: str, suites: Sequence[Suite], reported: set[str]) -> bool:
    for suite in suites:
        lists_its_own_tests = bool(suite.system)
        if holds(suite, path) or (lists_its_own_tests and reads(suite, path)):
            return True
    return any(runner.reported_as(path) in reported for runner in runners_of(path))


def _words(attempt: Attempt) -> set[str]:
    results = [test.result for test in attempt.tests]
    names = {name for case in results for name in (case.file, case.classname, *case.suite.names)}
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


def _by_folder(files: Sequence[str]) -> str:
    """Name a few files. For more, count them in the deepest folders that make a short list."""
    if len(files) <= _MOST_NAMED:
        return _listed(files)
    folders = [file.split("/")[:-1] for file in files]
    for depth in range(max(1, *map(len, folders)), 0, -1):
        counts = Counter("/".join(folder[:depth]) or "." for folder in folders)
        if len(counts) <= _MOST_NAMED:
            break
    parts = [f"{number:,} in {code(folder)}" for folder, number in counts.most_common()]
    return some(parts, _MOST_NAMED)
