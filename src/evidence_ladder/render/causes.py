"""Joining the findings that have one cause, which people are shown as one item."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.model.change_rules import (
    COVERAGE_DROP,
    EVIDENCE_REMOVED,
    UNCOVERED_CHANGE,
    UNTESTED_CHANGE,
)
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.laws import Evidence
from evidence_ladder.model.links import Status
from evidence_ladder.model.place import Place
from evidence_ladder.model.proof_rules import OFF_TARGET
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import LawResult, Verdict
from evidence_ladder.model.words import count, some
from evidence_ladder.rules.gaps import AFTER_THE_FAILURE, EVIDENCE_GAP
from evidence_ladder.rules.maintenance import STALE_FILES, WEAK_TEST
from evidence_ladder.rules.test_reports import TEST_FAILED

# The rules whose findings can share a cause. The one nearest to the cause comes first, and leads.
_JOINABLE = [
    rule.id
    for rule in (
        *(TEST_FAILED, STALE_FILES, UNCOVERED_CHANGE, UNTESTED_CHANGE, EVIDENCE_GAP),
        *(COVERAGE_DROP, OFF_TARGET, EVIDENCE_REMOVED, WEAK_TEST),
    )
]
_NO_EVIDENCE = (OFF_TARGET.id, EVIDENCE_REMOVED.id, WEAK_TEST.id)
_OF_ONE_TEST = (TEST_FAILED.id, *_NO_EVIDENCE)
_A_BATCH = 4  # from this many, tests that need the same next action are one item
_NOT_RUN = " is in no report"
_NAME = re.compile("`[^`]+`")


class Cause(NamedTuple):
    lead: Finding
    others: Sequence[Finding] = ()

    @property
    def laws(self) -> list[str]:
        findings = (self.lead, *self.others)
        return list(dict.fromkeys(finding.law for finding in findings if finding.law))

    @property
    def also(self) -> str | None:
        """Sum up the other findings in one sentence."""
        tests, rules, laws = [], [], []
        for finding in self.others:
            if finding.rule in _OF_ONE_TEST:
                tests.append(_test(finding))
            else:
                rules.append(finding.rule)
                laws.append(finding.law or self.lead.law)
        parts = []
        if names := _other_than(_test(self.lead), tests):
            parts.append(f"{count(len(names), 'more test')} ({some(names)})")
        if names := _other_than(self.lead.rule, rules):
            parts.append(", ".join(names))
        if names := _other_than(self.lead.law, laws):
            parts.append(f"also for {some(names)}")
        return f"Same cause: {'; '.join(parts)}." if parts else None

    def as_finding(self) -> Finding:
        """Return the lead, with the others summed up in its message."""
        also = self.also
        return replace(self.lead, message=f"{self.lead.message} {also}") if also else self.lead


def causes(verdict: Verdict) -> list[Cause]:
    """Group the findings by cause, in the order of each cause's first finding."""
    keys = _Keys(verdict)
    groups: dict[Hashable, list[Finding]] = {}
    for number, finding in enumerate(_without_echoes(verdict.findings)):
        groups.setdefault(keys.of(finding) or number, []).append(finding)
    return [_led(group) for group in groups.values()]


def one_for_each_cause(verdict: Verdict) -> list[Finding]:
    return [cause.as_finding() for cause in causes(verdict)]


def _without_echoes(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Leave out the warnings that only repeat that a test is off target."""
    off_target = {(found.law, found.place) for found in findings if found.rule == OFF_TARGET.id}
    for finding in findings:
        may_echo = finding.rule in (EVIDENCE_REMOVED.id, WEAK_TEST.id)
        is_echo = may_echo and (finding.law, finding.place) in off_target
        if not is_echo or finding.weight is Weight.ERROR:
            yield finding


def _other_than(known: str | None, names: Iterable[str | None]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name is not None and name != known]


class _Keys:
    """Gives findings of one cause the same key, and None to one that stands alone."""

    def __init__(self, verdict: Verdict) -> None:
        self._laws = {law.id: law for law in verdict.laws}
        self._failed: dict[str, Finding] = {}  # by test
        self._stale: set[tuple[str | None, Place | None]] = set()
        self._first_untested: dict[str, Place] = {}  # by file
        weak_tests = set()
        for finding in filter(_is_joinable, verdict.findings):
            place = finding.place
            if finding.rule == TEST_FAILED.id:
                self._failed[_test(finding)] = finding
            elif finding.rule == STALE_FILES.id:
                self._stale.add((finding.law, place))
            elif finding.rule in _NO_EVIDENCE:
                weak_tests.add((finding.next, _test(finding)))
            elif place and place.line and self._is_untested_code(finding):
                self._first_untested.setdefault(place.file, place)
        self._tests_by_action = Counter(action for action, _ in weak_tests)
        self._unloaded = _files_that_did_not_load(self._failed.values())

    def of(self, finding: Finding) -> Hashable:
        if not _is_joinable(finding):
            return None
        return self._broken_run(finding) or self._shared_fix(finding) or self._same_test(finding)

    def _broken_run(self, finding: Finding) -> Hashable:
        """Join what is missing only because the run, or a file of tests, broke off."""
        if finding.next.startswith(AFTER_THE_FAILURE) and self._failed:
            return self.of(next(iter(self._failed.values())))
        if finding.file in self._unloaded and _NOT_RUN in finding.message:
            return "failed", self._unloaded[finding.file]
        return None

    def _shared_fix(self, finding: Finding) -> Hashable:
        """Join findings with one next action, one stale entry or one piece of untested code."""
        place = finding.place
        if self._tests_by_action[finding.next] >= _A_BATCH:
            return finding.next
        if (finding.law, place) in self._stale:
            return finding.law, place
        if place and self._is_untested_code(finding):
            return "code", place if place.line else self._first_untested.get(place.file, place)
        return None

    def _same_test(self, finding: Finding) -> Hashable:
        test = _test(finding)
        failed = finding if finding.rule == TEST_FAILED.id else self._failed.get(test)
        if failed:
            # The rows of one test share its line.
            return "failed", failed.place if failed.line else failed
        law = self._laws.get(finding.law or "")
        if law and test.strip("`") in law.tests:
            return "test", test, finding.next
        return None

    def _is_untested_code(self, finding: Finding) -> bool:
        if finding.rule != EVIDENCE_GAP.id:
            return finding.rule in (UNCOVERED_CHANGE.id, UNTESTED_CHANGE.id, COVERAGE_DROP.id)
        law = self._laws.get(finding.law or "")
        return bool(law and finding.place and finding.place.file in _uncovered_files(law))


def _files_that_did_not_load(failures: Iterable[Finding]) -> dict[str | None, Finding]:
    return {failure.file: failure for failure in failures if failure.file and not failure.line}


def _is_joinable(finding: Finding) -> bool:
    return finding.rule in _JOINABLE and finding.weight is not Weight.NOTE


def _uncovered_files(law: LawResult) -> Iterable[str]:
    coverage = law.evidence[Evidence.COVERAGE]
    return [gap.file for gap in coverage.uncovered] if coverage.status is Status.BELOW else []


def _test(finding: Finding) -> str:
    """Return the first name in the message, which is the test's if it is about one."""
    found = _NAME.search(finding.message)
    return found[0] if found else ""


def _led(group: list[Finding]) -> Cause:
    if len(group) > 1:
        group.sort(
            key=lambda found: (found.weight is not Weight.ERROR, _JOINABLE.index(found.rule))
        )
    return Cause(group[0], group[1:])
