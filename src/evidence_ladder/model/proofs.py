"""What `prove` found, law by law, and what each result depends on."""

import datetime
from collections.abc import Mapping
from enum import StrEnum
from typing import Literal, NamedTuple, Self

from evidence_ladder.model.errors import UNUSABLE_INPUT
from evidence_ladder.model.findings import Finding, NotChecked
from evidence_ladder.model.place import Place
from evidence_ladder.model.records import Record, asdict
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import Decision, Proof, ProofKind

# Among the `figures` of `kept`: the run crashed, or ran out of time.
UNFINISHED = "unfinished"


class Basis(Record, frozen=True):
    """Digests of all that a proof depends on. It is stale once one of them differs."""

    sources: str
    files: str
    tests: str
    telemetry: str


class ProofFinding(Record, frozen=True):
    """A finding without its level, since `rules` may change before `check` reads it."""

    message: str
    next: str
    file: str | None = None
    line: int | None = None
    detail: str | None = None
    mutant: str | None = None  # the id by which `equivalent_mutants` may excuse it
    edits: tuple[str, ...] = ()  # the keys of the edits that it objects to

    @classmethod
    def at(
        cls,
        message: str,
        next: str,
        place: Place | None = None,
        detail: str | None = None,
        mutant: str | None = None,
        edits: tuple[str, ...] = (),
    ) -> Self:
        file, line = place or (None, None)
        return cls(message, next, file, line, detail, mutant, edits)

    @property
    def place(self) -> Place | None:
        return Place(self.file, self.line) if self.file else None


class Incomplete(Record, frozen=True):
    """Why a proof was not taken to its end."""

    reason: str  # a clause
    next: str


class MutantStatus(StrEnum):
    KILLED = "killed"
    SURVIVED = "survived"
    EQUIVALENT = "equivalent"  # it survived, and the law lists it
    UNTRIED = "untried"


class MutantResult(Record, frozen=True):
    """What became of one mutant."""

    id: str
    kind: str
    file: str
    line: int
    status: MutantStatus
    killed_by: str | None = None  # a test, or `timeout`
    cached: bool = False


class LostMutants(Record, frozen=True):
    """How a law's tests in the base and in the change compare, on the same mutants."""

    compared: int
    count: int = (
        0  # of those that the base's tests killed and the change's miss. There may be more.
    )
    is_whole: bool = False  # every mutant was tried, in all of the law's code
    findings: tuple[ProofFinding, ...] = ()
    incomplete: Incomplete | None = None


_STORED_NAMES = {"law": "id", "basis": "digests", "findings": "flaws", "incomplete": "doubt"}


class ProofResult(Record, frozen=True, rename=_STORED_NAMES):
    """What one proof showed of one law."""

    summary: str
    findings: tuple[ProofFinding, ...] = ()
    incomplete: Incomplete | None = None
    exempt: bool = False
    figures: Mapping[str, int | float | None] = {}  # the summary's numbers, for programs
    # The files that its tests read, and the `folders/` that they listed. None: it may be any.
    used: tuple[str, ...] | None = None
    mutants: tuple[MutantResult, ...] = ()  # printed, and not stored
    # Of `reach`, by their ids: tests that run none of the law's code, and violation tests whose
    # error does not come through it.
    off_target: tuple[str, ...] = ()
    foreign_errors: tuple[str, ...] = ()
    lost: LostMutants | None = None  # of `mutants`, when a change edits the law's tests

    @classmethod
    def nothing_to_prove(cls, summary: str) -> "ProofResult":
        return cls(summary, exempt=True)


class LawProof(ProofResult, frozen=True, kw_only=True):
    """A result as it is stored, with what it depends on."""

    law: str
    date: datetime.date
    base: str | None = None  # the commit that the change was taken from, if one was
    basis: Basis
    # Files that the job generated or edited, and that another checkout has as they are committed.
    # `basis` leaves them out. Each has two digests: as it was seen, and as it is committed.
    uncommitted: Mapping[str, tuple[str, str]] = {}

    @classmethod
    def of(
        cls,
        law: str,
        result: ProofResult,
        basis: Basis,
        day: datetime.date,
        base: str | None = None,
    ) -> Self:
        return cls(**{**asdict(result), "law": law, "date": day, "base": base, "basis": basis})


class StoredProofs(Record, frozen=True, kw_only=True):
    """The file proofs/KIND.json."""

    version: Literal[1] = 1
    proof: str
    laws: tuple[LawProof, ...]


class ProofFile(NamedTuple):
    """All the stored proofs of one kind, beside what they would have to rest on now."""

    path: str
    proofs: Mapping[str, LawProof] = {}  # by the law's id, in folded case
    bases: Mapping[str, Basis] = {}  # by the law's id, as the manifest spells it
    unread: str | None = None
    is_expected: bool = False  # the workflow makes such proofs, or git tracks the file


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
