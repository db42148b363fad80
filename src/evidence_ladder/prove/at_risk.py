"""Choosing the base's tests that a change may have made kill fewer mutants."""

from collections.abc import Collection
from pathlib import PurePosixPath

from evidence_ladder.languages.source import source_file
from evidence_ladder.model.edits import edit_key
from evidence_ladder.model.links import Status
from evidence_ladder.model.test_changes import BaseTest, TestChanges
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.disturbed import Steps, TestsByFile, united
from evidence_ladder.prove.extended import is_only_extended
from evidence_ladder.prove.helper_users import affected_tests
from evidence_ladder.runners.detect import is_test_file


def old_tests_of(law: str, side: BaseSide, test_changes: TestChanges) -> TestsByFile:
    """Find the base's tests of a law that may kill less after the change."""
    if law not in side.earlier:
        return {}
    unlinked = weakened_unlinked_tests(test_changes, law)
    found: dict[str, Collection[Steps] | None] = {}
    for path, tests in side.linked(law).items():
        if tests is not None and not test_changes.edits.get(law):  # the syntax has no doubt
            tests = _that_may_kill_less(side, law, path, tests)
        if tests is None or tests:
            found[path] = tests
    return united([found, *({test.path: [test.steps]} for test in unlinked)])


def has_unrefuted_tests(
    law: str, side: BaseSide, test_changes: TestChanges, refuted: Collection[str]
) -> bool:
    """Return True if a mutant could be lost by an edit other than those that are errors already.

    The amendment that accepts the edit of a test also accepts the mutants that it loses.
    """
    edited = {(test.path, test.steps) for test in test_changes.all_edited}
    for path, tests in old_tests_of(law, side, test_changes).items():
        if tests is None:
            return True
        for steps in tests:
            if (path, steps) not in edited or edit_key(path, steps) not in refuted:
                return True
    return False


def _that_may_kill_less(
    side: BaseSide, law: str, path: str, tests: Collection[Steps]
) -> Collection[Steps]:
    """Leave out the tests that only grew, and those that use nothing which the change edits."""
    if side.disturbed().get(path):  # only the text of some tests differs
        return [steps for steps in tests if not _only_grew(side, law, path, steps)]
    affected = _users_of_edited_helpers(side, path)
    if affected is None:
        return tests
    return [s for s in tests if s in affected or not _only_grew(side, law, path, s)]


def _users_of_edited_helpers(side: BaseSide, path: str) -> set[Steps] | None:
    """Find the tests that the edits of their own file affect. None if other edits may too."""
    if side.has_other_command or path not in side.files or not side.head.has(path):
        return None
    old, new = (source_file(path, tree.read(path)) for tree in (side.tree, side.head))
    if not (old.language and old.symbols and new.symbols) or old.language.shares_names_in_folder:
        return None
    for other in side.files.keys() - {path}:
        if not is_test_file(other) or PurePosixPath(other).stem in old.text:
            return None
    return affected_tests(old, new)


def _only_grew(side: BaseSide, law: str, path: str, steps: Steps) -> bool:
    """Return True if a test was only extended, and still passes as a test of the law."""
    versions = []
    for tree in (side.tree, side.head):
        spans = [test.span for test in side.picker.defined(tree, path) if test.steps == steps]
        if len(spans) != 1:
            return False
        lines = source_file(path, tree.read(path)).code_lines
        versions.append(lines[spans[0].start - 1 : spans[0].stop - 1])
    linked = side.reported.by_law[law] if side.reported else ()
    rows = [
        test for test in linked if test.span == spans[0] and test.place and test.place.file == path
    ]
    return {row.status for row in rows} == {Status.MET} and is_only_extended(*versions)


def weakened_unlinked_tests(test_changes: TestChanges, law: str) -> list[BaseTest]:
    """List the guarding tests that are not linked to a law, and that seem to check less."""
    tests = (edit.test for edit in test_changes.edits.get(law, ()))
    return list(dict.fromkeys(test for test in tests if not test.is_linked))


def without_unlinked(test_changes: TestChanges, laws: Collection[str]) -> TestChanges:
    """Forget the edits of these laws' unlinked tests: they only help to clear a kept law."""
    edits = dict(test_changes.edits)
    for law in edits.keys() & set(laws):
        edits[law] = tuple(edit for edit in edits[law] if edit.test.is_linked)
    return test_changes._replace(edits=edits)
