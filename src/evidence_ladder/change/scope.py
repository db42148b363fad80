"""Which test files to compare: those that changed, and those that the change reaches."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import filterfalse

from evidence_ladder.change.mocks import mocks_in
from evidence_ladder.change.retries import Retry
from evidence_ladder.change.support import names_of, quoted_names
from evidence_ladder.change.test_paths import has_a_test_name, may_hold_tests
from evidence_ladder.change.test_versions import Side, Version
from evidence_ladder.languages import language_of
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.locate import naming_of
from evidence_ladder.linking.selectors import path_pattern
from evidence_ladder.model.change import Change, EditedStatement
from evidence_ladder.model.laws import Law
from evidence_ladder.repo import globs
from evidence_ladder.syntax.words import words_in

_IMPORTS = frozenset({"import", "from", "use", "require", "require_relative", "package"})
_FEW_FILES = 8
_FEW_NAMES = 50  # for which a plain search of a file is quicker than listing its words
_GROUPS = re.compile(r"describe|context|suite|RSpec|class|mod")
_HOOK_MARK = re.compile(r"autouse|Before\w*|After\w*|Mock\w*|Rule|RegisterExtension")
# What a runner looks for by its name, so that it acts on tests which never mention it.
_FOUND_BY_THE_RUNNER = re.compile(
    r"(?i:_*(?:set_?up|tear_?down|before|after)\w*|pytest\w+|collect_\w+|__test__|TestMain|init)"
)


def _selectors_of(law: Law) -> set[tuple[str, str]]:
    """Return the path and the text of each, wherever in the manifest it stands."""
    return {(path_pattern(selector), selector.text) for selector in law.tests}


class Scope:
    """Picks the files to compare, by their paths in either tree.

    `known` are files that hold a linked test, whatever their names.
    """

    def __init__(self, change: Change, base: Side, head: Side, known: Collection[str]) -> None:
        self.change, self.base, self.head, self._known = change, base, head, known
        self._renamed = change.renamed
        self.paths: set[str] = set()
        # Files in which a test may differ though it is not edited: if it uses one of the edited
        # helpers that are given, or in any case if they are None.
        self._disturbed: dict[str, set[str] | None] = {}
        # The statements outside any test that the change takes away and adds, by file.
        self.support_lost: dict[str, list[EditedStatement]] = {}
        self.support_gained: dict[str, list[EditedStatement]] = {}
        # The files of tests that use an edited data file, or that run under a hook with a new mock.
        self.served_by: dict[str, list[str]] = {}
        self.data_files: list[str] = []  # that only tests read, and that the change edits
        self.retries: list[Retry] = []  # that the change adds to the settings of a runner

    def add_changed_files(self, ids: IdIndex) -> None:
        change, renamed = self.change, self._renamed
        for path in sorted({*change.files, *change.deleted, *renamed}):
            is_known = path in self._known or renamed.get(path) in self._known
            if (is_known or may_hold_tests(path)) and self._may_differ(path, ids):
                self.paths.add(path)
                self._find_support_edits(path)
        edited = {
            path: self._edited_names(path) for path in sorted(self.paths) if self.base.has(path)
        }
        for path, names in edited.items():
            if statements := self._support_edits(path):
                has_a_hook = any(is_hook(statement.holder, [statement]) for statement in statements)
                self._disturb(path, None if has_a_hook else names)
        self._add_users({path: names for path, names in edited.items() if names})
        self._add_mocked_tests()

    @property
    def is_large(self) -> bool:
        """Return True if the trees of its files are too many to stay in memory together."""
        return len(self.paths) > _FEW_FILES

    def edits_imports(self, old_path: str) -> bool:
        change, path = self.change, self._renamed.get(old_path, old_path)
        lost, gained = change.lost_statements, change.gained_statements
        statements = (*lost.get(old_path, ()), *gained.get(path, ()))
        return any(not _IMPORTS.isdisjoint(statement.words) for statement in statements)

    def disturbs(self, test: Version) -> bool:
        """Return True if an edit outside a test of the base may change what that does."""
        names = self._disturbed.get(test.place.file, set())
        return names is None or (bool(names) and not names.isdisjoint(test.words))

    def gained_by_hooks(self, path: str) -> list[EditedStatement]:
        """List a file's new statements that run for tests which do not ask for them."""
        classes = {name for test in self.head.source(path).tests for name in test.steps[:-1]}
        return [
            statement
            for holder, statements in _by_holder(self.support_gained[path]).items()
            if holder in classes or is_hook(holder, statements)
            for statement in statements
        ]

    def _may_differ(self, path: str, ids: IdIndex) -> bool:
        """Return False for new layout and comments, unless a comment may link a test to a law."""
        file = self.change.files.get(path)
        is_layout = file is not None and file.same_code and file.old_path == path
        return not is_layout or ids.mentions(self.base.text(path))

    def _disturb(self, path: str, names: set[str] | None) -> None:
        known = self._disturbed.get(path, set())
        if names is not None and known is not None:
            names = self.base.with_callers(path, names | known)
            helpers, tests = self.base.helpers(path), self.base.source(path).tests
            reaches_all = any(is_hook_named(name, helpers.get(name, ())) for name in names)
            around = self.base.words_around(path).union(*(test.steps[:-1] for test in tests))
            if not reaches_all and names.isdisjoint(around):
                self._disturbed[path] = names
                return
        self._disturbed[path] = None

    def _add_mocked_tests(self) -> None:
        """Add the tests that run under a file of hooks with a new mock."""
        for path in self.support_gained:
            hooks = () if has_a_test_name(path) else self.gained_by_hooks(path)
            if any(mocks_in(statement.words) for statement in hooks):
                folder = posixpath.dirname(path) if path.endswith("conftest.py") else ""
                below = [test for test in self.base.test_paths if test.startswith(folder)]
                self._add_served(path, [test for test in below if _may_see(test, path)])

    def add_users_of_data(self, paths: Iterable[str]) -> None:
        """Add the tests that name an edited data file or its folder, or own an edited snapshot."""
        self.data_files = list(filter(self.base.has, paths))
        names = {path: names_of(path) for path in self.data_files}
        if not names:
            return
        for user in self.base.test_paths:
            quoted, own = quoted_names(self.base.text(user)), posixpath.basename(user)
            for path, spellings in names.items():
                name = posixpath.basename(path)
                is_its_snapshot = name.rpartition(".")[0] in (own, own.rpartition(".")[0])
                is_beside = posixpath.dirname(posixpath.dirname(path)) == posixpath.dirname(user)
                is_named = not quoted.isdisjoint(spellings)
                if is_named or (is_its_snapshot and is_beside):
                    self._add_served(path, [user])

    def add_users_of_settings(self, retries: Iterable[Retry]) -> None:
        """Add the files of tests that may now be retried."""
        self.retries = list(retries)
        for retry in self.retries:
            own = (path for code in self.change.guarded_code.values() for path in code.files)
            paths = (*self.base.test_paths, *filter(may_hold_tests, own))
            self.paths.update(path for path in paths if retry.applies_to(path, self.base))

    def _add_served(self, path: str, tests: Sequence[str]) -> None:
        self.served_by.setdefault(path, []).extend(tests)
        self.paths.update(tests)

    def add_unselected(self, laws: Iterable[tuple[Law, Law]]) -> None:
        """Add the files of the tests that a selector picked which the manifest no longer has."""
        for earlier, law in laws:
            for pattern, _ in _selectors_of(earlier) - _selectors_of(law):
                tests = self.base.test_paths
                # A selector that is no path spells a class, which may be anywhere.
                self.paths.update(globs.select(pattern, tests) or tests)

    def add_ancestors(self) -> None:
        """Add the files of the classes whose tests these inherit."""
        for side in (self.base, self.head):
            pending = [path for path in self.paths if side.has(path)]
            while pending:
                found = set(side.ancestors(pending.pop())) - self.paths
                self.paths |= found
                pending += found

    def unread(self) -> dict[str, str]:
        """Say why each file cannot be compared, under either of its names."""
        unread = {}
        for side in (self.base, self.head):
            for path in filter(side.has, self.paths):
                if reason := side.source(path).unread:
                    unread[path] = reason
        for old, path in self._renamed.items():
            if reason := unread.get(old) or unread.get(path):
                unread[old] = unread[path] = reason
        return unread

    def _find_support_edits(self, path: str) -> None:
        change = self.change
        lost = self.base.outside_tests(path, change.lost_statements.get(path, ()))
        gained = self.head.outside_tests(path, change.gained_statements.get(path, ()))
        gained = [statement for statement in gained if not _is_only_for_new_tests(statement)]
        if lost:
            self.support_lost[path] = lost
        file = change.files.get(path)
        old_path = file.old_path if file else None
        old_words = words_in(self.base.text(old_path).encode()) if old_path and gained else set()
        if gained := _acting_on_old_tests(gained, old_words):
            self.support_gained[path] = gained

    def _add_users(self, edited: Mapping[str, set[str]]) -> None:
        """Add the files that may use a helper, a table or a class that another file edits."""
        if not edited:
            return
        definers: dict[str, list[str]] = {}
        for path, names in edited.items():
            for name in filterfalse(_FOUND_BY_THE_RUNNER.fullmatch, names):
                definers.setdefault(name, []).append(path)
        for user in filter(self.base.has, self.head.test_paths):
            text = self.head.text(user)
            if len(definers) <= _FEW_NAMES and not any(name in text for name in definers):
                continue
            words = words_in(text.encode())
            used = {
                name
                for name in words & definers.keys()
                if any(path != user and _is_loaded(path, user, words) for path in definers[name])
            }
            if used:
                self._add_user(user, {name: definers[name] for name in used})

    def _add_user(self, user: str, definers: Mapping[str, Sequence[str]]) -> None:
        """Add a file that has the names of some edited helpers, if it means those by them."""
        support = set(self.base.snapshot.test_files.imports.support_of(user))
        used = {name for name, paths in definers.items() if not support.isdisjoint(paths)}
        if not (used or naming_of(user).inherits):  # a base class is also known by its name alone
            return
        own = self.base.helpers(user).keys()
        if definers.keys() - own:
            self.paths.add(user)
        if used - own:
            self._disturb(user, used - own)

    def _support_edits(self, old_path: str) -> list[EditedStatement]:
        path = self._renamed.get(old_path, old_path)
        return [*self.support_lost.get(old_path, ()), *self.support_gained.get(path, ())]

    def _edited_names(self, path: str) -> set[str]:
        """Find the helpers, tables and mixins of a base file that the change edits or removes."""
        names = {statement.holder.rpartition(".")[2] for statement in self._support_edits(path)}
        tests = self.base.source(path).tests
        mixins = {test.scopes[-1].name for test in tests if test.scopes and not test.collected}
        names = (names - {""}) | (mixins - {test.name for test in tests})
        return self.base.with_callers(path, names) if names else names


