"""`gate-weakened`: a change that lowers the bar, or changes what counts as evidence."""

from collections.abc import Iterator, Mapping

from evidence_ladder.model.change import Change
from evidence_ladder.model.edits import Effect, GateEdit
from evidence_ladder.model.findings import Finding, NotChecked, Place, Rule, SetBy, Weight
from evidence_ladder.model.records import replace
from evidence_ladder.model.verdict import LawResult
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.law_edits import law_edits
from evidence_ladder.rules.setting_edits import setting_edits

GATE_WEAKENED = Rule(
    "gate-weakened",
    Weight.ERROR,
    meaning="The change lowers the bar, or changes what counts as evidence.",
    remedy="Undo that edit. If it is intended, record it with `evidence-ladder amend`.",
    details="""\
Its level comes from the **base's** manifest, so a change cannot switch it off. With an amendment,
it is a warning.

| The change | Level |
|---|---|
| Removes a law, or lowers a severity, a policy or a rule | error |
| Changes or removes the `statement` or the `owner` of an S0 or S1 law | error |
| Loosens `policy.changed` or a `drop` | error |
| Narrows `files`, also by moving a file out of a pattern | error |
| Meets a law's coverage by adding to its `files` | error |
| Moves lines of an S0 or S1 law into code that it does not name: a helper, another file, or \
another name whose entry is dropped. [`fix`](pull-requests.md#when-code-moves) adds that \
place | error; warning if the law still uses that code, and `kept` is proven |
| Adds or extends a waiver, `legacy`, `ignore` or `prototype_branches` | error |
| Newly excludes a law's lines from coverage, by a comment such as `pragma: no cover` or \
`istanbul ignore` on or around them, or by a pattern in coverage.py's config | error |
| Replaces the code of an S0 or S1 law under such a comment: its first line, and more than three \
quarters in all | error |
| Puts other new code of a law under such a comment that was there already | warning |
| Changes the `statement` or the `owner` of another law, adds one where there was none, or \
changes only its spacing, case or punctuation | warning |
| Changes what counts: a selector, `levels`, `reports`, `suites`, a `telemetry` name, \
`equivalent_mutants` | warning |
| Drops an entry of `files` that named nothing in the base, or a law's last one | warning |

These edits of the manifest are not reported: a new law that starts with waivers, a higher severity
with waivers for only the evidence that it adds, a law that only gets a new id, and an edit that
only follows renamed, moved or deleted code or tests.

The rule cannot see a change to the workflow, or a forged report.
[CODEOWNERS](workflows.md#what-codeowners-must-cover) must cover those.""",
    set_by=SetBy.BASE,
    holds_in_prototypes=True,
    noun=("weakening of the gate", "weakenings of the gate"),
)

ACCEPTED = "It was accepted. Check that the pull request says why."
_UNDO = "Undo that edit."
_REVIEW = "This is allowed. Reviewer: check that what now counts is real evidence."
_REVIEW_WORDING = "This is allowed. Reviewer: check that the law still says what it should."


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    for edit in gate_edits(facts, ladder.laws):
        if facts.change and (finding := _finding(edit, facts.change)):
            yield finding


def not_checked(facts: Facts) -> Iterator[NotChecked]:
    if facts.change is None:
        yield GATE_WEAKENED.not_checked("no base")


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
