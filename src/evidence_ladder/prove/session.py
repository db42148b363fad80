"""One `prove` command from end to end: choose the laws, prove them, store what was shown."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evidence_ladder.collect.change import read_change
from evidence_ladder.collect.facts import manifest_of, repository
from evidence_ladder.collect.law_code import CodeFinder
from evidence_ladder.collect.proofs import basis_of
from evidence_ladder.model.change import Change
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.model.links import LinkedTest
from evidence_ladder.model.proofs import Incomplete, LawProof, ProofResult, ProofRun
from evidence_ladder.model.request import Request
from evidence_ladder.model.verdict import ProofKind
from evidence_ladder.model.words import code, nearest
from evidence_ladder.prove.linked import Linked, from_a_run, from_reports
from evidence_ladder.prove.sandbox import Sandbox, Watcher, opened
from evidence_ladder.prove.selection import Case, Casting
from evidence_ladder.repo.clock import today
from evidence_ladder.repo.commits import commit_tree
from evidence_ladder.repo.freshness import proof_digest
from evidence_ladder.repo.git import folder_in_repository
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.rules.proofs import changes_code, findings_of, not_checked_of, proof_of
from evidence_ladder.runners.detect import infer_suites
from evidence_ladder.store.proofs import save_proofs


class ProofRequest(NamedTuple):
    kind: ProofKind
    request: Request
    laws: Sequence[str] = ()  # none: all of them
    jobs: int | None = None
    each: bool = False
    budget: float = 600
    seed: int = 0
    prometheus: str = ""


def prove(order: ProofRequest, watcher: Watcher) -> ProofRun:
    return _Session(order, watcher).run()


class _Session:
    def __init__(self, order: ProofRequest, watcher: Watcher) -> None:
        self._order, self._watcher, request = order, watcher, order.request
        self._tree = tree = WorkTree(request.root)
        self._manifest = manifest = manifest_of(request, tree, tree)
        self._laws = _chosen(manifest, order.laws)
        self._change: Change | None = None
        if request.base is not None:
            self._change = read_change(request, repository(request), manifest, tree)
        finder = CodeFinder(tree, None)
        # `find` stops at a law's first file with code, when it is given no coverage.
        found = {law.id: finder.find(law.files) for law in self._laws}
        self._code = {
            law: one._replace(inert=frozenset(p for p in one.files if not finder.is_executable(p)))
            for law, one in found.items()
        }
        self._tests: Mapping[str, Sequence[LinkedTest]] = {}

    def run(self) -> ProofRun:
        kind, tree, manifest = self._order.kind, self._tree, self._manifest
        sources = proof_digest(tree, manifest)  # first: an edit meanwhile must leave it stale
        results = self._telemetry() if kind is ProofKind.TELEMETRY else self._by_tests()
        laws = [law for law in self._laws if law.id in results]
        base = self._change.base if self._change else None
        proofs = [
            LawProof(
                law.id,
                results[law.id],
                basis_of(kind, law, self._tests.get(law.id, ()), sources),
                today(),
                base,
            )
            for law in laws
        ]
        save_proofs(tree, kind, proofs, [law.id for law in manifest.laws])
        return ProofRun(
            kind,
            {law.id: proof_of(law, results[law.id]) for law in laws},
            results,
            tuple(f for law in laws for f in findings_of(kind, law, results[law.id], manifest)),
            tuple(
                incomplete
                for law in laws
                for incomplete in not_checked_of(kind, law, results[law.id])
            ),
            base,
        )

    def _telemetry(self) -> dict[str, ProofResult]:
        from evidence_ladder.prove.telemetry import prove_telemetry

        return prove_telemetry(self._laws, self._order.prometheus, os.environ)

    def _by_tests(self) -> dict[str, ProofResult]:
        order, tree = self._order, self._tree
        watched = {path for law_code in self._code.values() for path in law_code.files}
        with opened(tree, watched, order.jobs or os.cpu_count() or 1, self._watcher) as sandbox:
            linked = self._linked(sandbox)
            self._tests = linked.links.by_law
            casting = Casting(tree, self._manifest.suites, side_by_side=bool(order.jobs))
            results, cases = {}, []
            for law in self._laws:
                case = Case(law, self._code[law.id], casting.of(law.id, linked.links))
                if settled := self._settled(case):
                    results[law.id] = settled
                else:
                    cases.append(case)
            return results | self._proven(cases, linked, sandbox)

    def _linked(self, sandbox: Sandbox) -> Linked:
        order, tree, manifest = self._order, self._tree, self._manifest
        measure = order.kind is ProofKind.REACH
        linked = from_reports(order.request, tree)
        if linked and (linked.coverage or order.request.junit or not measure):
            return linked
        inferred = (suite._replace(safe=bool(order.jobs)) for suite in infer_suites(tree))
        suites = manifest.suites or list(inferred)
        if linked and not suites:
            return linked
        ran = from_a_run(suites, manifest, tree, sandbox, measure)
        return ran._replace(links=linked.links) if linked else ran

    def _settled(self, case: Case) -> ProofResult | None:
        """What can be said without running anything."""
        law, change = case.law, self._change
        if not law.files:
            return ProofResult.nothing_to_prove("it names no files")
        if change and not changes_code(change, law, case.code):
            return ProofResult.nothing_to_prove("the change leaves its code alone")
        if incomplete := _without_code(case.code):
            return ProofResult("its code was not found", incomplete=incomplete)
        if not self._tests[law.id]:
            return ProofResult.nothing_to_prove("no test is linked to it")
        if not case.cast.members and not case.cast.unrunnable:
            incomplete = Incomplete(
                "its tests were all skipped, or not run", "Run at least one of them."
            )
            return ProofResult("none of its tests ran", incomplete=incomplete)
        return None

    def _proven(
        self, cases: list[Case], linked: Linked, sandbox: Sandbox
    ) -> dict[str, ProofResult]:
        order, tree, change = self._order, self._tree, self._change
        if order.kind is ProofKind.REACH:
            from evidence_ladder.prove.reach import prove_reach

            return prove_reach(cases, linked.coverage, tree, sandbox, order.each)
        if order.kind is ProofKind.RED and change:
            from evidence_ladder.prove.red import prove_red

            git = repository(order.request)
            base = commit_tree(git, change.base, folder_in_repository(git))
            return prove_red(cases, change, base, tree, sandbox)
        from evidence_ladder.prove.mutants import prove_mutants

        return prove_mutants(cases, change, tree, sandbox, order.budget, order.seed)


def _chosen(manifest: Manifest, names: Sequence[str]) -> list[Law]:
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


def _without_code(law_code: LawCode) -> Incomplete | None:
    if law_code.files and not law_code.stale:
        return None
    reason = "its `files` name no code"
    for pattern, why, _ in law_code.stale[:1]:
        reason = f"{code(pattern)} is among its `files`, and {why}"
    return Incomplete(reason, "Correct the law's `files`; `evidence-ladder validate` says how.")
