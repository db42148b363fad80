"""The files that `prove` leaves: proofs/KIND.json for `check`, and its own cache of mutants."""

import contextlib
import hashlib
import json
import os
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.place import Place
from evidence_ladder.model.proofs import LawProof, StoredProofs
from evidence_ladder.model.records import Record
from evidence_ladder.model.verdict import ProofKind
from evidence_ladder.repo.files import PROOFS_FOLDER, STATE_FOLDER, state_folder, write_atomically
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.json import as_json, locked, read_json
from evidence_ladder.store.json_text import dumps

CACHE_PATH = f"{STATE_FOLDER}/cache/mutants.json"


def proof_path(kind: ProofKind) -> str:
    return f"{PROOFS_FOLDER}/{kind}.json"


def load_proofs(tree: WorkTree, kind: ProofKind) -> dict[str, LawProof]:
    """Give the proofs by the law's id, in folded case. Raises UnusableInput for a damaged file."""
    name, remedy = proof_path(kind), f"Run `evidence-ladder prove {kind}` again."
    if not os.path.lexists(tree.absolute(name)):
        return {}
    stored = read_json(tree.absolute(name), name, StoredProofs, remedy, newest=1)
    if stored.proof != kind:
        raise UnusableInput(f"{name}: proof must be {kind}.", remedy, Place(name))
    return {proof.law.casefold(): proof for proof in stored.laws}


def save_proofs(
    tree: WorkTree, kind: ProofKind, proofs: Iterable[LawProof], laws: Collection[str]
) -> None:
    """Store these proofs. The other `laws` keep those that they have."""
    state_folder(tree.root)
    path = tree.absolute(proof_path(kind))
    with locked(os.path.dirname(path)):
        held: dict[str, LawProof] = {}
        with contextlib.suppress(UnusableInput):
            held = load_proofs(tree, kind)
        held |= {proof.law.casefold(): proof for proof in proofs}
        kept = tuple(held[law] for law in map(str.casefold, laws) if law in held)
        document = as_json(StoredProofs(proof=kind, laws=kept))
        for proof in document["laws"]:
            del proof["mutants"]
            if proof["used"] is None:
                del proof["used"]
            for key in ("off_target", "foreign_errors", "uncommitted"):
                if not proof[key]:
                    del proof[key]
            for finding in proof["flaws"]:
                if not finding["edits"]:
                    del finding["edits"]
        write_atomically(path, dumps(document) + "\n")


class CachedMutants(NamedTuple):
    """The mutants of one law that were tried to the end."""

    key: str  # a digest of its tests, of how they are run, and of the files in `used`
    used: tuple[str, ...] | None
    killed: dict[str, str]  # each mutant's id, and what killed it
    survived: dict[str, str | None]  # each mutant's id, and an unlinked test that would kill it


class _Cache(Record, frozen=True):
    checksum: str
    laws: dict[str, CachedMutants]


def load_cache(tree: WorkTree) -> dict[str, CachedMutants]:
    """Return the cache by law. It is empty if the file is missing, or damaged in any way."""
    try:
        cache = read_json(tree.absolute(CACHE_PATH), CACHE_PATH, _Cache, "")
    except UnusableInput:
        return {}
    return cache.laws if cache.checksum == _checksum(cache.laws) else {}


def save_cache(tree: WorkTree, laws: Mapping[str, CachedMutants]) -> None:
    state_folder(tree.root)
    write_atomically(tree.absolute(CACHE_PATH), dumps({"checksum": _checksum(laws), "laws": laws}))


def _checksum(laws: Mapping[str, CachedMutants]) -> str:
    return hashlib.sha256(json.dumps(laws).encode()).hexdigest()
