"""The terminal's table of proofs."""

from evidence_ladder.model.proofs import ProofRun
from evidence_ladder.model.verdict import Proof, ProofKind, ProofStatus
from evidence_ladder.render.proofs import proofs_text
from evidence_ladder.render.terminal import Terminal


def test_a_flipped_assertion_is_not_called_red_proven():
    holds = Proof(ProofStatus.PROVEN, "1 of 1")
    kept = {"LAW-a": Proof(ProofStatus.REFUTED, "0 of 1"), "LAW-b": holds}
    runs = [
        ProofRun(ProofKind.KEPT, kept, {}),
        ProofRun(ProofKind.RED, {"LAW-a": holds, "LAW-b": holds}, {}),
    ]
    text = " ".join(proofs_text(runs, Terminal()).split())
    assert "Red LAW-a is no assurance 1 of 1, but" in text
    assert text.endswith("LAW-b proven 1 of 1 2 proven, 1 refuted, 1 exempt.")
