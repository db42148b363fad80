"""Every test is in a suite, every suite says whether it is safe, and none leans on another."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from evidence_ladder.languages.kinds import ending
from evidence_ladder.model.findings import Finding, Place, Rule, SetBy, Weight
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, count, some
from evidence_ladder.runners.attempt import Attempt
from evidence_ladder.runners.detect import holds, is_test_file
from evidence_ladder.runners.lisp_results import LispTest, Testable

UNCLASSIFIED_TESTS = Rule(
    "unclassified-tests",
    Weight.WARNING,
    meaning="Some tests are in no suite, or a suite does not say whether it is `safe`.",
    remedy="Put every test in a suite, and give every suite `safe: true` or `safe: false`.",
    set_by=SetBy.NOBODY,
)

CROSS_SUITE_DEPENDENCY = Rule(
    "cross-suite-dependency",
    Weight.WARNING,
    meaning="A FiveAM test's `depends-on` names a test of another suite.",
    remedy="Move the two into one suite, or share a fixture instead.",
    set_by=SetBy.NOBODY,
)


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
    if files := _stray_files(tree, suites, attempts):
        yield _unclassified(
            f"No suite runs {count(len(files), 'test file')}: {_listed(files)}.",
            "Add each to a suite's `paths`, or give it a suite of its own.",
            Place(files[0]),
            files,
        )
    systems = [
        (suite, attempt.ran.lisp_tests)
        for suite in suites
        if (attempt := attempts.get(suite.name)) and attempt.ran
    ]
    if strays := _stray_lisp_tests(suites, systems):
        names = [test.testable.name.lower() for test in strays]
        yield _unclassified(
            f"No suite runs {count(len(names), 'FiveAM test')}: {_listed(names)}.",
            "Put each in a FiveAM suite that the manifest names. A second `def-suite` of one "
            "name drops the tests before it.",
            strays[0].place,
            names,
        )
    for suite, tests in systems:
        yield from _crossings(suite, tests)


def _stray_files(tree: Tree, suites: Sequence[Suite], attempts: Mapping[str, Attempt]) -> list[str]:
    # Only its report shows what a command with no `paths` runs.
    commands = [attempts.get(suite.name) for suite in suites if suite.run and not suite.paths]
    if not all(attempt and attempt.tests for attempt in commands):
        return []
    reported = {word for attempt in commands if attempt for word in _words(attempt)}
    by_test = any(suite.system for suite in suites)
    return [
        path
        for path in tree.paths
        if is_test_file(path)
        and not (by_test and ending(path) == "lisp")
        and not any(holds(suite, path) for suite in suites)
        and _name_in_reports(path) not in reported
    ]


def _words(attempt: Attempt) -> set[str]:
    results = [test.result for test in attempt.tests]
    names = {name for one in results for name in (one.file, one.classname, *one.suite.names)}
    return {word for name in names for word in re.split(r"[./\\]", name)}


def _name_in_reports(path: str) -> str:
    folder, name = posixpath.split(path)
    return posixpath.basename(folder) if ending(path) == "go" else name.partition(".")[0]


def _stray_lisp_tests(
    suites: Sequence[Suite], systems: Sequence[tuple[Suite, Sequence[LispTest]]]
) -> list[LispTest]:
    run = {test.testable for _, tests in systems for test in tests if test.own}
    strays = {
        test.testable: test
        for loader, tests in systems
        for test in tests
        if test.place
        and test.testable not in run
        and not any(_takes(suite, test, loader.system) for suite in suites)
    }
    return list(strays.values())


def _takes(suite: Suite, test: LispTest, system: str | None) -> bool:
    if not suite.suite:
        return suite.system == system
    return suite.suite.rpartition(":")[2].upper() in (outer.name.upper() for outer in test.suites)


def _crossings(suite: Suite, tests: Sequence[LispTest]) -> Iterator[Finding]:
    others = {_key(one) for test in tests if not test.own for one in (test.testable, *test.suites)}
    for test in tests:
        names = [one.name.lower() for one in test.depends_on if _key(one) in others]
        if test.own and names:
            yield CROSS_SUITE_DEPENDENCY.finding(
                f"{code(test.testable.name.lower())} depends on {_listed(names)}, outside its "
                f"suite {code(suite.name)}.",
                "Move them into one suite, or share a fixture instead.",
                test.place,
            )


def _key(testable: Testable) -> tuple[str, str]:
    return testable.package, testable.name


def _listed(names: Sequence[str]) -> str:
    return some([code(name) for name in names], _MOST_NAMED)


def _unclassified(
    message: str, next: str, place: Place | None, names: Sequence[str] = ()
) -> Finding:
    detail = "\n".join(names) if len(names) > _MOST_NAMED else None
    return UNCLASSIFIED_TESTS.finding(message, next, place, detail=detail)
