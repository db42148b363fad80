"""The verdict as JSON, for type checkers. schemas/verdict.json says the same to other programs."""

from typing import TypedDict


class TestCountsDocument(TypedDict):
    total: int
    passed: int
    failed: int
    errored: int
    skipped: int
    flaky: int


class TallyDocument(TypedDict):
    lines: int
    lines_covered: int
    branches: int
    branches_covered: int


class UncoveredDocument(TypedDict):
    file: str
    lines: str
    branches: str


class _AnyEvidence(TypedDict):
    need: str
    status: str


class EvidenceDocument(_AnyEvidence, total=False):
    tests: list[str]  # all but coverage
    remark: str  # only where there is one
    signal: str | None  # L4
    # coverage:
    percent: float | None
    threshold: float | None
    tally: TallyDocument | None
    uncovered: list[UncoveredDocument]


class WaiverDocument(TypedDict):
    evidence: str
    reason: str
    owner: str
    until: str
    file: str
    line: int | None


class ProofDocument(TypedDict):
    status: str
    summary: str


class LawDocument(TypedDict):
    id: str
    severity: str
    status: str
    statement: str | None
    owner: str | None
    file: str
    line: int | None
    touched: bool
    evidence: dict[str, EvidenceDocument]
    tests: dict[str, str]
    waivers: list[WaiverDocument]
    proofs: dict[str, ProofDocument]


class FindingDocument(TypedDict):
    rule: str
    level: str
    law: str | None
    message: str
    next: str
    file: str | None
    line: int | None
    detail: str | None


class NotCheckedDocument(TypedDict):
    rule: str
    reason: str


class ShiftDocument(TypedDict):
    law: str | None
    before: float
    after: float


class ChangeDocument(TypedDict):
    files: int
    laws_added: list[str]
    laws_removed: list[str]
    laws_gained: list[str]
    laws_lost: list[str]
    coverage: list[ShiftDocument]


class VerdictDocument(TypedDict):
    """What `check --format json` prints."""

    version: int
    verdict: str
    gaps: int
    commit: str | None
    base: str | None
    date: str
    tests: TestCountsDocument | None
    coverage: TallyDocument | None
    laws: list[LawDocument]
    findings: list[FindingDocument]
    not_checked: list[NotCheckedDocument]
    change: ChangeDocument | None
    missed: dict[str, int]
