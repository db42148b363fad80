"""`test-weakened`: a change that takes from the tests of a law, or alters what they expect."""

from collections import Counter
from collections.abc import Iterator, Sequence

from evidence_ladder.linking.written_names import is_named_in
from evidence_ladder.model.change import Change
from evidence_ladder.model.change_rules import TEST_WEAKENED
from evidence_ladder.model.edits import LAW_CODE, edit_key
from evidence_ladder.model.findings import Finding, NotChecked
from evidence_ladder.model.law_pairs import earlier_laws
from evidence_ladder.model.laws import Law, Severity
from evidence_ladder.model.links import Status
from evidence_ladder.model.rule import Weight
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.model.test_changes import BaseTest, Harm, TestEdit
from evidence_ladder.model.words import code, count
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.inherited import in_baseline
from evidence_ladder.rules.lost_tests import (
    has_fewer_tests,
    lost_tests,
    selectors_are_behind,
)
from evidence_ladder.rules.maintenance import fix_command
from evidence_ladder.rules.weakening import ACCEPTED

_REVIEW = "Reviewer: check that the law still says what its tests now check."
_RESTORE = (
    "Restore what was removed, or add equivalent checks to the law's tests. Otherwise tell the "
    "reviewer why."
)
_FIX_THE_CODE = "Restore the test, and make the code pass it."
_RUN_AGAIN = "Let the test run again, and make the code pass it."
_MOST_NAMED = 3  # in the message
_MOST_ALIKE = 8  # tests of one file with the same harm, in the detail
_MOST_SHOWN = 4  # assertions or rows for each test and harm
_OF_A_WHOLE_TEST = (Harm.DELETED, Harm.SKIPPED, Harm.LEFT_OUT, Harm.UNLINKED)


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    change = facts.change
    if change is None:
        return
    grave = grave_laws(facts)
    for law in facts.manifest.laws:
        if edits := reported_edits(law.id, facts, is_grave=law.id in grave):
            yield _finding(law, edits, facts, change, is_grave=law.id in grave)


def not_checked(facts: Facts) -> Iterator[NotChecked]:
    if facts.change and facts.change.base_manifest is None:
        yield TEST_WEAKENED.not_checked("the base has no usable manifest")
    yield from facts.test_changes.not_checked


def grave_laws(facts: Facts) -> set[str]:
    """Find the laws that the base has too, and that are S0 or S1 there or now."""
    earlier = earlier_laws(facts.change.base_manifest if facts.change else None, facts.manifest)
    return {
        law.id
        for law in facts.manifest.laws
        if law.id in earlier and min(law.severity, earlier[law.id].severity) <= Severity.S1
    }


def reported_edits(law: str, facts: Facts, *, is_grave: bool) -> list[TestEdit]:
    """List the edits that the table above has a level for, the gravest first."""
    change = facts.change
    base = change.base_manifest if change else None
    if not (change and base) or base.weight(TEST_WEAKENED) is Weight.OFF:
        return []
    is_at_risk = is_grave and law in change.edited_laws
    edits = [
        edit
        for edit in facts.test_changes.edits.get(law, ())
        if (is_at_risk or not edit.is_made_up_for) and not _did_not_run_before(edit, law, facts)
    ]
    if is_at_risk and facts.baseline and facts.baseline.commit == change.base:
        edits += _stopped_since_the_baseline(law, edits, facts)
    return sorted(edits, key=lambda edit: (not edit.is_loss, not edit.weakens, edit.is_made_up_for))


def _in_the_baseline(test: BaseTest, law: str, facts: Facts) -> list[Status]:
    before = in_baseline(law, facts)
    results = before.tests.items() if before else ()
    return [status for name, status in results if is_named_in(name, test.steps)]


def _did_not_run_before(edit: TestEdit, law: str, facts: Facts) -> bool:
    """Return True where edited settings are blamed for a test that the baseline lacks too."""
    if edit.harm is not Harm.LEFT_OUT:
        return False
    statuses = set(_in_the_baseline(edit.test, law, facts))
    return bool(statuses) and statuses <= {Status.SKIPPED, Status.NOT_RUN}


def _stopped_since_the_baseline(law: str, told: Sequence[TestEdit], facts: Facts) -> list[TestEdit]:
    """List the tests that no longer run, though the sources do not show why."""
    places = {test.id: test.place for test in facts.links.by_law[law]}
    stopped = []
    for name, status in lost_tests(law, facts, told):
        if status in (Status.SKIPPED, Status.NOT_RUN) or (
            not status and has_fewer_tests(law, facts)
        ):
            place = places.get(name) or facts.manifest.place("laws")
            stopped.append(TestEdit(BaseTest(place.file, (name,), 0, None), Harm.NOT_RUN, place))
    return stopped


