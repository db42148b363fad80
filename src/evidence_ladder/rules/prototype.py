"""`[prototype]` in the head commit's message: errors become warnings, on some branches."""

from collections.abc import Mapping, Sequence

from evidence_ladder.model.findings import Finding
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Rule, SetBy, Weight
from evidence_ladder.model.words import code, count
from evidence_ladder.repo import globs
from evidence_ladder.rules.facts import Facts

PROTOTYPE = Rule(
    "prototype",
    Weight.WARNING,
    meaning="The head commit says `[prototype]`: errors became warnings, or the tag was ignored.",
    remedy="Supply the evidence before the work leaves the prototype branch.",
    details="See [prototypes](pull-requests.md#prototypes).",
    set_by=SetBy.NOBODY,
)


def with_prototype(
    findings: Sequence[Finding], facts: Facts, rules: Mapping[str, Rule]
) -> list[Finding]:
    if "[prototype]" not in facts.message.lower():
        return list(findings)
    place = facts.manifest.place("prototype_branches")
    if refusal := _why_ignored(facts):
        message = f"`[prototype]` in the commit's message was ignored: {refusal}."
        action = "Supply the evidence, or target one of the base's `prototype_branches`."
        return [*findings, PROTOTYPE.finding(message, action, place)]
    softened = [
        replace(finding, weight=Weight.WARNING)
        if finding.weight is Weight.ERROR and not rules[finding.rule].holds_in_prototypes
        else finding
        for finding in findings
    ]
    errors = sum(old is not new for old, new in zip(findings, softened, strict=True))
    message = (
        f"`[prototype]` in the commit's message turned {count(errors, 'error')} into warnings."
    )
    action = "Supply the evidence before the work leaves the prototype branch."
    return [PROTOTYPE.finding(message, action, place), *softened]


def _why_ignored(facts: Facts) -> str | None:
    change = facts.change
    if change is None or change.base_manifest is None:
        return "there is no base manifest to take `prototype_branches` from"
    if change.target_branch is None:
        return "the target branch is unknown; give it with `--target-branch`"
    if not globs.matches_any(change.base_manifest.prototype_branches, change.target_branch):
        return f"{code(change.target_branch)} is not among the base's `prototype_branches`"
    return None
