"""One `prove` command from end to end: choose the laws, prove them, store what was shown."""

import contextlib
import os
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.change.following import follow_laws
from evidence_ladder.collect.change import read_change
from evidence_ladder.collect.facts import manifest_of, repository
from evidence_ladder.collect.report_files import ReportFiles
from evidence_ladder.collect.tests import link_tests
from evidence_ladder.law_code.finder import CodeFinder
from evidence_ladder.model.change import Change
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Law
from evidence_ladder.model.links import Links, Status
from evidence_ladder.model.proof_rules import LAW_CHANGED, MUTANT_SURVIVED, OFF_TARGET
from evidence_ladder.model.proofs import Incomplete, ProofResult, ProofRun
from evidence_ladder.model.records import replace
from evidence_ladder.model.request import Request
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.test_changes import TestChanges
from evidence_ladder.model.verdict import NO_TEST_EDITED, ProofKind
from evidence_ladder.model.words import code, some
from evidence_ladder.prove.at_risk import old_tests_of, without_refuted, without_unlinked
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.disturbed import TestsByFile, united
from evidence_ladder.prove.kept import KeptProof, guarding_tests, unfinished
from evidence_ladder.prove.lost import LostMutantsProof, may_lose_mutants, with_lost
from evidence_ladder.prove.reach import ReachProof
from evidence_ladder.prove.sandbox import Batch, OnProgress, OutOfTime, Sandbox, opened
from evidence_ladder.prove.saving import ProofSaver
from evidence_ladder.prove.selection import (
    LawTests,
    TestEvidence,
    TestPicker,
    chosen_laws,
    from_reports,
    link_runs,
    whole_suites,
    with_inert,
)
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage import unite
from evidence_ladder.rules.proofs import findings_of, not_checked_of, proof_of
from evidence_ladder.runners.provers.prover import coverage_of

_OUT_OF_TIME = ProofResult(
    "the budget ran out", incomplete=Incomplete("the budget ran out", "Raise `--budget`.")
)
_LEFT_ALONE = ProofResult.nothing_to_prove("the change does not edit its code")
_NO_MUTANT_MATTERS = ProofResult.nothing_to_prove("no mutant could change the verdict")


class ProofRequest(NamedTuple):
    kinds: Sequence[ProofKind]
    request: Request
    laws: Sequence[str] = ()  # none: all, or for several kinds those that a change touches
    jobs: int | None = None
    each: bool = False
    budget: float = 600
    seed: int = 0
    prometheus: str = ""


def prove(asked: ProofRequest, on_progress: OnProgress) -> list[ProofRun]:
    """Make and store each kind of proof, in the order asked."""
    with contextlib.ExitStack() as stack:
        session = _Session(asked, on_progress, stack)
        return [session.run(kind) for kind in asked.kinds]


