"""`prove red`: a law's new tests fail on the base's code."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from typing import NamedTuple

from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.linking.merge import MergedTest
from evidence_ladder.model.links import Links
from evidence_ladder.model.place import Place
from evidence_ladder.model.proofs import Incomplete, ProofFinding, ProofResult
from evidence_ladder.model.results import FAILING, Outcome
from evidence_ladder.model.test_changes import TestChanges
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, count, some
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.sandbox import (
    Batch,
    Files,
    Sandbox,
    require_green,
    time_limit,
    went_red,
)
from evidence_ladder.prove.selection import LawTests, RunnableTest, TestPicker, batches, cannot_run
from evidence_ladder.runners.attempt import Attempt
from evidence_ladder.runners.detect import is_test_file
from evidence_ladder.runners.job import Pick
from evidence_ladder.runners.provers import prover_of
from evidence_ladder.snapshot import Snapshot
from evidence_ladder.testcode import read_tests

_SUPPORT = re.compile(r"(?:^|[/_.-])(?:testing|helper|factorie|fixture|fake|mock|stub)s?[/_.-]")


class _OnTheBase(NamedTuple):
    """How the rows of one test fared on the base's code."""

    red: int = 0
    never_red: Sequence[str] = ()  # the names of new rows that passed
    is_skipped: bool = False


