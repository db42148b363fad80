"""What a change does to each law's tests, told from the sources in the base and now.

`files` parses the test files, `checklists` and `tables` read what each test checks, `versions`
finds what each test became, `ledger` sets a law's losses against its gains, and `strictness`
compares two versions of one check.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from evidence_ladder.collect.test_changes.checklists import Checklists
from evidence_ladder.collect.test_changes.files import TestFiles, may_use, words_in
from evidence_ladder.collect.test_changes.ledger import Entry, Ledger
from evidence_ladder.collect.test_changes.versions import Version, counterparts
from evidence_ladder.languages import language_of
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.tree import ABSENT
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.linker import Linker
from evidence_ladder.linking.selectors import path_pattern
from evidence_ladder.model.change import Change
from evidence_ladder.model.findings import NotChecked, Place
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.model.links import Link, LinkedTest, Links
from evidence_ladder.model.source import ANY_TEXT, TestSource
from evidence_ladder.model.test_changes import BaseTest, TestChanges, TestEdit
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.verdict import Status
from evidence_ladder.model.words import code
from evidence_ladder.repo import globs
from evidence_ladder.rules.weakened_tests import TEST_WEAKENED

# What keeps the other tests of a file, or all of them, from running.
_SILENCER = re.compile(rb"\.only\b|\bf(?:it|describe)\b|go:build|\+build|#!?\[cfg\(|\bfocus\b")
_IDLE = (Status.SKIPPED, Status.NOT_RUN)


def compare_tests(
    change: Change, manifest: Manifest, tree: Tree, links: Links | None = None
) -> TestChanges:
    """With `links`, a test that the change keeps from running in other ways is seen too."""
    earlier = change.base_manifest
    if earlier is None:
        return TestChanges()
    return _Comparison(change, earlier, manifest, tree, links).result()


class _Side:
    """The tests of the base, or of the change, in the files that are compared."""

    def __init__(self, tree: Tree, manifest: Manifest, known: set[str]) -> None:
        self.paths = [path for path in tree.paths if path in known or _may_hold_tests(path)]
        self.files = TestFiles(tree, [path for path in self.paths if kind_of(path) is Kind.TEST])
        self._manifest = manifest
        self.tests: list[Version] = []
        self.by_law: dict[str, list[Version]] = {}
        self.selected: set[tuple[str, Version]] = set()  # linked by nothing but a selector

    def read(self, paths: Iterable[str]) -> None:
        reader, present = Checklists(), set(self.paths)
        files = list(filter(None, (self.files.file(p) for p in sorted(paths) if p in present)))
        for file in files:
            for test, block in zip(file.source.tests, file.blocks, strict=True):
                self.tests.append(Version(file, test, block, reader))
        ids = IdIndex(law.id for law in self._manifest.laws)
        sources = {file.path: _with_subtests(file.source) for file in files}
        self.link(Linker(self._manifest, ids, (), {}).link(sources).by_law)

    def link(self, by_law: Mapping[str, Sequence[LinkedTest]]) -> None:
        for law, tests in by_law.items():
            for linked, version in self.versions_of(tests):
                version.laws.add(law.casefold())
                if linked.link is Link.SELECTOR:
                    self.selected.add((law.casefold(), version))

    def versions_of(self, tests: Iterable[LinkedTest]) -> Iterator[tuple[LinkedTest, Version]]:
        if not hasattr(self, "_at"):
            self._at: dict[Place, list[Version]] = {}
            for version in self.tests:
                self._at.setdefault(version.place, []).append(version)
        for linked in tests:
            here = self._at.get(linked.place, []) if linked.place else []
            named = [one for one in here if linked.name.endswith(one.test.name)]
            yield from ((linked, version) for version in named or here)


class _Comparison:
    def __init__(
        self, change: Change, earlier: Manifest, manifest: Manifest, tree: Tree, links: Links | None
    ) -> None:
        self._change, self._earlier, self._manifest, self._links = change, earlier, manifest, links
        self._tree = tree
        linked = (test for tests in links.by_law.values() for test in tests) if links else ()
        self._linked = [test for test in linked if test.place]
        known = {test.place.file for test in self._linked if test.place}
        known.update(old for old, path in change.renamed.items() if path in known)
        self._base, self._now = (
            _Side(change.base_tree, earlier, known),
            _Side(tree, manifest, known),
        )
        laws = {law.id.casefold(): law for law in earlier.laws}
        self._laws = [
            (laws[key], law) for law in manifest.laws if (key := law.id.casefold()) in laws
        ]

    def result(self) -> TestChanges:
        paths, excluded = self._changed_paths(), self._excluded_by_configuration()
        paths |= {*self._unselected_paths(), *(test.place.file for test in excluded if test.place)}
        if not paths:
            return TestChanges()
        paths |= self._users_of(paths)
        paths |= self._ancestors_of(paths)
        unread = self._unread(paths)
        self._base.read(paths - unread.keys())
        self._now.read(paths - unread.keys())
        became = counterparts(self._base.tests, self._now.tests, self._change.renamed)
        if self._links:
            self._use_reports(self._links, became, excluded)
        return self._judged(became)._replace(not_checked=tuple(self._not_checked(unread)))

    # Which files to compare

    def _changed_paths(self) -> set[str]:
        change = self._change
        paths = {*change.files, *change.deleted, *change.renamed}
        return paths.intersection([*self._base.paths, *self._now.paths])

    def _unselected_paths(self) -> Iterator[str]:
        """The files of tests that a selector picked which the manifest no longer has."""
        for old, law in self._laws:
            for pattern in _selectors(old) - _selectors(law):
                # A selector that is no path spells a class, which may be anywhere.
                yield from globs.select(pattern[0], self._base.paths) or self._base.paths

    def _excluded_by_configuration(self) -> list[LinkedTest]:
        """The linked tests that did not run, and that a runner's configuration newly names."""
        idle = [test for test in self._linked if test.status in _IDLE]
        excluded = []
        for path in self._change.test_config if idle else ():
            old, new = (side.files.data(path) for side in (self._base, self._now))
            for test in idle:
                names = {test.name, posixpath.basename(test.place.file if test.place else "")}
                if any(new.count(name.encode()) > old.count(name.encode()) for name in names):
                    excluded.append(test)
        return excluded

    def _users_of(self, paths: set[str]) -> set[str]:
        """The unchanged files that may use a helper, a table or a class that was edited."""
        edited = {path: names for path in paths if (names := self._edited_names(path))}
        if not edited:
            return set()
        wanted = {name.encode() for each in edited.values() for name in each}
        users = set()
        for user in self._now.paths:
            data = (
                b""
                if user in paths or kind_of(user) is not Kind.TEST
                else self._now.files.data(user)
            )
            if any(name in data for name in wanted):
                words = words_in(data)
                if any(own & words and may_use(user, words, path) for path, own in edited.items()):
                    users.add(user)
        return users

    def _edited_names(self, path: str) -> set[str]:
        """What a file of the base defines for others, and the change edits or removes."""
        old = self._base.files.file(path) if self._change.base_tree.has(path) else None
        now = self._change.renamed.get(path, path)
        new = self._now.files.file(now) if old and self._tree.has(now) else None
        if old is None:
            return set()
        tests = {test.name for test in old.source.tests}
        names = {
            test.scopes[-1].name for test in old.source.tests if not test.collected and test.scopes
        }
        for name, scopes in old.definitions.items():
            if name not in tests and (before := scopes.get(ABSENT)):
                after = new.definitions.get(name, {}).get(ABSENT, []) if new else []
                if [one.value.text for one in before] != [one.value.text for one in after]:
                    names.add(name)
        # What calls an edited helper is as good as edited.
        for name, scopes in old.definitions.items() if names else ():
            texts = (one.value.text for one in scopes.get(ABSENT, ()) if name not in tests)
            if any(names & words_in(text.encode()) for text in texts):
                names = names | {name}
        return names

    def _ancestors_of(self, paths: set[str]) -> set[str]:
        """The files of the classes whose tests these inherit."""
        found: set[str] = set()
        for side, tree in ((self._base, self._change.base_tree), (self._now, self._tree)):
            pending = [path for path in paths if tree.has(path)]
            while pending:
                file = side.files.file(pending.pop())
                heirs = file.source.classes if file else ()
                bases = {base for scopes in heirs for base in scopes[-1].bases}
                new = {p for base in bases if file for p in side.files.definers(base, file)} - found
                found |= new
                pending += new
        return found

    def _unread(self, paths: set[str]) -> dict[str, str]:
        """Why each file cannot be compared: under either of its names, in the base or now."""
        unread = {}
        for side, tree in ((self._base, self._change.base_tree), (self._now, self._tree)):
            for path in paths:
                if tree.has(path) and side.files.file(path) is None:
                    unread[path] = side.files.unread[path]
        for old, path in self._change.renamed.items():
            if reason := unread.get(old) or unread.get(path):
                unread[old] = unread[path] = reason
        return unread

    def _not_checked(self, unread: Mapping[str, str]) -> Iterator[NotChecked]:
        for path, reason in sorted(unread.items()):
            if kind_of(path) is Kind.TEST and path not in self._change.renamed:
                yield TEST_WEAKENED.not_checked(f"{code(path)} was not compared: {reason}")

    # What became of each test

    def _use_reports(
        self, links: Links, became: Mapping[Version, Version], excluded: Sequence[LinkedTest]
    ) -> None:
        """Add the links that only a report states, and mark what the change has silenced."""
        from_sources = {test: set(test.laws) for test in self._now.tests}
        self._now.link(links.by_law)
        ran = {test for one, test in self._now.versions_of(self._linked) if one.status not in _IDLE}
        idle = {test for _, test in self._now.versions_of(self._linked)} - ran
        shut_out = {test for _, test in self._now.versions_of(excluded)}
        silencers = {
            file: len(_SILENCER.findall(file.tree.data))
            for file in {test.file for pair in became.items() for test in pair}
        }
        for old, new in became.items():
            old.laws |= new.laws - from_sources[new]
            new.is_silenced = new in idle and (
                new in shut_out
                or not new.skips <= old.skips
                or silencers[new.file] > silencers[old.file]
            )

    def _judged(self, became: Mapping[Version, Version]) -> TestChanges:
        renames = {
            move.old_name.rpartition(".")[2]: move.name.rpartition(".")[2]
            for move in self._change.moves
        }
        self._follow_selectors(became)
        before, after = _by_law(self._base.tests), _by_law(self._now.tests)
        edited, edits = {}, {}
        for _, law in self._laws:
            key = law.id.casefold()
            tests = before.get(key, [])
            touched = [test for test in tests if _differs(test, became.get(test), key)]
            if touched:
                edited[law.id] = tuple(_base_test(test, became) for test in touched)
                entries = Ledger(tests, after.get(key, []), became, renames).entries()
                if entries:
                    edits[law.id] = tuple(self._edit(one, became, law) for one in entries)
        pairs = became.items()
        return TestChanges(
            edited,
            edits,
            {old.path: new.path for old, new in pairs if old.path != new.path},
            frozenset(new.path for old, new in pairs if new.laws and new.rows - old.rows),
        )

    def _follow_selectors(self, became: Mapping[Version, Version]) -> None:
        """Keep a test linked that moved from under a selector: `stale-selector` speaks of it."""
        stale = self._links.stale_selectors if self._links else {}
        for old_law, law in self._laws:
            key, kept = law.id.casefold(), _selectors(law)
            if any(
                one in stale and (path_pattern(one), one.text) in kept
                for one in (*old_law.tests, *law.tests)
            ):
                for old, new in became.items():
                    if old.path != new.path and (key, old) in self._base.selected:
                        new.laws.add(key)

    def _edit(self, entry: Entry, became: Mapping[Version, Version], law: Law) -> TestEdit:
        path = self._change.renamed.get(entry.test.file.path, entry.test.file.path)
        place = entry.place or (Place(path) if self._tree.has(path) else law.place)
        test = _base_test(entry.test, became)
        return TestEdit(test, entry.harm, place, entry.before, entry.after, entry.is_offset)


