"""Rules, and the findings that they give."""

from enum import StrEnum
from typing import NamedTuple


class Rule(StrEnum):
    """Each id is also the anchor of its section in docs/rules.md."""

    EVIDENCE_GAP = "evidence-gap"
    TEST_FAILED = "test-failed"
    COVERAGE_FLOOR = "coverage-floor"
    STALE_FILES = "stale-files"
    STALE_SELECTOR = "stale-selector"
    UNKNOWN_LAW = "unknown-law"
    NO_FILES = "no-files"
    WEAK_TEST = "weak-test"
    WAIVER_EXPIRING = "waiver-expiring"
    EMPTY_REPORT = "empty-report"
    STALE_REPORT = "stale-report"
    UNREAD_SOURCE = "unread-source"
    UNTESTED_CHANGE = "untested-change"
    UNCOVERED_CHANGE = "uncovered-change"
    COVERAGE_DROP = "coverage-drop"
    EVIDENCE_REMOVED = "evidence-removed"
    GATE_WEAKENED = "gate-weakened"
    PROTOTYPE = "prototype"
    NEVER_RED = "never-red"
    MUTANT_SURVIVED = "mutant-survived"
    OFF_TARGET = "off-target"
    SILENT_SIGNAL = "silent-signal"
    STALE_PROOF = "stale-proof"
    UNUSABLE_INPUT = "unusable-input"
    UNCLASSIFIED_TESTS = "unclassified-tests"
    CROSS_SUITE_DEPENDENCY = "cross-suite-dependency"
    SLOW_SUITE = "slow-suite"
    SLOW_RUN = "slow-run"
    HISTORY_RESET = "history-reset"


class Weight(StrEnum):
    """How much a finding counts: `level` in the JSON. Only a rule's setting is ever OFF."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"
    OFF = "off"


# The rules that a manifest's `rules` may set, and what they are until it does.
DEFAULT_WEIGHTS = {
    Rule.EVIDENCE_GAP: Weight.ERROR,
    Rule.TEST_FAILED: Weight.ERROR,
    Rule.COVERAGE_FLOOR: Weight.ERROR,
    Rule.STALE_FILES: Weight.ERROR,
    Rule.STALE_SELECTOR: Weight.WARNING,
    Rule.UNKNOWN_LAW: Weight.WARNING,
    Rule.NO_FILES: Weight.WARNING,
    Rule.WEAK_TEST: Weight.WARNING,
    Rule.WAIVER_EXPIRING: Weight.WARNING,
    Rule.EMPTY_REPORT: Weight.WARNING,
    Rule.STALE_REPORT: Weight.WARNING,
    Rule.UNREAD_SOURCE: Weight.WARNING,
    Rule.UNTESTED_CHANGE: Weight.ERROR,
    Rule.UNCOVERED_CHANGE: Weight.ERROR,
    Rule.COVERAGE_DROP: Weight.ERROR,
    Rule.EVIDENCE_REMOVED: Weight.WARNING,
    Rule.GATE_WEAKENED: Weight.ERROR,
    Rule.NEVER_RED: Weight.WARNING,
    Rule.MUTANT_SURVIVED: Weight.WARNING,
    Rule.OFF_TARGET: Weight.WARNING,
    Rule.SILENT_SIGNAL: Weight.WARNING,
    Rule.STALE_PROOF: Weight.WARNING,
}


class Place(NamedTuple):
    """A file, relative to the root with forward slashes, and perhaps a line of it."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    @property
    def is_inside_root(self) -> bool:
        """A report, or a file that a stranger's verdict names, may lie anywhere."""
        names = self.file.replace("\\", "/").split("/")
        return bool(names[0]) and not names[0].endswith(":") and ".." not in names


class Finding(NamedTuple):
    """What is wrong, where, and the next action. Both texts are plain, never markup."""

    rule: Rule
    weight: Weight
    message: str
    next: str
    place: Place | None = None
    law: str | None = None
    detail: str | None = None  # lines to show as they are: a diff, a failure's text


class NotChecked(NamedTuple):
    rule: Rule
    reason: str
