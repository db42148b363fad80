"""What a change does to each law's tests, told from the sources in the base and now.

`scope` picks the files to compare and `files` parses them. `checklists` and `tables` read what
each test checks. `versions` finds what each test became, `ledger` sets a law's losses against its
gains, and `strictness` compares two versions of one check. `by_lines` takes the files that do
not parse.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from evidence_ladder.change.by_lines import edits_by_lines
from evidence_ladder.change.ledger import Ledger, LedgerEntry
from evidence_ladder.change.pairing import Version, counterparts
from evidence_ladder.change.scope import (
    IDLE,
    ComparedFiles,
    laws_in_both,
    selectors_of,
)
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.linker import Linker
from evidence_ladder.model.change import Change
from evidence_ladder.model.findings import Place
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.model.links import Link, LinkedTest, Links
from evidence_ladder.model.source import ANY_TEXT, TestSource
from evidence_ladder.model.test_changes import BaseTest, TestChanges, TestEdit
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.verdict import Status
from evidence_ladder.model.words import code
from evidence_ladder.rules.weakened_tests import TEST_WEAKENED
from evidence_ladder.testcode.checklists import Checklists
from evidence_ladder.testcode.files import TestFile

_Became = Mapping[Version, Version]


def compare_tests(
    change: Change, manifest: Manifest, tree: Tree, links: Links | None = None
) -> TestChanges:
    """With `links`, a test that the change keeps from running in other ways is seen too."""
    earlier = change.base_manifest
    if earlier is None:
        return TestChanges()
    laws = laws_in_both(earlier, manifest)
    scope = ComparedFiles(change, laws, tree, links)
    before, after = _Side(scope.before, earlier), _Side(scope.after, manifest)
    became = counterparts(before.tests, after.tests, change.renamed)
    if links:
        _add_what_reports_say(links, after, became, scope.excluded)
        _follow_selectors(links, laws, before, became)
    edited, edits = {}, {}
    old_tests, new_tests, renames = before.by_law(), after.by_law(), _renames(change)
    for _, law in laws:
        key = law.id.casefold()
        tests = old_tests.get(key, [])
        if touched := [test for test in tests if _differs(test, became.get(test), key)]:
            edited[law.id] = tuple(_base_test(test, became) for test in touched)
            if entries := Ledger(tests, new_tests.get(key, []), became, renames).entries():
                edits[law.id] = tuple(_edit(one, became, law, tree) for one in entries)
    for law_id, by_lines in edits_by_lines(scope, (law for _, law in laws), links):
        edits[law_id] = (*edits.get(law_id, ()), *by_lines)
    return TestChanges(
        edited,
        edits,
        {old.path: new.path for old, new in became.items() if old.path != new.path},
        tuple(
            TEST_WEAKENED.not_checked(f"{code(path)} was compared by its lines alone: {reason}")
            for path, reason in sorted(scope.unread.items())
            if kind_of(path) is Kind.TEST and path not in change.renamed
        ),
    )


class _Side:
    """The tests of some files of the base or of the change, linked by that side's manifest."""

    def __init__(self, files: Sequence[TestFile], manifest: Manifest) -> None:
        reader = Checklists()
        self.tests = [
            Version(file, test, block, reader)
            for file in files
            for test, block in zip(file.source.tests, file.blocks, strict=True)
        ]
        self.selected: set[tuple[str, Version]] = set()  # linked by nothing but a selector
        # The rows of a table may all be defined by one line, so the name is a second key.
        self._at: dict[tuple[Place | None, str | None], list[Version]] = {}
        for test in self.tests:
            for name in (None, test.test.name):
                self._at.setdefault((test.place, name), []).append(test)
        if files:
            ids = IdIndex(law.id for law in manifest.laws)
            sources = {file.path: _with_subtests(file.source) for file in files}
            self.link(Linker(manifest, ids, (), {}).link(sources))

    def link(self, links: Links) -> None:
        for law, tests in links.by_law.items():
            for linked, version in self.versions_of(tests):
                version.laws.add(law.casefold())
                if linked.link is Link.SELECTOR:
                    self.selected.add((law.casefold(), version))

    def versions_of(self, tests: Iterable[LinkedTest]) -> Iterator[tuple[LinkedTest, Version]]:
        for linked in tests:
            named = self._at.get((linked.place, linked.name.rpartition("/")[2]))
            for version in named or self._at.get((linked.place, None), []):
                yield linked, version

    def by_law(self) -> dict[str, list[Version]]:
        by_law: dict[str, list[Version]] = {}
        for test in self.tests:
            for law in test.laws:
                by_law.setdefault(law, []).append(test)
        return by_law


def _with_subtests(source: TestSource) -> TestSource:
    """Let the linker see the rows and shared tests too, which it would not call `not-run`."""
    parents = {test.steps for test in source.tests if test.collected}
    tests = (
        test._replace(collected=True)
        if test.steps[:-1] in parents or ANY_TEXT in test.steps[:-1]
        else test
        for test in source.tests
    )
    return source._replace(tests=tuple(tests))


def _add_what_reports_say(
    links: Links, after: _Side, became: _Became, excluded: Sequence[LinkedTest]
) -> None:
    """Add the links that only a report states, and mark the tests that the change silences."""
    from_sources = {test: set(test.laws) for test in after.tests}
    after.link(links)
    results = list(after.versions_of(test for tests in links.by_law.values() for test in tests))
    ran = {version for linked, version in results if linked.status not in IDLE}
    idle = {version for _, version in results} - ran
    skipped = {version for linked, version in results if linked.status is Status.SKIPPED}
    shut_out = {version for _, version in after.versions_of(excluded)}
    for test in idle:
        test.is_silenced = True  # a new test that did not run adds nothing
    for old, new in became.items():
        old.laws |= new.laws - from_sources[new]
        if new in idle and new not in shut_out:
            new.is_silenced = new.has_more_to_stop_it_than(old, was_skipped=new in skipped)


def _follow_selectors(
    links: Links, laws: Sequence[tuple[Law, Law]], before: _Side, became: _Became
) -> None:
    """Keep a test linked that moved from under a selector: `stale-selector` speaks of it."""
    moved = [(old, new) for old, new in became.items() if old.path != new.path]
    for earlier, law in laws if moved else ():
        key = law.id.casefold()
        stale = law._replace(tests=tuple(filter(links.stale_selectors.__contains__, law.tests)))
        if selectors_of(stale) & selectors_of(earlier):
            for old, new in moved:
                new.laws.update([key] if (key, old) in before.selected else [])


def _renames(change: Change) -> dict[str, str]:
    """The new name of each function, class or constant that the change renames."""
    return {move.old_name.rpartition(".")[2]: move.name.rpartition(".")[2] for move in change.moves}


def _differs(old: Version, new: Version | None, law: str) -> bool:
    if new is None or law not in new.laws or old.runs != new.runs:
        return True
    return (old.path, old.content) != (new.path, new.content) or any(
        (one.conditions, one.written) != (other.conditions, other.written)
        for one, other in zip(old.checks, new.checks, strict=True)
    )


def _base_test(test: Version, became: _Became) -> BaseTest:
    now = became.get(test)
    return BaseTest(*test.path, test.test.line, now.path if now else None)


def _edit(entry: LedgerEntry, became: _Became, law: Law, tree: Tree) -> TestEdit:
    path = entry.test.file.path
    place = entry.place or (Place(path) if tree.has(path) else law.place)
    test = _base_test(entry.test, became)
    return TestEdit(test, entry.harm, place, entry.before, entry.after, entry.is_offset)
