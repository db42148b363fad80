"""Lost mutants: bugs that a law's tests caught in the base, and miss after the change.

The base's tests and the change's run on the same code, which is the change's. To keep it cheap:

1. Only the mutants on lines that the base's edited tests run can be lost.
2. Each meets the new version of those tests. After an honest rewrite, that kills most of them.
3. The base's tests run on the rest, many at a time. Mostly they miss those too.
4. If not, or if the syntax saw a weakening, the law's other tests get their turn. Then halving
   finds those that the base's tests kill.
5. Such a mutant meets all of the law's new tests in a new process, before it counts as lost.
"""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.model.change import Change
from evidence_ladder.model.change_rules import TEST_WEAKENED
from evidence_ladder.model.edits import edit_key
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Law, Manifest, Suite
from evidence_ladder.model.place import Place
from evidence_ladder.model.proofs import Incomplete, LostMutants, ProofFinding, ProofResult
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.test_changes import BaseTest, TestChanges
from evidence_ladder.model.words import code, count, some
from evidence_ladder.prove.at_risk import old_tests_of, weakened_unlinked_tests
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.disturbed import TestsByFile
from evidence_ladder.prove.mutants import mutants_of
from evidence_ladder.prove.mutation import Mutant, without_overlap
from evidence_ladder.prove.old_tests import OldTests
from evidence_ladder.prove.reruns import Row
from evidence_ladder.prove.sandbox import OutOfTime, Sandbox
from evidence_ladder.prove.selection import LawTests, RunnableTest, TestPicker, cannot_run
from evidence_ladder.prove.trials import Trials, Untried
from evidence_ladder.rules.levels import weight_for_law
from evidence_ladder.snapshot import Snapshot
from evidence_ladder.syntax.mutation import MutantKind

_REMOVALS = (MutantKind.RAISE, MutantKind.GUARD, MutantKind.CALL)
_OUT_OF_TIME = Incomplete(
    "the budget ran out before the old and the new tests were compared", "Raise `--budget`."
)


class _Loss(NamedTuple):
    mutant: Mutant
    killers: list[Row]


class LostMutantsProof:
    def __init__(
        self, side: BaseSide, test_changes: TestChanges, picker: TestPicker, sandbox: Sandbox
    ) -> None:
        self._side, self._test_changes = side, test_changes
        self._picker, self._sandbox = picker, sandbox

    def prove(self, laws: Sequence[LawTests]) -> dict[str, LostMutants]:
        """Compare the old and the new tests of each law, the gravest first."""
        results = {}
        for law in sorted(laws, key=lambda law: law.law.severity):
            whole = self._with_unlinked_tests(self._with_its_code(law))
            comparison = _Comparison(whole, self._side, self._test_changes, self._sandbox)
            results[law.law.id] = comparison.run()
            self._sandbox.end_warm()
        return results

    def _with_its_code(self, law: LawTests) -> LawTests:
        """Give a law that has no `files` the code that its disturbed tests import."""
        if law.law.files:
            return law
        imports = Snapshot(self._side.tree).imports
        tests = old_tests_of(law.law.id, self._side, self._test_changes)
        paths = sorted({path for test in tests for path in imports.code_of_test(test)})
        return law._replace(code=LawCode(dict.fromkeys(filter(self._side.head.has, paths))))

    def _with_unlinked_tests(self, law: LawTests) -> LawTests:
        """Add the tests of each file in which a guarding test that no law links was weakened."""
        head, added = self._side.head, []
        for test in weakened_unlinked_tests(self._test_changes, law.law.id):
            path = test.now[0] if test.now else test.path
            for source in self._picker.defined(head, path) if head.has(path) else ():
                if source.collected and not source.disabled:
                    added.append(self._picker.of_source(head, path, source.steps))
        tests = {test.pick: test for test in (*filter(None, added), *law.tests)}
        return law._replace(tests=tuple(tests.values()))


