"""The order in which everything is read."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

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
    from evidence_ladder.collect.staged import StagedChange
    from evidence_ladder.model.change import Change
    from evidence_ladder.model.fitted_code import Fitting


class _Project(NamedTuple):
    """What every step reads from."""

    request: Request
    git: Git
    disk: WorkTree
    tree: RootedTree  # what is judged: the files on disk, or the index
    manifest: Manifest


def collect(request: Request) -> Facts:
    if request.staged:
        return _collect_staged(request)
    disk = WorkTree(request.root)
    project = _Project(request, repository(request), disk, disk, manifest_of(request, disk, disk))
    files = find_reports(request, project.manifest, disk)
    facts = _with_history(project, _from_reports(project, files))
    if not files.from_run:  # a run refuses stale reports outright
        facts = facts._replace(outdated=outdated_reports(disk, project.git, files, facts))
    return _with_proofs(project, _with_amendments(project, facts))


def _collect_staged(request: Request) -> Facts:
    """Read the index in place of the files on disk."""
    from evidence_ladder.collect.change import read_change
    from evidence_ladder.collect.staged import StagedChange, StagedTree

    disk, git = WorkTree(request.root), repository(request)
    index = StagedTree(disk, git)
    project = _Project(request, git, disk, index, manifest_of(request, index, disk))
    change = read_change(request, git, project.manifest, index)
    staged = StagedChange(index, disk, project.manifest, change)
    files = staged.reports(request)
    if files is None:
        return _with_amendments(project, staged.facts_without_reports())
    facts = _from_reports(project, files, staged)
    facts = facts._replace(not_checked=(*staged.not_checked(), *facts.not_checked))
    return _with_proofs(project, _with_amendments(project, _with_history(project, facts)))


def _from_reports(
    project: _Project, files: ReportFiles, staged: "StagedChange | None" = None
) -> Facts:
    """Read the reports, link their tests to the laws, and follow the laws through the change."""
    request, _, disk, tree, manifest = project
    paths = tree.paths  # listed once, before the work is shared between two cores
    with reading_reports(files, manifest, disk, tree) as reading:
        reports = reading.tests()
        if staged:
            change: Change | None = staged.change
            classes = staged.tests(reports, files)
        else:
            change = _change(project)
            classes = merge_by_class(reports, Locator(tree, disk.root, paths, files.directories))
        link = partial(link_tests, classes, files, tree=tree, change=change)
        links = link(manifest, only_law=request.only_law)
        coverage, unmeasured = finished_coverage(
            reading.coverage,
            files,
            change.files if change else (),
            tree,
            tests_failed=fails_the_check(reports, links, manifest),
            none_ran=request.affected and not links.counts.total,
        )
    if coverage:
        coverage = without_reported_tests(coverage, [group.file for group in classes], tree)
    if staged and coverage:
        coverage = staged.coverage(coverage)
    code, change, test_changes = _code_and_change(manifest, tree, coverage, links, change, link)
    return Facts(
        today(),
        manifest,
        paths,
        reports,
        links,
        coverage,
        code,
        find_signals(manifest, code, links, tree),
        change=change,
        not_checked=tuple(unmeasured),
        report_levels=frozenset(files.junit.values()),
        test_changes=test_changes,
        fitted=_fitted(change, tree, links),
        run_broke_off=bool(unmeasured),
        only_new=request.only_new,
        affected=request.affected,
        coverage_reports=files.coverage,
    )


def collect_without_reports(request: Request) -> Facts:
    """Read a change from git and the sources alone."""
    tree = WorkTree(request.root)
    manifest = manifest_of(request, tree, tree)
    project = _Project(request, repository(request), tree, tree, manifest)
    change = _change(project)
    # With these links, every test would look as if the change had kept it from running.
    links = link_tests((), ReportFiles({}, ()), manifest, tree, change)
    code, change, test_changes = _code_and_change(manifest, tree, None, None, change)
    facts = Facts(today(), manifest, tree.paths, (), links, None, code, {})
    facts = facts._replace(change=change, test_changes=test_changes)
    return _with_proofs(project, _with_amendments(project, facts))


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


def _change(project: _Project) -> "Change | None":
    if project.request.base is None:
        return None
    from evidence_ladder.collect.change import read_change

    return read_change(project.request, project.git, project.manifest, project.tree)


def _fitted(change: "Change | None", tree: RootedTree, links: Links) -> "dict[str, list[Fitting]]":
    if not (change and change.functions):
        return {}
    from evidence_ladder.change.fitted import fitted_code

    return fitted_code(change, tree, links)


def _with_history(project: _Project, facts: Facts) -> Facts:
    """Add the commit, its message and the base's verdict."""
    commit, message = _commit_and_message(project.request, project.git)
    base = facts.change.base if facts.change else None
    baseline, unread = read_baseline(project.request, project.git, project.disk, base)
    return facts._replace(
        commit=commit, message=message, baseline=baseline, not_checked=(*facts.not_checked, *unread)
    )


def _commit_and_message(request: Request, git: Git) -> tuple[str | None, str]:
    """What is staged is no commit yet, and has a message only in a `commit-msg` hook."""
    if request.staged:
        from evidence_ladder.repo.commit_message import read_commit_message

        return None, read_commit_message(request.commit_message) if request.commit_message else ""
    commit, message = git.commit_and_message(request.head or "HEAD")
    return request.head or commit, message


def _with_amendments(project: _Project, facts: Facts) -> Facts:
    if facts.change is None:
        return facts
    from evidence_ladder.collect.amendments import read_amendments

    amendments = read_amendments(project.request, project.git, facts.change, project.tree)
    return facts._replace(amendments=amendments)


def _with_proofs(project: _Project, facts: Facts) -> Facts:
    expected = project.request.expects_proofs
    may_require_one = expected or Weight.ERROR in facts.manifest.rules.values()
    if not may_require_one and not os.path.lexists(project.disk.absolute(PROOFS_FOLDER)):
        return facts
    from evidence_ladder.collect.proofs import makes_proofs, read_proofs

    is_expected = expected and facts.change is not None and makes_proofs(facts.change)
    return facts._replace(proofs=read_proofs(project.disk, project.tree, facts, is_expected))
