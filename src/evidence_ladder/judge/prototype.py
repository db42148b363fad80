"""`[prototype]` in the head commit's message: errors become warnings, on some branches."""

from collections.abc import Sequence

from evidence_ladder.judge.facts import Facts
from evidence_ladder.model import globs
from evidence_ladder.model.rules import Finding, Rule, Weight
from evidence_ladder.model.words import code, count

_NEVER_SOFTENED = (Rule.TEST_FAILED, Rule.GATE_WEAKENED)


def with_prototype(findings: Sequence[Finding], facts: Facts) -> list[Finding]:
    if "[prototype]" not in facts.message.lower():
        return list(findings)
    place = facts.manifest.place("prototype_branches")
    if refusal := _why_ignored(facts):
        message = f"`[prototype]` in the commit's message was ignored: {refusal}."
        action = "Supply the evidence, or target one of the base's `prototype_branches`."
        return [*findings, Finding(Rule.PROTOTYPE, Weight.WARNING, message, action, place)]
    softened = [
        one._replace(weight=Weight.WARNING)
        if one.weight is Weight.ERROR and one.rule not in _NEVER_SOFTENED
        else one
        for one in findings
    ]
    errors = sum(old is not new for old, new in zip(findings, softened, strict=True))
    message = (
        f"`[prototype]` in the commit's message turned {count(errors, 'error')} into warnings."
    )
    action = "Supply the evidence before the work leaves the prototype branch."
    return [Finding(Rule.PROTOTYPE, Weight.WARNING, message, action, place), *softened]


def _why_ignored(facts: Facts) -> str | None:
    change = facts.change
    if change is None or change.base_manifest is None:
        return "there is no base manifest to take `prototype_branches` from"
    if change.target_branch is None:
        return "the target branch is unknown, and `--target-branch` names it"
    if not globs.matches_any(change.base_manifest.prototype_branches, change.target_branch):
        return f"{code(change.target_branch)} is not among the base's `prototype_branches`"
    return None
