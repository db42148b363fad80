"""RED, GREEN, REFACTOR: what one step showed, how it is judged, and what is remembered."""

from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from evidence_ladder.model.findings import Place
from evidence_ladder.model.results import FAILING, Outcome


class Step(StrEnum):
    RED = "red"
    GREEN = "green"
    REFACTOR = "refactor"
    CHARACTERIZE = "characterize"  # a test of code that exists


class State(StrEnum):
    RED = "RED"  # all fail
    PARTIAL = "PARTIAL"
    GREEN = "GREEN"  # none fails


class Judgment(StrEnum):
    SUCCESS = "SUCCESS"
    WARNING = "WARNING"
    FAILURE = "FAILURE"


class NextStep(StrEnum):
    IMPLEMENT = "implement"
    FIX = "fix"
    REFACTOR = "refactor"
    COMPLETE = "complete"


class FailureKind(StrEnum):
    NOT_DEFINED = "not-defined"
    IMPORT_ERROR = "import-error"
    NOT_A_FUNCTION = "not-a-function"
    NO_VALUE = "no-value"  # a property of undefined, None or nil
    ASSERTION = "assertion"
    SNAPSHOT = "snapshot"
    TIMEOUT = "timeout"
    TYPE_ERROR = "type-error"
    SYNTAX_ERROR = "syntax-error"  # in the code under test
    BROKEN_TEST = "broken-test"  # a syntax error in the test itself
    OTHER = "other"


class Snapshots(StrEnum):
    NONE = "none"
    UNCHANGED = "unchanged"
    CHANGED = "changed"


class TestId(NamedTuple):
    file: str  # empty if the report does not tell
    name: str


class Diagnosed(NamedTuple):
    """A failed test, or a failure outside any test."""

    name: str
    error: str
    kind: FailureKind
    diagnosis: str
    place: Place | None = None
    expected: str | None = None
    actual: str | None = None
    is_test_mistake: bool = False  # no code could make it pass


class WrittenTest(NamedTuple):
    """A test as its source has it. Where there is none to read, it has only its `cases`."""

    cases: frozenset[TestId] = frozenset()  # what the report calls it: one for each row of a table
    digest: str = ""  # of all of it, whatever its layout
    assertions: Mapping[str, str] = {}  # from a digest of each, whatever its layout, to its text
    hollow: bool = False
    may_not_run: bool = False
    cannot_pass: bool = False  # it stands in for a test, with `assert False` or the like


class Percents(NamedTuple):
    """None where it was not measured."""

    statements: float | None = None
    branches: float | None = None
    functions: float | None = None
    lines: float | None = None


class FileDigests(NamedTuple):
    tests: str  # of the sources of tests and of their support
    others: str


class Observation(NamedTuple):
    """What running a target, or reading its report, showed."""

    target: str | None  # None: all of the tests
    tests: Mapping[TestId, Outcome]
    failures: tuple[Diagnosed, ...] = ()
    seconds: float = 0.0
    typecheck_failed: bool = False
    coverage: Percents = Percents()
    snapshots: Mapping[str, str] = {}  # each file that holds some, to their digest
    written: Mapping[TestId, WrittenTest] = {}  # those of each file that ran, or that was red
    unloaded: tuple[frozenset[TestId], ...] = ()  # for each failure to load, the tests that it hit
    committed: frozenset[str] = frozenset()  # in `red`: the digests of the tests that HEAD has
    files: FileDigests | None = None

    def having(self, *outcomes: Outcome) -> frozenset[TestId]:
        return frozenset(test for test, outcome in self.tests.items() if outcome in outcomes)

    @property
    def passed(self) -> frozenset[TestId]:
        return self.having(Outcome.PASSED, Outcome.FLAKY)

    @property
    def failed(self) -> frozenset[TestId]:
        return self.having(*FAILING)

    @property
    def state(self) -> State:
        if not self.failures:
            return State.GREEN
        return State.PARTIAL if self.passed and not self.typecheck_failed else State.RED


class LastStep(NamedTuple):
    step: Step
    state: State
    judgment: Judgment
    next_step: NextStep
    passed: frozenset[TestId]
    failed: frozenset[TestId]


class Green(NamedTuple):
    """What `refactor` must keep."""

    target: str | None
    passed: frozenset[TestId]
    snapshots: Mapping[str, str]


class RedTest(NamedTuple):
    """What `green` must see again."""

    cases: frozenset[TestId]  # those that failed; none if its file did not load
    assertions: Mapping[str, str]


class Cycle(NamedTuple):
    last: LastStep | None = None
    red_since: datetime | None = None  # the RED clock
    seen_red: bool = False  # since the last green, a `red` saw a test fail
    failures_in_a_row: int = 0
    green: Green | None = None
    red: Mapping[TestId, RedTest] = {}  # since the last green, by their names in the source
    passing: Mapping[TestId, str] = {}  # each case that is known to pass, to its test's digest
    red_files: FileDigests | None = None  # as they were at the last proper `red`


class Clock(NamedTuple):
    """What the RED clock and the stop rule say at one moment."""

    red_seconds: float | None = None
    warning: str | None = None
    stop: str | None = None


class JudgedStep(NamedTuple):
    step: Step
    observation: Observation
    judgment: Judgment
    reason: str
    next_step: NextStep
    action: str  # the next step, in words
    warnings: tuple[str, ...] = ()
    stop: str | None = None
    snapshots: Snapshots | None = None  # only `refactor` compares them
    is_routine: bool = False  # a WARNING only because older tests passed beside the red ones

    @property
    def exit_status(self) -> int:
        return int(self.judgment is Judgment.FAILURE)