class RedProof:
    """Proves the laws whose code a change touched."""

    def __init__(
        self, side: BaseSide, test_changes: TestChanges, picker: TestPicker, sandbox: Sandbox
    ) -> None:
        change, tree = side.change, side.head
        self._change, self._old_tests, self._added = change, side.files, set(test_changes.added)
        self._tree, self._picker, self._sandbox, self._side = tree, picker, sandbox, side
        self._sources = {side: Snapshot(side) for side in (change.base_tree, tree)}

    def prove(self, laws: Sequence[LawTests], links: Links | None) -> dict[str, ProofResult]:
        """With `links`, a law that has no new test is told of unlinked ones that run its code."""
        old_code = self._old_code({path for law in laws for path in law.code.files})
        laws = [self._with_changed_tests(law, old_code) for law in laws]
        tests = list({test.alone: test for law in laws for test in law.tests}.values())

        def on_the_base(batch: Batch) -> dict[Batch, _OnTheBase]:
            own = [test for test in tests if test.suite == batch.suite and test.pick in batch.picks]
            return self._together(own, batch.within(self._time_limit(batch)), old_code)

        done = self._sandbox.each(
            "Running new tests on the base's code", batches(tests), on_the_base
        )
        by_test = {test: fared for results in done for test, fared in results.items()}
        return {law.law.id: self._result(law, by_test, links) for law in laws}

    def _time_limit(self, batch: Batch) -> float:
        """Require that the tests pass on the change, unless an earlier proof has seen that."""
        seconds = self._sandbox.seconds_to_pass(batch)
        if seconds is None:
            attempt = self._sandbox.run(batch, {})
            require_green(attempt, batch, "The change's tests", "on its own code")
            seconds = attempt.seconds
        return time_limit(seconds)

    def _together(
        self, tests: Sequence[RunnableTest], batch: Batch, old_code: Files
    ) -> dict[Batch, _OnTheBase]:
        """Run the tests at once. One that this shows nothing of is run alone."""
        attempt = self._with_old_code(batch, old_code)
        rows = {row.id: row for row in _rows(attempt)}
        passed = {row.id for row in rows.values() if row.outcome not in FAILING}
        tables = [t for t in tests if _may_be_a_table(t, t.rows) and t.rows[0].id in passed]
        old_ids = self._ids_in_the_base(batch, old_code) if tables[1:] else set()
        fared = {}
        for test in tests:
            alone = batch._replace(picks=(test.pick,))
            own = [rows[row.id] for row in test.rows if row.id in rows]
            if len(tests) == 1:
                fared[test.alone] = self._judged(test, alone, _rows(attempt), attempt, old_code)
            elif len(own) < len(test.rows):
                again = self._with_old_code(alone, old_code)
                fared[test.alone] = self._judged(test, alone, _rows(again), again, old_code)
            elif {row.id for row in own} <= passed & old_ids and not self._has_longer_table(test):
                fared[test.alone] = _OnTheBase()
            else:
                fared[test.alone] = self._judged(test, alone, own, attempt, old_code)
        return fared

    def _with_old_code(self, batch: Batch, old_code: Files) -> Attempt:
        lenient = prover_of(batch.suite).with_optional_imports
        sources = {pick.file: lenient(self._tree.read(pick.file)) for pick in batch.picks}
        return self._sandbox.run(batch, {**old_code, **sources})

    def _old_code(self, named: set[str]) -> Files:
        """The base's code. The tests, their support and the runner's settings stay as they are."""
        change, base = self._change, self._change.base_tree
        new_support = {
            p for p, file in change.files.items() if not file.old_path and _SUPPORT.search(p)
        }
        return {
            path: base.read(path) if base.has(path) else None
            for path in dict.fromkeys([*change.files, *change.renamed, *change.deleted])
            if path in named or (kind_of(path) is Kind.CODE and path not in new_support)
        }

    def _with_changed_tests(self, law: LawTests, old_code: Files) -> LawTests:
        change = self._change
        changed = [test for test in _leaves(law.tests) if self._may_be_new(test)]
        # A test that is written among the code would go back with it.
        unrunnable = [test.rows[0] for test in changed if test.pick.file in old_code]
        unrunnable += [test for test in law.unrunnable if not test.place or change.edits_test(test)]
        tests = tuple(test for test in changed if test.pick.file not in old_code)
        return law._replace(tests=tests, unrunnable=tuple(unrunnable))

    def _may_be_new(self, test: RunnableTest) -> bool:
        """Say if it was edited, or may have gained a row from its file, a helper or data."""
        first = test.rows[0]
        is_table = len(test.rows) > 1 or first.name != test.pick.name
        has_new_support = not all(map(is_test_file, self._old_tests))
        return (
            self._change.edits_test(first)
            or self._is_in_a_new_class(test)
            or (is_table and (has_new_support or self._is_edited_around_tests(test.pick.file)))
            or self._has_longer_table(test)
        )

    def _is_edited_around_tests(self, path: str) -> bool:
        """Return True if a file is new or moved, or more than the text of its tests differs."""
        file = self._change.files.get(path)
        if file is None:
            return False
        if file.old_path != path:
            return True
        return path in self._side.disturbed() and not self._side.is_edited_only_in_tests(path)

    def _is_in_a_new_class(self, test: RunnableTest) -> bool:
        """Return True if the change adds a subclass that inherits the test."""
        file = self._change.files.get(test.pick.file)
        if file is None or not prover_of(test.suite).inherits_tests:
            return False
        now = _subclasses(file.path, self._tree)
        before = _subclasses(file.old_path, self._change.base_tree) if file.old_path else set()
        return test.pick.scopes in now - before and len(now) > len(before)

    def _has_longer_table(self, test: RunnableTest) -> bool:
        """Say if the sources show more rows than in the base. A report shows none of a loop."""
        before = self._rows_in(self._change.base_tree, test) if self._old_tests else 0
        return 0 < before < self._rows_in(self._tree, test)

    def _rows_in(self, tree: Tree, test: RunnableTest) -> int:
        """Count the rows of a test that asserts in a loop. Another loop only sets it up."""
        written = {found.source.steps: found for found in self._sources[tree].tests(test.pick.file)}
        if not (found := written.get(test.pick.names)):
            return 0
        file, checks = found.file, found.checks
        heads = found.block.node.find(file.kinds.loops)
        loops = (head if head["body"] else head.parent for head in heads)
        inside = {
            Place(file.path, n) for loop in loops for n in file.tree.lines(loop.start, loop.end)
        }
        asserts_inside = any(check.place in inside for check in checks if not check.is_row)
        return sum(check.is_row for check in checks) * asserts_inside

    def _ids_in_the_base(self, batch: Batch, old_code: Files) -> set[str]:
        """Find the rows that the base has: one run, where each table would take one of its own."""
        files = dict.fromkeys(pick.file for pick in batch.picks)
        old_files = tuple(map(Pick, filter(self._change.base_tree.has, files)))
        if not old_files:
            return set()
        before = self._sandbox.run(batch._replace(picks=old_files), {**old_code, **self._old_tests})
        return {row.id for row in before.tests}

    def _judged(
        self,
        test: RunnableTest,
        batch: Batch,
        rows: Sequence[MergedTest],
        attempt: Attempt,
        old_code: Files,
    ) -> _OnTheBase:
        """Judge a test by its rows on the base's code. `batch` runs it alone."""
        passed = [row.name for row in rows if row.outcome not in FAILING]
        was_there = self._was_there(test)
        if not passed:  # a file that does not load fails for each of the rows
            red = max(len(rows), len(test.rows)) if went_red(attempt) else 0
            return _OnTheBase(red, is_skipped=not (red or was_there))
        red = len(rows) - len(passed)
        is_one_loop = len(rows) == 1 and not test.pick.cases
        if was_there is False or (is_one_loop and self._has_longer_table(test)):
            return _OnTheBase(red, passed)
        if was_there and not (
            _may_be_a_table(test, rows) and self._change.base_tree.has(test.pick.file)
        ):
            return _OnTheBase(red)  # an edit or a move need not make an old test fail
        return _OnTheBase(red, self._new_rows(batch, old_code, passed, bool(was_there)))

    def _new_rows(
        self, batch: Batch, old_code: Files, passed: Sequence[str], was_there: bool
    ) -> Sequence[str]:
        """Those of a test's passing rows that the base's version of it does not have."""
        whole = batch._replace(picks=(batch.picks[0]._replace(cases=()),))
        attempt = self._sandbox.run(whole, {**old_code, **self._old_tests})
        if was_there and attempt.error:
            return ()  # it had another name then
        before = {row.name for row in _rows(attempt) if not passed[0].startswith(f"{row.name}/")}
        new = [name for name in passed if name not in before]
        # A row's name may hold its number or its values, so only a longer table has a new row.
        return new[: max(0, len(passed) - len(before))]

    def _was_there(self, test: RunnableTest) -> bool | None:
        """Say if the base has the test's definition, perhaps moved or renamed. None: unknown."""
        place = test.rows[0].place
        if self._is_in_a_new_class(test):
            return False
        if place is None or place.file != test.pick.file or test.rows[0].span is None:
            return None
        defined = self._picker.defined(self._tree, place.file)
        own = [source for source in defined if source.line == place.line]
        return any((place.file, source.steps) not in self._added for source in own)

    def _result(
        self, law: LawTests, fared: Mapping[Batch, _OnTheBase], links: Links | None
    ) -> ProofResult:
        red = sum(fared[test.alone].red for test in law.tests)
        never_red = {test: rows for test in law.tests if (rows := fared[test.alone].never_red)}
        incomplete = cannot_run([test.id for test in law.unrunnable])
        if skipped := [test.title for test in law.tests if fared[test.alone].is_skipped]:
            reason = f"{some(skipped)} is skipped on the base's code"
            incomplete = Incomplete(
                reason, "Make the test fail, and not skip, when the code that it needs is missing."
            )
        total = red + sum(map(len, never_red.values()))
        if not total and not incomplete:
            summary = "the change adds no test of it"
            if links and (unlinked := some([t.title for t in self._meant_for(law, links)])):
                summary += f"; link {unlinked}, which is new and runs its changed code"
            return ProofResult.nothing_to_prove(summary)
        return ProofResult(
            f"{red:,} of {count(total, 'new test')} failed on the base",
            tuple(_never_red(law, test, rows) for test, rows in never_red.items()),
            incomplete,
            figures={"tests": total, "red": red},
        )

    def _meant_for(self, law: LawTests, links: Links) -> Iterator[RunnableTest]:
        """The change's new tests that no law has, and that run this law's changed lines."""
        new = list(self._new_unlinked_tests(links))
        for batch in batches(new):
            trace = self._sandbox.observe(batch, law.code.files).trace
            for test in new:
                called = trace.called(test.pick) if trace and test.pick in batch.picks else {}
                if self._has_changed_line(called, law):
                    yield test

    def _new_unlinked_tests(self, links: Links) -> Iterator[RunnableTest]:
        linked = {test.place for tests in links.by_law.values() for test in tests}
        for path, steps in sorted(self._added):
            for source in self._picker.defined(self._tree, path):
                is_wanted = source.steps == steps and source.collected
                if not is_wanted or Place(path, source.line) in linked:
                    continue
                if test := self._picker.of_source(self._tree, path, steps):
                    yield test

    def _has_changed_line(self, lines: Mapping[str, Iterable[int]], law: LawTests) -> bool:
        """Return True if any of these lines is one of the law's that the change edits."""
        files = self._change.files
        for path in lines.keys() & files.keys():
            if any(n in files[path].lines and law.code.holds(path, n) for n in lines[path]):
                return True
        return False


