"""Which laws each test guards: by a link, or by referring to a function that changed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from evidence_ladder.change.callers import Callers
from evidence_ladder.change.references import References, Target
from evidence_ladder.change.scope import is_hook_named
from evidence_ladder.change.test_versions import Side, Version
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.linker import Linker
from evidence_ladder.model.change import Change, ChangedFunction
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.model.links import LinkedTest, Links
from evidence_ladder.model.place import Place
from evidence_ladder.model.source import ANY_TEXT, TestSource


class Tests:
    """The compared tests of one side."""

    def __init__(self, side: Side, tests: Sequence[Version]) -> None:
        self.side, self.tests = side, tests
        self._by_law: dict[str, list[Version]] | None = None
        # The rows of a table may all be defined by one line, so the name is a second key.
        self._at: dict[tuple[Place | None, str | None], list[Version]] = {}
        for test in tests:
            for name in (None, test.test.name):
                self._at.setdefault((test.place, name), []).append(test)

    def of(self, law: str) -> list[Version]:
        """List a law's guarding tests. Ask only when all of them have been found."""
        if self._by_law is None:
            self._by_law = {}
            for test in self.tests:
                for guarded in test.laws:
                    self._by_law.setdefault(guarded, []).append(test)
        return self._by_law.get(law, [])

    def versions_of(self, tests: Iterable[LinkedTest]) -> Iterator[tuple[LinkedTest, Version]]:
        for linked in tests:
            named = self._at.get((linked.place, linked.name.rpartition("/")[2]))
            for version in named or self._at.get((linked.place, None), []):
                yield linked, version

    def link_by_sources(self, manifest: Manifest, new_ids: Mapping[str, str]) -> None:
        if self.tests:
            side = self.side
            sources = {path: _with_subtests(side.source(path)) for path in side.read_paths}
            ids = IdIndex(law.id for law in manifest.laws)
            self.link(Linker(manifest, ids, (), {}).link(sources), new_ids)

    def link(self, links: Links, new_ids: Mapping[str, str]) -> None:
        for law, tests in links.by_law.items():
            if law in new_ids:
                for _, version in self.versions_of(tests):
                    version.linked.add(new_ids[law])


class Guards:
    """Fills in `linked` and `laws` for the tests of both sides."""

    def __init__(
        self, change: Change, before: Tests, after: Tests, became: Mapping[Version, Version]
    ) -> None:
        self._change, self.before, self.after, self._became = change, before, after, became
        self._old_callers = Callers(before.side)

    def link(
        self,
        earlier: Manifest,
        manifest: Manifest,
        old_laws: Mapping[str, Law],
        links: Links | None,
    ) -> None:
        """Link each side by its own manifest. `old_laws` has the base's law for each id."""
        same_ids = {law.id: law.id for law in manifest.laws}
        self.before.link_by_sources(earlier, {old.id: law for law, old in old_laws.items()})
        self.after.link_by_sources(manifest, same_ids)
        if links:
            from_sources = {test: set(test.linked) for test in self.after.tests}
            self.after.link(links, same_ids)
            for old, new in self._became.items():
                old.linked |= new.linked - from_sources[new]  # only a report states these
        for test in (*self.before.tests, *self.after.tests):
            test.laws |= test.linked

    def add_references(self, suspects: Sequence[Version], added: Sequence[Version]) -> None:
        """Add the tests that refer to a law's changed function, of a file's that may differ."""
        laws = self._change.functions.keys()
        for old in suspects:
            if not old.laws >= laws:
                self._guard(old, self._old_referrers.laws_of(old))
        # Who undoes a fix takes its test away, however far that is from the code.
        for old in filter(self._has_shrunk, suspects):
            if not old.laws >= laws:
                old.distant = self._distant_referrers.laws_of(old)
                self._guard(old, old.distant)
        distant = {law for old in suspects for law in old.distant}
        for new in added:
            new.laws |= distant  # it may make up for that
            if not new.laws >= laws:
                new.laws |= self._new_referrers.laws_of(new)
        for old in suspects:
            successor = self._became.get(old)
            if successor and successor.edited and not successor.laws >= laws:
                # A test that lost its link is not let off by what it refers to.
                successor.laws |= self._new_referrers.laws_of(successor) - old.laws

    def reached_from_afar(self, laws: Collection[str], tests: Sequence[Version]) -> set[str]:
        """Find which of the laws have changed code that one of the change's tests may lead to."""
        if not (laws and tests):
            return set()
        callers, functions = Callers(self.after.side), self._change.functions
        distant = {
            law: callers.distant(filter(None, map(_new_target, functions[law]))) for law in laws
        }
        referrers = _Referrers(self.after.side, distant)
        return {law for test in tests for law in referrers.laws_of(test)}

    @cached_property
    def _old_targets(self) -> dict[str, list[Target]]:
        return _with_callers(self._change, _old_target, self._old_callers)

    @cached_property
    def _old_referrers(self) -> "_Referrers":
        return _Referrers(self.before.side, self._old_targets)

    @cached_property
    def _distant_referrers(self) -> "_Referrers":
        distant = {law: self._old_callers.distant(own) for law, own in self._old_targets.items()}
        return _Referrers(self.before.side, distant)

    @cached_property
    def _new_referrers(self) -> "_Referrers":
        side = self.after.side
        return _Referrers(side, _with_callers(self._change, _new_target, Callers(side)))

    def _guard(self, old: Version, laws: set[str]) -> None:
        old.laws |= laws
        if new := self._became.get(old):
            new.laws |= laws

    def _has_shrunk(self, old: Version) -> bool:
        new = self._became.get(old)
        return new is None or _size(new) < _size(old)


