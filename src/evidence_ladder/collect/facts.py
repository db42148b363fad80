"""The order in which everything is read."""

import os
from collections.abc import Sequence

from evidence_ladder.collect.baseline import read_baseline
from evidence_ladder.collect.coverage import finished_coverage, reading_coverage
from evidence_ladder.collect.law_code import CodeFinder
from evidence_ladder.collect.report_files import ReportFiles, find_reports
from evidence_ladder.collect.signals import find_signals
from evidence_ladder.collect.tests import link_tests, read_junit_reports
from evidence_ladder.linking.locate import Locator
from evidence_ladder.linking.merge import merge_by_class
from evidence_ladder.manifest import load_manifest
from evidence_ladder.model.change import Change
from evidence_ladder.model.findings import NotChecked, Weight
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.request import Request
from evidence_ladder.model.test_changes import TestChanges
from evidence_ladder.repo.clock import today
from evidence_ladder.repo.files import PROOFS_FOLDER
from evidence_ladder.repo.freshness import outdated_report
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage.mapping import RootedTree
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.test_reports import fails_the_check


def collect(request: Request) -> Facts:
    disk = WorkTree(request.root)
    git = repository(request)
    tree: RootedTree = disk
    if request.staged:
        from evidence_ladder.collect import staged

        tree = index = staged.StagedTree(disk, git)
    manifest = manifest_of(request, tree, disk)
    files = find_reports(request, manifest, disk)
    paths = tree.paths
    with reading_coverage(files, manifest, disk, tree) as measured:
        change = _change(request, git, manifest, tree)
        reports = read_junit_reports(files, disk)
        unchecked: Sequence[NotChecked] = ()
        if request.staged and change:
            classes = staged.staged_tests(reports, files, change, index, disk)
            unchecked = staged.unstaged_doubts(index, disk)
        else:
            classes = merge_by_class(reports, Locator(tree, disk.root, paths, files.directories))
        links = link_tests(classes, files, manifest, tree, change)
        failed = fails_the_check(reports, links, manifest)
        changed = change.files if change else ()
        coverage, unmeasured = finished_coverage(
            measured, files, changed, tree, tests_failed=failed
        )
    finder = CodeFinder(tree, coverage)
    code = {law.id: finder.find(law.files) for law in manifest.laws}
    test_changes = TestChanges()
    if change:
        from evidence_ladder.collect.change import with_code
        from evidence_ladder.collect.test_changes import compare_tests

        change = with_code(change, manifest, code, finder, tree)
        test_changes = compare_tests(change, manifest, tree, links)
    # What is staged is no commit yet, and has no message.
    commit, message = (
        (None, "") if request.staged else git.commit_and_message(request.head or "HEAD")
    )
    baseline, unread = read_baseline(request, git, disk, change.base if change else None)
    facts = Facts(
        today(),
        manifest,
        paths,
        reports,
        links,
        coverage,
        code,
        find_signals(manifest, code, links, tree),
        request.head or commit,
        message,
        change,
        baseline,
        (*unchecked, *unmeasured, *unread),
        frozenset(files.junit.values()),
        run_broke_off=bool(unmeasured),
        test_changes=test_changes,
        only_new=request.only_new,
        affected=request.affected,
    )
    if not (request.staged or files.from_run):  # these refuse stale reports outright
        written = [*files.junit, *files.coverage]
        outdated = outdated_report(disk, written, manifest, code, links, change)
        facts = facts._replace(outdated=outdated)
    return _with_proofs(facts, disk, tree)


def collect_before_any_run(manifest: Manifest, tree: RootedTree) -> Facts:
    """The facts that the sources give alone: every test in them is one that has not run."""
    links = link_tests((), ReportFiles({}, ()), manifest, tree)
    finder = CodeFinder(tree, None)
    code = {law.id: finder.find(law.files) for law in manifest.laws}
    signals = find_signals(manifest, code, links, tree)
    return Facts(today(), manifest, tree.paths, (), links, None, code, signals)


def manifest_of(request: Request, tree: RootedTree, disk: WorkTree) -> Manifest:
    return load_manifest(tree, request.manifest and disk.relative(request.manifest))


def repository(request: Request) -> Git:
    borrowed = request.borrowed_objects
    environment = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": borrowed} if borrowed else {}
    return Git(os.path.realpath(request.root), environment=environment)


def _change(request: Request, git: Git, manifest: Manifest, tree: RootedTree) -> Change | None:
    if request.base is None and not request.staged:
        return None
    from evidence_ladder.collect.change import read_change

    return read_change(request, git, manifest, tree)


def _with_proofs(facts: Facts, disk: WorkTree, tree: RootedTree) -> Facts:
    may_require_one = Weight.ERROR in facts.manifest.rules.values()
    if not may_require_one and not os.path.lexists(disk.absolute(PROOFS_FOLDER)):
        return facts
    from evidence_ladder.collect.proofs import read_proofs

    return facts._replace(proofs=read_proofs(disk, tree, facts))
