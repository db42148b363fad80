"""Joining the findings that have one cause, which people are shown as one item."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from evidence_ladder.model.findings import Finding, Weight
from evidence_ladder.model.laws import Evidence
from evidence_ladder.model.records import replace
from evidence_ladder.model.verdict import LawResult, Status, Verdict
from evidence_ladder.model.words import count, some
from evidence_ladder.rules.baseline import COVERAGE_DROP, EVIDENCE_REMOVED
from evidence_ladder.rules.changes import UNCOVERED_CHANGE, UNTESTED_CHANGE
from evidence_ladder.rules.gaps import AFTER_THE_FAILURE, EVIDENCE_GAP
from evidence_ladder.rules.maintenance import STALE_FILES, WEAK_TEST
from evidence_ladder.rules.test_reports import TEST_FAILED

# The rules whose findings can share a cause. The one nearest to the cause comes first, and leads.
_JOINABLE = [
    rule.id
    for rule in (
        *(TEST_FAILED, STALE_FILES, UNCOVERED_CHANGE, UNTESTED_CHANGE, EVIDENCE_GAP),
        *(COVERAGE_DROP, EVIDENCE_REMOVED, WEAK_TEST),
    )
]
_OF_ONE_TEST = (TEST_FAILED.id, EVIDENCE_REMOVED.id, WEAK_TEST.id)
_A_BATCH = 4  # from this many, tests that need the same next action are one item
_NOT_RUN = " is in no report"
_NAME = re.compile("`[^`]+`")


class Cause(NamedTuple):
    lead: Finding
    others: Sequence[Finding] = ()

    @property
    def laws(self) -> list[str]:
        return list(dict.fromkeys(one.law for one in (self.lead, *self.others) if one.law))

    @property
    def also(self) -> str | None:
        """A sentence that accounts for the other findings."""
        tests = dict.fromkeys(_test(one) for one in self.others if one.rule in _OF_ONE_TEST)
        tests.pop(_test(self.lead), None)
        rest = [one for one in self.others if one.rule not in _OF_ONE_TEST]
        rules = dict.fromkeys(one.rule for one in rest if one.rule != self.lead.rule)
        laws = dict.fromkeys(one.law for one in rest if one.law and one.law != self.lead.law)
        parts = [f"{count(len(tests), 'more test')} ({some([*tests])})"] if tests else []
        parts += [", ".join(rules)] if rules else []
        parts += [f"also for {some([*laws])}"] if laws else []
        return f"Same cause: {'; '.join(parts)}." if parts else None

    def as_finding(self) -> Finding:
        """The lead, with the others accounted for in its message."""
        also = self.also
        return replace(self.lead, message=f"{self.lead.message} {also}") if also else self.lead


def causes(verdict: Verdict) -> list[Cause]:
    """One for each cause among the findings, in the order of its first finding."""
    keys = _Keys(verdict)
    groups: dict[Hashable, list[Finding]] = {}
    for number, finding in enumerate(verdict.findings):
        groups.setdefault(keys.of(finding) or number, []).append(finding)
    return [_led(group) for group in groups.values()]


def one_for_each_cause(verdict: Verdict) -> list[Finding]:
    return [cause.as_finding() for cause in causes(verdict)]


class _Keys:
    """Gives findings of one cause the same key, and None to one that stands alone."""

    def __init__(self, verdict: Verdict) -> None:
        self._laws = {law.id: law for law in verdict.laws}
        findings = [one for one in verdict.findings if _is_joinable(one)]
        weak = (EVIDENCE_REMOVED.id, WEAK_TEST.id)
        tests = {(one.next, _test(one)) for one in findings if one.rule in weak}
        actions = Counter(action for action, _ in tests)
        self._batches = {action for action, tests in actions.items() if tests >= _A_BATCH}
        self._failed = {_test(one): one for one in findings if one.rule == TEST_FAILED.id}
        places = ((one.place, one) for one in self._failed.values())
        self._unloaded = {place.file: one for place, one in places if place and not place.line}
        self._stale = {(one.law, one.place) for one in findings if one.rule == STALE_FILES.id}
        untested = (one.place for one in reversed(findings) if self._is_untested_code(one))
        self._first_untested = {place.file: place for place in untested if place and place.line}

    def of(self, finding: Finding) -> Hashable:
        if not _is_joinable(finding):
            return None
        place = finding.place
        if finding.next.startswith(AFTER_THE_FAILURE) and self._failed:
            return self.of(next(iter(self._failed.values())))
        if place and place.file in self._unloaded and _NOT_RUN in finding.message:
            return "failed", self._unloaded[place.file]
        if finding.next in self._batches:
            return finding.next
        if (finding.law, place) in self._stale:
            return finding.law, place
        if place and self._is_untested_code(finding):
            return "code", place if place.line else self._first_untested.get(place.file, place)
        failed = finding if finding.rule == TEST_FAILED.id else self._failed.get(_test(finding))
        if failed:
            # The rows of one test share its line.
            return "failed", failed.place if failed.place and failed.place.line else failed
        law = self._laws.get(finding.law or "")
        if law and _test(finding).strip("`") in law.tests:
            return "test", _test(finding), finding.next
        return None

    def _is_untested_code(self, finding: Finding) -> bool:
        if finding.rule != EVIDENCE_GAP.id:
            return finding.rule in (UNCOVERED_CHANGE.id, UNTESTED_CHANGE.id, COVERAGE_DROP.id)
        law = self._laws.get(finding.law or "")
        return bool(law and finding.place and finding.place.file in _uncovered_files(law))


def _is_joinable(finding: Finding) -> bool:
    return finding.rule in _JOINABLE and finding.weight is not Weight.NOTE


def _uncovered_files(law: LawResult) -> Iterable[str]:
    coverage = law.evidence[Evidence.COVERAGE]
    return (one.file for one in coverage.uncovered if coverage.status is Status.BELOW)


def _test(finding: Finding) -> str:
    """A finding about a test names it first."""
    found = _NAME.search(finding.message)
    return found[0] if found else ""


def _led(group: list[Finding]) -> Cause:
    if len(group) > 1:
        group.sort(key=lambda one: (one.weight is not Weight.ERROR, _JOINABLE.index(one.rule)))
    return Cause(group[0], group[1:])
