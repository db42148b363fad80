"""Tests that a change marks `#[ignore]`, which an old report may still show as passed.

Such tests are often run on purpose, so the mark alone proves nothing. A pass is taken for an old
one only if the change adds the mark, and no file of the project asks for ignored tests.
"""

import re
from contextlib import suppress
from functools import cache

from evidence_ladder.model.change import Change
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.links import LinkedTest, Links, Status
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.files import MIB
from evidence_ladder.testcode import read_tests

_REASON = "the change marks it `#[ignore]`, and no script or workflow runs ignored tests"
_RUNS_IGNORED = re.compile(rb"--(?:include-|run-)?ignored\b")
_MAY_HOLD_COMMANDS = re.compile(
    r"(?:^|/)[^./]+$|\.(?:ya?ml|toml|mk|just|sh|bash|ps1|bat|cmd|nix)$|(?:^|/)xtask/"
)


def without_old_passes(links: Links, change: Change, tree: Tree) -> Links:
    """Count as skipped each passed test that the change marks as ignored."""
    newly_ignored = cache(lambda path: _newly_ignored_lines(path, change, tree))
    runs_ignored = cache(lambda: _runs_ignored_tests(tree))

    def corrected(test: LinkedTest) -> LinkedTest:
        if test.status is not Status.MET or test.place is None:
            return test
        if test.place.line not in newly_ignored(test.place.file) or runs_ignored():
            return test
        return test._replace(status=Status.SKIPPED, skip_reason=_REASON)

    by_law = {law: list(map(corrected, tests)) for law, tests in links.by_law.items()}
    return links._replace(by_law=by_law)


def _newly_ignored_lines(path: str, change: Change, tree: Tree) -> set[int]:
    """Return the line of each test of a file that is ignored now, and was not in the base."""
    file = change.files.get(path)
    if not (path.endswith(".rs") and file and file.old_path):
        return set()
    ignored = [test for test in read_tests(path, tree.read(path)).tests if test.is_ignored]
    if not ignored:
        return set()
    before = read_tests(file.old_path, change.base_tree.read(file.old_path)).tests
    ran_by_default = {test.steps for test in before if not test.is_ignored}
    return {test.line for test in ignored if test.steps in ran_by_default}


def _runs_ignored_tests(tree: Tree) -> bool:
    for path in filter(_MAY_HOLD_COMMANDS.search, tree.paths):
        with suppress(UnusableInput):  # too large for a script
            if _RUNS_IGNORED.search(tree.read(path, MIB)):
                return True
    return False
