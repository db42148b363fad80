"""`gate-weakened`: a change that lowers the bar, or changes what counts as evidence."""

from collections.abc import Iterator, Mapping

from evidence_ladder.model.change import Change
from evidence_ladder.model.change_rules import GATE_WEAKENED
from evidence_ladder.model.edits import Effect, GateEdit
from evidence_ladder.model.findings import Finding
from evidence_ladder.model.place import Place
from evidence_ladder.model.records import replace
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.verdict import LawResult
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.law_edits import law_edits
from evidence_ladder.rules.setting_edits import setting_edits

ACCEPTED = "It was accepted. Check that the pull request says why."
_UNDO = "Undo that edit."
_REVIEW = "This is allowed. Reviewer: check that what now counts is real evidence."
_REVIEW_WORDING = "This is allowed. Reviewer: check that the law still says what it should."


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    for edit in gate_edits(facts, ladder.laws):
        if facts.change and (finding := _finding(edit, facts.change)):
            yield finding


def gate_edits(facts: Facts, results: Mapping[str, LawResult]) -> Iterator[GateEdit]:
    from evidence_ladder.rules.registry import settable_rules  # which imports this module

    change = facts.change
    if change and change.unread_base_laws:
        yield GateEdit(
            f"may weaken laws that cannot be compared, because {change.unread_base_laws}",
            Place(facts.manifest.path),
            "unread laws",
            [change.unread_base_laws],
            action="If the laws are in a submodule, fetch its history: "
            "`git submodule foreach git fetch --unshallow`.",
        )
    if change and change.base_manifest:
        yield from law_edits(facts, change, change.base_manifest, results)
        yield from setting_edits(facts, change, change.base_manifest, settable_rules().values())


def weakened(what: str, place: Place, law: str | None, change: Change) -> Finding | None:
    """Report a weakening that only the reports show. `what` completes "The change …"."""
    return _finding(GateEdit(what, place, "measurement", [], law), change)


def _finding(edit: GateEdit, change: Change) -> Finding | None:
    base = change.base_manifest
    weight = base.weight(GATE_WEAKENED) if base else GATE_WEAKENED.level
    if weight is Weight.OFF or edit.effect is Effect.NONE:
        return None
    action = _UNDO
    if edit.effect is Effect.IS_LISTED:
        weight = Weight.WARNING
        action = _REVIEW_WORDING if edit.subject in ("statement", "owner") else _REVIEW
    elif change.accept_weakening:
        weight, action = Weight.WARNING, ACCEPTED
    finding = GATE_WEAKENED.at(weight).finding(
        f"The change {edit.what}.", edit.action or action, edit.place, edit.law, edit.detail
    )
    return replace(finding, edits=(edit.key,))
