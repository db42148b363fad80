"""Storing results as `check` will read them: each with the digests of what it rests on."""

from collections.abc import Mapping
from functools import cached_property

from evidence_ladder.collect.proofs import Bases, may_be_in_a_basis
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import Manifest
from evidence_ladder.model.links import Links
from evidence_ladder.model.proofs import Basis, LawProof, ProofResult
from evidence_ladder.model.records import replace
from evidence_ladder.model.verdict import ProofKind
from evidence_ladder.repo.clock import today
from evidence_ladder.repo.freshness import proof_digest, uncommitted_files
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.runners.detect import is_test_file
from evidence_ladder.store.proofs import save_proofs

_STALE = Basis("", "", "", "")


class ProofSaver:
    """Make it before any test runs: an edit after that leaves the proofs stale."""

    def __init__(self, tree: WorkTree, manifest: Manifest, code: Mapping[str, LawCode]) -> None:
        self._tree, self._manifest, self._code = tree, manifest, code
        self._at_start = proof_digest(tree, manifest)

    def save(
        self,
        kind: ProofKind,
        results: Mapping[str, ProofResult],
        links: Links | None,
        base: str | None,
    ) -> None:
        tree, manifest = self._tree, self._manifest
        bases, listed, proofs = Bases(tree, manifest), set(tree.paths), []
        was_edited = proof_digest(tree, manifest) != self._at_start
        for law in manifest.laws:
            if law.id not in results:
                continue
            result, code_files = results[law.id], self._code[law.id].files
            if result.used is not None:  # another job would not have what git ignores
                used = sorted({*result.used, *code_files})
                own = tuple(path for path in used if "*" in path or path in listed)
                result = replace(result, used=own)
            proof = LawProof.of(law.id, result, _STALE, today(), base)
            if not was_edited:
                tests = links.by_law[law.id] if links else ()
                proof = replace(proof, uncommitted=self._by_the_job if base else {})
                proof = replace(proof, basis=bases.of(proof, kind, law, code_files, tests))
            proofs.append(proof)
        save_proofs(tree, kind, proofs, [law.id for law in manifest.laws])

    @cached_property
    def _by_the_job(self) -> dict[str, tuple[str, str]]:
        """Find what the job may have generated or edited: not a law's code, nor tests."""
        found = uncommitted_files(self._tree, filter(may_be_in_a_basis, self._tree.paths))
        laws_code = {path for law_code in self._code.values() for path in law_code.files}
        by_the_job = {}
        for path, (seen, committed) in found.items():
            is_authors_edit = bool(committed) and (path in laws_code or kind_of(path) is Kind.TEST)
            if not is_authors_edit and not is_test_file(path):
                by_the_job[path] = seen, committed
        return by_the_job
