"""Which test files to compare: those that changed, and those that the change reaches."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence

from evidence_ladder.change.mocks import mocks_in
from evidence_ladder.change.references import words_in
from evidence_ladder.change.support import quoted_names
from evidence_ladder.change.test_paths import has_a_test_name, may_hold_tests
from evidence_ladder.change.test_versions import Side
from evidence_ladder.languages import language_of
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.selectors import path_pattern
from evidence_ladder.model.change import Change, EditedStatement
from evidence_ladder.model.laws import Law
from evidence_ladder.repo import globs

_IMPORTS = frozenset({"import", "from", "use", "require", "require_relative", "package"})
_FEW_NAMES = 50  # for which a plain search of a file is quicker than listing its words
_GROUPS = re.compile(r"describe|context|suite|RSpec|class|mod")
_HOOK_MARK = re.compile(r"autouse|Before\w*|After\w*|Mock\w*|Rule|RegisterExtension")
# What a runner looks for by its name, so that it acts on tests which never mention it.
_FOUND_BY_THE_RUNNER = re.compile(
    r"(?i:_*(?:set_?up|tear_?down|before|after)\w*|pytest\w+|collect_\w+|__test__|TestMain|init)"
)


def selectors_of(law: Law) -> set[tuple[str, str]]:
    """Return the path and the text of each, wherever in the manifest it stands."""
    return {(path_pattern(selector), selector.text) for selector in law.tests}


class Scope:
    """Picks the files to compare, by their paths in either tree.

    `known` are files that hold a linked test, whatever their names.
    """

    def __init__(self, change: Change, base: Side, head: Side, known: Collection[str]) -> None:
        self._change, self._base, self._head, self._known = change, base, head, known
        self.paths: set[str] = set()
        self.disturbed: set[str] = set()  # in which even a test that is not edited may differ
        # The statements outside any test that the change takes away and adds, by file.
        self.support_lost: dict[str, list[EditedStatement]] = {}
        self.support_gained: dict[str, list[EditedStatement]] = {}
        # The files of tests that use an edited data file, or that run under a hook with a new mock.
        self.served_by: dict[str, list[str]] = {}

    def add_changed_files(self, ids: IdIndex) -> None:
        change, renamed = self._change, self._change.renamed
        for path in sorted({*change.files, *change.deleted, *renamed}):
            if not (
                may_hold_tests(path) or path in self._known or renamed.get(path) in self._known
            ):
                continue
            file = change.files.get(path)
            is_layout = file is not None and file.same_code and file.old_path == path
            # A comment may link a test to a law.
            if not is_layout or ids.mentions(self._base.text(path)):
                self.paths.add(path)
        for path in sorted(self.paths):
            self._find_support_edits(path)
        self._add_users()
        for path, gained in self.support_gained.items():
            if not has_a_test_name(path) and any(mocks_in(new.words) for new in gained):
                folder = posixpath.dirname(path) if path.endswith("conftest.py") else ""
                below = [test for test in self._base.test_paths if test.startswith(folder)]
                self._add_served(path, [test for test in below if _may_see(test, path)])

    def add_users_of_data(self, paths: Iterable[str]) -> None:
        """Add the tests that name an edited data file, or that own an edited snapshot."""
        names = {path: posixpath.basename(path) for path in paths if self._base.has(path)}
        for user in self._base.test_paths if names else ():
            quoted, own = quoted_names(self._base.text(user)), posixpath.basename(user)
            for path, name in names.items():
                is_its_snapshot = name.rpartition(".")[0] in (own, own.rpartition(".")[0])
                is_beside = posixpath.dirname(posixpath.dirname(path)) == posixpath.dirname(user)
                if name in quoted or (is_its_snapshot and is_beside):
                    self._add_served(path, [user])

    def _add_served(self, path: str, tests: Sequence[str]) -> None:
        self.served_by.setdefault(path, []).extend(tests)
        self.paths.update(tests)

    def add_unselected(self, laws: Iterable[tuple[Law, Law]]) -> None:
        """Add the files of the tests that a selector picked which the manifest no longer has."""
        for earlier, law in laws:
            for pattern, _ in selectors_of(earlier) - selectors_of(law):
                tests = self._base.test_paths
                # A selector that is no path spells a class, which may be anywhere.
                self.paths.update(globs.select(pattern, tests) or tests)

    def add_ancestors(self) -> None:
        """Add the files of the classes whose tests these inherit."""
        for side in (self._base, self._head):
            pending = [path for path in self.paths if side.has(path)]
            while pending:
                found = set(side.ancestors(pending.pop())) - self.paths
                self.paths |= found
                pending += found

    def unread(self) -> dict[str, str]:
        """Say why each file cannot be compared, under either of its names."""
        unread = {}
        for side in (self._base, self._head):
            for path in filter(side.has, self.paths):
                if reason := side.source(path).unread:
                    unread[path] = reason
        for old, path in self._change.renamed.items():
            if reason := unread.get(old) or unread.get(path):
                unread[old] = unread[path] = reason
        return unread

    def _find_support_edits(self, path: str) -> None:
        change = self._change
        lost = self._base.outside_tests(path, change.lost_statements.get(path, ()))
        gained = self._head.outside_tests(path, change.gained_statements.get(path, ()))
        gained = [statement for statement in gained if not _is_only_for_new_tests(statement)]
        if lost:
            self.support_lost[path] = lost
            self.disturbed.update([path, change.renamed.get(path, path)])
        file = change.files.get(path)
        old_path = file.old_path if file else None
        old_words = words_in(self._base.text(old_path).encode()) if old_path and gained else set()
        if gained := _acting_on_old_tests(gained, old_words):
            self.support_gained[path] = gained
            self.disturbed.update([path, old_path or path])

    def _add_users(self) -> None:
        """Add the unchanged files that may use a helper, a table or a class that was edited."""
        edited = {}
        for path in filter(self._base.has, self.paths):
            if names := self._edited_names(path):
                edited[path] = names
        wanted = set[str]().union(*edited.values())
        for user in self._head.test_paths if wanted else ():
            if user in self.disturbed or not self._base.has(user):
                continue
            text = self._head.text(user)
            if len(wanted) <= _FEW_NAMES and not any(name in text for name in wanted):
                continue
            visible = [path for path in edited if path != user and _may_see(user, path)]
            words = words_in(text.encode()) if visible else set()
            if any(edited[path] & words and _is_loaded(path, user, words) for path in visible):
                self.paths.add(user)
                self.disturbed.add(user)

    def _edited_names(self, path: str) -> set[str]:
        """Find the helpers, tables and mixins of a base file that the change edits or removes."""
        statements = [
            *self.support_lost.get(path, ()),
            *self.support_gained.get(self._change.renamed.get(path, path), ()),
        ]
        names = {statement.holder.rpartition(".")[2] for statement in statements} - {""}
        tests = self._base.source(path).tests
        mixins = {test.scopes[-1].name for test in tests if test.scopes and not test.collected}
        names |= mixins - {test.name for test in tests}
        if not names:
            return names
        helpers = self._base.helpers(path)
        # What calls an edited helper is as good as edited.
        while callers := {name for name, words in helpers.items() if words & names} - names:
            names |= callers
        return {name for name in names if not _FOUND_BY_THE_RUNNER.fullmatch(name)}


def _is_only_for_new_tests(statement: EditedStatement) -> bool:
    return bool(_GROUPS.fullmatch(statement.new_block)) or statement.words[0] in _IMPORTS


def _acting_on_old_tests(
    gained: Sequence[EditedStatement], old_words: Collection[str]
) -> list[EditedStatement]:
    """Leave out the new definitions that nothing in the base could call."""
    by_holder: dict[str, list[EditedStatement]] = {}
    for statement in gained:
        by_holder.setdefault(statement.holder, []).append(statement)
    acting = []
    for holder, statements in by_holder.items():
        name = holder.rpartition(".")[2]
        if not name or name in old_words or is_hook(holder, statements):
            acting += statements
    return acting


def is_hook(holder: str, statements: Sequence[EditedStatement]) -> bool:
    """Return True for code that runs for tests which do not ask for it."""
    if not holder or _FOUND_BY_THE_RUNNER.fullmatch(holder.rpartition(".")[2]):
        return True
    if statements[0].words[0] in ("const", "let", "var") and mocks_in(statements[0].words):
        return True
    heads = (statement.words for statement in statements if statement.words[0] == "@")
    return any(_HOOK_MARK.fullmatch(word) for words in heads for word in words)


def _may_see(user: str, path: str) -> bool:
    return language_of(user) is language_of(path)


def _is_loaded(path: str, user: str, words: Collection[str]) -> bool:
    """Return True if `user` names the file, shares its package, or has a runner load it."""
    folder, name = posixpath.split(path)
    language = language_of(path)
    if language and language.shares_names_in_folder and posixpath.dirname(user) == folder:
        return True
    if words_in(name.partition(".")[0].encode()).issubset(words):
        return True
    is_around = user.startswith(folder) or "support" in path or posixpath.basename(folder) in words
    return is_around and not has_a_test_name(path)
