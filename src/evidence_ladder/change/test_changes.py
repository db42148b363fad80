"""What a change does to each law's guarding tests, told from the sources in the base and now."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from evidence_ladder.change.base_tree import BaseTree
from evidence_ladder.change.by_lines import edits_by_lines
from evidence_ladder.change.guards import Guards, Tests
from evidence_ladder.change.harms import Harms
from evidence_ladder.change.ledger import LedgerEntry
from evidence_ladder.change.pairing import counterparts
from evidence_ladder.change.retries import new_retries
from evidence_ladder.change.running import left_out_tests, mark_silenced
from evidence_ladder.change.scope import Scope
from evidence_ladder.change.support import edited_commands, file_edit, support_files
from evidence_ladder.change.test_makers import lost_makers
from evidence_ladder.change.test_versions import Side, Version
from evidence_ladder.change.versions import digest_of
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.selectors import path_pattern
from evidence_ladder.model.change import Change, EditedStatement
from evidence_ladder.model.change_rules import TEST_WEAKENED
from evidence_ladder.model.findings import NotChecked
from evidence_ladder.model.law_pairs import earlier_laws
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.model.links import LinkedTest, Links
from evidence_ladder.model.place import Place
from evidence_ladder.model.test_changes import (
    BaseTest,
    Harm,
    SupportEdit,
    SupportKind,
    TestChanges,
    TestEdit,
)
from evidence_ladder.model.tree import Tree
from evidence_ladder.model.words import code
from evidence_ladder.repo import globs


def compare_tests(
    change: Change, manifest: Manifest, tree: Tree, links: Links | None = None
) -> TestChanges:
    """Compare the tests. With `links`, it also sees which of them no longer run."""
    if change.base_manifest is None:
        return TestChanges()
    return _Comparison(change, change.base_manifest, manifest, tree, links).result()


class _Comparison:
    def __init__(
        self, change: Change, earlier: Manifest, manifest: Manifest, tree: Tree, links: Links | None
    ) -> None:
        self._change, self._tree, self._links = change, tree, links
        old_laws = earlier_laws(earlier, manifest)
        self._laws = [law for law in manifest.laws if law.id in old_laws]
        linked = [test for tests in links.by_law.values() for test in tests] if links else []
        known = _files_of(linked, change)
        self._base, self._head = Side(BaseTree(change, tree), known), Side(tree, known)
        self._support = support_files(change, tree)
        left_out = left_out_tests(linked, change, tree)

        self._scope = scope = Scope(change, self._base, self._head, known)
        scope.add_changed_files(IdIndex(law.id for law in earlier.laws))
        scope.add_unselected((old_laws[law.id], law) for law in self._laws)
        scope.add_users_of_data(p for p, kind in self._support.items() if kind is SupportKind.DATA)
        scope.paths.update(test.place.file for test in left_out if test.place)
        if change.functions:
            scope.add_users_of_settings(new_retries(change, tree))
        scope.add_ancestors()
        self._unread = scope.unread()
        paths = sorted(scope.paths - self._unread.keys())
        before = _versions(self._base, paths, change.lost_statements)
        after = _versions(self._head, paths, change.gained_statements)
        self._became = counterparts(before, after, change.renamed)
        self._digests: dict[Version, str] = {}  # a long table may have a finding for each row
        taken = set(self._became.values())
        self._added = dict.fromkeys(test for test in after if test not in taken)
        # Only these can check anything else than they did.
        self._suspects = dict.fromkeys(filter(self._may_differ, before))

        self._guards = Guards(
            change, Tests(self._base, before), Tests(self._head, after), self._became
        )
        self._guards.link(earlier, manifest, old_laws, links)
        if links:
            mark_silenced(links, self._guards.after, self._became, left_out, self._suspects)

    def result(self) -> TestChanges:
        edited, edits = {}, {}
        harms = Harms(self._scope, self._became)
        self._find_guards(harms)
        retested = set()
        makers = list(lost_makers(self._change, self._base, self._scope.support_lost))
        for law in self._laws:
            before, after = self._guards.before.of(law.id), self._guards.after.of(law.id)
            touched = dict.fromkeys(test for test in before if self._differs(test, law.id))
            entries = harms.of_law(law, before, after, touched)
            if own := (*(self._edit(e, law) for e in entries), *self._of_law(makers, law)):
                edits[law.id] = own
            if affected := touched | dict.fromkeys(entry.test for entry in entries):
                edited[law.id] = tuple(self._base_test(test, law.id) for test in affected)
            if self._is_retested(after, touched):
                retested.add(law.id)
        for law_id, by_lines in edits_by_lines(
            self._base, self._head, self._unread, self._laws, self._links
        ):
            edits[law_id] = (*edits.get(law_id, ()), *by_lines)
        new = []
        if self._change.undertested - retested:
            new = [test for test in self._guards.after.tests if test.edited and test.runs]
        return TestChanges(
            edited,
            edits,
            {old.path: new.path for old, new in self._became.items() if old.path != new.path},
            tuple(self._not_checked()),
            tuple(self._base_test(test) for test in self._suspects if self._is_edited(test)),
            tuple(test.path for test in self._added),
            tuple(self._support_edits()),
            frozenset(retested),
            frozenset(self._guards.reached_from_afar(self._change.undertested - retested, new)),
        )

    def _find_guards(self, harms: Harms) -> None:
        """Find which tests refer to changed code, a file at a time, so that each is parsed once."""
        by_file: dict[str, tuple[list[Version], list[Version]]] = defaultdict(lambda: ([], []))
        for old in self._suspects:
            by_file[self._change.renamed.get(old.place.file, old.place.file)][0].append(old)
        for new in self._added:
            by_file[new.place.file][1].append(new)
        for path, (suspects, added) in by_file.items():
            self._guards.add_references(suspects, added)
            if self._scope.is_large:
                self._read_ahead([old for old in suspects if old.laws], added, harms)
                self._base.release(suspects[0].place.file if suspects else path)
                self._head.release(path)

    def _read_ahead(self, olds: Sequence[Version], added: Sequence[Version], harms: Harms) -> None:
        """Take from a file's guarding tests what the ledger will ask, while it has its tree."""
        unedited = [old for old in olds if not self._is_edited(old)]
        # One side at a time, since a version and its helpers may fill the memory for trees.
        for test in (*unedited, *map(self._became.__getitem__, unedited)):
            _ = test.effect
            harms.read_set_up(test)
        at_risk = [old for old in olds if self._is_at_risk(old, harms)]
        for old in set(unedited).difference(at_risk):
            old.forget()
            self._became[old].forget()
        for test in filter(None, (*map(self._became.get, at_risk), *at_risk)):
            test.read_ahead()
            harms.read_set_up(test)
        for test in added:
            if test.laws:
                test.read_ahead()

    def _is_at_risk(self, old: Version, harms: Harms) -> bool:
        laws = old.laws
        return any(self._differs(old, law) and not harms.is_only_extended(old, law) for law in laws)

    def _is_retested(self, after: Sequence[Version], touched: Iterable[Version]) -> bool:
        """Return True if one of a law's tests that run is new or edited."""
        successors = set(map(self._became.get, touched))
        changed = (
            test for test in after if test in self._added or test in successors or test.edited
        )
        return any(test.runs for test in changed)

    def _edit(self, entry: LedgerEntry, law: Law) -> TestEdit:
        path, now = entry.test.place.file, self._became.get(entry.test)
        place = entry.place or (Place(path) if self._tree.has(path) else law.place)
        cause = now.left_out_by if now and entry.harm is Harm.LEFT_OUT else ""
        test = self._base_test(entry.test, law.id)
        return TestEdit(test, entry.harm, place, entry.before, entry.after, entry.is_offset, cause)

    def _of_law(self, makers: Iterable[TestEdit], law: Law) -> Iterator[TestEdit]:
        """Pick the lost makers of tests in the files that are wholly the law's."""
        files = [path_pattern(selector) for selector in law.tests if "::" not in selector.text]
        for edit in makers:
            path = edit.test.path
            neighbours = [test for test in self._guards.before.tests if test.place.file == path]
            has_only_its_tests = neighbours and all(law.id in test.linked for test in neighbours)
            if has_only_its_tests or globs.matches_any(files, path):
                has_new_tests = any(law.id in test.laws for test in self._added)
                place = edit.place if self._tree.has(edit.place.file) else law.place
                yield edit._replace(place=place, is_offset=has_new_tests)

    def _is_edited(self, old: Version) -> bool:
        new = self._became.get(old)
        return new is None or new.path != old.path or bool(old.edited or new.edited)

    def _may_differ(self, old: Version) -> bool:
        if self._is_edited(old) or self._scope.disturbs(old):
            return True
        return old.is_edited or self._became[old].is_edited

    def _differs(self, old: Version, law: str) -> bool:
        new = self._became.get(old)
        if new is None or law not in new.laws or new.is_silenced:
            return True
        if old not in self._suspects:
            return False
        if old.edited or new.edited or old.path != new.path:
            return True
        return old.effect != new.effect

    def _base_test(self, test: Version, law: str | None = None) -> BaseTest:
        now = self._became.get(test)
        if now and test not in self._digests:
            self._digests[test] = digest_of([now.path, _words(test.edited), _words(now.edited)])
        digest = self._digests.get(test, "")
        is_linked = bool(test.linked) if law is None else law in test.linked
        return BaseTest(*test.path, test.test.line, now.path if now else None, digest, is_linked)

    def _support_edits(self) -> Iterator[SupportEdit]:
        change, scope = self._change, self._scope
        old_paths = {path: old for old, path in change.renamed.items()}
        edits: dict[tuple[str, str], tuple[list[EditedStatement], list[EditedStatement]]] = {}
        for side, by_path in enumerate((scope.support_lost, scope.support_gained)):
            for path, statements in by_path.items():
                for statement in statements:
                    key = old_paths.get(path, path), statement.holder
                    edits.setdefault(key, ([], []))[side].append(statement)
        for (path, name), (lost, gained) in sorted(edits.items()):
            digest = digest_of([_words(lost), _words(gained)])
            yield SupportEdit(path, name, digest, SupportKind.HELPER)
        commands = dict.fromkeys(edited_commands(change, self._tree), SupportKind.SETTINGS)
        unread = dict.fromkeys(self._unread.keys() & change.removed.keys(), SupportKind.HELPER)
        for path, kind in sorted((commands | unread | self._support).items()):
            is_told = kind is SupportKind.HELPER and path in scope.paths and path not in unread
            is_new_data = kind is SupportKind.DATA and not self._base.has(path)
            if not (is_told or is_new_data):
                yield file_edit(path, kind, change, self._tree)

    def _not_checked(self) -> Iterator[NotChecked]:
        for path, reason in sorted(self._unread.items()):
            if kind_of(path) is Kind.TEST and path not in self._change.renamed:
                text = f"{code(path)} was compared by its lines alone: {reason}"
                yield TEST_WEAKENED.not_checked(text)


def _files_of(linked: Iterable[LinkedTest], change: Change) -> set[str]:
    """Find the files that hold those tests, with the names that they had in the base."""
    files = {test.place.file for test in linked if test.place}
    return files | {old for old, path in change.renamed.items() if path in files}


def _versions(
    side: Side, paths: Sequence[str], edited: Mapping[str, Sequence[EditedStatement]]
) -> list[Version]:
    present = filter(side.has, paths)
    return [test for path in present for test in side.versions(path, edited.get(path, ()))]


def _words(statements: Sequence[EditedStatement]) -> list[tuple[str, ...]]:
    return [statement.tokens for statement in statements]
