"""The edits by which manifests follow a change's code and tests."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evidence_ladder.change.following import Follower, follow_laws
from evidence_ladder.change.selectors import follow_tests
from evidence_ladder.manifest.editing import LawEdit, can_edit, edit_laws
from evidence_ladder.model.change import Change
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.laws import FilePattern, Law, Manifest, Selector
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code, some
from evidence_ladder.snapshot import Snapshot


class Fixes(NamedTuple):
    texts: dict[str, str]  # the new text of each file that is to be edited
    left: list[str]  # what a person has to do


def plan_fixes(change: Change, manifest: Manifest, tree: Tree) -> Fixes:
    """Work out the edits, and check that each manifest reads back with them. It writes nothing."""
    laws, change = follow_laws(change, manifest, tree, None)
    change, _ = follow_tests(change, manifest, tree)
    follower = Follower(change, Snapshot(tree))
    by_law = {
        law.id: [*_of_files(law, laws[law.id], change, follower), *_of_tests(law, change)]
        for law in manifest.laws
    }
    left = [note for law in manifest.laws for note in _beyond_us(law, laws[law.id], change)]
    for selector in manifest.levels:
        if now := change.followed_selectors.get(selector):
            left.append(f"{selector.place}: under `levels`, {_spelled(selector, now)}.")
    edits = [edit for each in by_law.values() for edit in each]
    try:
        return Fixes(edit_laws(tree, manifest, edits), left)
    except UnusableInput:
        # A law's edits go together, or a replacement could be dropped and not added.
        stuck = [law for law, each in by_law.items() if not _can_edit(tree, manifest, each)]
        if not stuck:
            raise
    left += [
        f"{_described(edit)}; it cannot be edited in place." for s in stuck for edit in by_law[s]
    ]
    return Fixes(edit_laws(tree, manifest, (e for e in edits if e.law not in stuck)), left)


def _can_edit(tree: Tree, manifest: Manifest, edits: Sequence[LawEdit]) -> bool:
    return all(can_edit(tree, manifest, edit) for edit in edits)


def _of_files(law: Law, found: LawCode, change: Change, follower: Follower) -> Iterator[LawEdit]:
    escapes = [
        escape.entry for escape in change.escapes if escape.law == law.id and not escape.is_excluded
    ]
    known: set[str] = set()
    if found.files or escapes:
        for pattern, successors in found.followed:
            now = [entry for entry in successors if str(entry) not in known]
            known.update(map(str, now))
            yield from _replacing(law, pattern, now)
    yield from (LawEdit(law.id, new=entry) for entry in escapes if str(entry) not in known)
    yield from (LawEdit(law.id, *pair) for pair in follower.moved_exclusions(law.files).items())


def _of_tests(law: Law, change: Change) -> Iterator[LawEdit]:
    known = set(map(_meaning, law.tests))
    for selector in law.tests:
        successors = change.followed_selectors.get(selector, (selector,))
        now = [new for new in successors if _meaning(new) not in known]
        known.update(map(_meaning, now))
        if selector in successors:
            yield from (LawEdit(law.id, new=new) for new in now)
        else:
            yield from _replacing(law, selector, now)


def _replacing(
    law: Law, old: FilePattern | Selector, now: Sequence[FilePattern | Selector]
) -> Iterator[LawEdit]:
    yield LawEdit(law.id, old, now[0] if now else None)
    yield from (LawEdit(law.id, new=entry) for entry in now[1:])


def _meaning(selector: Selector) -> tuple[object, ...]:
    return selector.text, selector.level, selector.violation


def _beyond_us(law: Law, found: LawCode, change: Change) -> Iterator[str]:
    escapes = [escape for escape in change.escapes if escape.law == law.id]
    if found.followed and not (found.files or escapes):
        yield (
            f"{found.followed[0].pattern.place}: all the code of {law.id} is gone. List the code "
            "that now keeps the law, or remove the law."
        )
    for pattern, reason, _ in found.stale:
        yield f"{pattern.place}: {law.id} lists {code(pattern)}, but {reason}."
    for escape in (escape for escape in escapes if escape.is_excluded):
        yield f"{law.place}: code of {law.id} moved to {code(escape.entry)}, which `!` leaves out."


def _spelled(selector: Selector, now: Sequence[Selector]) -> str:
    return f"{code(selector.text)} should be {some([code(new.text) for new in now], 12)}"


def _described(edit: LawEdit) -> str:
    old, new = (code(getattr(item, "text", item)) for item in (edit.old, edit.new))
    what = f"replace {old} by {new}" if edit.old and edit.new else f"drop {old}"
    return f"in {edit.law}, {what if edit.old else f'add {new}'}"
