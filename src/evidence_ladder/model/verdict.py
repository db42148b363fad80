"""The verdict: all that any report shows, and all that a later run needs of its baseline."""

from collections.abc import Mapping
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from evidence_ladder.model.coverage import Tally
from evidence_ladder.model.findings import Finding, NotChecked, Place
from evidence_ladder.model.laws import Evidence, Need, Severity, Waiver


class Status(StrEnum):
    """Of a piece of evidence, or of one test. Where several apply, the first holds."""

    FAILED = "failed"
    MET = "met"
    WAIVED = "waived"
    FLAKY = "flaky"
    HOLLOW = "hollow"
    SKIPPED = "skipped"
    NOT_RUN = "not-run"
    MISSING = "missing"
    UNMEASURED = "unmeasured"
    BELOW = "below"


STATUS_RANKS = {status: rank for rank, status in enumerate(Status)}


class LawStatus(StrEnum):
    GAP = "gap"
    WAIVED = "waived"
    MET = "met"


class Decision(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"

    @property
    def exit_status(self) -> int:
        return list(Decision).index(self)


class Signal(StrEnum):
    WIRED = "wired"  # the name occurs in the code
    LIVE = "live"  # and `prove telemetry` saw its series


class ProofKind(StrEnum):
    REACH = "reach"
    RED = "red"
    MUTANTS = "mutants"
    TELEMETRY = "telemetry"
    KEPT = "kept"


class ProofStatus(StrEnum):
    PROVEN = "proven"
    REFUTED = "refuted"
    UNKNOWN = "unknown"  # tried, but not to the end: a budget ran out, a server was unreachable
    EXEMPT = "exempt"  # there was nothing to prove


class Proof(NamedTuple):
    status: ProofStatus
    summary: str  # a few words: "12 of 12 mutants killed"


class Uncovered(NamedTuple):
    """What the tests leave out of one file of a law."""

    file: str
    lines: str  # "4-6, 9": never run
    branches: str  # lines that ran, but with a branch not taken


class EvidenceResult(NamedTuple):
    need: Need
    status: Status
    tests: tuple[str, ...] = ()  # each `classname::name`, sorted
    remark: str | None = None  # such as "L1 stands in for it"
    # COVERAGE only:
    threshold: float | None = None
    tally: Tally | None = None  # None where nothing was measured
    uncovered: tuple[Uncovered, ...] = ()
    # L4 only:
    signal: Signal | None = None

    @property
    def is_gap(self) -> bool:
        return self.need is Need.REQUIRED and self.status not in (Status.MET, Status.WAIVED)

    @property
    def percent(self) -> float | None:
        """None unless all of the law's code was measured: a part's figure would flatter."""
        return self.tally.percent if self.tally and self.status is not Status.UNMEASURED else None


class LawResult(NamedTuple):
    id: str
    severity: Severity
    place: Place
    evidence: Mapping[Evidence, EvidenceResult]  # always all six, in order
    statement: str | None = None
    owner: str | None = None
    tests: Mapping[str, Status] = {}  # every linked test, and how it stands
    waivers: tuple[Waiver, ...] = ()
    proofs: Mapping[ProofKind, Proof] = {}  # only fresh ones
    touched: bool = False  # the change is to its code, its tests or its entry
    carried: bool = False  # none of its tests ran, and its evidence is the baseline's

    @property
    def gaps(self) -> int:
        return sum(result.is_gap for result in self.evidence.values())

    @property
    def status(self) -> LawStatus:
        if self.gaps:
            return LawStatus.GAP
        waived = any(result.status is Status.WAIVED for result in self.evidence.values())
        return LawStatus.WAIVED if waived else LawStatus.MET


class TestCounts(NamedTuple):
    total: int = 0
    passed: int = 0
    failed: int = 0
    errored: int = 0
    skipped: int = 0
    flaky: int = 0


class Shift(NamedTuple):
    """Coverage in the baseline and now, in percent. `law` is None for the whole project."""

    law: str | None
    before: float
    after: float


class Comparison(NamedTuple):
    """What changed against the base. Gains, losses and shifts need a baseline."""

    files: int = 0
    laws_added: tuple[str, ...] = ()
    laws_removed: tuple[str, ...] = ()
    laws_gained: tuple[str, ...] = ()  # had a gap, and has none now
    laws_lost: tuple[str, ...] = ()  # had no gap, and has one now
    coverage: tuple[Shift, ...] = ()
    lines: int = 0  # the changed lines of code that a report measures
    lines_covered: int = 0


class Verdict(NamedTuple):
    decision: Decision
    date: date
    commit: str | None = None
    base: str | None = None
    tests: TestCounts | None = None
    coverage: Tally | None = None
    laws: tuple[LawResult, ...] = ()  # in the manifest's order
    findings: tuple[Finding, ...] = ()  # errors, then warnings, then notes
    not_checked: tuple[NotChecked, ...] = ()
    change: Comparison | None = None
    missed: Mapping[str, int] = {}  # lines and branches not covered, for each file that has some
    checkout: str | None = None  # the commit whose line numbers it cites, if that is not `commit`

    @property
    def gaps(self) -> int:
        return sum(law.gaps for law in self.laws)
