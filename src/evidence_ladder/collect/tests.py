"""From JUnit reports and the tests' sources to each law's tests."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from evidence_ladder.collect.report_files import ReportFiles
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.linker import Linker
from evidence_ladder.linking.merge import TestClass
from evidence_ladder.linking.retries import hidden_retries
from evidence_ladder.linking.selectors import path_pattern
from evidence_ladder.linking.sources import SourceReader, possible_test_files
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.links import Links
from evidence_ladder.model.place import Place
from evidence_ladder.model.results import JUnitReport
from evidence_ladder.model.words import code, some
from evidence_ladder.repo.globs import PathSet
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage.mapping import RootedTree
from evidence_ladder.reports.junit import read_junit

if TYPE_CHECKING:
    from evidence_ladder.model.change import Change


def read_junit_reports(files: ReportFiles, disk: WorkTree) -> list[JUnitReport]:
    return usable_reports([read_junit(disk.absolute(path), path) for path in files.junit], files)


def usable_reports(reports: list[JUnitReport], files: ReportFiles) -> list[JUnitReport]:
    """Refuse the reports of an interrupted run, or of one with no test."""
    for report in reports:
        if report.interrupted:
            raise UnusableInput(
                f"{code(report.path)} is from an interrupted run: it has a test with no name.",
                "Find what stopped the run, and run the tests to their end.",
                Place(report.path),
            )
    if not files.may_be_empty and not any(
        report.results or report.suite_failures for report in reports
    ):
        raise UnusableInput(
            f"There is no test at all in {some([code(path) for path in files.junit])}.",
            "Check that the runner finds the tests, and that this is the report it writes.",
            Place(reports[0].path),
        )
    return reports


def link_tests(
    classes: Sequence[TestClass],
    files: ReportFiles,
    manifest: Manifest,
    tree: RootedTree,
    change: "Change | None" = None,
    only_law: str | None = None,
    only_reported: bool = False,
) -> Links:
    """Find each law's tests. One that `change` deleted is left out, whatever a report says.

    With `only_law`, the tests of the other laws may be linked without their sources. With
    `only_reported`, the tests that no report holds are not looked for.
    """
    ids = IdIndex(law.id for law in manifest.laws)
    paths = possible_test_files(tree, classes)
    reader = SourceReader(tree, paths, ids)
    ran = {tests.file for tests in classes}
    classes = reader.place(classes)
    is_deleted = scenarios = None
    if change:
        from evidence_ladder.linking.deleted import Deletions

        is_deleted = Deletions(change, tree, tree.root, files.directories).holds
    if features := [path for path in tree.paths if path.endswith(".feature")]:
        from evidence_ladder.linking.scenarios import Scenarios

        scenarios = Scenarios(tree, features, ids)
    linker = Linker(manifest, ids, classes, files.junit, is_deleted, reader.snapshot, scenarios)
    wanted = linker.wanted()
    if only_law:
        laws = [law if law.id == only_law else law._replace(tests=()) for law in manifest.laws]
        manifest = manifest._replace(laws=tuple(laws))
        wanted = Linker(manifest, ids, classes, files.junit, scenarios=scenarios).wanted()
    # These may hold tests that a law claims and that never ran.
    whole = {path for path in paths if path not in ran and ids.in_name(path).known}
    may_focus = _add_selected(manifest, paths, wanted, whole)
    if only_reported:
        whole.intersection_update(tests.file for tests in classes)
    sources = reader.relevant(classes, wanted, whole, may_focus=may_focus)
    links = linker.link(sources, with_unrun=not only_reported)
    linked = (test for tests in links.by_law.values() for test in tests)
    return links._replace(hidden_retries=tuple(hidden_retries(linked, tree)))


def _add_selected(
    manifest: Manifest, paths: Sequence[str], wanted: dict[str, str], whole: set[str]
) -> bool:
    """Add the names and the whole files that selectors pick. Return True if all name a file."""
    select, all_name_files = cache(PathSet(paths).select), True
    for selector in (selector for law in manifest.laws for selector in law.tests):
        pattern, name = path_pattern(selector), selector.text.partition("::")[2]
        selected = select(pattern) if pattern else []
        if not selected:  # it names a class, and so may pick any test of any file
            all_name_files = False
        elif not name or "*" in name:
            whole.update(selected)
        else:
            wanted.update({path: f"{wanted.get(path, '')}\n{name}" for path in selected})
    return all_name_files
