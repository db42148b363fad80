"""What came of running suites."""

from collections.abc import Mapping
from typing import NamedTuple

from evidence_ladder.model.findings import Finding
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


class SuiteTiming(NamedTuple):
    elapsed: float
    checks: int


class RunTiming(NamedTuple):
    """One entry of the timing history."""

    timestamp: str  # UTC
    total_wall: float
    safe_wall: float
    unsafe_wall: float
    suites: Mapping[str, SuiteTiming]
    partial: bool = False  # some suite did not run, so its total says nothing of a whole run's
