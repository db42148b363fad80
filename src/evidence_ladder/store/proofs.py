"""The files that `prove` leaves: proofs/KIND.json for `check`, and its own cache of mutants."""

import contextlib
import hashlib
import json
import os
from collections.abc import Collection, Iterable, Mapping
from datetime import date
from typing import NamedTuple, NotRequired, TypedDict

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Place
from evidence_ladder.model.proofs import Basis, Incomplete, LawProof, ProofFinding, ProofResult
from evidence_ladder.model.verdict import ProofKind
from evidence_ladder.repo.files import PROOFS_FOLDER, STATE_FOLDER, state_folder, write_atomically
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.json import dumps, locked, read_json

VERSION = 1
CACHE_PATH = f"{STATE_FOLDER}/cache/mutants.json"


class _DigestsJson(TypedDict):
    sources: str
    files: str
    tests: str
    telemetry: str


class _IncompleteJson(TypedDict):
    reason: str
    next: str


class _ProofFindingJson(TypedDict):
    message: str
    next: str
    file: NotRequired[str | None]
    line: NotRequired[int | None]
    detail: NotRequired[str | None]
    mutant: NotRequired[str | None]


class _LawProofJson(TypedDict):
    id: str
    date: str
    base: NotRequired[str | None]
    digests: _DigestsJson
    summary: str
    exempt: bool
    doubt: NotRequired[_IncompleteJson | None]
    figures: dict[str, int | float | None]
    flaws: list[_ProofFindingJson]
    used: NotRequired[list[str]]


class _ProofsJson(TypedDict):
    proof: str
    laws: list[_LawProofJson]


def proof_path(kind: ProofKind) -> str:
    return f"{PROOFS_FOLDER}/{kind}.json"


def load_proofs(tree: WorkTree, kind: ProofKind) -> dict[str, LawProof]:
    """The proofs by the law's id, in folded case. Raises UnusableInput for a damaged file."""
    name, remedy = proof_path(kind), f"Run `evidence-ladder prove {kind}` again."
    if not os.path.lexists(tree.absolute(name)):
        return {}
    document = read_json(tree.absolute(name), name, _ProofsJson, remedy, newest=VERSION)
    if document["proof"] != kind:
        raise UnusableInput(f"{name}: proof must be {kind}.", remedy, Place(name))
    try:
        return {proof.law.casefold(): proof for proof in map(_read_proof, document["laws"])}
    except ValueError:
        raise UnusableInput(f"{name}: a date is not valid.", remedy, Place(name)) from None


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
        kept = [_proof_json(held[law]) for law in map(str.casefold, laws) if law in held]
        write_atomically(path, dumps({"version": VERSION, "proof": kind, "laws": kept}) + "\n")


def _proof_json(proof: LawProof) -> dict[str, object]:
    result = proof.result
    return {
        "id": proof.law,
        "date": proof.date.isoformat(),
        "base": proof.base,
        "digests": proof.basis._asdict(),
        "summary": result.summary,
        "exempt": result.exempt,
        "doubt": result.incomplete and result.incomplete._asdict(),
        "figures": dict(result.figures),
        "flaws": [_finding_json(finding) for finding in result.findings],
        **({} if result.used is None else {"used": result.used}),
    }


def _finding_json(finding: ProofFinding) -> dict[str, object]:
    return {
        "message": finding.message,
        "next": finding.next,
        "file": finding.place and finding.place.file,
        "line": finding.place and finding.place.line,
        "detail": finding.detail,
        "mutant": finding.mutant,
    }


def _read_proof(stored: _LawProofJson) -> LawProof:
    incomplete = stored.get("doubt")
    result = ProofResult(
        stored["summary"],
        tuple(map(_read_finding, stored["flaws"])),
        Incomplete(**incomplete) if incomplete else None,
        stored["exempt"],
        stored["figures"],
        tuple(stored["used"]) if "used" in stored else None,
    )
    basis, day = Basis(**stored["digests"]), date.fromisoformat(stored["date"])
    return LawProof(stored["id"], result, basis, day, stored.get("base"))


def _read_finding(stored: _ProofFindingJson) -> ProofFinding:
    file = stored.get("file")
    place = Place(file, stored.get("line")) if file else None
    return ProofFinding(
        stored["message"], stored["next"], place, stored.get("detail"), stored.get("mutant")
    )


class CachedMutants(NamedTuple):
    """The mutants of one law that were tried to the end."""

    key: str  # a digest of its tests, of how they are run, and of the files in `used`
    used: tuple[str, ...] | None
    killed: dict[str, str]  # each mutant's id, and what killed it
    survived: dict[str, str | None]  # each mutant's id, and an unlinked test that would kill it


class _CacheJson(TypedDict):
    checksum: str
    laws: dict[str, CachedMutants]


def load_cache(tree: WorkTree) -> dict[str, CachedMutants]:
    """The cache by law. It is empty if the file is missing, or damaged in any way."""
    try:
        cache = read_json(tree.absolute(CACHE_PATH), CACHE_PATH, _CacheJson, "")
    except UnusableInput:
        return {}
    return cache["laws"] if cache["checksum"] == _checksum(cache["laws"]) else {}


def save_cache(tree: WorkTree, laws: Mapping[str, CachedMutants]) -> None:
    state_folder(tree.root)
    write_atomically(tree.absolute(CACHE_PATH), dumps({"checksum": _checksum(laws), "laws": laws}))


def _checksum(laws: Mapping[str, CachedMutants]) -> str:
    return hashlib.sha256(json.dumps(laws).encode()).hexdigest()
