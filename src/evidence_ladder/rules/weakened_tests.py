"""`test-weakened`: a change that takes from the tests of a law, or alters what they expect."""

import re
from collections.abc import Iterator, Sequence

from evidence_ladder.model.change import Change
from evidence_ladder.model.findings import Finding, NotChecked, Rule, SetBy, Weight
from evidence_ladder.model.laws import Law, Manifest, Severity
from evidence_ladder.model.records import replace
from evidence_ladder.model.source import ANY_TEXT
from evidence_ladder.model.test_changes import BaseTest, Harm, TestEdit
from evidence_ladder.model.verdict import Status
from evidence_ladder.model.words import code, count
from evidence_ladder.rules.facts import Facts, Ladder
from evidence_ladder.rules.maintenance import fix_command
from evidence_ladder.rules.weakening import ACCEPTED

TEST_WEAKENED = Rule(
    "test-weakened",
    Weight.ERROR,
    meaning="The change takes from a law's tests, or alters what they expect.",
    remedy="Restore the tests and make the code pass them, or add as much in their place. If the "
    "law itself changes, have a reviewer accept it with `--accept-weakening` or the action's "
    "`accept-weakening`.",
    details="""\
It needs only a base. Its level comes from the **base's** manifest, and `[prototype]` does not
lower it. Accepted, it is a warning. See [weakened tests](weakened-tests.md).

| A law's test is | Its S0 or S1 law's code changed too | Otherwise |
|---|---|---|
| deleted, skipped, expected to fail or unlinked, or loses an assertion or a row of its table; \
and the change does not add as much to that law's tests | error | warning |
| replaced by another, or its expected value is changed or loosened | warning | \
warning if loosened |
| renamed, moved, reformatted, split, or its assertions go into a helper | nothing | nothing |""",
    set_by=SetBy.BASE,
    holds_in_prototypes=True,
    noun=("law with weakened tests", "laws with weakened tests"),
)

_REVIEW = "Reviewer: check that the law still says what its tests now check."
_RESTORE = "Restore what was taken, or add as much to the law's tests. Else tell the reviewer why."
_MOST_NAMED = 3  # in the message; the detail has them all
_MOST_SHOWN = 4  # assertions or rows for each test and harm


def check(facts: Facts, ladder: Ladder) -> Iterator[Finding]:
    change = facts.change
    for law in facts.manifest.laws if change and change.base_manifest else ():
        if change and change.base_manifest and (edits := _reported(law.id, facts)):
            finding = _finding(law, edits, change, change.base_manifest)
            if edits[0].harm is Harm.UNLINKED and _selectors_are_behind(law.id, facts):
                finding = replace(finding, next=f"Run {fix_command(change)}, to link what moved.")
            yield finding


def not_checked(facts: Facts) -> Iterator[NotChecked]:
    if facts.change is None:
        yield TEST_WEAKENED.not_checked("no base")
    elif facts.change.base_manifest is None:
        yield TEST_WEAKENED.not_checked("the base has no usable manifest")
    yield from facts.test_changes.not_checked


def is_accounted_for(test_id: str, law: str, facts: Facts, *, is_gone: bool) -> bool:
    """Whether this rule names a test of the baseline, or found it only renamed or replaced."""
    if any(_is_named_in(test_id, edit.test.steps) for edit in _reported(law, facts)):
        return True
    changes = facts.test_changes
    edits = changes.edits.get(law, ()) if is_gone else ()
    if own := [edit for edit in edits if _is_named_in(test_id, edit.test.steps)]:
        return not any(edit.is_loss for edit in own)
    is_followed = _selectors_are_behind(law, facts)
    passed = [test.id for test in facts.links.by_law[law] if test.status is Status.MET]
    return is_gone and any(
        test.now is None or is_followed or any(_is_named_in(other, test.now[1]) for other in passed)
        for test in changes.edited.get(law, ())
        if test.now != (test.path, test.steps) and _is_named_in(test_id, test.steps)
    )


def _selectors_are_behind(law: str, facts: Facts) -> bool:
    """Whether `fix` would point a selector of the law at tests that the change moved."""
    followed = facts.change.followed_selectors if facts.change else {}
    own = [one for each in facts.manifest.laws if each.id == law for one in each.tests]
    known = {one.text for one in own}
    return any(now.text not in known for one in own for now in followed.get(one, ()))


