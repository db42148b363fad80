"""Every rule, and every function that applies one. A new rule is added here by name."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from evidence_ladder.model import errors, suite_rules
from evidence_ladder.model.findings import Finding, NotChecked
from evidence_ladder.model.rule import Rule, SetBy
from evidence_ladder.rules import (
    baseline,
    changes,
    coverage,
    fitted_code,
    gaps,
    maintenance,
    missing_reports,
    proofs,
    prototype,
    test_reports,
    validation,
    weakened_tests,
    weakening,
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
        changes.UNTESTED_CHANGE,
        changes.UNCOVERED_CHANGE,
        weakening.GATE_WEAKENED,
        weakened_tests.TEST_WEAKENED,
        fitted_code.FITTED_CODE,
        baseline.COVERAGE_DROP,
        baseline.EVIDENCE_REMOVED,
        prototype.PROTOTYPE,
    ),
)
_PROOFS = Family(
    "Proofs",
    "See [proving](proving.md).",
    (
        proofs.LAW_CHANGED,
        proofs.NEVER_RED,
        proofs.MUTANT_SURVIVED,
        proofs.OFF_TARGET,
        proofs.SILENT_SIGNAL,
        proofs.STALE_PROOF,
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
_BY_ID = {rule.id: rule for family in FAMILIES for rule in family.rules}


def findings(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    """Apply the rules about the project and the change, in the order of their findings."""
    yield from gaps.check(facts, ladder)
    yield from test_reports.check(facts, ladder)
    yield from coverage.check(facts, ladder)
    yield from maintenance.check(facts, ladder)
    yield from validation.check(facts, ladder)
    yield from changes.check(facts, ladder)
    yield from weakening.check(facts, ladder)
    yield from weakened_tests.check(facts, ladder)
    yield from fitted_code.check(facts, ladder)
    yield from baseline.check(facts, ladder)


def not_checked(facts: Facts) -> Iterator[NotChecked]:
    """Say which rules could not be applied, and why."""
    yield from coverage.not_checked(facts)
    yield from changes.not_checked(facts)
    yield from weakening.not_checked(facts)
    yield from weakened_tests.not_checked(facts)
    yield from baseline.not_checked(facts)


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
