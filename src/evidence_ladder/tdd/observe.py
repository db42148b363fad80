"""Running a step's tests, or reading their reports, and saying what came of each test."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.linking.locate import Locator
from evidence_ladder.linking.sources import PlacedTest, placed_tests
from evidence_ladder.model.cycle import (
    Cycle,
    Diagnosed,
    FailureKind,
    Observation,
    Step,
    TestId,
)
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Manifest, Suite
from evidence_ladder.model.place import Place
from evidence_ladder.model.results import FAILING, Failure, Outcome, TestResult
from evidence_ladder.model.words import code
from evidence_ladder.repo.worktree import WorkTree, files_matching
from evidence_ladder.reports.junit import read_junit
from evidence_ladder.run.results import ReportKeeper, error_of
from evidence_ladder.run.schedule import Watcher
from evidence_ladder.runners import all_runners
from evidence_ladder.runners.attempt import (
    Attempt,
    FailureCause,
    SuiteError,
    attempt_in,
    attempt_suite,
)
from evidence_ladder.runners.detect import holds, is_test_file
from evidence_ladder.runners.job import Job
from evidence_ladder.runners.process import supervised
from evidence_ladder.store.runs import draft_folder
from evidence_ladder.tdd.diagnosis import Diagnoser
from evidence_ladder.tdd.digests import file_digests, snapshot_digests
from evidence_ladder.tdd.percents import coverage_percents
from evidence_ladder.tdd.target import Selection, is_named_by, select
from evidence_ladder.tdd.written import WrittenTests, committed_digests


class _Part(NamedTuple):
    name: str  # of the suite, or of the reports
    attempt: Attempt
    directory: str = ""
    files: Sequence[str] = ()  # of the tests that it was to run, where they are known


def observe_reports(
    tree: WorkTree, step: Step, target: str | None, cycle: Cycle, patterns: Sequence[str]
) -> Observation:
    paths: dict[str, str] = {}
    for pattern in patterns:
        if not (found := files_matching(pattern, tree.root)):
            raise UnusableInput(
                f"The JUnit pattern {code(pattern)} matches no file.",
                "Run the tests first, so that they write it; or correct the pattern.",
            )
        paths |= {tree.relative(path): path for path in found}
    attempt = attempt_in([read_junit(path, name) for name, path in paths.items()])
    return _Observer(tree, step, target).observe([_Part(", ".join(patterns), attempt)], cycle)


def observe_run(
    tree: WorkTree,
    step: Step,
    target: str | None,
    cycle: Cycle,
    manifest: Manifest | None,
    watcher: Watcher,
) -> Observation:
    """A `green` or `refactor` leaves the reports of the manifest's suites that it runs whole."""
    selections = select(tree, manifest.suites if manifest else (), target)
    kept = _suites_to_keep(step, manifest, selections)
    keeper = ReportKeeper(tree, manifest, kept) if manifest and kept else None
    parts = []
    with supervised() as processes, contextlib.ExitStack() as cleanup:
        for suite, only in selections:
            watcher.started(suite.name)
            folder = cleanup.enter_context(draft_folder(tree))
            job = Job(suite, tree, folder, only, coverage=step is not Step.RED)
            attempt = attempt_suite(job, processes)
            watcher.ended(suite.name)
            if keeper and suite in kept:
                cleanup.callback(keeper.keep, job, attempt)  # once its coverage has been read
            parts.append(_Part(suite.name, _usable(suite, attempt), suite.directory, _files(job)))
        coverage = coverage_percents(tree, _coverage_reports(parts))
    # The tests may have written snapshots, so the files are listed again.
    tree = WorkTree(tree.root)
    seen = _Observer(tree, step, target).observe(parts, cycle)
    digests = file_digests(tree) if step is Step.RED or cycle.red else None
    return seen._replace(coverage=coverage, files=digests)


def _suites_to_keep(
    step: Step, manifest: Manifest | None, selections: Sequence[Selection]
) -> list[Suite]:
    if not manifest or step not in (Step.GREEN, Step.REFACTOR):
        return []
    return [suite for suite, only in selections if suite in manifest.suites and not only]


def _files(job: Job) -> list[str]:
    """List the test files that a job runs."""
    if job.only:
        return [pick.file for pick in job.only]
    return [path for path in job.tree.paths if is_test_file(path) and holds(job.suite, path)]


def _coverage_reports(parts: Sequence[_Part]) -> list[str]:
    runs = [part.attempt.ran for part in parts]
    return [ran.coverage for ran in runs if ran and ran.coverage]


def _usable(suite: Suite, attempt: Attempt) -> Attempt:
    """Tests that do not load are a proper RED, even where the runner then writes no report."""
    if not attempt.error:
        return attempt
    signs = filter(None, (runner.wording.no_report for runner in all_runners()))
    if any(re.search(sign, attempt.output, re.MULTILINE) for sign in signs):
        error = SuiteError(FailureCause.REPORTED, Failure("", attempt.output))
        return attempt._replace(error=None, suite_errors=(error,))
    attempt.error.findings = (error_of(suite, attempt),)
    raise attempt.error


