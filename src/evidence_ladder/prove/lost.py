"""Lost mutants: bugs that a law's tests caught in the base, and miss after the change.

The base's tests and the change's run on the same code, which is the change's. To keep it cheap:

1. Only the mutants on lines that the base's edited tests run can be lost.
2. Each meets the new version of those tests. After an honest rewrite, that kills most of them.
3. The base's tests meet the rest. Mostly they miss those too.
4. The law's other tests get their turn on what is left.
5. Such a mutant meets all of the law's new tests in a new process, before it counts as lost.

The first three steps are taken for all laws at once, so that they share their runs. Mutants run in
a warm runner, or in one build that holds them all. Any others run many at a time, with halving.
"""

import contextlib
import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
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
from evidence_ladder.prove.at_risk import weakened_unlinked_tests, with_own_helpers
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.disturbed import TestsByFile, united
from evidence_ladder.prove.mutants import mutants_of
from evidence_ladder.prove.mutation import Mutant, without_overlap
from evidence_ladder.prove.old_tests import OldTests, SharedRun
from evidence_ladder.prove.reruns import Row
from evidence_ladder.prove.sandbox import OutOfTime, Sandbox
from evidence_ladder.prove.selection import LawTests, RunnableTest, TestPicker, batches, cannot_run
from evidence_ladder.prove.trials import Trials, Untried
from evidence_ladder.rules.levels import weight_for_law
from evidence_ladder.runners.provers import prover_of
from evidence_ladder.snapshot import Snapshot
from evidence_ladder.syntax.mutation import MutantKind

_FEW_TESTS = 12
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

    def prove(
        self, laws: Sequence[LawTests], at_risk: Mapping[str, TestsByFile]
    ) -> dict[str, LostMutants]:
        """Compare each law's old tests in `at_risk` with its new tests, the gravest law first."""
        side, sandbox, searches = self._side, self._sandbox, []
        for law in sorted(laws, key=lambda law: law.law.severity):
            tests = at_risk[law.law.id]
            whole = self._with_unlinked_tests(self._with_its_code(law, tests))
            searches.append(_Search(whole, tests, side, self._test_changes, sandbox))
        # Where the syntax saw a weakening, only a finished search clears it. Those come first.
        self._search([search for search in searches if search.is_in_doubt])
        self._search([search for search in searches if not search.is_in_doubt])
        return {search.law.law.id: search.result() for search in searches}

    def _search(self, searches: Sequence["_Search"]) -> None:
        def step(do: Callable[[_Search], None]) -> list[_Search]:
            for search in searches:
                search.take(do)
            self._sandbox.end_warm()
            return [search for search in searches if search.is_open]

        pending = [search for search in searches if search.is_open]
        files = {path for search in pending for path in search.law.code.files}
        everyone = self._side.by_suite(united(search.at_risk for search in pending))

        @functools.cache
        def shared_run(suite: Suite) -> SharedRun:
            return SharedRun.of(self._side, self._sandbox, suite, everyone[suite], files)

        pending = step(lambda search: search.trace_old_tests(shared_run))
        successors = [search.successors for search in pending if search.suspects]
        self._trace_together(successors)
        step(lambda search: search.start_successors(successors))
        step(_Search.try_successors)
        step(_Search.try_old_tests)
        step(_Search.settle)

    def _trace_together(self, laws: Sequence[LawTests]) -> None:
        """Make one run, where each law would make its own."""
        files = {path for law in laws for path in law.code.files}
        with contextlib.suppress(OutOfTime, UnusableInput):
            if laws[1:]:
                for batch in batches(test for law in laws for test in law.tests):
                    self._sandbox.traced(batch, files)

    def _with_its_code(self, law: LawTests, tests: TestsByFile) -> LawTests:
        """Add its helpers. A law that has no `files` gets what its disturbed tests import."""
        if law.law.files:
            return law._replace(code=with_own_helpers(law.code, self._side.head_sources))
        imports = Snapshot(self._side.tree).imports
        paths = sorted({path for test in tests for path in imports.code_of_test(test)})
        return law._replace(code=LawCode(dict.fromkeys(filter(self._side.head.has, paths))))

    def _with_unlinked_tests(self, law: LawTests) -> LawTests:
        """Add the renamed tests, and each file in which an unlinked guarding test was weakened."""
        head, renamed = self._side.head, self._test_changes.unlisted.get(law.law.id, ())
        added = [self._picker.of_source(head, *test) for test in renamed]
        for test in weakened_unlinked_tests(self._test_changes, law.law.id):
            path = test.now[0] if test.now else test.path
            if head.has(path):
                for source in self._picker.defined(head, path):
                    if source.collected and not source.disabled:
                        added.append(self._picker.of_source(head, path, source.steps))
        tests = {test.pick: test for test in (*filter(None, added), *law.tests)}
        return law._replace(tests=tuple(tests.values()))


