"""Which tests stand for each law: as the project's reports say, else as a run of our own does."""

import os
import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from evidence_ladder.collect.facts import collect
from evidence_ladder.collect.report_files import ReportFiles
from evidence_ladder.collect.tests import link_tests, read_junit_reports
from evidence_ladder.languages.kinds import is_source
from evidence_ladder.linking.locate import Locator
from evidence_ladder.linking.merge import merge_by_class
from evidence_ladder.model.coverage import Coverage, CoverageReport
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Manifest, Suite
from evidence_ladder.model.links import Links
from evidence_ladder.model.request import Request
from evidence_ladder.model.verdict import Status
from evidence_ladder.model.words import code
from evidence_ladder.prove.sandbox import Batch, Sandbox, refusal
from evidence_ladder.repo.files import STATE_FOLDER
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage import read_coverage, unite
from evidence_ladder.runners.attempt import Attempt
from evidence_ladder.runners.detect import holds
from evidence_ladder.runners.job import Job


class Linked(NamedTuple):
    links: Links
    coverage: Coverage | None  # by all tests


def from_reports(request: Request, tree: WorkTree) -> Linked | None:
    """Reports that were not asked for by name count only if no source is newer."""
    try:
        facts = collect(request._replace(base=None))
    except UnusableInput:
        if request.junit or request.coverage:
            raise
        return None
    dated = [report.path for report in facts.reports if not report.path.startswith(STATE_FOLDER)]
    if dated and not request.junit:
        written = min(os.path.getmtime(tree.absolute(path)) for path in dated)
        if any(os.path.getmtime(tree.absolute(p)) > written for p in tree.paths if is_source(p)):
            return None
    return Linked(facts.links, facts.coverage)


def from_a_run(
    suites: Sequence[Suite], manifest: Manifest, tree: WorkTree, sandbox: Sandbox, measure: bool
) -> Linked:
    def run(suite: Suite) -> tuple[Job, Attempt]:
        with sandbox.turn(suite) as copy:
            job = sandbox.job(Batch(suite), copy)._replace(coverage=measure)
            return job, sandbox.attempt(job)

    if not suites:
        raise UnusableInput(
            "There is no report, and no test that pytest, Vitest, Jest, Go or FiveAM would run.",
            "Name a report with `--junit`, or add `suites` to the manifest.",
            manifest.place("suites"),
        )
    runs = sandbox.each("Running the suites, to find each law's tests", suites, run)
    broken = [(job.suite, attempt) for job, attempt in runs if attempt.error]
    if broken and (manifest.suites or len(broken) == len(runs)):
        raise _no_report(*broken[0])
    folders = {job.junit: job.suite.directory for job, attempt in runs if not attempt.error}
    files = ReportFiles(dict.fromkeys(folders), ())
    locator = Locator(tree, tree.root, tree.paths, folders)
    classes = merge_by_class(read_junit_reports(files, tree), locator)
    links = link_tests(classes, files, manifest, tree)
    for test in (test for tests in links.by_law.values() for test in tests):
        for suite, attempt in broken:  # an inferred suite matters only if a law needs it
            if test.status is Status.NOT_RUN and test.place and holds(suite, test.place.file):
                raise _no_report(suite, attempt)
    reports = [report for job, attempt in runs if (report := coverage_of(job, attempt))]
    return Linked(links, unite(reports, tree) if reports else None)


def coverage_of(job: Job, attempt: Attempt) -> CoverageReport | None:
    """With its files named as in the project, not as in the copy."""
    if not attempt.ran or not attempt.ran.coverage:
        return None
    name = posixpath.join(job.suite.directory, "coverage")
    report = read_coverage(attempt.ran.coverage, name, job.tree)
    copy = os.path.join(job.tree.root, "")
    home = os.path.join(job.home or copy, "")
    return report._replace(
        records=[(path.replace(copy, home, 1), record) for path, record in report.records],
        sources=tuple(f"{path}/".replace(copy, home, 1).rstrip("/") for path in report.sources),
    )


def _no_report(suite: Suite, attempt: Attempt) -> UnusableInput:
    return refusal(f"Suite {code(suite.name)} left no report.", attempt, suite.place)
