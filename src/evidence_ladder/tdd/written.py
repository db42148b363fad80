"""Tests as their sources have them: what each asserts, whatever its layout.

The cycle keeps no old sources, so from one step to the next it remembers digests of a test's
checks. Against the last commit, `change` says which test became which.
"""

from collections.abc import Iterable, Iterator, Sequence

from evidence_ladder.change.pairing import counterparts
from evidence_ladder.change.test_paths import has_a_test_name
from evidence_ladder.change.test_versions import Side, Version
from evidence_ladder.change.versions import digest_of
from evidence_ladder.languages import language_of
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.linking.sources import PlacedTest
from evidence_ladder.model.cycle import TestId, WrittenTest
from evidence_ladder.model.source import ANY_TEXT, SourceTest
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import shorten
from evidence_ladder.repo.commits import commit_tree
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.detect import runners_of
from evidence_ladder.runners.runner import text_of
from evidence_ladder.snapshot import Snapshot
from evidence_ladder.testcode.checks import Check
from evidence_ladder.testcode.tests import Test


class WrittenTests:
    """The tests of one tree. Each file is read when it is first asked about."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._snapshot = Snapshot(tree)
        self.by_file: dict[str, list[TestId]] = {}
        self.by_id: dict[TestId, WrittenTest] = {}

    def in_file(self, path: str) -> list[TestId]:
        """Empty if the file cannot be read."""
        if path not in self.by_file:
            tests = dict(self._read(path)) if self._tree.has(path) else {}
            self.by_file[path] = list(tests)
            self.by_id |= tests
        return self.by_file[path]

    def defining(self, placed: PlacedTest) -> list[TestId]:
        """Return the tests in the sources that a reported one may be."""
        tests = [_id(found.source.path, found.test) for found in placed.definitions]
        tests = tests or [TestId(placed.file, placed.test.result.name)]
        return [test for test in tests if self.in_file(test.file) and test in self.by_id]

    def add_case(self, placed: PlacedTest, case: TestId) -> None:
        for test in self.defining(placed) or [case]:
            written = self.by_id.get(test, WrittenTest())
            self.by_id[test] = written._replace(cases=written.cases | {case})

    def _read(self, path: str) -> Iterator[tuple[TestId, WrittenTest]]:
        language = language_of(path)
        if not (language and language.is_parsed):
            yield from _read_by_runner(path, text_of(self._tree, "", path))
            return
        namesakes: dict[TestId, list[Test]] = {}
        for test in self._snapshot.tests(path):
            namesakes.setdefault(_id(path, test.source), []).append(test)
        for test_id, tests in namesakes.items():
            yield test_id, _as_one(test_id, tests)


def _as_one(test_id: TestId, tests: list[Test]) -> WrittenTest:
    """Describe the tests of one name together, since a report cannot tell them apart."""
    assertions = {digest_of(_claim(check)): check.text for test in tests for check in test.checks}
    bodies = (test.file.tokens(test.block.body or test.block.node) for test in tests)
    return WrittenTest(
        digest=digest_of([*test_id, *assertions, *bodies]),
        assertions=assertions,
        hollow=any(test.hollow for test in tests),
        may_not_run=any(
            test.skips or not (test.source.collected or test.block.is_row) for test in tests
        ),
        cannot_pass=all(test.hollow and test.surely_fails for test in tests),
    )


def committed_digests(tree: WorkTree, written: WrittenTests) -> frozenset[str]:
    """Return those of the tests that the last commit has too, under any name and in any file."""
    git = Git(tree.root)
    if not (commit := git.commit("HEAD")):
        return frozenset()
    head = commit_tree(git, commit, git.prefix)
    read = [path for path, tests in written.by_file.items() if tests]
    edited = [path for path in read if not head.holds(path, tree.read(path))]
    old = {test for path in read if path not in edited for test in written.by_file[path]}
    old.update(_unedited(head, tree, edited))
    for path in filter(head.has, edited):
        old.update(_unedited_by_runner(path, head, written))
    return frozenset(written.by_id[test].digest for test in old)


def _unedited(head: Tree, tree: Tree, paths: Sequence[str]) -> set[TestId]:
    """Find the tests in those files that do and check what they did in the last commit."""
    deleted = [path for path in head.paths if has_a_test_name(path) and not tree.has(path)]
    before, after = _versions(head, [*paths, *deleted]), _versions(tree, paths)
    became = counterparts(before, after, renamed={})
    same = {new for old, new in became.items() if old.content == new.content}
    ids = {version: _id(version.place.file, version.test) for version in after}
    return set(ids.values()) - {ids[version] for version in after if version not in same}


def _unedited_by_runner(path: str, head: Tree, written: WrittenTests) -> Iterator[TestId]:
    """Do the same for a language that only its runner reads."""
    for test, earlier in _read_by_runner(path, text_of(head, "", path)):
        if test in written.by_id and written.by_id[test].digest == earlier.digest:
            yield test


def _versions(tree: Tree, paths: Sequence[str]) -> list[Version]:
    side = Side(tree)
    return [version for path in filter(tree.has, paths) for version in side.versions(path, ())]


def _claim(check: Check) -> Iterable[object]:
    """What must stay: an assertion's words, values and conditions, but not the test's setup."""
    if check.is_row:
        return check.subject
    if kind_of(check.place.file) is not Kind.TEST:  # an inline test, whose constants are code
        return check.written, check.conditions
    return check.written, check.conditions, check.expected, check.inputs


def _read_by_runner(path: str, text: str) -> Iterator[tuple[TestId, WrittenTest]]:
    for runner in runners_of(path):
        for name, checks in (runner.assertions_in(text) if runner.assertions_in else {}).items():
            assertions = {digest_of([check]): shorten(check, 160) for check in checks}
            digest = digest_of([path, name, *assertions])
            yield TestId(path, name), WrittenTest(digest=digest, assertions=assertions)


def _id(path: str, test: SourceTest) -> TestId:
    return TestId(path, "::".join(test.steps).replace(ANY_TEXT, "…"))
