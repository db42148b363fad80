"""What a change does around its tests: to fixtures, mocks, imports, helpers, tables and data.

A test that reads as it did may then check something else, and one that is made at run time may be
gone. So `prove kept` runs such files whole, and links their tests as the base did.
"""

import posixpath
from collections.abc import Sequence
from functools import cached_property

from evidence_ladder.collect.report_files import ReportFiles
from evidence_ladder.collect.tests import link_tests
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.linking.locate import Locator
from evidence_ladder.linking.merge import merge_by_class
from evidence_ladder.model.change import Change
from evidence_ladder.model.tree import Tree
from evidence_ladder.prove.sandbox import Batch, Files
from evidence_ladder.prove.selection import LawTests, TestPicker
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.attempt import Attempt
from evidence_ladder.runners.detect import is_test_file
from evidence_ladder.runners.job import Pick
from evidence_ladder.runners.provers import prover_of


class SetUpChanges:
    """`old_tests` is the base's version of the tests' files that differ."""

    def __init__(
        self, change: Change, old_tests: Files, tree: WorkTree, picker: TestPicker
    ) -> None:
        self._change, self._base, self._old_tests = change, change.base_tree, old_tests
        self._tree, self._picker = tree, picker

    def files_to_rerun(self, law: LawTests) -> list[Batch]:
        """The base's files in which the law may have a test that is set up otherwise now."""
        earlier = self._change.base_manifest.laws if self._change.base_manifest else ()
        if law.law.id.casefold() not in (one.id.casefold() for one in earlier):
            return []
        suites = {test.suite for test in law.tests}
        old_paths = {new: old for old, new in self._change.renamed.items()}
        own = {old_paths.get(test.pick.file, test.pick.file) for test in law.tests}
        found = []
        for path in filter(self._base.has, sorted(own | self._edited_around)):
            suite = self._picker.suite(path, self._base)
            if not suite or suite not in suites:
                continue
            is_package = bool(prover_of(suite).compiled_together)
            if self._has_new_support or self._uses_edited(path, is_package):
                names = (one.steps[0] for one in self._picker.defined(self._base, path))
                picks = [Pick(path, name=name) for name in dict.fromkeys(names) if is_package]
                found.append(Batch(suite, tuple(picks or [Pick(path)])))
        return found

    def tests_by_law(self, batch: Batch, attempt: Attempt) -> dict[str, set[str]]:
        """The ids of a run's tests that the base links to each law, by its id in folded case."""
        manifest, tree = self._change.base_manifest, self._with_old_tests
        assert manifest
        folders = {report.path: batch.suite.directory for report in attempt.reports}
        classes = merge_by_class(attempt.reports, Locator(tree, tree.root, tree.paths, folders))
        links = link_tests(classes, ReportFiles(dict.fromkeys(folders), ()), manifest, tree)
        return {law.casefold(): {test.id for test in own} for law, own in links.by_law.items()}

    def _uses_edited(self, path: str, is_package: bool) -> bool:
        source, folder = self._with_old_tests.read(path), posixpath.dirname(path)
        return any(
            other == path
            or (is_package and posixpath.dirname(other) == folder)
            or posixpath.splitext(posixpath.basename(other))[0].encode() in source
            for other in self._edited_around
        )

    @cached_property
    def _has_new_support(self) -> bool:
        """Whether a file differs that any test may use: not one of tests, nor data that is new."""
        return any(
            not is_test_file(path) and (old is not None or kind_of(path) is Kind.TEST)
            for path, old in self._old_tests.items()
        )

    @cached_property
    def _edited_around(self) -> set[str]:
        """The base's test files that differ now outside their tests."""
        now = {p: self._change.renamed.get(p, p) for p, old in self._old_tests.items() if old}
        return {
            path
            for path in filter(is_test_file, now)
            if self._around_tests(self._base, path) != self._around_tests(self._tree, now[path])
        }

    def _around_tests(self, tree: Tree, path: str) -> list[bytes]:
        if not tree.has(path):
            return []
        inside = {line for test in self._picker.defined(tree, path) for line in test.span}
        lines = enumerate(tree.read(path).splitlines(), 1)
        return [word for number, line in lines if number not in inside for word in line.split()]

    @cached_property
    def _with_old_tests(self) -> "_Overlay":
        return _Overlay(self._tree, self._old_tests)


class _Overlay:
    """The project with some files replaced or removed."""

    def __init__(self, tree: WorkTree, files: Files) -> None:
        self._tree, self._files, self.root = tree, files, tree.root
        self.paths: Sequence[str] = sorted(filter(self.has, {*tree.paths, *files}))

    def has(self, path: str) -> bool:
        return self._files[path] is not None if path in self._files else self._tree.has(path)

    def read(self, path: str, limit: int | None = None) -> bytes:
        content = self._files.get(path)
        return self._tree.read(path, limit) if content is None else content
