"""Which suite a test file belongs to, and a suite for it where the manifest has none."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cache

from evidence_ladder.languages.kinds import ending
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo import globs
from evidence_ladder.runners import RUNNABLE, all_runners, runner_named
from evidence_ladder.runners.runner import Runner

_NEVER_RUN = re.compile(r"(?:^|/)(?:testdata|vendor)/")


def is_test_file(path: str) -> bool:
    """Return True if some runner takes it for a file of tests, unless it is told otherwise."""
    return not _NEVER_RUN.search(path) and any(runner.collects(path) for runner in runners_of(path))


def reads(suite: Suite, path: str) -> bool:
    """Return True if the file is in a language that the suite's runner takes."""
    return suite.runner is None or ending(path) in runner_named(suite.runner).endings


def holds(suite: Suite, path: str) -> bool:
    """Return True if a suite's `paths`, or else its runner and directory, take in a test file."""
    if suite.paths:
        patterns = [pattern.partition("::")[0] for pattern in suite.paths]
        return reads(suite, path) and globs.matches_any(patterns, path)
    return suite.runner is not None and reads(suite, path) and globs.matches(suite.directory, path)


def suite_for(tree: Tree, suites: Sequence[Suite], path: str) -> Suite | None:
    """Return the suite that can run one file's tests alone: the manifest's, else a detected one."""
    for suite in suites:
        if suite.runner and holds(suite, path):
            return suite
    detected = _detect(tree, path, runners_of(path))
    return detected if detected and detected.runner in RUNNABLE else None


def infer_suites(tree: Tree) -> list[Suite]:
    """Return the detected suites that we can run."""
    return [suite for suite in detected_suites(tree) if suite.runner in RUNNABLE]


def detected_suites(tree: Tree) -> list[Suite]:
    """A suite for each runner and project folder, by its tests, or else by its project files."""
    samples = {
        (posixpath.dirname(path), posixpath.basename(path).partition(".")[2]): path
        for path in tree.paths
        if is_test_file(path)
    }
    found = [_detect(tree, path, runners_of(path)) for path in samples.values()]
    with_tests = {suite.runner for suite in found if suite}
    for runner in all_runners():
        if runner.name not in with_tests:
            found += [
                runner.detect(tree, path)
                for path in tree.paths
                if any(globs.fits(name, posixpath.basename(path)) for name in runner.project_files)
                and not _NEVER_RUN.search(path)
            ]
    return list({suite.name: suite for suite in found if suite}.values())


@cache
def _by_ending(file_ending: str) -> list[Runner]:
    return [runner for runner in all_runners() if file_ending in runner.endings]


def runners_of(path: str) -> list[Runner]:
    """Return those that take files in its language."""
    return _by_ending(ending(path))


def _detect(tree: Tree, path: str, runners: Iterable[Runner]) -> Suite | None:
    return next(filter(None, (runner.detect(tree, path) for runner in runners)), None)
