"""The table of the modules that declare rules.

Such a module holds one or more `Rule`s. If it has `check(facts, ladder)`, every verdict gets the
findings that this yields; and if it has `not_checked(facts)`, what that says could not be checked.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

from evidence_ladder.model.findings import Finding, NotChecked, Rule, SetBy

if TYPE_CHECKING:
    from evidence_ladder.rules.facts import Facts, Ladder


class Family(NamedTuple):
    """The rules under one heading of docs/rules.md."""

    title: str
    introduction: str
    modules: tuple[str, ...]  # in the order of their findings


_PROJECT = Family(
    "The state of the project",
    "These need only the reports.",
    (
        "rules.gaps",
        "rules.test_reports",
        "rules.coverage",
        "rules.maintenance",
        "rules.validation",
    ),
)
_CHANGE = Family(
    "The change",
    "See [judging a change](changes.md).",
    (
        "rules.changes",
        "rules.weakening",
        "rules.weakened_tests",
        "rules.baseline",
        "rules.prototype",
    ),
)
_PROOFS = Family("Proofs", "See [proving](proving.md).", ("rules.proofs",))
_NO_VERDICT = Family("No verdict", "The exit status is then 2.", ("model.errors",))
_SUITES = Family(
    "Running suites",
    "[`run`](suites.md) gives these. They never fail a run.",
    ("run.classification", "run.timing", "store.history"),
)
JUDGED = (_PROJECT, _CHANGE, _PROOFS)  # the families of a verdict that passes or fails
FAMILIES = (*JUDGED, _NO_VERDICT, _SUITES)


def findings(facts: "Facts", ladder: "Ladder") -> Iterator[Finding]:
    for module in _modules(_PROJECT, _CHANGE):
        if hasattr(module, "check"):
            yield from module.check(facts, ladder)


def not_checked(facts: "Facts") -> Iterator[NotChecked]:
    for module in _modules(_PROJECT, _CHANGE):
        if hasattr(module, "not_checked"):
            yield from module.not_checked(facts)


def rule_named(id: str) -> Rule | None:
    """Look a rule up, importing no more families than it takes."""
    return next((rules[id] for rules in map(rules_of, FAMILIES) if id in rules), None)


def is_weakening(id: str) -> bool:
    """Whether the rule is about a change that weakens the gate or its evidence."""
    rule = rule_named(id)
    return rule is not None and rule.set_by is SetBy.BASE


def all_rules() -> Mapping[str, Rule]:
    return {id: rule for family in FAMILIES for id, rule in rules_of(family).items()}


def settable_rules() -> Mapping[str, Rule]:
    """Those that a manifest's `rules` may name."""
    rules = (rule for family in JUDGED for rule in rules_of(family).values())
    return {rule.id: rule for rule in rules if rule.set_by is not SetBy.NOBODY}


@cache
def rules_of(family: Family) -> Mapping[str, Rule]:
    """A module may import a rule of an earlier family, which stays that family's."""
    earlier = {id for other in FAMILIES[: FAMILIES.index(family)] for id in rules_of(other)}
    values = (value for module in _modules(family) for value in vars(module).values())
    return {rule.id: rule for rule in values if isinstance(rule, Rule) and rule.id not in earlier}


def _modules(*families: Family) -> list[ModuleType]:
    names = (name for family in families for name in family.modules)
    return [import_module(f"evidence_ladder.{name}") for name in names]