def _may_be_a_table(test: RunnableTest, rows: Sized) -> bool:
    """A row may be a subtest, but a method of a class is none."""
    return len(rows) > 1 or (bool(test.pick.scopes) and not prover_of(test.suite).inherits_tests)


def _subclasses(path: str, tree: Tree) -> set[tuple[str, ...]]:
    classes = read_tests(path, tree.read(path)).classes
    return {tuple(scope.name for scope in way) for way in classes}


def _leaves(tests: Sequence[RunnableTest]) -> list[RunnableTest]:
    """The tests, less those that only hold others of them as subtests."""
    parents = {(test.pick.file, test.pick.scopes) for test in tests}
    return [test for test in tests if (test.pick.file, test.pick.names) not in parents]


def _rows(attempt: Attempt) -> list[MergedTest]:
    """The tests of a run that were not skipped, less those that only hold subtests."""
    ran = [test for test in attempt.tests if test.outcome is not Outcome.SKIPPED]
    parents = {test.name[: slash.start()] for test in ran for slash in re.finditer("/", test.name)}
    return [test for test in ran if test.name not in parents]


def _never_red(law: LawTests, test: RunnableTest, rows: Sequence[str]) -> ProofFinding:
    title = some(list(map(code, rows))) if len(test.rows) > 1 else test.title
    is_new, passes = ("are new tests", "pass") if rows[1:] else ("is a new test", "passes")
    return ProofFinding.at(
        f"{title} {is_new} of {law.law.id}, and {passes} on the base's code too.",
        "Make it assert the new behaviour. If it only tests existing behaviour, add it in a "
        "separate pull request.",
        test.rows[0].place,
    )
