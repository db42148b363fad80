"""Which test files to compare: those that changed, and those that the change reaches."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from evidence_ladder.languages import language_of
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.linking.selectors import path_pattern
from evidence_ladder.model.change import Change
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.model.links import LinkedTest, Links
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.verdict import Status
from evidence_ladder.repo import globs
from evidence_ladder.syntax.nodes import ABSENT, Node
from evidence_ladder.testcode.files import TestFile, TestFiles, words_in
from evidence_ladder.testcode.walk import Walk, sounds_asserting

IDLE = (Status.SKIPPED, Status.NOT_RUN)
# Helpers that are kept among the code: `shop/testing.py`, `internal/testutil/`, `test-utils.ts`.
_TEST_SUPPORT = re.compile(r"(?i:(?<![a-z])test(?:ing|[_-]?(?:util|helper|support|kit)s?)[/.])")


def laws_in_both(earlier: Manifest, manifest: Manifest) -> list[tuple[Law, Law]]:
    """Each law as the base has it, and as it is now."""
    laws = {law.id.casefold(): law for law in earlier.laws}
    return [(laws[key], law) for law in manifest.laws if (key := law.id.casefold()) in laws]


def selectors_of(law: Law) -> set[tuple[str, str]]:
    """The path and the text of each, wherever in the manifest it stands."""
    return {(path_pattern(selector), selector.text) for selector in law.tests}


class _Base:
    """The base's Tree. It reads an unchanged file from `tree`, which spares a call of git."""

    def __init__(self, change: Change, tree: Tree) -> None:
        self._base, self._tree = change.base_tree, tree
        self._changed = {*change.files, *change.deleted, *change.renamed, *change.test_config}

    @property
    def paths(self) -> Sequence[str]:
        return self._base.paths

    def has(self, path: str) -> bool:
        return self._base.has(path)

    def read(self, path: str, limit: int | None = None) -> bytes:
        is_same = path not in self._changed and self._tree.has(path)
        return (self._tree if is_same else self._base).read(path, limit)


