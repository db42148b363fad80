"""What became of the base's tests of one suite on the change's code, and whether the change is why.

Tests that pass take one run. Only those that do not are run again: on the base, and to confirm.
"""

import contextlib
import functools
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from evidence_ladder.languages.kinds import is_source
from evidence_ladder.languages.production import is_production
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Suite
from evidence_ladder.model.source import SourceTest
from evidence_ladder.prove.adapting import Adapted, Adapter, parses
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.disturbed import Steps, TestsByFile
from evidence_ladder.prove.hunks import imported_words
from evidence_ladder.prove.porting import flipped, is_number, numbers_in, with_other_new_values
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
from evidence_ladder.prove.sandbox import Files, OutOfTime, Sandbox, timed_out
from evidence_ladder.runners.job import DEFAULT_TIMEOUT
from evidence_ladder.runners.runner import text_of
from evidence_ladder.testcode import read_tests

_CONFIRMATIONS = 2  # a test must fail so many more times, or it is flaky
_MOST_ROUNDS_FOR_ABSENT = 4  # a crash in one test keeps those after it from running
_FAR_NUMBERS = ("0", "2000000000")  # one of them lies on the other side of most limits
_NOT_THE_CODES_FAULT = re.compile(
    r"(?i:connection refused|ECONNREFUSED|could not connect|name resolution|no such host)"
    r"|\b(?:Syntax|Indentation)Error\b"
)
_OTHER_CALL = "expected call not found"  # a mock tells `f(1)` from `f(n=1)`
# How runners say that a test expected an error, and got none.
_NO_ERROR = re.compile(
    r"DID NOT RAISE|\w not raised|did not (?:throw|panic)|to throw an error|[Pp]romise resolved"
    r"|nothing was (?:raised|thrown)|\bgot:? <?nil\b"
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
        run = self._on_the_change(tests)
        if timed_out(run.result.attempt):
            seconds = self._suite.timeout or DEFAULT_TIMEOUT
            return Comparison(unfinished=f"the run took over {seconds:g} s")
        passing = self._passing(tests, run.files, run.result)
        doubtful = self._doubtful(tests, run.result)
        if not doubtful:
            return Comparison(passing)
        return self._against_the_base(doubtful, tests, run, passing)

    def _against_the_base(
        self, doubtful: TestsByFile, tests: TestsByFile, run: Adapted, passing: list[Judged]
    ) -> Comparison:
        """Run the doubtful tests on the base's code, to see whether the change is the cause."""
        files, now, misfit = run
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

    def _passing(self, tests: TestsByFile, files: Files, now: Rerun) -> list[Judged]:
        """Judge the tests that pass. A refusal must not depend on a value that they took over."""
        rows = [row for row in now.rows.values() if row.passed]
        judged = {row: Judged(row, Fate.PASSES) for row in rows}
        for number in _FAR_NUMBERS:
            other = functools.partial(self._unless_in_the_base, number)
            for row in self._not_refused_with(other, rows, files, tests):
                judged[row] = Judged(row, Fate.FAILS, "a new number decides the refusal")
        for row in self._not_refused_with(flipped, rows, files, tests):
            judged[row] = Judged(row, Fate.FAILS, "a new flag can switch the refusal off")
        return list(judged.values())

    def _not_refused_with(
        self, other: Callable[[str], str], rows: Sequence[Row], files: Files, tests: TestsByFile
    ) -> list[Row]:
        """Find the tests that get no error once the values that they took over are replaced."""
        varied = dict(files)
        for path, content in files.items():
            if content and (old := self._side.files.get(path)) and old != content:
                varied[path] = with_other_new_values(path, old, content, other)
        if not rows or varied == files:
            return []
        rerun = self._reruns.again(rows, varied, tests)
        return [row for row in rows if _NO_ERROR.search(rerun.failure_of(row) or "")]

    def _unless_in_the_base(self, number: str, value: str) -> str:
        """Replace a number, but not one that has only moved from the code or the set-up."""
        return number if is_number(value) and value not in self._numbers_of_the_base else value

    @functools.cached_property
    def _numbers_of_the_base(self) -> set[str]:
        old_files = self._side.whole_base.items()
        return {n for path, old in old_files if old and is_source(path) for n in numbers_in(old)}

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

    def _on_the_change(self, tests: TestsByFile) -> Adapted:
        """Run the base's tests, adapted until they fit."""
        first = self._reruns.run(tests, self._side.files, self._traced)
        files, now, misfit = self._adapter.until_they_fit(tests, first, self._reruns)
        cured = [row for row in first.rows.values() if row.failed and now.passes(row)]
        old_faults = {row.key: row for row in self._crashed_before(cured, tests)}
        return Adapted(files, now._replace(rows={**now.rows, **old_faults}), misfit)

    def _crashed_before(self, rows: Sequence[Row], tests: TestsByFile) -> list[Row]:
        """Find the tests in which the base's code crashes too. Adapting those only hides a bug."""
        rows = [row for row in rows if self._comes_through_the_code(row)]
        if not rows:
            return []
        before = self._reruns.again(rows, self._side.whole_base, tests)
        return [row for row in rows if before.failure_of(row) is not None]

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
        defined = self._side.picker.defined(self._side.tree, row.source)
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
        failures = {test.row: test.failure for test in judged if test.fate is Fate.FAILS}
        if not failures:
            return judged
        mended: set[Row] = set()
        for files in self._adapter.with_new_mocks():
            crashed = [
                row
                for row, failure in failures.items()
                if self._adapter.may_lack_set_up(failure, self._suite) or _OTHER_CALL in failure
            ]
            if not crashed:
                break
            now = self._reruns.again(crashed, files, tests)
            mended.update(filter(now.passes, crashed))
            failures = {row: now.failure_of(row) or "" for row in crashed if row not in mended}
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
        is_taken_out = is_adapted and (not failure or not _defines(files, row))
        if is_misfit(failure, self._suite) or is_taken_out:
            return Judged(row, Fate.MISFIT, failure or misfit)
        return Judged(row, Fate.FAILS if failure else Fate.DOES_NOT_RUN, failure)

    def _failed_before(self, rows: Sequence[Row], now: Rerun) -> list[Judged]:
        """Judge the tests that fail with the base's code too."""
        rows = [row for row in rows if not self._is_broken_in_itself(row)]
        suspects = [row for row in rows if not self._may_be_a_packages_fault(row)]
        hidden = self._hidden_by_the_change(suspects)
        return [
            Judged(row, Fate.FAILED_BEFORE, now.failure_of(row) or row.failure)
            if row in hidden
            else Judged(row, Fate.UNDECIDED)
            for row in rows
        ]

    def _hidden_by_the_change(self, rows: Sequence[Row]) -> list[Row]:
        """Find those that fail no more in the change's own run. Else our copy is the cause."""
        side = self._side
        files = dict.fromkeys(row.file for row in rows if side.head.has(row.file))
        if not files and all(row.file for row in rows):
            return list(rows)
        own = self._reruns.run(files, {})
        hidden = [
            row
            for row in rows
            if own.failure_of(row) is None or self._is_hidden_by_the_command(row)
        ]
        rest = [row for row in rows if row not in hidden and self._may_be_hidden_by_others(row)]
        with contextlib.suppress(OutOfTime):
            hidden += self._hidden_in_a_whole_run(rest)
        return hidden

    def _may_be_hidden_by_others(self, row: Row) -> bool:
        edits_other_files = bool(self._side.files.keys() - {row.file})
        return bool(row.laws) and edits_other_files and not self._side.fails_in_the_reports(row.id)

    def _hidden_in_a_whole_run(self, rows: Sequence[Row]) -> list[Row]:
        """To name a test is to run it, even if settings leave it out or another test mends it."""
        if not rows:
            return []
        now = self._reruns.run({}, {})
        quiet = [row for row in rows if now.rows and now.failure_of(row) is None]
        if not quiet:
            return []
        before = self._reruns.run({}, self._side.whole_base)
        return [row for row in quiet if before.failure_of(row) is not None]

    def _is_hidden_by_the_command(self, row: Row) -> bool:
        """We do not run the change's command. An edited test may heed a new flag of it."""
        side = self._side
        is_edited = row.file in side.files and is_failed_check(row.failure, self._suite)
        return side.command_hides(row.id, row.steps) or (is_edited and side.has_other_command)

    def _may_be_a_packages_fault(self, row: Row) -> bool:
        """Return True if the base's code may fail only with the change's packages."""
        packages = self._side.edited_packages
        if not packages or not is_failed_check(row.failure, self._suite):
            return bool(packages)
        laws_code = (code.files for code in self._side.change.guarded_code.values())
        texts = (text_of(self._side.head, "", *files) for files in laws_code)
        return any(packages & imported_words(text) for text in texts)

    def _is_broken_in_itself(self, row: Row) -> bool:
        if _NOT_THE_CODES_FAULT.search(row.failure.partition("\n")[0]):
            return True
        mistakes = [text for wording in wordings_of(self._suite) for text in wording.test_mistakes]
        is_mistake = any(re.search(text, row.failure, re.MULTILINE) for text in mistakes)
        is_mistake |= "No module named" in row.failure
        return is_mistake and not self._comes_through_the_code(row)

    def _comes_through_the_code(self, row: Row) -> bool:
        return bool(places_in(row.failure, filter(is_production, self._side.head.paths)))


def _defines(files: Files, row: Row) -> bool:
    tests = read_tests(row.source, files.get(row.source) or b"").tests
    return any(test.steps[:1] == row.steps[:1] for test in tests)


def _expected_to_run(defined: Iterable[SourceTest], wanted: Collection[Steps] | None) -> set[Steps]:
    enabled = {test.steps for test in defined if test.collected and not test.disabled}
    return enabled if wanted is None else enabled.intersection(wanted)