class _Comparison:
    """Compares the old and the new tests of one law."""

    def __init__(
        self, law: LawTests, side: BaseSide, test_changes: TestChanges, sandbox: Sandbox
    ) -> None:
        self._law, self._id, self._side = law, law.law.id, side
        self._test_changes, self._sandbox = test_changes, sandbox
        self._is_in_doubt = bool(test_changes.edits.get(self._id))  # by the syntax
        self._trials = Trials(side.head, sandbox, sandbox.deadline)
        self._started: LawTests | None = None  # the new tests that the trials now run
        self._losses: list[_Loss] = []

    def run(self) -> LostMutants:
        mutants, unmutated = mutants_of(self._law, None, self._side.head)
        if not self._is_in_doubt:  # a loss on a changed line could only uphold that doubt
            mutants = [mutant for mutant in mutants if not self._is_on_changed_line(mutant)]
        incomplete = None
        try:
            old_tests = self._old_tests() if mutants else []
            if not any(old.witnesses for old in old_tests):
                return LostMutants(compared=0)
            for group in _groups(self._suspects(old_tests, mutants)):
                for old in old_tests:
                    self._find_losses(old, group)
        except (Untried, OutOfTime):
            incomplete = self._trials.dirty or _OUT_OF_TIME
        except UnusableInput as error:
            incomplete = Incomplete(str(error).rstrip("."), error.findings[0].next)
        unrunnable = cannot_run([test.id for test in self._law.unrunnable])
        if self._losses and unrunnable:  # one of those tests may kill them
            return LostMutants(len(mutants), incomplete=unrunnable)
        findings = tuple(self._finding(loss) for loss in self._losses if self._is_reported(loss))
        is_whole = not (incomplete or unmutated or unrunnable)
        return LostMutants(len(mutants), len(self._losses), is_whole, findings, incomplete)

    def _old_tests(self) -> list[OldTests]:
        side, unlinked = self._side, weakened_unlinked_tests(self._test_changes, self._id)
        by_suite: dict[Suite, TestsByFile] = {}
        for path, tests in old_tests_of(self._id, side, self._test_changes).items():
            if suite := side.suite(path):
                by_suite[suite] = {**by_suite.get(suite, {}), path: tests}
        found = []
        for suite, own in by_suite.items():
            old = OldTests(side, self._sandbox, suite, own, list(self._law.code.files))
            old.witnesses = [
                row for row in old.witnesses if self._is_linked(row) or _is_among(row, unlinked)
            ]
            found.append(old)
        return found

    def _suspects(self, old_tests: Sequence[OldTests], mutants: Sequence[Mutant]) -> list[Mutant]:
        """List the mutants that the old tests may kill, and that the new ones seem to miss."""
        constants: list[Mutant] = []  # each would need a new process, and few are killed
        in_functions: list[Mutant] = []
        for mutant in mutants:
            if any(old.may_kill(mutant) for old in old_tests):
                is_constant = all(old.is_set_on_import(mutant) for old in old_tests)
                (constants if is_constant else in_functions).append(mutant)
        successors = self._law._replace(tests=tuple(self._successors()))
        if len(successors.tests) < len(self._law.tests):
            with contextlib.suppress(UnusableInput):  # they may not pass without the others
                in_functions = self._missed_by(successors, in_functions)
            if not self._is_in_doubt:
                groups = _groups(in_functions)
                noticed = [group for group in groups if any(o.killers(group) for o in old_tests)]
                in_functions = [mutant for group in noticed for mutant in group]
        return self._missed_by(self._law, in_functions) + constants

    def _successors(self) -> Iterator[RunnableTest]:
        """List the tests that the change adds or edits, or whose support it edits."""
        disturbed = old_tests_of(self._id, self._side, self._test_changes)
        for test in self._law.tests:
            is_edited = not test.rows or self._side.change.edits_test(test.rows[0])
            old = disturbed.get(test.pick.file, ())
            if is_edited or old is None or any(steps[-1] == test.pick.name for steps in old):
                yield test

    def _missed_by(self, tests: LawTests, mutants: list[Mutant]) -> list[Mutant]:
        """Give each mutant to a few of these tests, and list those that they miss."""
        if not mutants or not tests.tests:
            return mutants
        self._start(tests)
        errors: list[Exception] = []  # one that left its thread would end the whole sandbox

        def is_killed(mutant: Mutant) -> bool:
            try:
                return not errors and self._trials.is_soon_killed(tests, mutant)
            except (Untried, UnusableInput) as error:
                errors.append(error)
                return False

        killed = self._sandbox.each("Comparing the old and the new tests", mutants, is_killed)
        if errors:
            raise errors[0]
        self._trials.require_clean()
        return [mutant for mutant, is_dead in zip(mutants, killed, strict=True) if not is_dead]

    def _find_losses(self, old: OldTests, group: Sequence[Mutant]) -> None:
        """Note a group's lost mutants. One run clears them all; else each half gets its own."""
        killers = old.killers(group)
        if killers and len(group) > 1:
            self._find_losses(old, group[: len(group) // 2])
            self._find_losses(old, group[len(group) // 2 :])
        elif killers and not self._is_killed_now(group[0]):
            loss = _Loss(group[0], old.steady(killers, group[0]))
            if loss.killers:
                self._losses.append(loss)
            if self._is_reported(loss):  # a second mutant would say no more of these tests
                old.witnesses = [row for row in old.witnesses if row not in loss.killers]

    def _is_killed_now(self, mutant: Mutant) -> bool:
        if not self._law.tests:
            return False
        self._start(self._law)
        return any(killer for _, killer in self._trials.confirm(self._law, [mutant]))

    def _start(self, tests: LawTests) -> None:
        if self._started != tests:
            self._sandbox.end_warm()
            self._trials.start(tests, [tests])
            self._started = tests

    def _is_linked(self, row: Row) -> bool:
        return self._side.earlier[self._id].id in row.laws

    def _is_on_changed_line(self, mutant: Mutant) -> bool:
        file = self._side.change.files.get(mutant.path)
        return file is not None and not file.lines.keys().isdisjoint(mutant.lines)

    def _is_reported(self, loss: _Loss) -> bool:
        """Return True for a loss that is an error. Any other only upholds what the syntax found."""
        was_linked = any(map(self._is_linked, loss.killers))
        return was_linked and not self._is_on_changed_line(loss.mutant)

    def _finding(self, loss: _Loss) -> ProofFinding:
        mutant = loss.mutant
        killers = [row for row in loss.killers if self._is_linked(row)]
        edited = {(test.path, test.steps) for test in self._test_changes.all_edited}
        written = dict.fromkeys((row.source, row.steps) for row in killers)
        # If a test reads as it did, its support is the cause. Then every edit must be accepted.
        edits = tuple(edit_key(*test) for test in written) if written.keys() <= edited else ()
        return ProofFinding.at(
            f"After this change, the tests of {self._id} miss a bug that "
            f"{some([code(row.id) for row in killers])} caught: {mutant.description}.",
            "Restore what the tests checked, or link a test to the law that fails with this bug.",
            Place(mutant.path, mutant.line),
            mutant.diff(self._side.head.read(mutant.path)),
            mutant.id,
            edits,
        )


def _groups(mutants: Sequence[Mutant]) -> list[list[Mutant]]:
    """Sort mutants into groups that can be tried together.

    One that removes an error is kept apart from those that may raise one, which would hide it.
    """
    removals = [mutant for mutant in mutants if mutant.kind in _REMOVALS]
    others = [mutant for mutant in mutants if mutant.kind not in _REMOVALS]
    return without_overlap(removals) + without_overlap(others)


def may_lose_mutants(law: Law, manifest: Manifest, change: Change) -> bool:
    """Return True if a lost mutant of this law would be an error."""
    return weight_for_law(TEST_WEAKENED, law, manifest, change) is Weight.ERROR


def with_lost(result: ProofResult, lost: LostMutants | None) -> ProofResult:
    """Add a comparison of the old and the new tests to a law's `mutants` proof."""
    if lost is None or not (lost.compared or lost.incomplete):
        return result
    summary = f"none of {count(lost.compared, 'mutant')} lost"
    if lost.findings:
        summary = f"{count(len(lost.findings), 'mutant')} lost"
    elif lost.count:
        summary = "its linked tests still kill the same mutants of its unchanged code"
    elif lost.incomplete:
        summary = "the comparison of its old and new tests did not finish"
    return replace(
        result,
        summary=summary if result.exempt else f"{result.summary}; {summary}",
        incomplete=result.incomplete or lost.incomplete,
        exempt=False,
        figures={**result.figures, "compared": lost.compared, "lost": len(lost.findings)},
        used=None,
        lost=lost,
    )


def _is_among(row: Row, tests: Collection[BaseTest]) -> bool:
    return any(row.source == test.path and row.steps == test.steps for test in tests)
