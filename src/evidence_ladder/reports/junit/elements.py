"""What is gathered of a suite or a case while its element is open, and what that comes to."""

import re
from functools import cache
from sys import intern

from evidence_ladder.model.results import Failure, Outcome, Properties, TestResult, TestSuite
from evidence_ladder.model.words import code, count
from evidence_ladder.reports.colours import without_colours
from evidence_ladder.reports.xml import Attributes

PROPERTY_NAMES = ("law", "level", "violation", "docstring")
EXCERPT_LIMIT = 8000

_REASON_LIMIT = 200
_RANK = {
    outcome: rank
    for rank, outcome in enumerate(
        (Outcome.PASSED, Outcome.FLAKY, Outcome.SKIPPED, Outcome.FAILED, Outcome.ERRORED)
    )
}
# The `status` or `result` attribute of googletest, CTest, Bazel, Behave and others.
_STATUSES = {
    **dict.fromkeys(("notrun", "disabled", "skipped", "ignored"), Outcome.SKIPPED),
    **dict.fromkeys(("skip", "suppressed", "pending", "todo", "untested"), Outcome.SKIPPED),
    **dict.fromkeys(("fail", "failed", "failure"), Outcome.FAILED),
    **dict.fromkeys(("error", "errored", "interrupted", "cancelled"), Outcome.ERRORED),
}
_LEVEL = re.compile(r"\s*[Ll][1-3]\s*")
_COUNT = re.compile(r"\s*\+?(\d{1,18})\d*(?:\.0*)?\s*", re.ASCII)
_SECONDS = re.compile(r"\d{1,12}(?:[.,]\d+)?", re.ASCII)


class Excerpt:
    """The start and the end of a text of any length. pytest says where a test failed last."""

    def __init__(self) -> None:
        self._text = ""

    def add(self, more: str) -> None:
        text, half = self._text + more, EXCERPT_LIMIT // 2
        too_long = len(text) > EXCERPT_LIMIT
        self._text = f"{text[: half - 3]}\n…\n{text[-half:]}" if too_long else text

    def __str__(self) -> str:
        return without_colours(self._text).strip()


def excerpt(text: str) -> str:
    kept = Excerpt()
    kept.add(text)
    return str(kept)


def whole_number(text: str) -> int | None:
    found = _COUNT.fullmatch(text)
    return int(found[1]) if found else None


class Case:
    """A <testcase> that is more than a name."""

    file = ""
    line: int | None = None
    outcome = Outcome.PASSED
    failure: Failure | None = None
    failures_shown = 0
    stated = Outcome.PASSED
    is_todo = False
    skip_reason = ""

    def __init__(self, index: int) -> None:
        self.index = index
        self.properties: list[tuple[str, str]] = []

    def take_attributes(self, attributes: Attributes) -> None:
        for key, value in attributes.items():
            if key == "file":
                self.file = intern(value)
            elif key == "line":
                self.line = whole_number(value)
            elif key in ("status", "result"):
                stated = _STATUSES.get(value.strip().lower(), Outcome.PASSED)
                self.stated = max(self.stated, stated, key=_RANK.__getitem__)
            elif key in PROPERTY_NAMES:  # googletest's RecordProperty
                self.properties.append((key, value))

    def fail(self, outcome: Outcome, failure: Failure) -> None:
        self.failures_shown += 1
        if _RANK[outcome] > _RANK[self.outcome]:
            self.outcome, self.failure = outcome, failure

    def skip(self, kind: str, reason: str = "") -> None:
        self.skip_reason = self.skip_reason or intern(without_colours(reason[:_REASON_LIMIT]))
        self.is_todo |= kind == "todo"
        if _RANK[self.outcome] < _RANK[Outcome.SKIPPED]:
            self.outcome, self.failure = Outcome.SKIPPED, None

    def amend(self, result: TestResult) -> TestResult:
        if self.is_todo and self.outcome is Outcome.FAILED:  # node's expected failure
            self.outcome, self.failure = Outcome.SKIPPED, None
        elif self.stated is Outcome.SKIPPED:
            self.skip("")
        elif self.stated is not Outcome.PASSED and _RANK[self.outcome] < _RANK[Outcome.FAILED]:
            self.fail(self.stated, Failure("", ""))
        return TestResult(
            result.classname,
            result.name,
            self.outcome,
            result.suite,
            self.file or result.file,
            self.line,
            tuple(self.properties),
            self.failure,
            self.skip_reason,
        )


class Suite:
    """A <testsuite> or <testsuites>."""

    def __init__(
        self, test_suite: TestSuite, file: str, first: int, attributes: Attributes
    ) -> None:
        self.test_suite = test_suite
        self.file = file
        self.properties: list[tuple[str, str]] = []
        self.failures_shown = 0
        self._first = first  # the index of its first result
        self._failures = whole_number(attributes.get("failures", "")) or 0
        self._errors = whole_number(attributes.get("errors", "")) or 0
        time = _SECONDS.fullmatch(attributes.get("time", ""))
        self._timed = bool(time)
        self.seconds = float(time[0].replace(",", ".")) if time else None

    @property
    def title(self) -> str:
        names = self.test_suite.names
        return f"The suite {code(names[-1])}" if names else "The run"

    def unshown_failures(self) -> Failure | None:
        """Totals may be all that tells of a failure, as when a Go package does not compile."""
        if self._failures + self._errors <= self.failures_shown:
            return None
        totals = ((self._failures, "failure"), (self._errors, "error"))
        claim = " and ".join(count(number, noun) for number, noun in totals if number)
        shown = f"only {self.failures_shown:,}" if self.failures_shown else "none"
        return Failure(f"{self.title} counts {claim}, but its test cases show {shown}.", "")

    def absorb(self, inner: "Suite") -> None:
        """What was said of an inner suite is not said again of this one."""
        self.failures_shown += max(inner.failures_shown, inner._failures + inner._errors)
        if inner.seconds is not None and not self._timed:
            self.seconds = (self.seconds or 0) + inner.seconds

    def hand_down_properties(self, results: list[TestResult]) -> None:
        """A case has its suite's laws too, and its suite's level and violation unless its own."""
        handed = tuple(dict.fromkeys(pair for pair in self.properties if self._is_for_cases(*pair)))
        if not handed:
            return

        @cache
        def joined(own: Properties) -> Properties:
            stated = {name for name, _ in own if name != "law"}
            return own + tuple(pair for pair in handed if pair[0] not in stated)

        for index in range(self._first, len(results)):
            results[index] = results[index]._replace(properties=joined(results[index].properties))

    def _is_for_cases(self, name: str, value: str) -> bool:
        if name == "level":  # Surefire lists every system property here
            return bool(_LEVEL.fullmatch(value))
        # pytest's one suite is the whole run, and any single test can set a property on it.
        return name != "docstring" and self.test_suite.names != ("pytest",)
