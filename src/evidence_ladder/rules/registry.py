"""Every rule, and every function that applies one. A new rule is added here by name.

The functions that judge a change are imported only if there is one, so that other runs start fast.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from evidence_ladder.model import change_rules, errors, proof_rules, suite_rules
from evidence_ladder.model.findings import Finding, NotChecked
from evidence_ladder.model.rule import Rule, SetBy
from evidence_ladder.rules import (
    coverage,
    gaps,
    maintenance,
    missing_reports,
    prototype,
    test_reports,
    validation,
)
from evidence_ladder.rules.facts import Facts, Ladder


class Family(NamedTuple):
    """The rules under one heading of docs/rules.md."""

    title: str
    introduction: str
    rules: tuple[Rule, ...]


_PROJECT = Family(
    "The state of the project",
    "These need only the reports.",
    (
        gaps.EVIDENCE_GAP,
        test_reports.TEST_FAILED,
        test_reports.EMPTY_REPORT,
        test_reports.STALE_REPORT,
        missing_reports.MISSING_REPORT,
        coverage.COVERAGE_FLOOR,
        maintenance.STALE_FILES,
        maintenance.STALE_SELECTOR,
        maintenance.UNKNOWN_LAW,
        maintenance.NO_FILES,
        maintenance.WEAK_TEST,
        maintenance.WAIVER_EXPIRING,
        maintenance.UNREAD_SOURCE,
        validation.UNREAD_LAW,
    ),
)
_CHANGE = Family(
    "The change",
    "See [judging a change](pull-requests.md).",
    (
        change_rules.UNTESTED_CHANGE,
        change_rules.UNCOVERED_CHANGE,
        change_rules.GATE_WEAKENED,
        change_rules.TEST_WEAKENED,
        change_rules.FITTED_CODE,
        change_rules.COVERAGE_DROP,
        change_rules.EVIDENCE_REMOVED,
        prototype.PROTOTYPE,
    ),
)
_PROOFS = Family(
    "Proofs",
    "See [proving](proving.md).",
    (
        proof_rules.LAW_CHANGED,
        proof_rules.NEVER_RED,
        proof_rules.MUTANT_SURVIVED,
        proof_rules.OFF_TARGET,
        proof_rules.SILENT_SIGNAL,
        proof_rules.STALE_PROOF,
    ),
)
_NO_VERDICT = Family("No verdict", "The exit status is then 2.", (errors.UNUSABLE_INPUT,))
_SUITES = Family(
    "Running suites",
    "[`run`](running.md) gives these. They never fail a run.",
    (
        suite_rules.UNCLASSIFIED_TESTS,
        suite_rules.CROSS_SUITE_DEPENDENCY,
        suite_rules.SLOW_SUITE,
        suite_rules.SLOW_RUN,
        suite_rules.HISTORY_RESET,
    ),
)
JUDGED = (_PROJECT, _CHANGE, _PROOFS)  # the families of a verdict that passes or fails
FAMILIES = (*JUDGED, _NO_VERDICT, _SUITES)
_NEED_A_BASE = (
    change_rules.UNTESTED_CHANGE,
    change_rules.UNCOVERED_CHANGE,
    change_rules.GATE_WEAKENED,
    change_rules.TEST_WEAKENED,
)
_NEED_A_BASELINE = (change_rules.COVERAGE_DROP, change_rules.EVIDENCE_REMOVED)
_BY_ID = {rule.id: rule for family in FAMILIES for rule in family.rules}


def findings(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    """Apply the rules about the project and the change, in the order of their findings."""
    yield from gaps.check(facts, ladder)
    yield from test_reports.check(facts, ladder)
    yield from coverage.check(facts, ladder)
    yield from maintenance.check(facts, ladder)
    yield from validation.check(facts, ladder)
    if facts.change:
        from evidence_ladder.rules import changes, fitted_code, weakened_tests, weakening

        yield from changes.check(facts, ladder)
        yield from weakening.check(facts, ladder)
        yield from weakened_tests.check(facts, ladder)
        yield from fitted_code.check(facts, ladder)
    if facts.baseline:
        from evidence_ladder.rules import baseline

        yield from baseline.check(facts, ladder)


def not_checked(facts: Facts) -> Iterator[NotChecked]:
    """Say which rules could not be applied, and why."""
    if facts.change:
        from evidence_ladder.rules import weakened_tests

        yield from facts.change.not_checked
        yield from coverage.not_checked(facts)
        yield from weakened_tests.not_checked(facts)
    else:
        yield from (rule.not_checked("no base") for rule in _NEED_A_BASE)
    if facts.baseline:
        from evidence_ladder.rules import baseline

        yield from baseline.not_checked(facts, facts.baseline)
    else:
        yield from (rule.not_checked("no baseline") for rule in _NEED_A_BASELINE)


def rule_named(id: str) -> Rule | None:
    return _BY_ID.get(id)


def is_weakening(id: str) -> bool:
    """Return True if the rule is about a change that weakens the gate or its evidence."""
    rule = rule_named(id)
    return rule is not None and rule.set_by is SetBy.BASE


def all_rules() -> Mapping[str, Rule]:
    return _BY_ID


def settable_rules() -> Mapping[str, Rule]:
    """Return the rules that a manifest's `rules` may name."""
    rules = (rule for family in JUDGED for rule in family.rules)
    return {rule.id: rule for rule in rules if rule.set_by is not SetBy.NOBODY}
