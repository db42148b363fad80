"""What became of the base's tests of one suite on the change's code, and whether the change is why.

Tests that pass take one run. Only those that do not are run again: on the base, and to confirm.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from evidence_ladder.languages.production import is_production
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.source import SourceTest
from evidence_ladder.prove.adapting import Adapter, parses
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.disturbed import Steps, TestsByFile
from evidence_ladder.prove.reruns import (
    Rerun,
    Reruns,
    Row,
    is_failed_check,
    is_misfit,
    places_in,
    tests_of,
    wordings_of,
)
from evidence_ladder.prove.rewiring import may_lack_set_up, rewired
from evidence_ladder.prove.sandbox import Files, OutOfTime, Sandbox, timed_out
from evidence_ladder.runners.job import DEFAULT_TIMEOUT

_MOST_ADAPTATIONS = 8
_CONFIRMATIONS = 2  # a test must fail so many more times, or it is flaky
_MOST_ROUNDS_FOR_ABSENT = 4  # a crash in one test keeps those after it from running
_NOT_THE_CODES_FAULT = re.compile(
    r"(?i:connection refused|ECONNREFUSED|could not connect|name resolution|no such host)"
    r"|\b(?:Syntax|Indentation)Error\b|No module named"
)


class Fate(Enum):
    PASSES = auto()
    FAILS = auto()  # and passed on the base
    DOES_NOT_RUN = auto()  # and passed on the base
    FAILED_BEFORE = auto()  # only the edit of the tests makes the run pass
    MISFIT = auto()  # it cannot call the code as that is now
    REWIRED = auto()  # it crashes, and passes with the set-up that the change gives it
    FLAKY = auto()
    REPORTED = auto()  # the change's own reports show that it fails, which is an error by itself
    UNDECIDED = auto()  # it fails with the base's code too, and not because of an edit


class Judged(NamedTuple):
    row: Row
    fate: Fate
    failure: str = ""


class Comparison(NamedTuple):
    tests: Sequence[Judged] = ()
    unfinished: str = ""  # how the run on the change crashed or ran out of time
    unrunnable: str = ""  # why tests could be run on neither side


class Comparer:
    """`traced` are the files of code to trace in the first run."""

    def __init__(
        self,
        side: BaseSide,
        adapter: Adapter,
        sandbox: Sandbox,
        suite: Suite,
        traced: Collection[str],
    ) -> None:
        self._side, self._adapter, self._suite, self._traced = side, adapter, suite, traced
        self._reruns = Reruns(side, sandbox, suite)

    def compare(self, tests: TestsByFile) -> Comparison:
        try:
            return self._compare(tests)
        except OutOfTime:
            return Comparison(unfinished="the budget ran out")
        except UnusableInput as error:
            return Comparison(unrunnable=str(error).rstrip("."))

    def _compare(self, tests: TestsByFile) -> Comparison:
        files, now, misfit = self._on_the_change(tests)
        if timed_out(now.attempt):
            return Comparison(
                unfinished=f"the run took over {self._suite.timeout or DEFAULT_TIMEOUT:g} s"
            )
        passing = [Judged(row, Fate.PASSES) for row in now.rows.values() if row.passed]
        doubtful = self._doubtful(tests, now)
        if not doubtful:
            return Comparison(passing)
        before = self._reruns.run(doubtful, self._side.whole_base)
        ran_before = [row for row in before.rows.values() if row.ran]
        if passing and not now.failures() and not ran_before:
            return Comparison(passing)  # the base does not run those either
        if before.outside_tests and not any(row.passed or row.steps for row in ran_before):
            if rest := self._less_the_unloadable(tests, before):
                return self._compare(rest)
            return Comparison(passing, unrunnable="the tests do not run on the base's code either")
        if now.attempt.error and not misfit:
            return Comparison(unfinished=f"the runner crashed ({str(now.attempt.error)[:-1]})")
        held, failed = self._suspects(before, now)
        judged = self._with_new_set_up(self._held_before(held, tests, files, now, misfit), tests)
        judged += self._failed_before(failed, now)
        if now.attempt.suite_errors and not (judged or before.failures()):
            return Comparison(passing, unfinished="the run failed outside any test")
        return Comparison([*passing, *judged])

    def _less_the_unloadable(self, tests: TestsByFile, before: Rerun) -> TestsByFile | None:
        """Leave out the files that are no code, such as templates. One can stop a whole run."""
        named = places_in("\n".join(before.outside_tests), tests)
        broken = {path for path in named if not parses(path, self._side.tree.read(path))}
        return {path: tests[path] for path in tests if path not in broken} if broken else None

    def _suspects(self, before: Rerun, now: Rerun) -> tuple[list[Row], list[Row]]:
        """Split the tests that do not pass now: those that passed on the base, and that failed."""
        suspects = [row for row in before.rows.values() if row.ran and not now.passes(row)]
        held = [row for row in suspects if row.passed]
        failed = [row for row in suspects if row.failed and self._is_a_test(row, before)]
        return held, failed

    def _is_a_test(self, row: Row, rerun: Rerun) -> bool:
        """Tell a test that is made at run time from the entry for a file that did not load."""
        neighbours = (other for other in rerun.rows.values() if other.file == row.file)
        return bool(row.steps) or any(other.passed for other in neighbours)

    def _on_the_change(self, tests: TestsByFile) -> tuple[Files, Rerun, str]:
        """Run the base's tests, adapted until they fit. Also gives the last misfit of a file."""
        files, misfit = self._side.files, ""
        now = self._reruns.run(tests, files, self._traced)
        for _ in range(_MOST_ADAPTATIONS):
            outside = (text for text in now.outside_tests if is_misfit(text, self._suite))
            misfit = next(outside, misfit)
            adapted = (
                None if timed_out(now.attempt) else self._adapter.adapted(files, now, self._suite)
            )
            if adapted is None:
                break
            after = self._reruns.run(tests, adapted)
            if after.outside_tests and not now.outside_tests and not after.misfits(self._suite):
                break  # our own edits keep a file from loading
            # Adapting one test may crash another in its file. That one has passed all the same.
            passed = {
                key: row
                for key, row in now.rows.items()
                if row.passed and not is_failed_check(after.failure_of(row) or "", self._suite)
            }
            files, now = adapted, after._replace(rows={**after.rows, **passed})
        return files, now, misfit

    def _doubtful(self, tests: TestsByFile, now: Rerun) -> TestsByFile:
        """Find the tests that are not known to have passed."""
        rows = now.rows.values()
        if now.outside_tests or not rows:
            return tests
        side = self._side
        doubts = [row for row in rows if row.failed or (not row.ran and not self._is_off(row))]
        seen = {(row.file, row.steps) for row in rows}
        for path, wanted in tests.items():
            defined = side.picker.defined(side.tree, path)
            expected = _expected_to_run(defined, wanted)
            if not defined and not any(row.file in (path, "") for row in rows):
                expected.add(())
            has_unknown_rows = (path, ()) in seen or ("", ()) in seen
            if not has_unknown_rows:
                absent = (steps for steps in expected if (path, steps) not in seen)
                doubts += [Row.absent(path, steps) for steps in absent]
        return tests_of(doubts, tests)

    def _is_off(self, row: Row) -> bool:
        """Return True if the base's source itself skips the test."""
        defined = self._side.picker.defined(self._side.tree, row.source) if row.source else ()
        return any(test.disabled and test.steps[-1:] == row.steps[-1:] for test in defined)

    def _held_before(
        self, rows: Sequence[Row], tests: TestsByFile, files: Files, now: Rerun, misfit: str
    ) -> list[Judged]:
        """Judge the tests that passed on the base, and not on the change."""
        failures = {row: failure for row in rows if (failure := now.failure_of(row)) is not None}
        absent = [row for row in rows if row not in failures]
        judged = []
        for _ in range(_MOST_ROUNDS_FOR_ABSENT):
            if not absent or not now.failures():
                break
            now = self._reruns.again(absent, files, tests)
            judged += [Judged(row, Fate.PASSES) for row in absent if now.passes(row)]
            failures |= {row: why for row in absent if (why := now.failure_of(row)) is not None}
            left = [row for row in absent if row not in failures and not now.passes(row)]
            is_stuck, absent = left == absent, left
            if is_stuck:
                break
        for row in absent:
            judged.append(self._not_run(row, now, files, misfit))
        return judged + self._confirmed(failures, tests, files)

    def _with_new_set_up(self, judged: list[Judged], tests: TestsByFile) -> list[Judged]:
        """Give the tests that crash one more run, with the change's fakes, mocks and fixtures."""
        crashed = [
            test.row
            for test in judged
            if test.fate is Fate.FAILS and may_lack_set_up(test.failure, self._suite, self._side)
        ]
        if not crashed:
            return judged
        files = rewired(self._side)
        if files == self._side.files:
            return judged
        now = self._reruns.again(crashed, files, tests)
        mended = set(filter(now.passes, crashed))
        return [test._replace(fate=Fate.REWIRED) if test.row in mended else test for test in judged]

    def _confirmed(
        self, failures: Mapping[Row, str], tests: TestsByFile, files: Files
    ) -> list[Judged]:
        """Tell real failures from tests that no longer fit the code, and from flaky ones."""
        failing = [row for row in failures if not is_misfit(failures[row], self._suite)]
        judged = [Judged(row, Fate.MISFIT, failures[row]) for row in failures if row not in failing]
        for _ in range(_CONFIRMATIONS):
            if failing:
                now = self._reruns.again(failing, files, tests)
                judged += [Judged(row, Fate.FLAKY) for row in failing if now.passes(row)]
                failing = [row for row in failing if not now.passes(row)]
        return judged + [Judged(row, Fate.FAILS, failures[row]) for row in failing]

    def _not_run(self, row: Row, now: Rerun, files: Files, misfit: str) -> Judged:
        """Judge a test that is skipped on the change's code, or in no report of it."""
        if row.key in now.rows:
            return Judged(row, Fate.DOES_NOT_RUN)
        of_its_file = (r.failure for r in now.rows.values() if r.file == row.file and not r.steps)
        failure = next(filter(None, of_its_file), None) or next(iter(now.outside_tests), "")
        # Adapting may have taken it out, because it did not compile, or given it another name.
        is_adapted = files.get(row.source) != self._side.files.get(row.source)
        if is_misfit(failure, self._suite) or (is_adapted and not failure):
            return Judged(row, Fate.MISFIT, failure or misfit)
        return Judged(row, Fate.FAILS if failure else Fate.DOES_NOT_RUN, failure)

    def _failed_before(self, rows: Sequence[Row], now: Rerun) -> list[Judged]:
        """Judge the tests that fail with the base's code too."""
        rows = [row for row in rows if not self._is_broken_in_itself(row)]
        if not rows or self._side.has_other_packages:
            return [Judged(row, Fate.UNDECIDED) for row in rows]
        # If the change's own version fails here too, the cause is the copy, and not an edit.
        own = self._as_the_change_has_them(rows)
        judged = []
        for row in rows:
            is_left_out = self._side.has_other_command and self._side.is_left_out(row.id)
            if own and own.failure_of(row) is not None and not is_left_out:
                judged.append(Judged(row, Fate.UNDECIDED))
            else:
                judged.append(Judged(row, Fate.FAILED_BEFORE, now.failure_of(row) or row.failure))
        return judged

    def _as_the_change_has_them(self, rows: Sequence[Row]) -> Rerun | None:
        files = [row.file for row in rows if self._side.head.has(row.file)]
        if not files and all(row.file for row in rows):
            return None
        return self._reruns.run(dict.fromkeys(files), {})

    def _is_broken_in_itself(self, row: Row) -> bool:
        if _NOT_THE_CODES_FAULT.search(row.failure.partition("\n")[0]):
            return True
        mistakes = [text for wording in wordings_of(self._suite) for text in wording.test_mistakes]
        if not any(re.search(text, row.failure, re.MULTILINE) for text in mistakes):
            return False
        # An undefined name is the code's own mistake, if the failure passes through the code.
        files = places_in(row.failure, filter(is_production, self._side.head.paths))
        return not files


def _expected_to_run(defined: Iterable[SourceTest], wanted: Collection[Steps] | None) -> set[Steps]:
    enabled = {test.steps for test in defined if test.collected and not test.disabled}
    return enabled if wanted is None else enabled.intersection(wanted)
