"""Finding each law's tests, in reports or by a run, and what a runner must be told to run them."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evidence_ladder.collect.facts import collect
from evidence_ladder.collect.report_files import ReportFiles
from evidence_ladder.collect.tests import link_tests, read_junit_reports
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.production import is_production
from evidence_ladder.law_code.finder import CodeFinder
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.locate import Locator
from evidence_ladder.linking.merge import TestClass, merge_by_class
from evidence_ladder.model.coverage import Coverage
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Law, Manifest, Suite
from evidence_ladder.model.links import Link, LinkedTest, Links, Status
from evidence_ladder.model.proofs import Incomplete
from evidence_ladder.model.request import Request
from evidence_ladder.model.results import Outcome, TestResult, TestSuite
from evidence_ladder.model.source import ANY_TEXT, SourceTest
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, nearest, some
from evidence_ladder.prove.sandbox import Batch, ObservedRun, refusal
from evidence_ladder.repo.files import STATE_FOLDER
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.rules.proofs import tests_that_ran
from evidence_ladder.runners.detect import holds, infer_suites, suite_for
from evidence_ladder.runners.job import Pick
from evidence_ladder.runners.provers import prover_of
from evidence_ladder.testcode import read_tests


class RunnableTest(NamedTuple):
    """One definition of a test, and how to run it."""

    suite: Suite
    pick: Pick
    rows: tuple[LinkedTest, ...] = ()  # the linked tests that the reports have of it
    neighbours: frozenset[tuple[str, ...]] = frozenset()  # where names can clash: its file's tests

    @property
    def title(self) -> str:
        return code(" > ".join(self.pick.names).replace(ANY_TEXT, "…"))

    @property
    def alone(self) -> Batch:
        return Batch(self.suite, (self.pick,))


class LawTests(NamedTuple):
    """A law with its code and its tests, the lowest level first."""

    law: Law
    code: LawCode
    tests: tuple[RunnableTest, ...] = ()
    unrunnable: tuple[LinkedTest, ...] = ()


class TestEvidence(NamedTuple):
    """What the project's tests gave, in its reports or in a run of our own."""

    links: Links
    coverage: Coverage | None


def chosen_laws(manifest: Manifest, names: Sequence[str]) -> list[Law]:
    """The laws with these ids; with none, all of them."""
    known = {law.id.casefold(): law.id for law in manifest.laws}
    for name in names:
        if name.casefold() not in known:
            close = nearest(name, known.values())
            raise UnusableInput(
                f"There is no law {code(name)} in {code(manifest.path)}.",
                f"Did you mean {code(close)}?" if close else "Name one of the manifest's ids.",
                manifest.place("laws"),
            )
    wanted = {name.casefold() for name in names} or known
    return [law for law in manifest.laws if law.id.casefold() in wanted]


def with_inert(found: LawCode, finder: CodeFinder) -> LawCode:
    """A law's code with all of its inert files, which `find` omits when nothing is measured."""
    return found._replace(inert=frozenset(p for p in found.files if not finder.is_executable(p)))


def from_reports(request: Request, tree: WorkTree) -> TestEvidence | None:
    """Read the reports. Those that were not asked for by name count only if no source is newer."""
    try:
        facts = collect(request._replace(base=None))
    except UnusableInput:
        if request.junit or request.coverage:
            raise
        return None
    dated = [report.path for report in facts.reports if not report.path.startswith(STATE_FOLDER)]
    if dated and not request.junit:
        written = min(os.path.getmtime(tree.absolute(path)) for path in dated)
        own = (path for path in tree.paths if is_production(path) or kind_of(path) is Kind.TEST)
        if any(os.path.getmtime(tree.absolute(path)) > written for path in own):
            return None
    return TestEvidence(facts.links, facts.coverage)


def whole_suites(manifest: Manifest, tree: WorkTree, side_by_side: bool) -> Sequence[Suite]:
    """The manifest's suites, else those that the test files imply."""
    return manifest.suites or [suite._replace(safe=side_by_side) for suite in infer_suites(tree)]


def link_runs(
    runs: Sequence[ObservedRun], manifest: Manifest, tree: WorkTree
) -> tuple[list[TestClass], Links]:
    """The tests of our own runs of whole suites, and the laws that they are linked to."""
    if not runs:
        raise UnusableInput(
            "There is no report, and no test for a supported test runner.",
            "Name a report with `--junit`, or add `suites` to the manifest.",
            manifest.place("suites"),
        )
    broken = [run for run in runs if run.attempt.error]
    if broken and (manifest.suites or len(broken) == len(runs)):
        raise _no_report(broken[0])
    jobs = [run.job for run in runs if not run.attempt.error]
    folders = {path: job.suite.directory for job in jobs for path in job.junit_files()}
    files = ReportFiles(dict.fromkeys(folders), ())
    locator = Locator(tree, tree.root, tree.paths, folders)
    classes = merge_by_class(read_junit_reports(files, tree), locator)
    links = link_tests(classes, files, manifest, tree)
    _refuse_if_a_law_needs(broken, links)
    return classes, links


def _refuse_if_a_law_needs(broken: Sequence[ObservedRun], links: Links) -> None:
    """Raise for an inferred suite that wrote no report, if it holds a law's test."""
    for tests in links.by_law.values():
        for test in tests:
            if test.status is not Status.NOT_RUN or test.place is None:
                continue
            for run in broken:
                if holds(run.job.suite, test.place.file):
                    raise _no_report(run)


