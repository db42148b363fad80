"""The level of a finding about a change that may have broken one law."""

from evidence_ladder.model.change import Change
from evidence_ladder.model.law_pairs import earlier_laws
from evidence_ladder.model.laws import Law, Manifest, Severity
from evidence_ladder.model.rule import Rule, Weight


def weight_for_law(rule: Rule, law: Law, manifest: Manifest, change: Change | None) -> Weight:
    """Give a rule's level, which is at most a warning unless the law is, or was, S0 or S1.

    The base's manifest decides it, so that a change cannot lower it.
    """
    base = (change and change.base_manifest) or manifest
    weight = base.weight(rule)
    earlier = earlier_laws(base, manifest).get(law.id, law)
    is_grave = min(law.severity, earlier.severity) <= Severity.S1
    is_accepted = change is None or change.accept_weakening
    return Weight.WARNING if weight is Weight.ERROR and (is_accepted or not is_grave) else weight
