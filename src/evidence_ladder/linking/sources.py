"""Reading the sources of tests, and of those only the ones that could matter."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from evidence_ladder.languages import language_of
from evidence_ladder.languages.kinds import Kind, kind_of
from evidence_ladder.languages.naming import bare_name
from evidence_ladder.linking.definitions import Catalog, TestDefinition
from evidence_ladder.linking.ids import IdIndex
from evidence_ladder.linking.locate import Locator, naming_of
from evidence_ladder.linking.merge import MergedTest, TestClass, merge_by_class
from evidence_ladder.model.errors import UnusableInput
from evidence_ladder.model.results import JUnitReport
from evidence_ladder.model.source import ANY_TEXT, SIZE_LIMIT, Judgement, SourceTest, TestSource
from evidence_ladder.model.text import lenient_text, text_or_nothing
from evidence_ladder.model.tree import Tree
from evidence_ladder.repo.parallel import on_two_cores
from evidence_ladder.snapshot import Snapshot
from evidence_ladder.syntax.words import words_in

_WORTH_A_CORE = 200  # files
_Reading = TypeVar("_Reading")
# A class, and the rest of its head if that names others.
_CLASS = re.compile(
    r"(?:class|interface)\s+(\w+)"
    r"((?=\s*+(?:[(<\[]|extends\b|implements\b))[^:{\n]{0,400}(?:\n[^:{]{0,400}[:{])?)?"
)
# Where tests for others to run are kept among the code: `store/storetest/`, `cart.contract.ts`.
_MAY_LEND_TESTS = re.compile(
    r"(?:test(?:ing|s|-?utils?|kit)?|[cC]ontract|conformance|[sS]uite)[/.](?!py)"
)
_WORD = re.compile(r"\w+")
_NO_PROJECTS_CLASS = re.compile(r"[a-z_].*|\w*TestCase|Exception|Test|ABC|\w")


class PlacedTest(NamedTuple):
    test: MergedTest
    file: str  # empty if it is unknown
    definitions: list[TestDefinition]


class _Glance(NamedTuple):
    """A first look at a file, without parsing it."""

    is_relevant: bool
    defines: frozenset[str] = frozenset()  # classes
    extends: frozenset[str] = frozenset()  # those of other files


def placed_tests(
    reports: Sequence[JUnitReport], tree: Tree, root: str, directories: Mapping[str, str]
) -> list[PlacedTest]:
    """Return every test of the reports, with its file and its definitions."""
    merged = merge_by_class(reports, Locator(tree, root, tree.paths, directories))
    reader = SourceReader(tree, possible_test_files(tree, merged), IdIndex(()))
    classes = reader.place(merged)
    catalog = Catalog(
        reader.relevant(classes, {}, {tests.file for tests in classes}), reader.snapshot
    )
    placed: list[PlacedTest] = []
    for tests in classes:
        file, found = "" if tests.file.endswith("/") else tests.file, catalog.find_each(tests)
        placed += (
            PlacedTest(test, file, found.get(name, [])) for name, test in tests.tests.items()
        )
    return placed


def possible_test_files(tree: Tree, classes: Sequence[TestClass]) -> list[str]:
    """Return the files in a language that we parse that may hold tests, or that a report names."""
    ran = {tests.file for tests in classes}
    return [
        path
        for path in tree.paths
        if (language := language_of(path))
        and language.is_parsed
        and (
            path in ran
            or language.has_inline_tests
            or kind_of(path) is Kind.TEST
            or _MAY_LEND_TESTS.search(path)
        )
    ]


class SourceReader:
    """Decides, among the files that may hold tests, which ones to parse."""

    def __init__(self, tree: Tree, paths: Sequence[str], ids: IdIndex) -> None:
        self._tree, self._paths, self._ids = tree, paths, ids
        self._focus: dict[str, str] = {}  # for some files, the names of the only tests that matter
        self.snapshot = Snapshot(tree, self._without_spare_tests)
        self._sources: dict[str, TestSource] = {}

    def place(self, classes: Sequence[TestClass]) -> Sequence[TestClass]:
        """Find the files of tests whose reports name only a package, or no file at all."""
        if all(language_of(tests.file) for tests in classes):
            return classes
        neighbours: dict[str, list[str]] = {}
        for path in self._paths:
            if (stand_in := naming_of(path).stand_in(path)) is not None:
                neighbours.setdefault(stand_in, []).append(path)
        placed: list[TestClass] = []
        needed: set[str] = set()
        for tests in classes:
            files, name = neighbours.get(tests.file), next(iter(tests.tests))
            if not (files and naming_of(files[0]).may_hold(tests.file, tests.classname, name)):
                placed.append(tests)
            elif by_file := self._by_their_names(tests, files):
                placed += by_file
            else:
                placed.append(tests)
                needed.update(files)
        self._read(sorted(needed), {})
        return Catalog(self._sources).with_files(placed) if needed else placed

    def _by_their_names(self, tests: TestClass, files: Sequence[str]) -> list[TestClass]:
        """Split a package's tests by file without parsing, if a search can place them all."""
        naming, homes = naming_of(files[0]), dict[str, list[str]]()
        if not tests.file:
            return []
        for path in files:
            names = naming.outermost_tests(self._text(path))
            if names is None:
                return []
            for name in names:
                homes.setdefault(name, []).append(path)
        by_file: dict[str, dict[str, MergedTest]] = {}
        for name, test in tests.tests.items():
            home = homes.get(name.partition("/")[0], ())
            if len(home) != 1:
                return []
            by_file.setdefault(home[0], {})[name] = test
        return [tests._replace(file=file, tests=own) for file, own in by_file.items()]

    def relevant(
        self,
        classes: Sequence[TestClass],
        wanted: Mapping[str, str],
        whole: Collection[str],
        *,
        may_focus: bool = True,
    ) -> dict[str, TestSource]:
        """Read the files that are wanted or mention an id, and those that share tests with them.

        `wanted` has for some files the names of the tests that matter, one a line. In the files of
        `whole`, any test may. Without `may_focus`, that holds for every file that is read.
        """
        glances = _each(partial(self._glance, {*wanted, *whole}), self._paths)
        relevant = {path for path, glance in glances.items() if glance.is_relevant}
        relevant.update(self._heirs_of_code(classes, glances))
        if may_focus:
            # A package's other files are read for their helpers, and lend none of their tests.
            in_packages = filter(_shares_names_in_folder, self._paths)
            for path in relevant.union(in_packages).difference(whole):
                if not self._ids.mentions(path):
                    self._focus[path] = wanted.get(path, "")
        self._read(sorted(relevant), wanted)
        seen, new = set(relevant), relevant
        while new := self._users_of([self._sources[path] for path in new], glances) - seen:
            seen |= new
            self._read(sorted(new), wanted)
        # That a file is unread is worth saying only if a law may depend on it.
        sources = sorted(self._sources.items())
        return {path: source for path, source in sources if path in relevant or not source.unread}

    def _without_spare_tests(self, path: str, data: bytes) -> bytes:
        language, names = language_of(path), self._focus.get(path)
        if language is None or names is None:
            return data
        return language.without_spare_tests(data, names, self._ids.mentions)

    def _glance(self, wanted: Collection[str], path: str) -> _Glance:
        try:
            text = lenient_text(self._tree.read(path, SIZE_LIMIT))
        except UnusableInput:
            return _Glance(is_relevant=True)
        classes = _CLASS.findall(text) if naming_of(path).inherits else []
        defines = frozenset(name for name, _ in classes)
        bases = frozenset(base for _, head in classes for base in _WORD.findall(head))
        return _Glance(path in wanted or self._ids.mentions(text), defines, bases - defines)

    def _heirs_of_code(
        self, classes: Sequence[TestClass], glances: Mapping[str, _Glance]
    ) -> Iterable[str]:
        """Yield the files whose tests may come from a base class that is kept among the code."""
        defined = {name for glance in glances.values() for name in glance.defines}
        for tests in classes:
            glance = glances.get(tests.file)
            if glance and not glance.is_relevant:
                unknown = glance.extends - defined
                if not all(map(_NO_PROJECTS_CLASS.fullmatch, unknown)):
                    words = words_in(self._text(tests.file).encode(errors="replace"))
                    if not words.issuperset(map(bare_name, tests.tests)):
                        yield tests.file

    def _users_of(self, sources: Sequence[TestSource], glances: Mapping[str, _Glance]) -> set[str]:
        """Return the files that may run tests of these: by extending a class, or by a name."""
        classes, names = set[str](), set[str]()
        for source in sources:
            classes.update(scopes[-1].name for scopes in source.classes)
            if not source.tests and "@interface" in self._text(source.path):
                names.update(f"@{name}" for name in glances[source.path].defines)
            for test in source.tests:
                classes.update(scope.name for scope in test.scopes[-1:])
                names.update(_names_that_include(source, test))
        users = {path for path, glance in glances.items() if not classes.isdisjoint(glance.extends)}
        if names:
            for path, glance in glances.items():
                text = "" if glance.is_relevant else self._text(path)
                if any(name in text for name in names):
                    users.add(path)
        return users

    def _read(self, paths: Sequence[str], wanted: Mapping[str, str]) -> None:
        if not paths:
            return
        files = self.snapshot.test_files

        def read(path: str) -> tuple[TestSource, dict[int, Judgement]]:
            """Judge at once the tests that seem to matter. Later, the tree may be gone."""
            source = files.source(path)
            likely = (test for test in source.tests if self._seems_linked(test, wanted.get(path)))
            return source, {test.number: files.judgement(path, test) for test in likely}

        for path, (source, judgements) in _each(read, paths).items():
            files.remember(source, judgements)  # it may come from another process
            self._sources[path] = source

    def _seems_linked(self, test: SourceTest, reported: str | None) -> bool:
        if reported and max(test.name.split(ANY_TEXT), key=len) in reported:
            return True
        return self._ids.mentions("\n".join((*test.steps, *test.notes)))

    def _text(self, path: str) -> str:
        return text_or_nothing(self._tree, path, SIZE_LIMIT)


def _shares_names_in_folder(path: str) -> bool:
    language = language_of(path)
    return language is not None and language.shares_names_in_folder


def _names_that_include(source: TestSource, test: SourceTest) -> list[str]:
    """Return what another file would write to run a test: its shared group, or its module."""
    names = [scope.shared_as for scope in test.scopes if scope.shared_as]
    name, language = posixpath.basename(source.path), language_of(source.path)
    is_imported = language and not (language.test_files.search(name) or language.has_inline_tests)
    if is_imported and test.collected and not names:
        names.append(name.partition(".")[0])
    return names


def _each(read: Callable[[str], _Reading], paths: Sequence[str]) -> dict[str, _Reading]:
    readings = on_two_cores(read, paths, worth_it=len(paths) > _WORTH_A_CORE)
    return dict(zip(paths, readings, strict=True))
