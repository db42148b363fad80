"""The order in which everything is read."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from evidence_ladder.collect.baseline import read_baseline
from evidence_ladder.collect.coverage import finished_coverage
from evidence_ladder.collect.coverage_units import without_reported_tests
from evidence_ladder.collect.outdated import outdated_reports
from evidence_ladder.collect.reading import reading_reports
from evidence_ladder.collect.report_files import ReportFiles, find_reports
from evidence_ladder.collect.tests import link_tests
from evidence_ladder.law_code.finder import CodeFinder
from evidence_ladder.linking.locate import Locator
from evidence_ladder.linking.merge import merge_by_class
from evidence_ladder.manifest import load_manifest
from evidence_ladder.manifest.loading import require_own_law
from evidence_ladder.model.coverage import Coverage
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.links import Links
from evidence_ladder.model.request import Request
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.test_changes import TestChanges
from evidence_ladder.repo.clock import today
from evidence_ladder.repo.files import PROOFS_FOLDER
from evidence_ladder.repo.git import Git
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage.mapping import RootedTree
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.test_reports import fails_the_check
from evidence_ladder.telemetry import find_signals

if TYPE_CHECKING:
    from evidence_ladder.model.change import Change


def collect(request: Request) -> Facts:
    disk, git = WorkTree(request.root), repository(request)
    tree: RootedTree = disk
    staged = change = None
    if request.staged:
        from evidence_ladder.collect.change import read_change
        from evidence_ladder.collect.staged import StagedChange, StagedTree

        tree = index = StagedTree(disk, git)
        manifest = manifest_of(request, tree, disk)
        change = read_change(request, git, manifest, tree)
        staged = StagedChange(index, disk, manifest, change)
        files = staged.reports(request)
        if files is None:
            return _with_amendments(staged.facts_without_reports(), request, git, tree)
    else:
        manifest = manifest_of(request, tree, disk)
        files = find_reports(request, manifest, disk)
    paths = tree.paths  # listed once, before the work is shared between two cores
    with reading_reports(files, manifest, disk, tree) as reading:
        reports = reading.tests()
        change = change or _change(request, git, manifest, tree)
        if staged:
            classes = staged.tests(reports, files)
        else:
            classes = merge_by_class(reports, Locator(tree, disk.root, paths, files.directories))
        link = partial(link_tests, classes, files, tree=tree, change=change)
        links = link(manifest, only_law=request.only_law)
        failed = fails_the_check(reports, links, manifest)
        changed = change.files if change else ()
        none_ran = request.affected and not links.counts.total
        coverage, unmeasured = finished_coverage(
            reading.coverage, files, changed, tree, tests_failed=failed, none_ran=none_ran
        )
    if coverage:
        coverage = without_reported_tests(coverage, [group.file for group in classes], tree)
    if staged and coverage:
        coverage = staged.coverage(coverage)
    code, change, test_changes = _code_and_change(manifest, tree, coverage, links, change, link)
    commit, message = _commit_and_message(request, git)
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
        commit,
        message,
        change,
        baseline,
        (*(staged.not_checked() if staged else ()), *unmeasured, *unread),
        frozenset(files.junit.values()),
        run_broke_off=bool(unmeasured),
        test_changes=test_changes,
        only_new=request.only_new,
        affected=request.affected,
        coverage_reports=files.coverage,
    )
    if change and change.functions:
        from evidence_ladder.change.fitted import fitted_code

        facts = facts._replace(fitted=fitted_code(change, tree, links))
    if not (staged or files.from_run):  # these refuse stale reports outright
        facts = facts._replace(outdated=outdated_reports(disk, git, files, facts))
    return _with_proofs(
        _with_amendments(facts, request, git, tree), disk, tree, request.expects_proofs
    )


def collect_without_reports(request: Request) -> Facts:
    """Read a change from git and the sources alone."""
    tree, git = WorkTree(request.root), repository(request)
    manifest = manifest_of(request, tree, tree)
    change = _change(request, git, manifest, tree)
    # With these links, every test would look as if the change had kept it from running.
    links = link_tests((), ReportFiles({}, ()), manifest, tree, change)
    code, change, test_changes = _code_and_change(manifest, tree, None, None, change)
    facts = Facts(today(), manifest, tree.paths, (), links, None, code, {})
    facts = facts._replace(change=change, test_changes=test_changes)
    return _with_proofs(_with_amendments(facts, request, git, tree), tree, tree)


def collect_before_any_run(manifest: Manifest, tree: RootedTree) -> Facts:
    """Return the facts that the sources give alone: every test in them is one that has not run."""
    links = link_tests((), ReportFiles({}, ()), manifest, tree)
    code, _, _ = _code_and_change(manifest, tree, None, links, None)
    signals = find_signals(manifest, code, links, tree)
    return Facts(today(), manifest, tree.paths, (), links, None, code, signals)


def manifest_of(request: Request, tree: RootedTree, disk: WorkTree) -> Manifest:
    manifest = load_manifest(tree, request.manifest and disk.relative(request.manifest))
    require_own_law(manifest)
    return manifest


def repository(request: Request) -> Git:
    borrowed = request.borrowed_objects
    environment = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": borrowed} if borrowed else {}
    return Git(os.path.realpath(request.root), environment=environment)


def _code_and_change(
    manifest: Manifest,
    tree: RootedTree,
    coverage: Coverage | None,
    links: Links | None,
    change: "Change | None",
    link: Callable[[Manifest], Links] | None = None,
) -> "tuple[Mapping[str, LawCode], Change | None, TestChanges]":
    """Find each law's code; and follow its code and its tests through a change."""
    if change is None:
        finder = CodeFinder(tree, coverage)
        return {law.id: finder.find(law.files) for law in manifest.laws}, None, TestChanges()
    from evidence_ladder.change.following import follow_laws
    from evidence_ladder.change.selectors import follow_tests

    code, change = follow_laws(change, manifest, tree, coverage)
    return code, *follow_tests(change, manifest, tree, links, link)


def _commit_and_message(request: Request, git: Git) -> tuple[str | None, str]:
    """What is staged is no commit yet, and has a message only in a `commit-msg` hook."""
    if request.staged:
        from evidence_ladder.repo.commit_message import read_commit_message

        return None, read_commit_message(request.commit_message) if request.commit_message else ""
    commit, message = git.commit_and_message(request.head or "HEAD")
    return request.head or commit, message


def _change(request: Request, git: Git, manifest: Manifest, tree: RootedTree) -> "Change | None":
    if request.base is None:
        return None
    from evidence_ladder.collect.change import read_change

    return read_change(request, git, manifest, tree)


def _with_amendments(facts: Facts, request: Request, git: Git, tree: RootedTree) -> Facts:
    if facts.change is None:
        return facts
    from evidence_ladder.collect.amendments import read_amendments

    return facts._replace(amendments=read_amendments(request, git, facts.change, tree))


def _with_proofs(facts: Facts, disk: WorkTree, tree: RootedTree, expected: bool = False) -> Facts:
    may_require_one = expected or Weight.ERROR in facts.manifest.rules.values()
    if not may_require_one and not os.path.lexists(disk.absolute(PROOFS_FOLDER)):
        return facts
    from evidence_ladder.collect.proofs import makes_proofs, read_proofs

    is_expected = expected and facts.change is not None and makes_proofs(facts.change)
    return facts._replace(proofs=read_proofs(disk, tree, facts, is_expected))