class ComparedFiles:
    """The parsed files of both sides. One that does not parse on either side is on neither."""

    def __init__(
        self, change: Change, laws: Sequence[tuple[Law, Law]], tree: Tree, links: Links | None
    ) -> None:
        self._change, self._renamed = change, change.renamed
        linked = [test for tests in links.by_law.values() for test in tests] if links else []
        # A file that holds a linked test is a file of tests, whatever its name.
        known = {test.place.file for test in linked if test.place}
        known.update(old for old, path in self._renamed.items() if path in known)
        self._base, self._now = self._sides = (
            TestFiles(_Base(change, tree), _test_paths(change.base_tree, known)),
            TestFiles(tree, _test_paths(tree, known)),
        )
        # The linked tests that did not run, and that a runner's configuration newly names.
        self.excluded = list(self._excluded([test for test in linked if test.status in IDLE]))
        paths = {*change.files, *change.deleted, *self._renamed}
        paths = {p for p in paths if p in known or _may_hold_tests(p)}
        paths.update(self._unselected(laws), (t.place.file for t in self.excluded if t.place))
        paths |= self._users_of(paths)
        paths |= self._ancestors_of(paths)
        self.unread = self._unread(paths)
        self.before, self.after = (
            [file for path in sorted(paths - self.unread.keys()) if (file := _file(side, path))]
            for side in self._sides
        )

    def texts(self, path: str) -> tuple[bytes, bytes]:
        """A file in the base and now, as UTF-8. Empty where it is not there."""
        return self._base.text(path), self._now.text(path)

    def _excluded(self, idle: Sequence[LinkedTest]) -> Iterator[LinkedTest]:
        for path in self._change.test_config if idle else ():
            old, new = self.texts(path)
            for test in idle:
                names = [test.name, *([posixpath.basename(test.place.file)] if test.place else [])]
                if any(new.count(name.encode()) > old.count(name.encode()) for name in names):
                    yield test

    def _unselected(self, laws: Sequence[tuple[Law, Law]]) -> Iterator[str]:
        """The files of the tests that a selector picked which the manifest no longer has."""
        for earlier, law in laws:
            for pattern, _ in selectors_of(earlier) - selectors_of(law):
                # A selector that is no path spells a class, which may be anywhere.
                yield from globs.select(pattern, self._base.paths) or self._base.paths

    def _users_of(self, paths: set[str]) -> set[str]:
        """The unchanged files that may use a helper, a table or a class that was edited."""
        edited = {path: names for path in paths if (names := self._edited_names(path))}
        wanted = {name.encode() for names in edited.values() for name in names}
        users = set()
        for user in set(self._now.paths).intersection(self._base.paths) - paths if wanted else ():
            data = self._now.text(user)
            words = words_in(data) if any(name in data for name in wanted) else set()
            seen = self._base.within_reach(user, words) if words else ()
            if any(edited[path] & words for path in seen if path in edited):
                users.add(user)
        return users

    def _edited_names(self, path: str) -> set[str]:
        """The helpers, tables and mixins of a file of the base that the change edits or removes."""
        old, new = _file(self._base, path), _file(self._now, self._renamed.get(path, path))
        if old is None:
            return set()
        before, after = _shared(old), _shared(new) if new else {}
        names = {
            name
            for name, nodes in before.items()
            if [one.text for one in nodes] != [one.text for one in after.get(name, ())]
            if any(_may_check(old, one, before.keys() - {name}) for one in nodes)
        }
        # What calls an edited helper is as good as edited.
        words = {
            name: words_in(b" ".join(_bytes(one) for one in before[name]))
            for name in before
            if names
        }
        while callers := {name for name, own in words.items() if own & names} - names:
            names |= callers
        mixins = (test.scopes for test in old.source.tests if not test.collected and test.scopes)
        return names | {scopes[-1].name for scopes in mixins if not old.is_test(scopes[-1].name)}

    def _ancestors_of(self, paths: set[str]) -> set[str]:
        """The files of the classes whose tests these inherit."""
        found: set[str] = set()
        for side in self._sides:
            pending = list(paths)
            while pending:
                if file := _file(side, pending.pop()):
                    bases = {base for scopes in file.source.classes for base in scopes[-1].bases}
                    new = {path for base in bases for path in side.definers(base, file)} - found
                    found |= new
                    pending += new
        return found

    def _unread(self, paths: set[str]) -> dict[str, str]:
        """Why each file cannot be compared, under either of its names."""
        unread = {
            path: side.unread[path]
            for side in self._sides
            for path in paths
            if side.has(path) and side.file(path) is None
        }
        for old, path in self._renamed.items():
            if reason := unread.get(old) or unread.get(path):
                unread[old] = unread[path] = reason
        return unread


def _test_paths(tree: Tree, known: set[str]) -> list[str]:
    return [path for path in tree.paths if path in known or _serves_tests(path)]


def _serves_tests(path: str) -> bool:
    kind = kind_of(path)
    return kind is Kind.TEST or (kind is Kind.CODE and bool(_TEST_SUPPORT.search(path)))


def _may_hold_tests(path: str) -> bool:
    language = language_of(path)
    return language is not None and (language.has_inline_tests or _serves_tests(path))


def _file(side: TestFiles, path: str) -> TestFile | None:
    return side.file(path) if side.has(path) else None


def _bytes(node: Node) -> bytes:
    return node.data[node.start : node.end]


def _shared(file: TestFile) -> dict[str, list[Node]]:
    """What a file defines outside its functions, but for its tests, with any decorators."""
    return {
        name: [one.value.parent if one.value.parent["definition"] else one.value for one in outer]
        for name, scopes in file.definitions.items()
        if (outer := scopes.get(ABSENT)) and not file.is_test(name)
    }


def _may_check(file: TestFile, node: Node, helpers: set[str]) -> bool:
    """False for a function that only sets things up. Editing that changes no test's checks."""
    kinds, function = file.kinds, node["definition"] or node
    if function.kind not in kinds.functions or Walk(file.language, function["body"]).assertions:
        return True
    calls = (file.language.call(call) for call in node.find(kinds.calls))
    if any(call.name in helpers or sounds_asserting(call.callee) for call in calls):
        return True
    return b"params" in _bytes(node) or any(
        one.holds(kinds.collections) for one in function.find(kinds.exits)
    )