class _Search:
    """Compares the old and the new tests of one law. `suspects` may still be lost."""

    def __init__(
        self,
        law: LawTests,
        at_risk: TestsByFile,
        side: BaseSide,
        test_changes: TestChanges,
        sandbox: Sandbox,
    ) -> None:
        self.law, self.at_risk, self._id, self._side = law, at_risk, law.law.id, side
        self._test_changes, self._sandbox = test_changes, sandbox
        self.is_in_doubt = bool(test_changes.edits.get(self._id))  # by the syntax
        self._trials = Trials(side.head, sandbox, sandbox.deadline)
        self._started: LawTests | None = None  # the new tests that the trials now run
        self._old_tests: list[OldTests] = []
        self._constants: list[Mutant] = []  # each would need a new process, and few are killed
        self._losses: list[_Loss] = []
        self._incomplete: Incomplete | None = None
        self.successors = law._replace(tests=tuple(self._edited_tests()))
        self.suspects, self._unmutated = mutants_of(law, None, side.head, of_limits=True)
        if not self.is_in_doubt:  # a loss on a changed line could only uphold that doubt
            self.suspects = [m for m in self.suspects if not self._is_on_changed_line(m)]
        self._compared = len(self.suspects)

    @property
    def is_open(self) -> bool:
        return bool(self.suspects or self._constants) and not self._incomplete

    def take(self, step: Callable[["_Search"], None]) -> None:
        try:
            if self.is_open:
                step(self)
        except (Untried, OutOfTime):
            self._incomplete = self._trials.dirty or _OUT_OF_TIME
        except UnusableInput as error:
            self._incomplete = Incomplete(str(error).rstrip("."), error.findings[0].next)

    def trace_old_tests(self, shared_run: Callable[[Suite], SharedRun]) -> None:
        side, unlinked = self._side, weakened_unlinked_tests(self._test_changes, self._id)
        for suite, own in side.by_suite(self.at_risk).items():
            old = OldTests(side, self._sandbox, own, shared_run(suite))
            old.witnesses = [
                row for row in old.witnesses if self._is_linked(row) or _is_among(row, unlinked)
            ]
            self._old_tests.append(old)
        if not any(old.witnesses for old in self._old_tests):
            self._compared = 0
        mutants, self.suspects = self.suspects, []
        for mutant in mutants:
            if any(old.may_kill(mutant) for old in self._old_tests):
                is_constant = all(old.needs_new_process(mutant) for old in self._old_tests)
                (self._constants if is_constant else self.suspects).append(mutant)

    def start_successors(self, everyone: Sequence[LawTests]) -> None:
        if self.suspects and self.successors.tests:
            with contextlib.suppress(UnusableInput):  # they may not pass without the others
                self._trials.start(self.successors, everyone, may_share=True)
                self._started = self.successors

    def try_successors(self) -> None:
        if self._started:
            self.suspects = self._missed_by(self.successors, _FEW_TESTS)

    def try_old_tests(self) -> None:
        """Clear the suspects that the old tests miss too."""
        known = [old.killed_quickly(self.suspects) for old in self._old_tests]
        killed = [m for m in self.suspects if any(own.get(m) for own in known)]
        unknown = [m for m in self.suspects if m not in killed and any(m not in k for k in known)]
        if not self.is_in_doubt and self._started != self.law:
            groups = [g for g in _groups(unknown) if any(o.killers(g) for o in self._old_tests)]
            unknown = [mutant for group in groups for mutant in group]
        self.suspects = killed + unknown

    def settle(self) -> None:
        had_few = any(prover_of(test.suite).tells_tests_apart for test in self.law.tests)
        if self.suspects and self.law.tests and (had_few or self._started != self.law):
            self._start_all_tests()
            self.suspects = self._missed_by(self.law, None)
        self._sandbox.end_warm()
        for group in _groups(self.suspects + self._constants):
            for old in self._old_tests:
                self._find_losses(old, group)

    def result(self) -> LostMutants:
        if not self._compared:
            return LostMutants(compared=0)
        unrunnable = cannot_run([test.id for test in self.law.unrunnable])
        if self._losses and unrunnable:  # one of those tests may kill them
            return LostMutants(self._compared, incomplete=unrunnable)
        findings = tuple(self._finding(loss) for loss in self._losses if self._is_reported(loss))
        is_whole = not (self._incomplete or self._unmutated or unrunnable)
        return LostMutants(self._compared, len(self._losses), is_whole, findings, self._incomplete)

    def _edited_tests(self) -> Iterator[RunnableTest]:
        """List the tests that the change adds or edits, or whose support it edits."""
        for test in self.law.tests:
            is_edited = not test.rows or self._side.change.edits_test(test.rows[0])
            old = self.at_risk.get(test.pick.file, ())
            if is_edited or old is None or any(steps[-1] == test.pick.name for steps in old):
                yield test

    def _missed_by(self, tests: LawTests, most: int | None) -> list[Mutant]:
        """Give each suspect to the `most` of these tests, and list those that they miss."""
        killed = self._trials.killed_together(tests, self.suspects)
        is_killed = functools.partial(self._trials.is_soon_killed, tests, most)
        rest = [mutant for mutant in self.suspects if mutant not in killed]
        fates = self._sandbox.each("Comparing the old and the new tests", rest, is_killed)
        self._trials.require_clean()
        killed |= dict(zip(rest, fates, strict=True))
        return [mutant for mutant in self.suspects if not killed[mutant]]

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
        if not self.law.tests:
            return False
        self._start_all_tests()
        return any(killer for _, killer in self._trials.confirm(self.law, [mutant]))

    def _start_all_tests(self) -> None:
        if self._started != self.law:
            self._trials.start(self.law, [self.law], may_share=True)
            self._started = self.law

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