class _Referrers:
    """Finds the laws whose targets a test of one side refers to."""

    def __init__(self, side: Side, targets: Mapping[str, Iterable[Target]]) -> None:
        self._all_laws = set(targets)
        self._laws: dict[Target, set[str]] = {}
        for law, own in targets.items():
            for target in own:
                self._laws.setdefault(target, set()).add(law)
        self._references = References(side.snapshot, self._laws)
        self._names = {target.name for target in self._laws}
        self._path, self._helpers, self._is_around = "", set[str](), False  # of the latest file

    def laws_of(self, test: Version) -> set[str]:
        """Leave out those that it is known to guard."""
        if test.laws >= self._all_laws or not self._references.may_be_in(test.place.file):
            return set()
        in_the_test, through_others = self._where(test)
        if not (in_the_test or through_others):
            return set()
        laws: set[str] = set()
        for path, span in self._code_of(test, with_others=through_others):
            for target in self._references.in_span(path, span):
                laws |= self._laws[target]
        return laws - test.laws

    def _code_of(self, test: Version, *, with_others: bool) -> Iterator[tuple[str, range]]:
        """Yield the bytes of a test, and of its hooks and the helpers that it names."""
        file = test.side.snapshot.test_files.file(test.place.file)
        if file is None:
            return
        own = file.tree.bytes_of(test.test.span)
        yield file.path, own
        if not with_others:
            return
        place = file.tree.node_at(range(own.stop - 2, own.stop - 1))
        for word in filter(file.declarations.may_be_function, test.words - {test.test.name}):
            for helper in file.declarations.at(word, place)[:1]:
                if helper.is_function:
                    yield file.path, range(helper.value.start, helper.value.end)
        if self._is_around:
            for body in test.code.implied():
                yield body.file.path, range(body.node.start, body.node.end)

    def _where(self, test: Version) -> tuple[bool, bool]:
        """Say by the text alone if a name is in the test, and if it may be in a helper or hook."""
        side, path, words = test.side, test.place.file, test.words
        if path != self._path:
            helpers = side.with_callers(path, self._names) & side.helpers(path).keys()
            hooks = [name for name in helpers if is_hook_named(name, side.helpers(path)[name])]
            self._path, self._helpers = path, helpers
            self._is_around = bool(hooks) or not self._names.isdisjoint(side.words_around(path))
        through_others = self._is_around or not self._helpers.isdisjoint(words)
        return not self._names.isdisjoint(words), through_others


def _old_target(function: ChangedFunction) -> Target | None:
    if function.old_path and function.old_name:
        return Target.of(function.old_path, function.old_name)
    return None


def _new_target(function: ChangedFunction) -> Target | None:
    return Target.of(function.path, function.name) if function.digest and function.name else None


def _with_callers(
    change: Change, target_of: Callable[[ChangedFunction], Target | None], callers: Callers
) -> dict[str, list[Target]]:
    found = {}
    for law, functions in change.functions.items():
        own = list(filter(None, map(target_of, functions)))
        found[law] = [*own, *(caller for target in own for caller in callers.direct(target))]
    return found


def _size(test: Version) -> int:
    return sum(len(statement.words) for statement in test.edited)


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
