import json
from datetime import date

import pytest

from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.place import Place
from evidence_ladder.model.proofs import Basis, Incomplete, LawProof, ProofFinding, ProofResult
from evidence_ladder.model.records import replace
from evidence_ladder.model.verdict import ProofKind
from evidence_ladder.repo.worktree import WorkTree
from evidence_ladder.store.proofs import load_proofs, proof_path, save_proofs
from tests.support.tools import REPOSITORY

KIND = ProofKind.MUTANTS
PATH = proof_path(KIND)
VERSION_1 = (REPOSITORY / "tests/store/fixtures/proofs-version-1.json").read_text()
FINDING = ProofFinding.at(
    "It survived.", "Add a test.", Place("a.py", 2), "- a < b\n+ a <= b", "boundary-k3xq7m2a"
)
RESULT = ProofResult(
    "1 of 3 mutants killed, 1 untried",
    (FINDING,),
    Incomplete("the budget ran out", "Raise it."),
    figures={"mutants": 3, "killed": 1},
)
PROOF = LawProof.of("LAW-a", RESULT, Basis("0a", "0b", "0c", ""), date(2027, 1, 31), "4f0c")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_proofs_open(project, encoding):
    project.write(PATH, VERSION_1.replace("\n", "\r\n").encode(encoding))
    assert load_proofs(WorkTree(project.root), KIND) == {"law-a": PROOF}


def test_every_key_of_version_1_is_still_written(project):
    save_proofs(WorkTree(project.root), KIND, [PROOF], ["LAW-a"])
    written, released = json.loads(project.read(PATH)), json.loads(VERSION_1)
    [proof], [released_proof] = written.pop("laws"), released.pop("laws")
    assert written == released
    assert {key: proof[key] for key in released_proof} == released_proof


def test_proving_one_law_keeps_the_proofs_of_the_others_that_still_exist(project):
    tree, again = WorkTree(project.root), replace(PROOF, summary="again", base=None)
    laws = ["LAW-a", "LAW-b", "LAW-c"]
    save_proofs(tree, KIND, [replace(PROOF, law=law) for law in laws], laws)
    save_proofs(tree, KIND, [again], laws[:2])
    assert load_proofs(tree, KIND) == {"law-a": again, "law-b": replace(PROOF, law="LAW-b")}


@pytest.mark.parametrize(
    ("old", "new"),
    [("]", ""), ('"version": 1', '"version": 2'), ('"mutants",', '"red",'), ("false", "0")],
)
def test_a_damaged_file_is_refused_and_then_replaced(project, old, new):
    tree = WorkTree(project.root)
    project.write(PATH, VERSION_1.replace(old, new))
    with pytest.raises(UnusableInput) as refusal:
        load_proofs(tree, KIND)
    assert "prove mutants" in refusal.value.findings[0].next
    save_proofs(tree, KIND, [PROOF], ["LAW-a"])
    assert load_proofs(tree, KIND) == {"law-a": PROOF}