def _finding(
    law: Law, edits: Sequence[TestEdit], facts: Facts, change: Change, *, is_grave: bool
) -> Finding:
    has_new_code = law.id in change.edited_laws
    failed = [
        edit
        for edit in edits
        if edit.harm in (Harm.CHANGED, Harm.LOST_SET_UP)
        and Status.FAILED in _in_the_baseline(edit.test, law.id, facts)
    ]
    faults = [edit for edit in edits if not edit.is_made_up_for] if has_new_code else failed
    weight, action = Weight.WARNING, _RESTORE if edits[0].weakens else _REVIEW
    if faults and is_grave and change.base_manifest:
        weight, action = change.base_manifest.weight(TEST_WEAKENED), _remedy(faults[0])
        if change.accept_weakening:
            weight, action = Weight.WARNING, ACCEPTED
    if edits[0].harm is Harm.UNLINKED and selectors_are_behind(law.id, facts):
        action = f"Run {fix_command(change)}, to link the tests that moved."
    groups = _grouped(edits)
    message = _message(law, groups, weakens=edits[0].weakens, has_new_code=has_new_code)
    if failed:
        message += f" {code(_name(failed[0].test), 100)} failed on the base commit."
    keys = tuple(dict.fromkeys(map(_key, faults or edits)))
    rule = TEST_WEAKENED.at(weight)
    return rule.finding(message, action, edits[0].place, law.id, _detail(groups), edits=keys)


def _message(
    law: Law, groups: Sequence[Sequence[TestEdit]], *, weakens: bool, has_new_code: bool
) -> str:
    sentences = [f"{code(_name(own[0].test), 100)} {_what(own)}" for own in groups[:_MOST_NAMED]]
    if len(groups) > _MOST_NAMED:
        sentences.append(f"and {len(groups) - _MOST_NAMED:,} more")
    verb = "weakens" if weakens else "alters"
    if has_new_code:
        verb = f"edits the code and {verb}"
    return f"The change {verb} the tests of {law.id} ({law.severity}): {'; '.join(sentences)}."


def _remedy(edit: TestEdit) -> str:
    if edit.harm in (Harm.LEFT_OUT, Harm.NOT_RUN):
        return _RUN_AGAIN
    return TEST_WEAKENED.remedy if edit.is_loss else _FIX_THE_CODE


def _key(edit: TestEdit) -> str:
    """Name the edit for an amendment, which is written with no baseline at hand."""
    return LAW_CODE if edit.harm is Harm.NOT_RUN else edit_key(edit.test.path, edit.test.steps)


def _grouped(edits: Sequence[TestEdit]) -> list[list[TestEdit]]:
    """Group them by test and harm. The subtests of a test that is gone or skipped are left out."""
    groups: dict[tuple[str, tuple[str, ...], Harm, bool], list[TestEdit]] = {}
    for edit in edits:
        key = edit.test.path, edit.test.steps, edit.harm, edit.is_offset
        groups.setdefault(key, []).append(edit)
    shown = []
    for (path, steps, harm, is_offset), group in groups.items():
        parents = ((path, steps[:end], harm, is_offset) for end in range(len(steps)))
        if harm not in _OF_A_WHOLE_TEST or not any(parent in groups for parent in parents):
            shown.append(group)
    return shown


def _name(test: BaseTest) -> str:
    return " > ".join(test.steps).replace(ANY_TEXT, "…")


def _what(group: Sequence[TestEdit]) -> str:
    """Say what befell a test, as a predicate."""
    first, number = group[0], len(group)
    noun = {Harm.LOST_ASSERTION: "assertion", Harm.LOST_ROW: "row"}.get(first.harm)
    if noun and first.is_offset:
        return f"has {count(number, noun)} replaced"
    if noun and number > 1:
        return f"loses {count(number, noun)}"
    what = f"{first.harm} after an edit of {first.cause}" if first.cause else str(first.harm)
    return f"{what}, and other tests are added" if first.is_offset else what


def _detail(groups: Sequence[Sequence[TestEdit]]) -> str:
    """Show a diff of the assertions and rows, under the name of each test."""
    lines = []
    seen = Counter[tuple[str, str]]()  # of tests with no diff to show, by their file and harm
    for group in groups:
        test, what = group[0].test, _what(group)
        pairs = list(dict.fromkeys((e.before, e.after) for e in group if e.before or e.after))
        if not pairs:
            seen[test.path, what] += 1
            if seen[test.path, what] > _MOST_ALIKE:
                continue
        lines.append(f"  {test.path}: {_name(test)} {what}")
        for before, after in pairs[:_MOST_SHOWN]:
            if before:
                lines.append(f"- {before}")
            if after:
                lines.append(f"+ {after}")
        if rest := pairs[_MOST_SHOWN:]:
            lines.append(f"  … and {len(rest):,} more")
    for (path, what), number in seen.items():
        if number > _MOST_ALIKE:
            lines.append(f"  {path}: and {number - _MOST_ALIKE:,} more, each of which {what}")
    return "\n".join(lines)