def _may_hold_tests(path: str) -> bool:
    language = language_of(path)
    return language is not None and (language.has_inline_tests or kind_of(path) is Kind.TEST)


def _with_subtests(source: TestSource) -> TestSource:
    """Let the linker see the rows and shared tests too, which it would not call `not-run`."""
    parents = {test.steps for test in source.tests if test.collected}
    tests = (
        test._replace(collected=True)
        if test.steps[:-1] in parents or ANY_TEXT in test.steps
        else test
        for test in source.tests
    )
    return source._replace(tests=tuple(tests))


def _selectors(law: Law) -> set[tuple[str, str]]:
    return {(path_pattern(selector), selector.text) for selector in law.tests}


def _by_law(tests: Iterable[Version]) -> dict[str, list[Version]]:
    by_law: dict[str, list[Version]] = {}
    for test in tests:
        for law in test.laws:
            by_law.setdefault(law, []).append(test)
    return by_law


def _differs(old: Version, new: Version | None, law: str) -> bool:
    if new is None or law not in new.laws or old.runs != new.runs:
        return True
    return (old.path, old.content) != (new.path, new.content) or any(
        one.conditions != other.conditions or one.written != other.written
        for one, other in zip(old.checks, new.checks, strict=True)
    )


def _base_test(test: Version, became: Mapping[Version, Version]) -> BaseTest:
    now = became.get(test)
    return BaseTest(*test.path, test.test.line, now.path if now else None)
