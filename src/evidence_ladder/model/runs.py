"""What came of running suites."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple

from msgspec import Meta

from evidence_ladder.model.findings import Finding
from evidence_ladder.model.records import Count, Record
from evidence_ladder.model.verdict import Decision, TestCounts


class Shard(NamedTuple):
    number: int  # from 1
    of: int

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"


class SuiteResult(NamedTuple):
    name: str
    status: Decision  # ERROR: it left no report that can be used
    elapsed: float
    checks: int  # its tests; for FiveAM, their checks
    tests: TestCounts
    findings: tuple[Finding, ...] = ()  # why it did not pass
    unmeasured: str | None = None  # what would have it measure coverage


class RunResult(NamedTuple):
    suites: tuple[SuiteResult, ...]  # in the manifest's order
    safe_wall: float
    unsafe_wall: float
    findings: tuple[Finding, ...] = ()  # all of them warnings
    shard: Shard | None = None
    stale: bool = False  # the sources changed while the suites ran

    @property
    def total_wall(self) -> float:
        return self.safe_wall + self.unsafe_wall

    @property
    def decision(self) -> Decision:
        statuses = (suite.status for suite in self.suites)
        return max(statuses, key=lambda status: status.exit_status, default=Decision.PASS)


_Seconds = Annotated[float, Meta(ge=0, le=1e12)]


class SuiteTiming(Record, frozen=True):
    elapsed: _Seconds
    checks: Count


class RunTiming(Record, frozen=True, rename="kebab", omit_defaults=True):
    """One entry of the timing history."""

    timestamp: str  # UTC
    total_wall: _Seconds
    safe_wall: _Seconds
    unsafe_wall: _Seconds
    suites: Mapping[str, SuiteTiming]
    partial: bool | None = False  # some suite did not run, so the total is not a whole run's
