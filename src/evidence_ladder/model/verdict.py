"""The verdict: all that any report shows, and all that a later run needs of its baseline.

These classes are also the verdict's JSON and its schema. Give a new field a default.
"""

import datetime
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Literal

from msgspec.structs import force_setattr

from evidence_ladder.model.amendments import AmendmentResult, Draft
from evidence_ladder.model.coverage import Tally
from evidence_ladder.model.findings import Finding, NotChecked
from evidence_ladder.model.laws import Evidence, Need, Severity
from evidence_ladder.model.links import Status
from evidence_ladder.model.place import Place
from evidence_ladder.model.records import Count, Percent, Record, doc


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


class Waiver(Record, frozen=True):
    evidence: Evidence
    reason: str
    owner: str
    until: Annotated[datetime.date, doc("The last day that it holds.")]
    file: str
    line: Count | None

    @property
    def place(self) -> Place:
        return Place(self.file, self.line)


NO_TEST_EDITED = "its tests are unchanged"  # the summary of a `kept` that had nothing to run


class Proof(Record, frozen=True):
    status: ProofStatus
    summary: str  # a few words: "12 of 12 mutants killed"


class Uncovered(Record, frozen=True):
    """What the tests leave out of one file of a law."""

    file: str
    lines: Annotated[str, doc("Never run, such as `4-6, 9`.")]
    branches: Annotated[str, doc("Lines that ran, but with a branch not taken.")]


class EvidenceResult(Record, frozen=True):
    """Coverage has `percent`, `threshold`, `tally` and `uncovered`; all others have `tests`."""

    need: Need
    status: Status
    tests: Annotated[tuple[str, ...], doc("The linked tests, each `classname::name`.")] = ()
    remark: Annotated[str | None, doc("Why it stands so, where that is not plain.")] = None
    threshold: Percent | None = None
    tally: Tally | None = None  # None where nothing was measured
    uncovered: tuple[Uncovered, ...] = ()
    signal: Annotated[
        Signal | None,
        doc("L4 only. Wired: the name is in the code. Live: `prove telemetry` saw it."),
    ] = None
    percent: Annotated[  # computed
        Percent | None, doc("Rounded down. Null unless all of the code was measured.")
    ] = None

    def __post_init__(self) -> None:
        is_measured = self.status is not Status.UNMEASURED
        force_setattr(self, "percent", self.tally.percent if self.tally and is_measured else None)

    @property
    def is_gap(self) -> bool:
        return self.need is Need.REQUIRED and self.status not in (Status.MET, Status.WAIVED)


class EditKind(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    DELETED = "deleted"


class Edited(Record, frozen=True):
    """A function or a test that the change edits."""

    name: Annotated[str, doc("Empty for the code of a file outside its functions.")]
    kind: EditKind
    file: str
    line: Annotated[Count | None, doc("Null if it is deleted.")]

    @property
    def place(self) -> Place:
        return Place(self.file, self.line)


class Review(Record, frozen=True):
    """A touched law as the base has it, if it does, and what the change edits of it."""

    severity: Severity
    statement: str | None
    owner: str | None
    functions: tuple[Edited, ...]
    tests: tuple[Edited, ...]


class LawResult(Record, frozen=True, kw_only=True):
    id: str
    severity: Severity
    status: LawStatus = LawStatus.MET  # computed
    statement: str | None
    owner: str | None
    file: Annotated[str, doc("The manifest that holds it.")]
    line: Count | None
    touched: Annotated[bool, doc("The change is to its code, its tests or its entry.")] = False
    carried: Annotated[bool, doc("Its evidence is the baseline's: `--affected`.")] = False
    evidence: Mapping[Evidence, EvidenceResult]  # always all six, in order
    tests: Annotated[Mapping[str, Status], doc("Every linked test, and how it stands.")]
    waivers: tuple[Waiver, ...]
    proofs: Annotated[Mapping[ProofKind, Proof], doc("Only the fresh ones.")] = {}
    review: Annotated[Review | None, doc("Null unless the law is touched.")] = None

    def __post_init__(self) -> None:
        if self.gaps:
            status = LawStatus.GAP
        elif any(result.status is Status.WAIVED for result in self.evidence.values()):
            status = LawStatus.WAIVED
        else:
            status = LawStatus.MET
        force_setattr(self, "status", status)

    @property
    def place(self) -> Place:
        return Place(self.file, self.line)

    @property
    def gaps(self) -> int:
        return sum(result.is_gap for result in self.evidence.values())


class TestCounts(Record, frozen=True):
    """Merged tests, each under one outcome."""

    total: Count = 0
    passed: Count = 0
    failed: Count = 0
    errored: Count = 0
    skipped: Count = 0
    flaky: Count = 0


class Shift(Record, frozen=True):
    """Coverage in the baseline and now."""

    law: Annotated[str | None, doc("Null for the whole project.")]
    before: Percent
    after: Percent


class Comparison(Record, frozen=True):
    """What changed against the base. Gains, losses and shifts need a baseline."""

    files: Annotated[Count, doc("How many files changed.")] = 0
    laws_added: tuple[str, ...] = ()
    laws_removed: tuple[str, ...] = ()
    laws_gained: Annotated[tuple[str, ...], doc("Had a gap in the baseline, and none now.")] = ()
    laws_lost: Annotated[tuple[str, ...], doc("Had no gap in the baseline, and one now.")] = ()
    coverage: tuple[Shift, ...] = ()
    lines: Annotated[Count, doc("The changed lines of code that a report measures.")] = 0
    lines_covered: Count = 0


class Verdict(Record, frozen=True, kw_only=True, rename={"decision": "verdict"}):
    """What `evidence-ladder check --format json` prints. Later releases may add keys and rules."""

    version: Literal[1] = 1
    decision: Decision
    gaps: Annotated[Count, doc("How many pieces of required evidence are unmet.")] = 0  # computed
    commit: Annotated[str | None, doc("The commit that was judged.")]
    checkout: Annotated[str | None, doc("The commit of its lines, if not `commit`.")] = None
    base: Annotated[str | None, doc("The commit that the change was judged against.")] = None
    date: Annotated[datetime.date, doc("The day of the verdict, in UTC.")]
    tests: Annotated[TestCounts | None, doc("Null for an error.")] = None
    coverage: Annotated[Tally | None, doc("Of the whole project. Null without a report.")] = None
    laws: Annotated[tuple[LawResult, ...], doc("In the manifest's order. Empty for an error.")]
    findings: Annotated[tuple[Finding, ...], doc("Errors, then warnings, then notes.")]
    not_checked: Annotated[tuple[NotChecked, ...], doc("The rules that could not be judged.")] = ()
    change: Annotated[Comparison | None, doc("Null unless a change was judged.")] = None
    missed: Annotated[Mapping[str, Count], doc("Lines and branches not covered, by file.")] = {}
    amendments: Annotated[tuple[AmendmentResult, ...], doc("Those of the change.")] = ()
    drafts: Annotated[tuple[Draft, ...], doc("The amendments that would accept its errors.")] = ()

    def __post_init__(self) -> None:
        force_setattr(self, "gaps", sum(law.gaps for law in self.laws))
