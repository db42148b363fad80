"""What `prove` found, law by law, and what each finding rests on."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from evidence_ladder.model.errors import UNUSABLE_INPUT
from evidence_ladder.model.findings import Finding, NotChecked, Place, Weight
from evidence_ladder.model.verdict import Decision, Proof, ProofKind


class Basis(NamedTuple):
    """Digests of all that a proof depends on. It is stale once one of them differs."""

    sources: str
    files: str
    tests: str
    telemetry: str


class Flaw(NamedTuple):
    """A finding, less its weight: `rules` may change before `check` reads it."""

    message: str
    next: str
    place: Place | None = None
    detail: str | None = None
    mutant: str | None = None  # the id by which `equivalent_mutants` may excuse it


class Doubt(NamedTuple):
    """Why a proof was not taken to its end."""

    reason: str  # a clause
    next: str


class Showing(NamedTuple):
    """What one proof showed of one law."""

    summary: str
    flaws: tuple[Flaw, ...] = ()
    doubt: Doubt | None = None
    exempt: bool = False
    figures: Mapping[str, float | None] = {}  # the summary's numbers, for programs

    @classmethod
    def nothing_to_prove(cls, summary: str) -> "Showing":
        return cls(summary, exempt=True)


class LawProof(NamedTuple):
    law: str
    showing: Showing
    basis: Basis
    date: date
    base: str | None = None  # the commit that the change was taken from, if one was


class ProofFile(NamedTuple):
    """All the stored proofs of one kind, beside what they would have to rest on now."""

    path: str
    proofs: Mapping[str, LawProof] = {}  # by the law's id, in folded case
    bases: Mapping[str, Basis] = {}  # by the law's id, as the manifest spells it
    unread: str | None = None


class ProofRun(NamedTuple):
    """What one `prove` command has to say."""

    kind: ProofKind
    proofs: Mapping[str, Proof]  # by law
    showings: Mapping[str, Showing]
    findings: tuple[Finding, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()
    base: str | None = None

    @property
    def decision(self) -> Decision:
        errors = [finding.rule for finding in self.findings if finding.weight is Weight.ERROR]
        if UNUSABLE_INPUT.id in errors:
            return Decision.ERROR
        return Decision.FAIL if errors else Decision.PASS
