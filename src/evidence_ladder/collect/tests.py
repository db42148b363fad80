"""From JUnit reports and the tests' sources to each law's tests."""

from collections.abc import Sequence

from evidence_ladder.collect.report_files import ReportFiles
from evidence_ladder.languages.kinds import SCRIPTS, Kind, kind_of, language_of
from evidence_ladder.linking.definitions import Catalog, may_be_a_script, package_of, with_files
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.linker import Linker
from evidence_ladder.linking.merge import TestClass
from evidence_ladder.linking.selectors import path_pattern
from evidence_ladder.linking.sources import read_relevant, read_whole
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Place
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.links import Links
from evidence_ladder.model.results import JUnitReport
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, some
from evidence_ladder.repo import globs
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.junit import read_junit


def read_junit_reports(files: ReportFiles, disk: WorkTree) -> list[JUnitReport]:
    reports = [read_junit(disk.absolute(path), path) for path in files.junit]
    for report in reports:
        if report.interrupted:
            raise UnusableInput(
                f"{code(report.path)} is of an interrupted run: it holds a case with no name.",
                "Find what stopped the run, and run the tests to their end.",
                Place(report.path),
            )
    if not any(report.results or report.suite_failures for report in reports):
        raise UnusableInput(
            f"There is no test at all in {some([code(path) for path in files.junit])}.",
            "Check that the runner finds the tests, and that this is the report it writes.",
            Place(reports[0].path),
        )
    return reports


def link_tests(
    classes: Sequence[TestClass], files: ReportFiles, manifest: Manifest, tree: Tree
) -> Links:
    ids = IdIndex(law.id for law in manifest.laws)
    ran = {tests.file for tests in classes}
    paths = [p for p in tree.paths if language_of(p) and (p in ran or kind_of(p) is Kind.TEST)]
    sources = read_whole(tree, _needed_for_placing(classes, paths))
    if sources:
        classes = with_files(classes, Catalog(sources))
    linker = Linker(manifest, ids, classes, files.junit)
    wanted = linker.wanted()
    # These may hold tests that a law claims and that never ran.
    wanted |= dict.fromkeys(path for path in paths if path not in ran and ids.in_name(path).known)
    for pattern in {path_pattern(selector) for law in manifest.laws for selector in law.tests}:
        wanted |= dict.fromkeys(globs.select(pattern, paths) if pattern else ())
    return linker.link(read_relevant(tree, paths, wanted, ids, sources))


def _needed_for_placing(classes: Sequence[TestClass], paths: Sequence[str]) -> list[str]:
    """Go's reports name only a package, and Jest's and Node's often no file at all."""
    packages = {tests.file for tests in classes if tests.file.endswith("/")}
    scripts = any(not tests.file and may_be_a_script(tests) for tests in classes)
    if not packages and not scripts:
        return []
    return [
        path
        for path in paths
        if (scripts and language_of(path) in SCRIPTS)
        or (path.endswith("_test.go") and package_of(path) in packages)
    ]
