"""Choosing the base's tests that a change may have made kill fewer mutants."""

import posixpath
from collections.abc import Collection
from pathlib import PurePosixPath

from evidence_ladder.change.references import Target
from evidence_ladder.change.users import Users
from evidence_ladder.languages.kinds import Kind, is_source, kind_of
from evidence_ladder.languages.source import SourceFile, source_file
from evidence_ladder.model.edits import edit_key
from evidence_ladder.model.law_code import LawCode
from evidence_ladder.model.links import Status
from evidence_ladder.model.test_changes import BaseTest, TestChanges
from evidence_ladder.model.tree import Tree
from evidence_ladder.prove.base_side import BaseSide
from evidence_ladder.prove.disturbed import Steps, TestsByFile, are_nested, united
from evidence_ladder.prove.extended import is_only_extended, without_new_rows
from evidence_ladder.prove.helper_users import affected_tests
from evidence_ladder.runners.detect import is_test_file
from evidence_ladder.snapshot import Snapshot


def old_tests_of(law: str, side: BaseSide, test_changes: TestChanges) -> TestsByFile:
    """Find the base's tests of a law that may kill less after the change."""
    if law not in side.earlier:
        return {}
    doubted = {(edit.test.path, edit.test.steps) for edit in test_changes.edits.get(law, ())}
    found: dict[str, Collection[Steps] | None] = {}
    for path, tests in side.linked(law).items():
        if tests is None and not doubted and _is_undisturbed(side, law, path):
            continue
        if tests is not None:
            own = [steps for steps in tests if _is_doubted(path, steps, doubted)]
            tests = {*own, *_that_may_kill_less(side, law, path, tests)}
        if tests is None or tests:
            found[path] = tests
    unlinked = weakened_unlinked_tests(test_changes, law)
    return united([found, *({test.path: [test.steps]} for test in unlinked)])


def _is_undisturbed(side: BaseSide, law: str, path: str) -> bool:
    """Return True if a file's tests use nothing that is edited, and the law's all still pass."""
    linked = side.reported.by_law[law] if side.reported else ()
    statuses = {test.status for test in linked if test.place and test.place.file == path}
    return statuses == {Status.MET} and _users_of_edited_helpers(side, path) == set()


def _is_doubted(path: str, steps: Steps, doubted: Collection[tuple[str, Steps]]) -> bool:
    """Return True if the syntax saw a weakening of this test, or of one in it or around it."""
    return any(file == path and are_nested(own, steps) for file, own in doubted)


def without_refuted(
    tests: TestsByFile, test_changes: TestChanges, refuted: Collection[str]
) -> TestsByFile:
    """Leave out the tests whose edits are errors already.

    The amendment that accepts the edit of a test also accepts the mutants that it loses.
    """
    edited = {(test.path, test.steps) for test in test_changes.all_edited}
    left: dict[str, Collection[Steps] | None] = {}
    for path, own in tests.items():
        if own is None:
            left[path] = None
        elif rest := [
            s for s in own if (path, s) not in edited or edit_key(path, s) not in refuted
        ]:
            left[path] = rest
    return left


def _that_may_kill_less(
    side: BaseSide, law: str, path: str, tests: Collection[Steps]
) -> Collection[Steps]:
    """Leave out the tests that only grew, and those that use nothing which the change edits."""
    affected = _users_of_edited_helpers(side, path)

    def kills_as_many(steps: Steps) -> bool:
        if not _still_passes(side, law, path, steps):
            return False
        if affected is not None and steps not in affected:
            return True
        return side.is_edited_only_in_tests(path) and _only_grew(side, path, steps)

    return [steps for steps in tests if not kills_as_many(steps)]


def _users_of_edited_helpers(side: BaseSide, path: str) -> set[Steps] | None:
    """Find a file's tests that use an edited name. None if other edits may affect them too."""
    if not side.head.has(path) or side.settings or side.has_other_suites:
        return None
    edited, others = [], []
    for other in _support_of(side, path):
        if other not in side.files:
            others.append(source_file(other, side.tree.read(other)))
            continue
        if not (side.tree.has(other) and side.head.has(other)):
            return None
        old, new = (source_file(other, tree.read(other)) for tree in (side.tree, side.head))
        if other != path and not (old.symbols and new.symbols):  # as in data
            return None
        checks = (check for test in side.head_sources.tests(path) for check in test.checks)
        rows = {
            check.place.line or 0 for check in checks if check.is_row and check.place.file == other
        }
        edited.append((old, without_new_rows(old, new, rows)))
    affected = affected_tests(edited, others)
    return None if affected is None else affected.get(path, set())


def _support_of(side: BaseSide, path: str) -> list[str]:
    """List a test file, and all of the tests' side that it may use."""
    file, folder = source_file(path, side.tree.read(path)), posixpath.dirname(path)
    sees_its_folder = file.language and file.language.shares_names_in_folder
    own = {path, *side.files} - set(side.settings)
    own.update(p for p in side.tree.paths if kind_of(p) is Kind.TEST and is_source(p))
    return [
        other
        for other in sorted(own)
        if not is_test_file(other)
        or other == path
        or PurePosixPath(other).stem in file.text
        or (sees_its_folder and posixpath.dirname(other) == folder)
    ]


def _still_passes(side: BaseSide, law: str, path: str, steps: Steps) -> bool:
    """Return True if the reports show each row of a test passing, as a test of the law."""
    span = _span_of(side, side.head, path, steps)
    linked = side.reported.by_law[law] if side.reported and span else ()
    rows = [test for test in linked if test.span == span and test.place and test.place.file == path]
    return {row.status for row in rows} == {Status.MET}


def _only_grew(side: BaseSide, path: str, steps: Steps) -> bool:
    versions = []
    for tree in (side.tree, side.head):
        span = _span_of(side, tree, path, steps)
        if span is None:
            return False
        lines = source_file(path, tree.read(path)).code_lines
        versions.append(lines[span.start - 1 : span.stop - 1])
    return is_only_extended(*versions)


def _span_of(side: BaseSide, tree: Tree, path: str, steps: Steps) -> range | None:
    spans = [test.span for test in side.picker.defined(tree, path) if test.steps == steps]
    return spans[0] if len(spans) == 1 else None


def with_own_helpers(code: LawCode, head: Snapshot) -> LawCode:
    """Add to a law's code the functions and constants that nothing else in their file uses."""
    files = dict(code.files)
    for path, lines in code.files.items():
        if lines is not None:
            files[path] = _with_own_helpers(head.file(path), lines)
    return code._replace(files=files)


def _with_own_helpers(file: SourceFile, lines: frozenset[int]) -> frozenset[int]:
    users, symbols = Users(file), file.outline.symbols
    while True:
        before = lines
        for symbol in users.symbols:
            own = users.of(Target.of(file.path, symbol).name)
            if own and all(span.stop - 1 in lines for user in own for span in symbols[user]):
                lines = lines.union(*symbols[symbol])
        if lines == before:
            return lines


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
