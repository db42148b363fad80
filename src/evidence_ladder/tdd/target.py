"""Which suites, and which of their tests, a TARGET means."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from evidence_ladder.languages import language_of
from evidence_ladder.model.cycle import TestId
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.words import code, nearest
from evidence_ladder.repo import globs
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.detect import holds, infer_suites, is_test_file, suite_for
from evidence_ladder.runners.job import Pick
from evidence_ladder.testcode import read_tests

_OTHER_WAYS = "Add a suite for them to the manifest, or run them yourself and pass --junit FILE."


class Selection(NamedTuple):
    suite: Suite
    only: tuple[Pick, ...] = ()


def canonical(tree: WorkTree, target: str | None) -> str | None:
    """Return one spelling of a target, so that the steps of a cycle can be compared."""
    path, colons, names = (target or ".").partition("::")
    if os.path.realpath(tree.absolute(path)) == tree.root:
        return None
    return tree.relative(path) + colons + names


def select(tree: WorkTree, suites: Sequence[Suite], target: str | None) -> list[Selection]:
    """`target` is a suite's name, a folder, a file, or `FILE::SCOPE::TEST`."""
    if target is None:
        if every := suites or infer_suites(tree):
            return [Selection(suite) for suite in every]
        raise UnusableInput("No tests were found for any supported test runner.", _OTHER_WAYS)
    if named := [suite for suite in suites if suite.name.casefold() == target.casefold()]:
        return [Selection(named[0])]
    by_suite: dict[Suite, list[Pick]] = {}
    for pick in _picks(tree, target):
        by_suite.setdefault(_suite_of(tree, suites, pick.file), []).append(pick)
    if not by_suite:
        raise _unknown_target(tree, suites, target.partition("::")[0])
    return [Selection(suite, tuple(picks)) for suite, picks in by_suite.items()]


def _picks(tree: WorkTree, target: str) -> list[Pick]:
    path, *names = target.split("::")
    if tree.has(path):
        return [_as_scope(tree, Pick(path, tuple(names[:-1]), names[-1] if names else ""))]
    if names:
        return []
    files = globs.select(path, tree.paths)
    return [Pick(file) for file in files if is_test_file(file) or _has_inline_tests(tree, file)]


def _unknown_target(tree: WorkTree, suites: Sequence[Suite], path: str) -> UnusableInput:
    close = nearest(path, [*(suite.name for suite in suites), *filter(is_test_file, tree.paths)])
    return UnusableInput(
        f"{code(path)} is not a suite, a file, or a folder with tests.",
        f"Did you mean {code(close)}?" if close else "Name one of those, or FILE::TEST.",
    )


def is_named_by(target: str | None, test: TestId) -> bool:
    """False where the target is `FILE::NAME`, and names some other test of the file."""
    names = (target or "").partition("::")[2].partition("[")[0]
    return not names or f"::{names}::".casefold() in f"::{test.name}::".casefold()


def _has_inline_tests(tree: WorkTree, path: str) -> bool:
    language = language_of(path)
    return bool(language and language.has_inline_tests and read_tests(path, tree.read(path)).tests)


def _suite_of(tree: WorkTree, suites: Sequence[Suite], path: str) -> Suite:
    """A `run` command is run whole, so it is the last resort."""
    commands = (suite for suite in suites if suite.run and (holds(suite, path) or not suite.paths))
    if suite := suite_for(tree, suites, path) or next(commands, None):
        return suite
    raise UnusableInput(f"No supported test runner can run the tests in {code(path)}.", _OTHER_WAYS)


def _as_scope(tree: WorkTree, pick: Pick) -> Pick:
    """The last name may be that of a `describe`, which only the source can tell."""
    tests = read_tests(pick.file, tree.read(pick.file)).tests if pick.name else ()
    for test in tests:
        if test.steps[:-1][: len(pick.names)] == pick.names:
            return Pick(pick.file, pick.names)
    for test in tests:
        if not pick.scopes and test.name == pick.name:
            return pick._replace(scopes=test.steps[:-1])
    return pick
