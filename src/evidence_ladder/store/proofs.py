"""The files that `prove` leaves for `check`: .evidence-ladder/proofs/KIND.json."""

import contextlib
import os
from collections.abc import Collection, Iterable

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Place
from evidence_ladder.model.proofs import Basis, Doubt, Flaw, LawProof, Showing
from evidence_ladder.model.verdict import ProofKind
from evidence_ladder.repo.files import PROOFS_FOLDER, state_folder, write_atomically
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.json import Field, dumps, load, locked

VERSION = 1


def proof_path(kind: ProofKind) -> str:
    return f"{PROOFS_FOLDER}/{kind}.json"


def load_proofs(tree: WorkTree, kind: ProofKind) -> dict[str, LawProof]:
    """By the law's id, in folded case. Raises UnusableInput for a file that cannot be read."""
    name = proof_path(kind)
    if not os.path.lexists(tree.absolute(name)):
        return {}
    document = load(tree.absolute(name), name, f"Run `evidence-ladder prove {kind}` again.")
    document.require_version(VERSION)
    if document["proof"].choice(ProofKind) is not kind:
        document["proof"].refuse(kind)
    return {proof.law.casefold(): proof for proof in map(_read_proof, document["laws"].elements())}


def save_proofs(
    tree: WorkTree, kind: ProofKind, proofs: Iterable[LawProof], laws: Collection[str]
) -> None:
    """The other `laws` keep the proofs that they have."""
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
    showing = proof.showing
    return {
        "id": proof.law,
        "date": proof.date.isoformat(),
        "base": proof.base,
        "digests": proof.basis._asdict(),
        "summary": showing.summary,
        "exempt": showing.exempt,
        "doubt": showing.doubt and showing.doubt._asdict(),
        "figures": dict(showing.figures),
        "flaws": [_flaw_json(flaw) for flaw in showing.flaws],
    }


def _flaw_json(flaw: Flaw) -> dict[str, object]:
    return {
        "message": flaw.message,
        "next": flaw.next,
        "file": flaw.place and flaw.place.file,
        "line": flaw.place and flaw.place.line,
        "detail": flaw.detail,
        "mutant": flaw.mutant,
    }


def _read_proof(field: Field) -> LawProof:
    showing = Showing(
        field["summary"].text(),
        tuple(map(_read_flaw, field["flaws"].elements())),
        field["doubt"].optional(lambda doubt: Doubt(doubt["reason"].text(), doubt["next"].text())),
        field["exempt"].flag(),
        {key.text(): value.optional(Field.number) for key, value in field["figures"].members()},
    )
    return LawProof(
        field["id"].text(),
        showing,
        Basis(*(field["digests"][part].text() for part in Basis._fields)),
        field["date"].day(),
        field["base"].optional(Field.text),
    )


def _read_flaw(field: Field) -> Flaw:
    file = field["file"].optional(Field.text)
    return Flaw(
        field["message"].text(),
        field["next"].text(),
        Place(file, field["line"].optional(Field.count)) if file else None,
        field["detail"].optional(Field.text),
        field["mutant"].optional(Field.text),
    )