def _no_report(run: ObservedRun) -> UnusableInput:
    suite = run.job.suite
    return refusal(f"Suite {code(suite.name)} left no report.", run.attempt, suite.place)


class TestPicker:
    """Makes tests runnable. With `side_by_side`, a project with no `suites` is taken to be safe."""

    def __init__(self, tree: WorkTree, suites: Sequence[Suite], side_by_side: bool) -> None:
        self._tree, self._suites, self._side_by_side = tree, suites, side_by_side
        self._locate = Locator(tree, tree.root, tree.paths, {})
        self._defined: dict[tuple[Tree, str], Sequence[SourceTest]] = {}
        self._suite_of: dict[tuple[Tree, str], Suite | None] = {}

    def defined(self, tree: Tree, path: str) -> Sequence[SourceTest]:
        """The tests that a file defines, in the project or in its base. It may be in only one."""
        if not tree.has(path):
            return ()
        if (tree, path) not in self._defined:
            self._defined[tree, path] = read_tests(path, tree.read(path)).tests
        return self._defined[tree, path]

    def suite(self, path: str, tree: Tree) -> Suite | None:
        """The suite that can run a file's tests alone."""
        if (tree, path) not in self._suite_of:
            suite = suite_for(tree, self._suites, path)
            if suite and suite not in self._suites:
                suite = suite._replace(safe=self._side_by_side and not self._suites)
            self._suite_of[tree, path] = suite
        return self._suite_of[tree, path]

    def of_law(self, law: Law, law_code: LawCode, links: Links) -> LawTests:
        # The tests of a file that did not load count as not run, and must not be passed over.
        broken = {test.place.file for test in links.failed if test.place and not test.place.line}
        linked = tests_that_ran(links.by_law[law.id]) + [
            test
            for test in links.by_law[law.id]
            if test.status is Status.NOT_RUN and test.place and test.place.file in broken
        ]
        rows: dict[RunnableTest | None, list[LinkedTest]] = {}
        for test in sorted(linked, key=lambda test: test.level):
            rows.setdefault(self._reported(test), []).append(test)
        tests = (_with_rows(test, own, law) for test, own in rows.items() if test)
        return LawTests(law, law_code, tuple(tests), tuple(rows.get(None, ())))

    def of_source(self, tree: Tree, path: str, steps: Sequence[str]) -> RunnableTest | None:
        """A test as a source defines it, in the project or in its base."""
        suite = self.suite(path, tree)
        if suite is None:
            return None
        pick = prover_of(suite).pick_defined(path, steps, self.defined(tree, path))
        return self._runnable(suite, pick, tree)

    def _reported(self, test: LinkedTest) -> RunnableTest | None:
        tree, file = self._tree, test.place.file if test.place else ""
        suite = self.suite(file, tree) if tree.has(file) else None
        module = file.rpartition("/")[2].rpartition(".")[0]
        if suite and prover_of(suite).inherits_tests and f".{module}." not in f".{test.classname}.":
            result = TestResult(test.classname, test.name, Outcome.PASSED, TestSuite((), 0))
            file = self._locate("", result) or file  # it runs from its subclass's file
            suite = self.suite(file, tree)
        if suite is None:
            return None
        return self._runnable(
            suite, prover_of(suite).pick(test, file, self.defined(tree, file)), tree
        )

    def _runnable(self, suite: Suite, pick: Pick, tree: Tree) -> RunnableTest:
        others = self.defined(tree, pick.file) if prover_of(suite).one_name_filter else ()
        return RunnableTest(suite, pick, neighbours=frozenset(other.steps for other in others))


def _with_rows(test: RunnableTest, rows: Sequence[LinkedTest], law: Law) -> RunnableTest:
    """The test with its rows, and only those cases where a link may be to them alone."""
    cases = tuple(
        row.name
        for row in rows
        if (parameters := prover_of(test.suite).case_of(row.name))
        and (
            row.link in (Link.PROPERTY, Link.SELECTOR)
            or IdIndex([law.id]).in_name(parameters).known
        )
    )
    return test._replace(pick=test.pick._replace(cases=cases), rows=tuple(rows))


def batches(tests: Iterable[RunnableTest]) -> list[Batch]:
    """The fewest runs that take these tests and no others."""
    by_suite: dict[Suite, list[RunnableTest]] = {}
    for test in tests:
        by_suite.setdefault(test.suite, []).append(test)
    picks: dict[tuple[Suite, str], dict[Pick, None]] = {}
    for suite, own in by_suite.items():
        by_file = _would_run_others(own)
        for test in own:
            picks.setdefault((suite, test.pick.file * by_file), {})[test.pick] = None
    return [Batch(suite, tuple(wanted)) for (suite, _), wanted in picks.items()]


def _would_run_others(tests: Sequence[RunnableTest]) -> bool:
    """Return True if a name that is wanted in one file would also pick a test in another."""
    names = {test.pick.names for test in tests}
    picked = {(test.pick.file, test.pick.names) for test in tests}
    files = {test.pick.file: test.neighbours for test in tests if test.neighbours}
    return (len(files) > 1 and any(ANY_TEXT in "".join(steps) for steps in names)) or any(
        (file, steps) not in picked for file, others in files.items() for steps in others & names
    )


def cannot_run(names: Sequence[str]) -> Incomplete | None:
    if not names:
        return None
    return Incomplete(
        f"{some(list(map(code, names)))} cannot be run alone",
        "Give its file to a suite with a `runner`, such as pytest, vitest, jest or go.",
    )