def _is_named_in(test_id: str, steps: Sequence[str]) -> bool:
    name = ANY_TEXT.join(steps) if ANY_TEXT in steps[-1] else steps[-1]
    pieces = (re.escape(piece.strip()) for piece in name.split(ANY_TEXT) if piece.strip())
    return re.search(rf"(?<!\w){'.*'.join(pieces)}(?!\w)", test_id) is not None


def _reported(law: str, facts: Facts) -> list[TestEdit]:
    """The edits that the table above has a level for, the gravest first."""
    change, edits = facts.change, facts.test_changes.edits.get(law)
    base = change.base_manifest if change else None
    if not (change and base and edits) or base.weight(TEST_WEAKENED) is Weight.OFF:
        return []
    is_at_risk = _is_at_risk(law, change, base, facts.manifest)
    shown = [edit for edit in edits if is_at_risk or edit.weakens]
    return sorted(shown, key=lambda edit: (not edit.is_loss, not edit.weakens))


def _is_at_risk(law: str, change: Change, *manifests: Manifest) -> bool:
    """Whether it is an S0 or S1 law, before or after, and the change edits its code."""
    versions = (
        one for each in manifests for one in each.laws if one.id.casefold() == law.casefold()
    )
    return law in change.edited_laws and any(one.severity <= Severity.S1 for one in versions)


def _finding(law: Law, edits: Sequence[TestEdit], change: Change, base: Manifest) -> Finding:
    first = edits[0]
    weight, action = Weight.WARNING, _RESTORE if first.weakens else _REVIEW
    is_at_risk = law.id in change.edited_laws and (
        law.severity <= Severity.S1 or _is_at_risk(law.id, change, base)
    )
    if first.is_loss and is_at_risk:
        weight, action = base.weight(TEST_WEAKENED), TEST_WEAKENED.remedy
        if change.accept_weakening:
            weight, action = Weight.WARNING, ACCEPTED
    groups = _grouped(edits)
    sentences = [_sentence(group) for group in groups[:_MOST_NAMED]]
    if rest := len(groups) - _MOST_NAMED:
        sentences += [f"and {rest:,} more"] if rest > 0 else []
    verb = "weakens" if first.weakens else "alters"
    code_too = "edits the code and " if law.id in change.edited_laws else ""
    message = f"The change {code_too}{verb} the tests of {law.id} ({law.severity}): "
    return TEST_WEAKENED.at(weight).finding(
        f"{message}{'; '.join(sentences)}.", action, first.place, law.id, _detail(groups)
    )


def _grouped(edits: Sequence[TestEdit]) -> list[list[TestEdit]]:
    """By test and harm. The subtests of a test that is gone or skipped go unmentioned."""
    whole = (Harm.DELETED, Harm.SKIPPED, Harm.UNLINKED)
    groups: dict[tuple[str, tuple[str, ...], Harm, bool], list[TestEdit]] = {}
    for edit in edits:
        key = edit.test.path, edit.test.steps, edit.harm, edit.is_offset
        groups.setdefault(key, []).append(edit)
    return [
        group
        for (path, steps, harm, is_offset), group in groups.items()
        if harm not in whole
        or not any((path, steps[:end], harm, is_offset) in groups for end in range(len(steps)))
    ]


def _name(test: BaseTest) -> str:
    return " > ".join(test.steps).replace(ANY_TEXT, "…")


def _what(group: Sequence[TestEdit]) -> str:
    """What befell a test, as a predicate."""
    harm, number = group[0].harm, len(group)
    noun = {Harm.LOST_ASSERTION: "assertion", Harm.LOST_ROW: "row"}.get(harm)
    if noun and group[0].is_offset:
        return f"has {count(number, noun)} replaced"
    if noun and number > 1:
        return f"loses {count(number, noun)}"
    return f"{harm}, and other tests are added" if group[0].is_offset else harm


def _sentence(group: Sequence[TestEdit]) -> str:
    return f"{code(_name(group[0].test), 100)} {_what(group)}"


def _detail(groups: Sequence[Sequence[TestEdit]]) -> str:
    """A diff of the assertions and rows, under the name of each test."""
    lines = []
    for group in groups:
        test = group[0].test
        lines.append(f"  {test.path}: {_name(test)} {_what(group)}")
        pairs = list(dict.fromkeys((edit.before, edit.after) for edit in group if edit.before))
        for before, after in pairs[:_MOST_SHOWN]:
            lines += [f"- {before}", f"+ {after}"] if after else [f"- {before}"]
        if rest := pairs[_MOST_SHOWN:]:
            lines.append(f"  … and {len(rest):,} more")
    return "\n".join(lines)