class _Observer:
    """Gathers the parts of one step into an Observation."""

    def __init__(self, tree: WorkTree, step: Step, target: str | None) -> None:
        self._tree, self._step, self._target = tree, step, target
        self._locator = Locator(tree, tree.root, tree.paths, {})
        self._written = WrittenTests(tree)
        self._tests: dict[TestId, Outcome] = {}
        self._failures: list[Diagnosed] = []
        self._unloaded: list[frozenset[TestId]] = []

    def observe(self, parts: Sequence[_Part], cycle: Cycle) -> Observation:
        if all(part.attempt.ran_nothing for part in parts):
            skipped = any(part.attempt.tests for part in parts)
            raise UnusableInput(
                "No test ran" + (": all were skipped, or checked nothing." if skipped else "."),
                "Check the target's spelling, and that its tests are not skipped.",
            )
        for part in parts:
            self._add(part)
        for test in cycle.red:
            self._written.in_file(test.file)
        is_red = self._step is Step.RED
        errors = (error for part in parts for error in part.attempt.suite_errors)
        return Observation(
            self._target,
            self._tests,
            tuple(self._failures),
            sum(part.attempt.seconds for part in parts),
            any(error.cause is FailureCause.TYPECHECK for error in errors),
            snapshots=snapshot_digests(self._tree),
            written=self._written.by_id,
            unloaded=tuple(filter(None, self._unloaded)),
            committed=committed_digests(self._tree, self._written) if is_red else frozenset(),
        )

    def _add(self, part: _Part) -> None:
        reports = part.attempt.reports
        directories = {report.path: part.directory for report in reports if part.directory}
        placed = placed_tests(reports, self._tree, self._tree.root, directories)
        loaded = {test.file for test in placed if self._written.defining(test)}
        diagnoser = Diagnoser(self._tree, self._locator, part.directory, self._step)
        for test in placed:
            self._add_test(test, test.file in loaded, part, diagnoser)
        for error in part.attempt.suite_errors:
            self._add_suite_error(error, part, diagnoser)

    def _add_suite_error(self, error: SuiteError, part: _Part, diagnoser: Diagnoser) -> None:
        output = part.attempt.output
        name, kind = f"{part.name} (outside any test)", FailureKind.OTHER
        if error.cause is FailureCause.TYPECHECK:
            name, kind = f"{part.name} (typecheck)", FailureKind.TYPE_ERROR
        is_reported = error.cause is FailureCause.REPORTED
        if is_reported and (lines := _compiler_lines(output)):
            failures = [Failure("", line) for line in lines]
        else:
            failures = [Failure(error.failure.message, error.failure.text or output)]
        frames: list[Place | None] = []
        for failure in failures:
            self._failures.append(diagnoser.diagnose(name, failure, None, kind))
            frames += diagnoser.frames(failure.text)
        if is_reported:
            self._did_not_load([*frames, self._failures[-1].place], part)

    def _add_test(
        self, placed: PlacedTest, loaded: bool, part: _Part, diagnoser: Diagnoser
    ) -> None:
        result, outcome = placed.test.result, _outcome(placed)
        case = TestId(placed.file, _name(result))
        self._tests[case] = outcome
        if outcome not in FAILING:
            self._written.add_case(placed, case)
            return
        failure = placed.test.failure or Failure("", "")
        if _did_not_compile(failure) and (lines := _compiler_lines(part.attempt.output)):
            if not part.attempt.suite_errors:  # which have the same lines
                failure = Failure("", "\n".join(lines))
                self._failures.append(diagnoser.diagnose(case.name, failure))
                self._did_not_load(diagnoser.frames(failure.text), part)
            return
        line = placed.definitions[0].test.line if placed.definitions else result.line
        place = Place(placed.file, line) if placed.file else None
        self._failures.append(diagnoser.diagnose(case.name, failure, place))
        if self._stands_for_a_file(placed, loaded):
            self._did_not_load([place], part)
        else:
            self._written.add_case(placed, case)

    def _stands_for_a_file(self, placed: PlacedTest, loaded: bool) -> bool:
        """Runners report a file that does not load as if it were one test."""
        if not loaded and self._written.in_file(placed.file):
            return True
        return not placed.test.result.classname and not self._written.defining(placed)

    def _did_not_load(self, places: Iterable[Place | None], part: _Part) -> None:
        """Note the tests of the files that a failure names; else all, if none of them ran."""
        tests = list(self._unrun_in(place.file for place in places if place))
        if not tests and not part.attempt.tests:
            tests = list(self._unrun_in(part.files))
        self._unloaded.append(frozenset(tests))

    def _unrun_in(self, files: Iterable[str]) -> Iterator[TestId]:
        for file in set(files):
            for test in self._written.in_file(file):
                if not self._written.by_id[test].cases and is_named_by(self._target, test):
                    yield test


def _outcome(placed: PlacedTest) -> Outcome:
    """Count as skipped a test such as `it.fails`, which is reported as passed while it fails."""
    disabled = [definition.test.disabled for definition in placed.definitions]
    if placed.test.outcome is Outcome.PASSED and disabled and all(disabled):
        return Outcome.SKIPPED
    return placed.test.outcome


def _did_not_compile(failure: Failure) -> bool:
    return any(failure.text.endswith(runner.wording.unbuilt) for runner in all_runners())


def _compiler_lines(output: str) -> list[str]:
    """Return what did not compile, for a runner whose report does not say."""
    patterns = filter(None, (runner.wording.compiler_line for runner in all_runners()))
    lines = (line for pattern in patterns for line in re.findall(pattern, output, re.MULTILINE))
    return list(dict.fromkeys(lines))


def _name(result: TestResult) -> str:
    """Jest repeats a test's name as its class."""
    parts = (result.classname.strip(), result.name.strip())
    return "::".join(dict.fromkeys(filter(None, parts)))