def _is_only_for_new_tests(statement: EditedStatement) -> bool:
    return bool(_GROUPS.fullmatch(statement.new_block)) or statement.words[0] in _IMPORTS


def _acting_on_old_tests(
    gained: Sequence[EditedStatement], old_words: Collection[str]
) -> list[EditedStatement]:
    """Leave out the new definitions that nothing in the base could call."""
    acting = []
    for holder, statements in _by_holder(gained).items():
        name = holder.rpartition(".")[2]
        if not name or name in old_words or is_hook(holder, statements):
            acting += statements
    return acting


def _by_holder(statements: Iterable[EditedStatement]) -> dict[str, list[EditedStatement]]:
    found: dict[str, list[EditedStatement]] = {}
    for statement in statements:
        found.setdefault(statement.holder, []).append(statement)
    return found


def is_hook_named(name: str, words: Iterable[str]) -> bool:
    """Return True if a runner calls the definition with that name and those words by itself."""
    return bool(_FOUND_BY_THE_RUNNER.fullmatch(name)) or any(map(_HOOK_MARK.fullmatch, words))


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
    if not _may_see(user, path):
        return False
    if path.endswith(".go") and posixpath.dirname(user) == folder:
        return True
    if words_in(name.partition(".")[0].encode()).issubset(words):
        return True
    is_around = user.startswith(folder) or "support" in path or posixpath.basename(folder) in words
    return is_around and not has_a_test_name(path)
