"""Judging the index: the reports must be of the code that is about to be committed."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from evidence_ladder.change.following import follow_laws
from evidence_ladder.collect.report_files import ReportFiles, find_reports
from evidence_ladder.languages.kinds import Kind, is_source, kind_of
from evidence_ladder.linking.locate import Locator
from evidence_ladder.linking.merge import TestClass, merge_by_class
from evidence_ladder.linking.written_names import has_name, own_name
from evidence_ladder.model.change import Change
from evidence_ladder.model.coverage import Coverage
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import NotChecked
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.links import Links
from evidence_ladder.model.place import Place
from evidence_ladder.model.request import Request
from evidence_ladder.model.results import JUnitReport
from evidence_ladder.model.text import lenient_text
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.verdict import TestCounts
from evidence_ladder.model.words import code, some
from evidence_ladder.repo.clock import today
from evidence_ladder.repo.commits import StoredTree, index_tree
from evidence_ladder.repo.freshness import Freshness, outdated_for_commit
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.gaps import EVIDENCE_GAP

_RUN_AGAIN = "Run the tests again, then commit."


class StagedTree:
    """A Tree of the index. Files are read from disk where they are the same, which is quicker."""

    def __init__(self, disk: WorkTree, git: Git) -> None:
        self.root, self._disk = disk.root, disk
        self._index = index_tree(git, git.prefix)
        entries = self._index.entries.items()
        self._submodules = tuple(f"{path}/" for path, entry in entries if entry.is_submodule)

    @cached_property
    def paths(self) -> list[str]:
        inner = (path for path in self._disk.paths if path.startswith(self._submodules))
        return sorted([*self._index.paths, *inner])

    @property
    def links(self) -> Mapping[str, str]:
        return self._index.links

    def has(self, path: str) -> bool:
        return self._disk.has(path) if path.startswith(self._submodules) else self._index.has(path)

    def read(self, path: str, limit: int | None = None) -> bytes:
        if path.startswith(self._submodules):
            return self._disk.read(path, limit)
        entry = self._index.entries.get(path)
        if entry and self._disk.has(path):
            data = self._disk.read(path, limit)
            if entry.is_checked_out_as(data):
                return data
        return self._index.read(path, limit)

    def differs(self, commit: Tree) -> bool:
        return not (isinstance(commit, StoredTree) and commit.entries == self._index.entries)

    def is_as_on_disk(self, path: str) -> bool:
        on_disk = self._disk.read(path).splitlines() if self._disk.has(path) else None
        return on_disk == self.read(path).splitlines()


class StagedChange:
    """Decides which reports and tests stand for what is about to be committed."""

    def __init__(self, index: StagedTree, disk: WorkTree, manifest: Manifest, change: Change):
        self._index, self._disk, self._manifest, self.change = index, disk, manifest, change
        self._freshness = Freshness(disk, manifest, index)

    def reports(self, request: Request) -> ReportFiles | None:
        """None if no code or test is staged, and there are no reports that would tell more."""
        change = self.change
        # A test's comments may link it to a law.
        if change.has_code or change.has_tests or Kind.TEST in map(kind_of, change.files):
            return find_reports(request, self._manifest, self._disk, freshness=self._freshness)
        is_other = change.base_manifest == self._manifest and self._index.differs(change.base_tree)
        if change.files or change.deleted or is_other:
            return None
        try:
            return find_reports(request, self._manifest, self._disk, freshness=self._freshness)
        except UnusableInput:
            return None

    def facts_without_reports(self) -> Facts:
        laws, change = follow_laws(self.change, self._manifest, self._index, None)
        links = Links(TestCounts(), dict.fromkeys(laws, ()))
        facts = Facts(today(), self._manifest, self._index.paths, (), links, None, laws, {})
        unread = EVIDENCE_GAP.not_checked("no code or test is staged, so no report was read")
        return facts._replace(change=change, not_checked=(unread,))

    def tests(self, reports: Sequence[JUnitReport], files: ReportFiles) -> list[TestClass]:
        """Return the tests that ran, less those that will not be in the commit."""
        index, disk, change = self._index, self._disk, self.change
        stashed = self._freshness.set_aside
        paths = sorted({*index.paths, *disk.paths, *change.deleted, *change.renamed, *stashed})
        classes = merge_by_class(reports, Locator(index, disk.root, paths, files.directories))
        self._require_fresh(files, classes)
        kept = (
            self._as_staged(group) if disk.has(group.file) or group.file in stashed else group
            for group in classes
        )
        return [group for group in kept if group.tests]

    def coverage(self, measured: Coverage) -> Coverage:
        """A record that fits the work which is not staged is as the run made it, and is named."""
        misfits = {
            path: why for path, why in measured.misfits.items() if path not in self._unstaged
        }
        return measured._replace(misfits=misfits)

    def not_checked(self) -> list[NotChecked]:
        names = [code(path) for path in sorted(self._unstaged)]
        reason = f"the tests may have run with code that is not staged: {some(names)}"
        return [EVIDENCE_GAP.not_checked(reason)] if names else []

    @cached_property
    def _unstaged(self) -> set[str]:
        index = self._index
        sources = (path for path in self._disk.paths if is_source(path))
        others = {path for path in sources if not (index.has(path) and index.is_as_on_disk(path))}
        return others | self._freshness.set_aside

    def _as_staged(self, tests: TestClass) -> TestClass:
        """Leave out the tests whose names only the working tree holds, or held before a stash."""
        if not self._index.has(tests.file):
            return tests._replace(tests={})
        is_stashed = tests.file in self._freshness.set_aside
        if not is_stashed and self._index.is_as_on_disk(tests.file):
            return tests
        staged = lenient_text(self._index.read(tests.file))
        written = "" if is_stashed else lenient_text(self._disk.read(tests.file))

        kept = {}
        for name, test in tests.tests.items():
            is_in_neither = not is_stashed and not has_name(written, own_name(name))
            if is_in_neither or has_name(staged, own_name(name)):
                kept[name] = test
        return tests._replace(tests=kept)

    def _require_fresh(self, files: ReportFiles, classes: Sequence[TestClass]) -> None:
        """The tests ran on the working tree, so it must have held the staged code by then."""
        for path in self.change.files:
            if not self._index.is_as_on_disk(path):
                raise UnusableInput(
                    f"{code(path)} has changes that are not staged: no report is of the staged "
                    "code.",
                    "Stage them, or set them aside with `git stash --keep-index`. " + _RUN_AGAIN,
                    Place(path),
                )
        if files.from_run:
            return  # their digest has been checked
        reports, tested = [*files.junit, *files.coverage], {tests.file for tests in classes}
        if outdated := outdated_for_commit(self._disk, reports, self.change, tested):
            report, newer = outdated.report, some([*map(code, outdated.newer)])
            message = f"{code(report)} is older than the staged change to {newer}."
            raise UnusableInput(message, _RUN_AGAIN, Place(report))
