"""Judging the index: the reports must be of the code that is about to be committed."""

import re
from collections.abc import Sequence
from functools import cached_property

from evidence_ladder.collect.report_files import ReportFiles
from evidence_ladder.languages.kinds import is_source
from evidence_ladder.languages.naming import bare_name
from evidence_ladder.linking.locate import Locator
from evidence_ladder.linking.merge import TestClass, merge_by_class
from evidence_ladder.model.change import Change
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import NotChecked, Place
from evidence_ladder.model.results import JUnitReport
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.words import code, some
from evidence_ladder.repo.commits import index_tree
from evidence_ladder.repo.files import require_size
from evidence_ladder.repo.freshness import outdated_for_commit
from evidence_ladder.repo.git import Git, folder_in_repository
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.rules.gaps import EVIDENCE_GAP

_RUN_AGAIN = "Run the tests again, then commit."


class StagedTree:
    """A Tree of the index. Files are read from disk where they are the same, which is quicker."""

    def __init__(self, disk: WorkTree, git: Git) -> None:
        self.root, self._disk = disk.root, disk
        self._index = index_tree(git, folder_in_repository(git))
        entries = self._index.entries.items()
        self._submodules = tuple(f"{path}/" for path, entry in entries if entry.is_submodule)

    @cached_property
    def paths(self) -> list[str]:
        inner = (path for path in self._disk.paths if path.startswith(self._submodules))
        return sorted([*self._index.paths, *inner])

    def has(self, path: str) -> bool:
        return self._disk.has(path) if path.startswith(self._submodules) else self._index.has(path)

    def read(self, path: str, limit: int | None = None) -> bytes:
        if path.startswith(self._submodules):
            return self._disk.read(path, limit)
        entry = self._index.entries.get(path)
        if entry and self._disk.has(path):
            data = self._disk.read(path)
            for spelling in (data, data.replace(b"\r\n", b"\n")):
                if entry.holds(spelling):
                    require_size(len(spelling), path, limit)
                    return spelling
        return self._index.read(path, limit)

    def is_as_on_disk(self, path: str) -> bool:
        on_disk = self._disk.read(path).splitlines() if self._disk.has(path) else None
        return on_disk == self.read(path).splitlines()


def staged_tests(
    reports: Sequence[JUnitReport],
    files: ReportFiles,
    change: Change,
    tree: StagedTree,
    disk: WorkTree,
) -> list[TestClass]:
    """A test that will not be in the commit is no evidence for it."""
    everywhere = sorted({*tree.paths, *disk.paths, *change.deleted, *change.renamed})
    classes = merge_by_class(reports, Locator(tree, disk.root, everywhere, files.directories))
    _require_fresh(change, files, classes, tree, disk)
    kept = (_as_staged(one, tree, disk) if disk.has(one.file) else one for one in classes)
    return [one for one in kept if one.tests]


def _as_staged(tests: TestClass, tree: StagedTree, disk: WorkTree) -> TestClass:
    """Less the tests whose names only the working tree holds."""
    if not tree.has(tests.file):
        return tests._replace(tests={})
    if tree.is_as_on_disk(tests.file):
        return tests
    written, staged = (lenient_text(one.read(tests.file)) for one in (disk, tree))

    def is_unstaged(name: str) -> bool:
        spellings = {bare_name(name), name.rpartition(" > ")[2], name.partition("/")[0]}
        patterns = (re.compile(rf"(?<!\w){re.escape(one)}(?!\w)") for one in spellings)
        return any(one.search(written) and not one.search(staged) for one in patterns)

    return tests._replace(tests={n: one for n, one in tests.tests.items() if not is_unstaged(n)})


def _require_fresh(
    change: Change,
    files: ReportFiles,
    classes: Sequence[TestClass],
    tree: StagedTree,
    disk: WorkTree,
) -> None:
    """The tests ran on the working tree, so it must hold the staged code, since before then."""
    for path in change.files:
        if not tree.is_as_on_disk(path):
            raise UnusableInput(
                f"{code(path)} has changes that are not staged: no report is of the staged code.",
                "Stage them, or set them aside with `git stash --keep-index`. " + _RUN_AGAIN,
                Place(path),
            )
    if files.from_run:
        return  # their digest has been checked
    reports = [*files.junit, *files.coverage]
    if outdated := outdated_for_commit(disk, reports, change, {tests.file for tests in classes}):
        report, newer = outdated
        message = f"{code(report)} is older than the staged change to {some([*map(code, newer)])}."
        raise UnusableInput(message, _RUN_AGAIN, Place(report))


def unstaged_doubts(tree: StagedTree, disk: WorkTree) -> list[NotChecked]:
    sources = (path for path in disk.paths if is_source(path))
    others = [code(path) for path in sources if not (tree.has(path) and tree.is_as_on_disk(path))]
    reason = f"the tests may have run with code that is not staged: {some(others)}"
    return [EVIDENCE_GAP.not_checked(reason)] if others else []
