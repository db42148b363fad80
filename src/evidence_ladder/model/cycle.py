"""RED, GREEN, REFACTOR: what one step showed, how it is judged, and what is remembered."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, TypeVar

from msgspec import Meta

from evidence_ladder.model.place import Place
from evidence_ladder.model.records import Record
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


class FileDigests(Record, frozen=True):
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


_Value = TypeVar("_Value")
TestNames = Mapping[str, tuple[str, ...]]  # the names of some tests, by their files


def by_file(values: Mapping[TestId, _Value]) -> dict[str, dict[str, _Value]]:
    """Group values by their tests' files, which is how the cycle stores them."""
    files: dict[str, dict[str, _Value]] = {}
    for test in sorted(values):
        files.setdefault(test.file, {})[test.name] = values[test]
    return files


def _by_test(files: Mapping[str, Mapping[str, _Value]]) -> dict[TestId, _Value]:
    return {TestId(file, name): value for file in files for name, value in files[file].items()}


def names_of(tests: Iterable[TestId]) -> TestNames:
    return {file: tuple(names) for file, names in by_file(dict.fromkeys(tests)).items()}


def tests_in(files: TestNames) -> frozenset[TestId]:
    return frozenset(TestId(file, name) for file, names in files.items() for name in names)


class LastStep(Record, frozen=True):
    step: Step
    state: State
    judgment: Judgment
    next_step: NextStep
    passed: TestNames
    failed: TestNames


class Green(Record, frozen=True):
    """What `refactor` must keep."""

    target: str | None
    passed: TestNames
    snapshots: Mapping[str, str]


class RedTest(Record, frozen=True):
    """What `green` must see again."""

    cases: TestNames  # those that failed; none if its file did not load
    assertions: Mapping[str, str]


_STORED_NAMES = {"red_by_file": "red", "passing_by_file": "passing"}


class Cycle(Record, frozen=True, kw_only=True, dict=True, rename=_STORED_NAMES):
    """The file cycle.json."""

    version: Literal[1] = 1
    last: LastStep | None = None
    red_since: Annotated[datetime, Meta(tz=True)] | None  # the RED clock
    seen_red: bool = False  # since the last green, a `red` saw a test fail
    failures_in_a_row: int
    green: Green | None = None
    red_by_file: Mapping[str, Mapping[str, RedTest]] = {}
    passing_by_file: Mapping[str, Mapping[str, str]] = {}
    red_files: FileDigests | None = None  # as they were at the last proper `red`

    @cached_property
    def red(self) -> Mapping[TestId, RedTest]:
        """The tests that were red since the last green, by their names in the source."""
        return _by_test(self.red_by_file)

    @cached_property
    def passing(self) -> Mapping[TestId, str]:
        """Each case that is known to pass, with its test's digest."""
        return _by_test(self.passing_by_file)


NEW_CYCLE = Cycle(red_since=None, failures_in_a_row=0)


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

    @property
    def exit_status(self) -> int:
        return int(self.judgment is Judgment.FAILURE)
