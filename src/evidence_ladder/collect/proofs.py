"""Reading the stored proofs, and working out what they would have to rest on now."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cache

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.laws import Law
from evidence_ladder.model.links import LinkedTest
from evidence_ladder.model.proofs import Basis, ProofFile
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.verdict import ProofKind
from evidence_ladder.repo.freshness import proof_digest
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.rules.facts import Facts
from evidence_ladder.rules.proofs import PROOF_RULES, tests_that_ran
from evidence_ladder.store.proofs import load_proofs, proof_path


def read_proofs(disk: WorkTree, tree: Tree, facts: Facts) -> dict[ProofKind, ProofFile]:
    """`tree` is what is being judged: the disk, or the index."""
    sources = cache(lambda: proof_digest(tree, facts.manifest))
    tests = facts.links.by_law
    files = {}
    for kind in PROOF_RULES:
        try:
            proofs = load_proofs(disk, kind)
        except UnusableInput as error:
            files[kind] = ProofFile(proof_path(kind), unread=str(error))
            continue
        bases = {
            law.id: basis_of(kind, law, tests[law.id], sources())
            for law in facts.manifest.laws
            if law.id.casefold() in proofs
        }
        files[kind] = ProofFile(proof_path(kind), proofs, bases)
    return files


def basis_of(kind: ProofKind, law: Law, tests: Sequence[LinkedTest], sources: str) -> Basis:
    """A part that has no bearing on this kind of proof is empty."""
    patterns = list(map(str, law.files))
    if kind is ProofKind.TELEMETRY:
        return Basis(sources, _digest(patterns), "", _digest(law.signals or [None]))
    # A definition is the same test however a reporter spells its name or its parameters.
    linked = [str(test.place) if test.span else test.id for test in tests_that_ran(tests)]
    selectors = [selector.text for selector in law.tests]
    return Basis(sources, _digest(patterns), _digest([*linked, *selectors]), "")


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256("\n".join(sorted(set(map(ascii, parts)))).encode()).hexdigest()
