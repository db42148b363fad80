"""Running some of the base's tests in a copy, and telling which test each result is of."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.collect.report_files import ReportFiles
from evidence_ladder.collect.tests import link_tests
from evidence_ladder.linking.locate import Locator
from evidence_ladder.linking.merge import merge_by_class
from evidence_ladder.linking.sources import PlacedTest, placed_tests
from evidence_ladder.model.cycle import FailureKind
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.results import FAILING, Outcome
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.disturbed import Steps, TestsByFile, united
from evidence_ladder.prove.overlay import Overlay
from evidence_ladder.prove.sandbox import Batch, Files, Sandbox, timed_out, went_red
from evidence_ladder.runners import all_runners, runner_named
from evidence_ladder.runners.attempt import Attempt
from evidence_ladder.runners.runner import Wording

# `path:12` and its kin: `path:[12,3]` from Maven, `path(12,3)` from tsc, `"path", line 12`.
_PLACE = re.compile(r"""([^\s("':\[]{1,300}\.\w{1,4})(?::\[?|\(|", line )(\d{1,7})""")

RowKey = tuple[str, str]  # a file, and a test's id


class Row(NamedTuple):
    """One result of a run: a test, or one case of it."""

    id: str
    file: str  # that it was run from; empty if that is unknown
    outcome: Outcome
    failure: str
    laws: frozenset[str]  # those that the base links it to, by the base's ids
    steps: Steps = ()  # as it is run. These three are empty if its definition was not found.
    source: str = ""  # the file that defines it
    line: int = 0

    @classmethod
    def absent(cls, file: str, steps: Steps) -> "Row":
        return cls("", file, Outcome.SKIPPED, "", frozenset(), steps)

    @property
    def key(self) -> RowKey:
        return self.file, self.id

    @property
    def ran(self) -> bool:
        return self.outcome is not Outcome.SKIPPED

    @property
    def failed(self) -> bool:
        return self.outcome in FAILING

    @property
    def passed(self) -> bool:
        return self.ran and not self.failed


class Rerun(NamedTuple):
    rows: Mapping[RowKey, Row]
    outside_tests: Sequence[str]  # the failures that no known test had, as when a file did not load
    attempt: Attempt

    def failures(self) -> list[str]:
        return [*(row.failure for row in self.rows.values() if row.failed), *self.outside_tests]

    def misfits(self, suite: Suite) -> list[str]:
        return [failure for failure in self.failures() if is_misfit(failure, suite)]

    def passes(self, row: Row) -> bool:
        """Return True if that row passed here; or, where ids vary, all rows of its test."""
        if row.key in self.rows:
            return self.rows[row.key].passed
        siblings = self.rows_like(row)
        return bool(siblings) and all(other.passed for other in siblings)

    def failure_of(self, row: Row) -> str | None:
        own = [self.rows[row.key]] if row.key in self.rows else self.rows_like(row)
        return next((other.failure for other in own if other.failed), None)

    def rows_like(self, row: Row) -> list[Row]:
        if not row.steps:
            return []
        return [r for r in self.rows.values() if r.steps == row.steps and r.file == row.file]


class Reruns:
    """Runs tests of one suite, with whichever files are laid over the change."""

    def __init__(self, side: BaseSide, sandbox: Sandbox, suite: Suite) -> None:
        self._side, self._sandbox, self.suite = side, sandbox, suite

    def run(self, tests: TestsByFile, files: Files, traced: Collection[str] = ()) -> Rerun:
        """Raises UnusableInput if the runner does not start."""
        by_name, whole = self.batch(tests), self.batch(tests, by_name=False)
        rerun = self._run(by_name, files, traced)
        if by_name == whole:
            return rerun
        # One name that a runner does not find can keep it from running the others.
        if not rerun.rows and not timed_out(rerun.attempt):
            return self._run(whole, files)
        # Jest and Vitest report as skipped each test that was not picked.
        rows = rerun.rows.items()
        return rerun._replace(
            rows={key: row for key, row in rows if row.ran or may_be_among(row, tests)}
        )

    def again(self, rows: Iterable[Row], files: Files, among: TestsByFile) -> Rerun:
        """Run the tests of these rows alone; all of `among`, if a row's file is unknown."""
        return self.run(tests_of(rows, among), files)

    def batch(self, tests: TestsByFile, by_name: bool = True) -> Batch:
        batches = self._side.batches(tests, by_name=by_name)
        return Batch(self.suite, tuple(pick for batch in batches for pick in batch.picks))

    def _run(self, batch: Batch, files: Files, traced: Collection[str] = ()) -> Rerun:
        if traced:
            attempt = self._sandbox.observe(batch, traced, laid=files).attempt
            if not went_red(attempt):  # else tracing itself may be the cause
                return self.read(attempt, files)
        return self.read(self._sandbox.run(batch, files), files)

    def read(self, attempt: Attempt, files: Files) -> Rerun:
        """Tell which test each result of a run is of. `files` were laid over the change."""
        is_red = went_red(attempt)
        rows = self._rows(attempt, Overlay(self._side.head, files))
        outside = [row.failure for row in rows if row.failed and not row.steps]
        outside += ["\n".join(error.failure) for error in attempt.suite_errors]
        if outside or (is_red and not attempt.failed):
            outside.append(attempt.output)  # a report may leave out what the compiler said
        return Rerun({row.key: row for row in rows}, outside, attempt)

    def _rows(self, attempt: Attempt, tree: Overlay) -> list[Row]:
        if not attempt.reports:
            return []
        folders = {report.path: self.suite.directory for report in attempt.reports}
        classes = merge_by_class(attempt.reports, Locator(tree, tree.root, tree.paths, folders))
        files = ReportFiles(dict.fromkeys(folders), ())
        laws: dict[tuple[str, str], set[str]] = {}
        links = link_tests(classes, files, self._side.manifest, tree, only_reported=True)
        for law, tests in links.by_law.items():
            for test in tests:
                laws.setdefault((test.classname, test.name), set()).add(law)
        placed = placed_tests(attempt.reports, tree, tree.root, folders)
        return [_row(p, laws.get((p.test.classname, p.test.name), ()), tree) for p in placed]


def is_misfit(failure: str, suite: Suite) -> bool:
    """Return True if the test could not call the code: a name or a signature is not as it was."""
    return misfit_pattern(suite).search(failure) is not None


def is_assertion(failure: str, suite: Suite) -> bool:
    signs = (sign for wording in wordings_of(suite) for sign in wording.signs)
    compared = (FailureKind.ASSERTION, FailureKind.SNAPSHOT)
    return any(re.search(sign, failure, re.MULTILINE) for kind, sign in signs if kind in compared)


def is_failed_check(failure: str, suite: Suite) -> bool:
    """Return True if the test ran, and found something wrong. Go's compiler writes much alike."""
    return is_assertion(failure, suite) and not is_misfit(failure, suite)


def places_in(failure: str, paths: Iterable[str]) -> dict[str, set[int]]:
    """Find the lines of these files that a failure points at, however it spells their paths."""
    written = {("/" + path.removeprefix("./"), int(n)) for path, n in _PLACE.findall(failure)}
    places: dict[str, set[int]] = {}
    for path in paths:
        for name, line in written:
            if name.endswith(f"/{path}") or f"/{path}".endswith(name):
                places.setdefault(path, set()).add(line)
    return places


def misfit_pattern(suite: Suite) -> re.Pattern[str]:
    return re.compile("|".join(wording.misfit for wording in wordings_of(suite)), re.MULTILINE)


def wordings_of(suite: Suite) -> list[Wording]:
    """A `run` command may start any runner."""
    runners = [runner_named(suite.runner)] if suite.runner else all_runners()
    return [runner.wording for runner in runners]


def tests_of(rows: Iterable[Row], among: TestsByFile) -> TestsByFile:
    rows = list(rows)
    if not all(row.file for row in rows):
        return among
    return united({row.file: [row.steps] if row.steps else None} for row in rows)


def may_be_among(row: Row, tests: TestsByFile) -> bool:
    if not row.file:
        return True
    wanted = tests.get(row.file, ())
    if wanted is None:
        return True
    # A subtest runs with its parent, and a parent for its subtest.
    return any(row.steps[: len(steps)] == steps[: len(row.steps)] for steps in wanted)


def _row(placed: PlacedTest, laws: Iterable[str], tree: Overlay) -> Row:
    test, file = placed.test, placed.file if tree.has(placed.file) else ""
    row = Row(test.id, file, test.outcome, "\n".join(test.failure or ()), frozenset(laws))
    if not placed.definitions:
        return row
    definition = placed.definitions[0]
    return row._replace(
        steps=definition.steps, source=definition.source.path, line=definition.test.line
    )
