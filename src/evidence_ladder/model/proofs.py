"""What `prove` found, law by law, and what each result depends on."""

from collections.abc import Mapping
from datetime import date
from enum import StrEnum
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


class ProofFinding(NamedTuple):
    """A finding without its level, since `rules` may change before `check` reads it."""

    message: str
    next: str
    place: Place | None = None
    detail: str | None = None
    mutant: str | None = None  # the id by which `equivalent_mutants` may excuse it


class Incomplete(NamedTuple):
    """Why a proof was not taken to its end."""

    reason: str  # a clause
    next: str


class MutantStatus(StrEnum):
    KILLED = "killed"
    SURVIVED = "survived"
    EQUIVALENT = "equivalent"  # it survived, and the law lists it
    UNTRIED = "untried"


class MutantResult(NamedTuple):
    """What became of one mutant."""

    id: str
    kind: str
    file: str
    line: int
    status: MutantStatus
    killed_by: str | None = None  # a test, or `timeout`
    cached: bool = False


class ProofResult(NamedTuple):
    """What one proof showed of one law."""

    summary: str
    findings: tuple[ProofFinding, ...] = ()
    incomplete: Incomplete | None = None
    exempt: bool = False
    figures: Mapping[str, float | None] = {}  # the summary's numbers, for programs
    # The files that its tests read, and the `folders/` that they listed. None: it may be any.
    used: tuple[str, ...] | None = None
    mutants: tuple[MutantResult, ...] = ()  # printed, and not stored

    @classmethod
    def nothing_to_prove(cls, summary: str) -> "ProofResult":
        return cls(summary, exempt=True)


class LawProof(NamedTuple):
    """A result as it is stored."""

    law: str
    result: ProofResult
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
    """What one kind of proof showed of all the laws that it was asked about."""

    kind: ProofKind
    proofs: Mapping[str, Proof]  # by law
    results: Mapping[str, ProofResult]
    findings: tuple[Finding, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()
    base: str | None = None

    @property
    def decision(self) -> Decision:
        errors = [finding.rule for finding in self.findings if finding.weight is Weight.ERROR]
        if UNUSABLE_INPUT.id in errors:
            return Decision.ERROR
        return Decision.FAIL if errors else Decision.PASS


class Suggestion(NamedTuple):
    """What `suggest` found for one law. Each list has the most specific first."""

    law: str
    tests: tuple[str, ...] = ()  # selectors of unlinked tests that run its code
    files: tuple[str, ...] = ()  # entries for code that its tests run
    off_target: tuple[str, ...] = ()  # linked tests that run none of its code
    note: str | None = None  # what limits these lists