class _Session:
    """What the proofs of one command share. Each part is made when it is first needed."""

    def __init__(
        self, asked: ProofRequest, on_progress: OnProgress, stack: contextlib.ExitStack
    ) -> None:
        self._asked, self._on_progress, self._stack = asked, on_progress, stack
        self._deadline = time.monotonic() + asked.budget
        request = asked.request
        self._tree = tree = WorkTree(request.root)
        self._manifest = manifest = manifest_of(request, tree, tree)
        self._laws = chosen_laws(manifest, asked.laws)
        self._change: Change | None = None
        self._not_kept: dict[str, ProofResult] = {}  # each `kept` that is refuted or unknown
        finder = CodeFinder(tree, None)
        if request.base is None:
            found = {law.id: finder.find(law.files) for law in self._laws}
        else:
            change = read_change(request, repository(request), manifest, tree)
            found, self._change = follow_laws(change, manifest, tree, None)
            for law in self._laws:
                if not law.files and law.id in self._change.guarded_code:
                    found[law.id] = self._change.guarded_code[law.id]  # what its tests import
        self._code = {law.id: with_inert(found[law.id], finder) for law in self._laws}
        self._saver = ProofSaver(tree, manifest, self._code)
        # As on every pull request: only what the change touches is proven.
        self._is_routine = bool(self._change) and len(asked.kinds) > 1 and not asked.laws

    def run(self, kind: ProofKind) -> ProofRun:
        laws = self._touched if self._is_routine else self._laws
        change = self._change
        if kind is ProofKind.TELEMETRY or (kind is ProofKind.REACH and not self._is_routine):
            change = None
        results, refusals = self._attempted(kind, laws, change)
        if kind is ProofKind.KEPT:
            self._not_kept = {law: r for law, r in results.items() if r.findings or r.incomplete}
        # Nothing of an earlier `kept` may stay, for a law that is no longer touched.
        others = self._laws if kind is ProofKind.KEPT else ()
        self._save(kind, {**{law.id: _LEFT_ALONE for law in others}, **results}, change)
        findings = list(refusals)
        for law in laws:
            findings += findings_of(kind, law, results[law.id], self._manifest, change)
        return ProofRun(
            kind,
            {law.id: proof_of(law, results[law.id]) for law in laws},
            {law.id: results[law.id] for law in laws},
            tuple(findings),
            tuple(note for law in laws for note in not_checked_of(kind, law, results[law.id])),
            change.base if change else None,
        )

    def _attempted(
        self, kind: ProofKind, laws: Sequence[Law], change: Change | None
    ) -> tuple[Mapping[str, ProofResult], Sequence[Finding]]:
        """Make one kind of proof. Among several kinds, one that cannot be tried is `unknown`."""
        ids = [law.id for law in laws]
        try:
            if kind is ProofKind.TELEMETRY:
                return self._telemetry(), ()
            if kind is ProofKind.KEPT:
                return self._kept(laws), ()
            if kind is ProofKind.MUTANTS and change:
                return self._mutants_of_a_change(laws, change), ()
            return self._by_tests(kind, laws, change), ()
        except OutOfTime:
            return dict.fromkeys(ids, _OUT_OF_TIME), ()
        except UnusableInput as error:
            if len(self._asked.kinds) == 1:
                raise
            incomplete = Incomplete(str(error).rstrip("."), error.findings[0].next)
            unknown = ProofResult("the proof could not be run", incomplete=incomplete)
            return dict.fromkeys(ids, unknown), error.findings

    def _save(
        self, kind: ProofKind, results: Mapping[str, ProofResult], change: Change | None
    ) -> None:
        links = None if kind in (ProofKind.KEPT, ProofKind.TELEMETRY) else self._known_links
        self._saver.save(kind, results, links, change.base if change else None)

    def _telemetry(self) -> dict[str, ProofResult]:
        from evidence_ladder.prove.telemetry import prove_telemetry

        return prove_telemetry(self._laws, self._asked.prometheus, os.environ)

    def _kept(self, laws: Sequence[Law]) -> dict[str, ProofResult]:
        side = self._base_side
        results = {law.id: self._unguarded(law) for law in laws}
        guarded = [law for law in laws if guarding_tests(side, law.id)]
        if not guarded:
            return results
        ids = [law.id for law in guarded]
        # Should we be killed, this is what `check` finds.
        ended = unfinished("the proof was stopped before it had a result")
        self._save(ProofKind.KEPT, dict.fromkeys(ids, ended), self._change)
        at_risk = self._at_risk(laws, self._test_changes)
        traced = {path for law in at_risk for path in self._code[law].files}
        try:
            proof = KeptProof(side, self._test_changes, self._sandbox)
            return results | proof.prove(guarded, united(at_risk.values()), traced)
        except UnusableInput as error:
            if len(self._asked.kinds) == 1:
                raise
            return results | dict.fromkeys(ids, unfinished(str(error).rstrip(".")))

    def _unguarded(self, law: Law) -> ProofResult:
        """Say what `kept` shows of a law with no test to run again."""
        assert self._change
        if law.id not in self._change.edited_laws:
            return _LEFT_ALONE
        if law.id not in self._base_side.earlier:
            return ProofResult.nothing_to_prove("the base does not have this law")
        tests = self._known_links.by_law[law.id]
        if failed := [code(test.id) for test in tests if test.status is Status.FAILED]:
            incomplete = Incomplete(f"{some(failed)} fails in the change itself", "Make it pass.")
            return ProofResult("its tests fail", incomplete=incomplete)
        if not tests:
            return ProofResult.nothing_to_prove("no test is linked to it")
        return ProofResult(NO_TEST_EDITED, figures={"tests": 0, "failed": 0})

    def _mutants_of_a_change(self, laws: Sequence[Law], change: Change) -> dict[str, ProofResult]:
        """Look for lost mutants first. Unless asked, try none that cannot change the verdict."""
        test_changes = without_unlinked(self._test_changes, self._not_kept)
        at_risk, lost = self._at_risk(laws, test_changes), {}
        if at_risk:
            pending = [
                self._picker.of_law(law, self._code[law.id], self._evidence.links)
                for law in laws
                if law.id in at_risk
            ]
            proof = LostMutantsProof(self._base_side, test_changes, self._picker, self._sandbox)
            lost = proof.prove(pending, at_risk)
        results = dict.fromkeys((law.id for law in laws), _NO_MUTANT_MATTERS)
        results |= self._by_tests(ProofKind.MUTANTS, laws if self._wants_survivors else [], change)
        return {law: with_lost(result, lost.get(law)) for law, result in results.items()}

    @property
    def _wants_survivors(self) -> bool:
        level = self._manifest.rules.get(MUTANT_SURVIVED.id, Weight.OFF)
        return not self._is_routine or level is not Weight.OFF

    def _at_risk(self, laws: Sequence[Law], test_changes: TestChanges) -> dict[str, TestsByFile]:
        """Find the base's tests that may kill less, for each law where that would matter."""
        side, found = self._base_side, {}
        if ProofKind.MUTANTS in self._asked.kinds:
            for law in laws:
                if self._wants_survivors or may_lose_mutants(law, self._manifest, side.change):
                    tests = old_tests_of(law.id, side, test_changes)
                    if tests := without_refuted(tests, test_changes, self._refuted_edits(law)):
                        found[law.id] = tests
        return found

    def _refuted_edits(self, law: Law) -> set[str]:
        """Give the edits of tests that are errors already, since `kept` refuted them."""
        kept = self._not_kept.get(law.id)
        if kept is None or self._manifest.weight(LAW_CHANGED) is not Weight.ERROR:
            return set()
        return {edit for finding in kept.findings for edit in finding.edits}

    def _by_tests(
        self, kind: ProofKind, laws: Sequence[Law], change: Change | None
    ) -> dict[str, ProofResult]:
        results, pending = {}, []
        for law in laws:
            tests = self._picker.of_law(law, self._code[law.id], self._evidence.links)
            if settled := self._without_running(kind, tests, change):
                results[law.id] = settled
            elif kind is ProofKind.REACH and change and not (tests := self._unproven(tests)).tests:
                results[law.id] = ProofResult.nothing_to_prove("no test of it is new or edited")
            else:
                pending.append(tests)
        return results | (self._by_running(kind, pending, change) if pending else {})

    def _unproven(self, tests: LawTests) -> LawTests:
        """Keep the tests that the change answers for: those that it links, adds or edits."""
        change, law = self._change, tests.law
        if (
            not change
            or self._is_restated(law)
            or self._manifest.weight(OFF_TARGET) is Weight.ERROR
        ):
            return tests
        return tests._replace(
            tests=tuple(test for test in tests.tests if change.edits_test(test.rows[0])),
            unrunnable=tuple(filter(change.edits_test, tests.unrunnable)),
        )

    def _without_running(
        self, kind: ProofKind, tests: LawTests, change: Change | None
    ) -> ProofResult | None:
        """What can be said of a law without running anything."""
        law = tests.law
        if not law.files and (kind is ProofKind.REACH or not tests.code.files):
            return ProofResult.nothing_to_prove("it names no files")
        is_left_alone = change and law.id not in change.edited_laws
        if is_left_alone and kind is not ProofKind.REACH and not self._is_weakened(kind, law):
            return _LEFT_ALONE
        if incomplete := _without_code(tests.code):
            return ProofResult("its code was not found", incomplete=incomplete)
        if not self._evidence.links.by_law[law.id] and kind is not ProofKind.RED:
            return replace(ProofResult.nothing_to_prove("no test is linked to it"), used=())
        if self._evidence.links.by_law[law.id] and not tests.tests and not tests.unrunnable:
            incomplete = Incomplete("its tests were all skipped, or not run", "Run one of them.")
            return ProofResult("none of its tests ran", incomplete=incomplete)
        return None

    def _by_running(
        self, kind: ProofKind, laws: Sequence[LawTests], change: Change | None
    ) -> dict[str, ProofResult]:
        asked, tree, picker, sandbox = self._asked, self._tree, self._picker, self._sandbox
        if kind is ProofKind.REACH:
            reach = ReachProof(tree, sandbox, each=asked.each, with_coverage=not self._is_routine)
            return reach.prove(laws, self._evidence.coverage)
        if change and kind is ProofKind.RED:
            from evidence_ladder.prove.red import RedProof

            red = RedProof(self._base_side, self._test_changes, picker, sandbox)
            return red.prove(laws, None if self._is_routine else self._evidence.links)
        from evidence_ladder.prove.mutants import MutantsProof

        in_part = (law.id for law in self._laws if not self._is_weakened(kind, law))
        changes = dict.fromkeys(in_part, change) if change else {}
        proof = MutantsProof(self._manifest, tree, picker, sandbox)
        return proof.prove(laws, changes, self._deadline - time.monotonic(), asked.seed)

    def _is_weakened(self, kind: ProofKind, law: Law) -> bool:
        """Say if all of a law's code is mutated, because its tests hold less than in the base."""
        return kind is ProofKind.MUTANTS and law.id in self._test_changes.weakened

    def _is_restated(self, law: Law) -> bool:
        """Return True if the law is new, or names other code or tests than in the base."""
        earlier = self._base_side.earlier.get(law.id)
        return earlier is None or _entries(earlier) != _entries(law)

    @cached_property
    def _touched(self) -> list[Law]:
        change, links = self._base_side.change, self._known_links
        return [
            law
            for law in self._laws
            if law.id in change.edited_laws
            or self._is_restated(law)
            or any(map(change.edits_test, links.by_law[law.id]))
            or self._base_side.linked(law.id)
        ]

    @cached_property
    def _base_side(self) -> BaseSide:
        assert self._change
        links = self._reported.links if self._reported else None
        return BaseSide(self._change, self._manifest, self._tree, links, bool(self._asked.jobs))

    @property
    def _test_changes(self) -> TestChanges:
        return self._base_side.test_changes if self._change else TestChanges()

    @property
    def _known_links(self) -> Links:
        """Give the links that are known without running anything more."""
        if "_evidence" in vars(self):
            return self._evidence.links
        return self._reported.links if self._reported else self._written_links

    @cached_property
    def _written_links(self) -> Links:
        return link_tests((), ReportFiles({}, ()), self._manifest, self._tree)

    @cached_property
    def _reported(self) -> TestEvidence | None:
        return from_reports(self._asked.request, self._tree)

    @cached_property
    def _picker(self) -> TestPicker:
        return TestPicker(self._tree, self._manifest.suites, side_by_side=bool(self._asked.jobs))

    @cached_property
    def _sandbox(self) -> Sandbox:
        guarded = self._change.guarded_code.values() if self._change else ()
        watched = {path for found in (*self._code.values(), *guarded) for path in found.files}
        sandbox = self._stack.enter_context(
            opened(self._tree, watched, self._asked.jobs, self._on_progress)
        )
        if ProofKind.MUTANTS in self._asked.kinds or ProofKind.KEPT in self._asked.kinds:
            sandbox.deadline = self._deadline
        return sandbox

    @cached_property
    def _evidence(self) -> TestEvidence:
        """What the reports say; with none, or none of coverage for `reach`, what a run says."""
        asked, tree, manifest = self._asked, self._tree, self._manifest
        measure = ProofKind.REACH in asked.kinds and not self._is_routine
        reported = self._reported
        if reported and (reported.coverage or asked.request.junit or not measure):
            return reported
        suites = whole_suites(manifest, tree, side_by_side=bool(asked.jobs))
        if reported and not suites:
            return reported
        runs = self._sandbox.each(
            "Running the suites, to find each law's tests",
            suites,
            lambda suite: self._sandbox.observe(Batch(suite), coverage=measure),
        )
        _, links = link_runs(runs, manifest, tree)
        reports = [report for run in runs if (report := coverage_of(run.job, run.attempt))]
        return TestEvidence(
            reported.links if reported else links, unite(reports, tree) if reports else None
        )


def _entries(law: Law) -> tuple[list[str], list[str]]:
    return sorted(map(str, law.files)), sorted(selector.text for selector in law.tests)


def _without_code(law_code: LawCode) -> Incomplete | None:
    if law_code.files and not law_code.stale:
        return None
    reason = "its `files` name no code"
    for stale in law_code.stale[:1]:
        reason = f"{code(stale.pattern)} is among its `files`, and {stale.reason}"
    return Incomplete(reason, "Correct the law's `files`; `evidence-ladder validate` says how.")
