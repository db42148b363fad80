"""Which laws each test guards: by a link, or by referring to a function that changed."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from evidence_ladder.change.references import References, Target, words_in
from evidence_ladder.change.scope import selectors_of
from evidence_ladder.change.test_versions import Side, Version
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.linker import Linker
from evidence_ladder.model.change import Change, ChangedFunction
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.findings import Place
from evidence_ladder.model.laws import Law, Manifest
from evidence_ladder.model.links import Link, LinkedTest, Links
from evidence_ladder.model.source import ANY_TEXT, TestSource

_MOST_CALLERS = 20  # of one function; more say nothing of which tests run it


class Tests:
    """The compared tests of one side."""

    def __init__(self, tests: Sequence[Version]) -> None:
        self.tests = tests
        self.selected: set[tuple[str, Version]] = set()  # linked by nothing but a selector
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
            side, paths = self.tests[0].side, self.tests[0].side.read_paths
            sources = {path: _with_subtests(side.source(path)) for path in paths}
            ids = IdIndex(law.id for law in manifest.laws)
            self.link(Linker(manifest, ids, (), {}).link(sources), new_ids)

    def link(self, links: Links, new_ids: Mapping[str, str]) -> None:
        for law, tests in links.by_law.items():
            if law in new_ids:
                for linked, version in self.versions_of(tests):
                    version.linked.add(new_ids[law])
                    if linked.link is Link.SELECTOR:
                        self.selected.add((new_ids[law], version))


class Guards:
    """Fills in `linked` and `laws` for the tests of both sides."""

    def __init__(
        self, before: Sequence[Version], after: Sequence[Version], became: Mapping[Version, Version]
    ) -> None:
        self.before, self.after, self._became = Tests(before), Tests(after), became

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
            self._follow_selectors(links, manifest, old_laws)
        for test in (*self.before.tests, *self.after.tests):
            test.laws |= test.linked

    def add_references(
        self, change: Change, suspects: Sequence[Version], added: Sequence[Version]
    ) -> None:
        """Add the tests that refer to a law's changed function, of those that may differ."""
        if suspects and change.functions:
            referrers = _Referrers(suspects[0].side, change.functions, is_base=True)
            for old in suspects:
                laws = referrers.laws_of(old) - old.linked
                old.laws |= laws
                if new := self._became.get(old):
                    new.laws |= laws
        edited = [new for old in suspects if (new := self._became.get(old)) and new.edited]
        if (added or edited) and change.functions:
            referrers = _Referrers([*added, *edited][0].side, change.functions, is_base=False)
            for new in added:
                new.laws |= referrers.laws_of(new)
            predecessors = {new: old for old, new in self._became.items()}
            for new in edited:  # one that begins to refer to the code guards it from now on
                new.laws |= referrers.laws_of(new) - predecessors[new].laws

    def _follow_selectors(
        self, links: Links, manifest: Manifest, old_laws: Mapping[str, Law]
    ) -> None:
        """Keep a test linked that moved from under a selector: `stale-selector` speaks of it."""
        moved = [(old, new) for old, new in self._became.items() if old.path != new.path]
        if not moved:
            return
        for law in manifest.laws:
            stale = law._replace(tests=tuple(filter(links.stale_selectors.__contains__, law.tests)))
            if law.id in old_laws and selectors_of(stale) & selectors_of(old_laws[law.id]):
                for old, new in moved:
                    if (law.id, old) in self.before.selected:
                        new.linked.add(law.id)


class _Referrers:
    """Finds the laws whose changed functions a test of one side refers to."""

    def __init__(
        self, side: Side, functions: Mapping[str, Sequence[ChangedFunction]], *, is_base: bool
    ) -> None:
        self._side = side
        self._laws: dict[Target, set[str]] = {}
        self._bodies: dict[str, dict[str, set[str]]] = {}
        for law, changed in functions.items():
            for function in changed:
                if is_base:
                    path, name = function.old_path, function.old_name
                else:
                    path, name = function.path if function.digest else None, function.name
                if path and name:
                    for symbol in [name, *self._callers(path, name)]:
                        self._laws.setdefault(Target.of(path, symbol), set()).add(law)
        self._references = References(side.snapshot, self._laws)

    def laws_of(self, test: Version) -> set[str]:
        if not self._references.may_be_in(test.place.file):
            return set()
        if test.laws >= set().union(*self._laws.values()):
            return set()
        code, spans = test.code, dict[str, list[range]]()
        for file, node in [(code.file, code.block.node), *code.bodies]:
            spans.setdefault(file.path, []).append(range(node.start, node.end))
        targets = (t for path, own in spans.items() for t in self._references.within(path, own))
        return {law for target in targets for law in self._laws[target]}

    def _callers(self, path: str, symbol: str) -> list[str]:
        """Find the functions of its file by which tests reach one that they cannot name."""
        found, pending = {symbol}, [symbol]
        while pending and len(found) <= _MOST_CALLERS:
            callee = pending.pop(0)
            if self._is_private(path, callee):
                name = Target.of(path, callee).name
                callers = [s for s, words in self._words_by_symbol(path).items() if name in words]
                pending += [caller for caller in callers if caller not in found]
                found.update(callers)
        return sorted(found - {symbol})

    def _is_private(self, path: str, symbol: str) -> bool:
        """Return True for a constant too, which tests seldom name."""
        name = symbol.rpartition(".")[2]
        if name.isupper() or name.startswith("#") or (name[0] == "_" and not name.endswith("__")):
            return True
        if path.endswith(".go"):
            return name[0].islower()
        if path.endswith((".py", ".rb")) or (not path.endswith((".java", ".rs")) and "." in symbol):
            return False
        head = re.search(
            rf"^.*\b{re.escape(name)}\b *[(<=:].*", self._side.text(path), re.MULTILINE
        )
        return not (head and re.search(r"\b(?:export|exports|public|pub)\b", head[0]))

    def _words_by_symbol(self, path: str) -> dict[str, set[str]]:
        """Find the words of each definition that has no members."""
        if path not in self._bodies:
            self._bodies[path] = {}
            with suppress(UnusableInput):
                file = self._side.snapshot.file(path)
                owners = {symbol.rpartition(".")[0] for symbol in file.symbols}
                data = file.text.encode(errors="replace")
                for symbol in file.symbols.keys() - owners:
                    code = b" ".join(data[span.start : span.stop] for span in file.symbols[symbol])
                    self._bodies[path][symbol] = words_in(code)
                self._bodies[path] = dict(sorted(self._bodies[path].items()))
        return self._bodies[path]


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
