"""One `prove` command from end to end: choose the laws, prove them, store what was shown."""

import contextlib
import os
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from evidence_ladder.change.following import follow_laws
from evidence_ladder.collect.change import read_change
from evidence_ladder.collect.facts import manifest_of, repository
from evidence_ladder.collect.law_code import CodeFinder
from evidence_ladder.collect.proofs import basis_of
from evidence_ladder.model.change import Change
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Law
from evidence_ladder.model.proofs import Incomplete, LawProof, ProofResult, ProofRun
from evidence_ladder.model.records import replace
from evidence_ladder.model.request import Request
from evidence_ladder.model.test_changes import TestChanges
from evidence_ladder.model.verdict import ProofKind
from evidence_ladder.model.words import code
from evidence_ladder.prove.sandbox import Batch, OnProgress, Sandbox, opened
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
from evidence_ladder.repo.clock import today
from evidence_ladder.repo.freshness import proof_digest
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.reports.coverage import unite
from evidence_ladder.rules.proofs import findings_of, not_checked_of, proof_of
from evidence_ladder.runners.provers.prover import coverage_of
from evidence_ladder.store.proofs import save_proofs


class ProofRequest(NamedTuple):
    kinds: Sequence[ProofKind]
    request: Request
    laws: Sequence[str] = ()  # none: all of them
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
        request = asked.request
        self._tree = tree = WorkTree(request.root)
        self._manifest = manifest = manifest_of(request, tree, tree)
        self._laws = chosen_laws(manifest, asked.laws)
        self._at_start = proof_digest(tree, manifest)
        self._change: Change | None = None
        finder = CodeFinder(tree, None)
        if request.base is None:
            found = {law.id: finder.find(law.files) for law in self._laws}
        else:
            change = read_change(request, repository(request), manifest, tree)
            found, self._change = follow_laws(change, manifest, tree, None)
        self._code = {law.id: with_inert(found[law.id], finder) for law in self._laws}

    def run(self, kind: ProofKind) -> ProofRun:
        tree, manifest = self._tree, self._manifest
        change = None if kind in (ProofKind.REACH, ProofKind.TELEMETRY) else self._change
        found = self._telemetry() if kind is ProofKind.TELEMETRY else self._by_tests(kind, change)
        results = {law.id: found[law.id] for law in self._laws}
        base = change.base if change else None
        was_edited = proof_digest(tree, manifest) != self._at_start
        proofs = [self._stored(kind, law, results[law.id], base, was_edited) for law in self._laws]
        save_proofs(tree, kind, proofs, [law.id for law in manifest.laws])
        pairs = [(law, results[law.id]) for law in self._laws]
        return ProofRun(
            kind,
            {law.id: proof_of(law, result) for law, result in pairs},
            results,
            tuple(one for pair in pairs for one in findings_of(kind, *pair, manifest, change)),
            tuple(one for pair in pairs for one in not_checked_of(kind, *pair)),
            base,
        )

    def _stored(
        self, kind: ProofKind, law: Law, result: ProofResult, base: str | None, was_edited: bool
    ) -> LawProof:
        """A proof as `check` will read it. An edit while it was made leaves it stale."""
        if result.used is not None:  # another job would not have what git ignores
            used = sorted({*result.used, *self._code[law.id].files})
            own = tuple(path for path in used if "*" in path or path in self._listed)
            result = replace(result, used=None if was_edited else own)
        tests = () if kind is ProofKind.TELEMETRY else self._evidence.links.by_law[law.id]
        code_files = self._code[law.id].files
        basis = basis_of(
            kind, law, code_files, tests, result.used, self._tree, lambda: self._at_start
        )
        return LawProof.of(law.id, result, basis, today(), base)

    def _telemetry(self) -> dict[str, ProofResult]:
        from evidence_ladder.prove.telemetry import prove_telemetry

        return prove_telemetry(self._laws, self._asked.prometheus, os.environ)

    def _by_tests(self, kind: ProofKind, change: Change | None) -> dict[str, ProofResult]:
        results, laws = {}, []
        for law in self._laws:
            tests = self._picker.of_law(law, self._code[law.id], self._evidence.links)
            if settled := self._without_running(kind, tests, change):
                results[law.id] = settled
            else:
                laws.append(tests)
        return results | (self._by_running(kind, laws, change) if laws else {})

    def _without_running(
        self, kind: ProofKind, tests: LawTests, change: Change | None
    ) -> ProofResult | None:
        """What can be said of a law without running anything."""
        law = tests.law
        if kind is ProofKind.KEPT and self._test_changes.edited.get(law.id):
            return None
        if not law.files:
            return ProofResult.nothing_to_prove("it names no files")
        if change and law.id not in change.edited_laws and not self._is_weakened(kind, law):
            return ProofResult.nothing_to_prove("the change leaves its code alone")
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
            from evidence_ladder.prove.reach import prove_reach

            return prove_reach(laws, self._evidence.coverage, tree, sandbox, asked.each)
        if change and kind is not ProofKind.MUTANTS:
            from evidence_ladder.prove.kept import KeptProof
            from evidence_ladder.prove.red import RedProof, base_tests

            parts = (change, base_tests(change, tree), tree, picker, sandbox)
            if kind is ProofKind.RED:
                return RedProof(*parts).prove(laws, self._evidence.links)
            return KeptProof(*parts).prove(laws, self._test_changes.edited)
        from evidence_ladder.prove.mutants import MutantsProof

        in_part = (law.id for law in self._laws if not self._is_weakened(kind, law))
        changes = dict.fromkeys(in_part, change) if change else {}
        proof = MutantsProof(self._manifest, tree, picker, sandbox)
        return proof.prove(laws, changes, asked.budget, asked.seed)

    def _is_weakened(self, kind: ProofKind, law: Law) -> bool:
        """Whether all of a law's code is mutated, because its tests hold less than in the base."""
        return kind is ProofKind.MUTANTS and law.id in self._test_changes.weakened

    @cached_property
    def _test_changes(self) -> TestChanges:
        if self._change is None:
            return TestChanges()
        from evidence_ladder.change.test_changes import compare_tests

        return compare_tests(self._change, self._manifest, self._tree, self._evidence.links)

    @cached_property
    def _listed(self) -> frozenset[str]:
        return frozenset(self._tree.paths)

    @cached_property
    def _picker(self) -> TestPicker:
        return TestPicker(self._tree, self._manifest.suites, side_by_side=bool(self._asked.jobs))

    @cached_property
    def _sandbox(self) -> Sandbox:
        watched = {path for law_code in self._code.values() for path in law_code.files}
        return self._stack.enter_context(
            opened(self._tree, watched, self._asked.jobs, self._on_progress)
        )

    @cached_property
    def _evidence(self) -> TestEvidence:
        """What the reports say; with none, or none of coverage for `reach`, what a run says."""
        asked, tree, manifest = self._asked, self._tree, self._manifest
        measure = ProofKind.REACH in asked.kinds
        reported = from_reports(asked.request, tree)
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


def _without_code(law_code: LawCode) -> Incomplete | None:
    if law_code.files and not law_code.stale:
        return None
    reason = "its `files` name no code"
    for stale in law_code.stale[:1]:
        reason = f"{code(stale.pattern)} is among its `files`, and {stale.reason}"
    return Incomplete(reason, "Correct the law's `files`; `evidence-ladder validate` says how.")
